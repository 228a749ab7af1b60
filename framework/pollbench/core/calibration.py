"""Raking cells to margins. Estimators, derived frames and the twin urns share it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import Self

import numpy as np

from pollbench.core.errors import NotApplicable
from pollbench.core.table import COUNT, Floats, Ints, Table

Bounds = tuple[Floats, Floats]
_ON_TARGET = 1e-11
_MAX_STEPS = 100
_MAX_BOUNDED_STEPS = 500
_MAX_CELLS = 100_000


class _Indicators:
    """The matrix X, with a column for each category of each margin, held as each row's codes.

    A margin that some rows did not answer has one more column, for the blanks. A blank counts as
    that margin's targets, so the margin is met exactly when it is met among those who answered.
    The last columns are `numbers`, shaped (row, mean), whose targets are 0. A blank there is NaN.
    """

    def __init__(
        self, margins: Sequence["_Margin"], codes: Sequence[Ints], numbers: Floats
    ) -> None:
        # The first margin is solved on its own, which suits the largest, but not one with blanks.
        order = sorted(zip(margins, codes, strict=True), key=lambda m: (m[0].blanks, -m[0].size))
        parts = [
            (np.append(m.targets, 0) if m.blanks else m.targets, rows, m.blanks)
            for m, rows in order
        ]
        if not parts or parts[0][2]:
            parts.insert(0, (np.ones(1), np.zeros(len(numbers), np.intp), False))
        targets, self.codes, blanks = zip(*parts, strict=True)
        self.unknown = np.isnan(numbers)
        self.numbers = np.where(self.unknown, 0, numbers)
        self.targets = np.concatenate([*targets, np.zeros(numbers.shape[1])])
        self.sizes, self.width = list(map(len, targets)), len(self.targets)
        *starts, self.categories = accumulate(self.sizes, initial=0)
        # Each such margin's columns. Its blanks come next, at `stop`.
        self.blanked = [
            slice(start, start + size - 1)
            for start, size, blank in zip(starts, self.sizes, blanks, strict=True)
            if blank
        ]
        # Shaped (margin, row), so that one call serves every margin.
        self.columns = np.array(self.codes) + np.array(starts)[:, None]

    def gap(self, shares: Floats) -> Floats:
        """Each category's target, less its total of these shares."""
        gap = self.targets - self.totals(shares)
        for columns in self.blanked:
            gap[columns] += gap[columns.stop] * self.targets[columns]
            gap[columns.stop] = 0
        return np.asarray(gap)

    def blank_offsets(self, effects: Floats, shares: Floats) -> Floats:
        """For each row, what gives a blank the mean factor of those who answered its margin.

        Tied to the targets alone, a blank would gain weight merely for seeming to be on target.
        """
        offsets = np.zeros(self.width)
        for columns in self.blanked:
            live = self.targets[columns] > 0
            logs = np.log(self.targets[columns][live]) - effects[columns][live]
            offsets[columns.stop] = -np.logaddexp.reduce(logs) - effects[columns.stop]
        if not self.numbers.size:
            return self.times(offsets)
        answered = np.maximum(shares[:, None] * ~self.unknown, 1e-300)
        before = answered * np.exp((-self.numbers * effects[self.categories :]).clip(max=200))
        factors = answered.sum(axis=0) / before.sum(axis=0)
        return np.asarray(self.times(offsets) + self.unknown @ np.log(factors))

    def tied(self) -> Floats:
        """The matrix that sets each blank's effect to the mean of its margin's effects."""
        first = self.sizes[0]
        tie = np.eye(self.width - first)
        for columns in self.blanked:
            blank = columns.stop - first
            tie[blank, columns.start - first : blank + 1] = [*self.targets[columns], 0]
        return tie

    def totals(self, values: Floats) -> Floats:
        """Xᵀ times a value for each row."""
        repeated = np.concatenate([values] * len(self.sizes))
        totals = np.asarray(np.bincount(self.columns.ravel(), repeated, self.width), float)
        if self.numbers.size:
            totals[self.categories :] = values @ self.numbers
        return totals

    def diagonal(self, weights: Floats) -> Floats:
        """The diagonal of XᵀWX."""
        totals = self.totals(weights)
        if self.numbers.size:
            totals[self.categories :] = weights @ self.numbers**2
        return totals

    def times(self, effects: Floats) -> Floats:
        """X times an effect for each column."""
        sums = effects.take(self.columns, axis=0).sum(axis=0)
        if self.numbers.size:
            sums += self.numbers @ effects[self.categories :]
        return np.asarray(sums)

    def crossed(self, weights: Floats) -> Floats:
        """XᵀWX above its diagonal, without the first margin's columns, which have nothing there."""
        repeated = np.concatenate([weights] * len(self.sizes))
        blocks: list[Floats] = [np.empty((self.width, 0))]
        for j, size in enumerate(self.sizes[1:], 1):
            pairs = (self.columns[:j] * size + self.codes[j]).ravel()
            block = np.bincount(pairs, repeated[: len(pairs)], self.width * size)
            blocks.append(np.asarray(block, float).reshape(self.width, size))
        for j, column in enumerate(self.numbers.T, self.categories):
            blocks.append((self.totals(weights * column) * (np.arange(self.width) < j))[:, None])
        return np.concatenate(blocks, axis=1)


