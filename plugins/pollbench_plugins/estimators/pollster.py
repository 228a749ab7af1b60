"""Assumes that the pollster's own weights make the poll representative."""

import numpy as np
from numpy.random import Generator

from pollbench import Answer, AreaEstimator, AreaTask, Estimate, NotApplicable
from pollbench_plugins.weighting.respondents import (
    effective_n,
    for_every_interview,
    least_se,
    linearised_se,
    normal_interval,
    weight_diagnostics,
)


class Pollster(AreaEstimator):
    """The latest poll under its published weights."""

    name = "pollster"
    claims = ("narrows-with-n", "doubts-unanimous-poll")

    def estimate_area(self, task: AreaTask, rng: Generator) -> Estimate:
        respondents = task.poll.respondents
        if "weight" not in respondents:
            raise NotApplicable("the poll has no published weights")
        weights = respondents["weight"]
        if np.count_nonzero(weights) < 2:
            raise NotApplicable("needs two or more respondents with a weight")
        votes = np.eye(len(task.options))[respondents["vote"]]
        shares = weights @ votes / weights.sum()
        n = effective_n(weights)
        se = np.maximum(linearised_se(weights, votes - shares), least_se(n))
        answer = Answer(
            shares,
            *normal_interval(shares, se, n),
            se,
            weights=for_every_interview(weights, task.poll.interviews["vote"] < len(shares)),
            diagnostics={"respondents": len(weights), **weight_diagnostics(weights, n)},
        )
        return Estimate.from_answer(answer, task)
