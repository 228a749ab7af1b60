"""An installed source's population as a user's targets. It is typed, so nothing is guessed."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pollbench.core.errors import InputError, Unanswered, attempt
from pollbench.core.population import Cells, Population, Records
from pollbench.core.table import COUNT, Table, Variable
from pollbench.plugin.base import Request, Source, checked_population, within
from pollbench.plugin.registry import Registry
from pollbench.plugin.spec import parse
from pollbench.user_data.files.reading import split_worksheet
from pollbench.user_data.files.sheet import Sheet
from pollbench.user_data.spelling import heading, key
from pollbench.user_data.tables.filters import may_name, rows_meeting
from pollbench.user_data.tables.places import Places, spelt_as
from pollbench.user_data.tables.populations.amounts import EQUAL
from pollbench.user_data.tables.populations.targets import (
    WHOLE_AREA,
    Targets,
    chosen_variables,
    joint_targets,
    margin_targets,
)
from pollbench.user_data.tables.recodes import Recodes

_FIRST_YEAR = 1900


@dataclass(frozen=True)
class Supplied:
    """What a source supplied: a `population`, and its records, its cells or its margins."""

    name: str
    population: Population
    tables: Sequence[Table]
    notes: tuple[str, ...]

    @property
    def columns(self) -> list[str]:
        return ["area", *(variable.name for variable in self.population.variables)]

    @property
    def size(self) -> int:
        """How many numbers it has."""
        return sum(len(table) * len(table.variables) for table in self.tables)

    @property
    def areas(self) -> set[str]:
        return set().union(*(table.present("area") for table in self.tables))

    def weighted_by(self, column: str | None) -> Self:
        """A source has one column of amounts, so the only other choice is none."""
        if column is None or heading(column) in ("count", "weight"):
            return self
        if key(column) != EQUAL or not isinstance(self.population, Cells):
            raise InputError(f"The source {self.name} has its own amounts, and no {column!r}")
        tables = [table.assign(COUNT, np.ones(len(table))) for table in self.tables]
        return replace(self, tables=tables)

    def with_areas(self, areas: Collection[str], recodes: Recodes) -> Self:
        """The same with its areas recoded, and spelt as these are."""
        tables = []
        for table in self.tables:
            names = pd.Categorical(spelt_as(_recoded(self.name, table, "area", recodes), areas))
            tables.append(table.assign(Variable("area", tuple(names.categories)), names.codes))
        return replace(self, tables=tables)


def source_named(given: object, registry: Registry, folder: Path = Path()) -> Source | None:
    """The source that a user means, if any. A file of that name comes first."""
    if not isinstance(given, str):
        return given if isinstance(given, Source) else None
    if (folder / split_worksheet(given)[0]).is_file():
        return None
    if given.partition(":")[0] in registry.all(Source):
        return registry.get(Source, given)
    if given.replace("-", "").isalpha():
        problem = registry.not_found("source", parse(given)[0], registry.all(Source))
        raise InputError(f"There is no file {given}. {problem}")
    return None


def supplied_by(source: Source, day: date) -> Supplied:
    """What the source has for its last year up to this day's, or else for its first."""
    parts = list(within(source, Source))
    country = next((part.country for part in parts if part.country), "")
    years = [*range(day.year, _FIRST_YEAR, -1), *range(day.year, date.today().year)]
    year = next((year for year in years if source.covers(country, [year])), day.year)
    day = day if year == day.year else date(year, 12, 31)
    request = Request(country=country, date=day, areas=(), variables=(), polls=(), history=())

    def ask() -> tuple[Population, Sequence[Table]]:
        population = checked_population(source, request)
        if isinstance(population, Records):
            return population, [population.records()]
        if isinstance(population, Cells):
            return population, [population.cells()]
        return population, population.margins()

    answer = attempt(ask)
    if isinstance(answer, Unanswered):
        raise InputError(f"The source {source.label} gives no targets: {answer.reason}")
    notes = [f"{source.label}, for {year}: {source.summary}".removesuffix(".")]
    notes += [f"{source.label}: {caveat}" for part in parts for caveat in part.caveats]
    return Supplied(source.label, *answer, tuple(notes))


def source_targets(
    given: Supplied,
    covariates: Sequence[str],
    where: str | None,
    recodes: Recodes,
    in_areas: bool,
    whole: str | None,
) -> tuple[Targets, Places]:
    """Its rows that meet the filter, after the recodes.

    Unless they are wanted `in_areas`, they are added up to one area, which `whole` may name.
    """
    name, notes, places = given.name, list(given.notes), Places()
    names = chosen_variables(name, given.columns[1:], covariates)
    frames = [_frame(name, table, names, recodes) for table in given.tables]
    if where:
        kept = [_meeting(name, table, where, recodes) for table in given.tables]
        met = np.concatenate(kept)
        notes.append(f"{name}: {met.sum():,} of {len(met):,} rows meet {where}")
        frames = [frame[rows] for frame, rows in zip(frames, kept, strict=True)]
    if not in_areas:
        areas = tuple(frames[0]["area"].unique())
        places = Places(summed=areas if where else ())
        if areas[1:]:
            notes.append(f"{name}: its {len(areas):,} areas are added up")
        whole = whole or (areas[0] if where and len(areas) == 1 else WHOLE_AREA)
        frames = [frame.assign(area=whole) for frame in frames]
    if isinstance(given.population, Cells):
        targets = joint_targets(name, frames[0], not isinstance(given.population, Records))
    else:
        totals = frames[0].groupby("area")["count"].sum().to_dict()
        targets = margin_targets(name, [frame.dropna() for frame in frames], names, totals)
        if any(frame.isna().any(axis=None) for frame in frames):
            notes.append(f"{name} is rescaled without the levels listed as missing")
    targets.population.election = given.population.election
    targets.population.voters = given.population.voters
    return replace(targets, notes=[*notes, *targets.notes]), places


def _frame(source: str, table: Table, names: Sequence[str], recodes: Recodes) -> pd.DataFrame:
    """The table with the variables in `names`, after the recodes."""
    kept = ["area", *(name for name in names if name in table)]
    frame = pd.DataFrame({name: _recoded(source, table, name, recodes) for name in kept})
    return frame.assign(count=table["count"])


def _recoded(source: str, table: Table, name: str, recodes: Recodes) -> pd.Series:
    values, place = _distinct(source, table, [name])
    recode, is_number = recodes.of(name), not table.variables[name].levels
    if recode.numeric or (is_number and not (recode.bands or recode.merge)):
        recoded = recodes.numbers(name, values, name)
    else:
        levels = recodes.levels(name, values, name)
        recoded = levels.where(levels != "")
    return recoded.take(place).set_axis(range(1, len(place) + 1))


def _meeting(source: str, table: Table, where: str, recodes: Recodes) -> NDArray[np.bool_]:
    named = [name for name in table.variables if may_name(where, [name])]
    values, place = _distinct(source, table, named or list(table.variables))
    return np.asarray(rows_meeting(values, where, recodes, "area").to_numpy()[place])


def _distinct(source: str, table: Table, names: Sequence[str]) -> tuple[Sheet, NDArray[np.intp]]:
    """The distinct values of some columns as recodes and filters take them, and each row's."""
    values, place = table.distinct(names)
    return Sheet(source, values.to_frame().set_axis(range(1, len(values) + 1))), place
