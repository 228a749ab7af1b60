"""A least-squares line with its 95% intervals."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import stdtrit

from pollbench.core.table import Floats

FEWEST_POINTS = 3


class LineFit(NamedTuple):
    """NaN stands for a figure that the points do not determine."""

    intercept: float = np.nan
    intercept_lower: float = np.nan
    intercept_upper: float = np.nan
    slope: float = np.nan
    slope_lower: float = np.nan
    slope_upper: float = np.nan
    correlation: float = np.nan


def varies(values: Floats) -> bool:
    """Whether values differ by more than rounding."""
    return bool(np.ptp(values) > 1e-12 * np.abs(values).max())


def fit_line(x: ArrayLike, y: ArrayLike, clusters: ArrayLike) -> LineFit:
    """Regress y on x. Given several clusters, the intervals allow for errors shared within one."""
    x, y = np.asarray(x, dtype=float), np.asarray(y, dtype=float)
    if len(x) < FEWEST_POINTS or not varies(x):
        return LineFit()
    # A trait may be on any scale, so x is standardised, and the line is converted back below.
    n = len(x)
    design = np.column_stack([np.ones(n), (x - x.mean()) / x.std()])
    fit = y @ design / n
    residuals = y - design @ fit
    back = np.array([[1, -x.mean() / x.std()], [0, 1 / x.std()]])
    groups = np.unique(clusters, return_inverse=True)[1]
    if freedom := groups.max():
        # The sandwich, with Stata's correction for few clusters.
        sums = back @ [np.bincount(groups, column * residuals) for column in design.T] / n
        variances = (sums**2).sum(axis=1) * (freedom + 1) / freedom * (n - 1) / (n - 2)
    else:
        freedom = n - 2
        variances = (back**2).sum(axis=1) * (residuals @ residuals) / freedom / n
    line, half = back @ fit, stdtrit(freedom, 0.975) * np.sqrt(variances)
    intercept, slope = np.column_stack([line, line - half, line + half]).tolist()
    correlation = np.clip(fit[1] / y.std(), -1, 1) if varies(y) else np.nan
    return LineFit._make([*intercept, *slope, float(correlation)])
