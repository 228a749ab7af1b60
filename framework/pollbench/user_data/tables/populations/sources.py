"""An installed source's population as a sheet, so that it is read as a user's file is."""

from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path

import pandas as pd

from pollbench.core.errors import InputError, Unanswered, attempt
from pollbench.core.population import Cells, Population, Records
from pollbench.core.table import Table
from pollbench.plugin.base import Request, Source, checked_population, within
from pollbench.plugin.registry import Registry
from pollbench.plugin.spec import parse
from pollbench.user_data.files.header import sheet_from_frame
from pollbench.user_data.files.reading import split_worksheet
from pollbench.user_data.files.sheet import Sheet
from pollbench.user_data.spelling import heading

_FIRST_YEAR = 1900


@dataclass(frozen=True)
class Supplied:
    """A population's sheet, with the `population` behind it if a source supplied it."""

    sheet: Sheet
    population: Population | None = None
    notes: tuple[str, ...] = ()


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

    def ask() -> tuple[Population, pd.DataFrame]:
        return (population := checked_population(source, request)), _rows(population)

    if isinstance(answer := attempt(ask), Unanswered):
        raise InputError(f"The source {source.label} gives no targets: {answer.reason}")
    found, rows = answer
    notes = [f"{source.label}, for {year}: {source.summary}".removesuffix(".")]
    notes += [f"{source.label}: {caveat}" for part in parts for caveat in part.caveats]
    return Supplied(sheet_from_frame(source.label, rows), found, tuple(notes))


def as_one_area(sheet: Sheet) -> Sheet:
    """A source's sheet with its areas added up."""
    rows = sheet.cells.drop(columns="area")
    if keys := [name for name in rows if "count" in rows and heading(name) != "count"]:
        rows = rows.groupby(keys, observed=True)["count"].sum().reset_index()
    return replace(sheet, cells=rows.set_axis(range(1, len(rows) + 1)))


def _rows(population: Population) -> pd.DataFrame:
    if isinstance(population, Records):
        return population.records().to_frame().rename(columns={"count": "weight"})
    if isinstance(population, Cells):
        return population.cells().to_frame()
    return pd.concat(map(_long, population.margins()), ignore_index=True)


def _long(margin: Table) -> pd.DataFrame:
    rows, names = margin.to_frame(), [variable.name for variable in margin.covariates]
    levels = rows[names].astype(str).agg("*".join, axis=1)
    return rows[["area", "count"]].assign(variable="*".join(names), level=levels)
