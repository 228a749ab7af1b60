"""Assumes that, given the margins' variables, who responds has nothing to do with the vote."""

import numpy as np
from numpy.random import Generator

from pollbench import (
    Answer,
    AreaEstimator,
    AreaTask,
    Calibration,
    Estimate,
    Floats,
    NotApplicable,
    Variable,
    calibrate,
)
from pollbench_plugins.respondents import (
    complete_respondents,
    effective_n,
    linearised_se,
    normal_interval,
    weight_diagnostics,
)


class Raking(AreaEstimator):
    """The latest poll, weighted to meet the population's margins."""

    name = "raking"
    uses_population = True

    def estimate_area(self, task: AreaTask, rng: Generator) -> Estimate:
        margins = task.population.margins()
        respondents, kept, counts = complete_respondents(task.poll)
        n = len(respondents)
        base = respondents["base_weight"] if "base_weight" in respondents else np.ones(n)
        if np.count_nonzero(base) < 2:
            raise NotApplicable("needs two or more respondents with a base weight")
        cells, place = respondents.distinct([variable.name for variable in task.covariates])
        totals = np.bincount(place, base).astype(float)
        raked = calibrate(cells.assign(Variable("count"), totals), margins)
        _require_margins_met(raked, totals)

        weights = n * base * (raked.shares / np.where(totals > 0, totals, 1))[place]
        votes = np.eye(len(task.options))[respondents["vote"]]
        shares = weights @ votes / weights.sum()
        sums = np.array([np.bincount(place, base * vote) for vote in votes.T], dtype=float).T
        se = linearised_se(weights, votes - _fitted(raked.indicators, totals, sums)[place])

        every_weight = np.full(len(kept), np.nan)
        every_weight[kept] = weights
        interval = normal_interval(shares, se, effective_n(weights))
        diagnostics = counts | weight_diagnostics(weights)
        answer = Answer(shares, *interval, se, weights=every_weight, diagnostics=diagnostics)
        return Estimate.from_answer(answer, task)


def _require_margins_met(raked: Calibration, totals: Floats) -> None:
    polled, wanted = totals @ raked.indicators > 0, raked.targets > 0
    categories = np.array(raked.categories)
    if (empty := wanted & ~polled).any():
        raise NotApplicable(f"no respondent has {'; '.join(categories[empty])}")
    if (stray := polled & ~wanted).any():
        raise NotApplicable(f"nobody in the population has {'; '.join(categories[stray])}")
    if missed := raked.missed():
        raise NotApplicable(f"no weights can meet these margins together: {', '.join(missed)}")


def _fitted(indicators: Floats, totals: Floats, sums: Floats) -> Floats:
    """Each cell's votes, as predicted by a base-weighted regression on the margins."""
    gram = (indicators.T * totals) @ indicators
    return np.asarray(indicators @ np.linalg.lstsq(gram, indicators.T @ sums, rcond=1e-12)[0])
