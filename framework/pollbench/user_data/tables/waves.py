"""A poll's waves, oldest first."""

import re
from collections.abc import Iterator, Sequence
from datetime import date

import pandas as pd

from pollbench.core.errors import InputError
from pollbench.user_data.files.dates import dates, day, interview_days, period
from pollbench.user_data.files.limits import require_within
from pollbench.user_data.files.sheet import Sheet, each
from pollbench.user_data.spelling import heading, key, label
from pollbench.user_data.tables.groups import Groups, read_groups
from pollbench.user_data.tables.interviews import Interviews
from pollbench.user_data.tables.ordering import own_categories
from pollbench.user_data.tables.recodes import Recodes, toml_key

WAVE = "wave"


def read_waves(
    interviews: Interviews, name: str, recodes: Recodes, fieldwork: str | None
) -> tuple[Groups, list[str]]:
    """The waves in the order of their dates, or else of their codes, or of their first rows.

    With them comes a note, if it was the last.
    """
    waves, sheet = read_groups(interviews, name, recodes, None, {}), interviews.sheet
    column = sheet.column(recodes.of(name).column or name)
    sheet.require(column, pd.Series(waves.codes >= 0, interviews.rows), "where a wave is needed")
    require_within("waves", len(waves.levels), f"{sheet.name}: column {column!r}")
    labels = pd.Series(list(waves.levels), dtype=object).take(waves.codes).set_axis(interviews.rows)
    for times in _times(sheet, column, labels, fieldwork):
        latest = times.groupby(labels).max()
        if latest.nunique() == len(waves.levels):
            return Groups.of(
                waves.name, list(latest.sort_values().index), labels, waves.wording
            ), []
    order = list(labels.unique())
    note = (
        f"The waves have no dates or codes, so they are in the order of their first rows, from "
        f"{order[0]!r} to {order[-1]!r}. If that is wrong, name their dates with --fieldwork"
    )
    return Groups.of(waves.name, order, labels, waves.wording), [note]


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
    return bool(period(text, day_first=True) or period(text, day_first=False) or _month(text))


def _month(text: str) -> date | None:
    """The first day of a month such as `May 2024` or `2024-05`."""
    if re.fullmatch(r"\d{4}-\d\d", text):
        return day(f"{text}-01", day_first=True)
    return day(f"1 {text}", day_first=True) if re.match(r"[^\W\d]+\W+\d{4}$", text) else None


def _times(
    sheet: Sheet, column: str, labels: pd.Series, fieldwork: str | None
) -> Iterator[pd.Series]:
    """Whatever could put the rows in order of time, surest first. A recode changes no code."""
    saved = sheet.labels(column)
    for names in (labels, saved):
        distinct = names.unique()
        if all(map(_month, distinct)):
            yield each(lambda name: name and _month(name), names)
        elif all(map(_is_date, distinct)):
            written = Sheet(sheet.name, names.to_frame(column), date_order=sheet.date_order)
            yield from dates(written, column)
    days = interview_days(sheet, fieldwork)
    if days is not None:
        yield days["end"]
    cells = sheet.cells[column]
    if own_categories(cells):
        yield cells.cat.codes
    codes = each(label, cells)
    yield codes.map(_numbered(list(codes.unique())))
    yield sheet.face_values(column, strict=False)


def _numbered(names: Sequence[str]) -> dict[str, int]:
    """The places of names that differ only in a number, as `W9` and `W10`, and perhaps a year."""
    if len({re.sub(r"\d+", "0", key(name)) for name in names}) > 1:
        return {}
    parts = zip(*(re.findall(r"\d+", name) for name in names), strict=True)
    varying = [part for part in parts if len(set(part)) > 1]
    years = [part for part in varying if all(len(number) == 4 for number in part)]
    others = [part for part in varying if part not in years]
    if others[1:]:
        return {}
    numbers = {name: [int(part[i]) for part in (*years, *others)] for i, name in enumerate(names)}
    return {name: place for place, name in enumerate(sorted(names, key=numbers.__getitem__))}
