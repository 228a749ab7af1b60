"""Assumes that, given the margins' variables, who responds has nothing to do with the vote."""

from collections.abc import Sequence
from typing import Literal

from pydantic import PositiveInt

from pollbench import Population, Table
from pollbench_plugins.weighting.fit import one_way
from pollbench_plugins.weighting.weights import Weighting


class Raking(Weighting):
    """The latest poll, weighted to meet the population's margins.

    With `missing=keep` those who lack a covariate get a weight, and each margin is met among those
    who answered it. With `missing=drop` they are left out. A number is weighted to its mean.
    `merge_below` merges, in each area, the levels that have fewer respondents than that.
    `population_error=false` takes the source as exact.
    """

    name = "raking"
    # Five is the usual least count for a cell of a table.
    variants = ("merge_below=5",)
    missing: Literal["keep", "drop"] = "keep"
    merge_below: PositiveInt | None = None

    @property
    def claims(self) -> tuple[str, ...]:  # type: ignore[override]
        """Once levels are merged, only their sum is on target."""
        return tuple(c for c in super().claims if not (self.merge_below and c == "meets-margins"))

    def enters(self, league: str) -> bool:
        """Merging is for thin areas. In a whole poll it repeats plain raking."""
        return league == "small-areas" or not self.merge_below

    @property
    def needs_complete_rows(self) -> bool:
        return self.missing == "drop"

    @property
    def fewest_in_a_level(self) -> int:
        return self.merge_below or 0

    def margins(self, population: Population) -> Sequence[Table]:
        if all(variable.levels for variable in population.variables):
            return population.margins()
        return one_way(population.variables, population.means())
