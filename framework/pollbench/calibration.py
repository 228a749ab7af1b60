"""Raking cells to margins. Estimators, derived frames and the twin urns share it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from pollbench.errors import NotApplicable
from pollbench.table import COUNT, Floats, Table

_ON_TARGET = 1e-11
_MAX_STEPS = 100
_MAX_CELLS = 100_000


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


def even_joint(margins: Sequence[Table]) -> Table:
    """The most even joint table that has one area's margins, and the first one's total."""
    variables = list(dict.fromkeys(v for margin in margins for v in margin.covariates))
    shape = [len(variable.levels) for variable in variables]
    if (size := math.prod(shape)) > _MAX_CELLS:
        raise NotApplicable(f"the margins imply over {_MAX_CELLS:,} cells")
    codes = dict(zip(variables, np.indices(shape).reshape(len(shape), -1), strict=True))
    area = {margins[0].variables["area"]: np.full(size, margins[0]["area"][0])}
    grid = Table({**area, **codes, COUNT: np.ones(size)})
    raked = calibrate(grid, margins)
    if missed := raked.missed():
        raise NotApplicable(f"no table has these margins together: {', '.join(missed)}")
    return grid.assign(COUNT, raked.shares * margins[0]["count"].sum()).take(raked.shares > 0)


def shift_to_result(chances: Floats, counts: Floats, result: Floats) -> Floats:
    """Chances shaped (cell, option), moved on the logit scale until they add up to a result.

    This rakes the table of cells by options: every cell keeps its count.
    """
    target, shares = result / result.sum(), counts / counts.sum()
    # Above zero, so that an option which the model rules out can still get its votes.
    chances = np.maximum(chances, 1e-12) * (target > 0)
    for _ in range(100_000):
        chances /= chances.sum(axis=1, keepdims=True)
        if np.abs((reached := shares @ chances) - target).max() < 1e-10:
            return np.asarray(chances)
        chances *= target / np.maximum(reached, 1e-300)
    raise NotApplicable("the cells cannot be raked to the result")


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
