"""Everything that a user names as one population: files and sources, with their areas' columns."""

from collections.abc import Sequence
from dataclasses import replace

from pollbench.core.errors import InputError, unknown
from pollbench.user_data.files.sheet import Sheet, each
from pollbench.user_data.spelling import heading, key
from pollbench.user_data.tables.filters import may_name, rows_meeting
from pollbench.user_data.tables.places import Places, read_places
from pollbench.user_data.tables.populations.amounts import like_weight
from pollbench.user_data.tables.populations.joining import joined
from pollbench.user_data.tables.populations.margins import AMOUNT_NAMES, variables_in
from pollbench.user_data.tables.populations.sources import Supplied, as_one_area
from pollbench.user_data.tables.populations.targets import (
    WHOLE_AREA,
    PopulationLayout,
    Targets,
    read_population,
)


def read_targets(given: Sequence[Supplied], layout: PopulationLayout) -> tuple[Targets, Places]:
    """The targets of them all, and what their columns say of each area as a whole.

    `layout.area` is the polls' column of areas, if they are to be estimated. Of several files, the
    covariates, the weight and the filter each apply to those that have their columns.
    """
    held = [{heading(n.partition("=")[0]): n for n in variables_in(g.sheet)} for g in given]
    for name in layout.covariates:
        if not any(heading(name) in names for names in held):
            known = {n.partition("=")[0] for names in held for n in names.values()}
            raise InputError(f"{_names(given)}: {unknown('variable', name, known)}")
    parts, places = [], Places()
    for supplied, names, where in zip(given, held, _filters(given, layout), strict=True):
        covariates = [name for name in layout.covariates if heading(name) in names]
        if layout.covariates and not covariates:
            raise InputError(f"{supplied.sheet.name} has none of the covariates that are named")
        weight = layout.weight if _weighted_by(supplied, given, layout.weight) else None
        targets, more = _read(
            supplied, replace(layout, covariates=covariates, weight=weight), where
        )
        parts.append(targets)
        places |= more
    return joined(parts), places


def _names(given: Sequence[Supplied]) -> str:
    return " and ".join(supplied.sheet.name for supplied in given)


def _weighted_by(one: Supplied, given: Sequence[Supplied], weight: str | None) -> bool:
    """Whether the column of weights is for this file. If none has it, any without amounts is."""
    if holders := [supplied for supplied in given if weight and supplied.sheet.find(weight)]:
        return any(one is holder for holder in holders)
    bare = [supplied for supplied in given if not supplied.sheet.find(*AMOUNT_NAMES, "weight")]
    return any(one is supplied for supplied in bare or given)


def _filters(given: Sequence[Supplied], layout: PopulationLayout) -> list[str | None]:
    """The filter, for each file that has a column which it names, or for all if none has."""
    named = [may_name(layout.where, supplied.sheet.columns) for supplied in given]
    return [layout.where if found or not any(named) else None for found in named]


def _read(given: Supplied, layout: PopulationLayout, where: str | None) -> tuple[Targets, Places]:
    sheet, notes, places = given.sheet, list(given.notes), Places()
    column = sheet.find("area", layout.area or "area")
    if layout.area and not column:
        raise InputError(
            f"{sheet.name} has no column {layout.area!r}, so it has no targets for each area. "
            "Give them by area or, to report groups under one set of weights for the whole "
            "sample, use --by or --among in place of --area"
        )
    if where:
        kept = rows_meeting(sheet, where, layout.recodes, column)
        notes.append(f"{sheet.name}: {kept.sum():,} of {len(kept):,} rows meet {where}")
        sheet = sheet.take(kept)
    if given.population:
        election = max(filter(None, [layout.election, given.population.election]), default=None)
        layout = replace(layout, election=election, voters=layout.voters or given.population.voters)
        if not layout.area:
            if (count := sheet.cells["area"].nunique()) > 1:
                notes.append(f"{sheet.name}: its {count:,} areas are added up")
                places = Places(summed=tuple(sheet.cells["area"].unique()) if where else ())
            elif where and layout.areas == (WHOLE_AREA,):
                layout = replace(layout, areas=list(sheet.cells["area"][:1]))
            sheet, column = as_one_area(sheet), None
    elif layout.area and column and not sheet.find("variable"):
        sheet, places, layout = _without_places(sheet, column, layout)
    targets = read_population(sheet, replace(layout, area=column))
    return replace(targets, notes=[*notes, *targets.notes]), places


def _without_places(
    sheet: Sheet, area: str, layout: PopulationLayout
) -> tuple[Sheet, Places, PopulationLayout]:
    """A frame less the columns that have one value in each area, and that no poll has."""
    amount = sheet.find(*filter(None, [layout.weight]), *AMOUNT_NAMES, "weight")
    areas = layout.recodes.levels("area", sheet, area)
    if not amount and areas.is_unique and (amount := sheet.find("size")):
        sheet = replace(sheet, cells=sheet.cells.rename(columns={amount: "count"}))
        amount = "count"
    if not amount or areas.nunique() < 2:
        return sheet, Places(), layout
    named = set(map(heading, layout.covariates))
    columns = [
        column
        for column in sheet.columns
        if column not in (area, amount) and not like_weight(column)
        if heading(column) not in AMOUNT_NAMES and not _is_polled(column, layout)
        if not named or heading(column) in {*named, "seats"}
        if each(key, sheet.cells[column]).groupby(areas).nunique().max() == 1
    ]
    covariates = [name for name in layout.covariates if sheet.find(name) not in columns]
    # Where only predictors are named, no other variable is wanted.
    unwanted = [] if covariates or not named else set(sheet.columns) - {area, amount}
    rest = replace(sheet, cells=sheet.cells.drop(columns=[*columns, *unwanted]))
    return rest, read_places(sheet, areas, columns), replace(layout, covariates=covariates)


def _is_polled(variable: str, layout: PopulationLayout) -> bool:
    column = layout.recodes.of(variable).column or variable
    return any(poll.find(column) for poll in layout.polls)
