"""The figures of a wide or a long table of toplines, as a row for each poll."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from pollbench.core.errors import InputError, unknown
from pollbench.user_data.files.dates import FOOTNOTE
from pollbench.user_data.files.limits import require_within
from pollbench.user_data.files.sheet import Sheet, each, list_rows
from pollbench.user_data.spelling import BLANKS, key, number
from pollbench.user_data.tables.recodes import Recodes
from pollbench.user_data.tables.toplines.columns import (
    holds_shares,
    is_option,
    is_party_dk,
    is_party_n,
    race_columns,
    strip_marks,
)
from pollbench.user_data.tables.toplines.fieldwork import DatedRows

# The table of the recodes that merges parties.
OPTION = "option"
_UNDER = re.compile(r"^\s*<\s*(?=[\d.,])")
_IF_LONG = "If it has a row for each answer, give --column answer=NAME --column share=NAME"
# Each party, and the columns or answers that the recodes add up to make it.
Parties = dict[str, list[str]]


@dataclass(frozen=True)
class Wanted:
    """The `options` that the user named, if any, and those `withdrawn`, both after the recodes.

    `variable` is the table of the `recodes` that merges parties.
    """

    options: Sequence[str]
    withdrawn: Sequence[str]
    recodes: Recodes
    variable: str = OPTION

    def parties(self, names: Iterable[str]) -> Parties:
        parties: Parties = {}
        for name, party in self.recodes.renamed(self.variable, names).items():
            if party:
                parties.setdefault(party, []).append(name)
        return parties


@dataclass(frozen=True)
class Figures:
    """The polls' figures on the file's own scale, indexed by each poll's first row.

    `options` has a column for each option, with NaN where a poll does not list it. `others` has
    the same for the parties that are no options, and some of those are `withdrawn`. `poll_of` is
    the first row of each row's poll, and `copies` are rows that repeat an answer.
    """

    options: pd.DataFrame
    others: pd.DataFrame
    withdrawn: list[str]
    poll_of: pd.Series
    copies: pd.Index
    notes: list[str]


def read_figures(rows: DatedRows, fieldwork: pd.DataFrame, wanted: Wanted) -> Figures:
    """The figures of the named options or, if there are none, of every likely one."""
    return _long(rows, fieldwork, wanted) if "answer" in rows.roles else _wide(rows, wanted)


def _wide(rows: DatedRows, wanted: Wanted) -> Figures:
    sheet = rows.sheet
    taken = {*rows.roles.values(), *race_columns(sheet)}
    parties = wanted.parties(sheet.columns)
    filled = {
        str(name)
        for name, cells in sheet.cells.items()
        if name not in taken and holds_shares(str(name), cells)
    }
    likely = [
        party
        for party, columns in parties.items()
        if not filled.isdisjoint(columns)
        if is_option(party, sheet.columns)
        or is_party_n(sheet, columns[0])
        or is_party_dk(party, _columns_beside(sheet, columns[0]))
    ]
    party_named = Sheet(sheet.name, pd.DataFrame(columns=list(parties))).column
    options, withdrawn = _chosen(sheet, wanted, likely, party_named, "a numeric column", _IF_LONG)
    columns = [sheet.column(column) for party in options.values() for column in parties[party]]
    figures, notes = _figures(sheet, columns)
    rest = {party: parties[party] for party in likely if party not in options.values()}
    others = sheet.cells[[sheet.column(c) for columns in rest.values() for c in columns]]
    return Figures(
        _added_up(figures, {name: parties[party] for name, party in options.items()}),
        _added_up(others.apply(_lenient_numbers), rest),
        withdrawn,
        figures.index.to_series(),
        figures.index[:0],
        [_note(rows, list(options.values()), [], columns), *notes],
    )


def _columns_beside(sheet: Sheet, column: str) -> Iterator[str]:
    """The columns that some poll has with this one, and any that no poll has a figure for."""
    listed = ~sheet.blank(sheet.column(column))
    for name, cells in sheet.cells.items():
        filled = ~each(key, cells).isin(BLANKS)
        if (filled & listed).any() or not filled.any():
            yield str(name)


def _long(rows: DatedRows, fieldwork: pd.DataFrame, wanted: Wanted) -> Figures:
    sheet, answer, share = rows.sheet, rows.roles["answer"], rows.roles["share"]
    answers = sheet.labels(answer)
    sheet.require(answer, answers != "", "where an answer is needed")
    # Group by the base's label too, since all unrecognised bases have the same rank.
    asked = fieldwork.drop(columns="series").assign(label=rows.labels("base"))
    first = asked.assign(row=asked.index).groupby(list(asked), sort=False)["row"].transform("min")
    require_within("polls", first.nunique(), sheet.name)
    require_within("cells", first.nunique() * answers.nunique(), sheet.name)
    # The recodes may name answers that only the rows outside the window have.
    wanted.parties(sheet.all_levels(answer).values())
    parties = wanted.parties(answers.unique())

    def party_named(name: str) -> str:
        if named := [party for party in parties if key(party) == key(name)]:
            return named[0]
        raise InputError(f"{sheet.name}, column {answer!r}: {unknown('answer', name, parties)}")

    beside_dk = answers[first.isin(first[each(key, answers) == "dk"])].unique()
    likely = [p for p in parties if is_option(p, parties) or is_party_dk(p, beside_dk)]
    options, withdrawn = _chosen(sheet, wanted, likely, party_named, "an answer")
    used = answers.isin([name for party in options.values() for name in parties[party]])
    figures, notes = _figures(sheet.take(used), [share])
    table = pd.DataFrame({"poll": first, "answer": answers})
    table["figure"] = _lenient_numbers(sheet.cells[share]).mask(used, figures[share])
    copies = used & table.duplicated()
    sheet.require(
        answer,
        copies | ~(used & table.duplicated(["poll", "answer"])),
        "which its poll already has with another share",
        remedy="Choose one question with --where or, if these are versions of one, name the column "
        "that tells them apart with --column question=NAME",
    )
    wide = table.groupby(["poll", "answer"], sort=False)["figure"].max().unstack()
    wide = wide.reindex(first.unique()).rename_axis(index=None)
    left = [party for party in parties if party not in options.values()]
    return Figures(
        _added_up(wide, {name: parties[party] for name, party in options.items()}),
        _added_up(wide, {party: parties[party] for party in left if party in likely}),
        withdrawn,
        first,
        table.index[copies],
        [_note(rows, list(options.values()), left, []), *notes],
    )


def _chosen(
    sheet: Sheet,
    wanted: Wanted,
    likely: list[str],
    party_named: Callable[[str], str],
    what: str,
    remedy: str = "",
) -> tuple[dict[str, str], list[str]]:
    """Each option's party, under the user's own spelling; and the parties that are withdrawn."""
    withdrawn = list(map(party_named, wanted.withdrawn))
    named = [(name, party_named(name)) for name in wanted.options or likely]
    options = [(name, party) for name, party in named if party not in withdrawn]
    taken = [party for _, party in options]
    if len(set(taken)) < max(2, len(taken)):
        raise InputError(
            f"{sheet.name} needs {what} for each of two or more options, "
            f"and has {', '.join(taken) or 'none'}",
            remedy=remedy,
        )
    require_within("options", len(taken), sheet.name)
    return dict(options), withdrawn


def _added_up(figures: pd.DataFrame, parties: Mapping[str, list[str]]) -> pd.DataFrame:
    sums = {party: figures[names].sum(axis=1, min_count=1) for party, names in parties.items()}
    return pd.DataFrame(sums, figures.index, dtype=float)


def _figures(sheet: Sheet, columns: list[str]) -> tuple[pd.DataFrame, list[str]]:
    """The columns' numbers, and a note if any is a bound such as `<1`, which counts as half."""
    sheet = strip_marks(sheet, FOOTNOTE, *columns)
    bounds = sheet.cells[columns].apply(lambda cells: each(_is_bound, cells)).astype(bool)
    figures = strip_marks(sheet, _UNDER, *columns).shares(columns)
    # Among cells such as 45%, which are read as fractions, a bare <1 is still of percents.
    if not (figures > 1).any(axis=None):
        figures = figures.mask(bounds & (figures == 1), 0.01)
    for name in columns:
        sheet.require(
            name,
            ~(figures[name] < 0),
            "where a share of 0 or more is needed",
            remedy="Correct it or, if the column is no option, choose the options with --option",
        )
    if not (rows := bounds.any(axis=1)).any():
        return figures, []
    note = f"{sheet.name}: a share such as <1 is taken as half its bound: {list_rows(rows)}"
    return figures.mask(bounds, figures / 2), [note]


def _is_bound(cell: object) -> bool:
    return isinstance(cell, str) and bool(_UNDER.match(cell))


def _lenient_numbers(cells: pd.Series) -> pd.Series:
    """Numbers under either decimal mark. Text is NaN, since these columns are not options."""
    return each(lambda v: np.fmin(number(v, "."), number(v, ",")), cells).astype(float)


def _note(rows: DatedRows, options: list[str], answers_left: list[str], columns: list[str]) -> str:
    """A note of which columns and answers were used, and which were not."""
    roles = rows.roles
    used = [*roles.values(), *columns]
    parts = {
        "options": options,
        "not taken as options": answers_left,
        "columns read": [n if r in key(n).split("_") else f"{n} as {r}" for r, n in roles.items()],
        "columns left": [name for name in rows.sheet.columns if name not in used],
    }
    told = (f"{title}: {', '.join(names)}" for title, names in parts.items() if names)
    return f"{rows.sheet.name}: {'; '.join(told)}"
