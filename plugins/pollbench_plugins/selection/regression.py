"""The regression estimate from MUBP's covariates, which takes no proxy to be normal.

The poll is tilted toward the population's means, which for categories is raking, and a linear
regression covers the rest of the way. So it needs only the means, and it is consistent if either
response is log-linear in the covariates or the vote is linear in them.
"""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import scipy

from pollbench import Floats, least_se
from pollbench_plugins.selection.counts import Counts
from pollbench_plugins.selection.proxy import ProxyTerms


@dataclass(frozen=True)
class Anchor:
    """The `share` among the people not polled, if selection is on the covariates alone.

    `bias` is the poll's share less that one, `se` is the poll's part of its error, and `moves` is
    how far each replicate of the source moves it.
    """

    share: float
    bias: float
    se: float
    moves: Floats

    def errors(self, count: int) -> Floats:
        """Rising quantiles of the true share less `share`, skewed as a proportion's are."""
        edge = min(self.se, 0.5)
        angle = np.arcsin(np.sqrt(np.clip(self.share, edge, 1 - edge)))
        steps = _normal_scores(count) * self.se / np.sin(2 * angle)
        return np.asarray(np.sin((angle + steps).clip(0, np.pi / 2)) ** 2 - np.sin(angle) ** 2)


@lru_cache(maxsize=2)
def _normal_scores(count: int) -> Floats:
    return np.asarray(scipy.special.ndtri((np.arange(count) + 0.5) / count))


class Regression:
    """Weights that carry the poll to the means of those not polled, given the `fraction` polled."""

    def __init__(self, terms: ProxyTerms, fraction: float) -> None:
        cells, sizes = terms.cells, terms.polled.sizes
        shares = sizes / sizes.sum()
        means = terms.means / (1 - fraction if fraction < 1 else 1)
        target = means.mean(axis=0)
        # A cell's counts times this are the slopes, since the cells are centred on the poll.
        self._projection = np.linalg.solve((cells.T * sizes) @ cells, cells.T)
        tilted = _tilted(cells, shares, target, cells.shape[1] / sizes.sum())
        # What multiplies the base weight of a respondent of each cell.
        self._weights = tilted / sizes + (target - tilted @ cells) @ self._projection
        self._cells, self._polled, self._gaps = cells, terms.polled, means - target

    def anchor(self, yes: Counts) -> Anchor:
        """The estimate for one option, given its count in each cell."""
        polled, no, n = self._polled, self._polled - yes, self._polled.sizes.sum()
        share, slopes = yes.sizes.sum() / n, self._projection @ yes.sizes
        fitted = share + self._cells @ slopes
        scatter = yes.sizes * (1 - fitted) ** 2 + no.sizes * fitted**2
        pooled = (scatter.sum() + share * (1 - share)) / max(n - len(slopes), 1)
        # A sandwich, so that it holds however the base weights go with the vote or the cells.
        variances = yes.squares * (1 - fitted) ** 2 + no.squares * fitted**2
        # Residuals miss the variance that the fit absorbs, which is all of it in a lone cell.
        leverage = 1 / n + np.einsum("ci,ic->c", self._cells, self._projection)
        # A heavy respondent pulls the fit further.
        leverage *= polled.squares / polled.sizes
        se = np.sqrt(self._weights**2 @ (variances + polled.squares * leverage * pooled))
        unpolled, se = float(self._weights @ yes.sizes), max(float(se), float(least_se(n)))
        return Anchor(unpolled, share - unpolled, se, self._gaps @ slopes)


def _tilted(cells: Floats, shares: Floats, target: Floats, penalty: float) -> Floats:
    """The cells' shares times exp(λ·z), by Newton's method for the λ that meets the target.

    The penalty on λ keeps a small poll's weights tame, and gives an answer where no λ meets it.
    """
    logs = np.log(shares)

    def loss(tilt: Floats) -> float:
        return float(
            np.logaddexp.reduce(logs + cells @ tilt) - tilt @ target + penalty * tilt @ tilt / 2
        )

    tilt, least = np.zeros(len(target)), 0.0
    for _ in range(50):
        weights = scipy.special.softmax(logs + cells @ tilt)
        mean = weights @ cells
        curvature = (cells.T * weights) @ cells - np.outer(mean, mean) + penalty * np.eye(len(tilt))
        gradient = mean - target + penalty * tilt
        step = np.linalg.solve(curvature, gradient)
        if gradient @ step < 1e-10:
            break
        while (lower := loss(tilt - step)) > least + 1e-12:
            step /= 2
        tilt, least = tilt - step, lower
    return np.asarray(weights)
