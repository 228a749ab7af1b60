"""The covariates of a poll and of its population, in the same columns."""

from functools import cached_property

import numpy as np

from pollbench.core.errors import NotApplicable
from pollbench.core.population import Population
from pollbench.core.reasons import briefly
from pollbench.core.table import Floats, Table

# That is 1.6 GB, and a fit holds several copies.
_MOST_NUMBERS = 200_000_000


class DesignMatrix:
    """The covariates of a poll's `rows`, each of which has one of the `weights`.

    `terms` has an indicator for every level, and each number. Where one is not `known`, it is the
    mean of those who answered. `x` is the same centred on the poll, with numbers standardised, and
    rotated to full rank, so that a penalty on its slopes favours no level as the baseline.

    A population is refused if it has a level that the poll lacks, or differs in another way that
    the poll cannot see. For a `penalised` method it is not: a penalty puts the slope in any such
    direction at zero, so `x` needs no column for it.
    """

    def __init__(self, rows: Table, weights: Floats, *, penalised: bool = False) -> None:
        if not (variables := rows.covariates):
            raise NotApplicable("needs a covariate")
        self._penalised = penalised
        self._shares = weights / weights.sum()
        self._names = np.array([term for v in variables for term in v.terms])
        if len(rows) * len(self._names) > _MOST_NUMBERS:
            size = f"{len(rows):,} rows by {len(self._names):,} levels of the covariates"
            raise NotApplicable(f"{size} are too many to hold")
        self._numeric = np.array([not v.levels for v in variables for _ in v.terms])
        self.known = np.column_stack([rows.known(v.name) for v in variables for _ in v.terms])
        answered = weights @ self.known
        if not answered.all():
            names = [v.name for v in variables for _ in v.terms]
            raise NotApplicable(f"every respondent lacks {names[answered.argmin()]}")
        terms = np.where(self.known, rows.indicators(), 0)
        self.terms: Floats = np.where(self.known, terms, weights @ terms / answered)
        self._centre = self._shares @ self.terms
        spread = np.sqrt(self._shares @ (self.terms - self._centre) ** 2)
        # A number that never varies differs from its mean only by rounding.
        self._scale = np.where(self._numeric & (spread > 1e-12 * np.abs(self._centre)), spread, 1)

    @cached_property
    def x(self) -> Floats:
        """The poll's rows. It has no intercept, and its columns are uncorrelated in the poll."""
        return np.asarray(self._standardised(self.terms) @ self._axes[0])

    def of(self, rows: Table) -> Floats:
        """A population's `rows` in the columns of `x`.

        Raises `NotApplicable` for a level that the poll lacks, unless the design is `penalised`.
        """
        terms, counts = rows.indicators(), rows.weights("count")
        self._require_polled(counts @ terms / counts.sum())
        return np.asarray(self._standardised(terms) @ self._axes[0])

    def means(self, population: Population) -> Floats:
        """The mean of each column of `x` in one area's `population`, of any kind.

        Raises `NotApplicable` if it has people whom no respondent stands for, unless the design is
        `penalised`.
        """
        return self._converted(population.means(), np.zeros((len(self._names),) * 2))[0]

    def moments(self, population: Population) -> tuple[Floats, Floats]:
        """The `means` and the covariance in a `population` that has more than margins."""
        return self._converted(*population.moments())

    def _converted(self, mean: Floats, covariance: Floats) -> tuple[Floats, Floats]:
        self._require_polled(mean)
        mean, covariance = self._standardised(mean), covariance / np.outer(self._scale, self._scale)
        seen, unseen = self._axes
        # Published moments are rounded, so their levels need not add up exactly.
        apart = np.trace(unseen.T @ (covariance + np.outer(mean, mean)) @ unseen) > 1e-4
        if apart and not self._penalised:
            raise NotApplicable("the poll cannot separate covariates that differ in the population")
        return mean @ seen, seen.T @ covariance @ seen

    def _require_polled(self, mean: Floats) -> None:
        empty = ~self._numeric & (self._centre == 0) & (mean > 1e-12)
        if empty.any() and not self._penalised:
            raise NotApplicable(
                f"no respondent has {briefly(self._names[empty], int(empty.sum()))}"
            )

    def _standardised(self, terms: Floats) -> Floats:
        return np.asarray((terms - self._centre) / self._scale)

    @cached_property
    def _axes(self) -> tuple[Floats, Floats]:
        """The directions in which the poll varies, and those in which it does not."""
        terms = self._standardised(self.terms)
        variances, axes = np.linalg.eigh((terms.T * self._shares) @ terms)
        varies = variances > 1e-10
        if not (varies.any() or self._penalised):
            raise NotApplicable("the covariates do not vary in the poll")
        return axes[:, varies], axes[:, ~varies]
