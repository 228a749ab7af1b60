"""The laws of an adjustment's direction and size, on polls whose bias can be put right."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np
from scipy.special import stdtrit

from pollbench.core.answer import Answer
from pollbench.core.poll import Poll
from pollbench.core.table import COUNT, Floats
from pollbench.plugin.base import Estimator, within
from pollbench.testing.claims import level_shares
from pollbench.testing.estimator_under_test import EstimatorUnderTest
from pollbench.testing.law import NothingToCheck, Violation
from pollbench.testing.sketch import Sketch
from pollbench.testing.studies import DESIGNED, FALSE_ALARM, SELECTED, Study, in_study, replicated
from pollbench.testing.world import OPTIONS, SketchWorld

# The polls' bias is many times their se, so a few replicates show which way it is moved.
_FEW = 5
# Noise or a prior may add or remove this part of the bias.
_SLIGHT = 0.05
# Noise may move a level's share by this much, on average over the replicates.
_MARGIN_NOISE = 0.03
# Two areas, so that taking one's margins for the other's shows.
_TWO_AREAS = (SELECTED[0].but(areas=2), *SELECTED)


@dataclass(frozen=True)
class _Bias:
    """The first option's share in one area: the truth, the polls' mean, and each estimate."""

    label: str
    area: str
    truth: float
    polled: float
    estimates: Floats

    @property
    def left(self) -> float:
        """The part of the polls' bias that the estimates keep. It is negative if they overshoot."""
        return float((self.estimates.mean() - self.truth) / (self.polled - self.truth))

    def __str__(self) -> str:
        return (
            f"{OPTIONS[0]} has {self.truth:.1%} in {self.area}, and over {len(self.estimates)} "
            f"polls the unweighted share averages {self.polled:.1%} and {self.label} "
            f"{self.estimates.mean():.1%}"
        )


def _biases(subject: EstimatorUnderTest, study: Study) -> Iterator[_Bias]:
    truths = SketchWorld(study[0]).result()
    for area, answers in replicated(subject, study).items():
        polls = (Poll.pool(SketchWorld(sketch).task.polls_by_area[area]) for sketch in answers)
        polled = float(np.mean([poll.shares()[0] for poll in polls]))
        estimates = np.array([answer.shares[0] for answer in answers.values()])
        yield _Bias(subject.estimator.label, area, truths[area][0], polled, estimates)


def reduces_bias(subject: EstimatorUnderTest, study: Study) -> None:
    for bias in _biases(subject.ignorable, study):
        if abs(bias.left) > 1 - _SLIGHT:
            raise Violation(
                f"with selection on the covariates alone, {bias}. {_diagnosis(bias.left)} "
                "If it assumes another kind of selection, set `ignorable_at`"
            )


def _diagnosis(left: float) -> str:
    if left < 0:
        return "It overshoots: are its targets this area's, and matched to the right levels?"
    if left > 1 + _SLIGHT:
        return "It moves away from the truth: is the correction's sign reversed?"
    return "It leaves the bias as it is: does the population reach the estimate?"


def removes_bias(subject: EstimatorUnderTest, study: Study) -> None:
    bias = next(_biases(subject.ignorable, study))
    count = len(bias.estimates)
    error = bias.estimates.std(ddof=1) / np.sqrt(count) / abs(bias.polled - bias.truth)
    if abs(bias.left) > _SLIGHT + stdtrit(count - 1, 1 - FALSE_ALARM / 2) * error:
        fault = "leaves" if bias.left > 0 else "overshoots by"
        raise Violation(
            f"with selection on the covariates alone, {bias}. It {fault} {abs(bias.left):.0%} of "
            f"the bias (Monte Carlo error {error:.0%}): is every covariate adjusted to its target?"
        )


def follows_base_weights(subject: EstimatorUnderTest, study: Study) -> None:
    for bias in _biases(subject.ignorable, study):
        # The covariates say something of the vote, so they alone remove up to a third.
        if abs(bias.left) > 1 / 2:
            raise Violation(
                f"with a bias that only the base weights undo, {bias}. With `uses_base_weights`, "
                "each respondent must count in proportion to `base_weight`, once"
            )


def approaches_margins(subject: EstimatorUnderTest, study: Study) -> None:
    subject, compared = subject.ignorable, False
    for area, answers in replicated(subject, study).items():
        for name, (wanted, polled, found) in _margins(area, answers).items():
            compared = True
            if np.abs(found - wanted).max() > np.abs(polled - wanted).max() + _MARGIN_NOISE:
                raise Violation(
                    f"in {area} the population has {name} at {wanted.round(2).tolist()} and the "
                    f"poll at {polled.round(2).tolist()}, but its weights move it further off, to "
                    f"{found.round(2).tolist()}. Check the target for {name}"
                )
    if not compared:
        raise NothingToCheck("it gives no weights")


def _margins(area: str, answers: Mapping[Sketch, Answer]) -> dict[str, Floats]:
    """Each category's mean shares: in the population, in the poll, and under the weights."""
    shares: dict[str, list[list[Floats]]] = {}
    for sketch, answer in answers.items():
        task = sketch.task().in_area(area)
        interviews = task.poll.interviews
        if answer.weights is not None and np.shape(answer.weights) == (len(interviews),):
            weights = np.ones(len(interviews)), np.nan_to_num(answer.weights)
            tables = task.population.cells(), *(interviews.assign(COUNT, w) for w in weights)
            for name in (variable.name for variable in task.covariates if variable.levels):
                shares.setdefault(name, []).append([level_shares(t, name) for t in tables])
    return {name: np.mean(rows, axis=0) for name, rows in shares.items()}


def _adjusts(subject: EstimatorUnderTest) -> bool:
    parts = within(subject.estimator, Estimator)
    return subject.estimator.needs_source and all(part.ignorable_at is not None for part in parts)


def _uses_base_weights(subject: EstimatorUnderTest) -> bool:
    # A wrapper can follow them only if what it wraps does.
    return all(part.uses_base_weights for part in within(subject.estimator, Estimator))


LAWS = (
    in_study("reduces-bias", reduces_bias, _TWO_AREAS, replicates=_FEW, applies=_adjusts),
    in_study(
        "approaches-margins", approaches_margins, _TWO_AREAS, replicates=_FEW, applies=_adjusts
    ),
    in_study(
        "follows-base-weights",
        follows_base_weights,
        DESIGNED,
        replicates=_FEW,
        applies=_uses_base_weights,
    ),
    in_study("removes-bias", removes_bias, SELECTED),
)
