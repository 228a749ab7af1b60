"""The laws of an interval's width. Only an interval that is too narrow breaks them."""

from collections.abc import Sequence

import numpy as np
from scipy.special import bdtr

from pollbench.core.answer import Answer, answered_areas
from pollbench.core.errors import NotApplicable
from pollbench.testing.estimator_under_test import EstimatorUnderTest, answered
from pollbench.testing.law import NothingToCheck, Violation
from pollbench.testing.studies import FALSE_ALARM, RANDOM, SELECTED, Study, in_study, replicated
from pollbench.testing.world import SketchWorld

_LEVEL = 0.95


def covers(subject: EstimatorUnderTest, study: Study) -> None:
    """Every usual assumption holds: the samples are random, of a close race that stands still."""
    urn, replicates = study
    held = []
    for seed in range(urn.seed, urn.seed + replicates):
        sketch = urn.but(seed=seed)
        answers = subject.run(subject.task(sketch), seed)
        if found := answered_areas(answers):
            # Only the first area counts, because the intervals of a replicate miss together.
            area, answer = next(iter(found.items()))
            held.append(_holds(answer, SketchWorld(sketch).result()[area][0]))
    if 2 * len(held) < replicates:
        answered(answers)
        raise NotApplicable(f"it answers only {len(held)} of {replicates} replicates")
    _require_level(held, "the truth", "simple random samples")


def spans_scatter(subject: EstimatorUnderTest, study: Study) -> None:
    """Coverage with the bias taken out, so that it asks nothing of the estimator's assumptions."""
    _, answers = _first_area(subject, study)
    if answers[0].interval == "selection only":
        raise NothingToCheck("its interval leaves out sampling error")
    shares = [answer.shares[0] for answer in answers]
    se = np.mean([answer.se[0] for answer in answers if answer.se is not None])
    _require_level(
        [_holds(answer, float(np.mean(shares))) for answer in answers],
        "its own mean estimate",
        f"polls that need unequal weights. The estimate's SD is {np.std(shares, ddof=1):.4f}, "
        f"and its se {se:.4f}. Does the variance allow for the weights?",
    )


def covers_under_selection(subject: EstimatorUnderTest, study: Study) -> None:
    area, answers = _first_area(subject.ignorable, study)
    truth = SketchWorld(study[0]).result()[area][0]
    _require_level(
        [_holds(answer, truth) for answer in answers],
        "the truth",
        "polls selected on the covariates alone. See removes-bias and interval-spans-scatter",
    )


def _first_area(subject: EstimatorUnderTest, study: Study) -> tuple[str, list[Answer]]:
    # One answer shows that there is no interval, which saves drawing the rest.
    for answer in answered_areas(subject.answers(study[0])).values():
        _bounds(answer)
        break
    area, answers = next(iter(replicated(subject, study).items()))
    return area, list(answers.values())


def _bounds(answer: Answer) -> tuple[float, float]:
    if answer.lower is None or answer.upper is None:
        raise NothingToCheck("it gives no interval")
    return answer.lower[0], answer.upper[0]


def _holds(answer: Answer, share: float) -> bool:
    lower, upper = _bounds(answer)
    return lower <= share <= upper


def _require_level(held: Sequence[bool], what: str, where: str) -> None:
    if bdtr(sum(held), len(held), _LEVEL) < FALSE_ALARM:
        raise Violation(f"its 95% interval holds {what} in {sum(held)} of {len(held)} {where}")


LAWS = (
    in_study("urn-coverage", covers, RANDOM, applies=lambda _: True),
    in_study("interval-spans-scatter", spans_scatter, SELECTED, applies=lambda _: True),
    in_study("covers-under-selection", covers_under_selection, SELECTED),
)
