"""Calls each entry on its own copy of the task, with a random stream that is seeded by the case."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

from pollbench.core.answer import Answers
from pollbench.core.case import Case
from pollbench.core.errors import Unanswered
from pollbench.core.seeds import stream
from pollbench.harness.pairing import Pairing
from pollbench.harness.workers.calls import Call, PluginCaller
from pollbench.harness.workers.payload import Payload
from pollbench.plugin.base import Estimator


@dataclass(frozen=True)
class EntryAnswers:
    """One entry's answers on one case. `key` names both, as the tables' columns do."""

    key: Mapping[str, str]
    pairing: Pairing
    answers: Answers


class EntryRunner:
    """Runs the estimators of one benchmark, each known by its name in the leaderboard."""

    def __init__(self, benchmark: str, estimators: Mapping[str, Estimator], seed: int) -> None:
        self.seed, self._benchmark = seed, benchmark
        self._estimators = {name: Payload(estimator) for name, estimator in estimators.items()}

    def answers(
        self, caller: PluginCaller, name: str, case: Case, pairings: Iterable[Pairing], *salt: int
    ) -> Iterator[EntryAnswers]:
        """An estimator's answers on each pairing, one at a time since draws take much memory.

        `salt` joins the names that seed the stream, to tell a twin's replicates apart.
        """
        for pairing in pairings:
            key = {"benchmark": self._benchmark, "case": case.name}
            key |= {"source": pairing.source, "covariates": pairing.covariates}
            answers = self._call(caller, name, pairing, *key.values(), *salt)
            if isinstance(answers, Unanswered):
                answers = dict.fromkeys(case.task.areas, answers)
            yield EntryAnswers(key | {"estimator": name}, pairing, answers)

    def _call(
        self, caller: PluginCaller, name: str, pairing: Pairing, *where: str | int
    ) -> Answers | Unanswered:
        task = pairing.private_task()
        if isinstance(task, Unanswered):
            return task
        estimator = caller.load("estimator", name, self._estimators[name])
        if isinstance(estimator, Unanswered):
            return estimator
        # Every estimator gets the same stream, so no figure depends on a name, and the values of a
        # sweep differ by no luck and can share work.
        rng = stream("estimate", self.seed, *where)
        call = Call(("estimator", name, pairing.source, pairing.covariates), str(where))
        return caller.call(call, estimator.answers, task, rng)
