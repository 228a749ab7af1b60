"""The laws that an estimator keeps only if it lists them in `claims`."""

import numpy as np

from pollbench.core.table import COUNT, Floats, Table
from pollbench.testing.comparison import ROUNDING
from pollbench.testing.estimator_under_test import EstimatorUnderTest, answered, on_sketches
from pollbench.testing.law import NothingToCheck, Violation
from pollbench.testing.sketch import Sketch

_SMALL, _LARGE = 150, 6000


def meets_margins(subject: EstimatorUnderTest, sketch: Sketch) -> None:
    task = subject.task(sketch)
    for area, answer in answered(subject.answers(sketch)).items():
        area_task = task.in_area(area)
        interviews = area_task.poll.interviews
        if answer.weights is None or np.shape(answer.weights) != (len(interviews),):
            raise Violation(f"in {area} it does not give a weight for each interview")
        weighted = interviews.assign(COUNT, np.nan_to_num(answer.weights))
        for margin in area_task.population.margins():
            for variable in margin.covariates:
                found, wanted = (level_shares(table, variable.name) for table in (weighted, margin))
                if not np.allclose(found, wanted, rtol=0, atol=ROUNDING):
                    raise Violation(
                        f"in {area} the weights put {variable.name} at {found.round(6).tolist()}, "
                        f"and the population has {wanted.round(6).tolist()}"
                    )


def level_shares(table: Table, name: str) -> Floats:
    """The part of the table's `count` in each level of a variable."""
    table = table.take(table.known(name))
    totals = np.bincount(table[name], table["count"], len(table.variables[name].levels))
    return np.asarray(totals / (totals.sum() or 1))


def leaves_representative_poll(subject: EstimatorUnderTest, sketch: Sketch) -> None:
    ((area, answer),) = answered(subject.answers(sketch)).items()
    (poll,) = subject.task(sketch).polls
    other = answered(subject.answers(sketch, seed=1))[area]
    # A sampler, whose answer moves with the seed, is allowed a gap for its prior and its noise.
    exact = np.array_equal(answer.shares, other.shares)
    if np.abs(answer.shares - poll.shares()).max() > (ROUNDING if exact else poll.se().max() / 3):
        raise Violation(
            f"a poll that matches its population has the shares {poll.shares().round(6).tolist()}, "
            f"but the estimate is {answer.shares.round(6).tolist()}"
        )


def narrows_with_n(subject: EstimatorUnderTest, sketch: Sketch) -> None:
    small, large = _widths(subject, sketch), _widths(subject, sketch.but(sizes=(_LARGE,)))
    for area in (area for area in small if area in large):
        wide, narrow = small[area], large[area]
        if narrow > wide - ROUNDING:
            raise Violation(
                f"the interval in {area} is {wide:.4f} wide with {_SMALL} respondents, "
                f"and {narrow:.4f} with {_LARGE}"
            )


def _widths(subject: EstimatorUnderTest, sketch: Sketch) -> dict[str, float]:
    widths = {
        area: float(np.mean(answer.upper - answer.lower))
        for area, answer in answered(subject.answers(sketch)).items()
        if answer.lower is not None and answer.upper is not None
    }
    if not widths:
        raise NothingToCheck("it gives no interval")
    return widths


def absent_gets_zero(subject: EstimatorUnderTest, sketch: Sketch) -> None:
    ((area, (option,)),) = sketch.task().absent.items()
    answer = answered({area: subject.answers(sketch)[area]})[area]
    if most := (answer.shares if answer.upper is None else answer.upper)[-1]:
        raise Violation(f"{option} does not stand in {area}, but is given up to {most:.3g}")


def doubts_unanimous_poll(subject: EstimatorUnderTest, sketch: Sketch) -> None:
    for area, answer in answered(subject.answers(sketch)).items():
        if answer.lower is None:
            raise NothingToCheck("it gives no interval")
        if answer.lower[0] > 1 - ROUNDING:
            raise Violation(f"a unanimous poll leaves it certain of the result in {area}")


# The population is the poll's own, since doubt about an adjustment need not shrink with n.
_ALIKE = {"sample": "representative", "absent_option": False, "weights": "none"}
CLAIMS = (
    on_sketches("meets-margins", meets_margins),
    on_sketches(
        "leaves-representative-poll",
        leaves_representative_poll,
        **_ALIKE,
        **dict.fromkeys(["nation", "non_voters", "missing_values", "unanimous"], False),
        areas=1,
        sizes=(600,),
    ),
    on_sketches(
        "narrows-with-n",
        narrows_with_n,
        **_ALIKE | {"weights": "mild"},
        sizes=(_SMALL,),
        unanimous=False,
        unpolled_area=False,
    ),
    on_sketches("absent-gets-zero", absent_gets_zero, absent_option=True, options=3),
    on_sketches(
        "doubts-unanimous-poll", doubts_unanimous_poll, unanimous=True, absent_option=False
    ),
)
