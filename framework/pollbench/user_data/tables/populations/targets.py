"""A user's population file: margins, cells, records or moments, told apart by its columns."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from typing import Any

import numpy as np
import pandas as pd

from pollbench.core.banding import Banding
from pollbench.core.errors import InputError, unknown
from pollbench.core.moments import Moments
from pollbench.core.population import Cells, Margins, Population, Records
from pollbench.core.table import RESERVED, Table, Variable
from pollbench.user_data.files.limits import require_within
from pollbench.user_data.files.sheet import Sheet, each, list_rows
from pollbench.user_data.spelling import BLANKS, NA_MARKS, heading, is_number, key
from pollbench.user_data.tables.populations.amounts import amount_column, has_row_per_cell
from pollbench.user_data.tables.populations.margins import (
    AMOUNT_NAMES,
    COUNT_NAMES,
    MOST_ROUNDING,
    check_sums,
    margin_tables,
    read_amounts,
    require_joint,
)
from pollbench.user_data.tables.populations.moments import read_moments, terms_in
from pollbench.user_data.tables.populations.overlaps import align_overlaps
from pollbench.user_data.tables.populations.totals import (
    CENSUS_NOISE,
    cell_totals,
    is_1_or_100,
    like_total,
    unpolled_totals,
)
from pollbench.user_data.tables.populations.untargeted import for_every_area
from pollbench.user_data.tables.recodes import Recodes

WHOLE_AREA = "all"


@dataclass(frozen=True)
class Targets:
    """A population, the file it came from, its areas' sizes if it counts people, and notes.

    `tables` are its margins or cells row by row, as their digits show how far they were rounded.
    """

    name: str
    population: Population
    sizes: Mapping[str, float] = field(default_factory=dict)
    notes: Sequence[str] = ()
    tables: Sequence[Table] = ()


@dataclass(frozen=True, kw_only=True)
class PopulationLayout:
    """How to read a population. A file with no `area` column describes each of `areas`.

    `covariates` are the variables to keep, or all if it is empty. `weight` names the column of
    amounts, and `where` filters the rows. `election` and `voters` are passed to the population.
    Codes that a column shares with one of the `polls` are not taken for weights.
    """

    recodes: Recodes
    covariates: Sequence[str] = ()
    area: str | None = None
    areas: Sequence[str] = (WHOLE_AREA,)
    weight: str | None = None
    where: str | None = None
    election: date | None = None
    voters: bool = False
    polls: Sequence[Sheet] = ()


def read_population(sheet: Sheet, layout: PopulationLayout) -> Targets:
    """The population that a sheet describes."""
    areas = pd.Series(WHOLE_AREA, sheet.cells.index, dtype=object)
    if layout.area:
        areas = layout.recodes.levels("area", sheet, layout.area)
        sheet.require(layout.area, areas != "", "where an area is needed")
        require_within("areas", areas.nunique(), sheet.name)
    if not sheet.find("variable"):
        return _cells_or_records(sheet, areas, layout)
    if sheet.find("mean"):
        return _moments(sheet, areas, layout)
    frames, sizes, notes = margin_tables(sheet, areas, layout.recodes, layout.weight)
    names = _covariates(sheet, [name for frame in frames for name in frame.columns[1:-1]], layout)
    frames = [frame[["area", *(n for n in frame if n in names), "count"]] for frame in frames]
    if lacking := sorted(set(areas).difference(*(f["area"] for f in frames if f.shape[1] > 2))):
        raise InputError(f"{sheet.name} has no margin of {' or '.join(names)} for {lacking[0]}")
    frames, gaps = for_every_area(sheet.name, [frame for frame in frames if frame.shape[1] > 2])
    tables = coded_tables(sheet.name, _in_each_area(frames, layout))
    margins = Margins(tables, election=layout.election, voters=layout.voters)
    return Targets(sheet.name, margins, _sizes(sizes), [*notes, *gaps], tables)


def reconcile_with_poll(
    targets: Targets,
    interviews: Table,
    areas: Collection[str] = (),
    sets: Collection[Collection[str]] = (),
) -> Targets:
    """The targets after two checks that need the poll: unnamed totals, and overlapping margins.

    `interviews` are coded in the population's variables. `areas` are kept even if they are totals.
    `sets` are the covariates that are used together, if not all are.
    """
    name, population, tables = targets.name, targets.population, list(targets.tables)
    if not tables:
        return targets
    for variable in (v for v in population.variables if v.levels and v.name in interviews):
        polled = interviews.present(variable.name)
        if totals := unpolled_totals(tables, variable.name, polled):
            raise InputError(
                f"{name}: {variable.name} {totals[0]!r} has no respondent, and looks like a total "
                "of the other levels. If it is one, remove its rows"
            )
    sizes, notes = dict(targets.sizes), list(targets.notes)
    if len(population.areas) > 1:
        for area in unpolled_totals(tables, "area", {*areas, *interviews.present("area")}):
            size, others = sizes.pop(area, 0), sum(sizes.values())
            slack = MOST_ROUNDING if size < 1000 else CENSUS_NOISE
            if size and not np.isclose(size, others, slack):
                raise InputError(
                    f"{name}: the area {area!r} is a total of {size:,.10g}, but the other areas "
                    f"sum to {others:,.10g}. Is an area missing, mistyped, or a total of others?"
                )
            tables = [table.take(~table.lookup("area", {area: True}, False)) for table in tables]
            notes.append(f"{name}: the area {area!r} is left out as the total of the others")
    if isinstance(population, Margins):
        tables, moved = align_overlaps(name, tables, interviews, sets or [interviews.variables])
        population = Margins(tables, election=population.election, voters=population.voters)
        return Targets(name, population, sizes, [*notes, *moved], tables)
    if len(tables[0]) < len(targets.tables[0]):
        bandings = [Banding(variable, {}) for variable in population.variables]
        population = population.banded(bandings, tables[0].present("area"))
    return Targets(name, population, sizes, notes, tables)


def _sizes(totals: Mapping[Any, float]) -> dict[str, float]:
    """The areas' sizes, or none if their amounts are shares within each area."""
    sizes = {str(area): total for area, total in totals.items() if total > 0}
    return {} if all(map(is_1_or_100, sizes.values())) else sizes


