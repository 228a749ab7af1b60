"""The interviews that the American National Election Studies held before 14 elections."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Self

from pydantic import Field, model_validator

from pollbench import PAST_VOTE, Benchmark, Case, Election, Task
from pollbench_benchmarks.elections.common import us_history
from pollbench_benchmarks.elections.common.anes_files import FILES
from pollbench_benchmarks.elections.common.anes_polls import anes_poll
from pollbench_benchmarks.elections.common.us_results import (
    PARTIES,
    PRESIDENT,
    previous_result,
    votes,
)
from pollbench_benchmarks.elections.common.us_states import regions, state_traits
from pollbench_plugins.datasets import offline, us
from pollbench_plugins.sources import us_census

FIRST, LAST = min(FILES), max(FILES)
SETS = {"demographics": us.DEMOGRAPHICS, "past-vote": (*us.DEMOGRAPHICS, PAST_VOTE)}
_SOURCES = {"demographics": "us-census", "past-vote": "past-vote:of=us-census"}
_HISTORY_FROM = 1960
# The file of 2020 has no states.
_BY_STATE = range(us_history.FIRST_BY_STATE, 2020)


class UsAnes(Benchmark):
    """The two-party vote of 1968-2020 in the nation, and of 1976-2016 by state, from the ANES.

    There is a case for each election from `first` to `last`, with all earlier ones as its history.
    """

    name = "us-anes"
    country = us.COUNTRY
    years = tuple(FILES)
    credits = (offline.BY_STATE, offline.RESULTS_1972)
    files = (*FILES.values(), *us_census.UsCensus.files, us_history.NATIONAL, PRESIDENT)
    leagues = ("surveys", "small-areas")

    first: int = Field(FIRST, ge=FIRST, le=LAST)
    last: int = Field(LAST, ge=FIRST, le=LAST)

    @model_validator(mode="after")
    def _has_an_election(self) -> Self:
        if not any(self.first <= year <= self.last for year in FILES):
            raise ValueError(f"there is no election from {self.first} to {self.last}")
        return self

    def cases(self) -> Iterator[Case]:
        history: list[Election] = []
        for year in range(_HISTORY_FROM, self.last + 1, 4):
            election = us_history.election(year, [anes_poll(year)] if year in FILES else [])
            if year >= self.first:
                case = _national_case(election, history)
                yield _with_states(case) if year in _BY_STATE else case
            history.append(election)


def _national_case(election: Election, history: Sequence[Election]) -> Case:
    task = Task(
        date=election.date,
        areas=[us.COUNTRY],
        nation=us.COUNTRY,
        options=PARTIES,
        polls=election.polls,
        history=history,
    )
    asked = {variable.name for variable in task.covariates}
    sets = {name: covariates for name, covariates in SETS.items() if asked.issuperset(covariates)}
    return Case(
        name=str(election.date.year),
        election=election.date,
        task=task,
        truth=election.result,
        covariate_sets=sets,
        labels=us.LABELS,
        league_sources={name: _SOURCES[name] for name in sets},
    )


def _with_states(case: Case) -> Case:
    """The case with the states of its year's frame."""
    year, previous = case.election.year, case.task.history[-1]
    frame = us_census.cells(year)
    states = sorted(set(frame["area"]))
    # The first year has no earlier returns by state, so adults stand in for voters.
    first = year == us_history.FIRST_BY_STATE
    sizes = frame.groupby("area")["count"].sum() if first else votes(year - 4)["total"]
    task = replace(
        case.task,
        areas=[*states, us.COUNTRY],
        predictors={} if first else previous_result(previous),
        nesting={"region": regions()},
        sizes={state: sizes[state] for state in states},
    )
    return replace(case, task=task, traits=state_traits(year, frame, previous))
