"""All that an estimator may see."""

import datetime as dt
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from pollbench.core.banding import shared_banding
from pollbench.core.election import Election, plain
from pollbench.core.errors import InputError, NotApplicable, checked_date
from pollbench.core.kinds import Kind, survey_kind
from pollbench.core.poll import Poll, sampling_of
from pollbench.core.population import Population, Records
from pollbench.core.record import Fact, known_by
from pollbench.core.table import Floats, Table, Variable


@dataclass(frozen=True, eq=False, kw_only=True)
class Task:
    """The areas to estimate, and what is known on `date`.

    Polls that end after the date, and elections from that date on, are not part of it.
    `nation` names the area, if any, that is the whole nation; the others are `local_areas`, and add
    up to it by their `sizes`, such as the last election's turnout. `predictors` holds a number for
    each area under each name, and `nesting` the wider place it is in, such as its region. `absent`
    lists the options that do not stand in an area, and `seats` what its winner takes. `notes`
    records how the polls and the population were matched. In a `stratified` task the sizes count
    the population's own people, voters or not, and the areas may have been sampled at different
    rates, so an estimate of the nation has to give each area its size. `is_vote` is cleared for
    any other question.
    """

    date: dt.date
    areas: Sequence[str]
    options: Sequence[str]
    polls: Sequence[Poll]
    nation: str | None = None
    predictors: Mapping[str, Mapping[str, float]] = field(default_factory=dict)
    nesting: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    absent: Mapping[str, Collection[str]] = field(default_factory=dict)
    sizes: Mapping[str, float] = field(default_factory=dict)
    seats: Mapping[str, float] = field(default_factory=dict)
    history: Sequence[Election] = ()
    notes: Sequence[str] = ()
    stratified: bool = False
    is_vote: bool = True
    _population: Population | None = None
    _record_ends: dt.date = dt.date.max

    def __post_init__(self) -> None:
        date, options = checked_date("A task's date", self.date), tuple(self.options)
        areas = (self.areas,) if isinstance(self.areas, str) else tuple(map(str, self.areas))
        for name, names, least in (("areas", areas, 1), ("options", options, 2)):
            if not len(set(names)) == len(names) >= least:
                raise InputError(f"A task needs {least} or more distinct {name}, not {names}")
        polls = (poll.with_options(options) for poll in self.polls if poll.end <= date)
        history = (e.among(options) for e in self.history if e.date < date)
        fixed = {
            "date": date,
            "areas": areas,
            "nation": None if self.nation is None else str(self.nation),
            "options": options,
            "polls": tuple(sorted(polls, key=lambda poll: poll.end)),
            "history": tuple(sorted(history, key=lambda election: election.date)),
            "predictors": plain(self.predictors, float),
            "nesting": plain(self.nesting, str),
            "absent": {str(area): tuple(missing) for area, missing in self.absent.items()},
            **plain({"sizes": self.sizes, "seats": self.seats}, float),
        }
        for name, value in fixed.items():
            object.__setattr__(self, name, value)
        for poll in self.polls:
            if poll.has_respondents and poll.interviews.covariates != self.covariates:
                raise InputError("The polls of a task must have the same covariates and levels")

    @property
    def kind(self) -> Kind:
        """Its evidence: respondents, by sampling and question, or else an `average`.

        Several polls of one area's vote are an average, whatever they hold.
        """
        surveys = [poll for poll in self.polls if poll.has_respondents]
        one_each = len({poll.area for poll in surveys}) == len(self.polls)
        if surveys and (one_each or not self.is_vote):
            return survey_kind(sampling_of(surveys), self.is_vote)
        return "average"

    @property
    def record(self) -> tuple[Fact, ...]:
        """How the polls turned out in the leagues' cases whose truth was known by its date."""
        return known_by(min(self.date, self._record_ends))

    @cached_property
    def local_areas(self) -> tuple[str, ...]:
        """Every area but the nation."""
        return tuple(area for area in self.areas if area != self.nation)

    def standing(self, areas: Sequence[str]) -> NDArray[np.bool_]:
        """Whether each option stands in each of these `areas`, shaped (area, option)."""
        absent = (self.absent.get(area, ()) for area in areas)
        stands = [[option not in missing for option in self.options] for missing in absent]
        return np.array(stands, dtype=bool).reshape(len(areas), len(self.options))

    def add_up(self, shares: Floats, turnout: Floats | None = None) -> Floats:
        """The nation's shares, from `shares` shaped (..., local area, option).

        `turnout`, shaped (..., local area), is the part of each area's people who vote for an
        option. Only a `stratified` task needs it, and by default takes the polls' own.
        """
        sizes = self.local_sizes()
        if not self.stratified:
            return np.asarray(sizes @ shares / sizes.sum())
        votes = (sizes * (self.polled_turnout()[0] if turnout is None else turnout))[..., None]
        return np.asarray((votes * shares).sum(axis=-2) / votes.sum(axis=-2))

    def local_sizes(self) -> Floats:
        """The size of each local area. Raises `NotApplicable` unless just those have one."""
        if not self.sizes:
            raise NotApplicable("the areas have no sizes to add up to the nation by")
        if odd := sorted(set(self.sizes) ^ set(self.local_areas)):
            raise NotApplicable(f"the nation cannot be added up without {odd[0]} and its size")
        return np.array([self.sizes[area] for area in self.local_areas])

    def polled_turnout(self) -> tuple[Floats, Floats]:
        """The part of each local area's interviews that named an option, and how many it has.

        An area with none gets the part of all the interviews.
        """
        table = Poll.pool(self.polls).interviews
        count, named = len(self.local_areas), table["vote"] < len(self.options)
        place = table.lookup("area", {area: i for i, area in enumerate(self.local_areas)}, count)
        sizes, votes = (np.bincount(place, w, count + 1)[:count] for w in (None, named))
        return np.where(sizes > 0, votes / sizes.clip(1), named.mean()), sizes.astype(float)

    @cached_property
    def covariates(self) -> tuple[Variable, ...]:
        """The variables that the respondents, and the population if any, are described by."""
        if self._population is not None:
            return self._population.variables
        return next((p.interviews.covariates for p in self.polls if p.has_respondents), ())

    @property
    def population(self) -> Population:
        """The entry's population. Raises `NotApplicable` if it has no source."""
        if self._population is None:
            raise NotApplicable("no population was supplied: set `uses_population = True`")
        return self._population

    def with_covariates(self, names: Sequence[str]) -> Self:
        """The task with only the covariates in `names`, in earlier elections' polls too."""

        def hide(polls: Iterable[Poll]) -> list[Poll]:
            return _edit(polls, lambda t: t.with_covariates(name for name in names if name in t))

        history = [replace(election, polls=hide(election.polls)) for election in self.history]
        return replace(self, polls=hide(self.polls), history=history, _population=None)

    def with_population(self, population: Population) -> Self:
        """The task with this `population`, and both in the finest banding that they share."""
        if not any(poll.has_respondents for poll in self.polls):
            raise NotApplicable("the polls have no covariates")
        sourced = {variable.name: variable for variable in population.variables}
        if absent := [v.name for v in self.covariates if v.name not in sourced]:
            raise NotApplicable(f"the source has no {', '.join(absent)}")
        bandings = [shared_banding(v, sourced[v.name]) for v in self.covariates]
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
        if isinstance(population, Records):
            complete = population.records().complete()
            if not complete.all():
                notes.append(
                    f"{np.sum(~complete)} of the source's {len(complete)} records lack a covariate "
                    "and are left out"
                )
        return replace(self, polls=_edit(self.polls, band), notes=notes, _population=population)

    def in_area(self, area: str) -> "AreaTask":
        """The part of the task in one `area`. Raises `NotApplicable` if the source lacks it."""
        parts = {f.name: getattr(self, f.name) for f in fields(self)}
        parts.update(areas=(area,), polls=tuple(self.polls_by_area.get(area, ())))
        for name in ("predictors", "nesting"):
            parts[name] = {n: {area: v[area]} for n, v in parts[name].items() if area in v}
        for name in ("absent", "sizes", "seats"):
            parts[name] = {area: parts[name][area]} if area in parts[name] else {}
        if self._population is not None:
            parts["_population"] = self.population_of(area)
        # The parts of a checked task need no checking.
        part = AreaTask.__new__(AreaTask)
        vars(part).update(parts)
        return part

    def population_of(self, area: str) -> Population:
        """The population of one `area`. A source that lacks the nation has its areas added up."""
        if area == self.nation and self.sizes and area not in self.population.areas:
            return self.population.added_up(self.sizes, area)
        return self.population.in_area(area)

    @cached_property
    def polls_by_area(self) -> Mapping[str, Sequence[Poll]]:
        """Each area's polls, oldest first, with its part of any wider poll."""
        by_area: dict[str, list[Poll]] = {}
        for poll in self.polls:
            for area, part in poll.by_area().items():
                by_area.setdefault(area, []).append(part)
        return by_area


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
        return Poll.latest(self.polls)


def _edit(polls: Iterable[Poll], change: Callable[[Table], Table]) -> list[Poll]:
    return [p.with_interviews(change(p.interviews)) if p.has_respondents else p for p in polls]
