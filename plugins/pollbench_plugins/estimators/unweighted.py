"""Assumes that the poll is a random sample of the electorate, in which all had the same chance."""

from typing import Literal

import numpy as np
from numpy.random import Generator

from pollbench import Z95, Answer, AreaEstimator, AreaTask, Estimate, Weights, wilson


class Unweighted(AreaEstimator):
    """The latest poll as it stands.

    `interval` is Wilson's, Wald's textbook margin of error, or Hoeffding's wider, guaranteed bound.
    """

    name = "unweighted"
    claims = ("leaves-representative-poll", "narrows-with-n")
    interval: Literal["wilson", "wald", "hoeffding"] = "wilson"

    def estimate_area(self, task: AreaTask, rng: Generator) -> Estimate:
        poll = task.poll
        shares, se, n = poll.shares(), poll.se(), poll.effective_n
        if self.interval == "wilson":
            lower, upper = wilson(shares, n)
        else:
            half = Z95 * se if self.interval == "wald" else np.sqrt(np.log(2 / 0.05) / (2 * n))
            lower, upper = shares - half, shares + half
        people = poll.interviews if poll.has_respondents else None
        equal = None if people is None else Weights(people, np.ones(len(people)))
        counts = {"respondents": poll.n}
        answer = Answer(shares, lower, upper, se, diagnostics=counts, weighting=equal)
        return Estimate.from_answer(answer, task)
