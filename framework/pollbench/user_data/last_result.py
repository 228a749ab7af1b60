"""What the last result adds to a task: predictors for its areas, and targets for past vote."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, cast

import pandas as pd

from pollbench.core.election import PAST_VOTE
from pollbench.core.errors import Unanswered, attempt
from pollbench.core.population import Population
from pollbench.core.task import Task
from pollbench.plugin.base import Request, Source, as_in_a_worker, checked_population
from pollbench.plugin.registry import Registry


def with_last_result(task: Task) -> Task:
    """The task with each option's last share as a predictor."""
    last = next((election.result for election in reversed(task.history) if election.result), {})
    votes = {area: dict(zip(task.options, shares, strict=True)) for area, shares in last.items()}
    return replace(task, predictors=_as_predictors(votes, task) | dict(task.predictors))


def _as_predictors(votes: Mapping[str, Mapping[str, float]], task: Task) -> dict[Any, Any]:
    """Each party's share, if every local area has one."""
    if len(task.local_areas) < 2 or not votes.keys() >= {*task.local_areas}:
        return {}
    counts = pd.DataFrame({area: votes[area] for area in task.local_areas}).sort_index().T
    shares = counts.div(counts.sum(axis=1), axis=0).round(12).dropna(axis=1)
    varying = shares.loc[:, shares.nunique() > 1]
    # Shares add up to 1, so one of them says nothing more.
    kept = varying.drop(columns=varying.std().round(9).nsmallest(1).index)
    return kept.add_prefix("previous ").to_dict()


class _Given(Source):
    """A population that is in hand already."""

    name = "own"
    held: Any

    def population(self, request: Request) -> Population:
        return cast(Population, self.held)


def with_past_vote(
    population: Population, task: Task, registry: Registry
) -> Population | Unanswered:
    """The population with past vote, by the first source that adds it to another's."""
    sources = registry.all(Source).values()
    source = next((s for s in sources if s.wraps and PAST_VOTE in s.needs), None)
    if source is None:
        return Unanswered("skipped", "no installed source adds past vote")
    source = source.model_copy(update={str(source.wraps): _Given(held=population)})
    names = [*(variable.name for variable in population.variables), PAST_VOTE]
    # By the parties recalled, and not the options, so that no question moves the targets.
    last = next((e.electorate for e in reversed(task.history) if e.electorate), {})
    predictors = _as_predictors(last, task) | dict(task.predictors)
    request = replace(Request.of(task.with_covariates(names), ""), predictors=predictors)
    with as_in_a_worker():
        return attempt(checked_population, source, request)
