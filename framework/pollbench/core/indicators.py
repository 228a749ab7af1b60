"""Raking's design matrix, held as codes, and the linear algebra on it."""

from collections.abc import Sequence
from functools import cached_property
from itertools import accumulate
from typing import Protocol

import numpy as np

from pollbench.core.table import Floats, Ints

# Up to so many rows times columns, NumPy's calls cost more than their sums, and a matrix has fewer.
_SMALL, _NARROW = 40_000, 64


class Targeted(Protocol):
    """A margin: each category's target, and whether some rows did not answer it."""

    @property
    def targets(self) -> Floats: ...

    @property
    def blanks(self) -> bool: ...


class Indicators:
    """The matrix X, with a column for each category of each margin, held as each row's codes.

    A margin that some rows did not answer has one more column, for the blanks. A blank counts as
    that margin's targets, so the margin is met exactly when it is met among those who answered.
    The last columns are `numbers`, shaped (row, mean), whose targets are 0. A blank there is NaN.
    """

    def __init__(self, margins: Sequence[Targeted], codes: Sequence[Ints], numbers: Floats) -> None:
        # The first margin is solved on its own, which suits the largest, but not one with blanks.
        order = sorted(zip(margins, codes, strict=True), key=lambda pair: -len(pair[0].targets))
        order.sort(key=lambda pair: pair[0].blanks)
        parts = [
            (np.append(m.targets, 0) if m.blanks else m.targets, rows, m.blanks)
            for m, rows in order
        ]
        if not parts or parts[0][2]:
            parts.insert(0, (np.ones(1), np.zeros(len(numbers), np.intp), False))
        targets, self.codes, blanks = zip(*parts, strict=True)
        self.margin_targets = targets
        self.unknown = np.isnan(numbers)
        self.numbers = np.where(self.unknown, 0, numbers) if numbers.size else numbers
        self.targets = np.concatenate([*targets, np.zeros(numbers.shape[1])])
        self.sizes, self.width = list(map(len, targets)), len(self.targets)
        *starts, self.categories = accumulate(self.sizes, initial=0)
        # Each such margin's columns. Its blanks come next, at `stop`.
        self.blanked = [
            slice(start, start + size - 1)
            for start, size, blank in zip(starts, self.sizes, blanks, strict=True)
            if blank
        ]
        self.blanks = bool(self.blanked or np.count_nonzero(self.unknown))
        # Shaped (margin, row), so that one call serves every margin.
        self.columns = np.array(self.codes) + np.array(starts)[:, None]
        self.small = self.width <= _NARROW and len(numbers) * self.width <= _SMALL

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

    @cached_property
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
        if self.small:
            return self.transposed @ values
        repeated = np.concatenate([values] * len(self.sizes))
        totals = np.asarray(np.bincount(self.columns.ravel(), repeated, self.width), float)
        if self.numbers.size:
            totals[self.categories :] = values @ self.numbers
        return totals

    def column_totals(self, values: Floats) -> Floats:
        """The `totals` of each column of values, as a row."""
        if self._is_dense_for(values):
            return values.T @ self.transposed.T
        return np.array([self.totals(column) for column in values.T])

    def _is_dense_for(self, values: Floats) -> bool:
        """Whether X is quicker as a matrix, as it is for a crosstab's many columns."""
        return self.small or (values.ndim > 1 and values.shape[1] >= self.width / 2)

    @cached_property
    def transposed(self) -> Floats:
        """Xᵀ as a matrix."""
        matrix = np.zeros((self.width, len(self.numbers)))
        matrix[self.columns, np.arange(len(self.numbers))] = 1
        matrix[self.categories :] = self.numbers.T
        return matrix

    def times(self, effects: Floats) -> Floats:
        """X times an effect for each column."""
        if self._is_dense_for(effects):
            return (effects.T @ self.transposed).T
        sums = effects.take(self.columns, axis=0).sum(axis=0)
        if self.numbers.size:
            sums += self.numbers @ effects[self.categories :]
        return np.asarray(sums)

    def crossed(self, weights: Floats) -> tuple[Floats, Floats]:
        """The diagonal of XᵀWX, and all its columns after the first margin's."""
        first = self.sizes[0]
        if self.small:
            whole = (self.transposed * weights) @ self.transposed.T
            return whole.diagonal(), whole[:, first:]
        diagonal, columns = self.totals(weights), self._above_diagonal(weights)
        diagonal[self.categories :] = weights @ self.numbers**2
        columns[first:] += columns[first:].T + np.diag(diagonal[first:])
        return diagonal, columns

    def _above_diagonal(self, weights: Floats) -> Floats:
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


class Inverse:
    """A generalised inverse of XᵀWX, which is singular: every margin adds up to the same total.

    The first margin's block is diagonal and is eliminated, so its size costs next to nothing.
    """

    def __init__(self, x: Indicators, weights: Floats) -> None:
        self._x, first = x, x.sizes[0]
        totals, columns = x.crossed(weights)
        inverses = 1 / np.where(totals > 1e-200, totals, np.inf)
        self._first, self._means = inverses[:first], columns[:first] * inverses[:first, None]
        rest = columns[first:] - self._means.T @ columns[:first]
        if x.blanked:
            rest = x.tied.T @ rest @ x.tied
        # Scaled, so that a small category is not taken for rounding error.
        scale = np.sqrt(inverses[first:, None])
        values, axes = np.linalg.eigh(scale * rest * scale.T)
        flat = values.searchsorted(1e-12, "right")
        root = scale * axes[:, flat:] / np.sqrt(values[flat:])
        if x.blanked:
            root = x.tied @ root
        self._rest = root @ root.T

    def times(self, totals: Floats) -> Floats:
        """The effects whose weighted totals are these. Any rows of totals give rows of effects."""
        first, rest = totals[..., : len(self._first)], totals[..., len(self._first) :]
        effects = (rest - first @ self._means) @ self._rest
        return np.concatenate([first * self._first - effects @ self._means.T, effects], axis=-1)

    def effects(self, sums: Floats) -> Floats:
        """The coefficients of each column of `sums`, which are rows' totals times the weights."""
        return self.times(self._x.column_totals(sums)).T

    def fitted(self, sums: Floats) -> Floats:
        """Each row's fit, by those coefficients."""
        return self._x.times(self.effects(sums))

    def leverage(self) -> Floats:
        """xᵀ(XᵀWX)⁻x for each row x."""
        first = self._x.columns[0]
        if self._x.small:
            centred = self._x.transposed[len(self._first) :] - self._means.T.take(first, axis=1)
            return np.asarray(self._first[first] + ((self._rest @ centred) * centred).sum(axis=0))
        rest = self._x.columns[1:] - len(self._first)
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
