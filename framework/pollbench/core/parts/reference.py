"""A source's records and weights, and the sampling error of a source that is itself a survey.

A survey's records are taken as independent draws within strata of fixed size, weighted as given.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.random import Generator

from pollbench.core.errors import NotApplicable
from pollbench.core.parts.bootstrap import by_stratum, redrawn, replicates_for
from pollbench.core.population import Population, Records
from pollbench.core.table import COUNT, Floats, Ints, Table, Variable


def cell_squares(population: Population) -> Floats | None:
    """The sum of squared weights in each of a survey's `cells`, or None if it is exact."""
    if not isinstance(population, Records):
        return None
    records = population.records().take(population.records().complete())
    _, place = records.distinct(["area", *(v.name for v in population.variables)])
    return np.bincount(place, records["count"] ** 2).astype(float)


@dataclass(frozen=True)
class Reference:
    """One area's population as weighted rows. Records that are alike share a row.

    `cells` has the covariates and `count`, and `shares` is each row's weight, adding up to 1.
    It is `exact` if no sampling error is carried.
    """

    cells: Table
    shares: Floats
    exact: bool
    # Each row's stratum and sum of squared weights, and each stratum's number of records.
    _strata: Ints
    _squares: Floats
    _records: Ints

    @classmethod
    def of(cls, population: Population, sampling_error: bool = True) -> Self:
        """The rows of one area's `population`. Raises `NotApplicable` if it has no joint table.

        Without `sampling_error`, a survey is taken to be exact.
        """
        if not (sampling_error and isinstance(population, Records)):
            cells = population.cells()
            shares, strata = cells["count"] / cells["count"].sum(), np.zeros(len(cells), np.intp)
            return cls(cells, shares, True, strata, 0 * shares, np.array([len(cells)]))
        complete = population.records().complete()
        table, strata = population.records().take(complete), population.strata()[complete]
        # A stratum of one record shows no variation, so all such strata are taken as one.
        strata = np.where(np.bincount(strata)[strata] > 1, strata, -1)
        _, strata, records = np.unique(strata, return_inverse=True, return_counts=True)
        table = table.assign(Variable("area", tuple(map(str, range(len(records))))), strata)
        cells, place = table.distinct(["area", *(v.name for v in population.variables)])
        weights = table["count"] / table["count"].sum()
        shares, squares = (np.bincount(place, w).astype(float) for w in (weights, weights**2))
        return cls(cells.assign(COUNT, shares), shares, False, cells["area"], squares, records)

    def covariance_of_means(self, values: Floats) -> Floats:
        """The linearised covariance of the weighted means of `values`, which have a row a cell."""
        gaps = values.T - self._by_stratum(values.T * self.shares) / self._by_stratum(self.shares)
        correction = self._records / np.maximum(self._records - 1, 1)
        return np.asarray((gaps * self._squares * correction[self._strata]) @ gaps.T)

    def redrawn_moments(self, terms: Floats, rng: Generator) -> tuple[Floats, Floats]:
        """A Bayesian bootstrap, by `rng`, of the mean and covariance of `terms`, a row a cell.

        Each has a leading axis of replicates. An `exact` reference has none to draw.
        """
        if self.exact:
            raise NotApplicable("needs a source that is a survey")
        shares = redrawn(self.shares, self._squares, replicates_for(terms.size), rng)
        shares *= self._by_stratum(self.shares) / self._by_stratum(shares)
        mean = self.shares @ terms
        terms = terms - mean
        shifts = shares @ terms
        covariances = np.array([(terms.T * weights) @ terms for weights in shares])
        covariances -= shifts[:, :, None] * shifts[:, None, :]
        # Centred, so that the luck of a few hundred replicates does not move the estimate.
        return mean + shifts - shifts.mean(axis=0), covariances

    def _by_stratum(self, values: Floats) -> Floats:
        return by_stratum(values, self._strata)
