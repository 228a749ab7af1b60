"""Assumes that response depends on a mix of a proxy for the vote and the latent vote itself.

φ = 0 is selection on the covariates alone, and φ = 1 on the vote alone. Proxy and latent vote are
bivariate normal among those polled and among those not (Andridge and others, 2019).
"""

from dataclasses import dataclass
from typing import Annotated, Literal, Self

import numpy as np
from numpy.random import Generator
from pydantic import Field, PositiveFloat, model_validator
from scipy.special import log_ndtr, ndtr, ndtri

from pollbench import Answer, AreaEstimator, AreaTask, Estimate, Floats, NotApplicable
from pollbench_plugins.probit import Probit
from pollbench_plugins.proxy import Covariates
from pollbench_plugins.respondents import complete_respondents, vote_counts

# A sweep of the probit costs far more than the pattern-mixture draw that follows from it.
_DRAWS_PER_SWEEP = 2


class Mubp(AreaEstimator):
    """The latest poll, less the measure of unadjusted bias for a proportion."""

    name = "mubp"
    uses_population = True
    phi: Annotated[float, Field(ge=0, le=1)] | None = None
    fit: Literal["bayesian", "two-step"] = "bayesian"
    interval: Literal["posterior", "paper", "band"] = "posterior"
    draws: Annotated[int, Field(ge=100, le=1_000_000)] = 10_000
    population_size: PositiveFloat | None = None

    @model_validator(mode="after")
    def _two_step_has_no_draws(self) -> Self:
        if self.fit == "two-step" and (self.interval == "paper" or self.draws != 10_000):
            raise ValueError(
                "fit=two-step makes no draws, so it takes neither draws nor interval=paper"
            )
        return self

    def estimate_area(self, task: AreaTask, rng: Generator) -> Estimate:
        respondents, _, diagnostics = complete_respondents(task.poll)
        cells, counts = vote_counts(respondents, [variable.name for variable in task.covariates])
        covariates = Covariates.of(cells, counts.sum(axis=1), task.population)
        polled = counts.sum(axis=0) / len(respondents)
        fraction = len(respondents) / (self.population_size or np.inf)
        if fraction > 1:
            raise NotApplicable("the poll is larger than population_size")
        if len(named := np.flatnonzero(polled).tolist()) < 2:
            raise NotApplicable("every respondent named the same option")
        # Of two options, one is the other's complement; more are each fitted against the rest.
        proxies = {
            option: self._proxy(covariates.probit(counts[:, option]), covariates, rng)
            for option in (named[:1] if len(named) == 2 else named)
        }
        diagnostics["biserial"] = min(float(np.median(proxy.rho)) for proxy in proxies.values())

        def adjusted(phi: float | Floats, sampling_error: bool = False) -> Floats:
            biases = {option: p.bias(phi, sampling_error) for option, p in proxies.items()}
            return _less_bias(polled, biases, 1 - fraction)

        phi = self._phis(rng)
        shares = _centre(adjusted(phi))
        if self.fit == "two-step" or self.interval == "band":
            band = np.sort([_centre(adjusted(0.0)), _centre(adjusted(1.0))], axis=0)
            return Estimate.from_answer(Answer(shares, band=band, diagnostics=diagnostics), task)
        draws = adjusted(phi, sampling_error=self.interval == "posterior")
        lower, upper = np.quantile(draws, [0.025, 0.975], axis=0)
        interval = np.minimum(lower, shares), np.maximum(upper, shares)
        answer = Answer(shares, *interval, draws=draws, diagnostics=diagnostics)
        return Estimate.from_answer(answer, task)

    def _proxy(self, model: Probit, covariates: Covariates, rng: Generator) -> "_Proxy":
        if self.fit == "two-step":
            return _two_step(model, covariates)
        return _bayesian(model, covariates, self.draws, rng)

    def _phis(self, rng: Generator) -> float | Floats:
        if self.phi is not None:
            return self.phi
        return 0.5 if self.fit == "two-step" else rng.random(self.draws)