def _covariates(sheet: Sheet, names: Sequence[str], layout: PopulationLayout) -> list[str]:
    known = {heading(name): name for name in names}
    for name in layout.covariates:
        if heading(name) not in known:
            raise InputError(f"{sheet.name}: {unknown('variable', name, known.values())}")
    if not (known or layout.area):
        raise InputError(f"{sheet.name} has no variable to adjust by")
    chosen = sorted({known[name] for name in map(heading, layout.covariates or known)}, key=key)
    if reserved := [name for name in chosen if name in RESERVED]:
        raise InputError(f"{sheet.name}: a covariate cannot be called {reserved[0]!r}")
    return chosen


def _cells_or_records(sheet: Sheet, areas: pd.Series, layout: PopulationLayout) -> Targets:
    """Cells if a column counts them or each combination has one row, and otherwise records."""
    amount = _amount_column(sheet, layout)
    keys = [c for c in sheet.columns if c != amount and heading(c) not in AMOUNT_NAMES]
    names = _covariates(sheet, [c for c in keys if c != layout.area], layout)
    counts, notes = pd.Series(1.0, areas.index), []
    if amount:
        counts = read_amounts(sheet, amount)
        if not counts.any():
            raise InputError(f"{sheet.name}: column {amount!r} is 0 in every row")
        if (totals := cell_totals(sheet, amount, counts, areas, names, layout.area)).any():
            notes.append(f"{sheet.name}: checked and left out as totals: {list_rows(totals)}")
            sheet, areas, counts = sheet.take(~totals), areas[~totals], counts[~totals]
    frame = pd.DataFrame({"area": areas, **{n: _values(sheet, n, layout.recodes) for n in names}})
    categorical = all(frame[name].dtype.kind != "f" for name in names)
    counted = bool(amount) and amount == sheet.find(*AMOUNT_NAMES)
    are_cells = counted or (bool(amount) and categorical and has_row_per_cell(sheet, keys))
    sizes = _sizes(counts.groupby(areas).sum().to_dict())
    if amount and are_cells:
        for name in names:
            if frame[name].hasnans:
                sheet.require(name, sheet.labels(name) != "", "where a level is needed")
        require_joint(sheet, amount, counts, frame)
        if not counted:
            notes.append(f"{sheet.name} is read as cells, as it has a row for each combination")
        elif not (heading(amount) in COUNT_NAMES or _are_shares_of_all(counts, areas)):
            whole = pd.Series("the cells", frame.index)
            sizes, rounded = check_sums(sheet, amount, counts, areas, whole)
            notes += rounded
        cells = pd.DataFrame({name: each(key, sheet.shown(sheet.column(name))) for name in keys})
        if (again := cells.duplicated()).any():
            rows = list_rows(again)
            notes.append(f"{sheet.name}: added to an earlier row of the same cell: {rows}")
    else:
        how = f"weighted by {amount!r}" if amount else "of equal weight"
        notes.append(f"{sheet.name} is read as {len(frame):,} records, {how}")
        if counts.nunique() > 1 and np.allclose(counts.groupby(areas).mean(), 1, 0.001):
            # Weights that were scaled within each area add up to its sample, not to its size.
            sizes = {}
        for name in names:
            if marks := [v for v in frame[name].dropna().unique() if key(v) in NA_MARKS]:
                notes.append(
                    f"{sheet.name}: {name} {marks[0]!r} is taken as a category. If it is a missing "
                    f'value, say so in the recodes: [{name}] missing = ["{marks[0]}"]'
                )
    if (lacking := frame.isna().any(axis=1)).all():
        raise InputError(f"{sheet.name}: every row lacks one of {', '.join(names)}")
    if lacking.any():
        notes.append(f"{sheet.name}: left out for a missing covariate: {list_rows(lacking)}")
    frame["count"] = counts
    (table,) = coded_tables(sheet.name, _in_each_area([frame[~lacking]], layout))
    if are_cells:
        population = Cells(table, election=layout.election, voters=layout.voters)
    else:
        records = table.select(["area", *names]).assign(Variable("weight"), table["count"])
        population = Records(records, election=layout.election, voters=layout.voters)
    return Targets(sheet.name, population, sizes, notes, [table] if amount else [])