class _Inverse:
    """A generalised inverse of XᵀWX, which is singular: every margin adds up to the same total.

    The first margin's block is diagonal and is eliminated, so its size costs next to nothing.
    """

    def __init__(self, x: _Indicators, weights: Floats) -> None:
        self._x, first, totals = x, x.sizes[0], x.diagonal(weights)
        inverses = np.divide(1, totals, out=np.zeros(len(totals)), where=totals > 1e-200)
        blocks = x.crossed(weights)
        self._first, self._means = inverses[:first], blocks[:first] * inverses[:first, None]
        rest = blocks[first:] + blocks[first:].T + np.diag(totals[first:])
        rest -= self._means.T @ blocks[:first]
        if x.blanked:
            rest = (tie := x.tied()).T @ rest @ tie
        # Scaled, so that a small category is not taken for rounding error.
        scale = np.sqrt(inverses[first:, None])
        values, axes = np.linalg.eigh(scale * rest * scale.T)
        flat = values.searchsorted(1e-12, "right")
        root = scale * axes[:, flat:] / np.sqrt(values[flat:])
        if x.blanked:
            root = tie @ root
        self._rest = root @ root.T

    def times(self, totals: Floats) -> Floats:
        """The effects whose weighted totals are these."""
        first, rest = totals[: len(self._first)], totals[len(self._first) :]
        effects = self._rest @ (rest - first @ self._means)
        return np.concatenate([first * self._first - self._means @ effects, effects])

    def leverage(self) -> Floats:
        """xᵀ(XᵀWX)⁻x for each row x."""
        first, rest = self._x.columns[0], self._x.columns[1:] - len(self._first)
        cross = self._means @ self._rest
        leverage = (self._first + np.sum(cross * self._means, axis=1))[first]
        for codes in rest:
            within = self._rest.take(codes * len(self._rest) + rest).sum(axis=0)
            leverage += within - 2 * cross[first, codes]
        if (numbers := self._x.numbers).size:
            last = slice(-numbers.shape[1], None)
            mixed = self._rest[:, last][rest].sum(axis=0) - cross[first, last]
            leverage += np.sum(numbers * (numbers @ self._rest[last, last] + 2 * mixed), axis=1)
        return np.asarray(leverage)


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
        targets = np.bincount(theirs, margin["count"], size) / margin["count"].sum()
        counts = np.bincount(codes, cells["count"], size).astype(float)
        return cls(categories, targets, codes, counts[:size], len(counts) > size)

    @property
    def size(self) -> int:
        return len(self.targets)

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
    """Each raked cell's share, and how each margin fared: in the order given, with means last."""

    shares: Floats
    _margins: Sequence[_Margin]
    _means: Sequence[_Mean]
    _x: _Indicators

    def missed(self) -> list[str]:
        """The margins that are not on target."""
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

    def regression(self, weights: Floats, sums: Floats) -> tuple[Floats, Floats]:
        """Each cell's fit on the margins, and its leverage per unit of weight.

        `weights` and `sums` are the cells' totals of a weight, and of columns times that weight.
        """
        inverse = _Inverse(self._x, weights)
        return self._x.times(self._effects(inverse, sums)), inverse.leverage()

    def predict(self, weights: Floats, sums: Floats, rows: Table) -> Floats:
        """The `regression` on `weights` and `sums`, as predictions for a population's `rows`.

        Their categories must all be in the margins.
        """
        effects = self._effects(_Inverse(self._x, weights), sums)
        for columns in self._x.blanked:
            # A change of target moves only those who answered.
            effects[columns] *= 1 - self._x.totals(self.shares)[columns.stop]
        effects[self._x.categories :] *= 1 - (self.shares @ self._x.unknown)[:, None]
        codes = [_categorise(m.categories, rows)[2] for m in self._margins]
        return _Indicators(self._margins, codes, _distances(self._means, rows)).times(effects)

    def _effects(self, inverse: _Inverse, sums: Floats) -> Floats:
        return np.column_stack([inverse.times(self._x.totals(column)) for column in sums.T])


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
    x = _Indicators(matched, [m.codes for m in matched], _distances(means, cells))
    unwanted = 1.0 * (x.targets == 0)
    unwanted[x.categories :] = 0
    for columns in x.blanked:
        unwanted[columns.stop] = 0
    base = cells["count"] * (x.times(unwanted) == 0)
    return Calibration(_newton(x, base, bounds), matched, means, x)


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
    for _ in range(100_000):
        chances /= chances.sum(axis=1, keepdims=True)
        if np.abs((reached := shares @ chances) - target).max() < 1e-10:
            return np.asarray(chances)
        chances *= target / np.maximum(reached, 1e-300)
    raise NotApplicable("the cells cannot be raked to the result")


