"""A poll's columns of groups."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from pollbench.core.errors import InputError
from pollbench.core.table import Ints
from pollbench.user_data.files.limits import require_within
from pollbench.user_data.files.sheet import each
from pollbench.user_data.spelling import BLANKS, key
from pollbench.user_data.tables.interviews import Interviews
from pollbench.user_data.tables.ordering import in_order
from pollbench.user_data.tables.recodes import Recodes


@dataclass(frozen=True)
class Groups:
    """A column's `levels`, and each interview's place among them, or -1."""

    name: str
    levels: Sequence[str]
    codes: Ints
    wording: str = ""

    @classmethod
    def of(cls, name: str, levels: Sequence[str], values: pd.Series, wording: str = "") -> Self:
        places = {level: place for place, level in enumerate(levels)}
        codes = each(lambda value: places.get(value, -1), values).to_numpy(np.intp)
        return cls(name, levels, codes, wording)

    @classmethod
    def everybody(cls, interviews: int) -> Self:
        """The whole sample, which has no name."""
        return cls("", [""], np.zeros(interviews, np.intp))


def read_groups(
    interviews: Interviews,
    name: str,
    recodes: Recodes,
    area: str | None,
    nesting: Mapping[str, Mapping[str, str]],
) -> Groups:
    """A column of groups after its recodes, or a wider place of the areas."""
    sheet, table = interviews.sheet, interviews.table
    if name in nesting and not sheet.find(name):
        places = pd.Series(table.lookup("area", nesting[name], ""))
        return Groups.of(name, sorted(set(nesting[name].values())), places)
    coded = {name: variable.levels for name, variable in table.variables.items() if variable.levels}
    column = sheet.find(recodes.of(name).column or name) or (name if name in coded else None)
    column = column or sheet.column(name)
    variable = "area" if column == area else recodes.variable_in(column)
    if variable in coded and (variable == "area" or column not in sheet.columns):
        values = table.select([variable]).to_frame()[variable]
    else:
        values = recodes.levels(variable, sheet, column)
        # The targets may know a level that would otherwise pass for a blank, such as NA.
        blanks = BLANKS - set(map(key, coded.get(variable, ())))
        values = values.mask(each(key, values).isin(blanks))
    levels = list(values.dropna().unique())
    require_within("levels", len(levels), f"{sheet.name}: column {column!r}")
    if not levels:
        raise InputError(f"{sheet.name}: column {column!r} is empty, so it has no groups")
    levels = in_order(levels, sheet, column, recodes, variable)
    wording = recodes.wording(variable, sheet) or recodes.wording(column, sheet)
    return Groups.of(sheet.find(name) or name, levels, values, wording)
