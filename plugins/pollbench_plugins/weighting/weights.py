"""Weighting a poll to margins, which raking and post-stratification share."""

import math
from abc import abstractmethod
from collections.abc import Iterator, Sequence
from typing import Annotated

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from pydantic import Field

from pollbench import (
    Answer,
    AreaEstimator,
    AreaTask,
    Calibration,
    Estimate,
    Floats,
    NotApplicable,
    Population,
    Table,
    Variable,
    calibrate,
    wilson,
)
from pollbench_plugins.weighting.respondents import (
    briefly,
    effective_n,
    for_every_interview,
    least_se,
    linearised_se,
    normal_interval,
    weight_diagnostics,
)
from pollbench_plugins.weighting.sample import Sample
from pollbench_plugins.weighting.source_error import Survey

# Up to this mean leverage the se is the textbook one, which is then short by a twentieth at most.
_HARMLESS_LEVERAGE = 0.1
_Bounds = tuple[float, float]
_UNBOUNDED = (0.0, math.inf)


class Weighting(AreaEstimator):
    """The latest poll, weighted to some margins. The bounds are on weights that average 1."""

    uses_population = True
    claims = (
        "meets-margins",
        "leaves-representative-poll",
        "narrows-with-n",
        "absent-gets-zero",
        "doubts-unanimous-poll",
    )
    min_weight: Annotated[float, Field(ge=0, le=1)] | None = None
    max_weight: Annotated[float, Field(ge=1, allow_inf_nan=False)] | None = None
    population_error: bool = True

    @abstractmethod
    def margins(self, population: Population) -> Sequence[Table]:
        """The tables that the weights must meet."""

    def estimate_area(self, task: AreaTask, rng: Generator) -> Estimate:
        margins, sample = self.margins(task.population), Sample.of(task)
        survey = Survey.of(task.population) if self.population_error else None
        bounds = (self.min_weight or 0, self.max_weight or math.inf)
        return Estimate.from_answer(weight_to(margins, sample, survey, bounds), task)


def weight_to(
    margins: Sequence[Table],
    sample: Sample,
    survey: Survey | None = None,
    bounds: _Bounds = _UNBOUNDED,
) -> Answer:
    """Weight the whole sample to the margins, and take the shares among its votes.

    `survey` is where the margins come from, if their sampling error is to be carried.
    """
    base = _base_weights(sample)
    names = [variable.name for variable in sample.interviews.covariates]
    if bounds != _UNBOUNDED:
        # A bound can bite on some of a cell's base weights and not on others.
        names.append("base_weight")
    cells, place = sample.interviews.assign(Variable("base_weight"), base).distinct(names)
    totals = np.bincount(place, base).astype(float)
    even = np.bincount(place) / len(place)
    raked = _raked(cells.assign(Variable("count"), totals), margins, even, bounds)
    weights = base * (len(base) * raked.shares / np.where(totals > 0, totals, np.inf))[place]
    # Rounding can leave a weight a hair past its bound.
    weights = weights.clip(*bounds) * (base > 0)

    votes = weights @ sample.votes
    shares = votes / votes.sum()
    # The shares are a ratio of two weighted totals, and a vote times this is its linear part.
    linear = (np.eye(len(shares)) - shares) * (weights.sum() / votes.sum())
    fitted, unit_leverage = raked.regression(totals, _sums(place, base, sample.votes) @ linear)
    # Option by option, so that a large poll's residuals are never held all at once.
    residuals = (
        sample.votes @ own - fit[place] for own, fit in zip(linear.T, fitted.T, strict=True)
    )
    se = np.concatenate([linearised_se(weights, own[:, None]) for own in residuals])
    n, leverage = _among_voters(weights * sample.votes.sum(axis=1), base * unit_leverage[place])
    spread = shares * (1 - shares).clip(0)
    # Two cells of 20 respondents sit exactly on the limit, where rounding must not decide.
    if scarce := leverage > _HARMLESS_LEVERAGE + 1e-9:
        # Residuals miss this part of the variance, so it gets no credit for the calibration.
        se = np.sqrt(se**2 + leverage * spread / n)
    se = np.maximum(se, least_se(n))
    if survey:
        # Under the final weights, the fit is how the shares move when the margins do.
        sums = _sums(place, weights, sample.votes) @ linear / len(base)
        moved = raked.predict(raked.shares, sums, survey.cells)
        se = np.sqrt(se**2 + survey.variance_of_mean(moved))
    lower, upper = normal_interval(shares, se, n)
    if scarce:
        # So few respondents are far from normal, and an extreme share understates its own se.
        low, high = wilson(shares.clip(0, 1), np.maximum(n, spread / se**2))
        lower, upper = np.minimum(lower, low), np.maximum(upper, high)

    return Answer(
        shares,
        lower.clip(0) * sample.standing,
        upper * sample.standing,
        se * sample.standing,
        weights=for_every_interview(weights, sample.kept),
        diagnostics=sample.counts | weight_diagnostics(weights, n),
    )


