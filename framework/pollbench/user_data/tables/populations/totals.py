"""Finding the rows of a population that are totals, which are checked and then left out."""

import re
from collections.abc import Collection, Sequence

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from pollbench.core.table import Floats, Table
from pollbench.user_data.files.limits import LIMITS
from pollbench.user_data.files.sheet import Sheet, each
from pollbench.user_data.spelling import key

_TOTAL = re.compile(r"\W*(grand |sub\W?)?totals?\W*")
# These may also be answers, as in None, Some, All.
_LIKE_TOTAL = re.compile(
    r".*\b(sub)?total\b.*|\W*(all\b(?! other).*|overall|sum|both sexes|persons|everyone"
    r"|(ins)?gesamt|totaal|total[et]|ensemble)\W*"
)
# Censuses perturb their counts, so that tables of the same people differ by a little.
CENSUS_NOISE = 0.005


def _named_total(level: str) -> bool:
    return bool(_TOTAL.fullmatch(key(level)))


def like_total(level: str) -> bool:
    """Whether a level is called `Total`, or something that may be a total, such as `All`."""
    return _named_total(level) or bool(_LIKE_TOTAL.fullmatch(key(level)))


def is_1_or_100(total: float) -> bool:
    """Whether amounts with this sum pass for fractions or percents."""
    return bool(np.isclose(total, [1, 100], rtol=0.03).any())


def rounding_error(amounts: Floats) -> float:
    """The most that rounding has moved any of these, judging by their digits.

    They are never taken to be rounded more coarsely than to 1% of their sum.
    """
    units = 10.0 ** (np.floor(np.log10(1.5 * amounts.sum() or 1)) - np.arange(2, 8))
    shown = (u for u in units if np.allclose(amounts / u, np.round(amounts / u), 0, 1e-6))
    return float(next(shown, units[-1]) / 2)


def _agree(totals: ArrayLike, sums: ArrayLike, parts: ArrayLike, half: float) -> NDArray[np.bool_]:
    # A round count may be exact, so counts are forgiven no more than their last unit.
    rounding = np.add(parts, 1) * min(half, 0.5)
    slack = np.maximum(np.multiply(CENSUS_NOISE, sums), rounding)
    return np.asarray(np.abs(np.subtract(totals, sums)) <= slack)


def total_rows(
    sheet: Sheet, amount: str, amounts: pd.Series, levels: pd.DataFrame, areas: pd.Series
) -> "pd.Series[bool]":
    """Which rows are totals over some of the columns of `levels`. Each must be its rows' sum.

    An area that is a total stays, unless it has no rows but totals.
    """
    # Where shares add up with it, `All` is a level even if it equals the sum of the rest.
    shares = is_1_or_100(amounts[areas == areas.iloc[0]].sum())
    is_candidate = _named_total if shares else like_total
    names = {}
    for column in levels.columns:
        distinct = levels[column].unique()
        if len(distinct) > 1:
            names[column] = list(filter(is_candidate, distinct))
    # Drop the candidates that are not the sum of their rows, until none is dropped.
    while any(names.values()):
        checked = _totals_and_sums(levels, areas, amounts, names)
        rounding = rounding_error(amounts.to_numpy())
        right = _agree(checked["total"], checked["sum"], checked["size"], rounding)
        proven = right & (checked["size"] > 1)
        totals = {
            column: [
                level
                for level in listed
                if _named_total(level) or proven[levels[column] == level].mean() >= 0.5
            ]
            for column, listed in names.items()
        }
        if totals == names:
            wrong = checked[~right]
            if len(wrong):
                cell = " × ".join(filter(None, levels.loc[wrong.index[0]]))
                raise sheet.error(
                    amount,
                    pd.Series(levels.index.isin(wrong.index), levels.index),
                    f"for {cell!r}, which is a total, but the rows that it covers sum to "
                    f"{wrong['sum'].iloc[0]:,.10g}. Is a row missing, mistyped or repeated?",
                )
            return pd.Series(levels.index.isin(checked.index), levels.index)
        names = totals
    return pd.Series(False, levels.index)


