"""The checks of a population that need the poll: unnamed totals, and overlapping margins."""

from collections.abc import Collection

import numpy as np

from pollbench.core.banding import Banding
from pollbench.core.errors import InputError
from pollbench.core.population import Margins
from pollbench.core.table import Table
from pollbench.user_data.tables.populations.margins import MOST_ROUNDING
from pollbench.user_data.tables.populations.overlaps import align_overlaps
from pollbench.user_data.tables.populations.targets import Targets
from pollbench.user_data.tables.populations.totals import CENSUS_NOISE, unpolled_totals


def reconcile_with_poll(
    targets: Targets,
    interviews: Table,
    areas: Collection[str] = (),
    sets: Collection[Collection[str]] = (),
) -> Targets:
    """The targets less any area that is a total, and with their overlaps made to agree.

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