def _among_voters(weights: Floats, leverages: Floats) -> tuple[float, float]:
    """The effective n, and the mean leverage by each respondent's part in the variance."""
    return effective_n(weights), float(leverages * weights @ weights / (weights @ weights))


def _base_weights(sample: Sample) -> Floats:
    base = sample.membership
    if "base_weight" in sample.interviews:
        base = base * sample.interviews["base_weight"]
    if np.count_nonzero(base * sample.votes.sum(axis=1)) < 2:
        raise NotApplicable("needs two or more respondents with a base weight")
    return base


def _raked(cells: Table, margins: Sequence[Table], even: Floats, bounds: _Bounds) -> Calibration:
    """The cells raked to every margin, or a refusal. `even` is their shares at weights of 1."""
    raked = _within(cells, margins, even, bounds)
    for problem, found in (
        ("no respondent has", raked.empty()),
        ("nobody in the population has", raked.stray()),
    ):
        if total := sum(map(len, found)):
            labels = (name for table in found for name in _names(table))
            raise NotApplicable(f"{problem} {briefly(labels, total)}")
    if not raked.missed():
        return raked
    raise NotApplicable(_conflict(cells, margins, even, bounds))


def _within(cells: Table, margins: Sequence[Table], even: Floats, bounds: _Bounds) -> Calibration:
    limits = None if bounds == _UNBOUNDED else (even * bounds[0], even * bounds[1])
    return calibrate(cells, margins, limits)


def _conflict(cells: Table, margins: Sequence[Table], even: Floats, bounds: _Bounds) -> str:
    """Why the margins cannot be met, naming no bound or margin that is not at fault."""
    if bounds != _UNBOUNDED and calibrate(cells, margins).missed():
        bounds = _UNBOUNDED
    # A failed fit can miss other margins too, so drop each one that the conflict survives.
    conflict = list(margins)
    for margin in reversed(margins):
        others = [other for other in conflict if other is not margin]
        if others and _within(cells, others, even, bounds).missed():
            conflict = others
    given = zip(("min_weight", "max_weight"), bounds, _UNBOUNDED, strict=True)
    within = " and ".join(f"{name}={bound:g}" for name, bound, none in given if bound != none)
    which = "these margins together" if len(conflict) > 1 else "this margin"
    names = ", ".join(" × ".join(v.name for v in margin.covariates) for margin in conflict)
    return f"no weights {f'with {within} ' if within else ''}can meet {which}: {names}"


def _names(categories: Table) -> Iterator[str]:
    for row in range(len(categories)):
        yield ", ".join(v.terms[categories[v.name][row]] for v in categories.covariates)


def _sums(place: NDArray[np.intp], weights: Floats, values: Floats) -> Floats:
    """Each cell's weighted total of each column."""
    return np.column_stack([np.bincount(place, weights * column) for column in values.T])
