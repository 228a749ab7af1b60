"""Weighting a poll to margins, which raking and post-stratification share."""

import math
from abc import abstractmethod
from collections.abc import Mapping, Sequence
from contextlib import suppress
from copy import copy
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Annotated

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from pydantic import Field

from pollbench import (
    Answer,
    AreaEstimator,
    AreaTask,
    Estimate,
    Floats,
    NotApplicable,
    Population,
    Records,
    Reference,
    Sample,
    Table,
    Task,
    Unanswered,
    Variable,
    Weights,
    reused,
)
from pollbench_plugins.weighting.fit import UNBOUNDED, Bounds, Fit, fit
from pollbench_plugins.weighting.merging import Merger

# A margin cannot be of the reserved `area`, so the areas go by this name.
_AREAS = "the areas"
_UNUSED = np.random.default_rng(0)


@dataclass(frozen=True)
class _Stratum:
    """A part of the population that is raked on its own, and its share of the whole.

    `survey` is where the margins come from, if their sampling error is to be carried. Levels
    with fewer respondents than `fewest` are merged.
    """

    margins: Sequence[Table]
    survey: Reference | None
    from_poll: Mapping[str, str]
    share: float = 1
    fewest: int = 0


class Weighting(AreaEstimator):
    """The latest poll, weighted to some margins. The bounds are on weights that average 1."""

    uses_population = True
    reports_groups = True
    uses_base_weights = True
    min_weight: Annotated[float, Field(ge=0, le=1)] | None = None
    max_weight: Annotated[float, Field(ge=1, allow_inf_nan=False)] | None = None
    population_error: bool = True

    @property
    def claims(self) -> tuple[str, ...]:  # type: ignore[override]
        """Bounded weights may be too weak for strong selection, and then it refuses."""
        return (
            "meets-margins",
            "leaves-representative-poll",
            "narrows-with-n",
            "absent-gets-zero",
            "doubts-unanimous-poll",
            *(("removes-bias", "covers-under-selection") if self._bounds == UNBOUNDED else ()),
        )

    @abstractmethod
    def margins(self, population: Population) -> Sequence[Table]:
        """The tables that the weights must meet."""

    @property
    def needs_complete_rows(self) -> bool:
        """Whether those who lack a covariate are left out."""
        return True

    @property
    def fewest_in_a_level(self) -> int:
        """Levels with fewer respondents than this are merged."""
        return 0

    def estimate(self, task: Task, rng: Generator) -> Estimate:
        steps = "estimate_area", "estimate_nation"
        if any(getattr(type(self), step) is not getattr(Weighting, step) for step in steps):
            return super().estimate(task, rng)
        # Weights draw nothing and see no history, so entries that wrap them can share them.
        bare = replace(task, polls=[replace(poll) for poll in task.polls], history=())
        return reused(_estimate, self, bare, keep=8, copied=_copied)

    def estimate_area(self, task: AreaTask, rng: Generator) -> Estimate:
        stratum, sample = self._stratum(task.population), Sample.of(task, self.needs_complete_rows)
        return Estimate.from_answer(_weighted([stratum], sample, self._bounds), task)

    def estimate_nation(self, task: Task, local: Mapping[str, Answer | Unanswered]) -> Answer:
        """Each area on its own margins or, if one is too thin, all on the sum of theirs."""
        whole = task.in_area(task.nation or "")
        sample = Sample.of(whole, self.needs_complete_rows)
        table = sample.interviews
        codes, place = np.unique(table["area"], return_inverse=True)
        areas = Variable(_AREAS, tuple(table.variables["area"].levels[code] for code in codes))
        sample = replace(sample, interviews=table.assign(areas, place))
        sizes = np.array([task.sizes[area] for area in areas.levels])
        if len(sizes) == len(task.sizes):
            with suppress(NotApplicable):
                strata = [
                    replace(self._stratum(task.population_of(area)), share=share)
                    for area, share in zip(areas.levels, sizes / sizes.sum(), strict=True)
                ]
                return _weighted(strata, sample, self._bounds)
        summed = self._stratum(whole.population)
        by_area = Table({areas: np.arange(len(sizes)), Variable("count"): sizes})
        if survey := summed.survey:
            # The sizes are fixed, so any one area will do for every record.
            cells = survey.cells.assign(areas, np.zeros(len(survey.cells), np.intp))
            survey = replace(survey, cells=cells)
        summed = replace(summed, margins=[*summed.margins, by_area], survey=survey)
        return _weighted([summed], sample, self._bounds)

    @property
    def _bounds(self) -> Bounds:
        return self.min_weight or 0, self.max_weight or math.inf

    def _stratum(self, population: Population) -> _Stratum:
        margins = self.margins(population)
        for name, areas in population.from_poll_in.items():
            if areas.issuperset(population.areas):
                margins = _without(margins, name)
        sampled = self.population_error and isinstance(population, Records)
        survey = Reference.of(population) if sampled else None
        return _Stratum(margins, survey, dict(population.from_poll), fewest=self.fewest_in_a_level)


