"""Albert and Chib's sampler for a probit, compiled. Import it late: numba is slow to load."""

import math

import numpy as np
from numpy.random import Generator

from pollbench import Floats
from pollbench_plugins.selection.probit import PRIOR_PRECISION, Probit
from pollbench_plugins.selection.probit_compiler import compiled
from pollbench_plugins.selection.probit_leap import Columns, leap, predict, project
from pollbench_plugins.selection.probit_normal import tail_draws, tail_sums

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
    # In order of size, the processor can predict how many latents each group takes.
    order = np.argsort(model.sizes, kind="stable")
    # In single precision, a large poll's columns stay in the processor's cache.
    columns = np.ascontiguousarray(design[order].T, np.float32)
    groups = columns, model.signs[order], model.sizes[order], float(large_group)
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
                total, total_square = tail_sums(bound, sizes[g], rng)
            else:
                total, total_square = tail_draws(bound, whole, rng)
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
