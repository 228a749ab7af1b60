"""Which rows of a table are its title, its header and its data."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from statistics import multimode

import numpy as np
import pandas as pd

from pollbench.core.errors import InputError
from pollbench.user_data.files.limits import require_size
from pollbench.user_data.files.sheet import Sheet
from pollbench.user_data.spelling import heading, is_number, key, label

# The dialect and the header are found in this many rows.
TOP_ROWS = 100
_TITLE_ROWS = 10
_QUALTRICS = re.compile(r"""\{\W*ImportId\W""")
_SURVEY_MONKEY = ("response", "open-ended response")
# What pandas calls a column that has no name.
_UNNAMED = re.compile(r"Unnamed: \d+")
# Among fewer rows than this, a respondent may well share no answer with any other.
_MANY_ROWS = 20


def sheet_from_frame(name: str, frame: pd.DataFrame) -> Sheet:
    """A table whose columns already have their names."""
    require_size(*frame.shape, name)
    named = [level for level in frame.index.names if level is not None and level not in frame]
    cells = frame.reset_index(named) if named else frame
    cells = cells.set_axis(range(1, len(cells) + 1)).set_axis(list(map(str, cells.columns)), axis=1)
    cells = cells[cells.notna().any(axis=1)]
    more = _more_header_rows(name, list(cells.columns), cells)
    wording = _from_two_headers(list(cells.columns), cells)[1] if more else {}
    return Sheet(name, cells.iloc[more:], wording=wording)


def below_header(name: str, grid: pd.DataFrame, header: Sequence[str]) -> Sheet:
    """The data rows of a raw grid, under their column names.

    The header is the first row that has one of the names in `header`, or else the first that is as
    wide as most rows. Anything above it is a title.
    """
    grid.index += 1
    filled = grid.apply(lambda column: column.astype(str).str.strip().fillna("") != "")
    widths = filled.sum(axis=1)
    if not widths.any():
        raise InputError(f"{name} is empty")
    rows = filled.index[widths >= min(2, widths.max())][:TOP_ROWS]
    top = filled.loc[rows].to_numpy()
    ends = top.shape[1] - top[:, ::-1].argmax(axis=1)
    usual = max(multimode(ends))
    is_wide = (ends >= usual) & (2 * top.sum(axis=1) > np.median(top.sum(axis=1)))
    named = np.zeros(len(rows), bool)
    headings = grid.loc[rows[:_TITLE_ROWS]].map(heading)
    named[:_TITLE_ROWS] = headings.isin(list(map(heading, header))).any(axis=1)
    candidates = np.flatnonzero(named) if named.any() else np.arange(len(rows))
    # The first that is wide, or else the first of all.
    place = candidates[is_wide[candidates].argmax()]
    # SurveyMonkey's second header may be the wider one, or the one with the name.
    if place:
        above = list(map(label, grid.loc[rows[place - 1]]))
        if _is_survey_monkey(above, grid.loc[rows[place:]]):
            place -= 1
    row = rows[place]
    names = list(map(label, grid.loc[row]))
    below = filled[(filled.index > row) & filled.any(axis=1)]
    wording = dict[str, str]()
    next_rows = grid.loc[below.index[:TOP_ROWS]]
    if more := _more_header_rows(name, names, next_rows):
        names, wording = _from_two_headers(names, next_rows)
        below = below.iloc[more:]
    end = max((i for i, text in enumerate(names, 1) if text), default=0)
    beyond = below.iloc[:, end:].any(axis=1)
    if beyond.any():
        raise InputError(
            f"{name}: row {beyond.idxmax()} has more cells than the header in row {row} has names. "
            "Name every column, and put quotes around a value that holds the separator"
        )
    # A slice copies nothing, and with no blank row among the data it is all that is needed.
    cells = grid.iloc[len(grid) - len(below) :, :end]
    if not cells.index.equals(below.index):
        cells = grid.loc[below.index].iloc[:, :end]
    return Sheet(name, cells.set_axis(names[:end], axis=1), wording=wording)


def _from_two_headers(
    first: Sequence[str], cells: pd.DataFrame
) -> tuple[list[str], dict[str, str]]:
    """The columns' names, and their wordings. The second header is the top row of the `cells`."""
    second = list(map(label, cells.iloc[0]))
    names = [name or text for name, text in zip(first, second, strict=True)]
    if not _is_survey_monkey(first, cells):
        pairs = zip(names, second, strict=True)
        return names, {name: text for name, text in pairs if not _QUALTRICS.match(text)}
    # A question stands above its first column only, and each column's item is in the second row.
    question, wording, uses = "", {}, Counter(names)
    for i, item in enumerate(second):
        if first[i] and not _UNNAMED.fullmatch(first[i]):
            question = first[i]
        if item and key(item) not in _SURVEY_MONKEY:
            text = f"{question} - {item}"
            if not first[i] and uses[item] > 1:
                names[i] = text
            wording[names[i]] = text
    return names, wording


def _is_survey_monkey(names: Sequence[str], cells: pd.DataFrame) -> bool:
    """Whether the top row of the `cells` is SurveyMonkey's second header."""
    if len(cells) < 2:
        return False
    top = cells.head(TOP_ROWS).to_numpy()
    marks = [i for i, cell in enumerate(top[0]) if key(cell) in _SURVEY_MONKEY]
    if not all(_is_wording(top[:, i]) for i in marks):
        return False
    no_id = heading(names[0]) == "respondentid" and not label(top[0, 0])
    has_items = any(label(cell) and not name for name, cell in zip(names, top[0], strict=True))
    return len(marks) > 1 or (no_id and (bool(marks) or has_items))


def _is_wording(column: Iterable[object]) -> bool:
    """Whether a column starts with words that none of its next rows has."""
    first, *rest = column
    return isinstance(first, str) and not is_number(first) and key(first) not in map(key, rest)


def _more_header_rows(name: str, names: Sequence[str], cells: pd.DataFrame) -> int:
    """How many extra header rows a survey tool wrote, such as the questions' wording."""
    for count, row in enumerate(cells.head(2).to_numpy(), 1):
        if any(isinstance(cell, str) and _QUALTRICS.match(cell) for cell in row):
            return count
    if len(cells) < 2:
        return 0
    if _is_survey_monkey(names, cells):
        return 1
    top = cells.head(TOP_ROWS).to_numpy()
    first = {i: cell for i, cell in enumerate(top[0]) if label(cell)}
    is_sparse = 2 * len(first) <= max(2, sum(map(bool, names)))
    if is_sparse or not all(_is_wording(top[:, i]) for i in first):
        return 0
    # Qualtrics repeats the names of its own columns, such as Start Date and Progress.
    if sum(heading(cell) == heading(names[i]) for i, cell in first.items()) > 1:
        return 1
    if len(top) > _MANY_ROWS or any(key(cell).endswith("?") for cell in first.values()):
        i = max(first, key=lambda i: len(first[i]))
        raise InputError(
            f"{name}: row {cells.index[0]} looks like a second header, as no cell of it is like "
            f"those below: column {names[i]!r} has {label(first[i])[:60]!r}. If it is one, delete "
            "it. If it is not, move it to the end"
        )
    return 0
