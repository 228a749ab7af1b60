"""A table of official results: a row for each election and area, and a column for each party."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import date, timedelta

import pandas as pd

from pollbench.core.errors import InputError
from pollbench.user_data.files.dates import dates
from pollbench.user_data.files.sheet import Sheet, each
from pollbench.user_data.spelling import key
from pollbench.user_data.tables.populations.targets import WHOLE_AREA
from pollbench.user_data.tables.populations.totals import like_total
from pollbench.user_data.tables.recodes import Recodes

# The columns that are no party's.
RESULT_COLUMNS = ("election", "date", "area", "size", "seats")


def read_results(
    sheet: Sheet,
    parties: Mapping[str, Sequence[str]],
    recodes: Recodes,
    area: str | None,
    nation: str | None = None,
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Each row's `election`, `area` and any `size` and `seats`; and its votes, by party.

    `parties` has the columns that each is the sum of, and `area` is the column of areas. An empty
    cell is NaN. With no column of dates, the rows are of one election, held yesterday.
    """
    days = pd.Series(date.today() - timedelta(1), sheet.cells.index)
    if when := sheet.find("election", "date"):
        (days,) = dates(sheet, when)
    areas = pd.Series(nation or WHOLE_AREA, days.index, dtype=object)
    if area:
        areas = recodes.levels("area", sheet, area)
        sheet.require(area, areas != "", "where an area is needed")
        if nation:
            areas = areas.mask(each(key, areas) == key(nation), nation)
    table = pd.DataFrame({"election": days, "area": areas})
    names = [name for columns in parties.values() for name in columns]
    if not (area or when) and len(table) > 1:
        raise InputError(f"{sheet.name} has several rows, and no column 'area' or 'election'")
    sheet.require(area or when or names[0], ~table.duplicated(), "which already has a result")
    # A dash, like an empty cell, is for a party that did not stand.
    cells = {n: sheet.cells[n].mask(each(key, sheet.cells[n]) == "-") for n in names}
    votes = replace(sheet, cells=sheet.cells.assign(**cells)).shares(names)
    for name in names:
        sheet.require(name, ~(votes[name] < 0), "where votes or a share are needed")
    sheet.require(
        names[0],
        votes.sum(axis=1) > 0,
        "and no other option has a vote. Count its winner under one, such as Other",
    )
    for name in ("size", "seats"):
        if column := sheet.find(name):
            table[name] = sheet.numbers(column, whole=True)
            valid = (table[name] > 0) | (areas == nation) | each(like_total, areas).astype(bool)
            sheet.require(column, valid, "where a number above 0 is needed")
    sums = {party: votes[list(c)].sum(axis=1, min_count=1) for party, c in parties.items()}
    return table, pd.DataFrame(sums)
