"""A logit of cells' rates. Import it late: statsmodels is slow to load."""

import warnings

import numpy as np
from statsmodels.genmod.families import Binomial
from statsmodels.genmod.generalized_linear_model import GLM

from pollbench import Floats, NotApplicable

# The scores that a fit aims for, and that it must reach. Rounding can stop it between them.
_AIM, _SOLVED = 1e-10, 1e-7


class _Logit(GLM):  # type: ignore[misc]
    def loglike(self, params: Floats, scale: float | None = None) -> float:
        """statsmodels' own goes flat at extreme log odds, which a rare option in an area has."""
        logits = self.exog @ params
        return float(self.var_weights @ (self.endog * logits - np.logaddexp(0, logits)))


def fit_logit(x: Floats, rates: Floats, totals: Floats) -> Floats:
    """The coefficients, with each cell weighted by its total. The totals sum to 1."""
    model = _Logit(rates, x, Binomial(), var_weights=totals, hasconst=True)
    # The fit is judged by its score below, so its warnings would add nothing.
    with warnings.catch_warnings(action="ignore"):
        # The usual reweighted least squares takes full steps, and can overshoot for good.
        fit = model.fit(
            start_params=np.zeros(x.shape[1]),
            method="minimize",
            min_method="trust-exact",
            optim_hessian="eim",
            # statsmodels divides the score by the number of rows.
            gtol=_AIM / len(x),
            maxiter=200,
        )
        score = totals * (rates - fit.mu) @ x
    if not np.abs(score).max() < _SOLVED:
        raise NotApplicable("the logit of the vote does not converge")
    return np.asarray(fit.params)
