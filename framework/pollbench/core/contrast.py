"""One option's share less another's."""

from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from pollbench.core.answer import Answer
from pollbench.core.intervals import Z95
from pollbench.core.table import Floats

_normal_cdf = np.frompyfunc(NormalDist().cdf, 1, 1)


class Contrast(NamedTuple):
    """A lead with its 95% interval, and the `probability` that it is above zero."""

    estimate: float
    lower: float = np.nan
    upper: float = np.nan
    se: float = np.nan
    probability: float = np.nan


class Ends(NamedTuple):
    """Any number of shares, each with its interval."""

    estimate: Floats
    lower: Floats
    upper: Floats
    se: Floats


def contrast(answer: Answer, first: int, second: int) -> Contrast:
    """The lead in an `answer` of the option at place `first` over the one at `second`.

    Each end is built from the ends of the two shares' own intervals (Zou and Donner, 2008), so a
    skewed interval keeps its lean. An answer with no interval gives the estimate alone.
    """
    if answer.se is None or answer.lower is None or answer.upper is None:
        return Contrast(float(answer.shares[first] - answer.shares[second]))
    product = answer.se[first] * answer.se[second]
    correlation = answer.full_covariance()[first, second] / (product or 1)
    figures = np.array([answer.shares, answer.lower, answer.upper, answer.se])
    lead = leads(Ends(*figures[:, first]), Ends(*figures[:, second]), correlation)
    if answer.draws is not None:
        gaps = answer.draws[:, first] - answer.draws[:, second]
        lead["probability"] = np.mean(np.sign(gaps) + 1) / 2
    return Contrast(**{name: float(value) for name, value in lead.items()})


def leads(first: Ends, second: Ends, correlation: Floats) -> dict[str, Floats]:
    """The fields of `Contrast`, for any number of pairs of shares."""

    def combined(a: Floats, b: Floats) -> Floats:
        return np.asarray(np.sqrt(np.maximum(a * a + b * b - 2 * correlation * a * b, 0)))

    lead = first.estimate - second.estimate
    down = combined(first.estimate - first.lower, second.upper - second.estimate)
    up = combined(first.upper - first.estimate, second.estimate - second.lower)
    toward_zero = np.maximum(np.where(lead > 0, down, up), 1e-300)
    return {
        "estimate": lead,
        "lower": np.maximum(lead - down, -1),
        "upper": np.minimum(lead + up, 1),
        "se": combined(first.se, second.se),
        "probability": np.asarray(_normal_cdf(Z95 * lead / toward_zero), float),
    }
