"""Which entries to show where there is no room, or no need, for all."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import pandas as pd

from pollbench.display.wording import EntryRow, entry_name, pairing
from pollbench.results.summary import ENTRY

_APART = ["league", "benchmark", "level", "hindsight", "answered", "intervals", "reason"]
_FIGURES = ["mae", "pseudo_rmse", "coverage", "urn_coverage", "width", "score", "called", "bias"]
# Two routes to one figure, such as an iterative fit and a formula, agree to about this many places.
_DIGITS = 7


class _Plainness(NamedTuple):
    """Of entries with identical figures, the one that sorts first by these is kept."""

    adjusted: bool
    settings: int
    place: int


def folded(table: pd.DataFrame, estimators: Iterable[str] = ()) -> pd.DataFrame:
    """A leaderboard or league, with one row for each set of entries that have identical figures.

    The column `alike` names the others. The row that stays is the baseline, or else the one with
    the fewest settings, or else the first of the `estimators`.
    """
    order = {label: place for place, label in enumerate(estimators)}
    names = table.filter([*ENTRY, "answered"])
    entries = [dict(zip(names, row, strict=True)) for row in names.to_numpy(object)]
    sets: dict[tuple[object, ...], list[int]] = {}
    figures = table.filter(_FIGURES).to_numpy(float).round(_DIGITS) + 0.0
    for row, facts in enumerate(table.filter(_APART).to_numpy(object)):
        # Those that answered nothing share no figure.
        alone = None if entries[row]["answered"] else row
        sets.setdefault((*facts, *map(repr, figures[row]), alone), []).append(row)

    def plainness(row: int) -> _Plainness:
        label = entries[row]["estimator"]
        return _Plainness(
            adjusted=label != "unweighted",
            settings=label.count("="),
            place=order.get(label, len(order)),
        )

    chosen = [sorted(rows, key=plainness) for rows in sets.values()]
    alike = [tuple(_beside(entries[row], entries[one]) for row in rest) for one, *rest in chosen]
    # Rounding may have ranked a set's members apart, so it takes the place of its first.
    firsts = table.iloc[[rows[0] for rows in sets.values()]]
    places = {name: firsts[name].array for name in ("rank", "tied")}
    return table.iloc[[rows[0] for rows in chosen]].assign(alike=pd.Series(alike).values, **places)


def _beside(entry: EntryRow, kept: EntryRow) -> str:
    """An entry's name, less what it shares with the one that is kept."""
    if "source" in entry and pairing(entry) != pairing(kept):
        return entry_name(entry)
    return str(entry["estimator"])


def leading(board: pd.DataFrame, most: int) -> pd.DataFrame:
    """The baseline and the best entries. Each estimator's best comes before any one's second."""
    plugins = board["estimator"].str.replace(":.*", "", regex=True)
    turn = board.groupby(plugins).cumcount() + len(board) * board["rank"].isna()
    turn = turn.mask(board["estimator"] == "unweighted", -1)
    return with_ties(board)[turn.rank(method="first") <= most]


def with_ties(board: pd.DataFrame) -> pd.DataFrame:
    """The rows with `shares_lead`, which stays true of a leader even if its ties are left out."""
    if "shares_lead" in board:
        return board
    tied = board["tied"].groupby(board.get("hindsight", np.zeros(len(board))))
    return board.assign(shares_lead=board["tied"] & (tied.transform("sum") > 1))


def was_named(league: pd.DataFrame) -> "pd.Series[bool]":
    """Which rows are of estimators that a run was asked for by name."""
    return league["estimator"].isin(league.attrs.get("named", ()))


def at_a_glance(league: pd.DataFrame, most: int) -> pd.DataFrame:
    """The rows of a league that were named, with the raw poll and so many `leading` others."""
    best = leading(league[league["rank"].notna()], most + 1)
    return with_ties(league)[was_named(league) | league.index.isin(best.index)]
