"""Margins as `variable, level, share`, which must add up. Only rounding is forgiven."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from pollbench.core.errors import InputError
from pollbench.user_data.files.sheet import Sheet, each, list_rows
from pollbench.user_data.spelling import CROSS, heading, key, label
from pollbench.user_data.tables.populations.totals import (
    CENSUS_NOISE,
    is_1_or_100,
    like_total,
    rounding_error,
    total_rows,
)
from pollbench.user_data.tables.recodes import Recodes

AMOUNT_NAMES = ("count", "share", "percent", "proportion", "n")
# Names that a population's header may have. "n" is not one, as it is also an answer.
POPULATION_HEADER = ("variable", *AMOUNT_NAMES[:-1])
COUNT_NAMES = ("count", "n")
MOST_ROUNDING = 0.03
# A column of shares that sums to more than this holds counts.
_MOST_FOR_SHARES = 150
_LIKELY_CAUSES = "Is a level missing, mistyped, or a total of others?"


def margin_tables(
    sheet: Sheet, areas: pd.Series, recodes: Recodes, amount: str | None
) -> tuple[list[pd.DataFrame], dict[str, float], list[str]]:
    """A table of `area`, variables and `count` for each margin; any areas' sizes; and notes."""
    variable, level = sheet.column("variable"), sheet.column("level", "category")
    amount = sheet.column(amount) if amount else sheet.column("share", *AMOUNT_NAMES)
    margins, counts = sheet.labels(variable), read_amounts(sheet, amount)
    levels = sheet.labels(level)
    # The total of everybody may stand on a row of its own, as `Total,,1000` or `,Total,1000`.
    grand = margins + levels != ""
    for texts in (margins, levels):
        grand &= each(lambda name: not name or like_total(name), texts).astype(bool)
    # A variable may be named only beside the first of its levels.
    margins = margins.where(grand, margins.mask(grand | (margins == "")).ffill().fillna(""))
    sheet.require(variable, grand | (margins != ""), "where a variable is needed")
    sheet.require(level, grand | (levels != ""), "where a level is needed")
    again = pd.concat([areas, margins, levels], axis=1).duplicated()
    sheet.require(level, grand | ~again, "which its variable has twice")
    frames, notes, kept = [], [], pd.Series(True, margins.index)
    spelt: dict[str, str] = {}
    by_name = sorted(set(margins[~grand]), key=key)
    # Those of fewest variables come first.
    for margin in sorted(by_name, key=lambda margin: len(CROSS.split(margin))):
        rows = sheet.take((margins == margin) & ~grand)
        area, count = areas[rows.cells.index], counts[rows.cells.index]
        names = [spelt.setdefault(heading(name), label(name)) for name in CROSS.split(margin)]
        parts = _parts(rows, level, margin, names)
        frame = pd.DataFrame({name: recodes.levels(name, parts, name) for name in names})
        written = pd.DataFrame({name: parts.labels(name) for name in names})
        kept[frame.index] = cells = ~total_rows(rows, amount, count, written, area)
        frame = frame[cells].assign(area=area[cells], count=count[cells])
        require_joint(sheet, amount, frame["count"], frame.drop(columns="count"))
        dropped = (frame[names] == "").any(axis=1)
        if dropped.any():
            notes.append(f"{sheet.name}: {margin} is rescaled without the levels listed as missing")
        frames.append(frame.loc[~dropped, ["area", *names, "count"]])
    titles = margins.mask(grand, "the total in row " + margins.index.to_series().astype(str))
    sizes, sums = check_sums(sheet, amount, counts[kept], areas[kept], titles[kept])
    totals = grand | ~kept
    if totals.any():
        sums.append(f"{sheet.name}: checked and left out as totals: {list_rows(totals)}")
    return frames, sizes, [*sums, *notes]


def read_amounts(sheet: Sheet, column: str) -> pd.Series:
    """A column of counts, shares or weights, none of which may be blank or negative."""
    amounts = sheet.shares([column])[column]
    sheet.require(column, amounts >= 0, "where a number of 0 or more is needed")
    return amounts


