"""The electorate behind a sketch, and the polls, history and population drawn from it."""

from dataclasses import replace
from datetime import date, timedelta
from functools import cached_property

import numpy as np
from numpy.random import Generator

from pollbench.core.election import PAST_VOTE, Election
from pollbench.core.moments import Moments
from pollbench.core.poll import NOT_VOTING, TURNOUT, UNDECIDED, WEIGHTS, Poll
from pollbench.core.population import Cells, Margins, Population, Records
from pollbench.core.seeds import stream
from pollbench.core.table import COUNT, MISSING, Floats, Ints, Table, Variable
from pollbench.core.task import Task
from pollbench.testing.sketch_fields import SketchFields

DAY = date(2024, 11, 5)
NATION = "nation"
OPTIONS = ("blue", "red", "green", "yellow", "purple")
POLLSTERS = ("Acme", "Beta")
REGIONS = ("north", "south")
SEX = Variable("sex", ("female", "male"))
AGE = Variable("age", ("18-34", "35-59", "60+"))
INCOME = Variable("income")
PAST = Variable(PAST_VOTE, (*OPTIONS[:2], NOT_VOTING))

_BASE_WEIGHT = Variable("base_weight")
_WEIGHT_SD = {"mild": 0.3, "wide": 0.8, "extreme": 4.0}
_DAYS_APART, _PAST_SIZE, _RECORDS = 5, 500, 400
# In a selected sample, the log odds of living in an area and of responding, per SD of lean.
_SORTING, _SELECTION = 0.8, 1.0
# A designed sample takes the first option's voters at this many times the others' rate.
_OVERSAMPLING = 3.0


