"""A poll's columns of weights, turnout, strata and clusters."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pollbench.core.errors import InputError
from pollbench.core.sampling import CLUSTER, STRATUM
from pollbench.user_data.files.sheet import Sheet, listing
from pollbench.user_data.settings.polls import PollSettings
from pollbench.user_data.tables.question import Question
from pollbench.user_data.tables.recodes import Recodes, toml_key

Mask = NDArray[np.bool_]


def read_weights(sheet: Sheet, column: str, needed: Mask | bool = True) -> pd.Series:
    """Weights of 0 or more. In the rows where they are not `needed`, a blank is 0."""
    weights = sheet.numbers(column)
    weights = weights.mask(~(weights.notna() | needed), 0)
    sheet.require(column, weights >= 0, "where a weight of 0 or more is needed")
    if not weights.any():
        rows = listing("row", weights.index)
        raise InputError(f"{sheet.name}: column {column!r} is 0 in every row ({rows})")
    return weights


def read_chances(
    sheet: Sheet, column: str, recodes: Recodes, questions: Sequence[Question]
) -> pd.Series:
    """Chances from 0 to 1, after any recodes. In the rows that are in no share, a blank is 0."""
    if span := recodes.of(column).range:
        chances = (recodes.numbers(column, sheet, column) - span[0]) / (span[1] - span[0])
    elif recodes.named(column):
        recoded = recodes.levels(column, sheet, column).to_frame(column)
        chances = Sheet(sheet.name, recoded).numbers(column)
    else:
        chances = sheet.numbers(column)
    for question in questions:
        known = chances.notna() | (question.codes < 0)
        sheet.require(column, known, f"where a chance is needed, as {question.name} is answered")
    chances = chances.fillna(0)
    problem = (
        "where a chance from 0 to 1 is needed. For a scale, add to the recodes: "
        f"[{column}] numeric = true, and range = [LOWEST, HIGHEST]"
    )
    sheet.require(column, chances.between(0, 1), problem)
    if not any(chances[question.codes >= 0].any() for question in questions):
        raise InputError(f"{sheet.name}: column {column!r} is 0 for all who named an option")
    return chances


def read_units(
    sheet: Sheet, settings: PollSettings, recodes: Recodes, areas: pd.Series | None
) -> tuple[pd.DataFrame, list[str]]:
    """A number for each row's stratum and cluster, where the poll has them; and notes.

    `areas` has each row's area, if the areas were sampled apart.
    """
    units, notes = pd.DataFrame(index=sheet.cells.index), list[str]()
    for variable, given in ((STRATUM, settings.stratum), (CLUSTER, settings.cluster)):
        if given:
            column = sheet.column(given)
            names = recodes.levels(column, sheet, column)
            sheet.require(column, names != "", "where the name of a stratum or cluster is needed")
            units[variable.name] = pd.factorize(names, sort=True)[0]
    if units.columns.empty:
        return units, notes
    named = list(filter(None, [settings.stratum, settings.cluster]))
    spanning = any(recodes.of(name).spans_areas for name in named)
    if areas is not None and not spanning and _restart(units, areas):
        # A cluster's name need differ only from the others' in its stratum.
        widest = units.columns[0]
        units[widest] = units.groupby([areas, widest]).ngroup()
        notes.append(
            f"The names in {named[0]!r} recur from area to area, so each area's are taken to be "
            "its own. If they are the same everywhere, as interviewers may be, add to the recodes: "
            f"[{toml_key(named[0])}] spans_areas = true"
        )
    return units.astype(float), [*notes, *_on_lone_clusters(sheet, units, settings)]


def _restart(units: pd.DataFrame, areas: pd.Series) -> bool:
    """Whether the names start again in each area, which shows in one that most areas have.

    A real cluster may cross a border, and must then stay whole.
    """
    most = max(areas.nunique() / 2, 1)
    spread = areas.groupby([units[name] for name in units]).nunique().max()
    if spread > 1 or STRATUM.name not in units:
        return bool(spread > most)
    return bool(areas.groupby(units[STRATUM.name]).nunique().max() > most)


def _on_lone_clusters(sheet: Sheet, units: pd.DataFrame, settings: PollSettings) -> list[str]:
    clusters = units.get(CLUSTER.name, sheet.cells.index.to_series())
    sizes = clusters.groupby(units.get(STRATUM.name, 0 * clusters)).nunique()
    if settings.cluster and sizes.sum() < 2:
        raise InputError(f"{sheet.name}: column {settings.cluster!r} has only one cluster")
    if not (lone := int((sizes == 1).sum())):
        return []
    unit = "cluster" if settings.cluster else "interview"
    return [
        f"{lone:,} of the {len(sizes):,} strata have one {unit}. Each of those is set against the "
        "whole sample, which errs toward a larger standard error"
    ]
