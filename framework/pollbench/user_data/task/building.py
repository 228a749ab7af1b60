"""The one builder of a task from a user's polls."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import date
from typing import Any

import numpy as np
import pandas as pd

from pollbench.core.election import PAST_VOTE, Election
from pollbench.core.poll import ABSTAINING, NOT_VOTING, Poll
from pollbench.core.table import Variable
from pollbench.core.task import Task
from pollbench.user_data.settings.polls import TaskSettings
from pollbench.user_data.tables.places import Places

# Each mark is one more coefficient to fit.
_MOST_MARKED = 100


def build_task(
    day: date,
    options: Sequence[str],
    polls: Sequence[Poll],
    places: Places,
    history: Sequence[Election],
    rules: TaskSettings,
    is_vote: bool = True,
) -> Task:
    """The task of estimating the `options` in the `places` on this `day`.

    Models of respondents get each option's last share as a predictor.
    """
    surveys = [poll for poll in polls if poll.has_respondents]
    stratified = rules.stratified and len(surveys) == len(polls)
    polls = _with_same_parties(polls)
    if stratified and places.absent:
        polls = [_without_absent(poll, places) for poll in polls]
    task = Task(
        date=day,
        areas=places.areas,
        options=options,
        polls=polls,
        nation=places.nation if places.nation in places.areas else None,
        absent=places.absent,
        sizes=places.sizes,
        seats=places.seats,
        predictors=places.predictors,
        nesting=places.nesting,
        history=[_as_recalled(election, recalled_parties(polls)) for election in history],
        stratified=stratified,
        is_vote=is_vote,
    )
    last = next((election.result for election in reversed(task.history) if election.result), {})
    if not (last and surveys):
        return task
    shares = {area: dict(zip(options, result, strict=True)) for area, result in last.items()}
    return replace(task, predictors=as_predictors(shares, task.local_areas) | places.predictors)


def recalled_parties(polls: Sequence[Poll]) -> tuple[str, ...]:
    """The levels of past vote in any of the polls."""
    tables = (p.interviews for p in polls if p.has_respondents and PAST_VOTE in p.interviews)
    return tuple(sorted({level for t in tables for level in t.variables[PAST_VOTE].levels}))


def as_predictors(votes: Mapping[str, Mapping[str, float]], areas: Sequence[str]) -> dict[Any, Any]:
    """Each party's share in each of several areas, unless many of them have no votes.

    One that has none gets the mean share, and a mark of its own so that no model relies on that.
    """
    voted, lacking = [a for a in areas if a in votes], [a for a in areas if a not in votes]
    if len(areas) < 2 or len(lacking) >= min(len(voted), _MOST_MARKED):
        return {}
    counts = pd.DataFrame({area: votes[area] for area in voted}).sort_index().T
    shares = counts.div(counts.sum(axis=1), axis=0).dropna(axis=1)
    shares = shares.reindex(list(areas)).fillna(shares.mean()).round(12)
    varying = shares.loc[:, shares.nunique() > 1]
    # Shares add up to 1, so one of them says nothing more.
    kept = varying.drop(columns=varying.std().round(9).nsmallest(1).index)
    marks = {f"no result in {area}": {a: float(a == area) for a in areas} for area in lacking}
    return kept.add_prefix("previous ").to_dict() | marks


def _with_same_parties(polls: Sequence[Poll]) -> Sequence[Poll]:
    """The polls with the same levels of past vote or, unless all asked it, without it."""
    tables = {poll: poll.interviews for poll in polls if poll.has_respondents}
    if len(tables) < 2:
        return polls
    if all(PAST_VOTE in table for table in tables.values()):
        past = Variable(PAST_VOTE, recalled_parties(polls))
        tables = {poll: table.recode(past) for poll, table in tables.items()}
    else:
        tables = {p: t.select(n for n in t.variables if n != PAST_VOTE) for p, t in tables.items()}
    return [poll.with_interviews(tables[poll]) if poll in tables else poll for poll in polls]


def _as_recalled(election: Election, recalled: Sequence[str]) -> Election:
    """The election with only the parties that are `recalled` in its electorate, if any are."""
    if not recalled:
        return election
    electorate = {
        area: {party: votes[party] for party in recalled if party in votes}
        for area, votes in election.electorate.items()
    }
    return replace(election, electorate=electorate)


def _without_absent(poll: Poll, places: Places) -> Poll:
    """The poll with no vote for an option where it does not stand.

    The areas leave such votes out, so a nation that is their sum must too.
    """
    table, no_vote = poll.interviews, ABSTAINING[NOT_VOTING in poll.options]
    answers = tuple(dict.fromkeys([*poll.answers, no_vote]))
    by_area = {area: [a in absent for a in answers] for area, absent in places.absent.items()}
    absent = table.lookup("area", by_area, [False] * len(answers))
    wasted = absent[np.arange(len(table)), table["vote"]]
    votes = np.where(wasted, answers.index(no_vote), table["vote"])
    return poll.with_interviews(table.assign(Variable("vote", answers), votes))
