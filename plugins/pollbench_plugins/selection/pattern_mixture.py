"""MUBP's model of one option against the rest: a proxy and a latent vote, jointly normal."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import scipy
from numpy.random import Generator

from pollbench import Floats, NotApplicable, quantiles
from pollbench_plugins.selection.probit import Probit
from pollbench_plugins.selection.proxy import ProxyTerms
from pollbench_plugins.selection.regression import Anchor

# A sweep of the probit costs far more than the pattern-mixture draw that follows from it.
_DRAWS_PER_SWEEP = 2


@dataclass(frozen=True)
class PatternMixture:
    """One fit, or many draws, of what the pattern-mixture model needs.

    `a` is the poll's standardised latent mean, `rho` the biserial correlation, `shift` the
    population's proxy mean less the poll's in the poll's SDs, and `ratio` their variances' ratio.
    `wander` is the part of each draw's Φ(a) that is not sampling error. The draws take the probit's
    `sweeps` in turn. Where the source was redrawn, `exact` is the same draws with the source as it
    stands. `anchor` replaces the model at φ = 0.
    """

    a: Floats
    rho: Floats
    shift: Floats
    ratio: Floats
    wander: float | Floats = 0.0
    sweeps: int = 1
    exact: "PatternMixture | None" = None
    anchor: Anchor | None = None

    def anchored(self, anchor: Anchor) -> "PatternMixture":
        """The draws, moved to meet the regression estimate at φ = 0."""
        exact = self.exact and self.exact.anchored(replace(anchor, moves=np.zeros(1)))
        return replace(self, anchor=anchor, exact=exact)

    def less_the_polled(self, fraction: float) -> "PatternMixture":
        """The fit with the moments of those not polled, given the `fraction` who were."""
        if not 0 < fraction < 1:
            return self
        shift = self.shift / (1 - fraction)
        ratio = (self.ratio - fraction) / (1 - fraction) - fraction * shift**2
        exact = self.exact and self.exact.less_the_polled(fraction)
        return replace(self, shift=shift, ratio=ratio.clip(min=0), exact=exact)

    def unpolled(self, phi: float | Floats) -> Floats:
        """The share among those not polled."""
        g = (phi + (1 - phi) * self.rho) / (phi * self.rho + 1 - phi)
        # At the boundary, a variance of zero, the share is 0 or 1.
        variance = np.maximum(1 + g**2 * (self.ratio - 1), 1e-100)
        return np.asarray(scipy.special.ndtr((self.a + g * self.shift) / np.sqrt(variance)))

    def bias(self, phi: float | Floats, sampling_error: bool) -> Floats:
        """MUBP(φ), or the same with the uncertainty of the poll's own share left in.

        Both are measured from Φ(a), not from the poll's share. The two differ by points where
        the proxy is far from normal, as with party, and that gap is no selection bias.
        An anchor's correction fades with φ: at 1 it is the latent vote that moves, not the proxy.
        """
        origin, correction = self._with_error if sampling_error else self._without_error
        return np.asarray(origin - self.unpolled(phi) + (1 - phi) * correction)

    @cached_property
    def biserial(self) -> float:
        return float(quantiles(self.rho, 0.5)[0])

    @cached_property
    def _without_error(self) -> tuple[Floats, Floats | float]:
        """What the bias is measured from, and any anchor's correction to it at φ = 0."""
        polled = scipy.special.ndtr(self.a)
        if self.anchor is None:
            return polled, 0
        return polled, self.anchor.bias - quantiles(polled - self._at_zero, 0.5)[0]

    @cached_property
    def _with_error(self) -> tuple[Floats, Floats | float]:
        """The same, with sampling error."""
        origin = self._without_error[0].mean() + self.wander
        if self.anchor is None:
            return origin, 0
        # In the order of the model's own draws, so that all values of φ err together.
        order = np.argsort(self.wander - (self.exact or self)._at_zero)
        noise = np.empty(len(order))
        noise[order] = self.anchor.errors(len(order))[::-1]
        moves = _in_turn(_in_turn(self.anchor.moves, self.sweeps), len(noise))
        return origin, self.anchor.bias - noise - moves - (origin - self._at_zero)

    @cached_property
    def _at_zero(self) -> Floats:
        return self.unpolled(0.0)


