"""A multilevel binomial logit's coefficients, given its groups' SDs: normal around their mode.

The largest group is *local*: no cell has two of its levels, so its part of the Hessian is block
diagonal and is eliminated. The cost then grows with the number of areas, and not with its cube.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import scipy
from numpy.random import Generator
from numpy.typing import NDArray

from pollbench import Floats

FIXED_SD = 2.5
_BATCH_NUMBERS = 2_000_000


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


def matrix(terms: Sequence[Term]) -> "scipy.sparse.csr_array":
    """The design, with the terms' columns one after another."""
    starts = np.cumsum([0, *(term.size for term in terms)])
    columns = np.column_stack([term.levels for term in terms]) + starts[:-1]
    return _rows(columns, np.column_stack([term.values for term in terms]), starts[-1])


@dataclass(frozen=True)
class _Hessian:
    """A batch of Hessians [[A, Bᵀ], [B, D]], as W = chol(D)⁻¹, C = WB and S = A − CᵀC."""

    whiten: Floats
    cross: Floats
    schur: Floats

    def solve(self, right: Floats) -> Floats:
        wide, local = np.split(right[:, :, None], [self.schur.shape[1]], axis=1)
        local = _blockwise(self.whiten, local)
        wide = np.asarray(np.linalg.solve(self.schur, wide - self.cross.mT @ local), float)
        return np.hstack([wide, _blockwise(self.whiten.mT, local - self.cross @ wide)])[:, :, 0]

    def half_log_determinant(self) -> Floats:
        local = np.log(np.diagonal(self.whiten, axis1=2, axis2=3)).sum(axis=(1, 2))
        return np.asarray(np.linalg.slogdet(self.schur)[1] / 2 - local)

    def packed_inverse(self) -> Floats:
        """The covariances, packed as the Hessian is, with those off the diagonal counted twice."""
        batch, areas, block, _ = self.whiten.shape
        wide = np.linalg.inv(self.schur)
        spread = self.cross @ wide
        shape = (batch, areas, block, wide.shape[1])
        inner = np.eye(block) + spread.reshape(shape) @ self.cross.reshape(shape).mT
        parts = (
            wide * (2 - np.eye(wide.shape[1])),
            -2 * _blockwise(self.whiten.mT, spread),
            self.whiten.mT @ inner @ self.whiten * (2 - np.eye(block)),
        )
        return np.hstack([part.reshape(batch, -1) for part in parts])

    def noise(self, draws: Sequence[int], rng: Generator) -> Iterator[Floats]:
        """For each Hessian, draws from the normal that has it as its precision."""
        roots = np.linalg.inv(np.linalg.cholesky(self.schur)).mT
        for root, cross, whiten, count in zip(roots, self.cross, self.whiten, draws, strict=True):
            wide = root @ rng.standard_normal((len(root), count))
            local = rng.standard_normal((len(cross), count)) - cross @ wide
            yield np.vstack([wide, _blockwise(whiten.mT[None], local[None])[0]])


