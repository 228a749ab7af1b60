"""Assumes that, given the covariates, who responds has nothing to do with the vote, and that their
effects add up on the log odds of responding or on those of the vote. Either is enough.
"""

import numpy as np
import scipy

from pollbench import Floats, NotApplicable
from pollbench_plugins.weighting.logit import fit_logit
from pollbench_plugins.weighting.propensity import Design, Outcome, PropensityWeighting
from pollbench_plugins.weighting.respondents import cell_sums


class DoublyRobust(PropensityWeighting):
    """A logit of the vote, added up over the population and corrected by the weights of `ipw`.

    Each option is fitted against everybody else, and the results are normalised. `missing` is as
    for `ipw`.
    """

    name = "doubly-robust"

    def outcome(self, design: Design, votes: Floats) -> Outcome:
        totals = np.bincount(design.place, design.base).astype(float)
        if np.linalg.eigvalsh((design.x.T * totals) @ design.x)[0] < 1e-10:
            raise NotApplicable("the respondents cannot tell the covariates' effects apart")
        rates = _rates(design, totals, votes)
        model = Outcome.none(design, votes.shape[1])
        # An option that nobody or everybody named has no logit, and needs none.
        for k in np.flatnonzero(np.ptp(votes[design.base > 0], axis=0)):
            coefficients = fit_logit(design.x, rates[:, k], totals)
            model.fitted[:, k] = fitted = scipy.special.expit(design.x @ coefficients)
            model.predicted[:, k] = predicted = scipy.special.expit(design.reference @ coefficients)
            model.pull[:, k] = _pull(design, totals, fitted, predicted)
        return model


def _rates(design: Design, totals: Floats, votes: Floats) -> Floats:
    """Each cell's votes per head, with one average respondent spread over all the cells.

    That keeps the fit finite where a whole category votes one way.
    """
    sums = cell_sums(design.place, design.base, votes)
    n = np.count_nonzero(design.base)
    return np.asarray((n * sums / totals.clip(1e-300)[:, None] + sums.sum(axis=0)) / (n + 1))


def _pull(design: Design, totals: Floats, fitted: Floats, predicted: Floats) -> Floats:
    """The model moves the estimate only as far as the weights leave its slope out of balance."""
    slope = fitted * (1 - fitted)
    gap = (design.counts * predicted * (1 - predicted)) @ design.reference
    gap -= (np.bincount(design.place, design.weights) * slope) @ design.x
    information = (design.x.T * totals * slope) @ design.x
    return np.asarray(design.x @ np.linalg.lstsq(information, gap)[0])
