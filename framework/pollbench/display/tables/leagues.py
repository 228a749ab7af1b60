"""The table of each league."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import pandas as pd

from pollbench.core.leagues import LEAGUES, NONE, counted_units
from pollbench.display.charts.colours import colour_of
from pollbench.display.choosing import at_a_glance, was_named
from pollbench.display.grid import (
    MISSING,
    Cell,
    Column,
    Grid,
    RowGroup,
    counts,
    figures,
    spans,
    words,
)
from pollbench.display.tables.entries import margin_cell, measure_column, rank_column
from pollbench.display.tables.glossary import KEY, gists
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
SHIPPED = "(run) marks the rows of this run. The others are from the shipped standings."
_NARROW = ["mae", "pseudo_rmse", "coverage", "urn_coverage", "extra_error", "width"]
# In a terminal, an estimator and its covariates can take so many characters beside every figure.
_ROOM = 36
_HANDFUL, _LEADING = 5, 3


def league_tables(overall: pd.DataFrame, tight: bool = False) -> Iterator[Grid]:
    """A table for each league. A row with no rank is only a note, unless the run named it.

    A `tight` one ends at the scores, since an article's page has no room for more in one table.
    """
    rank_by = ranked_by(overall)
    for _, table in overall.groupby("league", sort=False):
        ranked = table["rank"].notna()
        # With no rank at all, the figures are all that there is to show.
        shown = ranked | was_named(table) | (not ranked.any())
        needed = "answered" if rank_by in ("mae", "pbr") else "given an interval"
        reason = f"under {LEAST_ANSWERED:.0%} of the areas {needed}"
        groups = []
        if (shown & ~ranked).any():
            groups.append(RowGroup(int(ranked.sum()), "Not ranked", reason))
        columns, narrow = _columns(table[shown], rank_by, tight)
        notes = [SHIPPED] if was_run(table).any() else []
        notes += [] if tight else _yardstick_note(table)
        notes += _weak_ranks(table)
        if not shown.all():
            notes.append(f"Not ranked, with {reason}: {', '.join(_unranked(table, shown))}.")
        yield Grid(_title(table), columns, notes, groups, narrow, len(table), whole_names=True)


def leading_rows(overall: pd.DataFrame) -> Iterator[Grid]:
    """For each league, a short table of the best methods, the raw poll and any that were named."""
    for _, table in overall.groupby("league", sort=False):
        few = at_a_glance(table, _LEADING)
        measures = dict.fromkeys(["mae", "pbr", "coverage", "width", ranked_by(overall)])
        columns = [rank_column(few), *_names(few)]
        columns += [_measure(name, few) for name in measures]
        yield Grid(_title(table), columns, _weak_ranks(table), narrow=columns, whole_names=True)


def was_run(table: pd.DataFrame) -> "pd.Series[bool]":
    """Which rows are a run's own, where they stand among shipped ones."""
    return table["estimator"].isin(table.attrs.get("run", ()))


def _title(league: pd.DataFrame) -> str:
    name = league["league"].iloc[0]
    return f"{name}: {LEAGUES[name]}, in {extent(league)} ({version_of(league)})"


def version_of(league: pd.DataFrame) -> str:
    """One league's version, as its tables give it."""
    return f"version {league['version'].iloc[0]}"


def league_legend(grids: Sequence[Grid], overall: pd.DataFrame) -> str:
    """A paragraph on the order and the short headings of these tables of `overall`."""
    return " ".join([f"Ranked by {ranked_by(overall)}. {LEGEND}", *gists(grids)])


def extent(league: pd.DataFrame) -> str:
    """How many elections, or studies, one league's table rests on."""
    return counted_units(league["league"].iloc[0], league["elections"].iloc[0])


def _weak_ranks(league: pd.DataFrame) -> list[str]:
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


def _columns(table: pd.DataFrame, rank_by: str, tight: bool) -> tuple[list[Column], list[Column]]:
    """All the columns, and those that fit in a terminal."""
    head = [rank_column(table), *_names(table)]
    kept = [name if name != "pseudo_rmse" or rank_by in _NARROW else rank_by for name in _NARROW]
    measures = [_measure(name, table) for name in kept]
    gaps = list(_against_yardstick(table))
    skipped = counts("Skipped", table["gaps"], "skipped")
    narrow = [*head, *measures]
    if not tight:
        crowded = sum(max(len(cell.text) for cell in column.cells) for column in head[1:]) > _ROOM
        narrow += gaps if crowded else [*gaps, skipped]
    span = spans(100 * table["mae_lower"], 100 * table["mae_upper"])
    # A phone has room for the first two.
    first = [_measure("mae", table), replace(span, minor=True), _measure("coverage", table)]
    others = [
        name for name in dict.fromkeys(["width", "pbr", *kept]) if name not in ("mae", "coverage")
    ]
    wide = head + first + [_measure(name, table) for name in others] + gaps
    if table["gaps"].any():
        wide.append(skipped)
    return wide, narrow


def _names(table: pd.DataFrame) -> list[Column]:
    """The estimator, marked if it was run, and any level of information."""
    names = [
        Cell(
            f"{name} (run)" if of_run else name,
            style="best" if of_run else "",
            colour=colour_of(name),
        )
        for name, of_run in zip(table["estimator"], was_run(table), strict=True)
    ]
    columns = [words("Estimator", names, "estimator")]
    if (table["covariates"] != NONE).any():
        levels = [MISSING if level == NONE else level for level in table["covariates"]]
        columns.append(words("Covariates", levels, "covariates", minor=True))
    return columns


def _measure(name: str, table: pd.DataFrame) -> Column:
    if name == "score":
        return figures("Relative score", table["relative_score"], short="relative")
    return measure_column(name, table.to_dict("records"))


def _against_yardstick(table: pd.DataFrame) -> Iterator[Column]:
    rival = yardstick(table["league"].iloc[0])
    if table[f"{rival}_elections"].any():
        gaps = table[f"{rival}_gap"]
        yield Column("Gap", [signed(gap, 2) for gap in gaps], "gap")
        margins = list(map(margin_cell, table[f"{rival}_gap_upper"] - gaps))
        yield Column("95% margin", margins, "±", minor=True)
        yield counts("Won", table[f"beat_{rival}"], "won")
