"""A population as means and covariances."""

from collections.abc import Mapping, Sequence

import pandas as pd

from pollbench.core.errors import InputError
from pollbench.core.table import Floats, Variable
from pollbench.user_data.files.sheet import Sheet


def terms_in(sheet: Sheet, areas: pd.Series) -> dict[str, list[str]]:
    """Each variable's rows: one for a number, or one for each `variable=level`."""
    column = sheet.column("variable")
    terms = sheet.labels(column)
    sheet.require(column, terms != "", "where a variable is needed")
    sheet.require(column, ~pd.concat([areas, terms], axis=1).duplicated(), "which is listed twice")
    by_variable: dict[str, list[str]] = {}
    for term in sorted(set(terms)):
        by_variable.setdefault(term.partition("=")[0].strip(), []).append(term)
    return by_variable


def read_moments(
    sheet: Sheet, areas: pd.Series, terms: Mapping[str, Sequence[str]]
) -> tuple[list[Variable], dict[str, tuple[Floats, Floats]]]:
    """The variables that have these `terms`, and each area's means and covariances."""
    used = [term for name in terms for term in terms[name]]
    variables = [
        Variable(name, tuple(t.partition("=")[2].strip() for t in terms[name] if "=" in t))
        for name in terms
    ]
    numbers = pd.DataFrame({name: sheet.numbers(sheet.column(name)) for name in ["mean", *used]})
    numbers = numbers.set_axis(sheet.labels(sheet.column("variable")))
    moments = {}
    for area, rows in numbers.groupby(areas.to_numpy()):
        values = rows.reindex(used)
        lacking = values.isna().any(axis=1)
        if lacking.any():
            raise InputError(f"{sheet.name} lacks a figure for {lacking.idxmax()!r} in {area}")
        for v in variables:
            total = values.loc[list(terms[v.name]), "mean"].sum()
            if v.levels and abs(total - 1) > 0.01:
                raise InputError(f"{sheet.name}: the means of {v.name} sum to {total:g}, not 1")
        moments[str(area)] = values["mean"].to_numpy(), values[used].to_numpy()
    return variables, moments
