"""Variables that only some areas have targets for."""

from collections.abc import Sequence

import pandas as pd

from pollbench.core.errors import InputError
from pollbench.core.population import Margins, Population
from pollbench.user_data.files.sheet import listing

# In an area with no target for a variable, everybody has this level, so no weight depends on it.
NO_TARGET = "(no target)"


def for_every_area(
    name: str, margins: Sequence[pd.DataFrame]
) -> tuple[list[pd.DataFrame], list[str]]:
    """Margins of `area`, variables and `count`, each extended to the areas it lacks; and notes."""
    areas = sorted({area for margin in margins for area in margin["area"].unique()})
    extended, untargeted = [], dict[str, list[str]]()
    for margin in margins:
        parts, names = [margin], list(margin.columns[1:-1])
        for area in sorted(set(areas) - set(margin["area"])):
            in_area = [other[other["area"] == area] for other in margins]
            in_area = [part for part in in_area if len(part)]
            known = [variable for variable in names if any(variable in part for part in in_area)]
            joint = next((part for part in in_area if set(known) <= set(part)), None)
            if joint is None:
                raise InputError(
                    f"{name} has no margin of {' × '.join(names)} for {area}. Give it there too, "
                    "or give its variables apart in every area"
                )
            rest = [variable for variable in names if variable not in known]
            summed = joint.groupby(["area", *known], observed=True)["count"].sum().reset_index()
            parts.append(summed.assign(**dict.fromkeys(rest, NO_TARGET)))
            for variable in rest:
                untargeted.setdefault(variable, []).append(area)
        extended.append(pd.concat(parts) if len(parts) > 1 else margin)
    notes = [
        f"{name} has no target for {variable} in {listing('area', dict.fromkeys(places))}, "
        "so it is not weighted there"
        for variable, places in untargeted.items()
    ]
    return extended, notes


def untargeted_areas(population: Population) -> dict[str, set[str]]:
    """For each variable that has any, the areas with no target for it."""
    if not isinstance(population, Margins):
        return {}
    return {
        v.name: table.take(table[v.name] == v.levels.index(NO_TARGET)).present("area")
        for table in population.margins()
        for v in table.covariates
        if NO_TARGET in v.levels
    }
