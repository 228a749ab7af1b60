"""Raking cells to margins. The `raking` estimator and the twin urns share it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from pollbench.table import Floats, Table

_ON_TARGET = 1e-11
_MAX_STEPS = 100


@dataclass(frozen=True)
class Calibration:
    """Raked cells, and a column for each category of each margin."""

    shares: Floats
    indicators: Floats
    targets: Floats
    margins: Sequence[str]
    categories: Sequence[str]

    def missed(self) -> list[str]:
        """The margins that are not on target."""
        off = np.abs(self.shares @ self.indicators - self.targets) > 1e-8
        return list(dict.fromkeys(m for m, bad in zip(self.margins, off, strict=True) if bad))


def calibrate(cells: Table, margins: Sequence[Table]) -> Calibration:
    """Scale one area's cell counts by a factor per category, to meet the margins if they can."""
    blocks, targets, names, labels = [], [], [], []
    for margin in margins:
        variables = [variable.name for variable in margin.covariates]
        both = Table.concat([cells.select(variables), margin.select(variables)])
        categories, place = both.distinct(variables)
        size = len(categories)
        blocks.append(place[: len(cells), None] == np.arange(size))
        targets.append(
            np.bincount(place[len(cells) :], margin["count"], size) / margin["count"].sum()
        )
        names += [" × ".join(variables)] * size
        labels += [
            ", ".join(v.terms[categories[v.name][row]] for v in margin.covariates)
            for row in range(size)
        ]
    indicators, target = np.hstack(blocks).astype(float), np.concatenate(targets)
    wanted = target > 0
    base = cells["count"] * ~indicators[:, ~wanted].any(axis=1)
    shares = _newton(indicators[:, wanted], base / cells["count"].sum(), target[wanted])
    return Calibration(shares, indicators, target, names, labels)


def _newton(indicators: Floats, shares: Floats, targets: Floats) -> Floats:
    """The limit of iterative proportional fitting, which crawls when margins are correlated."""
    for _ in range(_MAX_STEPS):
        gap = targets - shares @ indicators
        if np.abs(gap).max() < _ON_TARGET:
            break
        # Least squares, because the categories of every margin add up to the same total.
        step = np.linalg.lstsq((indicators.T * shares) @ indicators, gap, rcond=1e-14)[0]
        change = indicators @ step
        if (largest := np.abs(change[shares > 0]).max(initial=0)) < 1e-13:
            break
        # A full step never overshoots while no share grows by more than a factor of e.
        shares = shares * np.exp(np.minimum(change / max(largest, 1), 1))
    return shares
