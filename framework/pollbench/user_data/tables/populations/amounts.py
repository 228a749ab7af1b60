"""Finding the column of counts, shares or weights, so that none is silently ignored."""

import math
import re
from collections.abc import Collection, Sequence

import numpy as np
import pandas as pd

from pollbench.core.errors import InputError
from pollbench.user_data.files.sheet import Sheet, each, listing
from pollbench.user_data.spelling import BLANKS, heading, key, largest_number, number
from pollbench.user_data.tables.populations.margins import AMOUNT_NAMES

# Given in place of a column of weights, this says that there is none.
EQUAL = "equal"
_LIKE_WEIGHT = re.compile(r"wt(?!h)|wgt|wght|weight|gewicht|fexp|ponder|poids|peso")
_OPTION = "--population-weight (in an archive, weight)"
# A column's first rows show whether it holds numbers.
_FIRST_ROWS = 1000
# Counts can rise by one in this many rows by chance.
_FEW_ROWS = 20


def amount_column(
    sheet: Sheet,
    named: str | None,
    variables: Collection[str],
    used: Sequence[str],
    polls: Sequence[Sheet],
) -> str | None:
    """The column of counts, shares or weights, or None for records of equal weight.

    `named` is the column that the user named, if any. `variables` are the columns that the user
    called covariates or areas, and `used` those that will be read as such. A column whose codes are
    also in one of the `polls` is a covariate.
    """
    if named:
        return None if key(named) == EQUAL and not sheet.find(named) else sheet.column(named)
    others = [column for column in sheet.columns if column not in variables]
    if count := sheet.find(*AMOUNT_NAMES):
        if weights := [c for c in others if like_weight(c) and _holds_amounts(sheet, c)]:
            raise InputError(
                f"{sheet.name} has the columns {count!r} and {weights[0]!r}. "
                f"Name the one that holds the amounts with {_OPTION}"
            )
        if len(sheet.cells) > _FEW_ROWS and _is_serial(sheet, count):
            raise InputError(
                f"{sheet.name}: column {count!r} numbers the rows, but has the name of an amount. "
                "Rename it"
            )
        return count
    if weight := sheet.find("weight"):
        return weight
    numeric = [
        column
        for column in others
        if _holds_amounts(sheet, column)
        if like_weight(column)
        or not _is_polled(sheet, column, polls)
        or _has_fractions(sheet, column)
    ]
    if not any(map(like_weight, numeric)):
        _require_no_table(sheet, numeric, used)
    # A column that will be a covariate needs no error here: the poll will be found to lack it.
    doubtful = [c for c in numeric if like_weight(c) or not (c in used or _is_serial(sheet, c))]
    if doubtful := [column for column in doubtful if sheet.cells[column].nunique() > 1]:
        columns = listing("column", map(repr, sorted(doubtful, key=like_weight, reverse=True)))
        wide = "If it is a wide table, write a row for each cell. " if len(doubtful) > 1 else ""
        raise InputError(
            f"{sheet.name} has numbers in {columns}, and no column 'weight' or 'count'. {wide}"
            f"If a column holds each row's weight or count, name it with {_OPTION}. "
            f"Only if all rows count the same, give that option the word {EQUAL}"
        )
    return None


def _require_no_table(sheet: Sheet, numeric: Sequence[str], used: Sequence[str]) -> None:
    """Refuse a table that is wide or has no amounts, which would pass for a few records."""
    # The first columns of numbers may hold codes.
    for first in range(len(numeric)):
        amounts = numeric[first:]
        keys = [column for column in sheet.columns if column not in amounts]
        if _is_table(sheet, keys):
            start = f"{sheet.name} has a row for each {' × '.join(keys) or 'group'}"
            if len(amounts) > 1:
                raise InputError(
                    f"{start}, and numbers in {listing('column', map(repr, amounts))}, so it is a "
                    "wide table. Write it with a row for each cell, a column for each variable, "
                    "and one column 'count'"
                )
            raise InputError(
                f"{start}, and no column 'count' or 'share'. If column {amounts[0]!r} holds the "
                f"amounts, name it with {_OPTION}"
            )
    if len(sheet.cells) > 1 and _is_table(sheet, used):
        raise InputError(
            f"{sheet.name} has one row for each {' × '.join(used)}, so it is a table, but it has "
            "no column 'count' or 'share'"
        )


def _is_table(sheet: Sheet, keys: Sequence[str]) -> bool:
    if not keys:
        # A crosstab's corner is often blank, above the names of its rows.
        first = sheet.cells.iloc[:_FIRST_ROWS, 0]
        named = not heading(first.name) and np.isnan(number(first.iloc[0], "."))
        return len(first) == 1 or (named and first.is_unique)
    return has_row_per_cell(sheet, keys) and not any(_has_fractions(sheet, name) for name in keys)


def has_row_per_cell(sheet: Sheet, columns: Sequence[str]) -> bool:
    """Whether most combinations of these columns have a row and none has two, unlike a sample."""
    levels = sheet.cells[list(columns)]
    if levels.head(_FIRST_ROWS).duplicated().any():
        return False
    if math.prod(map(int, levels.head(_FIRST_ROWS).nunique())) >= 2 * len(levels):
        return False
    return math.prod(map(int, levels.nunique())) < 2 * len(levels) and not levels.duplicated().any()


def _is_polled(sheet: Sheet, column: str, polls: Sequence[Sheet]) -> bool:
    """Whether a poll has the same codes under this name. Two columns of weights would differ."""
    values = each(key, sheet.cells[column].head(_FIRST_ROWS))
    for poll in polls:
        if name := poll.find(column):
            codes = {"", *map(key, poll.cells[name].unique())}
            if values.isin(codes).mean() > 0.9:
                return True
    return False


def _is_serial(sheet: Sheet, column: str) -> bool:
    """Whether a column numbers the rows, as weights never do."""
    steps = sheet.face_values(column, strict=False).diff()[1:]
    return bool((steps == 1).mean() > 0.5 and (steps > 0).all())


def like_weight(column: str) -> bool:
    return bool(_LIKE_WEIGHT.search(heading(column)))


def _numbers(sheet: Sheet, column: str) -> pd.Series:
    """The first distinct values that are not blank, with NaN for text and for labelled codes."""
    codes = sheet.codes(column)
    top = (v for v in sheet.cells[column].unique()[:_FIRST_ROWS] if key(v) not in BLANKS)
    numbers = [np.nan if key(v) in codes else largest_number(v) for v in top]
    return pd.Series(numbers, dtype=float)


def _holds_amounts(sheet: Sheet, column: str) -> bool:
    """Whether a column holds numbers, though a table may have a mark in place of a small one."""
    numbers = _numbers(sheet, column)
    is_flag = set(numbers) == {0, 1}
    return bool(numbers.notna().mean() >= 0.5) and not is_flag


def _has_fractions(sheet: Sheet, column: str) -> bool:
    return bool((_numbers(sheet, column) % 1).any())
