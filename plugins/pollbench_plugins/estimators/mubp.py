"""Assumes that response depends on a mix of a proxy for the vote and the latent vote itself.

φ = 0 is selection on the covariates alone, and φ = 1 on the vote alone. Proxy and latent vote are
bivariate normal among those polled and among those not (Andridge and others, 2019). A proxy
made of categories is not, so φ = 0 is anchored at the regression estimate, except in the paper's
own methods: `interval=paper` and `fit=two-step`. Base weights enter as a pseudo-likelihood.
"""

from dataclasses import replace
from typing import Annotated, ClassVar, Literal, Self

import numpy as np
from numpy.random import Generator
from pydantic import Field, PositiveFloat, model_validator

from pollbench import (
    Z95,
    Answer,
    AreaEstimator,
    AreaTask,
    Estimate,
    Floats,
    NotApplicable,
    Sample,
    Sensitivity,
    quantiles,
    wilson,
)
from pollbench_plugins.selection.counts import Counts, effective_weights
from pollbench_plugins.selection.pattern_mixture import PatternMixture, two_step
from pollbench_plugins.selection.posterior import posterior
from pollbench_plugins.selection.proxy import ProxyTerms

# Draws are coupled in blocks of this many with nearly the same φ.
_BLOCK = 200
_DRAWS = 4000
Fits = dict[int, PatternMixture]


class Mubp(AreaEstimator):
    """The latest poll, less the measure of unadjusted bias for a proportion.

    `phi` (φ) says how far who responds depends on the vote itself: at 0 only on the covariates, at
    1 only on the vote, and if it is not set the interval spans both. `interval=paper` is West and
    Andridge's, which is for the bias alone. `fit=two-step` takes no draws from a posterior.
    `population_size` is how many people the poll was drawn from. `population_error=false` takes
    the source as exact.
    """

    name = "mubp"
    uses_population = True
    uses_base_weights = True
    ignorable_at: ClassVar = {"phi": 0}
    phi: Annotated[float, Field(ge=0, le=1)] | None = None
    fit: Literal["bayesian", "two-step"] = "bayesian"
    interval: Literal["posterior", "paper", "band"] = "posterior"
    draws: Annotated[int, Field(ge=100, le=1_000_000)] = _DRAWS
    population_size: PositiveFloat | None = None
    population_error: bool = True

    @property
    def claims(self) -> tuple[str, ...]:  # type: ignore[override]
        """The paper's interval is for the bias alone, so it does not cover the share."""
        always = "leaves-representative-poll", "narrows-with-n", "absent-gets-zero", "removes-bias"
        return (*always, "covers-under-selection") if self.interval == "posterior" else always

    @model_validator(mode="after")
    def _two_step_has_no_draws(self) -> Self:
        if self.fit == "two-step" and (self.interval == "paper" or self.draws != _DRAWS):
            raise ValueError(
                "fit=two-step makes no draws, so it takes neither draws nor interval=paper"
            )
        return self

    def sensitivity_to(self) -> Sensitivity:
        return Sensitivity(
            "phi",
            (0.0, 0.25, 0.5, 0.75, 1.0),
            symbol="φ",
            diagnostics=("biserial",),
            note="At φ = 0 who responds depends on the covariates alone, and at 1 on the outcome "
            "itself. The proxy's strength (biserial correlation) is {biserial}: the weaker it is, "
            "the less the poll can say. Unless φ is fixed, mubp's interval also spans φ.",
        )

    def estimate_area(self, task: AreaTask, rng: Generator) -> Estimate:
        sample = Sample.of(task)
        if not task.covariates:
            raise NotApplicable("needs a covariate")
        weights = effective_weights(sample)
        # A cell with no weight would have no share to tilt. A slice copies nothing.
        rows = slice(None) if weights.all() else weights > 0
        weights, members, chosen = weights[rows], sample.membership[rows], sample.votes[rows]
        cells, place = sample.interviews.take(rows).distinct([v.name for v in task.covariates])
        # Clustered interviews are worth less than one each.
        people = members / max(task.poll.design_effect() or 1, 1)
        everybody = Counts.of(place, people, weights)
        counts = [Counts.of(place, people * votes, weights) for votes in chosen.T]
        redraw = self.population_error and self.fit == "bayesian"
        covariates = ProxyTerms.of(cells, everybody, task.population, rng if redraw else None)
        sizes = np.array([count.sizes for count in counts])
        polled = sizes.sum(axis=1) / everybody.sizes.sum()
        population_size = self.population_size or np.inf
        if members.sum() > population_size:
            raise NotApplicable("the poll is larger than population_size")
        # Of Kish's n, as in the finite-population correction of a weighted mean.
        fraction = (members * weights).sum() / population_size
        named = np.flatnonzero(polled).tolist()
        if len(named) < 2:
            raise NotApplicable("every respondent named the same option")
        # Two options that share every vote are complements. Otherwise each is fitted against the
        # rest, which includes all who vote for no option.
        complements = len(named) == 2 and chosen.sum(axis=1).min() == 1
        fitted = {option: counts[option] for option in (named[:1] if complements else named)}
        if self.fit == "two-step":
            mixtures = {
                option: two_step(covariates.probit(yes), covariates, float(self._phis(rng)))
                for option, yes in fitted.items()
            }
            mixtures = {option: m.less_the_polled(fraction) for option, m in mixtures.items()}
        else:
            drawn = posterior(covariates, fitted, fraction, self.draws, rng)
            mixtures = drawn.plain if self.interval == "paper" else drawn.anchored
        biserial = min(mixture.biserial for mixture in mixtures.values())
        diagnostics = sample.counts | {"biserial": biserial}

        def adjusted(
            phi: float | Floats, sampling_error: bool = False, fits: Fits = mixtures
        ) -> Floats:
            biases = {option: m.bias(phi, sampling_error) for option, m in fits.items()}
            return _less_bias(polled, biases, 1 - fraction)

        phi = self._phis(rng)
        votes = adjusted(phi)
        shares, turnout = _centre(votes), min(float(quantiles(votes.sum(axis=1), 0.5)[0]), 1)
        if self.fit == "two-step" or self.interval == "band":
            band = np.sort([_centre(adjusted(0.0)), _centre(adjusted(1.0))], axis=0)
            return Estimate.from_answer(
                Answer(shares, band=band, diagnostics=diagnostics, turnout=turnout), task
            )
        draws = adjusted(phi, sampling_error=self.interval == "posterior")
        source_se = None
        exact = {option: m.exact for option, m in mixtures.items() if m.exact}
        if exact:
            moves = draws - adjusted(phi, self.interval == "posterior", exact)
            source_se = _se_of_shares(moves, shares, turnout)
        draws = _normalised(draws if complements else _coupled(draws, polled, phi, rng))
        # What a unanimous poll of this size would leave open, the model may not rule out.
        unseen = (1 - fraction) * wilson(np.zeros(1), sizes.sum())[1] * sample.standing
        lower, upper = quantiles(draws, 0.025, 0.975)
        lower, upper = np.min([lower, shares, 1 - unseen], 0), np.max([upper, shares, unseen], 0)
        answer = Answer(shares, lower, upper, draws=draws, diagnostics=diagnostics, turnout=turnout)
        if source_se is not None and answer.se is not None:
            answer = replace(answer, source_se=np.minimum(source_se, answer.se))
        if self.interval == "paper":
            answer = replace(answer, interval="selection only")
        elif self.phi is None:
            answer = replace(answer, interval="sampling and selection")
        return Estimate.from_answer(answer, task)

    def _phis(self, rng: Generator) -> float | Floats:
        if self.phi is not None:
            return self.phi
        # Evenly spread, since φ is most of what makes one draw differ from another.
        return 0.5 if self.fit == "two-step" else (rng.permutation(self.draws) + 0.5) / self.draws


