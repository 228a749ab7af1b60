"""The leagues' tables, in which every election counts once."""

from collections.abc import Collection
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pollbench.core.leagues import DEMOGRAPHICS, FULL_INFORMATION, INFORMATION, LEAGUES
from pollbench.core.table import Floats
from pollbench.results.election_scores import BASELINES, ROW
from pollbench.results.ranking import LOSSES, places
from pollbench.results.schemas import FILLED, LEAGUE_CASE
from pollbench.results.uncertainty import gaps, left_out, margin, ratio, share_interval
from pollbench.results.version import league_version

# With less of the areas answered, a row has no rank.
LEAST_ANSWERED = 0.8
# The standings are rounded, so figures that agree to this many places may be the same.
DIGITS = 6
RANKED_BY = ["score", "mae", "pbr", "pseudo_rmse", "width", "coverage", "urn_coverage"]
_WITH_INTERVALS = [
    *["mae", "pbr", "pseudo_rmse", "coverage", "urn_coverage", "pollster_gap", "past_vote_gain"]
]
COLUMNS = [
    *["league", *ROW, "elections", "rank", "tied", "tested", "error_rank"],
    *["relative_score", "relative_lower", "relative_upper", "score", "width"],
    *[f"{name}{end}" for name in _WITH_INTERVALS for end in ("", "_lower", "_upper")],
    *["beat_pollster", "pollster_elections", "answered", "areas", "gaps", "urn_intervals"],
    *["extra_error", "last_result_gap", "last_result_gap_lower", "last_result_gap_upper"],
    *["beat_last_result", "last_result_elections"],
    *["unweighted_gap", "unweighted_gap_lower", "unweighted_gap_upper"],
    *["beat_unweighted", "unweighted_elections"],
    "version",
]
_RIVALS = "pollster", "last_result", "unweighted"
# Nobody published a figure for small areas, and few opt-in samples have weights that can be used.
_YARDSTICKS = {"small-areas": "last_result", "opt-in": "unweighted", "questions": "unweighted"}
_COUNTS = ["answered", "intervals", "covered", "urn_intervals", "urn_covered"]


def yardstick(league: object) -> str:
    """What a league's rows are set against, as its columns name it."""
    return _YARDSTICKS.get(str(league), "pollster")


def league_table(
    scores: pd.DataFrame, rank_by: str = "mae", named: Collection[str] = ()
) -> pd.DataFrame:
    """Every league's rows, from `election_scores`.

    A row that answers half of a league or less is listed only if its estimator is `named`.
    """
    tables = []
    for name in LEAGUES:
        part = scores[scores["league"] == name]
        if len(part):
            rows = _table(name, part, named, rank_by)
            tables.append(rows.assign(league=name, version=league_version(part)))
    table = pd.concat(tables, ignore_index=True) if tables else pd.DataFrame()
    whole = ["elections", "rank", "error_rank", "areas", "gaps", "urn_intervals"]
    wins = [name for rival in _RIVALS for name in (f"beat_{rival}", f"{rival}_elections")]
    kinds = dict.fromkeys([*whole, *wins], "Int64")
    return table.reindex(columns=COLUMNS).astype(kinds | {"tied": "bool", "tested": "bool"})


def row_summary(scores: pd.DataFrame, estimator: str, covariates: str) -> dict[str, float]:
    """A few of one row's figures in `league_table`, from one league's `scores`, but quickly."""
    league = _ByElection(scores, pd.MultiIndex.from_tuples([(estimator, covariates)], names=ROW))
    figures = {name: float(ratio(*league.parts(name))[0]) for name in ("mae", "coverage", "width")}
    answered = float(league.share("answered").mean())
    return figures | {"answered": answered, "elections": len(league.elections)}


def errors_by_election(scores: pd.DataFrame, table: pd.DataFrame) -> pd.DataFrame:
    """The `error` of each row of one league's `table` in each `election`, from its `scores`."""
    rows = pd.MultiIndex.from_frame(table[ROW])
    league = _ByElection(scores, rows)
    errors = pd.DataFrame(league.mean("mae"), rows, league.elections).reset_index()
    return errors.melt(ROW, var_name="election", value_name="error")


