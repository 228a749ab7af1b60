"""A user's targets as the population of a task."""

from copy import copy
from dataclasses import replace
from typing import Any, cast

from pollbench.core.election import PAST_VOTE
from pollbench.core.errors import InputError, Unanswered, attempt
from pollbench.core.population import Population
from pollbench.core.task import Task
from pollbench.plugin.base import Request, Source, checked_population
from pollbench.plugin.registry import Registry
from pollbench.plugin.surroundings import as_in_a_worker
from pollbench.user_data import defaults
from pollbench.user_data.settings.polls import TaskSettings
from pollbench.user_data.tables.places import Places
from pollbench.user_data.tables.populations.targets import Targets
from pollbench.user_data.task.building import as_predictors


class _Given(Source):
    """A population that is in hand already."""

    name = "own"
    held: Any

    def population(self, request: Request) -> Population:
        return cast(Population, self.held)


def population_of(targets: Targets, turnout: str | None, rules: TaskSettings) -> Population:
    """The targets' population. Unless non-voters are told from the undecided, all are weighted."""
    if rules.undecided:
        return targets.population
    if turnout and targets.population.voters:
        raise InputError(
            f"{targets.name} describes voters, so turnout comes before the weighting and not "
            f"after it. Give {turnout!r} as --base-weight"
        )
    population = copy(targets.population)
    population.voters = False
    return population


def with_past_vote(
    population: Population, task: Task, places: Places, registry: Registry
) -> Population | Unanswered:
    """The population with targets for the past vote of the task's polls."""
    source = registry.get(Source, defaults.PAST_VOTE_SOURCE)
    source = source.model_copy(update={"of": _Given(held=population)})
    names = [*(variable.name for variable in population.variables), PAST_VOTE]
    # By the parties recalled, and not the options, so that no question moves the targets.
    last = next((e.electorate for e in reversed(task.history) if e.electorate), {})
    predictors = as_predictors(last, task.local_areas) | places.predictors
    request = replace(Request.of(task.with_covariates(names), ""), predictors=predictors)
    with as_in_a_worker():
        return attempt(checked_population, source, request)