def cell_totals(
    sheet: Sheet,
    amount: str,
    counts: pd.Series,
    areas: pd.Series,
    names: Sequence[str],
    area: str | None,
) -> "pd.Series[bool]":
    """Which rows are totals, over the covariates or over a variable that is not used."""
    summed = [column for column in sheet.columns if column != amount and _has_totals(sheet, column)]
    if not summed:
        return pd.Series(False, counts.index)
    columns = [*map(sheet.column, names), *(column for column in summed if column != area)]
    levels = pd.DataFrame({column: sheet.labels(column) for column in columns})
    # A grand total may have its name among the areas alone.
    if area in summed:
        levels.loc[each(like_total, areas).astype(bool) & (levels == "").all(axis=1)] = "Total"
    return total_rows(sheet, amount, counts, levels, areas)


def _has_totals(sheet: Sheet, column: str) -> bool:
    cells = sheet.shown(column)
    if cells.dtype.kind in "iufb":
        return False
    # A column of many more values than a variable may have holds ids or numbers.
    values = cells.unique()
    return len(values) <= LIMITS["areas"] and any(map(like_total, values))


def _totals_and_sums(
    levels: pd.DataFrame, areas: pd.Series, amounts: pd.Series, names: dict[str, list[str]]
) -> pd.DataFrame:
    """For each row with one of these names, its `total`, and the `sum` and `size` of its rows."""
    levels = levels.assign(area=areas)
    summed = levels.isin(names)
    totals = summed.any(axis=1)
    for column, listed in names.items():
        # A spreadsheet calls the subtotal of the men `Male Total`.
        spelt = {key(level): level for level in levels[column].unique()}
        stems = {level: spelt.get(re.sub(r" ?(sub)?total ?", "", key(level))) for level in listed}
        stems = {level: stem for level, stem in stems.items() if stem and stem != level}
        summed[column] &= ~levels[column].isin(stems)
        levels[column] = levels[column].replace(stems)
    summed |= levels == ""
    summed["area"] = ~areas.isin(areas[~totals].unique())
    parts = []
    for _, rows in summed[totals].groupby(list(summed)):
        kept = levels.loc[:, ~rows.iloc[0]].assign(whole=0)
        groups = kept.groupby(list(kept)).ngroup()
        sums = amounts[~totals].groupby(groups).agg(["sum", "size"])
        group = groups[rows.index]
        sums = sums.reindex(group, fill_value=0).set_axis(rows.index)
        parts.append(sums.assign(total=amounts[rows.index].groupby(group).transform("sum")))
    return pd.concat(parts).sort_index()


def unpolled_totals(tables: Sequence[Table], name: str, polled: Collection[str]) -> list[str]:
    """The levels of a variable, or the areas, that no respondent has and that look like totals.

    A level does if it is named like a total, or if in every cell it is the sum of two or more
    levels: either all the others, or those that have respondents.
    """
    tables = [table for table in tables if name in table]
    codes, levels = tables[0][name], tables[0].variables[name].levels
    counts = np.bincount(codes, tables[0]["count"], len(levels))
    asked = np.array([level in polled for level in levels])
    # Shares that add up with a level show that it is no total.
    shares = name != "area" and is_1_or_100(counts.sum() / len(np.unique(tables[0]["area"])))

    def is_total(code: int) -> bool:
        if like_total(levels[code]) and counts[code] > 0.97 * counts.max():
            return True
        others = (counts > 0) & (np.arange(len(levels)) != code)
        return _named_total(levels[code]) or any(
            all(_is_sum(table, name, code, parts) for table in tables)
            for parts in (others, others & asked)
            if not shares and abs(counts @ parts / counts[code] - 1) < 0.03 and parts.sum() > 1
        )

    unpolled = np.flatnonzero((counts > 0) & ~asked).tolist()
    return [levels[code] for code in unpolled if is_total(code)]


def _is_sum(table: Table, name: str, code: int, parts: NDArray[np.bool_]) -> bool:
    place = table.distinct([other for other in table.variables if other not in (name, "count")])[1]
    counts, part = table["count"], parts[table[name]]
    totals, sums = (np.bincount(place, counts * rows) for rows in (table[name] == code, part))
    return bool(_agree(totals, sums, np.bincount(place, part), rounding_error(counts)).all())
