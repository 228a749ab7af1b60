"""A user's population file: margins, cells, records or moments, told apart by its columns."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from pollbench.core.errors import InputError
from pollbench.core.moments import Moments
from pollbench.user_data.files.sheet import Sheet, each, list_rows
from pollbench.user_data.spelling import BLANKS, NA_MARKS, heading, is_number, key
from pollbench.user_data.tables.populations.amounts import amount_column, has_row_per_cell
from pollbench.user_data.tables.populations.margins import (
    AMOUNT_NAMES,
    COUNT_NAMES,
    check_sums,
    margin_tables,
    read_amounts,
    require_joint,
)
from pollbench.user_data.tables.populations.moments import read_moments, terms_in
from pollbench.user_data.tables.populations.targets import (
    Targets,
    chosen_variables,
    joint_targets,
    margin_targets,
)
from pollbench.user_data.tables.populations.totals import cell_totals, like_total
from pollbench.user_data.tables.recodes import Recodes


def read_population(
    sheet: Sheet,
    areas: pd.Series,
    covariates: Sequence[str],
    weight: str | None,
    recodes: Recodes,
    polls: Sequence[Sheet],
) -> Targets:
    """The population that a sheet describes, with the `covariates` or else all its variables.

    `areas` has each row's area, and the name of any column that they are from. `weight` names the
    column of amounts. Codes that a column shares with one of the `polls` are not taken for those.
    """
    if sheet.find("variable") and sheet.find("mean"):
        return _moments(sheet, areas, covariates)
    if sheet.find("variable"):
        frames, totals, notes = margin_tables(sheet, areas.rename(None), recodes, weight)
        held = [name for frame in frames for name in frame.columns[1:-1]]
        targets = margin_targets(
            sheet.name, frames, chosen_variables(sheet.name, held, covariates), totals
        )
        return replace(targets, notes=[*notes, *targets.notes])
    named = set(map(heading, [*covariates, *filter(None, [areas.name])]))
    used = [c for c in sheet.columns if heading(c) in named or not covariates]
    variables = [c for c in sheet.columns if heading(c) in named or recodes.named(c)]
    amount = amount_column(sheet, weight, variables, used, polls)
    return _cells_or_records(sheet, areas, covariates, amount, recodes)


def _cells_or_records(
    sheet: Sheet, areas: pd.Series, covariates: Sequence[str], amount: str | None, recodes: Recodes
) -> Targets:
    """Cells if a column counts them or each combination has one row, and otherwise records."""
    area = None if areas.name is None else str(areas.name)
    keys = [c for c in sheet.columns if c != amount and heading(c) not in AMOUNT_NAMES]
    names = chosen_variables(sheet.name, [c for c in keys if c != area], covariates)
    if not (names or area):
        raise InputError(f"{sheet.name} has no variable to adjust by")
    counts, notes = pd.Series(1.0, areas.index), []
    if amount:
        counts = read_amounts(sheet, amount)
        if not counts.any():
            raise InputError(f"{sheet.name}: column {amount!r} is 0 in every row")
        totals = cell_totals(sheet, amount, counts, areas, names, area)
        if totals.any():
            notes.append(f"{sheet.name}: checked and left out as totals: {list_rows(totals)}")
            sheet, areas, counts = sheet.take(~totals), areas[~totals], counts[~totals]
    frame = pd.DataFrame({"area": areas, **{n: _values(sheet, n, recodes) for n in names}})
    categorical = all(frame[name].dtype.kind != "f" for name in names)
    counted = bool(amount) and amount == sheet.find(*AMOUNT_NAMES)
    if amount and (counted or (categorical and has_row_per_cell(sheet, keys))):
        targets = _cells(sheet, frame, counts, amount, keys)
    else:
        targets = _records(sheet, frame, counts, amount)
    return replace(targets, notes=[*notes, *targets.notes])


def _cells(
    sheet: Sheet, frame: pd.DataFrame, counts: pd.Series, amount: str, keys: Sequence[str]
) -> Targets:
    for name in frame.columns[1:]:
        if frame[name].hasnans:
            sheet.require(name, sheet.labels(name) != "", "where a level is needed")
    require_joint(sheet, amount, counts, frame)
    sizes: Mapping[str, float] | None = None
    notes: list[str] = []
    if amount != sheet.find(*AMOUNT_NAMES):
        notes.append(f"{sheet.name} is read as cells, as it has a row for each combination")
    elif not (heading(amount) in COUNT_NAMES or _are_shares_of_all(counts, frame["area"])):
        whole = pd.Series("the cells", frame.index)
        sizes, notes = check_sums(sheet, amount, counts, frame["area"], whole)
    cells = pd.DataFrame({name: each(key, sheet.shown(sheet.column(name))) for name in keys})
    again = cells.duplicated()
    if again.any():
        notes.append(f"{sheet.name}: added to an earlier row of the same cell: {list_rows(again)}")
    targets = joint_targets(sheet.name, frame.assign(count=counts), are_cells=True)
    sizes = targets.sizes if sizes is None else sizes
    return replace(targets, sizes=sizes, notes=[*notes, *targets.notes])


def _records(sheet: Sheet, frame: pd.DataFrame, weights: pd.Series, amount: str | None) -> Targets:
    how = f"weighted by {amount!r}" if amount else "of equal weight"
    notes = [f"{sheet.name} is read as {len(frame):,} records, {how}"]
    for name in frame.columns[1:]:
        if marks := [v for v in frame[name].dropna().unique() if key(v) in NA_MARKS]:
            notes.append(
                f"{sheet.name}: {name} {marks[0]!r} is taken as a category. If it is a missing "
                f'value, say so in the recodes: [{name}] missing = ["{marks[0]}"]'
            )
    targets = joint_targets(sheet.name, frame.assign(count=weights), are_cells=False)
    # With no amounts, no level can be a total of the others.
    tables = targets.tables if amount else []
    return replace(targets, notes=[*notes, *targets.notes], tables=tables)


def _are_shares_of_all(counts: pd.Series, areas: pd.Series) -> bool:
    parts = counts[~each(like_total, areas).astype(bool)] if areas.nunique() > 1 else counts
    return bool(np.isclose(parts.sum(), [1, 100], 0.005).any())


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


def _moments(sheet: Sheet, areas: pd.Series, covariates: Sequence[str]) -> Targets:
    terms = terms_in(sheet, areas)
    names = chosen_variables(sheet.name, terms, covariates)
    variables, moments = read_moments(sheet, areas, {name: terms[name] for name in names})
    try:
        return Targets(sheet.name, Moments(variables, moments, election=None))
    except InputError as error:
        raise InputError(f"{sheet.name}: {error}") from None
