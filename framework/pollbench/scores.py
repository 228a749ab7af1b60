"""The scores of one estimate. They work on numbers or arrays; NaN stands for no interval."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from pollbench.core.intervals import Z95

Scores = NDArray[Any]
_TIE = 1e-12


def pbr(estimate: ArrayLike, unweighted: ArrayLike, truth: ArrayLike) -> Scores:
    """The proportion of bias removed: how far `estimate` has moved from `unweighted` to `truth`.

    1 is perfect, and above 1 overshoots. It is NaN where the unweighted share had no bias.
    """
    bias = np.subtract(truth, unweighted)
    return np.asarray(np.subtract(estimate, unweighted) / np.where(bias == 0, np.nan, bias))


def pseudo_rmse(estimate: ArrayLike, se: ArrayLike, truth: ArrayLike) -> Scores:
    """The root of the squared error of `estimate` from `truth`, plus the square of its `se`."""
    return np.asarray(np.hypot(np.subtract(estimate, truth), se))


def extra_variance(estimate: ArrayLike, se: ArrayLike, truth: ArrayLike) -> Scores:
    """The squared error of `estimate` that its `se` leaves out, as at a `truth` of one half.

    It may be negative, so that an honest se averages 0. It is NaN where the truth is 0 or 1.
    """
    scale = 4 * np.multiply(truth, np.subtract(1, truth))
    excess = np.square(np.subtract(estimate, truth)) - np.square(se)
    return np.asarray(excess / np.where(scale > _TIE, scale, np.nan))


def covered(lower: ArrayLike, upper: ArrayLike, truth: ArrayLike) -> Scores:
    """1 where the interval from `lower` to `upper` holds `truth`, else 0. NaN without one."""
    return np.where(
        np.isnan(lower), np.nan, np.less_equal(lower, truth) & np.less_equal(truth, upper)
    )


def interval_score(
    estimate: ArrayLike, lower: ArrayLike, upper: ArrayLike, truth: ArrayLike
) -> Scores:
    """The weighted interval score against `truth`, on the scale of absolute error.

    `lower` and `upper` are the 95% interval of `estimate`. Without them the score is the absolute
    error. A smaller score is better.
    """
    error = np.abs(np.subtract(estimate, truth))
    outside = np.maximum(np.subtract(lower, truth), 0) + np.maximum(np.subtract(truth, upper), 0)
    interval = np.subtract(upper, lower) + 40 * outside
    return np.where(np.isnan(lower), error, (error / 2 + 0.025 * interval) / 1.5)


def crps(draws: ArrayLike, truth: ArrayLike) -> Scores:
    """The continuous ranked probability score of `draws`, on their first axis, against `truth`.

    It is the absolute error if the draws all agree. It does not depend on how many there are.
    """
    ordered = np.sort(np.transpose(draws) - np.expand_dims(np.transpose(truth), -1))
    count = ordered.shape[-1]
    spread = ordered @ (2 * np.arange(count) - count + 1) / (count * (count - 1))
    return np.asarray(np.abs(ordered).mean(axis=-1) - spread).T


def truth_quantile(draws: ArrayLike, truth: ArrayLike) -> Scores:
    """The share of the `draws` that are below `truth`, with ties counting half."""
    return np.asarray((np.sign(np.subtract(truth, draws)).mean(axis=0) + 1) / 2)


def brier(chances: ArrayLike, truth: ArrayLike) -> float:
    """Half the squared error of each option's `chances` of winning, given its share in `truth`.

    It runs from 0 to 1, and with two options is the usual squared error of either's chance.
    """
    return float(np.sum(np.square(chances - winners(truth))) / 2)


def winners(values: ArrayLike) -> Scores:
    """1 for the largest of `values` along the last axis, and 0 for the rest. Ties split the 1."""
    # Options are few and draws are many, and NumPy is quick only along a long last axis.
    options = np.ascontiguousarray(np.transpose(values))
    best = options >= options.max(axis=0) - _TIE
    return np.asarray(best / best.sum(axis=0)).T


def called(estimate: ArrayLike, truth: ArrayLike) -> float:
    """1 if the option that leads in `estimate` wins in `truth`, else 0. Both are one area's shares.

    If k options tie for the lead and one of them won, it is 1/k.
    """
    return float(winners(estimate) @ (winners(truth) > 0))


def scored(rows: pd.DataFrame) -> pd.DataFrame:
    """A copy of `rows` with the columns pbr, pbr_unstable, pseudo_rmse, covered and score added.

    It needs the columns estimate, lower, upper, se, truth, unweighted and unweighted_se. With
    truth_se too, each side of an interval grows by that margin, in quadrature, for `covered`.
    """
    estimate, lower, upper, truth = (rows[c] for c in ("estimate", "lower", "upper", "truth"))
    doubt = Z95 * np.asarray(rows.get("truth_se", 0))
    least = np.where(doubt > 0, estimate - np.hypot(estimate - lower, doubt), lower)
    most = np.where(doubt > 0, estimate + np.hypot(upper - estimate, doubt), upper)
    return rows.assign(
        pbr=pbr(estimate, rows["unweighted"], truth),
        pbr_unstable=(rows["unweighted"] - truth).abs() < rows["unweighted_se"],
        pseudo_rmse=pseudo_rmse(estimate, rows["se"], truth),
        covered=covered(least, most, truth),
        score=interval_score(estimate, lower, upper, truth),
    )
