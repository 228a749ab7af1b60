"""The two tables that sum up a run: its leagues, and each benchmark's leaderboard."""

from pathlib import Path

import pandas as pd

from pollbench.core.arguments import listed
from pollbench.core.errors import InputError, require_known
from pollbench.core.leagues import LEAGUES
from pollbench.results.election_scores import election_scores
from pollbench.results.leagues import RANKED_BY, league_table
from pollbench.results.results import Results, kept, opened
from pollbench.results.selection import Names, matching
from pollbench.results.standings import shipped_scores


def overall(
    results: Results | str | Path | None = None,
    *,
    league: str | None = None,
    rank_by: str = "mae",
) -> pd.DataFrame:
    """A row for each league, estimator and level of information, best first.

    - `results`: a run's `Results`, or the path of its folder. By default, the standings.
    - `league`: the only one to give. By default every one.
    - `rank_by`: the figure to rank by, such as `mae`, `score` or `coverage`.
    """
    require_known("column to rank a league by", RANKED_BY, rank_by)
    results = None if results is None else opened(results)
    if results is not None and (league, rank_by) == (None, "mae"):
        return _by_error(results).copy()
    return _overall(results, league, rank_by)


@kept
def _by_error(results: Results) -> pd.DataFrame:
    return _overall(results, None, "mae")


@kept
def scores_of(results: Results) -> pd.DataFrame:
    """A run's own scores by election, and any shipped ones that it is set among."""
    return pd.concat([election_scores(results), results.standings], ignore_index=True)


def _overall(results: Results | None, league: str | None, rank_by: str) -> pd.DataFrame:
    if results is None:
        scores, named = shipped_scores(), ()
    else:
        scores = scores_of(results)
        named = results.info.get("named", {}).get("estimators", ())
    if league is not None:
        require_known("league", LEAGUES, league)
        scores = scores[scores["league"] == league]
        if scores.empty:
            raise InputError(f"No benchmark here is in the league {league}")
    table = league_table(scores, rank_by, named)
    table = table if results is None else results.with_parameters(table)
    table.attrs = {"rank_by": rank_by, "named": list(named)}
    if results is not None and len(results.standings):
        # Only a run among shipped scores has rows to tell from the rest.
        table.attrs["run"] = list(named) or list(results.info["estimators"])
    return table


def leaderboard(
    results: Results | str | Path | None = None,
    *,
    rank_by: str | None = None,
    league: str | None = None,
    options: Names = (),
) -> pd.DataFrame:
    """A row for each benchmark, level and entry, best first.

    - `results`: a run's `Results`, or the path of its folder. Without them, this is `overall()`.
    - `rank_by`: the figure to rank by, such as `coverage`. By default it is `mae` on real
      elections, and `score` in urns.
    - `league`: give that league's rows of `overall` instead.
    - `options`: names or globs of the only options to score. By default, all that stand.
    """
    if results is None or league is not None:
        if options:
            raise InputError("A league scores every option: choose options in a run's leaderboard")
        return overall(results, league=league, rank_by=rank_by or "mae")
    results = opened(results)
    rows, twins = results.estimates, results.twins
    if options:
        chosen = matching("option", listed("options", options), rows["option"].unique())
        # Twins keep their counts by area alone, so they say nothing of one option.
        rows, twins = rows[rows["option"].isin(chosen)], twins[:0]
    return results.ranked(rows, twins, rank_by)
