"""The case of estimating every party's share in every seat of Great Britain."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import scipy

from pollbench import NOT_VOTING, PAST_VOTE, Case, DataFile, Election, Poll, Task
from pollbench.lazy import pd
from pollbench_benchmarks.elections.common.gb_results import RESULTS, returns, shares, votes
from pollbench_plugins.datasets import gb
from pollbench_plugins.sources import gb_census

ELECTION_FORECAST = "chrishanretty/election4castUK/7e6b6a25aa6148b77c995c6807e16781bcb74b87"
PROFILES = DataFile(
    f"{ELECTION_FORECAST}/data/constituency/canonical_seatvars_2011census.csv",
    "1d4a75d85177c2a371dc170e36a2ced08f3297fe033cebbc545a630d2d5598b4",
    fetched_by="gb-2015-seats",
    credit="The seats' census figures: compiled by Hanretty, Lauderdale and Vivyan (GPL-2)",
)
_PREVIOUS = {2015: 2010, 2019: 2017}


def case_files(year: int) -> tuple[DataFile, ...]:
    """What `seat_case` reads."""
    return RESULTS[year], RESULTS[_PREVIOUS[year]], PROFILES, gb_census.FILE


def profiles() -> pd.DataFrame:
    """Each seat's `refno` and its figures from the 2011 census, by ONS code."""
    return pd.read_csv(PROFILES.local(), index_col="GSSCode")


def seat_case(
    year: int, polls: Sequence[Poll], covariate_sets: Mapping[str, Sequence[str]]
) -> Case:
    """The election of `year` in the 632 seats and the nation, with the options of the polls."""
    options = polls[0].options
    now, before = returns(year), returns(_PREVIOUS[year])
    counts, past = votes(now, options), votes(before, options)
    past_shares = past.div(before["valid"], axis=0)
    electorate = past.assign(**{NOT_VOTING: before["electorate"] - before["valid"]})
    recalled = any(PAST_VOTE in names for names in covariate_sets.values())
    previous = Election(
        gb.ELECTIONS[_PREVIOUS[year]],
        shares(past),
        electorate=_by_column(electorate.T) if recalled else {},
    )
    predictors = past_shares.drop(columns=gb.OTHER).clip(0.01, 0.99).apply(scipy.special.logit)
    traits = _census_traits().assign(
        previous_share=past_shares[options[0]], turnout_change=now["valid"] / before["valid"] - 1
    )
    # Nominations close weeks before the vote, and every candidate wins at least one vote.
    no_votes = (counts == 0).iterrows()
    absent = {str(area): list(zero.index[zero]) for area, zero in no_votes if zero.any()}
    return Case(
        name=str(year),
        election=gb.ELECTIONS[year],
        task=Task(
            date=gb.ELECTIONS[year],
            areas=[*before.index, gb.COUNTRY],
            nation=gb.COUNTRY,
            options=options,
            polls=polls,
            predictors=_by_column(predictors.rename(columns=lambda o: f"previous_{o.lower()}")),
            nesting=_by_column(before[["region", "country"]]),
            absent=absent,
            sizes=dict(zip(before.index, before["valid"], strict=True)),
            seats=dict.fromkeys(before.index, 1),
            history=[previous],
        ),
        truth=shares(counts),
        covariate_sets=covariate_sets,
        labels=dict(zip(now.index, now["name"], strict=True)) | {gb.COUNTRY: "Great Britain"},
        traits=_by_column(traits),
    )


def _census_traits() -> pd.DataFrame:
    seats, cells = profiles(), gb_census.cells()
    return pd.DataFrame(
        {
            "graduates": cells[cells["education"] == "degree"].groupby("area")["count"].sum(),
            "non_white": seats["nonwhite"] / 100,
            "home_owners": seats["owns"],
            "log_density": seats["log.density"],
        }
    )


def _by_column(table: pd.DataFrame) -> dict[str, dict[str, Any]]:
    return {str(name): dict(zip(table.index, table[name], strict=True)) for name in table}
