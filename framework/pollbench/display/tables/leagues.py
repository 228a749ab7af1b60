"""The table of each league."""

from collections.abc import Iterator
from dataclasses import replace

import pandas as pd

from pollbench.core.leagues import LEAGUES, NONE, URN_LEAGUES
from pollbench.display.charts.colours import Colours
from pollbench.display.grid import (
    MISSING,
    Cell,
    Column,
    Grid,
    RowGroup,
    counts,
    figure,
    figures,
    spans,
    words,
)
from pollbench.display.tables.entries import measure_column, rank_column
from pollbench.display.tables.glossary import BY_ERROR, MEASURES
from pollbench.display.wording import EntryRow, count
from pollbench.results.leagues import LEAST_ANSWERED

LEGEND = (
    "Every election counts once, and intervals come from leaving each out in turn. The relative "
    "score is the interval score as a multiple of the unweighted poll's: lower is better. = marks "
    "rows that cannot be told from the leader. Errors and widths are in points. Beat: the "
    "elections in which its error was below that of the pollster's own weights. Gaps: the areas "
    "that it left unanswered, which take the unweighted poll's figures."
)
_NARROW = ["mae", "pbr", "pseudo_rmse", "coverage", "urn_coverage", "width"]


def league_tables(overall: pd.DataFrame, colours: Colours) -> Iterator[Grid]:
    """A table for each league of `overall`."""
    for league, table in overall.groupby("league", sort=False):
        ranked, by_error = table["rank"].notna(), table["error_rank"].notna()
        groups = []
        if (by_error & ~ranked).any():
            groups.append(RowGroup(int(ranked.sum()), "By error only", BY_ERROR))
        if not by_error.all():
            reason = f"it answered under {LEAST_ANSWERED:.0%} of the areas"
            groups.append(RowGroup(int(by_error.sum()), "Not ranked", reason))
        job = (LEAGUES | URN_LEAGUES)[str(league)]
        title = f"{league}: {job}, in {extent(table)}"
        columns, narrow = _columns(table, colours)
        yield Grid(title, columns, [], groups, narrow, shown=12)


def extent(league: pd.DataFrame) -> str:
    """How many elections, or urns, one league's table rests on."""
    first = league.iloc[0]
    return count(first["elections"], "urn" if first["league"] in URN_LEAGUES else "election")


def worth_showing(overall: pd.DataFrame) -> pd.DataFrame:
    """What adds to the leaderboards: leagues of several elections."""
    return overall[overall["elections"] > 1]


def _columns(table: pd.DataFrame, colours: Colours) -> tuple[list[Column], list[Column]]:
    """All the columns, and those that fit in a terminal."""
    rows = table.to_dict("records")
    names = [Cell(name, colour=colours(name)) for name in table["estimator"]]
    head = [rank_column(table), words("Estimator", names, "estimator")]
    if (table["covariates"] != NONE).any():
        levels = [MISSING if level == NONE else level for level in table["covariates"]]
        head.append(words("Covariates", levels, "covariates", minor=True))
    ends = table["relative_lower"], table["relative_upper"]
    head.append(figures("Relative score", table["relative_score"], short="score"))
    span = spans(*ends)
    close = [
        c if c == MISSING else replace(c, short=c.text.replace(" to ", "-")) for c in span.cells
    ]
    head.append(replace(span, cells=close, short="95%", minor=True))
    tail = [counts("Gaps", table["gaps"], "gaps")]
    if table["pollster_elections"].any():
        tail.insert(0, Column("Beat the pollster", list(map(_beat, rows)), "beat"))
    measures = {name: measure_column(name, rows) for name in _NARROW}
    wide = [c for name in _NARROW for c in (measures[name], *_interval(name, table))]
    return [*head, *wide, *tail], [*head, *measures.values(), *tail]


def _interval(name: str, table: pd.DataFrame) -> Iterator[Column]:
    def cell(value: float) -> Cell:
        return figure(value, min(MEASURES[name].digits, 1), 100)

    if f"{name}_lower" in table:
        yield replace(spans(table[f"{name}_lower"], table[f"{name}_upper"], cell), minor=True)


def _beat(row: EntryRow) -> Cell:
    won, of = row["beat_pollster"], row["pollster_elections"]
    return Cell(f"{won} of {of}", won, f"{won}/{of}")
