"""Probit regression on groups of respondents who share their covariates and their answer."""

from dataclasses import dataclass

import numpy as np
import scipy

from pollbench import Floats

PRIOR_PRECISION = 1 / 5**2


def hazard(margins: Floats) -> Floats:
    """The slope of log Φ."""
    return np.asarray(
        np.exp(-(margins**2) / 2 - scipy.special.log_ndtr(margins)) / np.sqrt(2 * np.pi)
    )


@dataclass(frozen=True)
class Probit:
    """A row of `design` for each group, its size, and its answer: 1 for yes and -1 for no.

    A size is fractional where people count by their base weight or their chance of voting.
    """

    design: Floats
    signs: Floats
    sizes: Floats

    def fit(self) -> Floats:
        """Maximum likelihood or, under separation, where there is no maximum, the mode."""
        beta, converged = self._newton(0.0, 25)
        return beta if converged else self.mode()

    def mode(self) -> Floats:
        """The posterior mode under the N(0, 5²) prior."""
        return self._newton(PRIOR_PRECISION, 100)[0]

    def information(self, beta: Floats, precision: float = PRIOR_PRECISION) -> Floats:
        """The curvature of the log posterior."""
        return self._derivatives(beta, precision)[1]

    def _derivatives(self, beta: Floats, precision: float) -> tuple[Floats, Floats]:
        """The log posterior's gradient and curvature."""
        margins = self.signs * (self.design @ beta)
        slopes = hazard(margins)
        gradient = (self.sizes * self.signs * slopes) @ self.design - precision * beta
        curvature = (self.design.T * (self.sizes * slopes * (slopes + margins))) @ self.design
        return gradient, curvature + precision * np.eye(len(beta))

    def p_value(self, beta: Floats) -> float:
        """The likelihood-ratio test of a fit against the intercept alone."""
        totals = np.bincount(self.signs > 0, self.sizes)
        gain = self.sizes @ scipy.special.log_ndtr(self.signs * (self.design @ beta))
        gain -= totals @ np.log(totals / totals.sum())
        return float(scipy.special.chdtrc(len(beta) - 1, 2 * max(float(gain), 0)))

    def _newton(self, precision: float, steps: int) -> tuple[Floats, bool]:
        beta = np.zeros(self.design.shape[1])
        for _ in range(steps):
            gradient, information = self._derivatives(beta, precision)
            # A prior alone gives enough curvature.
            if not precision and np.linalg.eigvalsh(information)[0] < 1e-8:
                break
            step = np.linalg.solve(information, gradient)
            beta += step
            if np.abs(step).max() < 1e-9:
                return beta, True
        return beta, False
