"""Make the weights once, then ask any question of any group."""

from copy import copy
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from pollbench.core.answer import Answer, Diagnostics
from pollbench.core.intervals import count_covariance, least_se, normal_interval, wilson
from pollbench.core.sampling import Sampling
from pollbench.core.table import Floats, Ints, Table

# Up to this mean leverage the se is the textbook one, which is then short by a twentieth at most.
_HARMLESS_LEVERAGE = 0.1
Rows = Ints | slice


class Weights:
    """A poll's `interviews` with a weight each in `values`, or NaN for one that is left out.

    `voting` is each one's chance of voting, where the weights have yet to allow for it. Standard
    errors allow for strata and clusters. A subclass takes credit for margins by overriding `fit`,
    and gives each kept interview's cell as `place`.
    """

    def __init__(self, interviews: Table, values: Floats, voting: Floats | None = None) -> None:
        self.values, self._interviews = values, interviews
        self.voting = np.broadcast_to(1.0, len(values)) if voting is None else voting
        left_out = np.isnan(values)
        # A slice copies nothing.
        self.kept: NDArray[np.bool_] | slice = ~left_out if left_out.any() else slice(None)
        self.place: Ints = np.zeros(len(values) - np.count_nonzero(left_out), np.intp)

    def __copy__(self) -> Self:
        """A copy whose public arrays can be edited without touching these."""
        own = object.__new__(type(self))
        public = {name: copy(getattr(self, name)) for name in ("values", "voting", "kept", "place")}
        vars(own).update({n: v for n, v in vars(self).items() if n not in ("_summary", "_by_cell")})
        vars(own).update(public)
        return own

    @cached_property
    def sampling(self) -> Sampling:
        """The design of the interviews that are kept."""
        return Sampling(self._interviews.take(self.kept))

    @cached_property
    def _summary(self) -> tuple[Floats, float, Diagnostics]:
        weights = self.values[self.kept]
        mean = (total := weights.sum()) / len(weights)
        extremes = {"min_weight": weights.min() / mean, "max_weight": weights.max() / mean}
        return weights, total, extremes

    @cached_property
    def _by_cell(self) -> list[Floats]:
        return _powers(self.place, self._summary[0], 0)

    def fit(self, parts: Floats, rows: Rows) -> tuple[Floats, Floats | float]:
        """What the margins explain of `parts` in each cell, and the leverage of each of the `rows`.

        Those are some of the kept interviews. The others' parts are zero.
        """
        return np.zeros((1, parts.shape[1])), 0

    def from_source(self, parts: Floats, rows: Rows) -> Floats | None:
        """The covariance that the source's own error gives the means of the `rows`' `parts`."""
        return None

    def ask(self, codes: Ints, options: int, standing: NDArray[np.bool_] | bool = True) -> Answer:
        """The shares of so many `options`, from every interview's `codes`. Others are in none.

        An option that is not `standing` has no interval about its zero.
        """
        codes = codes[self.kept]
        rows = np.flatnonzero((codes >= 0) & (codes < options))
        # Held option by option, since NumPy is slow along an axis as short as the options.
        votes = (codes[rows] == np.arange(options)[:, None]) * self.voting[self.kept][rows]
        return self._answer(votes.T, rows, standing, {})

    def answer(
        self,
        votes: Floats,
        standing: NDArray[np.bool_] | bool = True,
        counts: Diagnostics | None = None,
    ) -> Answer:
        """The weighted shares, with their interval.

        - `votes`: each kept interview's chance of voting for each option.
        - `standing`: whether each option stands.
        - `counts`: diagnostics to go before those of the weights.
        """
        return self._answer(votes, slice(None), standing, counts or {})

    def _answer(
        self, votes: Floats, rows: Rows, standing: NDArray[np.bool_] | bool, counts: Diagnostics
    ) -> Answer:
        every, total, extremes = self._summary
        weights = every[rows]
        totals, counted = weights @ votes, weights * (votes @ np.ones(votes.shape[1]))
        shares = totals / totals.sum()
        # The shares are a ratio of two weighted totals, and this is each vote's linear part.
        parts = (((np.eye(len(shares)) - shares) * (total / totals.sum())).T @ votes.T).T
        fitted, leverages = self.fit(parts, rows)
        squares = counted @ counted
        if self.sampling.simple:
            covariance = self._independent(parts, rows, fitted) / total**2
            n, stretch = float(totals.sum() ** 2 / squares), 1.0
        else:
            residuals, counting = -fitted.T.take(self.place, axis=1).T, np.zeros(len(every))
            residuals[rows] += parts
            residuals *= every[:, None] / total
            counting[rows], covariance = counted, self.sampling.covariance(residuals)
            n = self.sampling.effective_n(counting, residuals)
            stretch = self.sampling.stretch(counting > 0)
        leverage = float(leverages * counted @ counted / squares)
        # Two cells of 20 respondents sit exactly on the limit, where rounding must not decide.
        if scarce := leverage > _HARMLESS_LEVERAGE + 1e-9:
            # Residuals miss this part of the variance, so it gets no credit for the margins.
            covariance += leverage / n * count_covariance(shares.clip(0, 1))
        se, source_se = np.maximum(np.sqrt(covariance.diagonal()), least_se(n)), None
        if (from_source := self.from_source(parts, rows)) is not None and from_source.any():
            source_se = np.sqrt(from_source.diagonal()) * standing
            covariance, se = covariance + from_source, np.hypot(se, source_se)
        lower, upper = normal_interval(shares, se * stretch, n)
        if scarce:
            # So few respondents are far from normal, and an extreme share understates its own se.
            spread = shares * (1 - shares).clip(0)
            low, high = wilson(shares.clip(0, 1), np.maximum(n, spread / se**2))
            lower, upper = np.minimum(lower, low), np.maximum(upper, high)
        return Answer(
            shares,
            np.maximum(lower, 0) * standing,
            upper * standing,
            se * standing,
            weights=self.values,
            diagnostics={**counts, "effective_n": n, **extremes},
            turnout=min(totals.sum() / total, 1),
            source_se=source_se,
            covariance=covariance,
            stretch=stretch,
            weighting=self,
        )

    def _independent(self, parts: Floats, rows: Rows, fitted: Floats) -> Floats:
        """The covariance of the residuals' weighted totals, with no strata or clusters.

        Outside the `rows` a residual is its cell's, so a small group costs little.
        """
        weights, place, n = self._summary[0][rows], self.place[rows], len(self.place)
        residuals = parts.T - fitted.T.take(place, axis=1)
        residuals *= weights
        sums, products = residuals.sum(axis=1), residuals @ residuals.T
        if len(place) < n:
            own = _powers(place, weights, len(fitted))
            rest, squares = (every - part for every, part in zip(self._by_cell, own, strict=True))
            sums -= rest @ fitted
            products += (fitted.T * np.maximum(squares, 0)) @ fitted
        products -= sums * sums[:, None] / n
        # Rounding can take a variance of zero below it.
        products *= (varies := products.diagonal() > 0) & varies[:, None]
        return np.asarray(products * (n / max(n - 1, 1)))


def _powers(place: Ints, weights: Floats, cells: int) -> list[Floats]:
    """Each cell's total of the weights, and of their squares."""
    return [np.asarray(np.bincount(place, w, cells), float) for w in (weights, weights * weights)]
