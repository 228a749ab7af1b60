"""No average removes a miss that all polls share, so only an estimator that learns its size from
earlier elections, as `total-error` does, should keep its coverage.
"""

from datetime import date, timedelta
from typing import Annotated

import numpy as np
import scipy
from numpy.random import Generator
from pydantic import Field

from pollbench import Case, Election, Floats, Task
from pollbench_benchmarks.urns.common.sampling import SampledUrn
from pollbench_benchmarks.urns.common.worlds import ELECTION, OPTIONS, PollCount, topline

Spread = Annotated[float, Field(ge=0, le=1)]
# SDs in log odds: an area's lasting lean, and each election's swing everywhere and in one area.
_LEAN, _SHARED_SWING, _AREA_SWING = 0.4, 0.15, 0.1
_DAYS_OF_POLLING = 14


class Houses(SampledUrn):
    """Six areas, polled by biased pollsters who also share one miss, after 20 such elections.

    Blue's log odds of responding exceed red's by the pollster's lasting bias, whose SD is
    `house_sd`, plus the election's miss, whose SD is `miss_sd`. In a close race 0.04 is a point.
    Each area has `polls` in each election.
    """

    name = "urn-houses"
    replicates = 200
    line_up = ("total-error",)
    polls: PollCount = 4
    areas: Annotated[int, Field(ge=1, le=1000)] = 6
    pollsters: Annotated[int, Field(ge=1, le=1000)] = 5
    elections: Annotated[int, Field(ge=0, le=200)] = 20
    house_sd: Spread = 0.08
    miss_sd: Spread = 0.1

    def draw(self, rng: Generator) -> Case:
        leans = rng.normal(0, _LEAN, self.areas)
        biases = rng.normal(0, self.house_sd, self.pollsters)
        *history, now = (
            self._election(ELECTION.replace(year=ELECTION.year - ago), leans, biases, rng)
            for ago in range(self.elections, -1, -1)
        )
        task = Task(
            date=ELECTION, areas=list(now.result), options=OPTIONS, polls=now.polls, history=history
        )
        return Case(name="urn", election=ELECTION, task=task, truth=now.result)

    def _election(self, day: date, leans: Floats, biases: Floats, rng: Generator) -> Election:
        blue = scipy.special.expit(
            leans + rng.normal(0, _SHARED_SWING) + rng.normal(0, _AREA_SWING, self.areas)
        )
        people = self.people(np.column_stack([blue, 1 - blue]))
        area = np.repeat(np.arange(self.areas), self.polls)
        pollster = rng.integers(self.pollsters, size=len(area))
        ages = rng.integers(_DAYS_OF_POLLING, size=len(area))
        tilt = biases[pollster] + rng.normal(0, self.miss_sd)
        counts = self.counts(people[area], np.exp(np.outer(tilt, [1, 0])), self.n, rng)
        names = [f"area-{number + 1}" for number in range(self.areas)]
        polls = [
            topline(drawn, names[a], day - timedelta(age), f"pollster-{p + 1}")
            for drawn, a, age, p in zip(counts.tolist(), area, ages.tolist(), pollster, strict=True)
        ]
        shares = people / people.sum(axis=1, keepdims=True)
        return Election(day, dict(zip(names, shares.tolist(), strict=True)), polls)
