"""What earlier elections show of an estimate's misses, as sums to which each election adds once.

Errors are scaled to a share of 50%, since they shrink toward 0 and 1 as sampling errors do.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Self

import numpy as np

from pollbench import Floats, Task
from pollbench_plugins.series.tracking import spread

# The directions in which `blend` may move an estimate. series/pulls.py defines them.
PULL_NAMES = {
    "adjusted": "the new weights",
    "recalled": "past vote",
    "last": "the last result",
    "habit": "each party's earlier misses",
    "latest": "the latest polls",
    "trend": "the trend",
}
PULLS = tuple(PULL_NAMES)
_NAMES = ("miss", *PULLS)
_SCALARS = ("elections", "sampling", "area_elections", "separate")
# An election with fewer areas counts for less toward their own errors.
_FULL_AREAS = 10


def scale(shares: Floats) -> Floats:
    """An error's SD over that at 50%. The padding allows for a small share that is too small."""
    return np.sqrt(spread(shares, sizes=200))


@dataclass(frozen=True)
class Forecast:
    """The `shares` of some `areas`, and their sampling `variances`, each shaped (area, option).

    `sizes` counts each area's people polled. `pulls`, shaped (pull, option), are those of the
    whole: the `nation`, or else the mean area.
    """

    areas: Sequence[str]
    sizes: Floats
    nation: str | None
    shares: Floats
    variances: Floats
    pulls: Floats | None = None

    @classmethod
    def of(cls, task: Task, areas: Sequence[str], shares: Floats, variances: Floats) -> Self:
        """These figures as a forecast of some of a task's polled areas."""
        sizes = np.array([sum(poll.n for poll in task.polls_by_area[area]) for area in areas])
        return cls(areas, sizes, task.nation, shares, variances)

    @cached_property
    def local(self) -> Floats:
        """Each local area's weight in their mean. A tiny poll would add little but noise."""
        weights = self.sizes / (self.sizes + 500) * [area != self.nation for area in self.areas]
        return np.asarray(weights / (weights.sum() or 1))

    @cached_property
    def whole(self) -> Floats:
        """The weights that make the whole out of the areas."""
        nation = np.array([area == self.nation for area in self.areas], float)
        return nation if nation.any() else self.local


@dataclass(frozen=True)
class Sums:
    """Sums over elections.

    `products` are those of the whole's miss and its pulls, and `sampling` the part of the squared
    miss that sampling explains. `separate` is the variance of a local area's own error, summed
    over the `area_elections`.
    """

    elections: float = 0
    sampling: float = 0
    area_elections: float = 0
    separate: float = 0
    products: Floats = field(default_factory=lambda: np.zeros((len(_NAMES),) * 2))

    @classmethod
    def of(cls, forecast: Forecast, truth: Floats) -> Self:
        """One election's part."""
        scales = scale((forecast.shares + truth) / 2)
        misses, variances = (truth - forecast.shares) / scales, forecast.variances / scales**2
        local, whole = forecast.local, forecast.whole
        counted = min((np.count_nonzero(local) - 1) / _FULL_AREAS, 1) if local.any() else 0
        separate = 0.0
        if counted:
            scatter = local @ (misses - local @ misses) ** 2 - (local - local**2) @ variances
            separate = float(scatter.mean() / (1 - local @ local))
        sampling = whole**2 @ (variances + max(separate, 0) * (local > 0)[:, None])
        pulls = np.zeros((len(PULLS), truth.shape[1])) if forecast.pulls is None else forecast.pulls
        rows = np.vstack([whole @ misses, pulls / (whole @ scales)])
        products = rows @ rows.T / rows.shape[1]
        return cls(1, float(sampling.mean()), counted, counted * separate, products)

    @classmethod
    def total(cls, parts: Iterable["Sums"]) -> Self:
        """The sum of these `parts`."""
        return cls.from_row(sum((part.row() for part in parts), cls().row()))

    def row(self) -> Floats:
        """Its numbers, which can be added and averaged."""
        return np.append([getattr(self, name) for name in _SCALARS], self.products)

    @classmethod
    def from_row(cls, row: Floats) -> Self:
        """The inverse of `row`."""
        products = row[len(_SCALARS) :].reshape(len(_NAMES), len(_NAMES))
        elections, sampling, area_elections, separate = row[: len(_SCALARS)].tolist()
        return cls(elections, sampling, area_elections, separate, products)