class _ByElection:
    """One league's figures as arrays of (row, election). An election's cases count equally."""

    def __init__(self, scores: pd.DataFrame, rows: pd.MultiIndex) -> None:
        self.cases = scores.drop_duplicates(LEAGUE_CASE).set_index(LEAGUE_CASE)[
            ["areas", *BASELINES]
        ]
        wide = scores[scores["estimator"] != ""].set_index([*ROW, *LEAGUE_CASE])[
            [*FILLED, *_COUNTS, "extra_variance"]
        ]
        every = pd.MultiIndex.from_tuples([(*r, *c) for r in rows for c in self.cases.index])
        self._figures = wide.reindex(every)
        last = scores[scores["estimator"] == "last-result"].drop_duplicates(LEAGUE_CASE)
        # Where it left a gap, its figure is partly the unweighted poll's.
        last = last[last["answered"] == last["areas"]].set_index(LEAGUE_CASE)
        self.cases = self.cases.assign(last_result_mae=last["mae"].reindex(self.cases.index))
        dummies = pd.get_dummies(self.cases.index.get_level_values("election"))
        self.elections, member = list(dummies.columns), dummies.to_numpy(float)
        self._weights: Floats = member / member.sum(axis=0)
        self.ones = np.ones((len(rows), member.shape[1]))

    def by_case(self, name: str) -> Floats:
        """A figure for each row and case. A case that a row lacks is all gaps."""
        values = self._figures[name].to_numpy(float).reshape(-1, len(self.cases))
        gap = self.cases[f"unweighted_{name}"].to_numpy() if name in FILLED else 0
        return np.where(np.isnan(values), gap, values)

    def mean(self, name: str) -> Floats:
        """One of the `FILLED` figures."""
        return self.by_case(name) @ self._weights

    def share(self, name: str) -> Floats:
        """One of the counts, as a part of each case's areas."""
        return np.asarray(self.by_case(name) / self.cases["areas"].to_numpy()) @ self._weights

    def baseline(self, name: str) -> Floats:
        """The unweighted poll's figure, for each row."""
        return self.ones * (self.cases[f"unweighted_{name}"].to_numpy() @ self._weights)

    def parts(self, name: str) -> tuple[Floats, Floats]:
        """The top and bottom of one of `RANKED_BY`."""
        if name == "pbr":
            return self.baseline("mae") - self.mean("mae"), self.baseline("mae")
        if name == "coverage":
            return self.share("covered"), self.share("intervals")
        if name == "urn_coverage":
            drawn = self.by_case("urn_intervals")
            held = self.by_case("urn_covered") / drawn.clip(1)
            return held @ self._weights, (drawn > 0) @ self._weights
        return self.mean(name), self.ones

    def extra_error(self) -> Floats:
        """Over the cases in which a row gave intervals. NaN if older scores lack any of them."""
        given = self.by_case("intervals") > 0
        variances = self._figures["extra_variance"].to_numpy(float).reshape(given.shape)
        return np.asarray(np.sqrt(ratio(*self.over(variances, given)).clip(0)))

    def over(self, values: Floats, counted: NDArray[np.bool_]) -> tuple[Floats, Floats]:
        """Each election's mean of the cases that are `counted`, and whether it has any."""
        counted = np.broadcast_to(counted, values.shape)
        sums, parts = np.where(counted, values, 0) @ self._weights, counted @ self._weights
        return sums / np.where(parts > 0, parts, 1), (parts > 0).astype(float)

    def against(self, rival: str) -> tuple[Floats, Floats]:
        """The error less that of one of the `_RIVALS`, in the cases where that has one."""
        theirs = self.cases[f"{rival}_mae"].to_numpy(float)
        return self.over(self.by_case("mae") - theirs, ~np.isnan(theirs))


def _listed(scores: pd.DataFrame, named: Collection[str]) -> pd.MultiIndex:
    """The rows that answer most of the league, and those of the estimators that were named."""
    cases = scores.drop_duplicates(LEAGUE_CASE)["election"].value_counts()
    parts = scores["answered"] / scores["areas"] / scores["election"].map(cases) / len(cases)
    answered = scores.assign(part=parts)[scores["estimator"] != ""].groupby(ROW)["part"].sum()
    asked_for = answered.index.get_level_values("estimator").isin(named)
    # An empty row says nothing, unless the estimator has no other.
    idle = answered.groupby("estimator").transform("sum") == 0
    rows = answered.index[(answered > 0.5 + 1e-9) | (asked_for & ((answered > 0) | idle))]
    assert isinstance(rows, pd.MultiIndex)
    return rows


