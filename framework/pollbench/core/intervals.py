"""95% intervals for a proportion."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Z95 = 1.959963984540054


def wilson(share: NDArray[Any], n: float | NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
    """Wilson's score interval for a `share` of `n` people. It keeps its width at 0 and 1."""
    pull = Z95**2 / n
    centre = (share + pull / 2) / (1 + pull)
    half = Z95 * np.sqrt(share * (1 - share) / n + pull / (4 * n)) / (1 + pull)
    return centre - half, centre + half


def least_se(n: float | NDArray[Any]) -> NDArray[Any]:
    """The smallest se that `n` respondents can vouch for, about 1.4 / n.

    A sample that shows no variation may have missed some. This is the binomial se at the middle of
    the Wilson interval of a unanimous one.
    """
    share = Z95**2 / 2 / (n + Z95**2)
    return np.asarray(np.sqrt(share * (1 - share) / n))


def normal_interval(
    shares: NDArray[Any], se: NDArray[Any], n: float | NDArray[Any]
) -> tuple[NDArray[Any], NDArray[Any]]:
    """`shares` ± 1.96 `se`, or Wilson's interval for an uncertain share of 0 or 1 among `n`."""
    lower, upper = shares - Z95 * se, shares + Z95 * se
    flat = (se > 0) & (shares * (1 - shares) < 1e-9)
    if not flat.any():
        return lower, upper
    low, high = wilson(shares.clip(0, 1), n)
    return np.where(flat, low, lower), np.where(flat, high, upper)


def count_covariance(shares: NDArray[Any]) -> NDArray[Any]:
    """The covariance of one person's answer, given each answer's share."""
    return np.asarray(np.diag(shares) - np.outer(shares, shares))


def quantiles(draws: NDArray[Any], *levels: float) -> NDArray[Any]:
    """A row for each of the `levels`, as `np.quantile` gives along the first axis of `draws`.

    Sorting takes a fraction of the time that its selection does.
    """
    ordered, places = np.sort(draws, axis=0), np.array(levels) * (len(draws) - 1)
    below = places.astype(np.intp)
    low, high = ordered[below], ordered[np.minimum(below + 1, len(draws) - 1)]
    return np.asarray(low + ((high - low).T * (places - below)).T)
