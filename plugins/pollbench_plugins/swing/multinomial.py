"""A multinomial logit on rows of counts, and the likelihood of their scatter about it.

Every category has its own coefficients under the same prior. The prior, and no baseline category,
makes them unique, so neither labels nor order matter.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import scipy
from numpy.typing import NDArray

from pollbench import Floats

_ITERATIONS = 100
_TOLERANCE = 1e-9


@dataclass(frozen=True, eq=False)
class Logit:
    """Counts shaped (row, category), of which a row can have only those `offered`.

    The coefficients are shaped (column of `design`, category), with standard normal priors: the
    scale of a column sets its prior.
    """

    design: Floats
    counts: Floats
    offered: NDArray[np.bool_]
    mode: Floats

    @classmethod
    def fit(cls, design: Floats, counts: Floats, offered: NDArray[np.bool_]) -> Self:
        """The posterior mode, by Newton's method with step halving."""
        counts = counts * offered
        fit = cls(design, counts, offered, np.zeros((design.shape[1], counts.shape[1])))
        for _ in range(_ITERATIONS):
            expected = counts.sum(axis=1, keepdims=True) * fit.fitted
            gradient = (design.T @ (counts - expected) - fit.mode).ravel()
            step = np.linalg.solve(fit.precision(), gradient)
            height = fit._log_posterior(fit.mode)
            if gradient @ step < _TOLERANCE * (1 + abs(height)):
                return cls(design, counts, offered, fit.mode + step.reshape(fit.mode.shape))
            step = step.reshape(fit.mode.shape)
            while fit._log_posterior(fit.mode + step) < height:
                step = step / 2
            fit = cls(design, counts, offered, fit.mode + step)
        raise RuntimeError(f"the multinomial logit did not converge in {_ITERATIONS} steps")

    def _log_shares(self, coefficients: Floats) -> Floats:
        logits = np.where(self.offered, self.design @ coefficients, -np.inf)
        return np.asarray(scipy.special.log_softmax(logits, axis=1))

    def _log_posterior(self, coefficients: Floats) -> float:
        likelihood = self.counts[self.offered] @ self._log_shares(coefficients)[self.offered]
        return float(likelihood - np.sum(coefficients**2) / 2)

    @cached_property
    def fitted(self) -> Floats:
        """Each row's shares at the mode."""
        return np.exp(self._log_shares(self.mode))

    @cached_property
    def _curvatures(self) -> tuple[Floats, Floats]:
        """Each row's products of its columns, and the covariance of its counts, both flattened."""
        shares, totals = self.fitted, self.counts.sum(axis=1, keepdims=True)
        spread = (totals * shares)[:, :, None] * (np.eye(shares.shape[1]) - shares[:, None])
        squares = self.design[:, :, None] * self.design[:, None]
        return squares.reshape(len(shares), -1), spread.reshape(len(shares), -1)

    def precision(self, weights: Floats | float = 1) -> Floats:
        """The curvature of the log posterior at the mode, with each row's counts so weighted."""
        (squares, spread), (columns, categories) = self._curvatures, self.mode.shape
        blocks = (squares.T * weights) @ spread
        blocks = blocks.reshape(columns, columns, categories, categories).swapaxes(1, 2)
        return np.asarray(blocks.reshape(self.mode.size, -1) + np.eye(self.mode.size))


def dirichlet_multinomial(counts: Floats, shares: Floats, concentration: float) -> float:
    """The log likelihood, less a constant, of counts whose rows scatter about these shares."""
    seen = counts > 0
    shapes = concentration * shares[seen]
    rows = scipy.special.gammaln(concentration) - scipy.special.gammaln(
        concentration + counts.sum(axis=1)
    )
    return float(
        rows.sum()
        + np.sum(scipy.special.gammaln(shapes + counts[seen]) - scipy.special.gammaln(shapes))
    )
