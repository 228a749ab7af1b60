"""Assumes that, given the margins' variables, who responds has nothing to do with the vote."""

from collections.abc import Sequence

from pollbench import Population, Table
from pollbench_plugins.weighting.weights import Weighting


class Raking(Weighting):
    """The latest poll, weighted to meet the population's margins."""

    name = "raking"

    def margins(self, population: Population) -> Sequence[Table]:
        return population.margins()
