"""Shares by option, as columns of a grid."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

import pandas as pd

from pollbench.display.grid import MISSING, Cell, Column, Grid, figure, words


def area_key(areas: Iterable[str]) -> list[str]:
    """The column that names the area, unless there is only one."""
    return ["area"] if len(set(areas)) > 1 else []


def by_option(
    title: str, rows: pd.DataFrame, keys: Sequence[str | Column], cells: list[Cell], *notes: str
) -> Grid:
    """Each row's cell, under its option and beside its `keys`. Rows hold every option in turn."""
    if not keys:
        return Grid(title, [words("option", rows["option"]), Column("estimate", cells)], notes)
    options = rows["option"].unique()
    names = [k if isinstance(k, Column) else words(k, rows[k].iloc[:: len(options)]) for k in keys]
    columns = [Column(option, cells[i :: len(options)]) for i, option in enumerate(options)]
    return Grid(title, [*names, *columns], list(filter(None, notes)), shown=25, keys=len(keys))


def with_intervals(rows: pd.DataFrame, value: str = "estimate", to: str = "-") -> list[Cell]:
    """Each row's value in points, with any interval."""
    return [
        figure(share, 1, 100, "" if pd.isna(low) else f" ({100 * low:z.1f}{to}{100 * high:z.1f})")
        for share, low, high in rows[[value, "lower", "upper"]].to_numpy(float)
    ]


def mean_digits(means: Iterable[float]) -> int:
    """How many decimals a question's means need: two, unless they are very large or small."""
    largest = max(map(abs, means), default=0) or 1
    return 0 if largest >= 10_000 else max(2, 1 - math.floor(math.log10(largest) + 1e-9))


def signed(change: float, digits: int = 1) -> Cell:
    """A change in points, with its sign."""
    return MISSING if pd.isna(change) else Cell(f"{100 * change:+z.{digits}f}", change)


def verdicts(noise: pd.Series) -> Column:
    """Whether each change is noise, where that is known."""
    said = noise.map({True: "noise", False: "beyond noise"})
    return words("verdict", [MISSING if pd.isna(text) else text for text in said])


def facts(items: Mapping[str, str]) -> Grid:
    """A row for each item that has any words."""
    given = {name: text for name, text in items.items() if text}
    return Grid("", [words("item", given), words("detail", given.values())], shown=len(given))


def retitled(grids: Iterable[Grid], title: str) -> Iterator[Grid]:
    """The terminal's tables for a page, with a title that names no estimator."""
    for grid in grids:
        columns = [part for column in grid.columns for part in _with_small_print(column)]
        yield replace(grid, title=title, columns=columns)


def _with_small_print(column: Column) -> Iterator[Column]:
    """A column with any intervals beneath its figures, so that more columns fit a phone."""
    if not (column.numeric and any(cell.text.endswith(")") for cell in column.cells)):
        yield column
        return
    yield replace(column, cells=[replace(c, text=c.text.partition(" ")[0]) for c in column.cells])
    yield words("", [cell.text.partition(" ")[2].strip("()") for cell in column.cells], minor=True)
