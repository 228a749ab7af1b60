"""The laws of benchmarks. An example is the number of an urn's replicate, or 0 for real cases."""

from collections.abc import Iterable
from functools import lru_cache

import numpy as np

from pollbench.core.case import Case
from pollbench.core.errors import NotApplicable, Unanswered, attempt
from pollbench.core.seeds import stream
from pollbench.plugin.base import Benchmark, Urn
from pollbench.testing.estimator_laws import pickled
from pollbench.testing.law import CheckSettings, Law, NothingToCheck, Violation
from pollbench.testing.snapshot import changed, snapshot

_REPLICATES = 3
# Polls miss by a few points. A gap like this, beyond sampling error, means mixed-up options.
_FAR = 0.15


class BenchmarkUnderTest:
    """A benchmark under test, whose cases the laws share."""

    def __init__(self, benchmark: Benchmark) -> None:
        self.benchmark = benchmark
        self.loaded = lru_cache(_REPLICATES + 1)(self.load)

    def load(self, replicate: int) -> list[Case] | Unanswered:
        """The cases, from a new call."""
        if isinstance(self.benchmark, Urn):
            return attempt(self.benchmark.waves, stream("check", replicate))
        return attempt(lambda: list(self.benchmark.cases()))

    def cases(self, replicate: int) -> list[Case]:
        """The cases. With none the example is refused, so that only gives-cases fails."""
        cases = self.loaded(replicate)
        if isinstance(cases, Unanswered):
            raise NotApplicable(cases.reason)
        if not (cases and all(isinstance(case, Case) for case in cases)):
            raise NotApplicable("it must supply one or more Case objects")
        return cases


def gives_cases(subject: BenchmarkUnderTest, replicate: int) -> None:
    try:
        cases = subject.cases(replicate)
    except NotApplicable as fault:
        raise Violation(str(fault)) from None
    if len({case.name for case in cases}) < len(cases):
        raise Violation("two of its cases have the same name")


def same_cases(subject: BenchmarkUnderTest, replicate: int) -> None:
    # The shared cases may have filled their caches, so look only for what the new ones hold.
    first, second = subject.cases(replicate), subject.load(replicate)
    if path := changed(snapshot(second, "cases"), snapshot(first, "cases")):
        raise Violation(f"{path} differs on a second call")


def pickles(subject: BenchmarkUnderTest, replicate: int) -> None:
    pickled(subject.benchmark, "it")
    pickled(subject.cases(replicate), "its cases")


def replicates_differ(subject: BenchmarkUnderTest, replicate: int) -> None:
    if not isinstance(subject.benchmark, Urn):
        raise NothingToCheck("it is no urn")
    # Two small polls can agree by chance, so it takes several.
    draws = (subject.cases(replicate + step)[-1].task.polls for step in range(10))
    first = [poll.answer_counts().tolist() for poll in next(draws)]
    if all([poll.answer_counts().tolist() for poll in polls] == first for polls in draws):
        raise Violation("ten replicates have the same polls: take all randomness from rng")


def hides_the_truth(subject: BenchmarkUnderTest, replicate: int) -> None:
    for case in subject.cases(replicate):
        task, areas = case.task, case.task.local_areas or case.task.areas
        truth = np.array([case.truth[area] for area in areas])
        for past in task.history:
            if all(past.result.get(area) == case.truth[area] for area in areas):
                raise Violation(f"in {case.name}, the result of {past.date} is the truth")
        for name, values in task.predictors.items():
            column = np.array([values.get(area, np.nan) for area in areas])
            if np.ptp(column) and np.isclose(column[:, None], truth).all(axis=0).any():
                raise Violation(f"in {case.name}, the predictor {name} is the truth")


def polls_resemble_truth(subject: BenchmarkUnderTest, replicate: int) -> None:
    cases = subject.cases(replicate)
    # Other questions can miss by far more than a vote, so they count only where there is no vote.
    votes = [case for case in cases if case.task.is_vote]
    gaps = [
        np.max(np.abs(polls[-1].shares() - case.truth[area]) - 1 / np.sqrt(polls[-1].n))
        for case in votes or cases
        for area, polls in case.task.polls_by_area.items()
        if area in case.task.areas
    ]
    if not gaps:
        raise NothingToCheck("it has no polls")
    if np.mean(gaps) > _FAR:
        raise Violation(
            f"the latest polls miss by {np.mean(gaps):.0%} beyond sampling error: "
            "is the truth in the order of the options?"
        )


def populations_fit(subject: BenchmarkUnderTest, replicate: int) -> None:
    pairs = [(case, name) for case in subject.cases(replicate) for name in case.populations]
    if not pairs:
        raise NothingToCheck("it has no populations of its own")
    for case, name in pairs:
        tasks = [
            attempt(case.task.with_covariates(covariates).with_population, case.populations[name])
            for covariates in case.covariate_sets.values()
        ]
        reasons = [task.reason for task in tasks if isinstance(task, Unanswered)]
        if len(reasons) == len(tasks):
            why = reasons[0] if reasons else "there is none"
            raise Violation(f"in {case.name}, the population {name} fits no covariate set: {why}")


def _replicates(subject: BenchmarkUnderTest, settings: CheckSettings) -> Iterable[int]:
    first = settings.seed * _REPLICATES
    return range(first, first + _REPLICATES) if isinstance(subject.benchmark, Urn) else [0]


LAWS = tuple(
    Law(test.__name__.replace("_", "-"), test, _replicates)
    for test in (
        gives_cases,
        same_cases,
        pickles,
        replicates_differ,
        hides_the_truth,
        polls_resemble_truth,
        populations_fit,
    )
)
