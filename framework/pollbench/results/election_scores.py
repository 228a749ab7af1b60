"""Each league row's scores in each case, which is all that the leagues' tables are made from."""

from pathlib import Path

import numpy as np
import pandas as pd

from pollbench.core.intervals import wilson
from pollbench.core.leagues import DEMOGRAPHICS, FULL_INFORMATION, LEAGUES
from pollbench.results.results import Results, kept, opened
from pollbench.results.schemas import FILLED, LEAGUE_CASE, TABLES, empty_table, typed
from pollbench.results.summary import ENTRY, by_area
from pollbench.scores import interval_score, pseudo_rmse

ROW = ["estimator", "covariates"]
_BOARD = ["benchmark", "level"]
_CASE = [*_BOARD, "case"]
BASELINES = [*(f"unweighted_{name}" for name in FILLED), "pollster_mae"]


def election_scores(results: Results | str | Path) -> pd.DataFrame:
    """A row for each league, case, estimator and level of information, as in the standings.

    - `results`: a run's `Results`, or the path of its folder.

    Figures are means over the case's polled areas.
    """
    return _election_scores(opened(results)).copy()


@kept
def _election_scores(results: Results) -> pd.DataFrame:
    declared, rows = declared_in(results), results.estimates
    rows = rows[rows["unweighted"].notna() & rows["stands"]]
    rows = rows.merge(declared[_BOARD].drop_duplicates())
    schema = TABLES["standings"]
    table = _scores(rows, results, declared) if len(rows) else empty_table("standings")
    table = typed(table.reindex(columns=list(schema)), schema)
    return table.sort_values([*LEAGUE_CASE, *ROW], ignore_index=True)


def declared_in(results: Results) -> pd.DataFrame:
    """The leagues' pairings, less those of past vote in a league where no case has it."""
    # An older folder also has leagues of urns.
    declared = results.leagues[results.leagues["league"].isin(list(LEAGUES))]
    stand_in = declared.duplicated([*LEAGUE_CASE, "source", "covariates"], keep=False)
    stand_in &= declared["information"].isin([DEMOGRAPHICS, *FULL_INFORMATION])
    recalled = declared["information"].isin(FULL_INFORMATION)
    return declared[~recalled | (recalled & ~stand_in).groupby(declared["league"]).transform("any")]


def entering(rows: pd.DataFrame, results: Results) -> pd.DataFrame:
    """Leagues' `rows`, less those of estimators that the run's line-up left out of the league."""
    for league, labels in results.info.get("left_out", {}).items():
        rows = rows[(rows["league"] != league) | ~rows["estimator"].isin(labels)]
    return rows


def _scores(rows: pd.DataFrame, results: Results, declared: pd.DataFrame) -> pd.DataFrame:
    baselines = _baselines(rows)
    areas = by_area(rows[~rows["hindsight"]], _BOARD)
    areas = areas.drop(columns="unweighted_mae").merge(baselines)
    areas = areas.assign(
        intervals=areas["coverage"].notna(),
        covered=areas["coverage"].fillna(0),
        **{name: areas[name].fillna(areas[f"unweighted_{name}"]) for name in FILLED},
    )
    entries = areas.groupby([*_CASE, *ENTRY])
    means = entries[[*FILLED, "extra_variance"]].mean()
    figures = entries[["answered", "intervals", "covered"]].sum().join(means)
    counts = results.twins.groupby([*_CASE, *ENTRY])[["intervals", "covered"]].sum()
    figures = figures.join(counts.add_prefix("urn_"))
    cases = baselines.groupby(_CASE)
    facts = cases[BASELINES].mean().assign(areas=cases.size()).reset_index()
    every = declared.merge(facts)
    scores = every.merge(entering(every.merge(figures.reset_index()), results), how="left")
    # A case that no entry ran on keeps a row with no estimator, so that it still counts.
    entered = scores.groupby(LEAGUE_CASE)["estimator"].transform("any")
    scores = scores[scores["estimator"].notna() | ~entered]
    return scores.assign(covariates=scores["information"])


def _baselines(rows: pd.DataFrame) -> pd.DataFrame:
    """Each area's figures for the unweighted poll and the published one, whatever was run."""
    rows = rows.drop_duplicates([*_CASE, "area", "option"])
    shares, truth = rows["unweighted"], rows["truth"]
    lower, upper = wilson(shares.to_numpy(), rows["n"].to_numpy())
    figures = rows[[*_CASE, "area"]].assign(
        unweighted_score=interval_score(shares, lower, upper, truth),
        unweighted_mae=np.abs(shares - truth),
        unweighted_pseudo_rmse=pseudo_rmse(shares, rows["unweighted_se"], truth),
        unweighted_width=upper - lower,
        pollster_mae=np.abs(rows["published"] - truth),
    )
    areas = figures.groupby([*_CASE, "area"]).mean().reset_index()
    # In a poll that has weights, an area where they are all 0 counts as unweighted.
    weighted = areas.groupby(_CASE)["pollster_mae"].transform("count") > 0
    filled = areas["pollster_mae"].fillna(areas["unweighted_mae"])
    return areas.assign(pollster_mae=filled.where(weighted))
