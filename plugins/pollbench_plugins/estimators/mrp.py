"""Assumes that within a cell respondents vote like everybody else, and that effects add up on
the logit scale, with each variable's levels, and the areas, drawn from a common distribution.
"""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
from numpy.random import Generator
from pydantic import Field
from scipy.special import expit

from pollbench import (
    Answer,
    Estimate,
    Estimator,
    Floats,
    NotApplicable,
    Poll,
    Table,
    Task,
    Unanswered,
    Variable,
)
from pollbench_plugins.multilevel import Design, sample_posterior
from pollbench_plugins.respondents import complete_respondents, vote_counts

_CHUNK_NUMBERS = 2_000_000


class Mrp(Estimator):
    """Multilevel regression on all the polls' respondents, post-stratified to the population."""

    name = "mrp"
    uses_population = True
    draws: Annotated[int, Field(ge=100, le=100_000)] = 2000

    def estimate(self, task: Task, rng: Generator) -> Estimate:
        frames = task.population.cells().by_area()
        if not task.polls:
            raise NotApplicable("there is no poll")
        respondents, _, diagnostics = complete_respondents(Poll.pool(task.polls))
        cells, counts = vote_counts(respondents, ["area", *(v.name for v in task.covariates)])
        formula = _Formula.default(task, cells, counts.sum(axis=1))
        design = formula.design(cells)

        # A chain of binary logits: the smallest option against the rest, and so on to the leaders.
        chain = np.argsort(counts.sum(axis=0), kind="stable")
        stages = [
            sample_posterior(
                design, counts[:, chain[i]], counts[:, chain[i:]].sum(axis=1), self.draws, rng
            )
            for i in range(len(chain) - 1)
        ]
        answers: dict[str, Answer | Unanswered] = {}
        for area in task.areas:
            if area in frames:
                draws = _post_stratify(formula, frames[area], stages)[:, np.argsort(chain)]
                answers[area] = Answer.from_draws(draws, diagnostics)
            else:
                answers[area] = Unanswered("skipped", f"the source has no population for {area}")
        return Estimate(tuple(task.options), answers)


@dataclass(frozen=True)
class _Formula:
    """Fixed effects for numbers, two-level covariates and area predictors; the rest vary."""

    areas: Variable
    predictors: Floats
    fixed: dict[str, tuple[float, float]]
    varying: list[Variable]

    @classmethod
    def default(cls, task: Task, cells: Table, sizes: Floats) -> "_Formula":
        polled = np.array(cells.variables["area"].levels)[np.unique(cells["area"])]
        areas = Variable("area", tuple(sorted({*task.areas, *polled.tolist()})))
        varying = [v for v in task.covariates if len(v.levels) > 2]
        varying += [areas] if len(areas.levels) > 1 else []
        # A code of 0 or 1 becomes ±0.5, so that neither level is the baseline.
        fixed = {v.name: (0.5, 1.0) for v in task.covariates if len(v.levels) == 2}
        fixed |= {v.name: _scale(cells[v.name], sizes) for v in task.covariates if not v.levels}
        predictors = np.zeros((len(areas.levels), len(task.predictors)))
        for column, (name, values) in zip(predictors.T, task.predictors.items(), strict=True):
            column[:] = [values.get(area, np.nan) for area in areas.levels]
            if not (known := np.isfinite(column)).all():
                raise NotApplicable(f"the predictor {name} lacks {areas.levels[known.argmin()]}")
            centre, spread = _scale(column, np.ones(len(column)))
            column[:] = (column - centre) / spread
        return cls(areas, predictors, fixed, varying)

    def design(self, cells: Table) -> Design:
        position = {area: code for code, area in enumerate(self.areas.levels)}
        area = np.array([position.get(a, -1) for a in cells.variables["area"].levels])[
            cells["area"]
        ]
        cells = cells.assign(self.areas, area)
        scaled = [(cells[name] - centre) / spread for name, (centre, spread) in self.fixed.items()]
        fixed = np.column_stack([np.ones(len(cells)), *scaled, self.predictors[area]])
        return Design(
            fixed, [cells[v.name] for v in self.varying], [len(v.levels) for v in self.varying]
        )


def _scale(values: Floats, weights: Floats) -> tuple[float, float]:
    """The mean and two SDs, which put a number on the scale of a two-level covariate."""
    centre = float(np.average(values, weights=weights))
    spread = 2 * float(np.sqrt(np.average((values - centre) ** 2, weights=weights)))
    return centre, spread if np.ptp(values) else 1.0


def _post_stratify(formula: _Formula, frame: Table, stages: list[Floats]) -> Floats:
    """Draws of one area's shares, in the order of the chain."""
    draws = stages[0].shape[1]
    totals = np.zeros((len(stages) + 1, draws))
    for rows in np.array_split(np.arange(len(frame)), 1 + len(frame) * draws // _CHUNK_NUMBERS):
        matrix = formula.design(frame.take(rows)).matrix()
        remaining = frame["count"][rows, None]
        for total, coefficients in zip(totals, stages, strict=False):
            chosen = remaining * expit(matrix @ coefficients)
            total += chosen.sum(axis=0)
            remaining = remaining - chosen
        totals[-1] += remaining.sum(axis=0)
    return np.asarray(totals.T / frame["count"].sum())
