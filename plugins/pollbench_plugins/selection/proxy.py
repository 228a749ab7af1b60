"""The covariates of a poll and its population, in the terms that MUBP's proxy is built from."""

import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.random import Generator

from pollbench import DesignMatrix, Floats, Population, Records, Reference, Table
from pollbench_plugins.selection.counts import Counts, worth
from pollbench_plugins.selection.probit import Probit


@dataclass(frozen=True)
class ProxyTerms:
    """The poll's cells and the population's moments, in the columns of a `DesignMatrix`.

    The moments have a row for each replicate of the source, or one row.
    """

    cells: Floats
    polled: Counts
    means: Floats
    covariances: Floats

    @classmethod
    def of(
        cls, cells: Table, polled: Counts, population: Population, rng: Generator | None = None
    ) -> Self:
        """Given `rng`, the moments of a source that is a survey are redrawn."""
        design = DesignMatrix(cells, polled.sizes)
        mean, covariance = design.moments(population)
        if rng is not None and isinstance(population, Records):
            survey = Reference.of(population)
            return cls(design.x, polled, *survey.redrawn_moments(design.of(survey.cells), rng))
        return cls(design.x, polled, mean[None], covariance[None])

    @property
    def redrawn(self) -> bool:
        return len(self.means) > 1

    def exact(self) -> Self:
        """The terms with the mean of the source's replicates as its moments."""
        means, covariances = (m.mean(axis=0, keepdims=True) for m in (self.means, self.covariances))
        return replace(self, means=means, covariances=covariances)

    def probit(self, yes: Counts) -> Probit:
        """The regression of one option against the rest, given its count in each cell."""
        design = np.column_stack([np.ones(len(self.cells)), self.cells])
        no = self.polled - yes
        sizes = np.concatenate([yes.sizes, no.sizes]) * worth(yes, no)
        signs = np.repeat([1.0, -1.0], len(self.cells))
        return Probit(np.vstack([design, design])[sizes > 0], signs[sizes > 0], sizes[sizes > 0])

    def polled_variance(self, slopes: Floats) -> Floats:
        """The proxy's variance in the poll, for each row of slopes."""
        sizes = self.polled.sizes
        covariance = (self.cells.T * sizes) @ self.cells / sizes.sum()
        return np.asarray(np.einsum("ij,ij->i", slopes @ covariance, slopes))

    def moments(self, slopes: Floats) -> tuple[Floats, Floats]:
        """The proxy's mean and variance in the population, for each row of slopes.

        The rows take the replicates in turn.
        """
        replicates, terms = self.means.shape
        rounds = math.ceil(len(slopes) / replicates)
        turns = np.resize(slopes, (rounds, replicates, terms)).swapaxes(0, 1)
        means = np.einsum("rti,ri->tr", turns, self.means)
        variances = np.einsum("rti,rti->tr", turns @ self.covariances, turns)
        return means.ravel()[: len(slopes)], variances.ravel()[: len(slopes)]
