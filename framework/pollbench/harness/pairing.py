"""Pairs a case with each source and covariate set, to make the task that their entries are given.

A supplier is where populations come from: a source plugin's label, `FROM_CASE` for the populations
that come with the case, or `NO_SOURCE` for the estimators that use none.
"""

import copy
import pickle
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Self

import cloudpickle

from pollbench.core.case import Case
from pollbench.core.errors import Unanswered, attempt, checked_date
from pollbench.core.leagues import NONE
from pollbench.core.population import Population
from pollbench.core.task import Task
from pollbench.harness.workers.calls import Call, PluginCaller
from pollbench.harness.workers.payload import Payload
from pollbench.plugin.base import Request, Source, checked_population

# No source can have these names. They are part of the names of cached records.
NO_SOURCE, FROM_CASE = "*none", "*own"


@dataclass(frozen=True, eq=False)
class Pairing:
    """A source and a covariate set, with their pickled task or the reason there is none."""

    source: str
    covariates: str
    pickled_task: bytes | Unanswered
    hindsight: bool = False
    notes: str = ""
    cache_key: str | None = None

    @classmethod
    def of(
        cls, source: str, covariates: str, task: Task | Unanswered, hindsight: bool = False
    ) -> Self:
        """The pairing that holds this task."""
        if isinstance(task, Unanswered):
            return cls(source, covariates, task, hindsight)
        return cls(source, covariates, cloudpickle.dumps(task), hindsight, "; ".join(task.notes))

    def private_task(self) -> Task | Unanswered:
        """A copy that shares no memory: no view reaches the truth, and no edit reaches a rival."""
        task = self.pickled_task
        return task if isinstance(task, Unanswered) else pickle.loads(task)


@dataclass(frozen=True)
class Pairer:
    """Asks the `sources` that cover a case for their populations.

    `case_sources` names the populations of the case itself that are to be used. None means all.
    """

    country: str
    sources: Mapping[str, Payload[Source]]
    case_sources: Collection[str] | None

    def pair(self, caller: PluginCaller, case: Case, supplier: str) -> list[Pairing]:
        """One supplier's pairing for each covariate set that suits it."""
        if supplier == NO_SOURCE:
            return [Pairing.of(NONE, NONE, case.task.with_covariates(()))]
        chosen = [
            n for n in case.populations if self.case_sources is None or n in self.case_sources
        ]
        if supplier == FROM_CASE:
            return self._from_case(caller, case, chosen)
        if supplier in chosen:
            reason = f"the benchmark has a source of its own called {supplier!r}: rename this one"
            clash = Unanswered("failed", reason)
            return [Pairing(f"{supplier} (installed)", name, clash) for name in case.covariate_sets]
        suited = self._suited_sets(caller, case, supplier)
        return [self._from_source(caller, case, supplier, name) for name in suited]

    def _suited_sets(self, caller: PluginCaller, case: Case, label: str) -> list[str]:
        source, sets = caller.load("source", label, self.sources[label]), case.covariate_sets
        return [name for name in sets if isinstance(source, Unanswered) or source.suits(sets[name])]

    def _from_case(self, caller: PluginCaller, case: Case, labels: list[str]) -> list[Pairing]:
        """The case's populations. If nothing at all supplies one, a skipped pairing says why."""
        pairings = [
            _pair(case, label, name, case.task.with_covariates(covariates), case.populations[label])
            for label in labels
            for name, covariates in case.covariate_sets.items()
        ]
        if pairings or any(self._suited_sets(caller, case, label) for label in self.sources):
            return pairings
        reason = "no source covers it" if case.covariate_sets else "the benchmark has no covariates"
        if case.task.covariates and not case.covariate_sets:
            reason = "it has no set of the covariates that were asked for"
        return [Pairing(NONE, NONE, Unanswered("skipped", reason))]

    def _from_source(self, caller: PluginCaller, case: Case, label: str, name: str) -> Pairing:
        if isinstance(source := caller.load("source", label, self.sources[label]), Unanswered):
            return Pairing(label, name, source)
        task = case.task.with_covariates(case.covariate_sets[name])
        call = Call(("source", label, name), f"case {case.name}")
        population = caller.call(call, attempt, _ask, source, task, self.country)
        if isinstance(population, Unanswered):
            return Pairing(label, name, population)
        return _pair(case, label, name, task, population)


def _pair(case: Case, label: str, name: str, task: Task, population: Population) -> Pairing:
    hindsight = population.draws_on(case.election)
    return Pairing.of(label, name, attempt(task.with_population, population), hindsight)


def _ask(source: Source, task: Task, country: str) -> Population:
    population = checked_population(source, copy.deepcopy(Request.of(task, country)))
    if population.election is not None:
        population.election = checked_date("A population's election", population.election)
    # Estimators are given pickles. Trying one here blames the source if it fails.
    sent: Population = cloudpickle.loads(cloudpickle.dumps(population))
    return sent
