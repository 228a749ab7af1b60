"""A short recipe for a made-up task, which a person can read and paste."""

from collections.abc import Iterator
from typing import Any, Self

from pollbench.core.task import Task
from pollbench.testing.sketch_fields import SketchFields
from pollbench.testing.world import SketchWorld


class Sketch(SketchFields, frozen=True):
    """The recipe for a task. Each default is the plainest choice, and is left out when printed.

    - `options`, `areas`: how many there are, up to 5 and 99.
    - `nation`: the areas add up to a nation, and respondents come in national polls.
    - `sizes`: every area has a poll of each size, oldest first.
    - `toplines`: the polls have no respondents. `same_day`: they all end on one day.
    - `weights`: how widely the published and base weights vary, if there are any.
    - `covariates`: any of sex, age, income and past_vote. Income is a number, so margins go
      without it. With past_vote, the last election in the history counts its electorate.
    - `population`: the kind of population. Toplines come with none.
    - `history`: the number of earlier elections, each with a result and polls.
    - `predictors`: areas have a predictor and a region.
    - `unanimous`: every respondent names the first option.
    - `empty_category`: nobody polled has the first covariate's last level.
    - `missing_values`: some respondents lack the last covariate.
    - `non_voters`: some are undecided or not voting, and all have a chance of voting.
    - `absent_option`: the last option does not stand in the first area.
    - `unpolled_area`, `empty_area`: the last of several areas has no respondents, or no people.
    - `sample`: skewed; random; representative, where the population is the poll's own; selected,
      strongly and on the covariates alone; or designed, with a bias that only base weights undo.
    - `seed`: fills in the rest. `replicate`: draws other polls and records of the same people.
    """

    def task(self) -> Task:
        """The task. It has a population if it has respondents."""
        world = SketchWorld(self)
        if not world.task.covariates:
            return world.task
        return world.task.with_population(world.population(world.people()))

    def but(self, **changes: Any) -> Self:
        """A copy of the sketch with `changes`, in which each keyword is a field's new value."""
        return self.model_validate(dict(self) | changes)

    def simpler(self) -> Iterator[Self]:
        """Each sketch that is one step plainer, the largest steps first."""
        for name in self.model_dump(exclude_defaults=True, exclude={"sizes"}):
            yield self.but(**{name: SketchFields.model_fields[name].default})
        for name, least in (("areas", 1), ("options", 2), ("history", 0)):
            if (count := getattr(self, name)) > least:
                yield self.but(**{name: count - 1})
        for name in ("sizes", "covariates"):
            if len(items := getattr(self, name)) > 1:
                for i in range(len(items)):
                    yield self.but(**{name: items[:i] + items[i + 1 :]})
        if self.weights in ("wide", "extreme"):
            yield self.but(weights="mild")
        for most in (1, 2, 5, 20, 200):
            if most < max(self.sizes, default=0):
                yield self.but(sizes=[min(n, most) for n in self.sizes])

    def __repr__(self) -> str:
        unusual = self.model_dump(exclude_defaults=True)
        return f"Sketch({', '.join(f'{name}={value!r}' for name, value in unusual.items())})"

    __str__ = __repr__
