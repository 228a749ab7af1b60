"""A user's population file: margins, cells, records or moments, told apart by its columns."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date

import numpy as np
import pandas as pd

from pollbench.errors import InputError, unknown
from pollbench.files.limits import require_within
from pollbench.files.sheet import Sheet, each, listing
from pollbench.files.spelling import MISSING, heading, key
from pollbench.moments import Moments
from pollbench.own.filters import passing
from pollbench.own.margins import AMOUNTS, COUNTED, margin_tables, reconciled, totals
from pollbench.own.recodes import Recodes
from pollbench.population import Cells, Margins, Population, Records
from pollbench.table import RESERVED, Table, Variable

WHOLE = "all"


@dataclass(frozen=True)
class Targets:
    """A population, the file it came from, its areas' sizes if it counts people, and notes."""

    name: str
    population: Population
    sizes: Mapping[str, float] = field(default_factory=dict)
    notes: Sequence[str] = ()


@dataclass(frozen=True, kw_only=True)
class Wanted:
    """How to read a population. A file with no `area` column describes each of `areas`."""

    recodes: Recodes
    covariates: Sequence[str] = ()
    area: str | None = None
    areas: Sequence[str] = (WHOLE,)
    weight: str | None = None
    where: str | None = None
    election: date | None = None
    voters: bool = False


def read_population(sheet: Sheet, wanted: Wanted) -> Targets:
    """The population that a sheet describes."""
    if wanted.where:
        kept = passing(sheet, wanted.where)
        found = read_population(sheet.take(kept), replace(wanted, where=None))
        note = f"{sheet.name}: {kept.sum():,} of {len(kept):,} rows meet {wanted.where}"
        return replace(found, notes=[note, *found.notes])
    areas = pd.Series(WHOLE, sheet.cells.index, dtype=object)
    if wanted.area:
        areas = wanted.recodes.levels("area", sheet, wanted.area)
        sheet.require(wanted.area, areas != "", "where an area is needed")
        require_within("areas", areas.nunique(), sheet.name)
    if not sheet.find("variable"):
        return _rows(sheet, areas, wanted)
    if sheet.find("mean"):
        return _moments(sheet, areas, wanted)
    frames, sizes, notes = margin_tables(sheet, areas, wanted.recodes, wanted.weight)
    names = _chosen(sheet, [name for own in frames for name in own.columns[1:-1]], wanted)
    frames = [own[["area", *(n for n in own if n in names), "count"]] for own in frames]
    tables = _coded(sheet, [own for own in frames if own.shape[1] > 2], names, wanted)
    tables, evened = reconciled(sheet.name, tables)
    margins = Margins(tables, election=wanted.election, voters=wanted.voters)
    return Targets(sheet.name, margins, sizes, [*notes, *evened])


def _chosen(sheet: Sheet, names: Sequence[str], wanted: Wanted) -> list[str]:
    known = {heading(name): name for name in names}
    for name in wanted.covariates:
        if heading(name) not in known:
            raise InputError(f"{sheet.name}: {unknown('variable', name, known.values())}")
    if not known:
        raise InputError(f"{sheet.name} has no variable to adjust by")
    chosen = sorted({known[own] for own in map(heading, wanted.covariates or known)}, key=key)
    if reserved := [name for name in chosen if name in RESERVED]:
        raise InputError(
            f"{sheet.name}: a covariate cannot be called {reserved[0]!r}. "
            "Rename it, or choose the others with --covariate"
        )
    return chosen


def _rows(sheet: Sheet, areas: pd.Series, wanted: Wanted) -> Targets:
    """Cells if a column counts them or each combination has one row, and otherwise records."""
    count = sheet.find(*AMOUNTS)
    amount = sheet.column(wanted.weight) if wanted.weight else count or sheet.find("weight")
    keys = [c for c in sheet.columns if c != amount and heading(c) not in AMOUNTS]
    names = _chosen(sheet, [c for c in keys if c != wanted.area], wanted)
    if amount is None:
        _require_no_amount(sheet, keys, wanted)
    frame = pd.DataFrame({"area": areas, **{n: _values(sheet, n, wanted.recodes) for n in names}})
    categorical = all(frame[name].dtype.kind != "f" for name in names)
    are_cells = bool(amount) and (amount == count or (categorical and _is_crossing(sheet, keys)))
    counts = sheet.shares([amount])[amount] if amount else pd.Series(1.0, frame.index)
    if amount:
        fix = "" if are_cells else f". To skip such rows: --population-where '{amount} > 0'"
        sheet.require(amount, counts >= 0, f"where a number of 0 or more is needed{fix}")
        if not counts.any():
            raise InputError(f"{sheet.name}: column {amount!r} is 0 in every row")
    sizes, notes = counts.groupby(areas).sum().to_dict(), []
    if amount and are_cells:
        for name in names:
            sheet.require(name, sheet.labels(name) != "", "where a level is needed")
        if amount != count:
            notes.append(f"{sheet.name} is read as cells, as it has a row for each combination")
        elif not (heading(amount) in COUNTED or np.isclose(counts.sum(), [1, 100], 0.005).any()):
            notes += totals(sheet, amount, counts, areas, pd.Series("the cells", frame.index))[1]
        if (again := _labels(sheet, keys).duplicated()).any():
            rows = listing("row", frame.index[again])
            notes.append(f"{sheet.name}: added to an earlier row of the same cell: {rows}")
    else:
        how = f"weighted by {amount!r}" if amount else "of equal weight"
        notes.append(f"{sheet.name} is read as {len(frame):,} records, {how}")
        for name in names:
            if marks := [v for v in frame[name].dropna().unique() if key(v) in MISSING]:
                notes.append(
                    f"{sheet.name}: {name} {marks[0]!r} is taken as a category. If it is a missing "
                    f'value, say so in the recodes: [{name}] missing = ["{marks[0]}"]'
                )
    if (lacking := frame.isna().any(axis=1)).all():
        raise InputError(f"{sheet.name}: every row lacks one of {', '.join(names)}")
    if lacking.any():
        rows = listing("row", frame.index[lacking])
        notes.append(f"{sheet.name}: left out for a missing covariate: {rows}")
    frame["count" if are_cells else "weight"] = counts
    (table,) = _coded(sheet, [frame[~lacking]], names, wanted)
    kind = Cells if are_cells else Records
    # Shares within each area say nothing of the areas' sizes.
    shares = any(np.allclose(list(sizes.values()), total, rtol=0.03) for total in (1, 100))
    population = kind(table, election=wanted.election, voters=wanted.voters)
    return Targets(
        sheet.name, population, {} if shares else {str(a): s for a, s in sizes.items()}, notes
    )