def _in_turn(values: Floats, count: int) -> Floats:
    """So many of the values, taken in turn. `np.resize` is slow to repeat a short array."""
    return np.tile(values, -(-count // len(values)))[:count]


def two_step(model: Probit, terms: ProxyTerms, phi: float) -> PatternMixture:
    """The maximum-likelihood fit. It refuses a proxy that is too weak to use at this φ."""
    from scipy.optimize import minimize_scalar

    beta = model.fit()
    slopes = beta[None, 1:]
    polled_variance = terms.polled_variance(slopes)
    if polled_variance[0] < 1e-12:
        raise NotApplicable("the covariates say nothing about the vote")
    # Above 0.5 the adjustment grows as ρ falls, as 1/ρ at φ = 1, and no interval would warn of it.
    if phi > 0.5 and (p := model.p_value(beta)) > 0.01:
        raise NotApplicable(
            f"fit=two-step with phi above 0.5 needs covariates that predict the vote "
            f"(p = {p:.2g}, above 0.01); fit=bayesian gives an interval"
        )
    proxy = model.design[:, 1:] @ slopes[0] / np.sqrt(polled_variance)
    a = scipy.special.ndtri(np.average(model.signs > 0, weights=model.sizes))

    def loss(rho: float) -> float:
        return float(
            -model.sizes
            @ scipy.special.log_ndtr(model.signs * (a + rho * proxy) / np.sqrt(1 - rho**2))
        )

    rho = minimize_scalar(loss, bounds=(-0.99, 0.99), method="bounded", options={"xatol": 1e-9}).x
    m1, v1 = terms.moments(slopes)
    shift, ratio = m1 / np.sqrt(polled_variance), v1 / polled_variance
    return PatternMixture(np.array([a]), np.array([rho]), shift, ratio)


def bayesian(model: Probit, terms: ProxyTerms, draws: int, rng: Generator) -> PatternMixture:
    """Draws from the posterior."""
    from pollbench_plugins.selection.probit_sampler import sample_probit

    n = model.sizes.sum()
    if n < 3:
        raise NotApplicable(
            "needs three or more respondents with every covariate, after allowing for weights"
        )
    betas, products, squares = sample_probit(model, draws // _DRAWS_PER_SWEEP, rng)
    slopes, latent_mean = betas[:, 1:], products[:, 0] / n
    modelled = scipy.special.ndtr(
        latent_mean / np.sqrt(np.maximum(squares / n - latent_mean**2, 1e-12))
    )
    wander = _in_turn(_beyond_sampling_error(modelled, model), draws)

    # The scatter of proxy x and latent u, as that of x and of u's regression on it.
    xx = n * terms.polled_variance(slopes)
    xu = np.sum(slopes * products[:, 1:], axis=1)
    residual = np.maximum(squares - n * latent_mean**2 - xu**2 / xx, 1e-12)
    by_sweep = (xx, xu, residual, latent_mean)
    xx, xu, residual, latent_mean = (_in_turn(values, draws) for values in by_sweep)

    # An inverse Wishart with n - 1 degrees of freedom, and the mean given it, in the same form.
    v0 = xx / rng.chisquare(n - 2, draws)
    noise = residual / rng.chisquare(n - 1, draws)
    slope = xu / xx + np.sqrt(noise / xx) * rng.standard_normal(draws)
    m0 = np.sqrt(v0 / n) * rng.standard_normal(draws)
    latent_mean = latent_mean + slope * m0 + np.sqrt(noise / n) * rng.standard_normal(draws)
    latent_sd = np.sqrt(noise + slope**2 * v0)
    rho = slope * np.sqrt(v0) / latent_sd

    def against(source: ProxyTerms) -> PatternMixture:
        m1, v1 = (_in_turn(values, draws) for values in source.moments(slopes))
        a, shift = latent_mean / latent_sd, (m1 - m0) / np.sqrt(v0)
        return PatternMixture(a, rho, shift, v1 / v0, wander, len(slopes))

    return replace(against(terms), exact=against(terms.exact()) if terms.redrawn else None)


def _beyond_sampling_error(modelled: Floats, model: Probit) -> Floats:
    """The part of the sweeps' spread in Φ(a) that exceeds the binomial se of the poll's share.

    Under separation only the prior holds a slope, and Φ(a) follows it by points at any n, though
    the votes that it stands for do not change.
    """
    share = np.average(model.signs > 0, weights=model.sizes)
    se = np.sqrt(share * (1 - share) / model.sizes.sum())
    return np.asarray((modelled - modelled.mean()) * (1 - se / max(modelled.std(), se)))