class SketchWorld:
    """A sketch's electorate. Votes are additive in log odds, with no drift or house effects."""

    def __init__(self, sketch: SketchFields) -> None:
        self.sketch, self.options = sketch, OPTIONS[: sketch.options]
        self.areas = tuple(f"area-{i + 1}" for i in range(sketch.areas))
        names = [n for n in sketch.covariates if n != "income" or sketch.population != "margins"]
        self.covariates = list(dict.fromkeys(names or ["sex"]))
        sex, age, income, past = np.indices((2, 3, 5, 3 if PAST_VOTE in names else 1)).reshape(
            4, -1
        )
        self._kinds = Table({SEX: sex, AGE: age, INCOME: 20.0 + 15 * income, PAST: past})
        loyalty = np.array([1.5, -1.5, 0])[past] * (PAST_VOTE in names)
        effects = {"sex": 0.9 * (0.5 - sex), "age": 0.6 * (1 - age), "income": 0.25 * (2 - income)}
        effects[PAST_VOTE] = loyalty
        self._lean = np.sum(list(effects.values()), axis=0)
        self._response = np.exp(-0.5 * sex + 0.4 * age + 0.1 * income + 0.2 * loyalty)
        rng, shape = self._rng("world"), (sketch.areas, sketch.options)
        self.sizes = rng.integers(20, 80, sketch.areas) * 1000.0
        self.cells = rng.dirichlet(np.full(len(sex), 20.0), sketch.areas)
        # The first area is a close race, so that a prior near an even split does no harm there.
        self.leans = rng.normal(0, 0.25, shape) - 0.7 * np.maximum(np.arange(shape[1]) - 1, 0)
        self.leans[0, :2] /= 3
        self.standing = np.ones(shape, dtype=bool)
        self.standing[0, -1] = not sketch.absent_option
        if sketch.sample == "selected":
            self._select(np.sum([effects[name] for name in self.covariates], axis=0))
        self.votes = self._votes(self.leans)
        self._rates = np.ones(sketch.options)
        if sketch.sample == "designed":
            self._rates[0] = _OVERSAMPLING
            self._response = self.votes @ self._rates

    def _select(self, lean: Floats) -> None:
        """Make each area lopsided in this lean, and its polls more so, by turns left and right.

        A margin that is even, reversed or another area's then does more harm than none.
        """
        tilt = np.outer((-1.0) ** np.arange(len(self.areas)), lean / lean.std())
        self.cells *= np.exp(_SORTING * tilt)
        self.cells /= self.cells.sum(axis=1, keepdims=True)
        self._response = np.exp(_SELECTION * tilt)
        # Areas differ only in who lives there, so that a model which pools them is right too.
        self.leans[1:] = self.leans[0]

    def _rng(self, *names: str | int) -> Generator:
        return stream("sketch", self.sketch.seed, *names)

    def _sampling_rng(self, *names: str | int) -> Generator:
        replicate = self.sketch.replicate
        return self._rng(*names, "replicate", replicate) if replicate else self._rng(*names)

    def _area_indices(self, but_last: bool) -> Ints:
        count = len(self.areas)
        return np.arange(count - 1 if but_last and count > 1 else count)

    def _votes(self, leans: Floats) -> Floats:
        """The chance of each vote, shaped (area, cell, option)."""
        pull = np.array([0.5, -0.5, 0.2, 0, -0.2])[: len(self.options)]
        odds = np.exp(leans[:, None] + np.outer(self._lean, pull)) * self.standing[:, None]
        return np.asarray(odds / odds.sum(axis=2, keepdims=True))

    def result(self, moves: Floats | float = 0) -> dict[str, list[float]]:
        """Each area's true shares, once `moves` are added to its options' log odds."""
        shares = np.einsum("ac,aco->ao", self.cells, self._votes(self.leans + moves)).clip(0, 1)
        result = dict(zip(self.areas, shares.tolist(), strict=True))
        nation = (self.sizes @ shares / self.sizes.sum()).clip(0, 1).tolist()
        return result | ({NATION: nation} if self.sketch.nation else {})

    @cached_property
    def task(self) -> Task:
        """The task, with no population."""
        sketch, areas = self.sketch, self.areas
        slope = self.leans[:, 0] - self.leans[:, 1] + self._rng("urban").normal(0, 0.2, len(areas))
        regions = {area: REGIONS[i % 2] for i, area in enumerate(areas)}
        return Task(
            date=DAY,
            areas=(*areas, NATION) if sketch.nation else areas,
            options=self.options,
            polls=[poll for i, n in enumerate(sketch.sizes) for poll in self._wave(i, n)],
            nation=NATION if sketch.nation else None,
            predictors={"urban": dict(zip(areas, slope, strict=True))} if sketch.predictors else {},
            nesting={"region": regions} if sketch.predictors else {},
            absent={areas[0]: self.options[-1:]} if sketch.absent_option else {},
            sizes=dict(zip(areas, self.sizes, strict=True)) if sketch.nation else {},
            history=[self._election(back) for back in range(1, sketch.history + 1)],
        )

    def _wave(self, wave: int, n: int) -> list[Poll]:
        sketch, rng = self.sketch, self._sampling_rng("wave", wave)
        later = 0 if sketch.same_day else len(sketch.sizes) - 1 - wave
        end = DAY - timedelta(1 + _DAYS_APART * later)
        polled = self._area_indices(but_last=sketch.unpolled_area)
        places = {self.areas[i]: np.full(n, i) for i in polled}
        if sketch.nation:
            chances = self.sizes[polled] / self.sizes[polled].sum()
            national = {NATION: rng.choice(polled, n * len(polled), p=chances)}
            places = places | national if sketch.toplines else national
        outside = (NOT_VOTING, UNDECIDED) if sketch.non_voters else ()
        polls = [
            Poll.from_table(
                self._interviews(indices, outside, rng),
                area=area,
                end=end,
                start=end - timedelta(2),
                pollster=POLLSTERS[(wave + i) % 2],
                outside=outside,
            )
            for i, (area, indices) in enumerate(places.items())
        ]
        return [replace(poll, _interviews=None) for poll in polls] if sketch.toplines else polls

    def _interviews(self, area: Ints, outside: tuple[str, ...], rng: Generator) -> Table:
        sketch, n = self.sketch, len(area)
        chances = self.cells * (1 if sketch.sample == "random" else self._response)
        if sketch.empty_category:
            first = self._kinds[self.covariates[0]]
            chances = chances * (first < first.max())
        cell = _choose(chances[area], rng)
        # As in real polls, a few name an option that does not stand.
        named = self.votes * self._rates + 0.05 * ~self.standing[:, None]
        vote = _choose(named[area, cell], rng)
        if sketch.unanimous:
            vote[:] = 0
        design_weights = 1 / self._rates[vote]
        # The first interview is left complete, since a poll needs a respondent.
        rates = np.where(np.arange(n) > 0, [[0.15], [0.1], [0.1]], 0)
        not_voting, undecided, incomplete = rng.random((3, n)) < rates
        table = self._table(area, cell)
        if outside:
            vote = np.where(not_voting, len(self.options), vote)
            vote = np.where(undecided, len(self.options) + 1, vote)
            table = table.assign(TURNOUT, rng.choice([0.5, 0.9, 1.0], n))
        if sketch.missing_values:
            last = table.variables[self.covariates[-1]]
            blank = MISSING if last.levels else np.nan
            table = table.assign(last, np.where(incomplete, blank, table[last.name]))
        for weight in WEIGHTS if sketch.weights != "none" else ():
            table = table.assign(weight, rng.lognormal(0, _WEIGHT_SD[sketch.weights], n))
        if sketch.sample == "designed":
            table = table.assign(_BASE_WEIGHT, table.weights(_BASE_WEIGHT.name) * design_weights)
        return table.assign(Variable("vote", self.options + outside), vote)

    def _table(self, area: Ints, cell: Ints) -> Table:
        return (
            self._kinds.select(self.covariates)
            .take(cell)
            .assign(Variable("area", self.areas), area)
        )

    def _election(self, back: int) -> Election:
        rng, day = self._rng("election", back), DAY.replace(year=DAY.year - 4 * back)
        moves = rng.normal(0, 0.1, self.leans.shape) + rng.normal(0, 0.1, len(self.options))
        result = self.result(moves)
        polls, eve, n = [], day - timedelta(1), _PAST_SIZE
        for area, truth in result.items():
            shares = dict(zip(self.options, rng.multinomial(n, truth) / n, strict=True))
            polls.append(Poll.topline(shares, n, area=area, end=eve, pollster=POLLSTERS[0]))
        electorate = {}
        if back == 1 and PAST_VOTE in self.covariates:
            people = self.sizes[:, None] * self.cells @ np.eye(3)[self._kinds[PAST_VOTE]]
            rows = zip(self.areas, people.tolist(), strict=True)
            electorate = {area: dict(zip(PAST.levels, row, strict=True)) for area, row in rows}
        return Election(day, result, polls, electorate)

    def people(self) -> Table:
        """The population as rows of `area`, the covariates and `count`."""
        sketch, rng = self.sketch, self._sampling_rng("people")
        peopled = self._area_indices(but_last=sketch.empty_area)
        surveys = [poll.interviews for poll in self.task.polls if poll.has_respondents]
        if sketch.sample == "representative" and surveys:
            table = Table.concat(surveys).select(["area", *self.covariates])
            table = table.take(table.complete())
            table = table.assign(COUNT, np.ones(len(table)))
        elif sketch.population == "records":
            area = np.repeat(peopled, _RECORDS)
            table = self._table(area, _choose(self.cells[area], rng))
            table = table.assign(COUNT, rng.lognormal(0, 0.3, len(area)))
        else:
            area, cell = np.indices((len(peopled), len(self._kinds))).reshape(2, -1)
            table = self._table(area, cell).assign(COUNT, self.sizes[area] * self.cells[area, cell])
        if sketch.population == "records":
            return table
        return table.collapse(["area", *self.covariates])

    def population(self, people: Table) -> Population:
        """These people, as a population of the sketch's kind."""
        if self.sketch.population == "records":
            rows = people.select(name for name in people.variables if name != "count")
            return Records(rows.assign(Variable("weight"), people["count"]), election=None)
        cells = Cells(people, election=None)
        if self.sketch.population == "margins":
            return Margins(cells.margins(), election=None)
        if self.sketch.population == "moments":
            moments = {area: cells.in_area(area).moments() for area in cells.areas}
            return Moments(cells.variables, moments, election=None)
        return cells


def _choose(chances: Floats, rng: Generator) -> Ints:
    """Draw one column index for each row, in proportion to that row's chances."""
    running = chances.cumsum(axis=1)
    return np.asarray((running < rng.random((len(running), 1)) * running[:, -1:]).sum(axis=1))
