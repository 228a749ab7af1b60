"""One entry on one case, as rows of the estimates table."""

import json
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from pollbench.case import Case
from pollbench.errors import Unanswered
from pollbench.estimate import FIGURES, Answer, figures
from pollbench.harness.pairing import Pairing, Sources, unsourced
from pollbench.harness.parcel import Parcel
from pollbench.plugin import Estimator
from pollbench.seeds import stream

Row = tuple[Any, ...]
ROW = [
    *["benchmark", "case", "estimator", "source", "covariates", "hindsight", "notes"],
    *["area", "level", "option", "truth", "unweighted", "unweighted_se", *FIGURES, "diagnostics"],
]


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

    def rows(self, case: Case, pairings: Iterable[Pairing], *salt: str | int) -> Iterator[Row]:
        """A row under `ROW` for each entry, area and option."""
        known = {area: _known(case, area) for area in case.task.areas}
        for pairing in pairings:
            entry = (pairing.source, pairing.covariates)
            notes = "" if isinstance(pairing.task, Unanswered) else "; ".join(pairing.task.notes)
            for label, entrant in self.entrants(pairing).items():
                answers = entrant.answers(
                    pairing, self.seed, self.benchmark, case.name, *entry, *salt
                )
                if isinstance(answers, Unanswered):
                    answers = dict.fromkeys(known, answers)
                head = (self.benchmark, case.name, label, *entry, pairing.hindsight, notes)
                for area, answer in answers.items():
                    found = answer.diagnostics if isinstance(answer, Answer) else {}
                    diagnostics = json.dumps(found) if found else ""
                    for option, facts in enumerate(known[area]):
                        yield (*head, *facts, *figures(answer, option), diagnostics)


def _known(case: Case, area: str) -> list[Row]:
    """For each option, what every entry is measured against."""
    task = case.task
    if area in task.polls_by_area:
        poll = task.in_area(area).poll
        unweighted, se = poll.shares(), poll.se()
    else:
        unweighted = se = np.full(len(task.options), np.nan)
    level = "nation" if area == task.nation else "area"
    values = zip(task.options, case.truth[area], unweighted.tolist(), se.tolist(), strict=True)
    return [(area, level, *own) for own in values]
