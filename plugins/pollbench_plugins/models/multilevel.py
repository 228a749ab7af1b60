"""A stage of the chain as a multilevel logit."""

from collections.abc import Mapping

import numpy as np
from numpy.random import Generator

from pollbench import Frame, NotApplicable, Stage, Table
from pollbench_plugins.models import Model
from pollbench_plugins.models.design import Design
from pollbench_plugins.models.formula import Effect, Factor, quoted
from pollbench_plugins.models.posterior import sample_posterior
from pollbench_plugins.models.prediction import fitted

_MAX_NUMBERS = 200_000_000


def default_effects(frame: Frame) -> tuple[Effect, ...]:
    """Numbers and two-level covariates are fixed. Other covariates, places and time vary."""
    task, cells = frame.task, frame.polled

    def differs(name: str) -> bool:
        values = np.concatenate([table[name][table.known(name)] for table in (cells, frame.cells)])
        return bool(values.min() < values.max())

    numbers = [v.name for v in task.covariates if not v.levels]
    numbers += [name for name in task.predictors if name in cells and differs(name)]
    groups = [v.name for v in task.covariates if len(v.levels) > 2]
    groups += [name for name in (*task.nesting, "area") if name in cells and differs(name)]
    factors = [Factor(v.name) for v in task.covariates if len(v.levels) == 2]
    # Scaled by its tiny SD, the mark of a single area would have next to no prior.
    marks = {name for name, values in task.predictors.items() if _marks_one(values)}
    factors += [Factor(name) if name in marks else Factor(name, "scale") for name in numbers]
    factors += [Factor(Frame.PERIOD, "walk")] if np.ptp(cells[Frame.PERIOD]) else []
    return (
        Effect(frozenset()),
        *(Effect(frozenset({factor})) for factor in factors),
        *(Effect(frozenset(), frozenset({name})) for name in groups),
    )


def _marks_one(values: Mapping[str, float]) -> bool:
    return [value for value in values.values() if value] == [1]


def as_formula(effects: tuple[Effect, ...]) -> str:
    """The default effects as a formula, for users to start their own from."""
    parts = [f"(1|{quoted(name)})" for effect in effects for name in effect.group]
    fixed = [
        f"{factor.function}({quoted(factor.name)})" if factor.function else quoted(factor.name)
        for effect in effects
        for factor in effect.factors
    ]
    return " + ".join(fixed + parts) or "1"


def fit_logit(
    effects: tuple[Effect, ...], stage: Stage, frame: Table, draws: int, rng: Generator
) -> Model:
    """The posterior of a stage, ready to predict any cells of the frame."""
    design = Design(effects, stage.cells, frame)
    terms = design.terms(stage.cells)
    width = sum(term.size for term in terms)
    if width * draws > _MAX_NUMBERS:
        raise NotApplicable(f"{draws:,} draws of {width:,} coefficients are too many to hold")
    coefficients = sample_posterior(terms, stage.successes, stage.trials, draws, rng)
    return fitted(design, coefficients.astype(np.float32), frame)
