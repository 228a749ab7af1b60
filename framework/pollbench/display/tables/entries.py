"""The columns that tables of entries share."""

from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from pollbench.display.charts.colours import colour_of
from pollbench.display.choosing import with_ties
from pollbench.display.grid import MISSING, Cell, Column, figure, words
from pollbench.display.tables.glossary import MEASURES, is_rough, sound
from pollbench.display.wording import EntryRow, with_hindsight


def rank_column(entries: pd.DataFrame) -> Column:
    """Each entry's place, with = where others of its group are tied with the leader.

    One that has a place by error alone has it in brackets.
    """
    shared = with_ties(entries)["shares_lead"]
    cells = []
    bare = entries["error_rank"].where(entries["coverage"].isna())
    for rank, by_error, mark in zip(entries["rank"], bare, shared, strict=True):
        if pd.notna(rank):
            cells.append(figure(rank, 0, after="=" if mark else ""))
        else:
            cells.append(Cell("" if pd.isna(by_error) else f"({by_error})"))
    return words("#", cells)


def entry_columns(rows: Sequence[EntryRow]) -> list[Column]:
    """The estimator and any source and covariates. Hindsight is marked where there is no rank."""
    names = []
    for entry in rows:
        name: str = entry["estimator"]
        text: str = with_hindsight(name, entry) if pd.isna(entry["rank"]) else name
        names.append(Cell(text, short=name, colour=colour_of(name)))
    columns = [words("Entry", names, "estimator")]
    if any(entry["source"] != "none" for entry in rows):
        for key in ("source", "covariates"):
            labels = [MISSING if entry[key] == "none" else entry[key] for entry in rows]
            columns.append(words(key.capitalize(), labels, key, minor=True))
    return columns


def margin_cell(margin: float | None, digits: int = 2) -> Cell:
    """A margin in points, for a column headed ±."""
    cell = figure(margin, digits, 100)
    return cell if cell is MISSING else Cell(f"± {cell.text}", cell.value, cell.text)


def measure_column(name: str, entries: Sequence[EntryRow]) -> Column:
    """One of the `MEASURES`, in points, with marks on a coverage that is too low or rough."""
    measure = MEASURES[name]
    cells = []
    for entry in entries:
        cell = figure(entry[name], measure.digits, 100)
        if name.endswith("coverage") and cell.value is not None and not sound(entry[name]):
            cell = replace(cell, style="low")
        if name == "urn_coverage" and is_rough(entry):
            cell = replace(cell, text=f"~{cell.text}")
        cells.append(cell)
    return Column(measure.heading, cells, measure.short)