@dataclass(frozen=True)
class _Proxy:
    """One fit, or many draws, of what the pattern-mixture model needs.

    `a` is the poll's standardised latent mean, `rho` the biserial correlation, `shift` the
    population's proxy mean less the poll's in the poll's SDs, and `ratio` their variances' ratio.
    """

    a: Floats
    rho: Floats
    shift: Floats
    ratio: Floats

    def unpolled(self, phi: float | Floats) -> Floats:
        """The share among those not polled."""
        g = (phi + (1 - phi) * self.rho) / (phi * self.rho + 1 - phi)
        # At the boundary, a variance of zero, the share is 0 or 1.
        variance = np.maximum(1 + g**2 * (self.ratio - 1), 1e-100)
        return np.asarray(ndtr((self.a + g * self.shift) / np.sqrt(variance)))

    def bias(self, phi: float | Floats, sampling_error: bool) -> Floats:
        """MUBP(φ), or the same with the uncertainty of the poll's own share left in.

        Both are measured from Φ(a), not from the poll's share. The two differ by points where
        the proxy is far from normal, as with party, and that gap is no selection bias.
        """
        polled = ndtr(self.a)
        return np.asarray((polled.mean() if sampling_error else polled) - self.unpolled(phi))


def _two_step(model: Probit, covariates: Covariates) -> _Proxy:
    from scipy.optimize import minimize_scalar

    slopes = model.fit()[None, 1:]
    polled_variance = covariates.polled_variance(slopes)
    if polled_variance[0] < 1e-12:
        raise NotApplicable("the covariates say nothing about the vote")
    proxy = model.design[:, 1:] @ slopes[0] / np.sqrt(polled_variance)
    a = ndtri(np.average(model.signs > 0, weights=model.sizes))

    def loss(rho: float) -> float:
        return float(-model.sizes @ log_ndtr(model.signs * (a + rho * proxy) / np.sqrt(1 - rho**2)))

    rho = minimize_scalar(loss, bounds=(-0.99, 0.99), method="bounded", options={"xatol": 1e-9}).x
    shift = slopes @ covariates.mean / np.sqrt(polled_variance)
    return _Proxy(
        np.array([a]), np.array([rho]), shift, covariates.variance(slopes) / polled_variance
    )


def _bayesian(model: Probit, covariates: Covariates, draws: int, rng: Generator) -> _Proxy:
    from pollbench_plugins.probit_sampler import sample_probit

    n = model.sizes.sum()
    if n < 3:
        raise NotApplicable("needs three or more respondents with every covariate")
    betas, products, squares = sample_probit(model, draws // _DRAWS_PER_SWEEP, rng)
    slopes, latent_mean = betas[:, 1:], products[:, 0] / n

    # The scatter of proxy x and latent u, as that of x and of u's regression on it.
    xx = n * covariates.polled_variance(slopes)
    xu = np.sum(slopes * products[:, 1:], axis=1)
    residual = np.maximum(squares - n * latent_mean**2 - xu**2 / xx, 1e-12)
    by_sweep = (
        xx,
        xu,
        residual,
        latent_mean,
        slopes @ covariates.mean,
        covariates.variance(slopes),
    )
    xx, xu, residual, latent_mean, m1, v1 = (np.resize(values, draws) for values in by_sweep)

    # An inverse Wishart with n - 1 degrees of freedom, and the mean given it, in the same form.
    v0 = xx / rng.chisquare(n - 2, draws)
    noise = residual / rng.chisquare(n - 1, draws)
    slope = xu / xx + np.sqrt(noise / xx) * rng.standard_normal(draws)
    m0 = np.sqrt(v0 / n) * rng.standard_normal(draws)
    latent_mean = latent_mean + slope * m0 + np.sqrt(noise / n) * rng.standard_normal(draws)
    latent_sd = np.sqrt(noise + slope**2 * v0)
    rho = slope * np.sqrt(v0) / latent_sd
    return _Proxy(latent_mean / latent_sd, rho, (m1 - m0) / np.sqrt(v0), v1 / v0)


def _less_bias(polled: Floats, biases: dict[int, Floats], unpolled_fraction: float) -> Floats:
    """Draws of the shares, from those of the bias of each option that was fitted."""
    shares = np.zeros((len(next(iter(biases.values()))), len(polled)))
    for option, bias in biases.items():
        shares[:, option] = np.clip(polled[option] - unpolled_fraction * bias, 1e-12, 1)
    if len(biases) == 1:
        shares[:, np.flatnonzero(polled)[1]] = 1 - shares.sum(axis=1)
    return np.asarray(shares / shares.sum(axis=1, keepdims=True))


def _centre(draws: Floats) -> Floats:
    medians = np.median(draws, axis=0)
    return np.asarray(medians / medians.sum())