def _categorise(margin: Table, cells: Table) -> tuple[Table, Ints, Ints]:
    """The categories that either table has, and the place among them of each one's rows.

    A cell that lacks one of the margin's variables comes after them all.
    """
    names = [variable.name for variable in margin.covariates]
    if len(names) == 1 and (variable := margin.variables[names[0]]) == cells.variables[names[0]]:
        # The usual margin lists every level in order, so the codes are the places already.
        theirs, codes = margin[variable.name], cells[variable.name]
        if theirs.tolist() == list(range(len(variable.levels))) and codes.min(initial=0) >= 0:
            return margin.select(names), theirs, codes
    ours = cells.select(names)
    answered = ours.complete()
    categories, place = Table.concat([margin.select(names), ours.take(answered)]).distinct(names)
    codes = np.full(len(cells), len(categories))
    codes[answered] = place[len(margin) :]
    return categories, place[: len(margin)], codes


def _newton(x: _Indicators, base: Floats, bounds: Bounds | None) -> Floats:
    """The limit of iterative proportional fitting, which crawls when margins are correlated."""
    # One step of it first, which is all that a lone margin needs.
    targets, reached = x.targets, x.totals(base)
    base = base * (targets / np.where(reached > 0, reached, np.inf))[x.codes[0]]
    live, logs = base > 0, np.zeros(len(base))
    if bounds is not None:
        bounds = (bounds[0] * live, np.minimum(bounds[1], 1) * live)
    start, effects = base, np.zeros(x.width)
    blanks = x.blanked or x.unknown.any()
    for _ in range(_MAX_STEPS if bounds is None else _MAX_BOUNDED_STEPS):
        if blanks:
            base = start * np.exp(x.blank_offsets(effects, _shares(base, logs, bounds)))
        shares = slopes = _shares(base, logs, bounds)
        gap = x.gap(shares)
        if (worst := np.abs(gap).max()) < _ON_TARGET:
            break
        if bounds is not None:
            # A share on a bound has no slope, but a category that is all on one must still move.
            slopes = shares * np.where(shares == _shares(base, logs, None), 1, max(worst, 1e-9))
        step = _Inverse(x, slopes).times(gap)
        change = x.times(step) * live
        if (largest := np.abs(change).max(initial=0)) < 1e-13:
            break
        if bounds is None:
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


def _shares(base: Floats, logs: Floats, bounds: Bounds | None) -> Floats:
    shares = base * np.exp(np.minimum(logs, 200))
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
