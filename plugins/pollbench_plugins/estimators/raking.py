"""Assumes that, given the margins' variables, who responds has nothing to do with the vote."""

from numpy.random import Generator

from pollbench import AreaEstimator, AreaTask, Estimate
from pollbench_plugins.sample import Sample
from pollbench_plugins.weighting import weight_to


class Raking(AreaEstimator):
    """The latest poll, weighted to meet the population's margins."""

    name = "raking"
    uses_population = True

    def estimate_area(self, task: AreaTask, rng: Generator) -> Estimate:
        return Estimate.from_answer(weight_to(task.population.margins(), Sample.of(task)), task)
