"""Steps that estimators of respondents share."""

from collections.abc import Iterable
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from pollbench import Z95, Floats, wilson

LEFT_OUT = "left_out_for_missing_covariate"


def linearised_se(weights: Floats, residuals: Floats) -> Floats:
    """The standard error of a weighted mean, from each respondent's residuals."""
    influence = residuals * (weights / weights.sum())[:, None]
    return np.asarray(np.sqrt(len(weights) * influence.var(axis=0, ddof=1)))


def effective_n(weights: Floats) -> float:
    """Kish's effective sample size."""
    return float(weights.sum() ** 2 / (weights @ weights))


def weight_diagnostics(weights: Floats, n: float) -> dict[str, float]:
    """The effective n behind the shares, and the range of the weights once they average 1."""
    low, high = weights.min() / weights.mean(), weights.max() / weights.mean()
    return {"effective_n": n, "min_weight": low, "max_weight": high}


def for_every_interview(weights: Floats, kept: NDArray[np.bool_]) -> Floats:
    """The weights of the interviews that were kept, with NaN for the others."""
    spread = np.full(len(kept), np.nan)
    spread[kept] = weights
    return spread


def least_se(n: float | Floats) -> Floats:
    """The smallest se that n respondents can vouch for, about 1.4 / n.

    A sample that shows no variation may have missed some. This is the binomial se at the middle of
    the Wilson interval of a unanimous one.
    """
    share = Z95**2 / 2 / (n + Z95**2)
    return np.asarray(np.sqrt(share * (1 - share) / n))


def normal_interval(shares: Floats, se: Floats, n: float) -> tuple[Floats, Floats]:
    """Shares ± 1.96 se, or Wilson's interval for an uncertain share of 0 or 1."""
    low, high = wilson(shares.clip(0, 1), n)
    flat = (se > 0) & (shares * (1 - shares) < 1e-9)
    return np.where(flat, low, shares - Z95 * se), np.where(flat, high, shares + Z95 * se)


def briefly(names: Iterable[str], total: int) -> str:
    """The first few of so many names, for a reason that has to fit on a line or two."""
    shown = list(islice(names, 3))
    return "; ".join(shown) + (f"; and {total - len(shown)} more" if total > len(shown) else "")
