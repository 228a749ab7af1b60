"""Tables for a paper: CSV, Markdown or LaTeX, in which users' text stays text."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial

import pandas as pd

from pollbench.core.errors import InputError, require_known
from pollbench.display.grid import Grid
from pollbench.display.latex import latex
from pollbench.display.tables import experiments
from pollbench.display.tables.leaderboards import leaderboards, legend, unranked_reasons
from pollbench.display.tables.leagues import league_legend, league_tables
from pollbench.display.wording import printable
from pollbench.results.experiments.comparison import Comparison
from pollbench.results.storage import csv_chunks

_MARKDOWN = re.compile(r"[\\`*_\[\]<>|&~$#!]")


def _captioned_leagues(table: pd.DataFrame, tight: bool = False) -> Iterator[Grid]:
    for _, rows in table.groupby("league", sort=False):
        for grid in league_tables(rows, tight):
            yield replace(grid, notes=[*grid.notes, league_legend([grid], rows)])


def _captioned_boards(board: pd.DataFrame) -> Iterator[Grid]:
    for grid, rows in leaderboards(board):
        notes = [legend([grid], rows), *grid.notes]
        # An entry that answered nothing has no row to explain.
        reasons = unranked_reasons(rows[rows["answered"] > 0])
        yield replace(grid, notes=[*notes, *(f"{reason}." for reason in reasons)])


# Each kind of table is known by a column that the others lack.
_KINDS: dict[str, Callable[[pd.DataFrame], Iterator[Grid]]] = {
    "relative_score": _captioned_leagues,
    "urn_asked": _captioned_boards,
    "forward_value": experiments.sweep_tables,
    "gain": experiments.gain_tables,
    "days_before": experiments.date_tables,
    "win_rate": experiments.win_tables,
    "winner": experiments.election_tables,
}


def export(table: pd.DataFrame | Comparison, format: str) -> str:
    """A table as text for a paper.

    - `table`: what `leaderboard`, `overall`, `compare`, `sweeps`, `gains`, `by_date` or `win_rates`
      returned, or some of its rows, or a comparison's `elections`.
    - `format`: `csv` has every column, as fractions. `markdown` and `latex` have what a terminal
      shows, in points. The LaTeX needs the package booktabs.
    """
    require_known("format", ("csv", "markdown", "latex"), format)
    if format == "csv":
        return "".join(csv_chunks(table.gaps if isinstance(table, Comparison) else table))
    write = latex if format == "latex" else _markdown
    return "\n".join(write(_on_paper(grid)) for grid in grids_of(table, format == "latex"))


def grids_of(table: pd.DataFrame | Comparison, tight: bool = False) -> list[Grid]:
    """The grids that show a table of results. A `tight` league has fewer columns."""
    if isinstance(table, Comparison):
        return list(experiments.comparison_tables(table))
    kinds = _KINDS | {"relative_score": partial(_captioned_leagues, tight=tight)}
    for column, grids in kinds.items():
        if column in table:
            with suppress(KeyError):
                return [grid for grid in grids(table) if len(grid)]
    raise InputError("That is not a table that pollbench made, with all its columns")


def _on_paper(grid: Grid) -> Grid:
    """The columns that a terminal has, as it words them, with a note for each group."""
    columns = [
        replace(
            column,
            heading=column.short if grid.narrow and column.short else column.heading,
            cells=[c if c.short is None else replace(c, text=c.short) for c in column.cells],
        )
        for column in grid.narrow or grid.columns
    ]
    notes = [*grid.notes, *(f"{group.title}: {group.reason}." for group in grid.groups)]
    return replace(grid, columns=columns, notes=notes)


def _markdown(grid: Grid) -> str:
    def escape(text: str) -> str:
        return _MARKDOWN.sub(r"\\\g<0>", printable(text))

    columns = grid.columns
    rows = [[escape(column.cells[row].text) for column in columns] for row in range(len(grid))]
    for group in reversed(grid.groups):
        title_row = [""] * len(columns)
        title_row[1] = f"*{group.title}*"
        rows.insert(group.start, title_row)
    heading = [escape(column.heading) for column in columns]
    rule = ["---:" if column.numeric else ":---" for column in columns]
    lines = [f"| {' | '.join(row)} |" for row in (heading, rule, *rows)]
    parts = [f"**{escape(grid.title)}**", "\n".join(lines), escape(" ".join(grid.notes))]
    return "\n\n".join(filter(None, parts)) + "\n"
