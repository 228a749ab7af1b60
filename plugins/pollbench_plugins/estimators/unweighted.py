"""Assumes that the poll is a simple random sample of the electorate."""

from typing import Literal

import numpy as np
from numpy.random import Generator

from pollbench import Z95, Answer, AreaEstimator, AreaTask, Estimate, wilson


class Unweighted(AreaEstimator):
    """The latest poll as it stands."""

    name = "unweighted"
    claims = ("leaves-representative-poll", "narrows-with-n")
    interval: Literal["wilson", "wald", "hoeffding"] = "wilson"

    def estimate_area(self, task: AreaTask, rng: Generator) -> Estimate:
        shares, se, n = task.poll.shares(), task.poll.se(), task.poll.n
        if self.interval == "wilson":
            lower, upper = wilson(shares, n)
        else:
            half = Z95 * se if self.interval == "wald" else np.sqrt(np.log(2 / 0.05) / (2 * n))
            lower, upper = shares - half, shares + half
        answer = Answer(shares, lower, upper, se, diagnostics={"respondents": n})
        return Estimate.from_answer(answer, task)
