"""Make the weights once, then ask any question of any group."""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from pollbench.core.answer import Answer, Diagnostics
from pollbench.core.intervals import count_covariance, least_se, normal_interval, wilson
from pollbench.core.sampling import Sampling
from pollbench.core.table import Floats, Ints, Table

# Up to this mean leverage the se is the textbook one, which is then short by a twentieth at most.
_HARMLESS_LEVERAGE = 0.1


class Weights:
    """A poll's `interviews` with a weight each in `values`, or NaN for one that is left out.

    `voting` is each one's chance of voting, where the weights have yet to allow for it. Standard
    errors allow for strata and clusters. A subclass takes credit for margins by overriding `fit`.
    """

    def __init__(self, interviews: Table, values: Floats, voting: Floats | None = None) -> None:
        self.values, self._interviews = values, interviews
        self.voting = np.broadcast_to(1.0, len(values)) if voting is None else voting
        left_out = np.isnan(values)
        # A slice copies nothing.
        self.kept: NDArray[np.bool_] | slice = ~left_out if left_out.any() else slice(None)

    @cached_property
    def sampling(self) -> Sampling:
        """The design of the interviews that are kept."""
        return Sampling(self._interviews.take(self.kept))

    def fit(self, parts: Floats) -> tuple[Floats | float, Floats | float]:
        """What the margins explain of the kept interviews' `parts`, and each one's leverage."""
        return 0, 0

    def from_source(self, parts: Floats) -> Floats | None:
        """The covariance that the source's own error gives the weighted means of `parts`."""
        return None

    def ask(self, codes: Ints, options: int) -> Answer:
        """The shares of so many `options`, from every interview's `codes`. Others are in none."""
        # Held option by option, since NumPy is slow along an axis as short as the options.
        votes = (codes[self.kept] == np.arange(options)[:, None]).T
        return self.answer(votes * self.voting[self.kept, None])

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
        weights = self.values[self.kept]
        totals, counted = weights @ votes, weights * votes.sum(axis=1)
        shares = totals / totals.sum()
        # The shares are a ratio of two weighted totals, and this is each vote's linear part.
        parts = votes @ ((np.eye(len(shares)) - shares) * (weights.sum() / totals.sum()))
        fitted, leverages = self.fit(parts)
        residuals = (parts - fitted) * (weights / weights.sum())[:, None]
        covariance = self.sampling.covariance(residuals)
        squares = counted @ counted
        n = self.sampling.effective_n(counted, residuals)
        leverage = float(leverages * counted @ counted / squares)
        # Two cells of 20 respondents sit exactly on the limit, where rounding must not decide.
        if scarce := leverage > _HARMLESS_LEVERAGE + 1e-9:
            # Residuals miss this part of the variance, so it gets no credit for the margins.
            covariance += leverage / n * count_covariance(shares.clip(0, 1))
        se, source_se = np.maximum(np.sqrt(covariance.diagonal()), least_se(n)), None
        if (from_source := self.from_source(parts)) is not None and from_source.any():
            source_se = np.sqrt(from_source.diagonal()) * standing
            covariance, se = covariance + from_source, np.hypot(se, source_se)
        stretch = self.sampling.stretch(counted > 0)
        lower, upper = normal_interval(shares, se * stretch, n)
        if scarce:
            # So few respondents are far from normal, and an extreme share understates its own se.
            spread = shares * (1 - shares).clip(0)
            low, high = wilson(shares.clip(0, 1), np.maximum(n, spread / se**2))
            lower, upper = np.minimum(lower, low), np.maximum(upper, high)
        relative = weights / weights.mean()
        extremes = {"min_weight": relative.min(), "max_weight": relative.max()}
        return Answer(
            shares,
            lower.clip(0) * standing,
            upper * standing,
            se * standing,
            weights=self.values,
            diagnostics={**(counts or {}), "effective_n": n, **extremes},
            turnout=min(totals.sum() / weights.sum(), 1),
            source_se=source_se,
            covariance=covariance,
            stretch=stretch,
            weighting=self,
        )
