"""The covariates of a poll and its population, in the terms that MUBP's proxy is built from."""

import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.random import Generator

from pollbench import Floats, NotApplicable, Population, Table
from pollbench_plugins.selection.probit import Probit
from pollbench_plugins.weighting.respondents import briefly
from pollbench_plugins.weighting.source_error import Survey


@dataclass(frozen=True)
class ProxyTerms:
    """The poll's cells and the population's moments, centred on the poll and of full rank.

    They are a rotation of the indicators of every level, so a prior on their slopes favours no
    level as the baseline. The moments have a row for each replicate of the source, or one row.
    """

    cells: Floats
    sizes: Floats
    means: Floats
    covariances: Floats

    @classmethod
    def of(
        cls, cells: Table, sizes: Floats, population: Population, rng: Generator | None = None
    ) -> Self:
        """Given `rng`, the moments of a source that is a survey are redrawn."""
        mean, covariance = population.moments()
        terms, shares = cells.indicators(), sizes / sizes.sum()
        names = np.array([term for variable in cells.covariates for term in variable.terms])
        numeric = np.array([not v.levels for v in cells.covariates for _ in v.terms])
        if (empty := ~numeric & ~terms.any(axis=0) & (mean > 1e-12)).any():
            raise NotApplicable(f"no respondent has {briefly(names[empty], int(empty.sum()))}")
        centre = shares @ terms
        spread = np.sqrt(shares @ (terms - centre) ** 2)
        scale = np.where(numeric & (np.ptp(terms, axis=0) > 0), spread, 1)
        terms, mean = (terms - centre) / scale, (mean - centre) / scale
        covariance = covariance / np.outer(scale, scale)

        variances, axes = np.linalg.eigh((terms.T * shares) @ terms)
        seen, unseen = axes[:, variances > 1e-10], axes[:, variances <= 1e-10]
        if not seen.size:
            raise NotApplicable("the covariates do not vary in the poll")
        # Published moments are rounded, so their levels need not add up exactly.
        if np.trace(unseen.T @ (covariance + np.outer(mean, mean)) @ unseen) > 1e-4:
            raise NotApplicable("the poll cannot separate covariates that differ in the population")
        if rng is not None and (survey := Survey.of(population)):
            theirs = (survey.cells.indicators() - centre) / scale @ seen
            return cls(terms @ seen, sizes, *survey.redrawn_moments(theirs, rng))
        return cls(terms @ seen, sizes, (mean @ seen)[None], (seen.T @ covariance @ seen)[None])

    @property
    def redrawn(self) -> bool:
        return len(self.means) > 1

    def exact(self) -> Self:
        """The terms with the mean of the source's replicates as its moments."""
        means, covariances = (m.mean(axis=0, keepdims=True) for m in (self.means, self.covariances))
        return replace(self, means=means, covariances=covariances)

    def probit(self, yes: Floats) -> Probit:
        """The regression of one option against the rest, given its count in each cell."""
        design = np.column_stack([np.ones(len(self.cells)), self.cells])
        sizes, signs = np.concatenate([yes, self.sizes - yes]), np.repeat([1.0, -1.0], len(yes))
        return Probit(np.vstack([design, design])[sizes > 0], signs[sizes > 0], sizes[sizes > 0])

    def polled_variance(self, slopes: Floats) -> Floats:
        """The proxy's variance in the poll, for each row of slopes."""
        covariance = (self.cells.T * self.sizes) @ self.cells / self.sizes.sum()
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
