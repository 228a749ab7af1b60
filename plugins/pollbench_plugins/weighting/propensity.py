"""Weighting by the chance of responding (Chen, Li and Wu, 2020), and perhaps modelling the vote.

The propensity π = logit⁻¹(xᵀθ) solves Σ x = Σ d·π·x, where the first sum is over the poll and the
second over the population. Its counts d may be on any scale, so the poll is taken for a vanishing
part of it. Then π is proportional to exp(xᵀθ), and d·π is the population raked to the poll.
"""

from dataclasses import dataclass
from typing import Literal, Self

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from pollbench import (
    Answer,
    AreaEstimator,
    AreaTask,
    DesignMatrix,
    Estimate,
    Floats,
    NotApplicable,
    Reference,
    Sample,
    Sampling,
    Table,
    calibrate,
    least_se,
    normal_interval,
    reused,
)
from pollbench_plugins.weighting.fit import one_way, require_overlap
from pollbench_plugins.weighting.respondents import cell_sums

# The usual rule for a regression. With fewer, the residuals understate the se.
_PER_PARAMETER = 10
# A propensity this far below the mean is on its way to zero.
_LEAST_PROPENSITY = 1e-6


@dataclass(frozen=True)
class Design:
    """The poll's cells and the population's, as rows of `x` and `reference`.

    The columns are orthonormal in the population. `place` is each interview's cell. `base`,
    `weights` and `counts` each sum to 1, and the `propensity` of the population's cells averages 1.
    """

    x: Floats
    place: NDArray[np.intp]
    base: Floats
    weights: Floats
    reference: Floats
    counts: Floats
    propensity: Floats

    @classmethod
    def of(cls, sample: Sample, frame: Table) -> "Design":
        """The fitted propensity, which another estimator may have fitted already, or a refusal."""
        base = sample.base_weights()
        if not frame.covariates:
            raise NotApplicable("needs a covariate")
        _require_respondents(frame, int(np.count_nonzero(base * sample.votes.sum(axis=1))))
        interviews = sample.interviews.select(variable.name for variable in frame.covariates)
        return reused(cls._fitted, interviews, base, frame.select([*interviews.variables, "count"]))

    @classmethod
    def _fitted(cls, interviews: Table, base: Floats, frame: Table) -> Self:
        base, counts = base / base.sum(), frame["count"] / frame["count"].sum()
        cells, place = interviews.distinct(list(interviews.variables))
        totals = np.bincount(place, base).astype(float)
        matrix = DesignMatrix(cells, totals)
        terms, known = matrix.terms, matrix.known
        propensity = _propensity(frame, totals @ terms) / counts

        everybody = frame.indicators()
        centre, axes = _axes(everybody, counts)
        centred = (everybody - centre) @ axes
        slopes = axes @ ((counts * np.log(propensity)) @ centred)
        weights = base * _factors(cells, (terms - centre) * slopes, known, totals)[place]
        x, reference = _with_intercept((terms - centre) @ axes), _with_intercept(centred)
        return cls(x, place, base, weights / weights.sum(), reference, counts, propensity)


@dataclass(frozen=True)
class Outcome:
    """A model's chance of each vote, in the poll's cells and in the population's.

    `pull` is how far the estimate moves through the model, per unit of a cell's residual.
    """

    fitted: Floats
    predicted: Floats
    pull: Floats

    @classmethod
    def none(cls, design: Design, options: int) -> Self:
        """A chance of 0 for everybody, which leaves the whole estimate to the weights."""
        rows = (design.x, design.reference, design.x)
        return cls(*(np.zeros((len(cells), options)) for cells in rows))


class PropensityWeighting(AreaEstimator):
    """The latest poll, with each respondent weighted by the inverse of the chance of responding."""

    uses_population = True
    reports_groups = True
    uses_base_weights = True
    claims = (
        "leaves-representative-poll",
        "narrows-with-n",
        "absent-gets-zero",
        "doubts-unanimous-poll",
        "removes-bias",
        "covers-under-selection",
    )
    missing: Literal["keep", "drop"] = "keep"
    population_error: bool = True

    def outcome(self, design: Design, votes: Floats) -> Outcome | None:
        """A model of the vote, if there is one. The weights then correct only its residuals."""
        return None

    def estimate_area(self, task: AreaTask, rng: Generator) -> Estimate:
        source = Reference.of(task.population, self.population_error)
        sample = Sample.of(task, complete=self.missing == "drop")
        design = Design.of(sample, source.cells)
        answer = _answer(sample, design, self.outcome(design, sample.votes), source)
        return Estimate.from_answer(answer, task)


