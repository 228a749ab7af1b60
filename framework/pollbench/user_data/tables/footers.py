"""Refusing totals and notes under a poll's rows, which would be counted as respondents."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from pollbench.core.errors import InputError
from pollbench.user_data.files.dates import day
from pollbench.user_data.files.sheet import Sheet
from pollbench.user_data.spelling import key, label, number
from pollbench.user_data.tables.populations.totals import like_total

_LAST_ROWS = 5
_SUMMARIES = ("mean", "average", "median", "count")
# An identifier, or an answer of one word.
_WORD = re.compile(r"[\w.@+-]+")


def require_no_footer(sheet: Sheet, questions: Sequence[str]) -> None:
    """Refuse a row near the end that sums a column, is called Total, or is a lone remark."""
    cells = sheet.cells
    for place in range(max(len(cells) - _LAST_ROWS, 1), len(cells)):
        filled = {i: cell for i, cell in enumerate(cells.iloc[place]) if label(cell)}
        answered = any(_repeats_an_answer(cells[question], place) for question in questions)
        if answered or len(filled) == len(sheet.columns):
            continue
        for i, cell in filled.items():
            above = cells.iloc[:place, i]
            total = i == min(filled) and (like_total(label(cell)) or key(cell) in _SUMMARIES)
            remark = list(filled) == [0] and _is_remark(label(cell))
            if ((total or remark) and not above.isin([cell]).any()) or _is_sum(cell, above):
                raise InputError(
                    f"{sheet.name}: column {cells.columns[i]!r} has {label(cell)[:60]!r} in row "
                    f"{cells.index[place]}, which looks like a total or a note. Delete the row or, "
                    "if it is a respondent's, move it to the top"
                )


def _repeats_an_answer(answers: pd.Series, place: int) -> bool:
    answer = answers.iloc[place]
    return bool(label(answer) and answers.iloc[:place].isin([answer]).any())


def _is_remark(text: str) -> bool:
    is_date = day(text, day_first=True) or day(text, day_first=False)
    return not (is_date or _WORD.fullmatch(text))


def _is_sum(cell: object, above: pd.Series) -> bool:
    # The first rows rule out most columns, and a few small numbers may add up by chance.
    total, first = number(cell, "."), pd.to_numeric(above.head(100), errors="coerce")
    if first.dtype.kind not in "iuf" or (first > 0).sum() < 10 or not total >= 0.999 * first.sum():
        return False
    return bool(np.isclose(total, pd.to_numeric(above, errors="coerce").sum(), rtol=1e-4))
