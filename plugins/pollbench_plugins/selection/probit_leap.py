"""A Hamiltonian move on a probit's β, with the latents integrated out. It is compiled."""

import math

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from pollbench import Floats
from pollbench_plugins.selection.probit import PRIOR_PRECISION
from pollbench_plugins.selection.probit_compiler import compiled
from pollbench_plugins.selection.probit_normal import log_chance, log_slope

Columns = NDArray[np.float32]
# A path of this length, in posterior SDs, ends about as far from its start as a fresh draw would.
_LENGTH, _MOST_STEPS = 2.5, 10


@compiled(fastmath=True)
def leap(
    start: Floats,
    columns: Columns,
    signs: Floats,
    sizes: Floats,
    root: Floats,
    stride: float,
    rng: Generator,
) -> tuple[Floats, bool]:
    """The next β, and whether it moved. `root` @ `root`.T is roughly β's covariance."""
    terms = len(start)
    beta, momentum, gradient = start.copy(), np.empty(terms), np.empty(terms)
    eta, pulls = np.empty(len(signs)), np.empty(len(signs))
    steps = min(math.ceil(_LENGTH / stride), _MOST_STEPS)
    # A stride of fixed length could go full circle, or always be too long for a steep side.
    stride *= 0.3 + rng.random()
    gain = 0.0
    for j in range(terms):
        momentum[j] = rng.standard_normal()
        gain += momentum[j] ** 2 / 2
    for step in range(steps + 1):
        predict(beta, columns, eta)
        at_an_end = step == 0 or step == steps
        if at_an_end:
            gain += (1 if step else -1) * _log_posterior(beta, eta, signs, sizes)
        for g in range(len(eta)):
            pulls[g] = sizes[g] * signs[g] * log_slope(signs[g] * eta[g])
        project(pulls, columns, gradient)
        kick = stride / 2 if at_an_end else stride
        for j in range(terms):
            for k in range(terms):
                momentum[k] += kick * root[j, k] * (gradient[j] - PRIOR_PRECISION * beta[j])
        if step == steps:
            break
        for j in range(terms):
            for k in range(terms):
                beta[j] += stride * root[j, k] * momentum[k]
    for j in range(terms):
        gain -= momentum[j] ** 2 / 2
    moved = gain > -rng.standard_exponential()
    return (beta if moved else start), moved


@compiled(fastmath=True)
def predict(beta: Floats, columns: Columns, eta: Floats) -> None:
    """Set `eta` to Zβ, where `columns` is Zᵀ. numba's own product would load BLAS."""
    for g in range(len(eta)):
        eta[g] = 0.0
    for j in range(len(beta)):
        for g in range(len(eta)):
            eta[g] += columns[j, g] * beta[j]


@compiled(fastmath=True)
def project(values: Floats, columns: Columns, products: Floats) -> None:
    """Set `products` to Zᵀ times a value for each group."""
    for j in range(len(products)):
        product = 0.0
        for g in range(len(values)):
            product += columns[j, g] * values[g]
        products[j] = product


@compiled()
def _log_posterior(beta: Floats, eta: Floats, signs: Floats, sizes: Floats) -> float:
    total = 0.0
    for j in range(len(beta)):
        total -= PRIOR_PRECISION * beta[j] ** 2 / 2
    for g in range(len(eta)):
        total += sizes[g] * log_chance(signs[g] * eta[g])
    return total
