"""Twin urns: a real case made again in a world where selection is ignorable."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator
from scipy import sparse
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax

from pollbench.calibration import calibrate
from pollbench.case import Case
from pollbench.errors import NotApplicable
from pollbench.poll import WEIGHTS, Poll
from pollbench.population import Cells, Moments, Population, Records
from pollbench.table import COUNT, Floats, Table, Variable
from pollbench.task import Task

_PRIOR_SD = 2.5
_MAX_CELLS = 100_000


@dataclass(frozen=True)
class _Electorate:
    """One area's cells, and the chance that a member of each votes for each option."""

    cells: Table
    votes: Floats


@dataclass(frozen=True)
class _Sample:
    """How one poll reaches one area: its size, and each cell's chance of being drawn."""

    electorate: _Electorate
    size: int
    chances: Floats


class Twin:
    """The twin of a case, for one source and covariate set or, with `sourced` false, for none."""

    def __init__(self, case: Case, task: Task, sourced: bool) -> None:
        self.case, self._task, self._truth = case, task, case.truth
        self._population = task.population if sourced else None
        self._samples: dict[int, list[_Sample]] = {}
        if self._population is None:
            return
        cells = {a: _cells(self._population.in_area(a)) for a in self._population.areas}
        if isinstance(self._population, Moments):
            joint = Table.concat(list(cells.values()))
            self._population = Cells(joint, election=self._population.election)
        slopes = _additive_logit(task)
        electorates = {
            area: _Electorate(own, _shifted(own, own.indicators() @ slopes, case.truth[area]))
            for area, own in cells.items()
        }
        for index, poll in enumerate(task.polls):
            if poll.has_respondents:
                parts = poll.respondents.take(poll.respondents.complete()).by_area()
                self._samples[index] = [
                    _Sample(electorates[area], len(part), _response(cells[area], part))
                    for area, part in parts.items()
                    if area in electorates
                ]

    def draw(self, rng: Generator) -> Task:
        """The task with new polls of the real sizes and dates, and a new survey for its source."""
        polls = [
            self._from_cells(poll, self._samples[index], rng)
            if index in self._samples
            else self._at_result(poll, rng)
            for index, poll in enumerate(self._task.polls)
        ]
        population = self._population
        if isinstance(population, Records):
            population = population.resampled(rng)
        return replace(self._task, polls=[poll for poll in polls if poll], _population=population)

    def _at_result(self, poll: Poll, rng: Generator) -> Poll | None:
        """Binomial draws at the official result. Respondents keep their published weights."""
        if not poll.has_respondents:
            if poll.area not in self._truth:
                return None
            counts = rng.multinomial(max(round(poll.n), 1), _exact(self._truth[poll.area]))
            return replace(poll, _counts=tuple(counts.astype(float).tolist()))
        parts = [
            part.assign(
                part.variables["vote"],
                rng.choice(len(poll.options), len(part), p=_exact(self._truth[area])),
            )
            for area, part in poll.respondents.by_area().items()
            if area in self._truth
        ]
        return poll.with_interviews(Table.concat(parts)) if parts else None

    def _from_cells(self, poll: Poll, samples: Sequence[_Sample], rng: Generator) -> Poll | None:
        parts = []
        for sample in samples:
            cells, votes = sample.electorate.cells, sample.electorate.votes
            counts = rng.multinomial(sample.size, (sample.chances[:, None] * votes).ravel())
            cell, vote = np.divmod(np.repeat(np.arange(counts.size), counts), len(poll.options))
            part = cells.take(cell).assign(Variable("vote", poll.options), vote)
            if "weight" in poll.respondents:
                inverse_odds = part["count"] / cells["count"].sum() / sample.chances[cell]
                part = part.assign(WEIGHTS[0], inverse_odds)
            parts.append(part.select(name for name in part.variables if name != "count"))
        return poll.with_interviews(Table.concat(parts)) if parts else None


def _exact(shares: Sequence[float]) -> Floats:
    return np.divide(shares, sum(shares))


def _cells(population: Population) -> Table:
    """One area's cells or, failing those, the most even joint table with its margins."""
    try:
        return population.cells()
    except NotApplicable:
        margins = population.margins()
    shape = [len(variable.levels) for variable in population.variables]
    if (size := math.prod(shape)) > _MAX_CELLS:
        raise NotApplicable(f"the margins imply over {_MAX_CELLS:,} cells")
    codes = dict(zip(population.variables, np.indices(shape).reshape(len(shape), -1), strict=True))
    area = {Variable("area", population.areas): np.zeros(size, dtype=np.intp)}
    grid = Table({**area, **codes, COUNT: np.ones(size)})
    shares = calibrate(grid, margins).shares
    return grid.assign(COUNT, shares).take(shares > 0)


def _additive_logit(task: Task) -> Floats:
    """Each covariate term's effect on each option, fitted beside an intercept for each area."""
    respondents = Table.concat([poll.respondents for poll in task.polls if poll.has_respondents])
    respondents = respondents.take(respondents.complete())
    cells, place = respondents.distinct(["area", *(v.name for v in task.covariates)])
    counts = np.zeros((len(cells), len(task.options)))
    np.add.at(counts, (place, respondents["vote"]), 1)
    terms = cells.indicators()
    areas = sparse.csr_array((np.ones(len(cells)), (np.arange(len(cells)), cells["area"])))
    design = sparse.csr_array(sparse.hstack([sparse.csr_array(terms), areas]))

    def loss(flat: Floats) -> tuple[float, Floats]:
        effects = flat.reshape(-1, counts.shape[1])
        log_chances = log_softmax(np.asarray(design @ effects), axis=1)
        residuals = counts.sum(axis=1, keepdims=True) * np.exp(log_chances) - counts
        value = flat @ flat / (2 * _PRIOR_SD**2) - np.sum(counts * log_chances)
        return float(value), (design.T @ residuals).ravel() + flat / _PRIOR_SD**2

    fit = minimize(loss, np.zeros(design.shape[1] * counts.shape[1]), jac=True, method="L-BFGS-B")
    return fit.x.reshape(-1, counts.shape[1])[: terms.shape[1]]


def _shifted(cells: Table, logits: Floats, truth: Sequence[float]) -> Floats:
    """Vote chances by cell, moved on the logit scale until they add up to the official result."""
    votes: Floats = softmax(logits, axis=1)
    target, shares = _exact(truth), cells["count"] / cells["count"].sum()
    for _ in range(10_000):
        if np.abs((reached := shares @ votes) - target).max() < 1e-10:
            break
        votes *= target / np.maximum(reached, 1e-300)
        votes /= votes.sum(axis=1, keepdims=True)
    return votes


def _response(cells: Table, respondents: Table) -> Floats:
    """Each cell's share of a sample that has the real poll's margins."""
    margins = [respondents.collapse([v.name]) for v in respondents.covariates if v.levels]
    shares = calibrate(cells, margins).shares if margins else cells["count"]
    if not shares.any():
        raise NotApplicable("the poll and the population have no cell in common")
    return np.asarray(shares / shares.sum())
