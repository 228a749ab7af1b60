"""The figures of a wide or a long table of toplines, as a row for each poll."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from pollbench.core.errors import InputError, unknown
from pollbench.user_data.files.dates import FOOTNOTE
from pollbench.user_data.files.limits import require_within
from pollbench.user_data.files.sheet import Sheet, each
from pollbench.user_data.spelling import key, number
from pollbench.user_data.tables.toplines.columns import (
    holds_shares,
    is_option,
    race_columns,
    strip_marks,
)
from pollbench.user_data.tables.toplines.fieldwork import DatedRows

# A dash stands for an option that the poll does not list.
_MARKS = re.compile(rf"{FOOTNOTE.pattern}|^\s*[-‐‑‒–—−]+\s*$")
_IF_LONG = ". If it has a row for each answer, give --column answer=NAME --column share=NAME"


@dataclass(frozen=True)
class Figures:
    """The polls' figures on the file's own scale, indexed by each poll's first row.

    `options` has a column for each option, with NaN where a poll does not list it.
    `others` has the `figure` of each candidate who is no option, and whether that is `withdrawn`.
    `poll_of` is the first row of each row's poll, and `copies` are rows that repeat an answer.
    """

    options: pd.DataFrame
    others: pd.DataFrame
    poll_of: pd.Series
    copies: pd.Index
    note: str


def read_figures(
    rows: DatedRows, fieldwork: pd.DataFrame, options: Sequence[str], withdrawn: Sequence[str]
) -> Figures:
    """The figures of these options or, if none is named, of every likely one not `withdrawn`."""
    if "answer" in rows.roles:
        return _long(rows, fieldwork, options, withdrawn)
    return _wide(rows, options, withdrawn)


def _wide(rows: DatedRows, options: Sequence[str], withdrawn: Sequence[str]) -> Figures:
    sheet = rows.sheet
    taken = {*rows.roles.values(), *race_columns(sheet)}
    likely = {
        name: cells
        for name, cells in sheet.cells.items()
        if name in sheet.columns and name not in taken
        if is_option(str(name), sheet.columns) and holds_shares(str(name), cells)
    }
    gone = [sheet.column(name) for name in withdrawn]
    chosen = [sheet.column(str(name)) for name in options or likely]
    names = dict(zip(chosen, options or chosen, strict=True))
    columns = _remaining(sheet, chosen, gone, "a numeric column", _IF_LONG)
    figures = _figures(strip_marks(sheet, _MARKS, *columns), columns).rename(columns=names)
    others = [
        pd.DataFrame({"figure": _lenient_numbers(cells), "withdrawn": name in gone})
        for name, cells in likely.items()
        if name not in columns
    ]
    nobody = pd.DataFrame({"figure": 0.0, "withdrawn": False}, figures.index[:0])
    poll_of, note = figures.index.to_series(), _note(rows, columns, [])
    return Figures(figures, pd.concat([nobody, *others]), poll_of, nobody.index, note)


def _long(
    rows: DatedRows, fieldwork: pd.DataFrame, options: Sequence[str], withdrawn: Sequence[str]
) -> Figures:
    answer, share = rows.roles["answer"], rows.roles["share"]
    sheet = strip_marks(rows.sheet, _MARKS, share)
    answers = sheet.labels(answer)
    sheet.require(answer, answers != "", "where an answer is needed")
    # Group by the base's label too, since all unrecognised bases have the same rank.
    asked = fieldwork.drop(columns="series").assign(label=rows.labels("base"))
    first = asked.assign(row=asked.index).groupby(list(asked), sort=False)["row"].transform("min")
    require_within("polls", first.nunique(), sheet.name)

    spelt = {key(name): name for name in answers.unique()}
    if absent := [name for name in (*options, *withdrawn) if key(name) not in spelt]:
        problem = unknown("answer", absent[0], spelt.values())
        raise InputError(f"{sheet.name}, column {answer!r}: {problem}")
    likely = [name for name in spelt.values() if is_option(name)]
    chosen = [spelt[key(name)] for name in options or likely]
    gone = [spelt[key(name)] for name in withdrawn]
    names = dict(zip(chosen, options or chosen, strict=True))
    taken = _remaining(sheet, chosen, gone, "an answer")
    wanted = answers.isin(taken)
    table = pd.DataFrame({"poll": first, "answer": answers})[wanted]
    table["figure"] = _figures(sheet.take(wanted), [share])[share]
    copies = table.duplicated()
    sheet.take(wanted).require(
        answer,
        copies | ~table.duplicated(["poll", "answer"]),
        "which its poll already has with another share. Choose one question with --where or, "
        "if these are versions of one, name the column that tells them apart with --column "
        "question=NAME",
    )
    figures = table[~copies].pivot(index="poll", columns="answer", values="figure")
    figures = figures.reindex(index=first.unique(), columns=taken).rename(columns=names)
    numbers = _lenient_numbers(sheet.cells[share])
    others = pd.DataFrame({"figure": numbers, "withdrawn": answers.isin(gone)})
    others = others.set_axis(pd.Index(first))[(answers.isin(likely) & ~wanted).to_numpy()]
    note = _note(rows, taken, [name for name in spelt.values() if name not in taken])
    return Figures(figures, others, first, table.index[copies], note)


def _remaining(
    sheet: Sheet, chosen: list[str], gone: list[str], what: str, hint: str = ""
) -> list[str]:
    """The chosen options less the withdrawn. Too few or too many is an error."""
    taken = [name for name in chosen if name not in gone]
    if len(set(taken)) < max(2, len(taken)):
        raise InputError(
            f"{sheet.name} needs {what} for each of two or more options, "
            f"and has {', '.join(taken) or 'none'}{hint}"
        )
    require_within("options", len(taken), sheet.name)
    return taken


def _figures(sheet: Sheet, columns: list[str]) -> pd.DataFrame:
    figures = sheet.shares(columns)
    for name in columns:
        sheet.require(
            name,
            ~(figures[name] < 0),
            "where a share of 0 or more is needed. Correct it or, if the column is no option, "
            "choose the options with --option",
        )
    return figures


def _lenient_numbers(cells: pd.Series) -> pd.Series:
    """Numbers under either decimal mark. Text is NaN, since these columns are not options."""
    return each(lambda v: np.fmin(number(v, "."), number(v, ",")), cells).astype(float)


def _note(rows: DatedRows, options: list[str], answers_left: list[str]) -> str:
    """A note of which columns and answers were used, and which were not."""
    roles = rows.roles
    used = roles.values() if "answer" in roles else [*roles.values(), *options]
    parts = {
        "options": options,
        "not taken as options": answers_left,
        "columns read": [n if r in key(n).split("_") else f"{n} as {r}" for r, n in roles.items()],
        "columns left": [name for name in rows.sheet.columns if name not in used],
    }
    told = (f"{title}: {', '.join(names)}" for title, names in parts.items() if names)
    return f"{rows.sheet.name}: {'; '.join(told)}"
