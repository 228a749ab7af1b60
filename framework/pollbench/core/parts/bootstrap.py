"""The Bayesian bootstrap, of a source's records and of a poll's interviews."""

import numpy as np
from numpy.random import Generator

from pollbench.core.sampling import Sampling
from pollbench.core.table import Floats, Ints, Table

# A bootstrap reads about this many numbers. Only a large survey, whose error is small, runs short.
_EFFORT = 4_000_000
_FEWEST_REPLICATES, _MOST_REPLICATES = 50, 500
# A stratum of two clusters needs a gamma of shape 0. This one leaves its variance 4% short.
_LEAST_SHAPE = 0.02


def replicates_for(numbers: int) -> int:
    """How many replicates to draw, where each reads so many numbers."""
    return int(np.clip(_EFFORT // numbers, _FEWEST_REPLICATES, _MOST_REPLICATES))


def redrawn(totals: Floats, squares: Floats, replicates: int, rng: Generator) -> Floats:
    """A Bayesian bootstrap of the cells' `totals` of weight, shaped (replicate, cell).

    Each record's weight is multiplied by an exponential. A cell's sum of these is drawn as one
    gamma with its mean and variance, which is exact where the weights are equal.
    """
    scale = np.maximum(squares / totals, 1e-300)
    return rng.gamma(totals / scale, scale, (replicates, len(scale)))


def multipliers(interviews: Table, replicates: int, rng: Generator) -> Floats:
    """What each replicate multiplies each interview's weight by. A cluster moves as one."""
    sampling = Sampling(interviews)
    if sampling.simple:
        ones = np.ones(len(interviews))
        return redrawn(ones, ones, replicates, rng)
    clusters, strata = sampling.units()
    order = np.argsort(strata, kind="stable")
    strata = strata[order]
    sizes = np.bincount(strata)[strata]
    # This shape gives a total the variance that `Sampling` does, even with few clusters.
    shapes = np.where(sizes > 1, np.maximum(1 - 2 / sizes, _LEAST_SHAPE), 1)
    drawn = redrawn(np.ones(len(sizes)), 1 / shapes, replicates, rng)
    drawn *= np.where(sizes > 1, sizes / by_stratum(drawn, strata), 1)
    return drawn[:, np.argsort(order)[clusters]]


def by_stratum(values: Floats, strata: Ints) -> Floats:
    """For each row, the total of its stratum. Rows are on the last axis, with strata in order."""
    starts = np.searchsorted(strata, np.arange(strata[-1] + 1))
    return np.asarray(np.add.reduceat(values, starts, axis=-1)[..., strata])
