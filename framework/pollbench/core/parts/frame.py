"""Post-stratification of a model that gives draws, over all of a task's areas at once."""

import copy
from collections.abc import Callable, Mapping
from datetime import date
from typing import ClassVar, Self

from numpy.random import Generator

from pollbench.core.answer import Answer, Diagnostics
from pollbench.core.errors import Unanswered
from pollbench.core.estimate import Estimate
from pollbench.core.nation import add_up_areas
from pollbench.core.parts.cells import PERIOD, model_cells
from pollbench.core.parts.chain import Chain, Model, Stage
from pollbench.core.parts.votes import Votes, area_draws
from pollbench.core.table import Floats, Table
from pollbench.core.task import Task


class Frame:
    """The population's `cells` and the `polled` ones, in the same columns.

    Those are `area`, the covariates, the nesting, the predictors and `period`. A `national` frame
    knows nothing of areas. `diagnostics` counts the interviews: any that lack a covariate are out.

    - `task`: all its polls are pooled.
    - `period_days`: the length of a period, counted back from the task's date. Default: just one.
    - `population_error`: whether draws carry the sampling error of a source that is a survey.
    """

    PERIOD: ClassVar[str] = PERIOD.name

    def __init__(
        self, task: Task, period_days: int | None = None, population_error: bool = False
    ) -> None:
        found = model_cells(task, period_days or date.max.toordinal(), population_error)
        self.task, self.cells, self._tally = task, found.frame, found.tally
        self.national, self.diagnostics = found.national, found.diagnostics

    @property
    def polled(self) -> Table:
        """The cells that have interviews."""
        return self._tally.cells

    @property
    def n(self) -> float:
        """The votes in the polled cells, after turnout, base weights and clusters."""
        return float(self._tally.votes.sum())

    def within(self, name: str, code: int) -> Self:
        """The part in which the column `name` has this `code`."""
        part = copy.copy(self)
        part.cells = self.cells.take(self.cells[name] == code)
        part._tally = self._tally.take(self.polled[name] == code)
        return part

    def votes(self, fit: Callable[[Stage], Model], draws: int, rng: Generator) -> dict[str, Votes]:
        """Each area's votes.

        - `fit`: called on each stage. It returns a function from a table of cells to their chances
          of success, shaped (cell, draw). If that has a `centre`, a function like it with one
          typical draw, then a very large frame needs the draws of only a sample of its cells.
        - `draws`: how many draws that function gives.
        - `rng`: it breaks ties between options, and redraws a source that is a survey.
        """
        chain = Chain(self._tally, fit, rng)
        return area_draws(chain, self.cells, len(self.task.options), draws, rng)

    def chances(self, fit: Callable[[Stage], Model], draws: int) -> Floats:
        """The mean chance that a member of each cell votes and names each option.

        `fit` and `draws` are as in `votes`.
        """
        return Chain(self._tally, fit).means(self.cells, len(self.task.options), draws)

    def estimate(
        self, votes: Mapping[str, Votes | Unanswered], diagnostics: Diagnostics | None = None
    ) -> Estimate:
        """The estimate from the areas' `votes`. Unless it has its own, the nation's are their sum.

        The `diagnostics` go after the frame's own.
        """
        task, diagnostics = self.task, {**self.diagnostics, **(diagnostics or {})}
        draws = {
            area: votes.get(area, Unanswered("skipped", f"the source has no population for {area}"))
            for area in task.areas
        } | self.unpredictable_areas(task)
        answers: dict[str, Answer | Unanswered] = {}
        turnout = {}
        for area, found in draws.items():
            if isinstance(found, Unanswered):
                answers[area] = found
            else:
                turnout[area] = found.redrawn.sum(axis=1)
                answers[area] = found.answer(diagnostics)
        if task.nation and task.nation in task.areas and task.nation not in votes:
            answers[task.nation] = add_up_areas(
                task, answers, joint=True, turnout=turnout, diagnostics=diagnostics
            )
        return Estimate(tuple(task.options), answers)

    @staticmethod
    def unpredictable_areas(task: Task) -> dict[str, Unanswered]:
        """The areas of a `task` that are contested by an option which stands in no polled area."""
        polled = [area for area in task.local_areas if area in task.polls_by_area]
        if not (task.absent and polled):
            return {}
        unknown = ~task.standing(polled).any(axis=0)
        return {
            area: Unanswered(
                "skipped", f"{task.options[row.argmax()]} stands in no area with a poll"
            )
            for area, standing in zip(
                task.local_areas, task.standing(task.local_areas), strict=True
            )
            if standing.sum() > 1 and (row := standing & unknown).any()
        }
