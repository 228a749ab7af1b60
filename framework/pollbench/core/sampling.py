"""How interviews were sampled, and the variance that follows from it."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from pollbench.core.intervals import Z95
from pollbench.core.table import Floats, Ints, Table, Variable

STRATUM, CLUSTER = DESIGN = Variable("design_stratum"), Variable("design_cluster")
# With fewer degrees of freedom than this, an interval is Student's.
_FEW_CLUSTERS = 30


class Sampling:
    """Clusters drawn with replacement within strata. By default each interview is its own cluster.

    A cluster's name need differ only from the others' in its stratum.
    """

    def __init__(self, interviews: Table) -> None:
        names = [variable.name for variable in DESIGN if variable.name in interviews]
        self.simple, self.clustered = not names, CLUSTER.name in names
        if self.simple:
            return
        self._clusters = np.arange(len(interviews))
        if self.clustered:
            interviews, self._clusters = interviews.distinct(names)
        self._strata = np.zeros(len(interviews), np.intp)
        if STRATUM.name in names:
            self._strata = interviews.distinct([STRATUM.name])[1]
        self._sizes = np.bincount(self._strata)

    def units(self) -> tuple[Ints, Ints]:
        """Each interview's cluster, and each cluster's stratum. A `simple` design has neither."""
        return self._clusters, self._strata

    def covariance(self, parts: Floats) -> Floats:
        """The covariance of the columns' totals, given the interviews' residual `parts` of them."""
        if self.simple:
            return _independent(parts)
        deviations = self.deviations(parts)
        return np.asarray(deviations @ deviations.T)

    def deviations(self, parts: Floats) -> Floats:
        """Each cluster's totals of the `parts` about its stratum's, whose squares are variances."""
        totals = np.array([np.bincount(self._clusters, column) for column in parts.T])
        means = np.array([np.bincount(self._strata, row) for row in totals]) / self._sizes
        # A stratum's only cluster is set against the whole sample, which errs wide.
        means[:, self._sizes == 1] = 0
        gaps = totals - means[:, self._strata]
        scale = self._sizes / np.maximum(self._sizes - 1, 1)
        return np.asarray(gaps * np.sqrt(scale)[self._strata])

    def effect(self, parts: Floats, rows: NDArray[np.bool_]) -> float:
        """What the design multiplies the variance of the `parts`' totals by. Only `rows` count.

        Rows that are all of one cluster show nothing of how clusters differ, so are worth one.
        """
        if self.simple:
            return 1
        if self.clustered and self._spanned(rows) < 2:
            return max(float(rows.sum()), 1)
        designed, plain = self.covariance(parts).trace(), _independent(parts).trace()
        return float(designed / plain) if min(designed, plain) > 1e-20 else 1

    def effective_n(self, weights: Floats, parts: Floats) -> float:
        """Kish's n of these `weights`, over the design's effect on the totals of the `parts`."""
        n = float(weights.sum() ** 2 / (weights @ weights))
        if self.simple:
            return n
        # A thin group's design effect is mostly noise, so it is never worth more than its n.
        return float(np.clip(n / self.effect(parts, weights > 0), 1, np.count_nonzero(weights)))

    @staticmethod
    def scaled_to_kish(
        weights: Floats, groups: Ints | None = None, people: Floats | float = 1.0
    ) -> Floats:
        """The `weights`, scaled to add up to Kish's n in each of any `groups`, coded from 0.

        Each interview counts as so many `people`.
        """
        groups = np.zeros(len(weights), np.intp) if groups is None else groups
        weights = weights / (weights.max(initial=0) or 1)
        totals = np.bincount(groups, people * weights)
        squares = np.bincount(groups, people * weights**2)
        scales = totals / np.where(squares > 0, squares, 1)
        # Rounded, so that equal weights are exactly 1.
        return np.asarray(weights * scales[groups]).round(9)

    def stretch(self, rows: NDArray[np.bool_]) -> float:
        """Student's interval over the normal one, if these `rows` are in few clusters. Else 1."""
        if not self.clustered:
            return 1
        degrees = min(np.maximum(self._sizes - 1, 1).sum(), self._spanned(rows) - 1)
        if degrees >= _FEW_CLUSTERS:
            return 1
        from scipy.special import stdtrit

        return float(stdtrit(max(degrees, 1), 0.975) / Z95)

    def _spanned(self, rows: NDArray[np.bool_]) -> int:
        return int(np.count_nonzero(np.bincount(self._clusters[rows])))


def _independent(parts: Floats) -> Floats:
    gaps = parts - np.ones(len(parts)) @ parts / len(parts)
    return np.asarray(gaps.T @ gaps * (len(parts) / max(len(parts) - 1, 1)))


def kept_apart(tables: Sequence[Table]) -> list[Table]:
    """Polls' interviews, ready to be pooled: if any has a design, no two share a stratum."""
    if not any(variable.name in table for table in tables for variable in DESIGN):
        return list(tables)
    apart, start = [], 0
    for table in tables:
        rows = np.arange(len(table))
        for variable, otherwise in ((STRATUM, 0 * rows), (CLUSTER, rows)):
            codes = table.distinct([variable.name])[1] if variable.name in table else otherwise
            table = table.assign(variable, (start + codes).astype(float))
        apart.append(table)
        start += len(table)
    return apart
