"""A batch of Hessians whose largest part is block diagonal, and is eliminated."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from pollbench import Floats


@dataclass(frozen=True)
class Hessian:
    """A batch of Hessians [[A, Bᵀ], [B, D]], as W = chol(D)⁻¹, C = WB and S = A − CᵀC."""

    whiten: Floats
    cross: Floats
    schur: Floats

    def solve(self, right: Floats) -> Floats:
        wide, local = right[:, : self.schur.shape[1], None], right[:, self.schur.shape[1] :, None]
        local = blockwise(self.whiten, local)
        wide = np.asarray(np.linalg.solve(self.schur, wide - self.cross.mT @ local), float)
        return np.hstack([wide, blockwise(self.whiten.mT, local - self.cross @ wide)])[:, :, 0]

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
            -2 * blockwise(self.whiten.mT, spread),
            self.whiten.mT @ inner @ self.whiten * (2 - np.eye(block)),
        )
        return np.hstack([part.reshape(batch, -1) for part in parts])

    def noise(self, draws: Sequence[int], rng: Generator) -> Iterator[Floats]:
        """For each Hessian, draws from the normal that has it as its precision."""
        roots = np.linalg.inv(np.linalg.cholesky(self.schur)).mT
        for root, cross, whiten, count in zip(roots, self.cross, self.whiten, draws, strict=True):
            wide = root @ rng.standard_normal((len(root), count))
            local = rng.standard_normal((len(cross), count)) - cross @ wide
            yield np.vstack([wide, blockwise(whiten.mT[None], local[None])[0]])


def blockwise(blocks: Floats, rows: Floats) -> Floats:
    """A batch of block-diagonal matrices times a batch of dense ones."""
    split = rows.reshape(len(rows), *blocks.shape[1:3], rows.shape[2])
    product = blocks * split if blocks.shape[2] == 1 else blocks @ split
    return product.reshape(len(blocks), *rows.shape[1:])
