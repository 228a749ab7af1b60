"""The posterior of a multilevel binomial logit on cells.

The groups' SDs are integrated out by importance sampling, so their uncertainty reaches the draws.
"""

from collections.abc import Sequence

import numpy as np
import scipy
from numpy.random import Generator

from pollbench import Floats
from pollbench_plugins.models.laplace import Laplace, Term

_POINTS = 64
_LOG_SD_RANGE = (-9.0, 3.0)
# In posterior SDs from the mode. A log SD has a long left tail, since the SD may be near zero.
_PROFILE = np.array([-9, -5, -3, -2, -1, 0, 1, 2, 3, 5.0])


def sample_posterior(
    terms: Sequence[Term], successes: Floats, trials: Floats, draws: int, rng: Generator
) -> Floats:
    """Draws of the coefficients, a column each. Fixed effects are N(0, 2.5²), SDs Exponential(1).

    A level with no data keeps its prior, so it is drawn from its group's distribution.
    """
    model = Laplace(terms, successes, trials)
    if model.groups:
        points, log_proposal = _propose(model, _mode(model), rng)
    else:
        points, log_proposal = np.empty((1, 0)), np.zeros(1)
        model.centre_on(points[0])
    likelihood, modes = model.fit(points)
    shares = rng.multinomial(
        draws, scipy.special.softmax(likelihood + _log_prior(points) - log_proposal)
    )
    samples = model.draw(points[shares > 0], modes[shares > 0], shares[shares > 0], rng)
    # Shuffled, so that any run of draws is a fair sample and separate fits can be paired.
    return samples[:, rng.permutation(draws)]


def _log_prior(log_sds: Floats) -> Floats:
    return np.asarray(np.sum(log_sds - np.exp(log_sds), axis=1))


def _log_posterior(model: Laplace, log_sds: Floats) -> Floats:
    """It is rough, which will do for a proposal."""
    return model.rough_fit(log_sds)[0] + _log_prior(log_sds)


def _mode(model: Laplace) -> tuple[Floats, Floats]:
    """Roughly the most probable log SDs, and their spread. Importance weights fix the error."""
    centre, reach, nudge = np.full(model.groups, -1.0), 1.0, 0.1
    nudges = nudge * np.eye(model.groups)
    for _ in range(30):
        model.centre_on(centre)
        values = _log_posterior(model, np.vstack([centre, centre + nudges, centre - nudges]))
        above, below = np.split(values[1:], 2)
        curvature = np.maximum((2 * values[0] - above - below) / nudge**2, 0.5)
        step = np.clip((above - below) / (2 * nudge) / curvature, -reach, reach)
        centre, reach = np.clip(centre + step, *_LOG_SD_RANGE), reach * 0.85
        if np.abs(step * np.sqrt(curvature)).max() < 0.2:
            break
    model.centre_on(centre)
    return centre, 1 / np.sqrt(curvature)


def _propose(model: Laplace, mode: tuple[Floats, Floats], rng: Generator) -> tuple[Floats, Floats]:
    """Points spread over each log SD's profile through the mode, and their log density."""
    centre, spread = mode
    knots = np.clip(centre[:, None] + spread[:, None] * _PROFILE, *_LOG_SD_RANGE)
    probes = np.tile(centre, (model.groups, len(_PROFILE), 1))
    for group in range(model.groups):
        probes[group, :, group] = knots[group]
    probes = probes.reshape(-1, model.groups)
    values = _log_posterior(model, probes)
    # Only those that could be drawn are worth refining.
    likely = values > values.max() - 8
    values[likely] = model.fit(probes[likely], slack=5)[0] + _log_prior(probes[likely])
    profiles = values.reshape(knots.shape)
    points, log_density = [], np.zeros(_POINTS)
    for places, profile in zip(knots, profiles, strict=True):
        grid = np.linspace(places[0], places[-1], 400)
        # Flattened a little, as the SDs are not quite independent.
        heights = 0.8 * np.interp(grid, places, profile)
        strata = (rng.permutation(_POINTS) + rng.random(_POINTS)) / _POINTS
        picked = np.searchsorted(np.cumsum(scipy.special.softmax(heights))[:-1], strata)
        points.append(grid[picked])
        log_density += heights[picked]
    return np.column_stack(points), log_density