def _with_intercept(columns: Floats) -> Floats:
    return np.concatenate([np.ones((len(columns), 1)), columns], axis=1)


def _require_respondents(frame: Table, respondents: int) -> None:
    levels = (len(frame.present(v.name)) if v.levels else 2 for v in frame.covariates)
    parameters = 1 + sum(count - 1 for count in levels)
    if respondents < _PER_PARAMETER * parameters:
        raise NotApplicable(
            f"needs {_PER_PARAMETER} respondents for each of its {parameters} parameters"
        )


def _propensity(frame: Table, means: Floats) -> Floats:
    """The part of the poll that each of the population's cells is expected to supply."""
    raked = calibrate(frame, one_way(frame.covariates, means))
    if not raked.overlaps():
        require_overlap(raked.stray(), raked.empty())
    if missed := raked.missed():
        raise NotApplicable(f"no chances of responding give the poll's {', '.join(missed)}")
    if (raked.shares < _LEAST_PROPENSITY * frame["count"] / frame["count"].sum()).any():
        raise NotApplicable("part of the population has next to no chance of responding")
    return raked.shares


def _axes(terms: Floats, counts: Floats) -> tuple[Floats, Floats]:
    """The terms' mean, and the combinations of them that are uncorrelated, with a variance of 1."""
    centre = counts @ terms
    # In units of their ranges, so that no number's scale hides another term.
    ranges = np.ptp(terms, axis=0)
    scale = np.divide(1, ranges, out=np.zeros(len(ranges)), where=ranges > 0)
    scaled = (terms - centre) * scale
    values, vectors = np.linalg.eigh((scaled.T * counts) @ scaled)
    varies = values > 1e-12
    return centre, scale[:, None] * vectors[:, varies] / np.sqrt(values[varies])


def _factors(cells: Table, effects: Floats, known: NDArray[np.bool_], totals: Floats) -> Floats:
    """Each cell's 1/π. A blank gets the mean factor of those who answered."""
    starts = np.cumsum([0, *(len(v.terms) for v in cells.covariates)])[:-1]
    factors, known = np.exp(-np.add.reduceat(effects, starts, axis=1)), known[:, starts]
    means = totals @ (factors * known) / (totals @ known)
    return np.asarray(np.where(known, factors, means).prod(axis=1))


def _answer(sample: Sample, design: Design, model: Outcome | None, source: Reference) -> Answer:
    """The shares, with the sandwich variance of both fits, which holds if either is wrong."""
    place, weights = design.place, design.weights
    outcome = model or Outcome.none(design, sample.votes.shape[1])
    residuals = sample.votes - outcome.fitted[place]
    correction = weights @ residuals
    # A model's correction can take a rare option below zero.
    votes = (design.counts @ outcome.predicted + correction).clip(0)
    shares = votes / votes.sum()
    # The shares are a ratio of totals, and a change in those times this is its linear part.
    linear = (np.eye(len(shares)) - shares) / votes.sum()

    # How the totals move with the poll's mean of x, by way of the propensity.
    information = (design.reference.T * design.counts * design.propensity) @ design.reference
    sums = cell_sums(place, weights, residuals - correction)
    slopes = np.linalg.solve(information, design.x.T @ sums)
    through_fits = residuals * outcome.pull[place] - (design.x @ slopes)[place]
    influence = weights[:, None] * (residuals - correction) + design.base[:, None] * through_fits
    sampling, counted = Sampling(sample.interviews), weights * sample.votes.sum(axis=1)
    covariance = sampling.covariance(influence @ linear)
    n, stretch = sampling.effective_n(counted, influence @ linear), sampling.stretch(counted > 0)
    se, source_se = np.maximum(np.sqrt(covariance.diagonal()), least_se(n)), None
    if not source.exact:
        moved = outcome.predicted + design.propensity[:, None] * (design.reference @ slopes)
        from_source = source.covariance_of_means(moved @ linear)
        source_se = np.sqrt(from_source.diagonal()) * sample.standing
        covariance, se = covariance + from_source, np.hypot(se, source_se)

    weights = weights * len(weights)
    extremes = {"min_weight": weights.min(), "max_weight": weights.max()}
    lower, upper = normal_interval(shares, se * stretch, n)
    return Answer(
        shares,
        lower.clip(0) * sample.standing,
        upper * sample.standing,
        se * sample.standing,
        # With a model, no weights give the shares.
        weights=None if model else sample.for_everybody(weights),
        diagnostics={**sample.counts, "effective_n": n, **extremes},
        turnout=min(votes.sum(), 1),
        source_se=source_se,
        covariance=covariance,
        stretch=stretch,
    )
