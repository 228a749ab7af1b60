"""A multilevel binomial logit's coefficients, given its groups' SDs: normal around their mode.

The largest group is *local*: no cell has two of its levels, so its part of the Hessian is block
diagonal and is eliminated. The cost then grows with the number of areas, and not with its cube.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import scipy
from numpy.random import Generator
from numpy.typing import NDArray

from pollbench import Floats
from pollbench_plugins.models.hessian import Hessian, blockwise

FIXED_SD = 2.5
_BATCH_NUMBERS = 2_000_000
# A mode is near the centre if no logit differs by more than the first, and the cubic term that the
# expansion leaves out of the log likelihood is below the second.
_NEAR_LOGIT, _NEAR_ERROR = 0.3, 0.02


@dataclass(frozen=True)
class Term:
    """`size` coefficients. Each cell takes one, by its level, and multiplies it by its value.

    A `varying` term has an SD of its own. `structure` is its prior precision at an SD of 1, where
    its levels are not independent.
    """

    levels: NDArray[np.intp]
    values: Floats
    size: int
    varying: bool = False
    structure: Floats | None = None


def matrix(terms: Sequence[Term], kind: type = float) -> "scipy.sparse.csr_array":
    """The design, with the terms' columns one after another."""
    starts = np.cumsum([0, *(term.size for term in terms)])
    columns = np.column_stack([term.levels for term in terms]) + starts[:-1]
    return _rows(columns, np.array([term.values for term in terms], kind).T, starts[-1])


class _Expansion(NamedTuple):
    """The log likelihood to second order around each row of `modes`. `weights` are by cell."""

    modes: Floats
    value: Floats
    gradient: Floats
    packed: Floats
    chances: Floats
    weights: Floats


