"""A short urn study, in a world where every usual assumption holds at once.

The polls are simple random samples of a close race that stands still, and the source is right.
So it can only show that intervals are too narrow on their own terms.
"""

from collections.abc import Iterator

from scipy.special import bdtr

from pollbench.core.answer import Answer
from pollbench.core.errors import NotApplicable
from pollbench.testing.estimator_under_test import EstimatorUnderTest, answered
from pollbench.testing.law import CheckSettings, Law, NothingToCheck, Violation
from pollbench.testing.sketch import Sketch
from pollbench.testing.world import SketchWorld

_LEVEL, _FALSE_ALARM = 0.95, 0.001
_ONE = Sketch(sample="random", sizes=(800,) * 2, weights="mild", covariates=("sex", "age"))
_MANY = _ONE.but(areas=12, sizes=(800,), history=1, predictors=True)
_URNS = (
    _ONE,
    _MANY,
    _ONE.but(population="records"),
    _ONE.but(covariates=("income",)),
    _ONE.but(sizes=(800,) * 10, history=3),
    _MANY.but(nation=True, options=3),
    _ONE.but(covariates=("sex", "past_vote"), history=1),
)
Study = tuple[Sketch, int]


def covers(subject: EstimatorUnderTest, study: Study) -> None:
    urn, replicates = study
    held = []
    for seed in range(urn.seed, urn.seed + replicates):
        sketch = urn.but(seed=seed)
        answers = subject.run(subject.task(sketch), seed)
        # Only the first area answered counts, because the intervals of a replicate miss together.
        for area, answer in answers.items():
            if isinstance(answer, Answer):
                if answer.lower is None or answer.upper is None:
                    raise NothingToCheck("it gives no interval")
                truth = SketchWorld(sketch).result()[area][0]
                held.append(answer.lower[0] <= truth <= answer.upper[0])
                break
    if 2 * len(held) < replicates:
        answered(answers)
        raise NotApplicable(f"it answers only {len(held)} of {replicates} replicates")
    if bdtr(sum(held), len(held), _LEVEL) < _FALSE_ALARM:
        raise Violation(
            f"its 95% interval holds the truth in {sum(held)} of {len(held)} simple random samples"
        )


def _studies(subject: EstimatorUnderTest, settings: CheckSettings) -> Iterator[Study]:
    """The first urn that the estimator answers. Failing that the plainest, for the refusal."""
    urns = [urn.but(seed=settings.seed * settings.replicates) for urn in _URNS]
    suits = (u for u in urns if any(isinstance(a, Answer) for a in subject.answers(u).values()))
    yield next(suits, urns[0]), settings.replicates


COVERAGE = Law("urn-coverage", covers, _studies)
