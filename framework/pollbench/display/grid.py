"""The one model of a table on display, and the usual kinds of cell and column.

Everything in a `Grid` is plain text. A renderer escapes it, and uses the hints that its format can.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from pollbench.lazy import pd


@dataclass(frozen=True)
class Cell:
    """One cell's text, with hints for renderers.

    - `value`: the number to sort by.
    - `short`: what a terminal prints instead, if that differs.
    - `style`: `best`, `low` (a failing or doubtful figure), `missing`, `base` or `link`.
    - `colour`: that of an estimator in the charts.
    - `number_format`: how a workbook shows the value. Without one, it has the text.
    - `link`: the sheet of a workbook that it leads to.
    """

    text: str
    value: float | None = None
    short: str | None = None
    style: str = ""
    colour: str = ""
    number_format: str = ""
    link: str = ""


MISSING = Cell("-", style="missing")


@dataclass(frozen=True)
class Column:
    """A heading and a cell for each row.

    - `short`: the heading in a terminal, if that differs.
    - `numeric`: it is aligned right, and never wraps.
    - `minor`: it qualifies the column before it, so a page sets it beneath that in small print.
    - `banner`: a heading that it shares with its neighbours.
    - `wrap_at`: the width at which its words wrap in a terminal, to leave room for another's.
    """

    heading: str
    cells: Sequence[Cell]
    short: str = ""
    numeric: bool = True
    minor: bool = False
    banner: str = ""
    wrap_at: int | None = None


@dataclass(frozen=True)
class RowGroup:
    """The rows from `start` to the next group, set apart for the `reason`, which is a clause."""

    start: int
    title: str
    reason: str


@dataclass(frozen=True)
class Grid:
    """A table with its title and notes.

    - `groups`: any rows at the end that do not compare with the first.
    - `narrow`: for a table too wide for 100 columns, the columns that a terminal keeps, in order.
    - `shown`: how many rows a page shows until the reader asks for all.
    - `keys`: if set, a terminal cuts a wide table into several, and repeats so many columns.
    - `whole_names`: a terminal cuts the `narrow` columns into several tables rather than shorten
      a name.
    """

    title: str
    columns: Sequence[Column]
    notes: Sequence[str] = ()
    groups: Sequence[RowGroup] = ()
    narrow: Sequence[Column] = ()
    shown: int = 10
    keys: int = 0
    whole_names: bool = False

    def __len__(self) -> int:
        return len(self.columns[0].cells)


def side_by_side(
    columns: Sequence[Column], keys: int, width: Callable[[Column], float], room: float
) -> Iterator[list[Column]]:
    """The columns in parts that each fit the `room`, and each start with the first `keys`."""
    part = list(columns[:keys])
    for column in columns[keys:]:
        # A minor column takes the one that it qualifies with it.
        cut = len(part) - column.minor
        if cut > keys and sum(map(width, [*part, column])) > room:
            yield part[:cut]
            part = part[:keys] + part[cut:]
        part.append(column)
    yield part


def figure(value: Any, digits: int = 2, scale: float = 1, after: str = "", **hints: str) -> Cell:
    """`scale` times a number, followed by `after`. `hints` are fields of `Cell`."""
    if pd.isna(value):
        return MISSING
    # Adding zero drops the sign of −0, which a results folder does not keep.
    number = round(float(value), 8) + 0.0
    places = f"0.{'0' * digits}".rstrip(".")
    number_format = {1.0: places, 100.0: f"{places}%"}.get(scale, "")
    return Cell(f"{scale * value:z.{digits}f}{after}", number, number_format=number_format, **hints)


def percent(share: float, **hints: str) -> Cell:
    return figure(share, 1, 100, **hints)


def whole_number(value: float) -> Cell:
    return Cell(f"{value:,.0f}", float(value), number_format="#,##0")


def figures(
    heading: str, values: Iterable[Any], digits: int = 2, scale: float = 1, short: str = ""
) -> Column:
    """A column of numbers. A `scale` of 100 turns fractions into points."""
    return Column(heading, [figure(value, digits, scale) for value in values], short)


def counts(heading: str, values: Iterable[float], short: str = "") -> Column:
    """A column of whole numbers, with their thousands marked."""
    return Column(heading, list(map(whole_number, values)), short)


def spans(lower: pd.Series, upper: pd.Series, cell: Callable[[float], Cell] = figure) -> Column:
    """A column of 95% intervals, whose ends are formatted by `cell`."""
    cells = [
        MISSING if pd.isna(low) else Cell(f"{cell(low).text} to {cell(high).text}", low)
        for low, high in zip(lower, upper, strict=True)
    ]
    return Column("95% interval", cells)


def words(
    heading: str, texts: Iterable[str | Cell], short: str = "", minor: bool = False
) -> Column:
    """A column of names or other words."""
    cells = [text if isinstance(text, Cell) else Cell(str(text)) for text in texts]
    return Column(heading, cells, short, numeric=False, minor=minor)
