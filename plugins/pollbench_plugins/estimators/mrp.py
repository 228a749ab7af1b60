"""Assumes that within a cell respondents vote like everybody else, and that effects add up on
the logit scale, with each variable's levels, and the areas, drawn from a common distribution.
"""

from typing import Annotated

import numpy as np
from numpy.random import Generator
from pydantic import AfterValidator, Field, PositiveInt

from pollbench import Estimate, Estimator, Frame, NotApplicable, Stage, Task, Unanswered, Votes
from pollbench_plugins.models import Model
from pollbench_plugins.models.draws import FEWEST_DRAWS, draws_for
from pollbench_plugins.models.formula import parse
from pollbench_plugins.models.multilevel import as_formula, default_effects, fit_logit
from pollbench_plugins.models.threads import side_by_side

Formula = Annotated[str, AfterValidator(lambda text: parse(text) and text)]


class Mrp(Estimator):
    """Multilevel regression on all the polls' respondents, post-stratified to the population.

    `formula` serves every stage of the chain but those given their own by `turnout` and
    `third_party`. `apart` names a level of the nesting whose places each get their own model.
    `draws` is 2,000 by default, or fewer where the areas times the options pass 25,000.
    `population_error=false` takes the source as exact.
    """

    name = "mrp"
    uses_population = True
    reports_groups = True
    uses_base_weights = True
    claims = (
        "leaves-representative-poll",
        "narrows-with-n",
        "absent-gets-zero",
        "doubts-unanimous-poll",
        "removes-bias",
    )
    formula: Formula | None = None
    turnout: Formula | None = None
    third_party: Formula | None = None
    apart: str | None = None
    period_days: PositiveInt = 7
    draws: Annotated[int, Field(ge=FEWEST_DRAWS, le=100_000)] | None = None
    population_error: bool = True

    def estimate(self, task: Task, rng: Generator) -> Estimate:
        frame = Frame(task, self.period_days, self.population_error)
        diagnostics: dict[str, float | str] = {}
        if not self.formula:
            diagnostics["formula"] = as_formula(default_effects(frame))
        if self.apart is None:
            return frame.estimate(self._fit(frame, rng), diagnostics)
        votes = self._fit_apart(frame, self.apart, rng)
        if unplaced := frame.within(self.apart, -1).n:
            diagnostics[f"votes_in_no_{self.apart}"] = unplaced
        return frame.estimate(votes, diagnostics)

    def _fit(self, frame: Frame, rng: Generator) -> dict[str, Votes]:
        usual = parse(self.formula) if self.formula else default_effects(frame)
        draws = self.draws or draws_for(len(frame.task.areas), len(frame.task.options))

        def fit(stage: Stage) -> Model:
            special = {"turnout": self.turnout, "third_party": self.third_party}.get(stage.kind)
            effects = parse(special) if special else usual
            return fit_logit(effects, stage, frame.cells, draws, rng)

        return frame.votes(fit, draws, rng)

    def _fit_apart(self, frame: Frame, level: str, rng: Generator) -> dict[str, Votes | Unanswered]:
        task = frame.task
        if level not in task.nesting or frame.national:
            known = "" if frame.national else ", ".join(task.nesting)
            raise NotApplicable(f"the areas are not nested in {level}, but in {known or 'nothing'}")

        def fit(code: int, stream: Generator) -> dict[str, Votes | Unanswered]:
            part = frame.within(level, code)
            if part.n >= 2:
                return dict(self._fit(part, stream))
            place = frame.cells.variables[level].levels[code]
            reason = Unanswered("skipped", f"{place} has too few respondents to be fitted apart")
            return {area: reason for area, wider in task.nesting[level].items() if wider == place}

        parts = side_by_side(fit, np.unique(frame.cells[level]).tolist(), rng)
        return {area: draws for part in parts for area, draws in part.items()}
