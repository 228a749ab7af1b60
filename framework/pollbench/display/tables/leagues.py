"""The table of each league."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import pandas as pd

from pollbench.core.leagues import LEAGUES, NONE, counted_units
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
from pollbench.display.tables.entries import margin_cell, measure_column, rank_column
from pollbench.display.tables.glossary import KEY, MEASURES, gists
from pollbench.display.tables.leaderboards import ranked_by
from pollbench.display.tables.shares import signed
from pollbench.results.leagues import LEAST_ANSWERED, yardstick

# Each league's `yardstick`, in words.
RIVALS = {
    "surveys": "the pollsters' weights",
    "opt-in": "the raw poll",
    "questions": "the raw poll",
    "small-areas": "the last result",
    "toplines": "the latest poll",
}
LEGEND = (
    f"Every election or study counts once, and intervals come from leaving each out in turn. {KEY} "
    "Skipped areas take the unweighted poll's figures."
)
_NARROW = ["mae", "pseudo_rmse", "coverage", "urn_coverage", "extra_error", "width"]
# In a terminal, an estimator and its covariates can take so many characters beside every figure.
_ROOM = 36
_HANDFUL = 5


def league_tables(overall: pd.DataFrame, colours: Colours, tight: bool = False) -> Iterator[Grid]:
    """A table for each league. A row with no rank is only a note, unless the run named it.

    A `tight` one ends at the scores, since an article's page has no room for more in one table.
    """
    named, rank_by = overall.attrs.get("named", []), ranked_by(overall)
    for league, table in overall.groupby("league", sort=False):
        ranked = table["rank"].notna()
        # With no rank at all, the figures are all that there is to show.
        shown = ranked | table["estimator"].isin(named) | (not ranked.any())
        needed = "answered" if rank_by in ("mae", "pbr") else "given an interval"
        reason = f"under {LEAST_ANSWERED:.0%} of the areas {needed}"
        groups = []
        if (shown & ~ranked).any():
            groups.append(RowGroup(int(ranked.sum()), "Not ranked", reason))
        columns, narrow = _columns(table[shown], colours, rank_by, tight)
        notes = [] if tight else list(_yardstick_note(table))
        notes += weak_ranks(table)
        if not shown.all():
            notes.append(f"Not ranked, with {reason}: {', '.join(_unranked(table, shown))}.")
        title = f"{league}: {LEAGUES[str(league)]}, in {extent(table)}"
        yield Grid(title, columns, notes, groups, narrow, shown=12, whole_names=True)


def league_legend(grids: Sequence[Grid], overall: pd.DataFrame) -> str:
    """A paragraph on the order and the short headings of these tables of `overall`."""
    return " ".join([f"Ranked by {ranked_by(overall)}. {LEGEND}", *gists(grids)])


def extent(league: pd.DataFrame) -> str:
    """How many elections, or studies, one league's table rests on."""
    return counted_units(league["league"].iloc[0], league["elections"].iloc[0])


def weak_ranks(league: pd.DataFrame) -> list[str]:
    """A warning, if one league's table rests on a handful of elections or studies."""
    if 1 < league["elections"].iloc[0] <= _HANDFUL:
        return [f"With only {extent(league)}, the ranks are weak."]
    return []


def worth_showing(overall: pd.DataFrame) -> pd.DataFrame:
    """What adds to the leaderboards: leagues of several elections."""
    return overall[overall["elections"] > 1]


def _unranked(table: pd.DataFrame, shown: "pd.Series[bool]") -> list[str]:
    """The rows that are not shown, with their covariates if the estimator has one that is."""
    rest = table[~shown]
    partly = rest["estimator"].isin(table.loc[shown, "estimator"])
    names = rest["estimator"].mask(partly, rest["estimator"] + " with " + rest["covariates"])
    return list(names.unique())


def _yardstick_note(table: pd.DataFrame) -> Iterator[str]:
    league = table["league"].iloc[0]
    if elections := table[f"{yardstick(league)}_elections"].iloc[0]:
        yield (
            f"Gap: the error less that of {RIVALS[league]}, ± its 95% margin, over "
            f"{counted_units(league, elections)}. Won: those in which it was the smaller."
        )


def _columns(
    table: pd.DataFrame, colours: Colours, rank_by: str, tight: bool
) -> tuple[list[Column], list[Column]]:
    """All the columns, and those that fit in a terminal."""
    rows = table.to_dict("records")
    names = [Cell(name, colour=colours(name)) for name in table["estimator"]]
    head = [rank_column(table), words("Estimator", names, "estimator")]
    if (table["covariates"] != NONE).any():
        levels = [MISSING if level == NONE else level for level in table["covariates"]]
        head.append(words("Covariates", levels, "covariates", minor=True))
    measures = {name: measure_column(name, rows) for name in [*_NARROW, "pbr"]}
    wide = [c for name, column in measures.items() for c in (column, *_interval(name, table))]
    measures["score"] = figures("Relative score", table["relative_score"], short="relative")
    relative = spans(table["relative_lower"], table["relative_upper"])
    wide += [measures["score"], replace(relative, minor=True)]
    kept = list(_NARROW)
    if rank_by not in kept:
        kept[kept.index("pseudo_rmse")] = rank_by
    tail = [*_against_yardstick(table), counts("Skipped", table["gaps"], "skipped")]
    narrow = [*head, *(measures[name] for name in kept)]
    if not tight:
        crowded = sum(max(len(cell.text) for cell in column.cells) for column in head[1:]) > _ROOM
        narrow += tail[:-1] if crowded else tail
    return [*head, *wide, *tail], narrow


def _interval(name: str, table: pd.DataFrame) -> Iterator[Column]:
    def cell(value: float) -> Cell:
        return figure(value, min(MEASURES[name].digits, 1), 100)

    if f"{name}_lower" in table:
        yield replace(spans(table[f"{name}_lower"], table[f"{name}_upper"], cell), minor=True)


def _against_yardstick(table: pd.DataFrame) -> Iterator[Column]:
    rival = yardstick(table["league"].iloc[0])
    if table[f"{rival}_elections"].any():
        gaps = table[f"{rival}_gap"]
        yield Column("Gap", [signed(gap, 2) for gap in gaps], "gap")
        margins = list(map(margin_cell, table[f"{rival}_gap_upper"] - gaps))
        yield Column("95% margin", margins, "±", minor=True)
        yield counts("Won", table[f"beat_{rival}"], "won")