def _parts(sheet: Sheet, level: str, margin: str, names: Sequence[str]) -> Sheet:
    """The levels of one margin, with a column for each of its variables."""
    levels, cross = sheet.labels(level), CROSS.search(margin)
    if not cross:
        return replace(sheet, cells=levels.to_frame(names[0]))

    def spelt_out(text: str) -> str:
        # A grand total is written once, and not for each variable.
        grand = cross[0] not in text and like_total(text)
        return cross[0].join([text] * len(names)) if grand else text

    levels = each(lambda text: spelt_out(label(text)), levels)
    crossed = levels.str.count(re.escape(cross[0])) == len(names) - 1
    sheet.require(level, crossed, f"but a level of {margin} has {cross[0]!r} between its parts")
    parts = levels.str.split(cross[0], expand=True)
    return replace(sheet, cells=parts.set_axis(list(names), axis=1))


def check_sums(
    sheet: Sheet, amount: str, counts: pd.Series, areas: pd.Series, margins: pd.Series
) -> tuple[dict[str, float], list[str]]:
    """Check that each margin adds up. Give the areas' sizes if they are counted, and any note."""
    sizes: dict[str, tuple[str, float]] = {}
    rounded: dict[str, None] = {}
    for (area, margin), amounts in counts.groupby([areas, margins]):
        total, place = amounts.sum(), "" if areas.nunique() == 1 else f" in {area}"
        start = f"{sheet.name}: column {amount!r} sums to {total:,.10g} for {margin}{place}"
        if _are_counts(amount, amounts.to_numpy()):
            first, size = sizes.setdefault(str(area), (str(margin), total))
            rounding = min(len(amounts) / 2, MOST_ROUNDING * size)
            if abs(total - size) > max(CENSUS_NOISE * size, rounding):
                both = f"{start}, but to {size:,.10g} for {first}. They cannot both hold"
                raise InputError(f"{both}. {_LIKELY_CAUSES}")
            continue
        whole = 1 if total < 10 else 100
        if abs(total / whole - 1) > _rounding(amounts.to_numpy() / whole):
            raise InputError(f"{start}, not {whole}. {_LIKELY_CAUSES}")
        if abs(total / whole - 1) > 1e-6:
            rounded[str(margin)] = None
    notes = [f"{sheet.name}: rescaled for rounding: {', '.join(rounded)}"] if rounded else []
    if sizes and heading(amount) not in COUNT_NAMES:
        notes.append(f"{sheet.name}: column {amount!r} is read as counts where it sums to over 100")
    counted = len(sizes) == areas.nunique()
    return {area: size for area, (_, size) in sizes.items() if counted}, notes


def _are_counts(column: str, amounts: np.ndarray) -> bool:
    """Whether a margin counts people. Percents with one misplaced decimal point do not."""
    total = amounts.sum()
    if heading(column) in COUNT_NAMES:
        return bool(total > 1.5)
    if heading(column) in ("percent", "proportion") or total <= _MOST_FOR_SHARES:
        return False
    mended = total - amounts + amounts / [[10], [100]]
    return len(amounts) == 1 or not np.isclose(mended, 100, 0, 1).any()


def _rounding(shares: np.ndarray) -> float:
    """How far from 1 these shares could sum, if each was rounded to the digits that they show."""
    return float(np.clip(len(shares) * rounding_error(shares), 0.001, MOST_ROUNDING)) + 1e-9


def require_joint(sheet: Sheet, amount: str, counts: pd.Series, levels: pd.DataFrame) -> None:
    """Refuse a table of row percents, which would pass for counts of equally large groups."""
    if (heading(amount) in COUNT_NAMES and counts.max() > 1) or levels.shape[1] < 3:
        return
    for name in levels.columns.drop("area"):
        sums = counts.groupby([levels["area"], levels[name]]).sum()
        if len(sums) > levels["area"].nunique() and all(map(is_1_or_100, sums)):
            raise InputError(
                f"{sheet.name}: column {amount!r} sums to {sums.iloc[0]:.3g} within each {name}, "
                f"which says nothing of how many people each {name} has. Give counts, or shares "
                "of everybody"
            )


def variables_in(population: Sheet) -> list[str]:
    """Every variable of a population's file, whether or not it is used."""
    if column := population.find("variable"):
        return [name for title in population.labels(column).unique() for name in CROSS.split(title)]
    return population.columns