class Laplace:
    """Newton's method for the coefficients, at many values of the log SDs at once.

    Only the levels that some cell has are fitted. The rest keep their prior.
    """

    def __init__(self, terms: Sequence[Term], successes: Floats, trials: Floats) -> None:
        self._terms, self._successes, self._trials = terms, successes[:, None], trials[:, None]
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
        self._pairs = self._pair_products(columns, values).T
        self._start = np.zeros(self._width)

    def _pair_products(self, columns: NDArray[np.intp], values: Floats) -> "scipy.sparse.csr_array":
        """What each cell adds to the Hessian's lower triangle: [A; B], then D block by block."""
        wide, block = self._wide, self._block
        later, earlier = np.tril_indices(columns.shape[1])
        row, column = columns[:, later], columns[:, earlier]
        within = self._width * wide + (row - wide) * block + (column - wide) % block
        places = np.where(column < wide, row * wide + column, within)
        size = self._width * wide + self._areas * block**2
        return _rows(places, values[:, later] * values[:, earlier], size)

    def _batches(self, points: int) -> list[NDArray[np.intp]]:
        numbers = points * max(self._pairs.shape)
        return np.array_split(np.arange(points), min(points, 1 + numbers // _BATCH_NUMBERS))

    def fit(self, log_sds: Floats) -> tuple[Floats, Floats]:
        """At each row of log SDs, their log likelihood and the coefficients' mode."""
        likelihoods, modes = [], []
        for batch in self._batches(len(log_sds)):
            starts = np.tile(self._start, (len(batch), 1))
            likelihood, mode, _ = self._newton(log_sds[batch], starts)
            self._start = mode[likelihood.argmax()]
            likelihoods.append(likelihood)
            modes.append(mode)
        return np.concatenate(likelihoods), np.vstack(modes)

    def draw(
        self, log_sds: Floats, modes: Floats, draws: NDArray[np.intp], rng: Generator
    ) -> Floats:
        """Coefficients shaped (coefficient, draw). `draws` says how many at each row of log SDs.

        The mean is the mode plus the first-order term for skew. Without it, areas where nearly
        everybody votes one way are pulled toward an even split.
        """
        fitted = []
        for batch in self._batches(len(log_sds)):
            _, mode, hessian = self._newton(log_sds[batch], modes[batch])
            chances = scipy.special.expit(self._matrix @ mode.T)
            variances = self._pairs.T @ hessian.packed_inverse().T
            skew = self._trials * chances * (1 - chances) * (1 - 2 * chances) * variances
            means = mode - hessian.solve((self._transposed @ skew).T) / 2
            noises = hessian.noise(draws[batch].tolist(), rng)
            fitted += [mean[:, None] + noise for mean, noise in zip(means, noises, strict=True)]
        groups = np.repeat(self._group, [term.size for term in self._terms])
        coefficients = np.empty((len(groups), draws.sum()))
        coefficients[self._origin] = np.hstack(fitted)
        unseen = np.setdiff1d(np.arange(len(groups)), self._origin)
        sds = np.repeat(np.exp(_with_fixed(log_sds)).T, draws, axis=1)[groups[unseen]]
        coefficients[unseen] = sds * rng.standard_normal(sds.shape)
        return coefficients

    def _newton(self, log_sds: Floats, modes: Floats) -> tuple[Floats, Floats, _Hessian]:
        log_sds = _with_fixed(log_sds)
        scales = np.exp(-2 * log_sds)
        diagonal = scales @ self._precision
        for _ in range(200):
            logits = self._matrix @ modes.T
            chances = scipy.special.expit(logits)
            pull = diagonal * modes
            for group, span, structure in self._structures:
                pull[:, span] = scales[:, [group]] * (modes[:, span] @ structure)
            gradient = (self._transposed @ (self._successes - self._trials * chances)).T - pull
            hessian = self._hessian(self._trials * chances * (1 - chances), scales, diagonal)
            step = hessian.solve(gradient)
            largest = np.abs(self._matrix @ step.T).max(axis=0)
            if max(largest.max(), np.abs(step).max()) < 1e-4:
                break
            # A step that moves no logit by more than 1 always raises the posterior.
            modes = modes + step / np.maximum(largest, 1)[:, None]
        else:
            raise ArithmeticError("the multilevel fit did not converge")
        likelihood = (
            np.sum(self._successes * logits - self._trials * np.logaddexp(0, logits), axis=0)
            - np.sum(pull * modes, axis=1) / 2
            - log_sds @ self._sizes
            - hessian.half_log_determinant()
        )
        return likelihood, modes + step, hessian

    def _hessian(self, weights: Floats, scales: Floats, diagonal: Floats) -> _Hessian:
        batch, wide, block = len(scales), self._wide, self._block
        packed = np.ascontiguousarray((self._pairs @ weights).T)
        lower, cross, local = np.split(packed, [wide * wide, self._width * wide], axis=1)
        lower = lower.reshape(batch, wide, wide)
        full = lower + np.tril(lower, -1).mT + diagonal[:, :wide, None] * np.eye(wide)
        for group, span, structure in self._structures:
            full[:, span, span] += scales[:, group, None, None] * structure
        local = local.reshape(batch, self._areas, block, block)
        local = local + diagonal[:, wide:].reshape(batch, self._areas, block, 1) * np.eye(block)
        whiten = local**-0.5 if block == 1 else np.linalg.inv(np.linalg.cholesky(local))
        cross = _blockwise(whiten, cross.reshape(batch, self._areas * block, wide))
        return _Hessian(whiten, cross, full - cross.mT @ cross)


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


def _blockwise(blocks: Floats, rows: Floats) -> Floats:
    """A batch of block-diagonal matrices times a batch of dense ones."""
    split = rows.reshape(*blocks.shape[:3], rows.shape[2])
    return (blocks * split if blocks.shape[2] == 1 else blocks @ split).reshape(rows.shape)


def _rows(columns: NDArray[np.intp], values: Floats, width: int) -> "scipy.sparse.csr_array":
    """A sparse matrix with the same number of entries in each row."""
    starts = np.arange(len(values) + 1) * values.shape[1]
    return scipy.sparse.csr_array(
        (values.ravel(), columns.ravel(), starts), shape=(len(values), width)
    )
