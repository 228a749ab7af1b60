"""The sampling error of a source that is itself a survey.

Its records are taken as independent draws within strata of fixed size, with weights as given.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from pollbench import Floats, Population, Records, Table, Variable

# A bootstrap reads about this many numbers. Only a large survey, whose error is small, runs short.
_EFFORT = 4_000_000
_FEWEST_REPLICATES, _MOST_REPLICATES = 50, 500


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


def cell_squares(population: Population) -> Floats | None:
    """The sum of squared weights in each of a survey's `cells`, or None if it is exact."""
    if not isinstance(population, Records):
        return None
    records = population.records().take(population.records().complete())
    _, place = records.distinct(["area", *(v.name for v in population.variables)])
    return np.bincount(place, records["count"] ** 2).astype(float)


@dataclass(frozen=True)
class Survey:
    """One area's records, as a row for each cell of each stratum, with the strata in order.

    `shares` and `squares` add up each row's weights and squared weights. `records` counts each
    stratum's records.
    """

    cells: Table
    strata: NDArray[np.intp]
    shares: Floats
    squares: Floats
    records: NDArray[np.intp]

    @classmethod
    def of(cls, population: Population) -> Self | None:
        """The survey behind a population, or None if the population is exact."""
        if not isinstance(population, Records):
            return None
        complete = population.records().complete()
        table, strata = population.records().take(complete), population.strata()[complete]
        # A stratum of one record shows no variation, so all such strata are taken as one.
        strata = np.where(np.bincount(strata)[strata] > 1, strata, -1)
        _, strata, records = np.unique(strata, return_inverse=True, return_counts=True)
        table = table.assign(Variable("area", tuple(map(str, range(len(records))))), strata)
        cells, place = table.distinct(["area", *(v.name for v in population.variables)])
        weights = table["count"] / table["count"].sum()
        shares, squares = (np.bincount(place, w).astype(float) for w in (weights, weights**2))
        return cls(cells, cells["area"], shares, squares, records)

    def covariance_of_means(self, values: Floats) -> Floats:
        """The linearised covariance of the columns' weighted means, given a row a cell."""
        gaps = values.T - self._by_stratum(values.T * self.shares) / self._by_stratum(self.shares)
        correction = self.records / np.maximum(self.records - 1, 1)
        return np.asarray((gaps * self.squares * correction[self.strata]) @ gaps.T)

    def redrawn_moments(self, terms: Floats, rng: Generator) -> tuple[Floats, Floats]:
        """A Bayesian bootstrap of the mean and covariance of the columns, given a row a cell."""
        shares = redrawn(self.shares, self.squares, replicates_for(terms.size), rng)
        shares *= self._by_stratum(self.shares) / self._by_stratum(shares)
        mean = self.shares @ terms
        terms = terms - mean
        shifts = shares @ terms
        covariances = np.array([(terms.T * weights) @ terms for weights in shares])
        covariances -= shifts[:, :, None] * shifts[:, None, :]
        # Centred, so that the luck of a few hundred replicates does not move the estimate.
        return mean + shifts - shifts.mean(axis=0), covariances

    def _by_stratum(self, values: Floats) -> Floats:
        """For each row, the total of its stratum. Rows are on the last axis."""
        starts = np.searchsorted(self.strata, np.arange(len(self.records)))
        return np.asarray(np.add.reduceat(values, starts, axis=-1)[..., self.strata])
