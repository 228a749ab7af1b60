"""Each source and covariate set of a case, as the task that its estimators share."""

import copy
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cached_property

import cloudpickle

from pollbench.case import Case
from pollbench.errors import Unanswered, attempt, checked_date
from pollbench.harness.parcel import Parcel
from pollbench.plugin import Request, Source
from pollbench.population import Population
from pollbench.task import Task

NONE = "none"
Offer = Source | Population | Unanswered


@dataclass(frozen=True, eq=False)
class Pairing:
    """A source and a covariate set, with their task or the reason there is none.

    `for_sourced` says whether it is meant for estimators that need a source, or for the others.
    """

    source: str
    covariates: str
    task: Task | Unanswered
    hindsight: bool = False
    for_sourced: bool = True

    @cached_property
    def _pickled(self) -> bytes:
        return bytes(cloudpickle.dumps(self.task))

    def private_task(self) -> Task | Unanswered:
        """A copy that shares no memory: no view reaches the truth, and no edit reaches a rival."""
        task: Task | Unanswered = cloudpickle.loads(self._pickled)
        return task


@dataclass(frozen=True)
class Sources:
    """The sources that cover a case. `own` names those of the case's own to use; None means all."""

    country: str
    plugins: Mapping[str, Parcel[Source]]
    own: Collection[str] | None

    def pair(self, case: Case) -> list[Pairing]:
        """A pairing for each source and covariate set."""
        offered: dict[str, Offer] = {label: p.content for label, p in self.plugins.items()}
        own = {n: p for n, p in case.populations.items() if self.own is None or n in self.own}
        for label in sorted(own.keys() & offered.keys()):
            reason = f"the benchmark has a source of its own called {label!r}: rename this one"
            offered[f"{label} (installed)"] = Unanswered("failed", reason)
        offered |= own
        pairings = [
            _pair(case, self.country, label, source, name)
            for label, source in offered.items()
            for name, covariates in case.covariate_sets.items()
            if not isinstance(source, Source) or source.suits(covariates)
        ]
        reason = "no source covers it" if case.covariate_sets else "the benchmark has no covariates"
        return pairings or [Pairing(NONE, NONE, Unanswered("skipped", reason))]


def unsourced(case: Case) -> Pairing:
    """The pairing of estimators that need no source. They see no covariate."""
    return Pairing(NONE, NONE, case.task.with_covariates(()), for_sourced=False)


def _pair(case: Case, country: str, label: str, source: Offer, name: str) -> Pairing:
    task = case.task.with_covariates(case.covariate_sets[name])
    population = attempt(_ask, source, task, country) if isinstance(source, Source) else source
    if isinstance(population, Unanswered):
        return Pairing(label, name, population)
    hindsight = population.election is not None and population.election >= case.election
    return Pairing(label, name, attempt(task.with_population, population), hindsight)


def _ask(source: Source, task: Task, country: str) -> Population:
    request = Request(
        country=country,
        date=task.date,
        areas=task.areas,
        variables=task.covariates,
        polls=task.polls,
        history=task.history,
        nation=task.nation,
        predictors=task.predictors,
        nesting=task.nesting,
    )
    population = source.population(copy.deepcopy(request))
    if not isinstance(population, Population):
        raise TypeError(f"the source returned {type(population).__name__}, not a Population")
    if population.election is not None:
        population.election = checked_date("A population's election", population.election)
    # Every estimator and worker is sent a pickle, and here a failure is still the source's own.
    sent: Population = cloudpickle.loads(cloudpickle.dumps(population))
    return sent
