"""A table of who does not stand where."""

from collections.abc import Sequence

import pandas as pd

from pollbench.core.errors import InputError, suggestion
from pollbench.user_data.files.sheet import Sheet
from pollbench.user_data.tables.places import spelt_as
from pollbench.user_data.tables.recodes import Recodes

ABSENT_COLUMNS = ("area", "option")


def read_absent(
    sheet: Sheet, areas: Sequence[str], options: Sequence[str], recodes: Recodes, area: str | None
) -> dict[str, list[str]]:
    """The options that do not stand in each area that has any. `area` is the poll's column."""
    where, who = sheet.column("area", area or "area"), sheet.column("option")
    places = _matched(sheet, where, recodes.levels("area", sheet, where), areas, "area")
    names = _matched(sheet, who, sheet.labels(who), options, "option")
    absent = {str(place): list(rows.unique()) for place, rows in names.groupby(places)}
    for place, missing in absent.items():
        if len(missing) == len(options):
            raise InputError(f"{sheet.name} leaves no option standing in {place}")
    return absent


def _matched(
    sheet: Sheet, column: str, names: pd.Series, known: Sequence[str], kind: str
) -> pd.Series:
    names = spelt_as(names, known)
    stray = ~names.isin(known)
    if stray.any():
        hint = suggestion(names[stray].iloc[0], known[:100])
        raise sheet.error(column, stray, f"which is no {kind} of this run. {hint}")
    return names
