"""A logit of cells' rates. A run fits thousands, and statsmodels takes ten times as long."""

import numpy as np
import scipy

from pollbench import Floats, NotApplicable

# The scores that a fit aims for, and that it must reach. Rounding can stop it between them.
_AIM, _SOLVED = 1e-10, 1e-7
_MAX_STEPS = 200


def fit_logit(x: Floats, rates: Floats, totals: Floats) -> Floats:
    """The coefficients, by Newton's method. Each cell is weighted by its total, which sum to 1."""
    coefficients, logits = np.zeros(x.shape[1]), np.zeros(len(x))
    # Keeps a step finite where extreme log odds leave next to no curvature.
    ridge = 1e-14 * np.eye(x.shape[1])
    for _ in range(_MAX_STEPS):
        chances = scipy.special.expit(logits)
        score = (totals * (rates - chances)) @ x
        if (worst := np.abs(score).max()) < _AIM:
            break
        information = (x.T * (totals * chances * (1 - chances))) @ x
        step = np.linalg.solve(information + ridge, score)
        coefficients = coefficients + _safe_length(logits, x @ step, rates, totals) * step
        logits = x @ coefficients
    if not worst < _SOLVED:
        raise NotApplicable("the logit of the vote does not converge")
    return coefficients


def _safe_length(logits: Floats, change: Floats, rates: Floats, totals: Floats) -> float:
    """A part of the change that raises the likelihood. A full step can overshoot for good."""

    def likelihood(length: float) -> float:
        moved = logits + length * change
        return float(totals @ (rates * moved - np.logaddexp(0, moved)))

    # No step overshoots while it changes no odds by more than a factor of e.
    length, largest = 1.0, np.abs(change).max()
    while length * largest > 1 and likelihood(length) <= likelihood(0):
        length /= 2
    return length
