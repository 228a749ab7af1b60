"""Everything that a user names as one population: files and sources, with their areas' columns."""

from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from pollbench.core.errors import InputError, unknown
from pollbench.user_data.files.limits import require_within
from pollbench.user_data.files.sheet import Sheet, each
from pollbench.user_data.settings.polls import TargetSettings
from pollbench.user_data.spelling import heading, key
from pollbench.user_data.tables.filters import may_name, rows_meeting
from pollbench.user_data.tables.places import Places, read_places
from pollbench.user_data.tables.populations.amounts import like_weight
from pollbench.user_data.tables.populations.joining import joined
from pollbench.user_data.tables.populations.margins import AMOUNT_NAMES, variables_in
from pollbench.user_data.tables.populations.sheets import read_population
from pollbench.user_data.tables.populations.sources import Supplied, source_targets
from pollbench.user_data.tables.populations.targets import WHOLE_AREA, Targets
from pollbench.user_data.tables.recodes import Recodes

Part = Sheet | Supplied


def variables_of(part: Part) -> list[str]:
    """Every variable of a file or a source, whether or not it is used."""
    return variables_in(part) if isinstance(part, Sheet) else part.columns


def read_targets(
    parts: Sequence[Part],
    settings: TargetSettings,
    covariates: Sequence[str],
    recodes: Recodes,
    polls: Sequence[Sheet],
    area: str | None,
    whole: str = WHOLE_AREA,
) -> tuple[Targets, Places]:
    """The targets of them all, and what their columns say of each area as a whole.

    `area` is the polls' column of areas. Without one, the targets are for the area `whole`. Of
    several files, the covariates, the weight and the filter each apply to those that have their
    columns.
    """
    held = [{heading(n.partition("=")[0]): n for n in variables_of(part)} for part in parts]
    for name in covariates:
        if not any(heading(name) in names for names in held):
            known = {n.partition("=")[0] for names in held for n in names.values()}
            files = " and ".join(part.name for part in parts)
            raise InputError(f"{files}: {unknown('variable', name, known)}")
    read, places = [], Places()
    is_all_sources = all(isinstance(part, Supplied) for part in parts)
    for part, names, where in zip(parts, held, _filters(parts, settings), strict=True):
        its_covariates = [name for name in covariates if heading(name) in names]
        if covariates and not its_covariates:
            raise InputError(f"{part.name} has none of the covariates that are named")
        if isinstance(part, Supplied):
            part = part.weighted_by(settings.population_weight) if is_all_sources else part
            # Alone, a source that is filtered to one area gives the whole that area's name.
            name_of_whole = None if whole == WHOLE_AREA and not parts[1:] else whole
            targets, more = source_targets(
                part, its_covariates, where, recodes, bool(area), name_of_whole
            )
        else:
            sheet, notes = _filtered(part, where, area, recodes)
            areas = _areas(sheet, area, whole, recodes)
            sheet, more, its_covariates = _without_places(
                sheet, areas, its_covariates, settings, recodes, polls
            )
            weight = settings.population_weight if _weighted_by(part, parts, settings) else None
            targets = read_population(sheet, areas, its_covariates, weight, recodes, polls)
            targets = replace(targets, notes=[*notes, *targets.notes])
        read.append(targets)
        places |= more
    return joined(read), places


def _weighted_by(one: Sheet, parts: Sequence[Part], settings: TargetSettings) -> bool:
    """Whether the column of weights is for this file. If none has it, any without amounts is."""
    sheets, weight = [part for part in parts if isinstance(part, Sheet)], settings.population_weight
    if holders := [sheet for sheet in sheets if weight and sheet.find(weight)]:
        return one in holders
    bare = [sheet for sheet in sheets if not sheet.find(*AMOUNT_NAMES, "weight")]
    return one in (bare or sheets)


def _filters(parts: Sequence[Part], settings: TargetSettings) -> list[str | None]:
    """The filter, for each file that has a column which it names, or for all if none has."""
    where = settings.population_where
    named = [may_name(where, part.columns) for part in parts]
    return [where if is_named or not any(named) else None for is_named in named]


def _filtered(
    sheet: Sheet, where: str | None, area: str | None, recodes: Recodes
) -> tuple[Sheet, list[str]]:
    if not where:
        return sheet, []
    kept = rows_meeting(sheet, where, recodes, sheet.find("area", area or "area"))
    return sheet.take(kept), [f"{sheet.name}: {kept.sum():,} of {len(kept):,} rows meet {where}"]


def _areas(sheet: Sheet, area: str | None, whole: str, recodes: Recodes) -> pd.Series:
    """Each row's area, under the name of its column if it has one."""
    column = sheet.find("area", area or "area")
    if area and not column:
        raise InputError(
            f"{sheet.name} has no column {area!r}, so it has no targets for each area. "
            "Give them by area or, to report groups under one set of weights for the whole "
            "sample, use --by or --among in place of --area"
        )
    if not column:
        return pd.Series(whole, sheet.cells.index, dtype=object)
    areas = recodes.levels("area", sheet, column)
    sheet.require(column, areas != "", "where an area is needed")
    require_within("areas", areas.nunique(), sheet.name)
    return areas.rename(column)


def _without_places(
    sheet: Sheet,
    areas: pd.Series,
    covariates: list[str],
    settings: TargetSettings,
    recodes: Recodes,
    polls: Sequence[Sheet],
) -> tuple[Sheet, Places, list[str]]:
    """A frame less the columns that have one value in each area, and that no poll has.

    With it come those columns, and the covariates that are not among them.
    """
    amount = sheet.find(*filter(None, [settings.population_weight]), *AMOUNT_NAMES, "weight")
    place, is_frame = areas.name, not sheet.find("variable")
    if is_frame and place and not amount and areas.is_unique and (amount := sheet.find("size")):
        sheet = replace(sheet, cells=sheet.cells.rename(columns={amount: "count"}))
        amount = "count"
    if not amount:
        return sheet, Places(), covariates
    named, several = set(map(heading, covariates)), is_frame and areas.nunique() > 1

    def describes_areas(column: str) -> bool:
        if column in (place, amount) or like_weight(column) or heading(column) in AMOUNT_NAMES:
            return False
        if any(poll.find(recodes.of(column).column or column) for poll in polls):
            return False
        wanted = heading(column) == "seats" or (several and (not named or heading(column) in named))
        return wanted and each(key, sheet.cells[column]).groupby(areas).nunique().max() == 1

    columns = list(filter(describes_areas, sheet.columns))
    covariates = [name for name in covariates if sheet.find(name) not in columns]
    # Where only predictors are named, no other variable is wanted.
    unwanted = [] if covariates or not named else set(sheet.columns) - {place, amount}
    rest = replace(sheet, cells=sheet.cells.drop(columns=[*columns, *unwanted]))
    return rest, read_places(sheet, areas, columns), covariates