def _less_bias(polled: Floats, biases: dict[int, Floats], unpolled_fraction: float) -> Floats:
    """Draws of each option's share of the population, from those of the fitted options' biases."""
    # Held option by option, since NumPy is slow along an axis as short as the options.
    shares = np.zeros((len(next(iter(biases.values()))), len(polled)), order="F")
    for option, bias in biases.items():
        shares[:, option] = np.clip(polled[option] - unpolled_fraction * bias, 1e-12, 1)
    if len(biases) == 1:
        shares[:, np.flatnonzero(polled)[1]] = 1 - shares.sum(axis=1)
    return shares


def _coupled(draws: Floats, polled: Floats, phi: float | Floats, rng: Generator) -> Floats:
    """Each option's draws, reordered to be correlated as the shares of one sample are.

    Separate fits miss that one option's gain is another's loss. Normalising their draws as they
    come would halve the variance of two leading options.
    """
    chances = np.append(polled, max(1 - polled.sum(), 0))
    noise = rng.standard_normal((len(chances), len(draws))) * np.sqrt(chances)[:, None]
    noise -= np.outer(chances, noise.sum(axis=0))
    by_phi = np.argsort(np.broadcast_to(phi, len(draws)))
    # Blocks of one size are sorted in one call. The last takes the remainder too.
    last = max(len(draws) // _BLOCK - 1, 0) * _BLOCK
    coupled = np.empty_like(draws)
    for rows in (by_phi[:last].reshape(-1, _BLOCK), by_phi[None, last:]):
        for column, given, guide in zip(coupled.T, draws.T, noise[:-1], strict=True):
            column[np.take_along_axis(rows, guide[rows].argsort(), axis=1)] = np.sort(given[rows])
    return coupled


def _se_of_shares(moves: Floats, shares: Floats, turnout: float) -> Floats:
    """The se that these moves in each option's votes give the shares.

    It is taken from quantiles, as the whole se is, since a weak proxy gives a few wild draws.
    """
    moves = (moves - moves.sum(axis=1, keepdims=True) * shares) / turnout
    return np.asarray(np.ptp(quantiles(moves, 0.025, 0.975), axis=0) / (2 * Z95))


def _normalised(shares: Floats) -> Floats:
    return np.asarray(shares / shares.sum(axis=-1, keepdims=True))


def _centre(draws: Floats) -> Floats:
    return _normalised(quantiles(_normalised(draws), 0.5)[0])