def _are_shares_of_all(counts: pd.Series, areas: pd.Series) -> bool:
    parts = counts[~each(like_total, areas).astype(bool)] if areas.nunique() > 1 else counts
    return bool(np.isclose(parts.sum(), [1, 100], 0.005).any())


def _amount_column(sheet: Sheet, layout: PopulationLayout) -> str | None:
    named = set(map(heading, [*layout.covariates, *filter(None, [layout.area])]))
    used = [c for c in sheet.columns if heading(c) in named or not layout.covariates]
    recoded = [c for c in sheet.columns if layout.recodes.named(c)]
    variables = [c for c in sheet.columns if heading(c) in named or c in recoded]
    return amount_column(sheet, layout.weight, variables, used, layout.polls)


def _values(sheet: Sheet, name: str, recodes: Recodes) -> pd.Series:
    """A covariate's levels, or its numbers if the recodes say `numeric` or it has fractions."""
    recode, column = recodes.of(name), sheet.column(name)
    levels = recodes.levels(name, sheet, column)
    worded = (not is_number(level) and key(level) not in BLANKS for level in levels.head(100))
    if not (recode.bands or recode.merge or sheet.codes(column)) and (
        recode.numeric or not any(worded)
    ):
        numbers = sheet.take((levels != "") & ~sheet.blank(column)).numbers(column, strict=False)
        if recode.numeric or (numbers.notna().all() and (numbers % 1).any()):
            return recodes.numbers(name, sheet, column)
    return levels.where(levels != "")


def _in_each_area(frames: list[pd.DataFrame], layout: PopulationLayout) -> list[pd.DataFrame]:
    if layout.area:
        return frames
    return [pd.concat([frame.assign(area=area) for area in layout.areas]) for frame in frames]


def coded_tables(file: str, frames: Sequence[pd.DataFrame]) -> list[Table]:
    """Tables whose levels are in one order and one spelling, whatever the file's."""
    variables, frames = {}, list(frames)
    for name in {str(name) for frame in frames for name in frame} - {"area", "count"}:
        values = pd.concat([frame[name] for frame in frames if name in frame])
        if values.dtype.kind == "f":
            variables[name] = Variable(name)
            continue
        found = sorted(values.unique(), reverse=True)
        spelt = {key(level): level for level in found}
        require_within("levels", len(spelt), f"{file}: {name}")
        variables[name] = Variable(name, tuple(spelt[level] for level in sorted(spelt)))
        for i, frame in enumerate(frames):
            if name in frame and len(spelt) < len(found):
                frames[i] = frame.assign(**{name: each(key, frame[name]).map(spelt)})
    return [Table.from_frame(f, [v for name, v in variables.items() if name in f]) for f in frames]


def _moments(sheet: Sheet, areas: pd.Series, layout: PopulationLayout) -> Targets:
    terms = terms_in(sheet, areas)
    names = _covariates(sheet, list(terms), layout)
    variables, moments = read_moments(sheet, areas, {name: terms[name] for name in names})
    if not layout.area:
        moments = dict.fromkeys(layout.areas, moments[WHOLE_AREA])
    try:
        population = Moments(variables, moments, election=layout.election, voters=layout.voters)
    except InputError as error:
        raise InputError(f"{sheet.name}: {error}") from None
    return Targets(sheet.name, population)
