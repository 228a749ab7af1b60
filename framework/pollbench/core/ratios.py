"""Weighted means in many groups at once, with their linearised covariance.

A share, a net and a mean score are each a ratio of two weighted totals. Those totals are taken by
group, answer and cell, so the rest of the work does not grow with the interviews.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple, Self

import numpy as np

from pollbench.core.table import Floats, Ints

if TYPE_CHECKING:
    from pollbench.core.weights import Weights


class Split(NamedTuple):
    """Each interview's place among so many `groups`, or -1 for none. A lone code serves for all."""

    codes: Ints
    groups: int


@dataclass(frozen=True)
class Responses:
    """What each interview adds to the totals: the column of `values` at its code, times `voting`.

    `values` has a row for each figure's numerator, and a last row for their one denominator.
    """

    codes: Ints
    values: Floats
    voting: Floats

    @classmethod
    def coded(cls, codes: Ints, figures: Floats, voting: Floats) -> Self:
        """`figures` is shaped (figure, answer). Any other code is in no figure."""
        rows, answers = figures.shape
        values = np.zeros((rows + 1, answers + 1))
        values[:-1, :-1], values[-1, :-1] = figures, 1
        return cls(np.where((codes >= 0) & (codes < answers), codes, answers), values, voting)


class _Totals:
    """Totals of any weights in each group of some splits, taken one split after another."""

    def __init__(self, responses: Responses, splits: Sequence[Split]) -> None:
        self._responses, self._splits = responses, splits
        self._answers = responses.values.shape[1]
        # A first bin takes those who are in no group.
        self._bins = [(split.codes + 1) * self._answers + responses.codes for split in splits]

    def by_answer(self, weights: Floats) -> Floats:
        """Shaped (group, answer)."""
        return self._counted(self._bins, weights, self._answers)

    def by_cell(self, weights: Floats, place: Ints, cells: int) -> Floats:
        """The totals of the responses' values, shaped (group, row of values, cell)."""
        codes, values = self._responses.codes, self._responses.values
        if self._answers <= 2 * len(values):
            bins = [by_answer * cells + place for by_answer in self._bins]
            totals = self._counted(bins, weights, self._answers * cells)
            return np.asarray(values @ totals.reshape(-1, self._answers, cells))
        # With many answers, a table of them by the cells would be large and mostly empty.
        bins = [(split.codes + 1) * cells + place for split in self._splits]
        return np.stack([self._counted(bins, weights * row[codes], cells) for row in values], 1)

    def _counted(self, bins: Sequence[Ints], weights: Floats, width: int) -> Floats:
        totals = [
            np.bincount(split_bins, weights, (split.groups + 1) * width)[width:]
            for split_bins, split in zip(bins, self._splits, strict=True)
        ]
        return np.asarray(np.concatenate(totals), float).reshape(-1, width)


