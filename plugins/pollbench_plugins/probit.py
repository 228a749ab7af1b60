"""Probit regression on groups of respondents who share their covariates and their answer."""

from dataclasses import dataclass

import numpy as np
from scipy.special import log_ndtr

from pollbench import Floats

PRIOR_PRECISION = 1 / 5**2


@dataclass(frozen=True)
class Probit:
    """A row of `design` for each group, its size, and its answer: 1 for yes and -1 for no."""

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

    def _newton(self, precision: float, steps: int) -> tuple[Floats, bool]:
        design, beta = self.design, np.zeros(self.design.shape[1])
        for _ in range(steps):
            margin = self.signs * (design @ beta)
            hazard = np.exp(-(margin**2) / 2 - log_ndtr(margin)) / np.sqrt(2 * np.pi)
            gradient = design.T @ (self.sizes * self.signs * hazard) - precision * beta
            information = (design.T * (self.sizes * hazard * (hazard + margin))) @ design
            information += precision * np.eye(len(beta))
            if np.linalg.eigvalsh(information)[0] < 1e-8:
                break
            step = np.linalg.solve(information, gradient)
            beta += step
            if np.abs(step).max() < 1e-9:
                return beta, True
        return beta, False
