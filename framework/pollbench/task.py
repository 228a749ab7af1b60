"""All that an estimator may see."""

import datetime as dt
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Self

import numpy as np

from pollbench.banding import shared_banding
from pollbench.errors import InputError, NotApplicable
from pollbench.poll import Poll
from pollbench.population import Population, Records
from pollbench.table import Table, Variable

Result = Mapping[str, Sequence[float]]


def checked_result(result: Result, size: int | None = None) -> dict[str, tuple[float, ...]]:
    """An official result as plain numbers, which keep no link to the table they came from."""
    plain = {str(area): tuple(map(float, shares)) for area, shares in result.items()}
    for area, shares in plain.items():
        fits = size is None or len(shares) == size
        if not (fits and min(shares) >= 0 and abs(sum(shares) - 1) < 1e-6):
            raise InputError(f"The result in {area} is not a share for each option: {shares}")
    return plain


@dataclass(frozen=True, eq=False)
class Election:
    """An earlier election: its polls, and each area's shares in the order of the options."""

    date: dt.date
    result: Result
    polls: Sequence[Poll] = ()

    def __post_init__(self) -> None:
        object.__setattr__(self, "result", checked_result(self.result))
        object.__setattr__(self, "polls", tuple(p for p in self.polls if p.end <= self.date))


@dataclass(frozen=True, eq=False, kw_only=True)
class Task:
    """The areas to estimate, and what is known on `date`.

    Polls that end after the date, and elections from that date on, are not part of it.
    `nation` names the area, if any, that is the whole nation. `predictors` holds a number for
    each area under each name. `notes` records how the polls and the population were matched.
    """

    date: dt.date
    areas: Sequence[str]
    options: Sequence[str]
    polls: Sequence[Poll]
    nation: str | None = None
    predictors: Mapping[str, Mapping[str, float]] = field(default_factory=dict)
    history: Sequence[Election] = ()
    notes: Sequence[str] = ()
    _population: Population | None = None

    def __post_init__(self) -> None:
        polls = (poll for poll in self.polls if poll.end <= self.date)
        history = (election for election in self.history if election.date < self.date)
        plain = {
            "areas": tuple(self.areas),
            "options": tuple(self.options),
            "polls": tuple(sorted(polls, key=lambda poll: poll.end)),
            "history": tuple(sorted(history, key=lambda election: election.date)),
            "predictors": {name: dict(values) for name, values in self.predictors.items()},
        }
        for name, value in plain.items():
            object.__setattr__(self, name, value)
        for name, names, least in (("areas", self.areas, 1), ("options", self.options, 2)):
            if not len(set(names)) == len(names) >= least:
                raise InputError(f"A task needs {least} or more distinct {name}, not {names}")
        for poll in self.polls:
            if poll.options != self.options:
                raise InputError(f"A poll has the options {poll.options}, not {self.options}")
            if poll.has_respondents and poll.respondents.covariates != self.covariates:
                raise InputError("The polls of a task must have the same covariates and levels")

    @cached_property
    def covariates(self) -> tuple[Variable, ...]:
        """The variables that the respondents, and the population if any, are described by."""
        if self._population is not None:
            return self._population.variables
        return next((p.respondents.covariates for p in self.polls if p.has_respondents), ())

    @property
    def population(self) -> Population:
        """The entry's population. Raises `NotApplicable` if it has no source."""
        if self._population is None:
            raise NotApplicable("no population was supplied: set `uses_population = True`")
        return self._population

    def with_covariates(self, names: Sequence[str]) -> Self:
        """The task with every other covariate hidden, in earlier elections' polls too."""

        def hide(polls: Iterable[Poll]) -> list[Poll]:
            return _edit(polls, lambda t: t.with_covariates(name for name in names if name in t))

        history = [replace(election, polls=hide(election.polls)) for election in self.history]
        return replace(self, polls=hide(self.polls), history=history, _population=None)

    def with_population(self, population: Population) -> Self:
        """The task with a population, and both in the finest banding that they share."""
        if not self.covariates:
            raise NotApplicable("the polls have no covariates")
        theirs = {variable.name: variable for variable in population.variables}
        if absent := [v.name for v in self.covariates if v.name not in theirs]:
            raise NotApplicable(f"the source has no {', '.join(absent)}")
        bandings = [shared_banding(v, theirs[v.name]) for v in self.covariates]
        population = population.banded(bandings, self.areas)

        def band(table: Table) -> Table:
            for banding in bandings:
                table = table.recode(banding.variable, banding.merged)
            return table

        notes = [
            f"{b.variable.name} banded as {', '.join(b.variable.levels)}"
            for b in bandings
            if b.merged
        ]
        if isinstance(population, Records) and not (kept := population.records().complete()).all():
            notes.append(
                f"{np.sum(~kept)} of the source's {len(kept)} records lack a covariate "
                "and are left out"
            )
        return replace(self, polls=_edit(self.polls, band), notes=notes, _population=population)

    def in_area(self, area: str) -> "AreaTask":
        """One area's part of the task. Raises `NotApplicable` if the source lacks the area."""
        parts = {f.name: getattr(self, f.name) for f in fields(self)}
        parts.update(areas=(area,), polls=self.polls_by_area.get(area, ()))
        parts["predictors"] = {n: {area: v[area]} for n, v in self.predictors.items() if area in v}
        if self._population is not None:
            parts["_population"] = self._population.in_area(area)
        return AreaTask(**parts)

    @cached_property
    def polls_by_area(self) -> Mapping[str, Sequence[Poll]]:
        """Each area's polls, oldest first, with its part of any wider poll."""
        found: dict[str, list[Poll]] = {}
        for poll in self.polls:
            for area, part in poll.by_area().items():
                found.setdefault(area, []).append(part)
        return found


class AreaTask(Task):
    """A task with one area."""

    @property
    def area(self) -> str:
        return self.areas[0]

    @cached_property
    def poll(self) -> Poll:
        """The latest poll, pooled where several end on one day. `NotApplicable` if none."""
        if not self.polls:
            raise NotApplicable("the area has no poll")
        return Poll.pool([poll for poll in self.polls if poll.end == self.polls[-1].end])


def _edit(polls: Iterable[Poll], change: Callable[[Table], Table]) -> list[Poll]:
    return [p.with_respondents(change(p.respondents)) if p.has_respondents else p for p in polls]
