"""Assumes that opinion is a random walk, that each pollster misses it by a constant in every area,
and that those house effects average zero.
"""

import numpy as np
from numpy.random import Generator
from pydantic import NonNegativeFloat, PositiveFloat

from pollbench import Answer, Estimate, Task, Unanswered
from pollbench_plugins.series.figures import Series, SeriesEstimator, with_source
from pollbench_plugins.series.tracking import spread, track
from pollbench_plugins.swing.previous import among_standing


class Kalman(SeriesEstimator):
    """Opinion on the task's date, filtered from the polls, with house effects taken out.

    `drift` is the SD of a day's step in opinion, and `house_sd` that of the house effects.
    """

    name = "kalman"
    claims = ("narrows-with-n", "doubts-unanimous-poll")
    drift: PositiveFloat = 0.003
    house_sd: NonNegativeFloat = 0.01

    def estimate(self, task: Task, rng: Generator) -> Estimate:
        by_area = self.series(task, rng)
        series = {area: polls for area, polls in by_area.items() if isinstance(polls, Series)}
        answers: dict[str, Answer | Unanswered] = {
            area: reason for area, reason in by_area.items() if isinstance(reason, Unanswered)
        }
        effects = {}
        if series:
            without_source = {area: polls.without_source() for area, polls in series.items()}
            tracked = track(without_source, task.date, self.drift, self.house_sd, poll_sd=0)
            effects["pollster"] = tracked.houses
            shares = among_standing(tracked.shares, task, list(series))
            sizes = 0.25 / tracked.variances[:, None]
            errors = np.sqrt(spread(shares, sizes) / 4 / sizes) * task.standing(list(series))
            for (area, polls), mean, se in zip(series.items(), shares, errors, strict=True):
                source_se = polls.source_se()
                answers[area] = Answer(
                    mean,
                    se=with_source(se, source_se),
                    diagnostics=polls.diagnostics,
                    interval=polls.interval,
                    source_se=source_se,
                )
        return Estimate(tuple(task.options), {area: answers[area] for area in task.areas}, effects)
