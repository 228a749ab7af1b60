"""Raking cells to margins. Estimators, derived frames and the twin urns share it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from pollbench.core.errors import NotApplicable
from pollbench.core.indicators import Indicators, Inverse
from pollbench.core.table import COUNT, Floats, Ints, Table, Variable

Bounds = tuple[Floats, Floats]
_ON_TARGET = 1e-11
_ROUNDS = 4
_MAX_STEPS = 100
_MAX_BOUNDED_STEPS = 500
_MAX_CELLS = 100_000


@dataclass(frozen=True)
class _Margin:
    """The categories that a margin or the cells have, each one's target, and each cell's code.

    A cell that lacks one of its variables is a blank, and has the code after the last category's.
    """

    categories: Table
    targets: Floats
    codes: Ints
    counts: Floats
    blanks: bool

    @classmethod
    def of(cls, margin: Table, cells: Table) -> Self:
        categories, theirs, codes = _categorise(margin, cells)
        size = len(categories)
        totals = np.bincount(theirs, margin["count"], size)
        targets = totals / sum(totals.tolist())
        counts = np.asarray(np.bincount(codes, cells["count"], size), float)
        return cls(categories, targets, codes, counts[:size], len(counts) > size)

    @property
    def size(self) -> int:
        return len(self.targets)

    @property
    def full(self) -> bool:
        """Whether every category has both a target and a count."""
        return bool(np.count_nonzero(self.targets) == np.count_nonzero(self.counts) == self.size)

    def met_by(self, shares: Floats) -> bool:
        reached = np.bincount(self.codes, shares, self.size)[: self.size]
        if not self.blanks:
            return bool(np.abs(reached - self.targets).max() <= 1e-8)
        answered = reached.sum()
        on_target = np.abs(reached - self.targets * answered).max() < 1e-8 * answered
        return bool(on_target and abs(shares.sum() - 1) < 1e-6)


@dataclass(frozen=True)
class _Mean:
    """A number's target, and the unit in which distances from it are measured."""

    name: str
    target: float
    unit: float

    @classmethod
    def of(cls, margin: Table, cells: Table) -> Self:
        name = margin.covariates[0].name
        target = float(np.average(margin[name], weights=margin["count"]))
        furthest = np.abs(cells[name][cells.known(name)] - target).max(initial=0)
        # A number that never varies differs from its mean only by rounding.
        return cls(name, target, max(furthest, 1e-4 * abs(target)) or 1)


def _distances(means: Sequence[_Mean], rows: Table) -> Floats:
    columns = [(rows[mean.name] - mean.target) / mean.unit for mean in means]
    return np.array(columns).reshape(len(means), len(rows)).T


@dataclass(frozen=True)
class Calibration:
    """The raked cells, and how each margin fared: in the order given, with means last."""

    _margins: Sequence[_Margin]
    _means: Sequence[_Mean]
    _cells: Table
    _bounds: Bounds | None

    @cached_property
    def _x(self) -> Indicators:
        codes = [margin.codes for margin in self._margins]
        return Indicators(self._margins, codes, _distances(self._means, self._cells))

    @cached_property
    def shares(self) -> Floats:
        """Each cell's share. It is solved for on first use, so `empty` and `stray` come cheap."""
        base = self._cells["count"] * 1.0
        for margin in self._margins:
            if not margin.full:
                # A category with no target gets nothing. Blanks come after the last.
                base *= np.append(margin.targets > 0, True)[margin.codes]
        return _newton(self._x, base, self._bounds)

    def missed(self) -> list[str]:
        """The margins that are not on target."""
        if not self._x.blanks and np.abs(self._x.gap(self.shares)).max() < _ON_TARGET:
            return []
        off = (m.categories.variables for m in self._margins if not m.met_by(self.shares))
        met = np.abs(self.shares @ self._x.numbers) < 1e-8 * (self.shares @ ~self._x.unknown)
        met &= abs(self.shares.sum() - 1) < 1e-6
        means = (
            mean.name for mean, on_target in zip(self._means, met, strict=True) if not on_target
        )
        return list(dict.fromkeys([*(" × ".join(names) for names in off), *means]))

    def empty(self) -> list[Table]:
        """Each margin's categories that have a target, and no count among the cells."""
        return [m.categories.take((m.targets > 0) & (m.counts == 0)) for m in self._margins]

    def stray(self) -> list[Table]:
        """Each margin's categories that have a count among the cells, and no target."""
        return [m.categories.take((m.targets == 0) & (m.counts > 0)) for m in self._margins]

    def overlaps(self) -> bool:
        """Whether no category is `empty` or `stray`."""
        if all(margin.full for margin in self._margins):
            return True
        return not any(map(len, [*self.empty(), *self.stray()]))

    def regression(self, weights: Floats) -> Inverse:
        """The regression on the margins, under the cells' totals of some `weights`.

        Its `fitted` takes the cells' totals of columns times those weights, and gives each cell's
        fit. Its `leverage` gives each cell's, per unit of weight.
        """
        return Inverse(self._x, weights)

    def predict(self, weights: Floats, sums: Floats, rows: Table) -> Floats:
        """The `regression` of `sums` under `weights`, as predictions for a population's `rows`.

        Their categories must all be in the margins.
        """
        effects = Inverse(self._x, weights).effects(sums)
        for columns in self._x.blanked:
            # A change of target moves only those who answered.
            effects[columns] *= 1 - self._x.totals(self.shares)[columns.stop]
        effects[self._x.categories :] *= 1 - (self.shares @ self._x.unknown)[:, None]
        codes = [_categorise(m.categories, rows)[2] for m in self._margins]
        return Indicators(self._margins, codes, _distances(self._means, rows)).times(effects)