def _without(margins: Sequence[Table], name: str) -> Sequence[Table]:
    """The margins with no target for a variable, unless it is their only one."""
    rest = [(m, [v.name for v in m.covariates if v.name != name]) for m in margins]
    return [margin.collapse(["area", *names]) for margin, names in rest if names] or margins


def _estimate(estimator: Weighting, task: Task) -> Estimate:
    return AreaEstimator.estimate(estimator, task, _UNUSED)


def _copied(estimate: Estimate) -> Estimate:
    """A copy, so that no edit of it reaches another entry."""
    answers = dict(estimate.answers)
    for area, answer in answers.items():
        if isinstance(answer, Answer):
            answers[area] = copied = copy(answer)
            # `replace` would check the figures again.
            vars(copied).update(weights=copy(answer.weights), weighting=copy(answer.weighting))
    return replace(estimate, answers=answers)


def _weighted(strata: Sequence[_Stratum], sample: Sample, bounds: Bounds) -> Answer:
    """Weight the whole sample, and take the shares among its votes. Several strata are areas."""
    base = sample.base_weights()
    # Areas first, so that each one's cells are together.
    names = sorted((v.name for v in sample.interviews.covariates), key=lambda name: name != _AREAS)
    if bounds != UNBOUNDED:
        # A bound can bite on some of a cell's base weights and not on others.
        names.append("base_weight")
    cells, place = sample.interviews.assign(Variable("base_weight"), base).distinct(names)
    totals = np.bincount(place, base).astype(float)
    cells, even = cells.assign(Variable("count"), totals), np.bincount(place) / len(place)
    starts = np.searchsorted(cells[_AREAS], range(len(strata))) if len(strata) > 1 else [0]
    parts, merged, respondents = [], [], np.bincount(place, base > 0).astype(float)
    for stratum, ends in zip(strata, pairwise([*starts, len(cells)]), strict=True):
        rows = slice(*ends)
        part = cells.take(rows)
        if stratum.fewest:
            merger = Merger.of(part, respondents[rows], stratum.margins, stratum.fewest)
            where = f" in {', '.join(part.present(_AREAS))}" if len(strata) > 1 else ""
            merged += [change + where for change in merger.changes]
            part, stratum = merger.applied_to(part), _merged(stratum, merger)
        fitted = fit(part, stratum.margins, even[rows] / stratum.share, bounds, stratum.from_poll)
        parts.append((stratum, rows, fitted))
    raked = np.concatenate([stratum.share * fitted.raked.shares for stratum, _, fitted in parts])
    weights = base * (len(base) * raked / np.where(totals > 0, totals, np.inf))[place]
    # Rounding can leave a weight a hair past its bound.
    weights = weights.clip(*bounds) * (base > 0)

    notes = {}
    if any(fitted.complete_only for *_, fitted in parts):
        notes["margins_met_among"] = "complete rows"
    if merged:
        notes["merged"] = "; ".join(merged)
    return sample.answer(_Raked(sample, weights, base, place, parts), diagnostics=notes)


class _Raked(Weights):
    """Weights that meet margins. `place` is each interview's cell, and each part has some cells."""

    def __init__(
        self,
        sample: Sample,
        weights: Floats,
        base: Floats,
        place: NDArray[np.intp],
        parts: Sequence[tuple[_Stratum, slice, Fit]],
    ) -> None:
        super().__init__(sample.everybody, sample.for_everybody(weights), sample.voting)
        self.base, self.place, self._parts = base, place, parts
        totals = np.bincount(place, base).astype(float)
        self._regressions = [(rows, fit.known.regression(totals[rows])) for _, rows, fit in parts]
        self.leverages = base * np.concatenate([r.leverage() for _, r in self._regressions])[place]
        self.exact = not any(stratum.survey for stratum, *_ in parts)

    def fit(self, sums: Floats) -> Floats:
        fits = [regression.fitted(sums[cells]) for cells, regression in self._regressions]
        return np.concatenate(fits) if fits[1:] else fits[0]

    def from_source(self, sums: Floats) -> Floats:
        # Under the final weights, the fit is how the shares move when the margins do.
        covariance = np.zeros((sums.shape[1],) * 2)
        for stratum, cells, fitted in self._parts:
            if survey := stratum.survey:
                shares = stratum.share * fitted.raked.shares
                moved = stratum.share * fitted.raked.predict(shares, sums[cells], survey.cells)
                covariance += survey.covariance_of_means(moved)
        return covariance


def _merged(stratum: _Stratum, merger: Merger) -> _Stratum:
    margins = [margin for margin in map(merger.applied_to, stratum.margins) if margin.covariates]
    survey = stratum.survey and replace(
        stratum.survey, cells=merger.applied_to(stratum.survey.cells)
    )
    return replace(stratum, margins=margins, survey=survey)
