"""The campaign surveys of the Canadian Election Study, 1988 to 2019."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np
import scipy

from pollbench import PAST_VOTE, Benchmark, Case, Election, Poll, Task
from pollbench.lazy import pd
from pollbench_benchmarks.elections.common.ca_interviews import survey_poll
from pollbench_benchmarks.elections.common.ca_results import (
    ELECTIONS,
    OTHER,
    PROVINCES,
    RESULTS,
    SUCCESSORS,
    counted_as,
    votes,
    year_before,
)
from pollbench_benchmarks.elections.common.ca_surveys import SURVEYS
from pollbench_plugins.datasets import ca

DEMOGRAPHICS = ("sex", "age", "education")
_FRAME = "national-cells:of=ca-census"


class CaCes(Benchmark):
    """Every party's share in the ten provinces and the nation, from 11 surveys of 10 elections."""

    name = "ca-ces"
    country = ca.COUNTRY
    years = tuple(dict.fromkeys(survey.year for survey in SURVEYS.values()))
    files = (*dict.fromkeys(survey.file for survey in SURVEYS.values()), RESULTS)
    leagues = ("surveys", "opt-in", "small-areas")

    def cases(self) -> Iterator[Case]:
        counts, years = votes(), list(ELECTIONS)
        history = [_election(years[0], years[1], counts[years[0]], ())]
        for year, following in zip(years[1:], [*years[2:], years[-1]], strict=True):
            sizes = counts[year_before(year)].drop(ca.COUNTRY).sum(axis=1)
            polls = {name: survey_poll(s, sizes) for name, s in SURVEYS.items() if s.year == year}
            for name, poll in polls.items():
                yield _case(name, year, poll, counts[year], sizes, history)
            history.append(_election(year, following, counts[year], list(polls.values())))


def _election(year: int, following: int, counts: pd.DataFrame, polls: Sequence[Poll]) -> Election:
    """The election of `year`, with its voters in the levels of the `following` one's past vote."""
    recalled = counts.T.groupby(lambda party: counted_as(party, year, asked=following)).sum()
    return Election(
        ELECTIONS[year],
        _shares(counts),
        polls,
        electorate={str(area): dict(recalled[area]) for area in recalled},
        parties=list(counts.columns),
        successors=SUCCESSORS,
    )


def _case(
    name: str,
    year: int,
    poll: Poll,
    counts: pd.DataFrame,
    sizes: pd.Series[float],
    history: Sequence[Election],
) -> Case:
    previous = history[-1].among(poll.options).result
    predictors = {
        f"previous_{party.lower()}": {
            area: scipy.special.logit(np.clip(previous[area][column], 0.01, 0.99))
            for area in sizes.index
        }
        for column, party in enumerate(poll.options)
        if party != OTHER
    }
    # Nominations close weeks before the vote, and every candidate wins at least one vote.
    no_votes = (counts == 0).iterrows()
    return Case(
        name=name,
        election=ELECTIONS[year],
        task=Task(
            date=ELECTIONS[year],
            areas=list(counts.index),
            nation=ca.COUNTRY,
            options=poll.options,
            polls=[poll],
            predictors=predictors,
            nesting={"region": {area: region for area, (_, region) in PROVINCES.items()}},
            absent={str(area): list(zero.index[zero]) for area, zero in no_votes if zero.any()},
            sizes=dict(sizes),
            history=history,
        ),
        truth=_shares(counts),
        covariate_sets={"demographics": DEMOGRAPHICS, "past-vote": (*DEMOGRAPHICS, PAST_VOTE)},
        labels={area: name for area, (name, _) in PROVINCES.items()} | {ca.COUNTRY: "Canada"},
        league_sources={"demographics": _FRAME, "past-vote": f"past-vote:of={_FRAME}"},
    )


def _shares(counts: pd.DataFrame) -> dict[str, list[float]]:
    return {str(area): list(row / row.sum()) for area, row in counts.iterrows()}
