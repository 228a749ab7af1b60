"""Albert and Chib's sampler for a probit, compiled. Import it late: numba is slow to load."""

import math

import numpy as np
from numpy.random import Generator

from pollbench import Floats
from pollbench_plugins.selection.probit import PRIOR_PRECISION, Probit
from pollbench_plugins.selection.probit_compiler import compiled
from pollbench_plugins.selection.probit_leap import Columns, leap, predict, project

# The chain starts at the mode, and forgets it within about ten sweeps.
_BURN_IN = 50
# From this size on, a group's latents are drawn as one sum, so the cost is per cell, not per row.
LARGE_GROUP = 16
# Gibbs steps are as short as if the latents were seen. Where the votes hold less than this part of
# the latents' information about some direction, as under separation, they barely move along it.
_SLOW = 0.1
# A sweep with a leap costs about this many plain ones, and is worth more than that.
_LEAP_COST = 5
# A sweep that draws more latents than this counts as several, down to the fewest sweeps.
_LATENTS_PER_SWEEP = 1500
_MOST_THINNING = 10
_FEWEST_SWEEPS = 50


def sample_probit(
    model: Probit, effort: int, rng: Generator, large_group: float = LARGE_GROUP
) -> tuple[Floats, Floats, Floats]:
    """For each sweep: β, and Zᵀu and uᵀu of the latents u that it was drawn from.

    There are `effort` sweeps, or fewer where each costs more.
    """
    design, mode = model.design, model.mode()
    precision = (design.T * model.sizes) @ design + PRIOR_PRECISION * np.eye(design.shape[1])
    covariance = np.asarray(np.linalg.inv(precision))
    step, information = np.linalg.cholesky(covariance), model.information(mode)
    slow = bool(np.linalg.eigvalsh(step.T @ information @ step)[0] < _SLOW)
    root = np.ascontiguousarray(np.linalg.cholesky(np.linalg.inv(information)))

    latents = np.where(model.sizes < large_group, np.ceil(model.sizes), 4).sum()
    cost = max(latents / _LATENTS_PER_SWEEP, 1) * (_LEAP_COST if slow else 1)
    sweeps = max(int(effort / min(cost, _MOST_THINNING)), min(effort, _FEWEST_SWEEPS))

    # Each row starts as its sweep's noise, and the chain adds the mean to it.
    betas = rng.standard_normal((_BURN_IN + sweeps, len(covariance))) @ step.T
    products, squares = np.empty_like(betas), np.empty(len(betas))
    # In single precision, a large poll's columns stay in the processor's cache.
    groups = (
        np.ascontiguousarray(design.T, np.float32),
        model.signs,
        model.sizes,
        float(large_group),
    )
    _chain(*groups, covariance, root, slow, mode, betas, products, squares, rng)
    return betas[_BURN_IN:], products[_BURN_IN:], squares[_BURN_IN:]


@compiled(fastmath=True, nogil=True)
def _chain(
    columns: Columns,
    signs: Floats,
    sizes: Floats,
    large_group: float,
    covariance: Floats,
    root: Floats,
    slow: bool,
    beta: Floats,
    betas: Floats,
    products: Floats,
    squares: Floats,
    rng: Generator,
) -> None:
    eta, sums, stride = np.empty(len(signs)), np.empty(len(signs)), 0.3
    for sweep in range(len(betas)):
        if slow:
            beta, moved = leap(beta, columns, signs, sizes, root, stride, rng)
            if sweep < _BURN_IN:
                # This settles where about three leaps in four are accepted.
                stride *= 1.05 if moved else 0.86
        predict(beta, columns, eta)
        square = 0.0
        for g in range(len(signs)):
            # u = eta + sign × t, where t is a standard normal above the bound.
            bound, whole = -signs[g] * eta[g], math.ceil(sizes[g])
            if (sizes[g] >= large_group or sizes[g] < whole) and bound < 3:
                total, total_square = _tail_sums(bound, sizes[g], rng)
            else:
                total = total_square = 0.0
                for _ in range(whole):
                    t = _tail(bound, rng)
                    total += t
                    total_square += t * t
                total *= sizes[g] / whole
                total_square *= sizes[g] / whole
            sums[g] = sizes[g] * eta[g] + signs[g] * total
            square += sizes[g] * bound**2 - 2 * bound * total + total_square
        squares[sweep] = square
        project(sums, columns, products[sweep])
        beta = betas[sweep]
        for j in range(len(beta)):
            for k in range(len(beta)):
                beta[j] += covariance[j, k] * products[sweep, k]


@compiled(inline="always")
def _tail(bound: float, rng: Generator) -> float:
    """A standard normal above a bound, by rejection (Robert's exponential proposal far out)."""
    while bound < 0.7:
        t = rng.standard_normal()
        if bound > 0:
            t = abs(t)
        if t > bound:
            return t
    rate = (bound + math.sqrt(bound**2 + 4)) / 2
    while True:
        t = bound + rng.standard_exponential() / rate
        if 2 * rng.standard_exponential() > (t - rate) ** 2:
            return t


@compiled(inline="always")
def _tail_sums(bound: float, size: float, rng: Generator) -> tuple[float, float]:
    """The sum and sum of squares of many such draws: normal, with their exact first two moments."""
    m1 = math.exp(-(bound**2) / 2) * math.sqrt(2 / math.pi) / math.erfc(bound / math.sqrt(2))
    m2 = 1 + bound * m1
    m3 = (2 + bound**2) * m1
    m4 = 3 * m2 + bound**3 * m1
    variance = m2 - m1**2
    slope = (m3 - m1 * m2) / variance
    noise = math.sqrt(size * variance) * rng.standard_normal()
    rest = math.sqrt(size * (m4 - m2**2 - slope**2 * variance)) * rng.standard_normal()
    return size * m1 + noise, size * m2 + slope * noise + rest