class Laplace:
    """Newton's method for the coefficients, at many values of the log SDs at once.

    Only the levels that some cell has are fitted. The rest keep their prior. A pass over the cells
    is the dear part, so all values share one at the *centre*, and only those far from it make more.
    """

    def __init__(self, terms: Sequence[Term], successes: Floats, trials: Floats) -> None:
        self._terms, self._successes, self._trials = terms, successes, trials
        varying = [term.varying for term in terms]
        self.groups = sum(varying)
        # Each term's place among the log SDs. The fixed terms share one more, at the end.
        self._group = np.where(varying, np.cumsum(varying) - 1, self.groups)
        used, seen = zip(*map(_compressed, terms), strict=True)
        local = _local(seen)
        order = [i for i in range(len(terms)) if i not in local] + local
        self._block, self._areas = max(len(local), 1), seen[local[0]].size if local else 0
        self._wide = wide = sum(seen[i].size for i in order if i not in local)
        self._width = wide + self._block * self._areas

        places, start = {}, 0
        for i in order:
            if i in local:
                places[i] = wide + local.index(i) + self._block * np.arange(self._areas)
            else:
                places[i], start = start + np.arange(seen[i].size), start + seen[i].size
        starts = np.cumsum([0, *(term.size for term in terms)])
        self._origin = np.empty(self._width, dtype=np.intp)
        self._precision = np.zeros((self.groups + 1, self._width))
        self._structures = []
        for i, place in places.items():
            self._origin[place] = starts[i] + used[i]
            if (structure := terms[i].structure) is None:
                self._precision[self._group[i], place] = 1
            else:
                self._structures.append((self._group[i], slice(place[0], place[-1] + 1), structure))
        self._sizes = np.bincount(self._group, [term.size for term in seen], self.groups + 1)

        columns = np.column_stack([places[i][seen[i].levels] for i in order])
        values = np.column_stack([seen[i].values for i in order])
        self._matrix = _rows(columns, values, self._width)
        self._transposed = self._matrix.T
        self._cell_pairs = self._pair_products(columns, values)
        self._pairs = self._cell_pairs.T
        self._centre, self._skew = self._expand(np.zeros((1, self._width))), np.zeros(self._width)

    def _pair_products(self, columns: NDArray[np.intp], values: Floats) -> "scipy.sparse.csr_array":
        """What each cell adds to the Hessian's lower triangle: [A; B], then D block by block."""
        wide, block, terms = self._wide, self._block, columns.shape[1]
        size, first_local = self._width * wide + self._areas * block**2, terms - block
        shape = len(columns), terms * (terms + 1) // 2
        places, products = np.empty(shape, np.int32 if size < 2**31 else np.intp), np.empty(shape)
        for j in range(terms):
            span, row = slice(j * (j + 1) // 2, (j + 1) * (j + 2) // 2), columns[:, [j]]
            np.multiply(values[:, [j]], values[:, : j + 1], out=products[:, span])
            places[:, span] = row * wide + columns[:, : j + 1]
            if self._areas and j >= first_local:
                within = self._width * wide + (row - wide) * block + np.arange(j + 1 - first_local)
                places[:, span.start + first_local : span.stop] = within
        return _rows(places, products, size)

    def _batches(self, points: NDArray[np.intp]) -> list[NDArray[np.intp]]:
        most = max(_BATCH_NUMBERS // max(self._pairs.shape), 1)
        return [points[start : start + most] for start in range(0, len(points), most)]

    def centre_on(self, log_sds: Floats) -> None:
        """Move the centre to the mode at these log SDs, unless it is near already."""
        _, step, hessian = self._step(self._centre, log_sds[None])
        if not self._near(modes := self._centre.modes + step)[0]:
            _, _, hessian, self._centre = self._newton(log_sds[None], modes)
        self._skew = self._skews(self._centre, hessian)[0]

    def rough_fit(self, log_sds: Floats) -> tuple[Floats, Floats]:
        """The same as `fit`, from the centre's expansion alone."""
        batches = self._batches(np.arange(len(log_sds)))
        parts = [self._step(self._centre, log_sds[batch])[:2] for batch in batches]
        likelihoods, steps = map(np.concatenate, zip(*parts, strict=True))
        # The skew is also the slope of the Hessian's half log determinant.
        return likelihoods - steps @ self._skew, self._centre.modes + steps

    def fit(self, log_sds: Floats, slack: float = 1) -> tuple[Floats, Floats]:
        """At each row of log SDs, their log likelihood and the coefficients' mode.

        `slack` multiplies what counts as near the centre.
        """
        likelihoods, modes = self.rough_fit(log_sds)
        for batch in self._batches(np.flatnonzero(~self._near(modes, slack))):
            likelihoods[batch], modes[batch], _, _ = self._newton(log_sds[batch], modes[batch])
        return likelihoods, modes

    def _near(self, modes: Floats, slack: float = 1) -> NDArray[np.bool_]:
        near = np.empty(len(modes), dtype=bool)
        for batch in self._batches(np.arange(len(modes))):
            moves = np.abs(self._matrix @ (modes[batch] - self._centre.modes).T)
            error = self._centre.weights[:, 0] @ (moves * moves * moves) / 6
            near[batch] = np.maximum(moves.max(axis=0) / _NEAR_LOGIT, error / _NEAR_ERROR) < slack
        return near

    def draw(
        self, log_sds: Floats, modes: Floats, draws: NDArray[np.intp], rng: Generator
    ) -> Floats:
        """Coefficients shaped (coefficient, draw). `draws` says how many at each row of log SDs.

        The mean is the mode plus the first-order term for skew. Without it, areas where nearly
        everybody votes one way are pulled toward an even split.
        """
        near, by_point = self._near(modes), {}
        for shared in (True, False):
            for batch in self._batches(np.flatnonzero(near == shared)):
                around = self._centre if shared else self._expand(modes[batch])
                _, step, hessian = self._step(around, log_sds[batch])
                skews = (
                    np.tile(self._skew, (len(step), 1)) if shared else self._skews(around, hessian)
                )
                means = around.modes + step - hessian.solve(skews)
                noises = hessian.noise(draws[batch].tolist(), rng)
                for point, mean, noise in zip(batch, means, noises, strict=True):
                    by_point[point] = mean[:, None] + noise
        fitted = [by_point[point] for point in range(len(modes))]
        groups = np.repeat(self._group, [term.size for term in self._terms])
        coefficients = np.empty((len(groups), draws.sum()))
        coefficients[self._origin] = np.hstack(fitted)
        unseen = np.setdiff1d(np.arange(len(groups)), self._origin)
        sds = np.repeat(np.exp(_with_fixed(log_sds)).T, draws, axis=1)[groups[unseen]]
        coefficients[unseen] = sds * rng.standard_normal(sds.shape)
        return coefficients

    def _expand(self, modes: Floats) -> _Expansion:
        logits = self._matrix @ modes.T
        # One exponential gives the chance and its logarithm, and it cannot overflow.
        odds = np.exp(-np.abs(logits))
        chances = np.where(logits > 0, 1, odds) / (1 + odds)
        value = self._successes @ logits - self._trials @ (np.maximum(logits, 0) + np.log1p(odds))
        expected = self._trials[:, None] * chances
        gradient = self._transposed @ (self._successes[:, None] - expected)
        weights = expected * (1 - chances)
        packed = np.ascontiguousarray((self._pairs @ weights).T)
        return _Expansion(modes, value, gradient.T, packed, chances, weights)

    def _skews(self, around: _Expansion, hessian: Hessian) -> Floats:
        variances = self._cell_pairs @ hessian.packed_inverse().T
        third = around.weights * (1 - 2 * around.chances) * variances
        return np.asarray((self._transposed @ third).T / 2)

    def _step(self, around: _Expansion, log_sds: Floats) -> tuple[Floats, Floats, Hessian]:
        """The log SDs' likelihood if the expansion holds, and the step to the mode."""
        log_sds = _with_fixed(log_sds)
        scales = np.exp(-2 * log_sds)
        diagonal = scales @ self._precision
        pull = diagonal * around.modes
        for group, span, structure in self._structures:
            pull[:, span] = scales[:, [group]] * (around.modes[:, span] @ structure)
        hessian = self._hessian(around.packed, scales, diagonal)
        step = hessian.solve(gradient := around.gradient - pull)
        gain = np.sum(gradient * step - pull * around.modes, axis=1) / 2
        spread = log_sds @ self._sizes + hessian.half_log_determinant()
        return around.value + gain - spread, step, hessian

    def _newton(self, log_sds: Floats, aims: Floats) -> tuple[Floats, Floats, Hessian, _Expansion]:
        """Steps from the centre, of which the first is toward the `aims`."""
        modes, step = self._centre.modes, aims - self._centre.modes
        largest = np.abs(self._matrix @ step.T).max(axis=0)
        for _ in range(200):
            # A step that moves no logit by more than 1 always raises the posterior.
            modes = modes + step / np.maximum(largest, 1)[:, None]
            likelihood, step, hessian = self._step(around := self._expand(modes), log_sds)
            largest = np.abs(self._matrix @ step.T).max(axis=0)
            if max(largest.max(), np.abs(step).max()) < 1e-3:
                return likelihood, modes + step, hessian, around
        raise ArithmeticError("the multilevel fit did not converge")

    def _hessian(self, packed: Floats, scales: Floats, diagonal: Floats) -> Hessian:
        """A Hessian for each row of `scales`. One row of `packed` may serve them all."""
        batch, wide, block = len(packed), self._wide, self._block
        lower, cross, local = np.split(packed, [wide * wide, self._width * wide], axis=1)
        lower = lower.reshape(batch, wide, wide)
        full = lower + np.tril(lower, -1).mT + diagonal[:, :wide, None] * np.eye(wide)
        for group, span, structure in self._structures:
            full[:, span, span] += scales[:, group, None, None] * structure
        local = local.reshape(batch, self._areas, block, block)
        local = local + diagonal[:, wide:].reshape(len(scales), self._areas, block, 1) * np.eye(
            block
        )
        whiten = local**-0.5 if block == 1 else np.linalg.inv(np.linalg.cholesky(local))
        cross = blockwise(whiten, cross.reshape(batch, self._areas * block, wide))
        return Hessian(whiten, cross, full - cross.mT @ cross)


def _with_fixed(log_sds: Floats) -> Floats:
    return np.column_stack([log_sds, np.full(len(log_sds), np.log(FIXED_SD))])


def _compressed(term: Term) -> tuple[NDArray[np.intp], Term]:
    """The levels to fit, and the term with those alone."""
    if term.structure is not None:
        return np.arange(term.size), term
    used, levels = np.unique(term.levels, return_inverse=True)
    return used, replace(term, levels=levels, size=len(used))


def _local(terms: Sequence[Term]) -> list[int]:
    """The largest varying term, and any with the same levels: the areas' intercept and slopes."""
    free = [i for i, term in enumerate(terms) if term.varying and term.structure is None]
    if not free:
        return []
    largest = terms[max(free, key=lambda i: terms[i].size)]
    return [i for i in free if np.array_equal(terms[i].levels, largest.levels)]


def _rows(columns: NDArray[Any], values: Floats, width: int) -> "scipy.sparse.csr_array":
    """A sparse matrix with the same number of entries in each row."""
    # SciPy would copy narrow columns to match wide starts.
    kind = columns.dtype if values.size < 2**31 else np.intp
    starts = np.arange(len(values) + 1, dtype=kind) * values.shape[1]
    return scipy.sparse.csr_array(
        (values.ravel(), columns.ravel(), starts), shape=(len(values), width)
    )
