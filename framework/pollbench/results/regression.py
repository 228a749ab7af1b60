"""A least-squares line with its 95% intervals."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from pollbench.core.table import Floats
from pollbench.results.uncertainty import FEWEST_UNITS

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


def fit_line(x: ArrayLike, y: ArrayLike, clusters: ArrayLike = ()) -> LineFit:
    """Regress y on x. Intervals allow for errors shared within a cluster, and two give none."""
    x, y = np.asarray(x, dtype=float), np.asarray(y, dtype=float)
    if len(x) < FEWEST_POINTS or not varies(x):
        return LineFit()
    # Imported here, since it takes most of a second to load.
    from statsmodels.regression.linear_model import OLS

    # A trait may be on any scale, so x is standardised, and the line is converted back below.
    model = OLS(y, np.column_stack([np.ones(len(x)), (x - x.mean()) / x.std()]), hasconst=True)
    names, groups = np.unique(clusters, return_inverse=True)
    if len(names) > 1:
        fit = model.fit(cov_type="cluster", cov_kwds={"groups": groups}, use_t=True)
    else:
        fit = model.fit()
    line = fit.t_test(np.array([[1, -x.mean() / x.std()], [0, 1 / x.std()]]))
    ends = np.full((2, 2), np.nan) if 1 < len(names) < FEWEST_UNITS else line.conf_int()
    intercept, slope = np.column_stack([line.effect, ends]).tolist()
    correlation = np.clip(fit.params[1] / y.std(), -1, 1) if varies(y) else np.nan
    return LineFit._make([*intercept, *slope, float(correlation)])
