"""For sources that build on another: matching it to polls, and modelling an answer by cell."""

from collections.abc import Sequence

import numpy as np

from pollbench import Floats, Frame, NotApplicable, Poll, Population, Request, Table, Task
from pollbench_plugins.models.multilevel import default_effects, fit_logit

_DRAWS = 500


def matched_task(request: Request, polls: Sequence[Poll], population: Population) -> Task:
    """A task for the request's areas, with the polls and the population in shared bands."""
    if not polls:
        raise NotApplicable("there is no poll with respondents")
    task = Task(
        date=max(poll.end for poll in polls),
        areas=request.areas,
        options=polls[0].options,
        polls=polls,
        nation=request.nation,
        predictors=request.predictors,
        nesting=request.nesting,
    )
    return task.with_population(population)


def impute(task: Task) -> tuple[Table, Floats]:
    """The population's cells, and by the default MRP the chance that each votes for each option."""
    # One period, since what is modelled is in the past. A fixed seed, since sources get no rng.
    frame, rng = Frame(task), np.random.default_rng(0)
    effects = default_effects(frame)
    chances = frame.chances(
        lambda stage: fit_logit(effects, stage, frame.cells, _DRAWS, rng), _DRAWS
    )
    return frame.cells.select(["area", *(v.name for v in task.covariates), "count"]), chances