def _labels(sheet: Sheet, columns: Sequence[str]) -> pd.DataFrame:
    return pd.DataFrame({name: sheet.labels(sheet.column(name)) for name in columns})


def _is_crossing(sheet: Sheet, columns: Sequence[str]) -> bool:
    """Whether most combinations of these columns have a row and none has two, unlike a sample."""
    combinations = math.prod(map(int, (levels := sheet.cells[list(columns)]).nunique()))
    return combinations < 2 * len(levels) and not levels.duplicated().any()


def _require_no_amount(sheet: Sheet, columns: Sequence[str], wanted: Wanted) -> None:
    """Refuse cells whose amounts have an unknown name, which would pass for a few records."""
    *others, last = columns
    chosen = heading(last) in map(heading, wanted.covariates)
    crossed = others and not chosen and _is_crossing(sheet, others)
    if crossed and sheet.numbers(last, strict=False).notna().all():
        raise InputError(
            f"{sheet.name} has a row for each {' × '.join(others)}, and no column 'count' or "
            f"'share'. If column {last!r} holds the amounts, rename it or name it with "
            "--population-weight"
        )


def _values(sheet: Sheet, name: str, recodes: Recodes) -> pd.Series:
    """Levels, unless the user says that it is a number or it has fractions, as no code does."""
    recode, column = recodes.of(name), sheet.column(name)
    levels = recodes.levels(name, sheet, column)
    known = sheet.take((levels != "") & ~sheet.blank(column))
    if not (recode.bands or recode.merge or sheet.codes(column)):
        numbers = known.numbers(column, strict=False)
        if recode.numeric or (numbers.notna().all() and (numbers % 1).any()):
            return recodes.numbers(name, sheet, column)
    return levels.where(levels != "")


def _coded(
    sheet: Sheet, frames: Sequence[pd.DataFrame], names: Sequence[str], wanted: Wanted
) -> list[Table]:
    """Tables whose levels are in one order and one spelling, whatever the file's."""
    variables, frames = {}, list(frames)
    for name in names:
        values = pd.concat([own[name] for own in frames if name in own])
        if values.dtype.kind == "f":
            variables[name] = Variable(name)
            continue
        spelt = {key(level): level for level in sorted(values.unique(), reverse=True)}
        require_within("levels", len(spelt), f"{sheet.name}: {name}")
        variables[name] = Variable(name, tuple(spelt[own] for own in sorted(spelt)))
        for i, own in enumerate(frames):
            if name in own:
                frames[i] = own.assign(**{name: each(key, own[name]).map(spelt)})
    if not wanted.area:
        frames = [pd.concat([own.assign(area=area) for area in wanted.areas]) for own in frames]
    return [Table.from_frame(own, [v for n, v in variables.items() if n in own]) for own in frames]


def _moments(sheet: Sheet, areas: pd.Series, wanted: Wanted) -> Targets:
    """A row for each number or `variable=level`, with its mean and its row of the covariances."""
    terms = sheet.labels(column := sheet.column("variable"))
    sheet.require(column, terms != "", "where a variable is needed")
    sheet.require(column, ~pd.concat([areas, terms], axis=1).duplicated(), "which is listed twice")
    parts = {term: [part.strip() for part in term.split("=", 1)] for term in sorted(set(terms))}
    names = _chosen(sheet, [own[0] for own in parts.values()], wanted)
    used = [term for name in names for term, own in parts.items() if own[0] == name]
    variables = [
        Variable(
            name, tuple(level for own in parts.values() if own[0] == name for level in own[1:])
        )
        for name in names
    ]
    numbers = pd.DataFrame({name: sheet.numbers(sheet.column(name)) for name in ["mean", *used]})
    moments = {}
    for area, rows in numbers.set_axis(terms).groupby(areas.to_numpy()):
        values = rows.reindex(used)
        if (lacking := values.isna().any(axis=1)).any():
            raise InputError(f"{sheet.name} lacks a figure for {lacking.idxmax()!r} in {area}")
        for v in (v for v in variables if v.levels):
            total = values.loc[[term for term in used if parts[term][0] == v.name], "mean"].sum()
            if abs(total - 1) > 0.01:
                raise InputError(f"{sheet.name}: the means of {v.name} sum to {total:g}, not 1")
        for own in [str(area)] if wanted.area else wanted.areas:
            moments[own] = values["mean"].to_numpy(), values[used].to_numpy()
    try:
        population = Moments(variables, moments, election=wanted.election, voters=wanted.voters)
    except InputError as error:
        raise InputError(f"{sheet.name}: {error}") from None
    return Targets(sheet.name, population)
