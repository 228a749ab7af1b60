"""Albert and Chib's sampler for a probit, compiled. Import it late: numba is slow to load."""

import math

import numpy as np
from numba import njit
from numpy.random import Generator

from pollbench import Floats
from pollbench_plugins.probit import PRIOR_PRECISION, Probit

_BURN_IN = 100
# From this size on, a group's latents are drawn as one sum, so the cost is per cell, not per row.
LARGE_GROUP = 16


def sample_probit(
    model: Probit, sweeps: int, rng: Generator, large_group: float = LARGE_GROUP
) -> tuple[Floats, Floats, Floats]:
    """For each sweep: β, and Zᵀu and uᵀu of the latents u that it was drawn from."""
    design = model.design
    precision = (design.T * model.sizes) @ design + PRIOR_PRECISION * np.eye(design.shape[1])
    covariance = np.asarray(np.linalg.inv(precision))
    # Each row starts as its sweep's noise, and the chain adds the mean to it.
    betas = (
        rng.standard_normal((_BURN_IN + sweeps, len(covariance))) @ np.linalg.cholesky(covariance).T
    )
    products, squares = np.empty_like(betas), np.empty(len(betas))
    columns, eta = np.ascontiguousarray(design.T), design @ model.mode()
    groups = (model.signs, model.sizes, float(large_group))
    _chain(columns, *groups, covariance, eta, np.empty_like(eta), betas, products, squares, rng)
    return betas[_BURN_IN:], products[_BURN_IN:], squares[_BURN_IN:]


@njit(cache=True, fastmath=True, error_model="numpy")
def _chain(
    columns: Floats,
    signs: Floats,
    sizes: Floats,
    large_group: float,
    covariance: Floats,
    eta: Floats,
    sums: Floats,
    betas: Floats,
    products: Floats,
    squares: Floats,
    rng: Generator,
) -> None:
    terms, groups = columns.shape
    for sweep in range(len(betas)):
        square = 0.0
        for g in range(groups):
            # u = eta + sign × t, where t is a standard normal above the bound.
            bound = -signs[g] * eta[g]
            if sizes[g] >= large_group and bound < 3:
                total, total_square = _tail_sums(bound, sizes[g], rng)
            else:
                total = total_square = 0.0
                for _ in range(int(sizes[g])):
                    t = _tail(bound, rng)
                    total += t
                    total_square += t * t
            sums[g] = sizes[g] * eta[g] + signs[g] * total
            square += sizes[g] * bound**2 - 2 * bound * total + total_square
            eta[g] = 0.0
        squares[sweep] = square
        for j in range(terms):
            product = 0.0
            for g in range(groups):
                product += columns[j, g] * sums[g]
            products[sweep, j] = product
        for j in range(terms):
            beta = betas[sweep, j]
            for k in range(terms):
                beta += covariance[j, k] * products[sweep, k]
            betas[sweep, j] = beta
            for g in range(groups):
                eta[g] += columns[j, g] * beta


@njit(cache=True, inline="always", error_model="numpy")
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


@njit(cache=True, inline="always", error_model="numpy")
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
