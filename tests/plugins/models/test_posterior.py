"""The multilevel posterior, against quadrature, dense algebra and data from its own model."""

import numpy as np
import pytest
from scipy import optimize, stats
from scipy.special import expit

from pollbench_plugins.models.laplace import Laplace, Term, matrix
from pollbench_plugins.models.posterior import sample_posterior
from support import rng


def intercept(rows):
    return Term(np.zeros(rows, dtype=int), np.ones(rows), 1)


@pytest.mark.slow
def test_the_posterior_agrees_with_quadrature_and_carries_the_doubt_about_the_sd():
    successes, trials = np.array([45.0, 60, 52, 38]), np.full(4, 100.0)
    mu, sd = np.meshgrid(np.linspace(-3, 3, 241), np.linspace(0.005, 4, 400))
    logits = np.linspace(-1.5, 1.5, 601)
    # Each level's likelihood, with its intercept integrated out over the bins of a grid.
    edges = np.append(logits - 0.0025, 1.5025)
    bins = np.diff(stats.norm.cdf(edges, mu[..., None], sd[..., None]))
    likelihood = (bins @ stats.binom.pmf(successes, trials, expit(logits)[:, None])).prod(axis=-1)
    weights = likelihood * stats.norm.pdf(mu, scale=2.5) * np.exp(-sd)
    mean = np.average(mu, weights=weights)
    unseen_sd = np.sqrt(np.average((mu - mean) ** 2 + sd**2, weights=weights))

    terms = [intercept(4), Term(np.arange(4), np.ones(4), 5, varying=True)]
    draws = np.hstack([sample_posterior(terms, successes, trials, 4000, rng(i)) for i in range(10)])
    assert draws[0].mean() == pytest.approx(mean, abs=0.01)
    assert (draws[0] + draws[5]).std() == pytest.approx(unseen_sd, rel=0.05)


def test_any_run_of_draws_is_a_fair_sample():
    terms = [intercept(4), Term(np.arange(4), np.ones(4), 5, varying=True)]
    draws = sample_posterior(terms, np.array([45.0, 60, 52, 38]), np.full(4, 100.0), 8000, rng())
    spread = np.log(np.abs(draws[5]))
    assert abs(np.corrcoef(spread[1:], spread[:-1])[0, 1]) < 0.05


def test_eliminating_the_areas_gives_what_dense_algebra_does():
    draw, rows = rng(), 400
    area, age, week = (draw.integers(size, size=rows) for size in (12, 4, 3))
    x, ones = draw.normal(size=rows), np.ones(rows)
    walk = np.array([[2.0, -1, 0], [-1, 2, -1], [0, -1, 1]])
    terms = [
        Term(area, ones, 13, varying=True),
        intercept(rows),
        Term(age, ones, 4, varying=True),
        Term(area, x, 13, varying=True),
        Term(week, ones, 3, varying=True, structure=walk),
        Term(np.zeros(rows, dtype=int), x, 1),
    ]
    trials = draw.integers(1, 4, size=rows).astype(float)
    successes = draw.binomial(trials.astype(int), expit(2 + x * area / 8)).astype(float)
    design = matrix(terms).toarray()

    def dense(sds):
        sd = np.repeat([sds[0], 2.5, sds[1], sds[2], sds[3], 2.5], [t.size for t in terms])
        prior = np.diag(sd**-2.0)
        prior[31:34, 31:34] = walk / sds[3] ** 2

        def loss(b):
            fit = successes @ (design @ b) - trials @ np.logaddexp(0, design @ b)
            slope = design.T @ (successes - trials * expit(design @ b))
            return b @ prior @ b / 2 - fit, prior @ b - slope

        best = optimize.minimize(loss, np.zeros(len(sd)), jac=True, options={"gtol": 1e-8})
        p = expit(design @ best.x)
        hessian = (design.T * trials * p * (1 - p)) @ design + prior
        covariance = np.linalg.inv(hessian)
        skew = trials * p * (1 - p) * (1 - 2 * p) * np.diag(design @ covariance @ design.T)
        evidence = -best.fun + (np.linalg.slogdet(prior)[1] - np.linalg.slogdet(hessian)[1]) / 2
        return evidence, best.x - covariance @ design.T @ skew / 2, covariance

    sds = np.array([[0.7, 0.3, 0.5, 0.2], [0.1, 1.0, 2.0, 0.6]])
    (first, mean, covariance), (second, *_) = map(dense, sds)
    model = Laplace(terms, successes, trials)
    likelihood, modes = model.fit(np.log(sds))
    assert likelihood[0] - likelihood[1] == pytest.approx(first - second, abs=1e-3)
    draws = model.draw(np.log(sds[:1]), modes[:1], np.array([200_000]), rng())
    assert draws.mean(axis=1) == pytest.approx(mean, abs=0.006)
    assert np.cov(draws) == pytest.approx(covariance, abs=0.006)


def test_the_centres_expansion_gives_what_a_fit_of_its_own_would():
    draw, rows = rng(), 20_000
    area, age, ones = draw.integers(30, size=rows), draw.integers(4, size=rows), np.ones(rows)
    terms = [intercept(rows), Term(age, ones, 4, varying=True), Term(area, ones, 30, varying=True)]
    successes = 1.0 * (draw.random(rows) < expit(-2 + 0.3 * age + draw.normal(0, 0.5, 30)[area]))
    points = np.log([[0.4, 0.5], [0.8, 0.6], [0.3, 0.4]])
    own, shared = (Laplace(terms, successes, ones) for _ in range(2))
    shared.centre_on(points[0])
    (exact, modes), (rough, predicted) = own.fit(points), shared.rough_fit(points)
    assert rough == pytest.approx(exact, abs=0.02)
    assert predicted == pytest.approx(modes, abs=0.002)
