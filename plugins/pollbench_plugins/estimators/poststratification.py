"""Assumes that, within each cell, who responds has nothing to do with the vote."""

from numpy.random import Generator

from pollbench import AreaEstimator, AreaTask, Estimate, NotApplicable
from pollbench_plugins.sample import Sample
from pollbench_plugins.weighting import weight_to


class Poststratification(AreaEstimator):
    """The latest poll, weighted to meet the population's count in every cell."""

    name = "poststratification"
    uses_population = True

    def estimate_area(self, task: AreaTask, rng: Generator) -> Estimate:
        cells = task.population.cells()
        if numeric := [variable.name for variable in cells.covariates if not variable.levels]:
            raise NotApplicable(f"needs categories, and {numeric[0]} is a number")
        return Estimate.from_answer(weight_to([cells], Sample.of(task)), task)
