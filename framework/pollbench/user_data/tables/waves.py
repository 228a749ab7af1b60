"""A poll's waves, oldest first."""

import re
from collections.abc import Sequence
from dataclasses import replace
from datetime import date

import pandas as pd

from pollbench.core.errors import InputError
from pollbench.user_data.files.dates import interview_days, period, periods
from pollbench.user_data.files.limits import require_within
from pollbench.user_data.files.sheet import Sheet
from pollbench.user_data.spelling import heading, is_number, key, number
from pollbench.user_data.tables.groups import Groups, read_groups
from pollbench.user_data.tables.interviews import Interviews
from pollbench.user_data.tables.matching import toml_key
from pollbench.user_data.tables.recodes import Recodes

WAVE = "wave"


def read_waves(
    interviews: Interviews, name: str, recodes: Recodes, fieldwork: str | None
) -> Groups:
    """The waves in the order of their dates, or else of their codes, or of their first rows."""
    waves, sheet = read_groups(interviews, name, recodes, None, {}), interviews.sheet
    column = sheet.column(recodes.of(name).column or name)
    sheet.require(column, pd.Series(waves.codes >= 0, interviews.rows), "where a wave is needed")
    require_within("waves", len(waves.levels), f"{sheet.name}: column {column!r}")
    labels = pd.Series(list(waves.levels), dtype=object).take(waves.codes).set_axis(interviews.rows)
    ends = _own_dates(sheet, column, labels) or _fieldwork_ends(sheet, labels, fieldwork)
    if ends:
        order = sorted(waves.levels, key=ends.__getitem__)
    else:
        order = _by_code(sheet, column, waves.levels, recodes) or list(labels.unique())
    return Groups.of(waves.name, order, labels)


def require_ordinary(groups: Groups, recodes: Recodes) -> None:
    """Refuse to report waves under one set of weights, which leaves each off its targets."""
    are_waves = heading(groups.name) == WAVE or all(map(_is_date, groups.levels))
    variable = groups.name if recodes.named(groups.name) else recodes.variable_in(groups.name)
    if are_waves and groups.levels[1:] and not recodes.of(variable).group:
        raise InputError(
            f"--by {groups.name} would weight all its dates or waves as one sample, so a change in "
            f"who was reached would pass for a change of opinion. Use --wave {groups.name}, which "
            "weights each to the targets. If it is an ordinary group, add to the recodes: "
            f"[{toml_key(variable)}] group = true"
        )


def _is_date(text: str) -> bool:
    return bool(period(text, day_first=True) or period(text, day_first=False))


def _own_dates(sheet: Sheet, column: str, labels: pd.Series) -> dict[str, date]:
    """Each wave's last day, if all are named by dates, or by months such as `May 2024`."""
    names = labels.drop_duplicates()
    if all(map(_is_date, names)):
        (days,) = periods(replace(sheet, cells=names.to_frame(column), value_labels={}), column)
        return dict(zip(names, days["end"], strict=True))
    months = {name: period(f"1 {name}", day_first=True) for name in names}
    return {name: days[1] for name, days in months.items() if days} if all(months.values()) else {}


def _fieldwork_ends(sheet: Sheet, labels: pd.Series, fieldwork: str | None) -> dict[str, date]:
    """Each wave's last interview, if the poll has dates that tell the waves apart."""
    days = interview_days(sheet, fieldwork)
    if days is None:
        return {}
    ends = days["end"].groupby(labels).max()
    return dict(zip(ends.index, ends, strict=True)) if ends.nunique() == labels.nunique() else {}


def _by_code(sheet: Sheet, column: str, levels: Sequence[str], recodes: Recodes) -> list[str]:
    """The levels in the order of their codes, or of the numbers in names such as `W2`."""
    if column in sheet.value_labels or recodes.new_levels(recodes.variable_in(column)):
        return list(levels)
    kind = sheet.cells[column].dtype
    # A categorical that was given no order has the alphabet's.
    if isinstance(kind, pd.CategoricalDtype) and (
        kind.ordered or not kind.categories.is_monotonic_increasing
    ):
        places = {key(category): place for place, category in enumerate(kind.categories)}
        return sorted(levels, key=lambda level: places[key(level)])
    if all(map(is_number, levels)):
        return sorted(levels, key=lambda level: number(level, "."))
    if len({re.sub(r"\d+", "", key(level)) for level in levels}) > 1:
        return []

    def numbers(level: str) -> list[int]:
        """A year comes first, as in `Q1 2024`."""
        digits = re.findall(r"\d+", level)
        return [int(part) for part in sorted(digits, key=lambda part: len(part) != 4)]

    return sorted(levels, key=numbers)
