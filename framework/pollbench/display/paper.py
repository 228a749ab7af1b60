"""Tables for a paper: CSV, Markdown or LaTeX, in which users' text stays text."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace

import pandas as pd

from pollbench.core.errors import InputError, require_known
from pollbench.display.charts.colours import Colours
from pollbench.display.grid import Cell, Column, Grid
from pollbench.display.tables import experiments
from pollbench.display.tables.glossary import legend
from pollbench.display.tables.leaderboards import leaderboards, ranked_by, unranked_reasons
from pollbench.display.tables.leagues import LEGEND, league_tables
from pollbench.display.wording import printable
from pollbench.results.experiments.comparison import Comparison
from pollbench.results.storage import csv_chunks

_GREEK = "alpha beta gamma delta epsilon theta lambda mu pi rho sigma tau phi omega"
_LATEX = {
    **{character: f"\\{character}" for character in "&%$#_{}"},
    **{"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"},
    **{"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"},
    # At the start of a row, these would be read as arguments of the line break before it.
    **{"[": "{[}", "*": "{*}"},
    **{"±": r"$\pm$", "×": r"$\times$", "≥": r"$\geq$", "≤": r"$\leq$"},
    # pdfLaTeX has these only as mathematics.
    **{
        letter: f"$\\{name}$" for letter, name in zip("αβγδεθλμπρστφω", _GREEK.split(), strict=True)
    },
}
_MARKDOWN = re.compile(r"[\\`*_\[\]<>|&~$#!]")


def _captioned_leagues(table: pd.DataFrame) -> Iterator[Grid]:
    legend = f"Ranked by {ranked_by(table)}. {LEGEND}"
    return (replace(grid, notes=[legend]) for grid in league_tables(table, Colours([])))


def _captioned_boards(board: pd.DataFrame) -> Iterator[Grid]:
    for grid, rows in leaderboards(board):
        notes = [legend([grid], ranked_by(board)), *grid.notes]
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
}


def export(table: pd.DataFrame | Comparison, format: str) -> str:
    """A table as text for a paper.

    - `table`: what `leaderboard`, `overall`, `compare`, `sweeps`, `gains`, `by_date` or `win_rates`
      returned, or some of its rows.
    - `format`: `csv` has every column, as fractions. `markdown` and `latex` have what a terminal
      shows, in points. The LaTeX needs the package booktabs.
    """
    require_known("format", ("csv", "markdown", "latex"), format)
    if format == "csv":
        return "".join(csv_chunks(table.gaps if isinstance(table, Comparison) else table))
    return "\n".join(map(_latex if format == "latex" else _markdown, grids_of(table)))


def grids_of(table: pd.DataFrame | Comparison) -> list[Grid]:
    """The grids that show a table of results."""
    if isinstance(table, Comparison):
        return list(experiments.comparison_tables(table))
    for column, grids in _KINDS.items():
        if column in table:
            with suppress(KeyError):
                return [grid for grid in grids(table) if len(grid)]
    raise InputError("That is not a table that pollbench made, with all its columns")


def _text(grid: Grid, escape: Callable[[str], str]) -> tuple[list[Column], list[list[str]], str]:
    """The columns that fit a page, their heading and rows, and the notes."""
    columns = list(grid.narrow or grid.columns)

    def spelt(cell: Cell) -> str:
        return escape(printable(cell.text if cell.short is None else cell.short))

    # A terminal may call an entry first or second, since its name is in the title.
    rows = [[escape(printable(c.short if grid.narrow and c.short else c.heading)) for c in columns]]
    rows += [list(map(spelt, cells)) for cells in zip(*(c.cells for c in columns), strict=True)]
    notes = [*grid.notes, *(f"{group.title}: {group.reason}." for group in grid.groups)]
    return columns, rows, escape(printable(" ".join(notes)))


def _markdown(grid: Grid) -> str:
    def escape(text: str) -> str:
        return _MARKDOWN.sub(r"\\\g<0>", text)

    columns, (heading, *rows), notes = _text(grid, escape)
    for group in reversed(grid.groups):
        rows.insert(group.start, ["", f"*{group.title}*", *[""] * (len(columns) - 2)])
    rule = ["---:" if column.numeric else ":---" for column in columns]
    lines = [f"| {' | '.join(row)} |" for row in (heading, rule, *rows)]
    parts = [f"**{escape(printable(grid.title))}**", "\n".join(lines), notes]
    return "\n\n".join(filter(None, parts)) + "\n"


def _latex(grid: Grid) -> str:
    def escape(text: str) -> str:
        text = "".join(_LATEX.get(character, character) for character in text)
        # A hyphen before a number is a minus, and two together are no dash.
        return re.sub(r"(?<!\S)-(?=\d)", "$-$", text).replace("--", "-{}-")

    columns, cells, notes = _text(grid, escape)
    heading, *rows = (" & ".join(row) + r" \\" for row in cells)
    for group in reversed(grid.groups):
        title = rf"\multicolumn{{{len(columns)}}}{{l}}{{\emph{{{group.title}}}}} \\"
        rows[group.start : group.start] = [r"\midrule", title]
    layout = "".join("r" if column.numeric else "l" for column in columns)
    lines = [r"\begin{table}", r"\centering", r"\small"]
    lines.append(rf"\caption{{{escape(printable(grid.title))}. {notes}".rstrip() + "}")
    lines += [rf"\begin{{tabular}}{{{layout}}}", r"\toprule", heading, r"\midrule", *rows]
    return "\n".join([*lines, r"\bottomrule", r"\end{tabular}", r"\end{table}", ""])
