"""Make the weights once, then ask any question of any group."""

from copy import copy
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from pollbench.core.answer import Answer, Diagnostics
from pollbench.core.intervals import least_se, normal_interval, wilson
from pollbench.core.ratios import Ratios, Responses, Split
from pollbench.core.sampling import Sampling
from pollbench.core.table import Floats, Ints, Table

# Up to this mean leverage the se is the textbook one, which is then short by a twentieth at most.
_HARMLESS_LEVERAGE = 0.1
Standing = NDArray[np.bool_] | bool


class Weights:
    """A poll's `interviews` with a weight each in `values`, or NaN for one that is left out.

    `voting` is each one's chance of voting, where the weights have yet to allow for it. Standard
    errors allow for strata and clusters. To take credit for margins, a subclass overrides `fit`.
    It gives each kept interview's cell as `place`, its weight in that regression as `base`, and
    any `leverages`. If its margins are not `exact`, it overrides `from_source` too.
    """

    base: Floats | None = None
    leverages: Floats | float = 0.0
    exact = True

    def __init__(self, interviews: Table, values: Floats, voting: Floats | None = None) -> None:
        self.values, self._interviews = values, interviews
        self.voting = np.broadcast_to(1.0, len(values)) if voting is None else voting
        left_out = np.isnan(values)
        # A slice copies nothing.
        self.kept: NDArray[np.bool_] | slice = ~left_out if left_out.any() else slice(None)
        self.place: Ints = np.zeros(len(values) - np.count_nonzero(left_out), np.intp)

    def __init_subclass__(cls) -> None:
        # Its regression would otherwise be passed over in silence.
        if "fit" in vars(cls) and cls.fit.__code__.co_argcount != 2:
            raise TypeError(f"{cls.__name__}.fit must take the cells' sums alone")

    def __copy__(self) -> Self:
        """A copy whose public arrays can be edited without touching these."""
        copied = object.__new__(type(self))
        attributes = vars(copied)
        attributes.update(vars(self))
        attributes.pop("cell_powers", None)
        for name in ("values", "voting", "kept", "place"):
            attributes[name] = copy(attributes[name])
        return copied

    @cached_property
    def sampling(self) -> Sampling:
        """The design of the interviews that are kept."""
        return Sampling(self._interviews.take(self.kept))

    @cached_property
    def cell_powers(self) -> Floats:
        """Each cell's total of the weights, and of their squares."""
        weights = self.values[self.kept]
        return np.array([np.bincount(self.place, power) for power in (weights, weights**2)])

    @property
    def cells(self) -> int:
        return len(self.cell_powers[0])

    def fit(self, sums: Floats) -> Floats:
        """What the margins explain of some columns in each cell, from their `sums` times `base`."""
        raise NotImplementedError

    def from_source(self, sums: Floats) -> Floats:
        """The covariance that the source's own error gives the weighted totals of some columns.

        `sums` has each cell's part of those totals.
        """
        raise NotImplementedError

    def ask(self, codes: Ints, options: int, standing: Standing = True) -> Answer:
        """The shares of so many `options`, from every interview's `codes`. Others are in none.

        An option that is not `standing` has no interval about its zero.
        """
        responses = Responses.coded(codes[self.kept], np.eye(options), self.voting[self.kept])
        return self._answer(responses, standing, {})

    def answer(
        self, votes: Floats, standing: Standing = True, counts: Diagnostics | None = None
    ) -> Answer:
        """The weighted shares, with their interval.

        - `votes`: each kept interview's chance of voting for each option.
        - `standing`: whether each option stands.
        - `counts`: diagnostics to go before those of the weights.
        """
        options = votes.shape[1]
        voting = votes @ np.ones(options)
        if np.count_nonzero(votes) == np.count_nonzero(voting):
            # Nobody's vote is split, so totals can be taken by option and not by interview.
            codes = np.zeros(len(votes), np.intp)
            for option in range(1, options):
                codes += option * (votes[:, option] != 0)
            responses = Responses(codes, np.vstack([np.eye(options), np.ones(options)]), voting)
        else:
            responses = Responses(np.arange(len(votes)), np.vstack([votes.T, voting]), np.ones(1))
        return self._answer(responses, standing, counts or {})

    def _answer(self, responses: Responses, standing: Standing, counts: Diagnostics) -> Answer:
        ratios = Ratios(self, responses, [Split(np.zeros(1, np.intp), 1)])
        shares, weights = guarded(ratios, standing), self.values[self.kept]
        total = weights.sum()
        mean = total / len(weights)
        diagnostics = {
            **counts,
            "effective_n": float(ratios.effective_n[0]),
            "min_weight": weights.min() / mean,
            "max_weight": weights.max() / mean,
        }
        return Answer(
            ratios.estimates[0],
            shares.lower[0],
            shares.upper[0],
            shares.se[0],
            weights=self.values,
            diagnostics=diagnostics,
            turnout=min(ratios.sizes[0] / total, 1),
            source_se=None if shares.source_se is None else shares.source_se[0],
            covariance=shares.covariance[0],
            stretch=float(ratios.stretch[0]),
            weighting=self,
        )


class Precision(NamedTuple):
    """The uncertainty of each group's shares. The groups are the first axis of each array."""

    lower: Floats
    upper: Floats
    se: Floats
    covariance: Floats
    source_se: Floats | None


def guarded(ratios: Ratios, standing: Standing = True) -> Precision:
    """The intervals of ratios that are shares, kept honest in groups too thin to linearise."""
    shares, n = ratios.estimates.clip(0, 1), ratios.effective_n[:, None]
    covariance = ratios.covariance
    # Two cells of 20 respondents sit exactly on the limit, where rounding must not decide.
    scarce = (ratios.leverage > _HARMLESS_LEVERAGE + 1e-9)[:, None]
    if scarce.any():
        # Residuals miss this part of the variance, so it gets no credit for the margins.
        of_one = shares[:, :, None] * (np.eye(shares.shape[1]) - shares[:, None])
        covariance = covariance + (scarce * ratios.leverage[:, None] / n)[:, None] * of_one
    se = np.maximum(np.sqrt(covariance.diagonal(axis1=1, axis2=2)), least_se(n))
    source_se = None
    if ratios.from_source is not None and ratios.from_source.any():
        from_source = np.einsum("gkgl->gkl", ratios.from_source)
        source_se = np.sqrt(from_source.diagonal(axis1=1, axis2=2)) * standing
        covariance, se = covariance + from_source, np.hypot(se, source_se)
    lower, upper = normal_interval(shares, se * ratios.stretch[:, None], n)
    if scarce.any():
        # So few respondents are far from normal, and an extreme share understates its own se.
        low, high = wilson(shares, np.maximum(n, shares * (1 - shares) / se**2))
        lower = np.where(scarce, np.minimum(lower, low), lower)
        upper = np.where(scarce, np.maximum(upper, high), upper)
    lower, upper = lower.clip(0, shares), upper.clip(shares, 1)
    return Precision(lower * standing, upper * standing, se * standing, covariance, source_se)
