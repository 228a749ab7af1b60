"""Whether a restated task gets the same estimate, to within the estimator's Monte Carlo error.

That error is measured by repeating seeds. More seeds shrink it, but leave a real gap as it is.
"""

import numpy as np
from scipy.special import stdtrit

from pollbench.core.answer import Answer, Answers
from pollbench.core.errors import Unanswered
from pollbench.core.table import Floats
from pollbench.testing.changes import Change
from pollbench.testing.estimator_under_test import EstimatorUnderTest, answered
from pollbench.testing.law import Violation
from pollbench.testing.sketch import Sketch
from pollbench.testing.world import OPTIONS

ROUNDING = 1e-6
_FIGURES = ("share", "lower bound", "upper bound", "se")
# How many seeds the task and its restatement have at each stage. The laws share the task's runs.
_STAGES = ((3, 1), (4, 2), (5, 4), (8, 8), (16, 16), (32, 32))
_ERRORS_ALLOWED = 4
# A gap that chance gives this seldom needs no more seeds.
_CERTAIN = 1e-8
# Noise may excuse no gap in a share that is over both one point and half its se.
_POINT, _OF_SE = 0.01, 0.5


def require_same(subject: EstimatorUnderTest, sketch: Sketch, change: Change) -> None:
    """Raise `Violation` if the change moves a share or an interval, or what is answered."""
    first = subject.answers(sketch)
    areas = answered(first)

    def restated(seed: int) -> Floats:
        found = subject.run(subject.task(sketch, change), seed)
        back = {area: found[change.label(area)] for area in first}
        figures = _figures(first, back, change.words)
        return figures[..., ::-1] if change.options else figures

    ours, theirs = [_figures(first, first, "")], [restated(0)]
    if np.abs(ours[0] - theirs[0]).max() <= ROUNDING:
        return
    widest = np.maximum(_POINT, _OF_SE * ours[0][:, -1].max(axis=1, keepdims=True))
    for m, n in _STAGES:
        ours += [
            _figures(first, subject.answers(sketch, seed), "with another seed")
            for seed in range(len(ours), m)
        ]
        # Other seeds than the task's, so that the two means are independent.
        theirs += [restated(-seed) for seed in range(len(theirs), n)]
        before, after = np.mean(ours, axis=0), np.mean(theirs, axis=0)
        squares = m * np.var(ours, axis=0) + n * np.var(theirs, axis=0)
        error = np.sqrt(squares / (m + n - 2) * (1 / m + 1 / n))
        gaps = (np.abs(before - after) - ROUNDING) / np.maximum(error, 1e-12)
        if gaps.max() <= _ERRORS_ALLOWED and (_ERRORS_ALLOWED * error[:, 0] <= widest).all():
            return
        if n > 2 and gaps.max() > stdtrit(m + n - 2, 1 - _CERTAIN):
            break
    if gaps.max() <= _ERRORS_ALLOWED:
        noise = np.std(ours + theirs, axis=0)[:, 0].max()
        raise Violation(f"the seed alone moves a share by {noise:.3f}, too much to check it")
    # Report a gap in a share if there is one, rather than in a bound.
    told = gaps[:, :1] if gaps[:, 0].max() > _ERRORS_ALLOWED else gaps
    at = area, figure, option = np.unravel_index(told.argmax(), told.shape)
    chance = f" (Monte Carlo error {error[at]:.2g})" if error[at] > ROUNDING else ""
    raise Violation(
        f"{OPTIONS[option]}'s {_FIGURES[figure]} in {list(areas)[area]} is {before[at]:.6f}, "
        f"but {after[at]:.6f} {change.words}{chance}"
    )


def _figures(first: Answers, answers: Answers, words: str) -> Floats:
    """The `_FIGURES`, shaped (area, figure, option), if `first` answers the same areas."""
    for area, answer in answers.items():
        if isinstance(answer, Answer) != isinstance(first[area], Answer):
            raise Violation(f"{area} is {_outcome(first[area])}, but {_outcome(answer)} {words}")
    parts = [(a.shares, a.lower, a.upper, a.se) for a in answered(answers).values()]
    return np.array([[np.zeros_like(row[0]) if v is None else v for v in row] for row in parts])


def _outcome(answer: Answer | Unanswered) -> str:
    return "answered" if isinstance(answer, Answer) else f"{answer.status} ({answer.reason})"