def calibrate(cells: Table, margins: Sequence[Table], bounds: Bounds | None = None) -> Calibration:
    """Scale one area's cell counts by a factor per category, to meet the margins if they can.

    - `cells`: a table of the variables and `count`. An empty cell stays empty.
    - `margins`: a table of counts for each. Where some cells lack a variable, its margins are met
      among the others. A table of one numeric variable sets its mean, by a factor that is
      exponential in the number.
    - `bounds`: each cell's least and greatest share. A cell that would pass one stays on it.
    """
    matched, means = [], []
    for margin in margins:
        if [variable.levels for variable in margin.covariates] == [()]:
            means.append(_Mean.of(margin, cells))
        else:
            matched.append(_Margin.of(margin, cells))
    # A copy, since the shares are solved for later.
    needed = cells.select([*(mean.name for mean in means), "count"]).take(np.arange(len(cells)))
    return Calibration(matched, means, needed, bounds)


def even_joint(margins: Sequence[Table]) -> Table:
    """The most even joint table that has one area's `margins`, and the first one's total."""
    variables = list(dict.fromkeys(v for margin in margins for v in margin.covariates))
    # Only this area's levels, since a variable such as the district may have hundreds in all.
    used = [np.unique(next(m[v.name] for m in margins if v.name in m)) for v in variables]
    shape = [len(codes) for codes in used]
    if (size := math.prod(shape)) > _MAX_CELLS:
        raise NotApplicable(f"the margins imply over {_MAX_CELLS:,} cells")
    codes = dict(zip(variables, map(np.ravel, np.meshgrid(*used, indexing="ij")), strict=True))
    area = {margins[0].variables["area"]: np.full(size, margins[0]["area"][0])}
    grid = Table({**area, **codes, COUNT: np.ones(size)})
    raked = calibrate(grid, margins)
    if missed := raked.missed():
        raise NotApplicable(f"no table has these margins together: {', '.join(missed)}")
    return grid.assign(COUNT, raked.shares * margins[0]["count"].sum()).take(raked.shares > 0)


def shift_to_result(chances: Floats, counts: Floats, result: Floats) -> Floats:
    """Move cells' chances on the logit scale until they add up to a result.

    - `chances`: each cell's chance of each option, shaped (cell, option).
    - `counts`: the people in each cell. This rakes cells by options, so each keeps its count.
    - `result`: each option's share.
    """
    target, shares = result / result.sum(), counts / counts.sum()
    # Above zero, so that an option which the model rules out can still get its votes.
    chances = np.maximum(chances, 1e-12) * (target > 0)
    factors = np.ones(len(target))
    for _ in range(100_000):
        totals = chances @ factors
        reached = factors * ((shares / totals) @ chances)
        if np.abs(reached - target).max() < 1e-10:
            return np.asarray(chances * factors / totals[:, None])
        factors *= target / np.maximum(reached, 1e-300)
        factors /= factors.max()
    raise NotApplicable("the cells cannot be raked to the result")


def _categorise(margin: Table, cells: Table) -> tuple[Table, Ints, Ints]:
    """The categories that either table has, and the place among them of each one's rows.

    A cell that lacks one of the margin's variables comes after them all.
    """
    names = [variable.name for variable in margin.covariates]
    if len(names) == 1:
        variable = margin.variables[names[0]]
        if variable.levels and variable == cells.variables[variable.name]:
            return _categorise_levels(variable, margin[variable.name], cells[variable.name])
    ours = cells.select(names)
    answered = ours.complete()
    categories, place = Table.concat([margin.select(names), ours.take(answered)]).distinct(names)
    codes = np.full(len(cells), len(categories))
    codes[answered] = place[len(margin) :]
    return categories, place[: len(margin)], codes