def _table(name: str, scores: pd.DataFrame, named: Collection[str], rank_by: str) -> pd.DataFrame:
    """One league's rows: those ranked, then the rest."""
    rows = _listed(scores, named)
    if rows.empty:
        return pd.DataFrame()
    league = _ByElection(scores, rows)
    table = rows.to_frame(index=False).assign(**_figures(league, rows))
    for rival in _RIVALS:
        if (name, rival) != ("small-areas", "pollster"):
            table = table.assign(**_against(league, rival))
    enough = LEAST_ANSWERED - 1e-9
    by_error = table["answered"] >= enough
    table["error_rank"] = places(table["mae"].where(by_error).round(DIGITS))
    intervals = league.share("intervals").mean(axis=1)
    of_intervals = ["relative_score", "relative_lower", "relative_upper", "score", "width"]
    table.loc[intervals == 0, [*of_intervals, *table.filter(like="pseudo_rmse")]] = np.nan

    top, bottom = league.parts(rank_by)
    rankable = by_error if rank_by in ("mae", "pbr") else intervals >= enough
    losses = LOSSES[rank_by](ratio(top, bottom)).round(DIGITS)
    table["rank"] = places(np.where(rankable, losses, np.nan))
    table["tied"] = table["tested"] = False
    ranked = table["rank"].notna()
    if ranked.any():
        gap, half = gaps(top, bottom, LOSSES[rank_by], int(table["rank"].argmin()))
        table["tested"] = ranked & ~np.isnan(half)
        table["tied"] = (table["rank"] == 1) | (table["tested"] & ((gap - half).round(DIGITS) <= 0))
    table["information"] = table["covariates"].map(INFORMATION.index)
    table["unanswered"] = -table["answered"].where(~by_error, 1)
    order = ["rank", "error_rank", "unanswered", "score", "information", "estimator"]
    return table.sort_values(order)


def _against(league: _ByElection, rival: str) -> dict[str, Any]:
    """Each row's gap to a rival, with its 95% interval, and the elections that the row won."""
    excess, counted = league.against(rival)
    gap, half = ratio(excess, counted), margin(left_out(excess, counted))
    return {
        f"{rival}_gap": gap,
        f"{rival}_gap_lower": gap - half,
        f"{rival}_gap_upper": gap + half,
        f"beat_{rival}": (excess < -(10**-DIGITS)).sum(axis=1),
        f"{rival}_elections": counted.sum(axis=1),
    }


def _figures(league: _ByElection, rows: pd.MultiIndex) -> dict[str, Any]:
    """Each row's figures, with their 95% intervals."""
    areas = league.cases["areas"].sum()
    figures: dict[str, Any] = {"elections": league.ones.shape[1], "areas": areas}
    figures["answered"] = league.share("answered").mean(axis=1)
    figures["gaps"] = areas - league.by_case("answered").sum(axis=1).round()
    figures["urn_intervals"] = league.by_case("urn_intervals").sum(axis=1)
    figures["extra_error"] = league.extra_error()
    figures |= {name: ratio(*league.parts(name)) for name in RANKED_BY}

    errors = league.mean("mae")
    plain = rows.get_indexer(pd.Index([(estimator, DEMOGRAPHICS) for estimator, _ in rows]))
    recalled = rows.get_level_values("covariates").isin(FULL_INFORMATION) & (plain >= 0)
    ratios = {name: league.parts(name) for name in ("mae", "pbr", "pseudo_rmse")}
    ratios["relative"] = league.mean("score"), league.baseline("score")
    ratios["past_vote_gain"] = errors[plain] - errors, league.ones * recalled[:, None]
    for name, parts in ratios.items():
        figures[name], half = ratio(*parts), margin(left_out(*parts))
        figures[f"{name}_lower"], figures[f"{name}_upper"] = (
            figures[name] - half,
            figures[name] + half,
        )
    figures["relative_score"] = figures.pop("relative")
    for name in ("relative", "mae", "pseudo_rmse"):
        figures[f"{name}_lower"] = figures[f"{name}_lower"].clip(0)
    for name, count in (("coverage", "intervals"), ("urn_coverage", "urn_intervals")):
        trials = league.by_case(count).sum(axis=1)
        ends = map(share_interval, *league.parts(name), trials)
        figures[f"{name}_lower"], figures[f"{name}_upper"] = zip(*ends, strict=True)
    return figures
