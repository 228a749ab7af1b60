"""A population to weight to, made from tidy frames of `area`, its variables and `count`."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from pollbench.core.errors import InputError, unknown
from pollbench.core.population import Cells, Margins, Population, Records
from pollbench.core.table import RESERVED, Table, Variable
from pollbench.user_data.files.limits import require_within
from pollbench.user_data.files.sheet import each, list_rows
from pollbench.user_data.spelling import heading, key
from pollbench.user_data.tables.populations.totals import is_1_or_100
from pollbench.user_data.tables.populations.untargeted import for_every_area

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


def chosen_variables(name: str, held: Iterable[str], covariates: Sequence[str]) -> list[str]:
    """Those of the variables that a population holds which are named, or else all of them."""
    known = {heading(variable): variable for variable in held}
    for covariate in covariates:
        if heading(covariate) not in known:
            raise InputError(f"{name}: {unknown('variable', covariate, known.values())}")
    chosen = sorted({known[variable] for variable in map(heading, covariates or known)}, key=key)
    if reserved := [variable for variable in chosen if variable in RESERVED]:
        raise InputError(f"{name}: a covariate cannot be called {reserved[0]!r}")
    return chosen


def margin_targets(
    name: str, frames: Sequence[pd.DataFrame], names: Sequence[str], totals: Mapping[Any, float]
) -> Targets:
    """The margins of the variables in `names`. `totals` is what each area's amounts add up to."""
    areas = set().union(*(frame["area"] for frame in frames))
    frames = [frame[["area", *(n for n in frame if n in names), "count"]] for frame in frames]
    frames = [frame for frame in frames if frame.shape[1] > 2]
    if lacking := sorted(areas.difference(*(frame["area"] for frame in frames))):
        raise InputError(f"{name} has no margin of {' or '.join(names)} for {lacking[0]}")
    frames, gaps = for_every_area(name, frames)
    tables = coded_tables(name, frames)
    return Targets(name, Margins(tables, election=None), _sizes(totals), gaps, tables)


def joint_targets(name: str, frame: pd.DataFrame, are_cells: bool) -> Targets:
    """Cells, or else records. Rows that lack a covariate count only toward their areas' sizes."""
    counts = frame["count"].groupby(frame["area"], observed=True)
    sizes = _sizes(counts.sum().to_dict())
    if not are_cells and frame["count"].nunique() > 1 and np.allclose(counts.mean(), 1, 0.001):
        # Weights that were scaled within each area add up to its sample, not to its size.
        sizes = {}
    names = list(frame.columns.drop(["area", "count"]))
    lacking = frame.isna().any(axis=1)
    if lacking.all():
        raise InputError(f"{name}: every row lacks one of {', '.join(names)}")
    notes = [f"{name}: left out for a missing covariate: {list_rows(lacking)}"]
    (table,) = coded_tables(name, [frame[~lacking]])
    if are_cells:
        population = Cells(table, election=None)
    else:
        records = table.select(["area", *names]).assign(Variable("weight"), table["count"])
        population = Records(records, election=None)
    return Targets(name, population, sizes, notes if lacking.any() else [], [table])


def _sizes(totals: Mapping[Any, float]) -> dict[str, float]:
    """The areas' sizes, or none if their amounts are shares within each area."""
    sizes = {str(area): total for area, total in totals.items() if total > 0}
    return {} if all(map(is_1_or_100, sizes.values())) else sizes


def coded_tables(file: str, frames: Sequence[pd.DataFrame]) -> list[Table]:
    """Tables whose levels are in one order and one spelling, whatever the file's."""
    variables, frames = {}, list(frames)
    for name in {str(name) for frame in frames for name in frame} - {"area", "count"}:
        values = pd.concat([frame[name] for frame in frames if name in frame])
        if values.dtype.kind == "f":
            variables[name] = Variable(name)
            continue
        spellings = sorted(values.unique(), reverse=True)
        spelt = {key(level): level for level in spellings}
        require_within("levels", len(spelt), f"{file}: {name}")
        variables[name] = Variable(name, tuple(spelt[level] for level in sorted(spelt)))
        for i, frame in enumerate(frames):
            if name in frame and len(spelt) < len(spellings):
                frames[i] = frame.assign(**{name: each(key, frame[name]).map(spelt)})
    return [Table.from_frame(f, [v for name, v in variables.items() if name in f]) for f in frames]
