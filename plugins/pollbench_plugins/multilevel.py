"""The posterior of a multilevel binomial logit on cells.

Given the groups' SDs, the coefficients are close to normal around their mode (Laplace). The SDs
are integrated out by importance sampling, so their uncertainty reaches the draws.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from scipy import sparse
from scipy.special import expit, softmax

from pollbench import Floats

FIXED_SD = 2.5
_POINTS = 64
_LOG_SD_RANGE = (-9.0, 3.0)
# In posterior SDs from the mode. A log SD has a long left tail, since the SD may be near zero.
_PROFILE = np.array([-9, -5, -3, -2, -1, 0, 1, 2, 3, 5.0])
_BATCH_NUMBERS = 4_000_000


@dataclass(frozen=True)
class Design:
    """A sparse design: fixed columns, then for each group each row's level, of `sizes` levels."""

    fixed: Floats
    levels: Sequence[NDArray[np.intp]]
    sizes: Sequence[int]

    @property
    def width(self) -> int:
        return int(self.fixed.shape[1] + sum(self.sizes))

    def entries(self) -> tuple[NDArray[np.intp], Floats]:
        """The columns and values of each row's non-zero entries."""
        rows, fixed = self.fixed.shape
        starts = np.cumsum([fixed, *self.sizes])
        varying = [levels + start for levels, start in zip(self.levels, starts, strict=False)]
        columns = np.column_stack([np.tile(np.arange(fixed), (rows, 1)), *varying])
        return columns, np.hstack([self.fixed, np.ones((rows, len(varying)))])

    def matrix(self) -> sparse.csr_array:
        return _rows(*self.entries(), self.width)


def sample_posterior(
    design: Design, successes: Floats, trials: Floats, draws: int, rng: Generator
) -> Floats:
    """Draws of the coefficients, a column each. Fixed effects are N(0, 2.5²), SDs Exponential(1).

    A level with no data keeps its prior, so it is drawn from its group's distribution.
    """
    model = _Laplace(design, successes, trials)
    points, log_proposal = (
        _propose(model, _mode(model), rng) if design.sizes else (np.empty((1, 0)), np.zeros(1))
    )
    fits = [model.fit(batch) for batch in model.batches(points)]
    weights = softmax(np.concatenate([fit.log_posterior for fit in fits]) - log_proposal)
    shares = iter(rng.multinomial(draws, weights))
    samples = []
    for fit in fits:
        for mean, spread in zip(*model.normals(fit), strict=True):
            samples.append(mean[:, None] + spread @ rng.standard_normal((len(mean), next(shares))))
    # Shuffled, so that any run of draws is a fair sample and separate fits can be paired.
    return np.hstack(samples)[:, rng.permutation(draws)]


@dataclass(frozen=True)
class _Fits:
    """At each of some log SDs: their log posterior, the mode, and the root of its precision."""

    log_posterior: Floats
    modes: Floats
    roots: Floats


