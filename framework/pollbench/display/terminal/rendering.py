"""Text and grids for a terminal, in 100 columns."""

import shutil
import textwrap
from collections.abc import Iterator
from dataclasses import replace

from rich.cells import cell_len
from rich.console import Console, RenderableType
from rich.table import Table
from rich.text import Text

from pollbench.display.grid import Column, Grid, side_by_side
from pollbench.display.wording import printable

_WIDTH = 100
# The most characters of a long name that its stand-in keeps.
_STUB = 12
# A column of words may wrap to this width, to leave room for the figures.
_WRAPPED = 32


def _width() -> int:
    return min(shutil.get_terminal_size((_WIDTH, 24)).columns, _WIDTH)


def show(*parts: RenderableType) -> None:
    """Print to standard output."""
    console = Console(width=_width())
    for part in parts:
        console.print(part)


def show_wide(grid: Grid) -> None:
    """Print a table of any size with a line for each row, which a pager or `grep` can follow."""
    columns = []
    for column in grid.columns:
        texts = [printable(text) for text in (column.heading, *(c.text for c in column.cells))]
        widest = max(map(cell_len, texts))
        pads = [" " * (widest - cell_len(text)) for text in texts]
        pairs = zip(pads, texts, strict=True)
        columns.append([pad + text if column.numeric else text + pad for pad, text in pairs])
    lines = ("  ".join(row).rstrip() for row in zip(*columns, strict=True))
    Console().out("\n".join([grid.title, *lines]), highlight=False)


def plain(text: str, style: str = "") -> Text:
    """Users' text, in which nothing is markup."""
    return Text(printable(text), style)


def paragraph(line: str, style: str = "dim") -> Text:
    """Text, wrapped with a hanging indent."""
    text = textwrap.fill(printable(line), _width(), subsequent_indent="  ", break_on_hyphens=False)
    return Text(text, style)


def cut_to_fit(grid: Grid) -> list[Grid]:
    """The grid as several that each fit, if it has `keys` or `narrow` columns.

    The first has its title, and the last its notes.
    """
    columns = grid.narrow or grid.columns
    gap, name = (1, _STUB + 4) if grid.narrow else (2, _WRAPPED)
    if grid.whole_names:
        name = _width() // 2

    def width(column: Column) -> int:
        texts = [column.short or column.heading, *(c.short or c.text for c in column.cells)]
        widest = max(map(cell_len, texts))
        return gap + (widest if column.numeric else min(widest, name))

    figures = (place for place, column in enumerate(columns) if column.numeric)
    keys = next(figures, len(columns)) if grid.narrow else grid.keys or len(columns)
    room = _width() + (0 if grid.narrow else gap)
    bare = replace(grid, notes=(), groups=[replace(group, reason="") for group in grid.groups])
    *parts, last = side_by_side(columns, keys, width, room)
    return [
        replace(whole, title="" if place else grid.title, columns=part, narrow=grid.narrow and part)
        for place, (whole, part) in enumerate([*((bare, part) for part in parts), (grid, last)])
    ]


def render(grid: Grid, title_style: str = "bold") -> Iterator[RenderableType]:
    """The title, the table and its notes.

    Names may wrap, and figures never do. A grid with `narrow` columns is set closer, and its
    longest names may move to notes, so that each row keeps to one line.
    """
    if grid.title:
        yield plain(grid.title, title_style)
    columns = grid.narrow or grid.columns
    rows = [[column.short or column.heading for column in columns]]
    groups = {group.start: group for group in grid.groups}
    names = []
    for place, cells in enumerate(zip(*(column.cells for column in columns), strict=True)):
        if place in groups:
            title_row = [""] * len(columns)
            title_row[1] = f"{groups[place].title}:"
            rows.append(title_row)
        rows.append([cell.text if cell.short is None else cell.short for cell in cells])
        names += [text for text, c in zip(rows[-1], columns, strict=True) if not c.numeric]
    stand_ins = _stand_ins(rows, names) if grid.narrow and not grid.whole_names else {}
    headings, *body = ([plain(stand_ins.get(text, text)) for text in row] for row in rows)

    gap = 1 if grid.narrow else 2
    table = Table(box=None, padding=(0, gap, 0, 0), pad_edge=False, header_style="underline")
    for heading, column in zip(headings, columns, strict=True):
        if column.numeric:
            table.add_column(heading, justify="right", no_wrap=True)
        else:
            table.add_column(heading, overflow="fold", max_width=column.wrap_at)
    titles = {start + place for place, start in enumerate(groups)}
    for place, row in enumerate(body):
        table.add_row(*row, style="bold" if place in titles else None)
    if body:
        yield table
    yield from (paragraph(f"{stand_in} is {name}") for name, stand_in in stand_ins.items())
    yield from map(paragraph, grid.notes)
    yield from (paragraph(f"{g.title}: {g.reason}.") for g in grid.groups if g.reason)


def _stand_ins(rows: list[list[str]], names: list[str]) -> dict[str, str]:
    """Numbered stand-ins for the longest names, as many as it takes to keep a row on one line."""
    names, width = list(dict.fromkeys(names)), _width()
    short: dict[str, str] = {}
    for limit in range(width, _STUB + 3, -1):
        long = [name for name in names if cell_len(name) > limit]
        short = {name: f"{name.partition(':')[0][:_STUB]}[{i}]" for i, name in enumerate(long, 1)}
        columns = zip(*rows, strict=True)
        if sum(1 + max(cell_len(short.get(c, c)) for c in cells) for cells in columns) <= width:
            break
    return short
