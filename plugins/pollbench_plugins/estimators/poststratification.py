"""Assumes that, within each cell, who responds has nothing to do with the vote."""

from collections.abc import Sequence

from pollbench import NotApplicable, Population, Table
from pollbench_plugins.weighting.weights import Weighting


class Poststratification(Weighting):
    """The latest poll, weighted to meet the population's count in every cell."""

    name = "poststratification"

    def margins(self, population: Population) -> Sequence[Table]:
        cells = population.cells()
        if numeric := [variable.name for variable in cells.covariates if not variable.levels]:
            raise NotApplicable(f"needs categories, and {numeric[0]} is a number")
        return [cells] if cells.covariates else []