def _categorise_levels(variable: Variable, theirs: Ints, ours: Ints) -> tuple[Table, Ints, Ints]:
    """`_categorise` for the usual margin, which is of one variable in the cells' own levels."""
    # A blank's code is -1, which takes the last place.
    used = np.zeros(len(variable.levels) + 1, bool)
    used[theirs] = used[ours] = used[-1] = True
    (levels,) = used.nonzero()
    place = np.empty(len(used), np.intp)
    place[levels] = np.arange(len(levels))
    return Table({variable: levels[:-1]}), place[theirs], place[ours]


def _newton(x: Indicators, base: Floats, bounds: Bounds | None) -> Floats:
    """The limit of iterative proportional fitting, which crawls when margins are correlated."""
    targets = x.targets
    base, effects = _first_rounds(x, base, _ROUNDS if bounds is None else 0)
    live, logs = base > 0, np.zeros(len(base))
    if bounds is not None:
        bounds = (bounds[0] * live, np.minimum(bounds[1], 1) * live)
    start, inverse, before = base, None, np.inf
    for _ in range(_MAX_STEPS if bounds is None else _MAX_BOUNDED_STEPS):
        if x.blanks:
            base = start * np.exp(x.blank_offsets(effects, _shares(base, logs, bounds)))
        shares = slopes = _shares(base, logs, bounds)
        gap = x.gap(shares)
        if (worst := np.abs(gap).max()) < _ON_TARGET:
            break
        if bounds is not None:
            # A share on a bound has no slope, but a category that is all on one must still move.
            slopes = shares * np.where(shares == _shares(base, logs, None), 1, max(worst, 1e-9))
        # The last step's slopes will do for as long as they close the gap quickly.
        if inverse is None or bounds is not None or worst > before / 20:
            inverse = Inverse(x, slopes)
        step, before = inverse.times(gap), worst
        change = x.times(step) * live
        if (largest := np.abs(change).max(initial=0)) < 1e-13:
            break
        if bounds is None:
            # No shares that sum to 1 get as far as the targets in this direction.
            if largest > 0.5 and step @ targets > change[live].max() + 1e-6 * largest:
                break
            # A full step never overshoots while no share grows by more than a factor of e.
            length = 1 / max(largest, 1)
        elif step @ targets - change @ np.where(change > 0, *bounds[::-1]) > 1e-9 * largest:
            # No shares within the bounds get as far as the targets in this direction.
            break
        else:
            length = _short_of_overshooting(base, logs, bounds, change, float(step @ gap))
        logs += length * change
        effects += length * step
    return shares


def _first_rounds(x: Indicators, base: Floats, rounds: int) -> tuple[Floats, Floats]:
    """Proportional fitting's cheap first rounds, which do most of the work.

    This gives the shares, and the effects so far of the margins that have blanks.
    """

    def fitted(shares: Floats, codes: Ints, targets: Floats) -> Floats:
        return shares * (targets / (np.bincount(codes, shares, len(targets)) + 1e-200))[codes]

    shares, effects = fitted(base, x.codes[0], x.margin_targets[0]), np.zeros(x.width)
    # The margins that have blanks are the last.
    whole = len(x.codes) - len(x.blanked)
    for _ in range(rounds if len(x.codes) > 1 else 0):
        for columns, codes in zip(x.blanked, x.codes[whole:], strict=True):
            targets = x.targets[columns]
            reached = np.bincount(codes, shares, len(targets) + 1)[:-1]
            live, factors = reached > 1e-200, np.ones(len(targets) + 1)
            np.divide(targets * reached.sum(), reached, out=factors[:-1], where=live)
            shares = shares * factors[codes]
            effects[columns] += np.log(factors[:-1])
        for margin in [*range(1, whole), 0]:
            shares = fitted(shares, x.codes[margin], x.margin_targets[margin])
    return shares, effects


def _shares(base: Floats, logs: Floats, bounds: Bounds | None) -> Floats:
    shares = base * np.exp(np.minimum(logs, 200.0))
    return np.asarray(shares if bounds is None else shares.clip(*bounds))


def _short_of_overshooting(
    base: Floats, logs: Floats, bounds: Bounds, change: Floats, slope: float
) -> float:
    """A part of the change that is sure to raise the concave dual, which has this slope."""
    start = _shares(base, logs, bounds)

    def slope_at(length: float) -> float:
        return float(slope - change @ (_shares(base, logs + length * change, bounds) - start))

    length = min(1, 4 / np.abs(change).max())
    while length > 1e-15 and slope_at(length / 2) + slope_at(length) < 1e-3 * slope:
        length /= 2
    return float(length)