class Ratios:
    """Each figure of the `responses` in each group of the `splits`, under some `weights`.

    Responses and splits are of the interviews that the weights keep. Every array has the groups
    as its first axis: `estimates` (group, figure), `covariance` (group, figure, figure), and each
    group's weighted size in `sizes`, its `effective_n`, mean `leverage` and `stretch`.
    """

    def __init__(self, weights: "Weights", responses: Responses, splits: Sequence[Split]) -> None:
        self._weights, self._responses, self._splits = weights, responses, splits
        self._totals = totals = _Totals(responses, splits)
        numerators, denominator = responses.values[:-1], responses.values[-1]
        self._counting = weights.values[weights.kept] * responses.voting
        sums = totals.by_answer(self._counting) @ responses.values.T
        self.sizes = sums[:, -1]
        self._divisors = np.where(self.sizes == 0, 1, self.sizes)[:, None, None]
        self.estimates = sums[:, :-1] / self._divisors[:, 0]
        # Each answer's linear part in each ratio, shaped (group, figure, answer).
        self._parts = (numerators - self.estimates[:, :, None] * denominator) / self._divisors

        squared = self._counting**2
        squares = totals.by_answer(squared)
        square_sizes = np.maximum(squares @ denominator**2, 1e-300)
        self.effective_n = np.maximum(self.sizes**2 / square_sizes, 1e-9)
        leverages = totals.by_answer(squared * weights.leverages) @ denominator**2
        self.leverage, self.stretch = leverages / square_sizes, np.ones(len(sums))

        fitted = self._fitted()
        if weights.sampling.simple:
            self._plain = (self._parts * squares[:, None]) @ self._parts.transpose(0, 2, 1)
            self._left, self._right = self._explained(fitted)
            self._correction = len(squared) / max(len(squared) - 1, 1)
        else:
            self._plain = np.zeros((*self.estimates.shape, len(numerators)))
            self._left = self._deviations(fitted)
            self._right, self._correction = self._left / 2, 1
        self.covariance = self._covariance(self._plain, self._left, self._right)

    @cached_property
    def n(self) -> Ints:
        """How many interviews count in each group's figures."""
        by_answer = self._totals.by_answer(1.0 * (self._counting != 0))
        return np.asarray(by_answer @ (self._responses.values[-1] > 0), np.intp)

    @cached_property
    def from_source(self) -> Floats | None:
        """Any covariance from the source's own error, shaped (group, figure, group, figure)."""
        if self._weights.exact:
            return None
        sums = self._part_sums(self._counting)
        covariance = self._weights.from_source(sums.reshape(-1, sums.shape[-1]).T)
        return covariance.reshape(self.estimates.shape * 2)

    def variances_of_differences(self) -> Floats:
        """Shaped (figure, group, group). They hold only between groups of one split."""
        plain = self._plain.diagonal(axis1=1, axis2=2).T[:, :, None] * np.eye(len(self._plain))
        across = self._covariance(plain, self._left.swapaxes(0, 1), self._right.swapaxes(0, 1))
        if self.from_source is not None:
            across += np.einsum("gkhk->kgh", self.from_source)
        variances = across.diagonal(axis1=1, axis2=2)
        return np.asarray(np.maximum(variances[:, :, None] + variances[:, None] - 2 * across, 0))

    def _part_sums(self, weights: Floats) -> Floats:
        """Each cell's weighted total of the linear parts, shaped (group, figure, cell)."""
        sums = self._totals.by_cell(weights, self._weights.place, self._weights.cells)
        return (sums[:, :-1] - self.estimates[:, :, None] * sums[:, -1:]) / self._divisors

    def _fitted(self) -> Floats:
        """What the margins explain of the linear parts, shaped (group, figure, cell)."""
        if self._weights.base is None:
            return np.zeros((*self.estimates.shape, 1))
        sums = self._part_sums(self._weights.base * self._responses.voting)
        return self._weights.fit(sums.reshape(-1, sums.shape[-1]).T).T.reshape(sums.shape)

    def _explained(self, fitted: Floats) -> tuple[Floats, Floats]:
        """Two factors, whose product and its transpose turn the parts' squares into residuals'.

        Their last column centres the residuals.
        """
        weights = self._weights
        if weights.base is None:
            return fitted, fitted
        totals, squares = weights.cell_powers
        crossed = self._part_sums(weights.values[weights.kept] * self._counting)
        sums = (fitted @ totals)[:, :, None]
        left = np.concatenate([fitted, sums], axis=2)
        right = [fitted * (squares / 2) - crossed, sums / (-2 * len(weights.place))]
        return left, np.concatenate(right, axis=2)

    def _deviations(self, fitted: Floats) -> Floats:
        """The clusters' residuals about their strata's. The design also sets each group's worth."""
        weights, responses, sampling = self._weights, self._responses, self._weights.sampling
        kept_weights, deviations = weights.values[weights.kept], []
        splits = [(np.broadcast_to(s.codes, len(kept_weights)), s.groups) for s in self._splits]
        members = (codes == code for codes, groups in splits for code in range(groups))
        for group, inside in enumerate(members):
            rows = np.flatnonzero(inside)
            codes, counting = responses.codes[rows], np.zeros(len(inside))
            counting[rows] = self._counting[rows] * responses.values[-1, codes]
            residuals = -fitted[group].take(weights.place, axis=1, mode="clip") * kept_weights
            residuals[:, rows] += self._parts[group].take(codes, axis=1) * self._counting[rows]
            deviations.append(sampling.deviations(residuals.T))
            if counting.any():
                self.effective_n[group] = sampling.effective_n(counting, residuals.T)
                self.stretch[group] = sampling.stretch(counting > 0)
        return np.array(deviations)

    def _covariance(self, plain: Floats, left: Floats, right: Floats) -> Floats:
        product = left @ right.transpose(0, 2, 1)
        covariance = (plain + product + product.transpose(0, 2, 1)) * self._correction
        # Where the margins explain everything, only rounding is left of a variance.
        varies = covariance.diagonal(axis1=1, axis2=2) > 1e-13 * plain.diagonal(axis1=1, axis2=2)
        return np.asarray(covariance * (varies[:, :, None] & varies[:, None]))
