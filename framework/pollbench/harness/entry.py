"""The entries of a benchmark, and their answers on one case."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

from pollbench.case import Case
from pollbench.errors import Unanswered
from pollbench.estimate import Answer
from pollbench.harness.pairing import Pairing, Sources, unsourced
from pollbench.harness.parcel import Parcel
from pollbench.plugin import Estimator
from pollbench.seeds import stream


@dataclass(frozen=True)
class Entrant:
    """An estimator in a run."""

    needs_source: bool
    parcel: Parcel[Estimator]

    def answers(
        self, pairing: Pairing, *names: str | int
    ) -> Mapping[str, Answer | Unanswered] | Unanswered:
        """Its answers on a task of its own, seeded by these names and its parameters."""
        if isinstance(task := pairing.private_task(), Unanswered):
            return task
        if isinstance(estimator := self.parcel.content, Unanswered):
            return estimator
        return estimator.answers(task, stream("estimate", estimator.label, *names))


@dataclass(frozen=True)
class Outcome:
    """What one entry made of one case. `key` names them both, as the tables' columns do."""

    key: Mapping[str, str]
    pairing: Pairing
    answers: Mapping[str, Answer | Unanswered]


@dataclass(frozen=True)
class Contest:
    """A benchmark's estimators, by label, and the run's seed."""

    benchmark: str
    estimators: Mapping[str, Entrant]
    seed: int

    def entrants(self, pairing: Pairing) -> dict[str, Entrant]:
        """The estimators that a pairing is meant for."""
        return {n: e for n, e in self.estimators.items() if e.needs_source == pairing.for_sourced}

    def pairings(self, case: Case, sources: Sources) -> list[Pairing]:
        """The pairings of a case that these estimators need."""
        needs = {estimator.needs_source for estimator in self.estimators.values()}
        pairings = [unsourced(case)] if False in needs else []
        return pairings + (sources.pair(case) if True in needs else [])

    def outcomes(
        self, case: Case, pairings: Iterable[Pairing], *salt: str | int
    ) -> Iterator[Outcome]:
        """Each entry's answers in turn, so that the draws of all are never held at once."""
        for pairing in pairings:
            key = {"benchmark": self.benchmark, "case": case.name}
            key |= {"source": pairing.source, "covariates": pairing.covariates}
            for label, entrant in self.entrants(pairing).items():
                answers = entrant.answers(pairing, self.seed, *key.values(), *salt)
                if isinstance(answers, Unanswered):
                    answers = dict.fromkeys(case.task.areas, answers)
                yield Outcome(key | {"estimator": label}, pairing, answers)
