"""Studies, in which an estimator answers many draws of one urn."""

from collections.abc import Callable, Iterator, Sequence

from pollbench.core.answer import Answer, answered_areas
from pollbench.core.errors import NotApplicable, Unanswered
from pollbench.testing.estimator_under_test import EstimatorUnderTest
from pollbench.testing.law import CheckSettings, Law, NothingToCheck
from pollbench.testing.sketch import Sketch
from pollbench.testing.world import NATION

# The chance that a study fails an estimator which keeps its law.
FALSE_ALARM = 0.001
# Large enough that the rarest cell of a selected sample is seldom empty.
_LARGE = 5000
_ONE = Sketch(sample="random", sizes=(800,) * 2, weights="mild", covariates=("sex", "age"))
_MANY = _ONE.but(areas=12, sizes=(800,), history=1, predictors=True)
RANDOM = (
    _ONE,
    _MANY,
    _ONE.but(population="records"),
    _ONE.but(covariates=("income",)),
    _ONE.but(sizes=(800,) * 10, history=3),
    _MANY.but(nation=True, options=3),
    _ONE.but(covariates=("sex", "past_vote"), history=1),
)
_ENLARGED = [u.but(sizes=(_LARGE,) * len(u.sizes)) for u in (_ONE.but(sizes=(1,)), *RANDOM)]
SELECTED = tuple(urn.but(sample="selected", weights="wide") for urn in _ENLARGED)
DESIGNED = tuple(urn.but(sample="designed") for urn in _ENLARGED)
# An urn, and the number of replicates.
Study = tuple[Sketch, int]


class Declined(NotApplicable):
    """The estimator refuses most of a study's replicates, and crashes on none."""


def in_study(
    name: str,
    test: Callable[[EstimatorUnderTest, Study], None],
    urns: Sequence[Sketch],
    *,
    replicates: int | None = None,
    applies: Callable[[EstimatorUnderTest], bool] = lambda _: False,
) -> Law[EstimatorUnderTest, Study]:
    """A law that is checked on the first of the `urns` that the estimator answers."""

    def studies(subject: EstimatorUnderTest, settings: CheckSettings) -> Iterator[Study]:
        seeded = [urn.but(seed=settings.seed * settings.replicates) for urn in urns]
        suits = (urn for urn in seeded if answered_areas(subject.answers(urn)))
        # Failing that the plainest, for the refusal.
        yield next(suits, seeded[0]), replicates or settings.replicates

    def excusing(subject: EstimatorUnderTest, study: Study) -> None:
        try:
            test(subject, study)
        except Declined as refusal:
            # To refuse so biased a poll is honest, unless it has claimed to put it right.
            if name in subject.estimator.claims:
                raise
            raise NothingToCheck(f"it refuses {study[0].sample} samples: {refusal}") from None

    return Law(name, excusing, studies, applies=applies)


def replicated(subject: EstimatorUnderTest, study: Study) -> dict[str, dict[Sketch, Answer]]:
    """The answers to the replicates, for each area that has them for half or more.

    The nation is left out, since its areas' biases cancel.
    """
    urn, replicates = study
    found: dict[str, dict[Sketch, Answer]] = {}
    missing = [Unanswered("skipped", "it answers only the nation")]
    for replicate in range(replicates):
        sketch = urn.but(replicate=replicate)
        for area, answer in subject.answers(sketch, replicate).items():
            if isinstance(answer, Unanswered):
                missing.append(answer)
            elif area != NATION:
                found.setdefault(area, {})[sketch] = answer
        if not found:
            # An urn is chosen by its first replicate, so no urn suits.
            break
    if most := {area: answers for area, answers in found.items() if 2 * len(answers) >= replicates}:
        return most
    if crashes := [outcome for outcome in missing if outcome.status == "failed"]:
        raise NotApplicable(crashes[0].reason)
    raise Declined(missing[-1].reason)
