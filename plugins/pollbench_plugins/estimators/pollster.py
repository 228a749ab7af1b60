"""Assumes that the pollster's own weights make the poll representative."""

from dataclasses import replace

import numpy as np
from numpy.random import Generator

from pollbench import (
    Answer,
    AreaEstimator,
    AreaTask,
    Estimate,
    Estimator,
    NotApplicable,
    Task,
    Unanswered,
    Weights,
)


class Pollster(AreaEstimator):
    """The latest poll under its published weights."""

    name = "pollster"
    claims = ("narrows-with-n", "doubts-unanimous-poll")

    def estimate_area(self, task: AreaTask, rng: Generator) -> Estimate:
        everybody, options = task.poll.interviews, len(task.options)
        if "weight" not in everybody:
            raise NotApplicable("the poll has no published weights")
        named = np.where(everybody["vote"] < options, everybody["weight"], np.nan)
        if np.count_nonzero(named > 0) < 2:
            raise NotApplicable("needs two or more respondents with a weight")
        votes = np.eye(options)[task.poll.respondents["vote"]]
        answer = Weights(everybody, named).answer(votes, counts={"respondents": len(votes)})
        # Those who named no option may have answered another question.
        weighting = Weights(everybody, everybody["weight"])
        return Estimate.from_answer(replace(answer, turnout=None, weighting=weighting), task)


def published_or(fallback: Estimator, task: Task, rng: Generator) -> dict[str, Answer | Unanswered]:
    """Each area's figure under the published weights, or else the `fallback`'s answer."""
    weighted = Pollster().answers(task, rng)
    published = {area: answer for area, answer in weighted.items() if isinstance(answer, Answer)}
    return fallback.answers(task, rng) | published
