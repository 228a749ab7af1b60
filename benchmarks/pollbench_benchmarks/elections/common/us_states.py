"""The case of estimating the two-party vote of every state from one national poll."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from pollbench import PAST_VOTE, Case, Election, Poll, Task
from pollbench.lazy import pd
from pollbench_benchmarks.elections.common.us_results import (
    electoral_votes,
    previous_result,
    two_party,
    votes,
)
from pollbench_plugins.datasets import us
from pollbench_plugins.datasets.offline import state_table


def state_case(
    year: int,
    poll: Poll,
    frame: pd.DataFrame,
    *,
    predictors: Mapping[str, Mapping[str, float]] | None = None,
    electorate: Mapping[str, Mapping[str, float]] | None = None,
    league_sources: Mapping[str, str] | None = None,
) -> Case:
    """The election of `year` in the nation and in the states of `frame`, a census's cells.

    `electorate` is that of the previous election, for a poll that asks about it.
    """
    states = sorted(set(frame["area"]))
    previous = Election(
        us.ELECTIONS[year - 4],
        two_party(year - 4),
        electorate={state: electorate[state] for state in states} if electorate else {},
    )
    cast_before = votes(year - 4)["total"]
    seats = electoral_votes(year)
    covariate_sets: dict[str, Sequence[str]] = {"demographics": us.DEMOGRAPHICS}
    if electorate:
        covariate_sets["past-vote"] = (*us.DEMOGRAPHICS, PAST_VOTE)
    return Case(
        name=str(year),
        election=us.ELECTIONS[year],
        task=Task(
            date=max(poll.end, us.ELECTIONS[year]),
            areas=[*states, us.COUNTRY],
            nation=us.COUNTRY,
            options=poll.options,
            polls=[poll],
            predictors={**previous_result(previous), **(predictors or {})},
            nesting={"region": regions()},
            sizes={state: cast_before[state] for state in states},
            seats={state: seats[state] for state in states},
            history=[previous],
        ),
        truth=two_party(year),
        covariate_sets=covariate_sets,
        labels=us.LABELS,
        traits=state_traits(year, frame, previous),
        league_sources=league_sources or {},
    )


def state_traits(year: int, frame: pd.DataFrame, previous: Election) -> dict[str, dict[str, float]]:
    """What errors are set against, for each state of `frame`."""
    states = sorted(set(frame["area"]))
    traits = {
        "graduates": _share(frame, frame["education"].str.contains("bachelor|postgraduate")),
        "black": _share(frame, frame["race"] == "black"),
    }
    if set(states) <= set(previous.result):
        traits["previous_share"] = pd.Series({state: previous.result[state][0] for state in states})
        traits["turnout_change"] = votes(year)["total"] / votes(year - 4)["total"] - 1
    if (white := frame["race"] == "white").any():
        traits["non_white"] = _share(frame, ~white)
    return {name: {s: float(values[s]) for s in states} for name, values in traits.items()}


def regions() -> dict[str, str]:
    """The census region of each state and of DC, offline."""
    return dict(state_table("stevedata", "election_turnout")["region"])


def _share(frame: pd.DataFrame, chosen: pd.Series[bool]) -> pd.Series[float]:
    counts, areas = frame["count"], frame["area"]
    return counts.where(chosen, 0).groupby(areas).sum() / counts.groupby(areas).sum()
