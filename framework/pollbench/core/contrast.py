"""One option's share less another's."""

from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from pollbench.core.answer import Answer
from pollbench.core.intervals import Z95


class Contrast(NamedTuple):
    """A lead with its 95% interval, and the `probability` that it is above zero."""

    estimate: float
    lower: float = np.nan
    upper: float = np.nan
    se: float = np.nan
    probability: float = np.nan


def contrast(answer: Answer, first: int, second: int) -> Contrast:
    """The lead in an `answer` of the option at place `first` over the one at `second`.

    Each end is built from the ends of the two shares' own intervals (Zou and Donner, 2008), so a
    skewed interval keeps its lean. An answer with no interval gives the estimate alone.
    """
    shares, lead = answer.shares, float(answer.shares[first] - answer.shares[second])
    if answer.se is None or answer.lower is None or answer.upper is None:
        return Contrast(lead)
    product = answer.se[first] * answer.se[second]
    correlation = answer.full_covariance()[first, second] / (product or 1)

    def combined(a: float, b: float) -> float:
        return float(np.sqrt(max(a * a + b * b - 2 * correlation * a * b, 0)))

    below, above = shares - answer.lower, answer.upper - shares
    down, up = combined(below[first], above[second]), combined(above[first], below[second])
    if answer.draws is not None:
        gaps = answer.draws[:, first] - answer.draws[:, second]
        probability = float(np.mean(np.sign(gaps) + 1) / 2)
    else:
        probability = NormalDist().cdf(Z95 * lead / max(down if lead > 0 else up, 1e-300))
    se = combined(answer.se[first], answer.se[second])
    return Contrast(lead, max(lead - down, -1), min(lead + up, 1), se, probability)
