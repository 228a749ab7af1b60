"""Assumes that within a cell respondents vote like everybody else, that a sum of small trees
describes the cells on the probit scale, and that what is left of each area is normal.
"""

from typing import Annotated

import numpy as np
from numpy.random import Generator
from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt

from pollbench import Answer, Estimate, Estimator, Frame, NotApplicable, Stage, Task, Votes
from pollbench.lazy import missing_extra
from pollbench_plugins.models import Model
from pollbench_plugins.models.trees import fit_trees

# Fewer would often agree by luck.
_MIN_CHAINS = 4


class Bart(Estimator):
    """Bayesian additive trees on all the polls' respondents, post-stratified to the population.

    Each Markov chain drops `burn_in` sweeps, then keeps `draws`, one in every `thin`. Chains are
    pooled until the seed moves the estimate by under `tolerance` of its SD, or up to `max_chains`.
    """

    name = "bart"
    uses_population = True
    reports_groups = True
    uses_base_weights = True
    by_default = False
    claims = ("narrows-with-n", "absent-gets-zero")
    trees: Annotated[int, Field(ge=1, le=1000)] = 50
    burn_in: NonNegativeInt = 60
    draws: Annotated[int, Field(ge=25, le=10_000)] = 60
    thin: PositiveInt = 2
    tolerance: PositiveFloat = 0.2
    max_chains: Annotated[int, Field(ge=_MIN_CHAINS)] = 16
    period_days: PositiveInt = 7
    population_error: bool = True

    def estimate(self, task: Task, rng: Generator) -> Estimate:
        if advice := missing_extra("bart", "stochtree"):
            raise NotApplicable(advice)
        frame = Frame(task, self.period_days, self.population_error)
        chains = [self._markov_chain(frame, rng) for _ in range(_MIN_CHAINS)]
        while True:
            pooled = {area: Votes.pooled([chain[area] for chain in chains]) for area in chains[0]}
            error = seed_error(frame.estimate(pooled), len(chains), task.nation)
            if error < self.tolerance or len(chains) == self.max_chains:
                reached = {"chains": len(chains), "seed_error": error}
                return frame.estimate(pooled, reached)
            chains.append(self._markov_chain(frame, rng))

    def _markov_chain(self, frame: Frame, rng: Generator) -> dict[str, Votes]:
        """Each area's draws, from a fresh start of every stage."""
        task = frame.task
        names = [*(v.name for v in task.covariates), *task.predictors, *task.nesting, Frame.PERIOD]
        names = [name for name in names if name in frame.cells]
        sizes = self.model_dump(include={"trees", "burn_in", "draws", "thin"})

        def fit(stage: Stage) -> Model:
            return fit_trees(names, stage, frame.cells, rng, **sizes)

        return frame.votes(fit, self.draws, rng)


def seed_error(estimate: Estimate, chains: int, nation: str | None) -> float:
    """The Monte Carlo error of the shares over their SD, from the spread of the chains' means.

    A few chains measure one share's ratio badly, so this is the root mean square over the local
    areas' shares, or over the nation's if that is larger.
    """
    squares: dict[bool, list[float]] = {False: [], True: []}
    for area, answer in estimate.answers.items():
        if isinstance(answer, Answer) and answer.draws is not None:
            draws = np.array(np.split(answer.draws, chains))
            # The pooled SD would grow with the chains' disagreement, and so hide part of it.
            between, within = draws.mean(axis=1).var(axis=0, ddof=1), draws.var(axis=1).mean(axis=0)
            squares[area == nation].extend(between[within > 0] / chains / within[within > 0])
    return max((float(np.sqrt(np.mean(row))) for row in squares.values() if row), default=0.0)
