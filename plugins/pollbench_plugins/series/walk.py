"""The linear algebra of `tracking`: a random walk's states, and the houses that polls tie to them.

The walk's precision is tridiagonal, and each poll ties one house to one state, so a large system is
sparse. A small one is solved in full, which is quicker than setting up SciPy's, or loading it.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import scipy
from numpy.typing import NDArray

from pollbench import Floats

_MOST_IN_FULL = 100


@dataclass(frozen=True)
class Ties:
    """The `state`, `house` and `precision` of each poll that has a house, of so many `houses`."""

    state: NDArray[np.intp]
    house: NDArray[np.intp]
    precision: Floats
    houses: int


class FullWalk:
    """`diagonal` is the states' precision, and `links` tie each state to the next."""

    def __init__(self, diagonal: Floats, links: Floats) -> None:
        self._precision = np.diag(diagonal) - np.diag(links, 1) - np.diag(links, -1)

    @property
    def pivots(self) -> Floats:
        """The diagonal of the precision's Cholesky factor."""
        return np.asarray(np.linalg.cholesky(self._precision).diagonal(), float)

    def solve(self, columns: Floats) -> Floats:
        """The states' precision, solved for each of the `columns`."""
        return np.asarray(np.linalg.solve(self._precision, columns), float)

    def solve_houses(self, ties: Ties, house_sd: float, columns: Floats) -> Floats:
        """The houses' precision, in units of their prior's, solved for each of the `columns`."""
        cross = np.zeros((len(self._precision), ties.houses))
        np.add.at(cross, (ties.state, ties.house), ties.precision)
        information = np.diag(cross.sum(axis=0)) - cross.T @ self.solve(cross)
        precision = np.eye(ties.houses) + house_sd**2 * information
        return np.asarray(np.linalg.solve(precision, columns), float)


class SparseWalk:
    """The same as `FullWalk`, at a cost that grows only as the polls do."""

    def __init__(self, diagonal: Floats, links: Floats) -> None:
        self._diagonal, self._links = diagonal, links

    @cached_property
    def _root(self) -> Floats:
        bands = np.array([np.append(0, -self._links), self._diagonal])
        return np.asarray(scipy.linalg.cholesky_banded(bands))

    @property
    def pivots(self) -> Floats:
        return np.asarray(self._root[1])

    def solve(self, columns: Floats) -> Floats:
        return np.asarray(scipy.linalg.cho_solve_banded((self._root, False), columns))

    def solve_houses(self, ties: Ties, house_sd: float, columns: Floats) -> Floats:
        if not columns.size:
            return columns
        # The houses' own precision is dense, so the walk is solved for along with them.
        states = len(self._diagonal)
        entries = ties.precision, (ties.state, ties.house)
        cross = scipy.sparse.csr_array(entries, (states, ties.houses))
        steps = scipy.sparse.diags_array(self._links, offsets=1, shape=(states, states))
        walk = scipy.sparse.diags_array(self._diagonal) - steps - steps.T
        houses = scipy.sparse.diags_array(1 + house_sd**2 * cross.sum(axis=0))
        between = house_sd * cross
        blocks: list[list[scipy.sparse.sparray]] = [[walk, between], [between.T, houses]]
        joint = scipy.sparse.block_array(blocks, format="csc")
        # This order takes first whichever of the days and houses have the fewest ties.
        factor = scipy.sparse.linalg.splu(
            joint, "MMD_AT_PLUS_A", diag_pivot_thresh=0, options={"SymmetricMode": True}
        )
        padded = np.vstack([np.zeros((states, columns.shape[1])), columns])
        return np.asarray(factor.solve(padded)[states:])


def walk_of(diagonal: Floats, links: Floats, houses: int) -> FullWalk | SparseWalk:
    """Whichever suits a system of this size."""
    kind = FullWalk if len(diagonal) + houses <= _MOST_IN_FULL else SparseWalk
    return kind(diagonal, links)