class _Laplace:
    """Newton's method for the coefficients, at many values of the log SDs at once."""

    def __init__(self, design: Design, successes: Floats, trials: Floats) -> None:
        self.groups, self._design = len(design.sizes), design
        self._successes, self._trials = successes[:, None], trials[:, None]
        self._matrix = design.matrix()
        self._transposed = self._matrix.T
        # The information is linear in the cells' weights, so one product gives it for a batch.
        columns, values = design.entries()
        pairs = columns[:, :, None] * design.width + columns[:, None, :]
        products = values[:, :, None] * values[:, None, :]
        self._pairs = _rows(pairs, products, design.width**2).T
        self._start = np.zeros(design.width)

    def batches(self, log_sds: Floats) -> list[Floats]:
        numbers = len(log_sds) * max(self._design.width**2, len(self._trials))
        return np.array_split(log_sds, min(len(log_sds), 1 + numbers // _BATCH_NUMBERS))

    def log_posterior(self, log_sds: Floats) -> Floats:
        return np.concatenate([self.fit(batch).log_posterior for batch in self.batches(log_sds)])

    def fit(self, log_sds: Floats) -> _Fits:
        design, width = self._design, self._design.width
        fixed = np.full((len(log_sds), design.fixed.shape[1]), np.log(FIXED_SD))
        log_prior_sds = np.hstack([fixed, np.repeat(log_sds, list(design.sizes), axis=1)])
        precisions = np.exp(-2 * log_prior_sds)
        modes = np.tile(self._start, (len(log_sds), 1))
        for _ in range(200):
            logits = self._matrix @ modes.T
            chances = expit(logits)
            gradient = (self._transposed @ (self._successes - self._trials * chances)).T
            gradient -= precisions * modes
            hessian = (self._pairs @ (self._trials * chances * (1 - chances))).T
            hessian = hessian.reshape(-1, width, width) + precisions[:, :, None] * np.eye(width)
            step = np.linalg.solve(hessian, gradient[:, :, None])[:, :, 0]
            largest = np.abs(self._matrix @ step.T).max(axis=0)
            if max(largest.max(), np.abs(step).max()) < 1e-5:
                break
            # A step that moves no logit by more than 1 always raises the posterior.
            modes += step / np.maximum(largest, 1)[:, None]
        else:
            raise ArithmeticError("the multilevel fit did not converge")
        roots = np.linalg.cholesky(hessian)
        log_posterior = (
            np.sum(self._successes * logits - self._trials * np.logaddexp(0, logits), axis=0)
            - np.sum(precisions * modes**2 / 2 + log_prior_sds, axis=1)
            - np.log(np.diagonal(roots, axis1=1, axis2=2)).sum(axis=1)
            + np.sum(log_sds - np.exp(log_sds), axis=1)
        )
        self._start = modes[log_posterior.argmax()]
        return _Fits(log_posterior, modes, roots)

    def normals(self, fits: _Fits) -> tuple[Floats, Floats]:
        """Each fit's mean, and a root of its covariance.

        The mean is the mode plus the first-order term for skew. Without it, areas where nearly
        everybody votes one way are pulled toward an even split.
        """
        spreads = np.asarray(np.linalg.inv(fits.roots).mT)
        covariances = spreads @ spreads.mT
        chances = expit(self._matrix @ fits.modes.T)
        variances = self._pairs.T @ covariances.reshape(len(spreads), -1).T
        skew = self._trials * chances * (1 - chances) * (1 - 2 * chances) * variances
        return fits.modes - np.einsum(
            "mij,jm->mi", covariances, self._transposed @ skew
        ) / 2, spreads


def _mode(model: _Laplace) -> tuple[Floats, Floats]:
    """Near enough the most probable log SDs, and their spread. Importance weights mend the rest."""
    centre, reach, nudge = np.full(model.groups, -1.0), 1.0, 0.1
    nudges = nudge * np.eye(model.groups)
    for _ in range(30):
        values = model.log_posterior(np.vstack([centre, centre + nudges, centre - nudges]))
        above, below = np.split(values[1:], 2)
        curvature = np.maximum((2 * values[0] - above - below) / nudge**2, 0.5)
        step = np.clip((above - below) / (2 * nudge) / curvature, -reach, reach)
        centre, reach = np.clip(centre + step, *_LOG_SD_RANGE), reach * 0.85
        if np.abs(step * np.sqrt(curvature)).max() < 0.2:
            break
    return centre, 1 / np.sqrt(curvature)


def _propose(model: _Laplace, mode: tuple[Floats, Floats], rng: Generator) -> tuple[Floats, Floats]:
    """Points spread over each log SD's profile through the mode, and their log density."""
    centre, spread = mode
    knots = np.clip(centre[:, None] + spread[:, None] * _PROFILE, *_LOG_SD_RANGE)
    probes = np.tile(centre, (model.groups, len(_PROFILE), 1))
    for group in range(model.groups):
        probes[group, :, group] = knots[group]
    profiles = model.log_posterior(probes.reshape(-1, model.groups)).reshape(knots.shape)
    points, log_density = [], np.zeros(_POINTS)
    for own, profile in zip(knots, profiles, strict=True):
        grid = np.linspace(own[0], own[-1], 400)
        # Flattened a little, as the SDs are not quite independent.
        heights = 0.8 * np.interp(grid, own, profile)
        strata = (rng.permutation(_POINTS) + rng.random(_POINTS)) / _POINTS
        picked = np.searchsorted(np.cumsum(softmax(heights))[:-1], strata)
        points.append(grid[picked])
        log_density += heights[picked]
    return np.column_stack(points), log_density


def _rows(columns: NDArray[np.intp], values: Floats, width: int) -> sparse.csr_array:
    """A sparse matrix with the same number of entries in each row."""
    starts = np.arange(len(values) + 1) * values[0].size
    return sparse.csr_array((values.ravel(), columns.ravel(), starts), shape=(len(values), width))
