"""Any model of a binary choice, bootstrapped and added up over the population."""

from dataclasses import replace
from typing import get_args

import numpy as np
from numpy.random import Generator

from pollbench.core.answer import Answer
from pollbench.core.errors import NotApplicable, Unanswered
from pollbench.core.estimate import Estimate
from pollbench.core.parts.chain import Model, Stage
from pollbench.core.parts.frame import Frame
from pollbench.core.parts.refits import BASE, Fit, Matrix, refitted
from pollbench.core.parts.sample import KEPT
from pollbench.core.poll import Poll
from pollbench.core.population import Cells
from pollbench.core.table import Table, Variable
from pollbench.core.task import Task

_BLANK = "(no answer)"


def poststratify(
    task: Task,
    fit: Fit,
    rng: Generator,
    *,
    draws: int = 150,
    copies: bool = False,
    matrix: Matrix = "dense",
) -> Estimate:
    """A model's predictions, added up over each area's population, with a bootstrap interval.

    - `task`: all its polls are pooled. Its population needs a joint table.
    - `fit`: `fit(x, y, weights)` models one binary choice, such as whether to vote, and returns a
      function from another `x` to the chance that `y` is 1. `x` has an indicator for every level
      of the area, the nesting and the covariates, and standardised numbers and predictors.
    - `rng`: the source of the bootstrap.
    - `draws`: how many times each choice is fitted.
    - `copies`: repeat the rows, and give every one a weight of 1, for a model that takes none.
    - `matrix`: `dense`; `sparse`, to get a large `x` as a SciPy sparse array; or `full-rank`, to
      get it rotated, with an intercept among its combinations, for a model with no penalty.
    """
    if matrix not in get_args(Matrix):
        raise ValueError(f"matrix must be one of {get_args(Matrix)}, not {matrix!r}")
    everybody, lacking = _with_everybody(task)
    frame = Frame(everybody)
    names = ["area", *(v.name for v in task.covariates), *task.predictors, *task.nesting]
    names = [name for name in names if name in frame.cells]

    def model(stage: Stage) -> Model:
        return refitted(fit, names, stage, draws, rng, copies=copies, matrix=matrix)

    found = frame.estimate(frame.votes(model, draws, rng), {KEPT: lacking} if lacking else {})
    return replace(found, answers={area: _widened(a) for area, a in found.answers.items()})


def _widened(answer: Answer | Unanswered) -> Answer | Unanswered:
    """The usual quantiles of few draws hold too little: 88% with 25. These allow for that."""
    if isinstance(answer, Unanswered) or answer.draws is None:
        return answer
    low, high = np.quantile(answer.draws, [0.025, 0.975], axis=0, method="weibull")
    return replace(
        answer, lower=np.minimum(low, answer.shares), upper=np.maximum(high, answer.shares)
    )


def _with_everybody(task: Task) -> tuple[Task, int]:
    """The task with no blanks, and base weights among the covariates so that cells keep them.

    A missing category is a level of its own, and a missing number is the mean. With the task comes
    the number of interviews that had a blank.
    """
    population, frame = task.population, task.population.cells()
    if not (task.polls and len(frame)):
        return task, 0
    poll = Poll.pool(task.polls)
    table = poll.interviews
    base = table.weights("base_weight")
    if np.count_nonzero(base * poll.turnout() * (table["vote"] < len(task.options))) < 2:
        raise NotApplicable(
            "needs two or more respondents with a base weight and a chance of voting"
        )
    # The bootstrap applies the base weights, so the tally must not.
    people = _filled(table.select(name for name in table.variables if name != "base_weight"))
    polls = [poll.with_interviews(people.assign(BASE, base / base[base > 0].mean()))]
    frame = _filled(frame).assign(BASE, np.ones(len(frame)))
    cells = Cells(frame, election=population.election, voters=population.voters)
    filled = replace(task.with_covariates([]), polls=polls).with_population(cells)
    return filled, int(np.sum(~table.complete()))


def _filled(table: Table) -> Table:
    for variable in table.covariates:
        values, known = table[variable.name], table.known(variable.name)
        if not known.any():
            raise NotApplicable(f"every respondent lacks {variable.name}")
        if variable.levels:
            wider = Variable(variable.name, (*variable.levels, _BLANK))
            table = table.assign(wider, np.where(known, values, len(variable.levels)))
        else:
            table = table.assign(variable, np.where(known, values, values[known].mean()))
    return table
