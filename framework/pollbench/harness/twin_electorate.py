"""The electorate of a twin urn: who lives where, how they vote and who answers a poll."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from scipy import sparse
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax

from pollbench.core.calibration import calibrate, even_joint, shift_to_result
from pollbench.core.election import Result
from pollbench.core.errors import NotApplicable
from pollbench.core.population import Population
from pollbench.core.table import COUNT, Floats, Ints, Table, Variable
from pollbench.core.task import Task

_PRIOR_SD = 2.5
_ROUNDS = 10


@dataclass(frozen=True)
class ResponseModel:
    """One poll's respondents in each area, and each cell's odds of being among them.

    The odds depend on the covariates alone. At these `sizes`, they give each area its respondents.
    """

    counts: Mapping[str, int]
    odds: Floats
    sizes: Mapping[str, float]


class TwinElectorate:
    """The source's cells, with vote chances that add up to the official result in each area."""

    def __init__(self, task: Task, truth: Result) -> None:
        population = task.population
        areas = [area for area in population.areas if area != task.nation] or population.areas
        self._national = areas[0] == task.nation
        parts = [_cells(population.in_area(area)) for area in areas]
        names, sizes = [*(v.name for v in task.covariates), "count"], [len(p) for p in parts]
        self._area = Variable("area", tuple(areas))
        cells = Table.concat([part.select(names) for part in parts])
        self.cells = cells.assign(self._area, np.repeat(np.arange(len(areas)), sizes))
        ends = np.cumsum(sizes).tolist()
        self.rows = {a: slice(e - n, e) for a, n, e in zip(areas, sizes, ends, strict=True)}
        self._shares = np.concatenate([part["count"] / part["count"].sum() for part in parts])

        polled = [self._inside(poll.respondents) for poll in task.polls if poll.has_respondents]
        votes = softmax(_additive_logit(Table.concat(polled), self.cells), axis=1)
        for area, rows in self.rows.items():
            votes[rows] = shift_to_result(votes[rows], self._shares[rows], np.array(truth[area]))
        self._votes = votes

    def _inside(self, respondents: Table) -> Table:
        """The complete respondents who live in the electorate's areas, with its area codes."""
        codes = {area: code for code, area in enumerate(self._area.levels)}
        area = respondents.lookup("area", codes, 0 if self._national else -1)
        return respondents.assign(self._area, area).take(respondents.complete() & (area >= 0))

    def response(self, respondents: Table) -> ResponseModel:
        """Odds that give a sample the real poll's margins, and its number in each area."""
        respondents = self._inside(respondents)
        if not len(respondents):
            return ResponseModel({}, np.ones(len(self.cells)), {})
        area, cells = self.cells["area"], self.cells
        counts = np.bincount(respondents["area"], minlength=len(self.rows))
        for variable in (v for v in self.cells.covariates if not v.levels):
            cells, respondents = _in_quarters(variable.name, cells, respondents)
        names = [variable.name for variable in cells.covariates]
        kinds, kind = cells.distinct(names)
        margins = [respondents.collapse([name]) for name in names]
        sizes = counts.astype(float)
        for _ in range(_ROUNDS if np.count_nonzero(counts) > 1 else 1):
            people = np.bincount(kind, self._shares * sizes[area])
            raked = calibrate(kinds.assign(COUNT, people), margins).shares
            odds = (raked / np.where(people > 0, people, 1))[kind]
            reach = np.bincount(area, self._shares * odds)
            if not reach[counts > 0].all():
                raise NotApplicable("the poll and the population have no cell in common")
            odds, sizes = odds / reach.max(), counts * reach.max() / np.where(reach > 0, reach, 1)
        polled = [(a, int(n), float(s)) for a, n, s in zip(self.rows, counts, sizes, strict=True)]
        return ResponseModel(
            {a: n for a, n, _ in polled if n}, odds, {a: size for a, n, size in polled if n}
        )

    def sample(self, response: ResponseModel, rng: Generator) -> tuple[Ints, Ints]:
        """The cell and the vote of each respondent of a new poll."""
        chances = (self._shares * response.odds)[:, None] * self._votes
        drawn = np.zeros(chances.shape, dtype=np.intp)
        for area, count in response.counts.items():
            local = chances[self.rows[area]]
            counts = rng.multinomial(count, local.ravel() / local.sum())
            drawn[self.rows[area]] = counts.reshape(local.shape)
        return np.divmod(np.repeat(np.arange(drawn.size), drawn.ravel()), drawn.shape[1])


def _cells(population: Population) -> Table:
    """One area's cells or, failing those, the most even joint table with its margins."""
    try:
        return population.cells()
    except NotApplicable:
        return even_joint(population.margins())


def _in_quarters(name: str, cells: Table, respondents: Table) -> tuple[Table, Table]:
    """Band a numeric covariate at the population's quartiles, so that it can be raked."""
    edges = np.quantile(
        cells[name], [0.25, 0.5, 0.75], weights=cells["count"], method="inverted_cdf"
    )
    edges = np.unique(edges[edges < cells[name].max()])
    bands = Variable(name, tuple(map(str, range(len(edges) + 1))))
    first, second = (t.assign(bands, np.searchsorted(edges, t[name])) for t in (cells, respondents))
    return first, second


def _additive_logit(respondents: Table, cells: Table) -> Floats:
    """The covariates' effect on each option in each cell, fitted beside the areas' intercepts."""
    options = len(respondents.variables["vote"].levels)
    if not len(respondents):
        return np.zeros((len(cells), options))
    kinds, place = respondents.distinct(["area", *(v.name for v in cells.covariates)])
    counts = np.zeros((options, len(kinds)))
    np.add.at(counts, (respondents["vote"], place), 1)
    everybody = cells.indicators()
    numeric = np.array([not v.levels for v in cells.covariates for _ in v.terms])
    centre, spread = everybody.mean(axis=0) * numeric, everybody.std(axis=0) * numeric
    spread[spread == 0] = 1
    terms = (kinds.indicators() - centre) / spread
    areas = sparse.csr_array((np.ones(len(kinds)), (np.arange(len(kinds)), kinds["area"])))
    design = sparse.csr_array(sparse.hstack([sparse.csr_array(terms), areas]))
    transposed, people = design.T, counts.sum(axis=0)

    def loss(flat: Floats) -> tuple[float, Floats]:
        # Held option by option, since NumPy is slow along an axis as short as the options.
        logits = np.ascontiguousarray((design @ flat.reshape(-1, options)).T)
        log_chances = log_softmax(logits, axis=0)
        residuals = people * np.exp(log_chances) - counts
        value = flat @ flat / (2 * _PRIOR_SD**2) - np.sum(counts * log_chances)
        return float(value), (transposed @ residuals.T).ravel() + flat / _PRIOR_SD**2

    fit = minimize(loss, np.zeros(design.shape[1] * options), jac=True, method="L-BFGS-B")
    return np.asarray((everybody - centre) / spread @ fit.x.reshape(-1, options)[: terms.shape[1]])
