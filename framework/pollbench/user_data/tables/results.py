"""A table of official results: each party's votes, by election and area."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import date, timedelta

import pandas as pd

from pollbench.core.errors import InputError
from pollbench.user_data.files.dates import dates
from pollbench.user_data.files.sheet import Sheet, each
from pollbench.user_data.spelling import heading, key
from pollbench.user_data.tables.populations.targets import WHOLE_AREA
from pollbench.user_data.tables.populations.totals import like_total
from pollbench.user_data.tables.recodes import Recodes

# The columns that are no party's.
RESULT_COLUMNS = ("election", "date", "area", "size", "seats")
# The names of a long table's two further columns, best first.
_PARTY = ("party", "option", "answer", "list", "candidate")
_VOTES = ("votes", "vote", "candidate votes", "count", "share", "percent", "pct")
RESULT_HEADER = (*RESULT_COLUMNS, "party")
# Like an empty cell, these are for a party that did not stand, or that needed no votes.
_NO_VOTES = ("-", "unopposed", "unop.", "uncontested", "acclaimed")
# In a long table, an area may have several rows of these.
_NO_PARTY = re.compile(r"ind(ep\w*)?\.?|others?|write-?ins?|none|no party|")


def as_wide(sheet: Sheet, area: str | None = None) -> Sheet:
    """A table with a row for each area and party, as one with a column for each party.

    Any other table is as it was. `area` is the poll's name for its column of areas.
    """
    party, amount = sheet.find(*_PARTY), sheet.find(*_VOTES)
    if not (party and amount):
        return sheet
    keys = [c for c in (sheet.find("election", "date"), sheet.find("area", area or "area")) if c]
    rows = sheet.cells.index.to_series()
    first = rows.groupby([rows * 0, *map(sheet.labels, keys)]).transform("min")
    # A wide table may have columns for the winner's party and the votes cast.
    if first.is_unique:
        return sheet
    names = sheet.labels(party)
    several = each(lambda name: bool(_NO_PARTY.fullmatch(key(name))), names).astype(bool)
    sheet.require(
        party,
        several | ~pd.concat([first, names], axis=1).duplicated(),
        "which already has a row. Tell the rows apart in a column 'area' or 'election', or add "
        "them up",
    )
    by_party = _votes(sheet, [amount])[amount].groupby([first, names.replace("", "no party")])
    # A column that differs between an area's rows has each party's seats, and not the area's.
    amounts = filter(None, map(sheet.find, ("size", "seats")))
    kept = [*keys, *(c for c in amounts if (sheet.labels(c).groupby(first).nunique() == 1).all())]
    cells = sheet.cells.loc[first.unique(), kept].join(by_party.sum(min_count=1).unstack())
    return replace(sheet, cells=cells)


def _require_one_date(sheet: Sheet) -> None:
    """Refuse rows of several elections whose column of dates has an unusual name."""
    for column in sheet.columns:
        if re.fullmatch(r"(election|polling)?(date|day|year)", heading(column)):
            days = sheet.labels(column)
            problem = "unlike its first row. Give each row's date in a column 'election'"
            sheet.require(column, days == days.iloc[0], problem)


def _votes(sheet: Sheet, columns: Sequence[str]) -> pd.DataFrame:
    cells = {c: sheet.cells[c].mask(each(key, sheet.cells[c]).isin(_NO_VOTES)) for c in columns}
    votes = replace(sheet, cells=sheet.cells.assign(**cells)).shares(columns)
    for column in columns:
        sheet.require(column, ~(votes[column] < 0), "where votes or a share are needed")
    return votes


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
    else:
        _require_one_date(sheet)
    areas = pd.Series(nation or WHOLE_AREA, days.index, dtype=object)
    if area:
        areas = recodes.levels("area", sheet, area)
        sheet.require(area, areas != "", "where an area is needed")
        if nation:
            areas = areas.mask(each(key, areas) == key(nation), nation)
    table = pd.DataFrame({"election": days, "area": areas})
    # Each region's subtotal may have the same name.
    again = table.duplicated(keep=False) & each(like_total, areas).astype(bool) & bool(area)
    table["area"] = areas.mask(again, areas + " in row " + areas.index.astype(str))
    names = [name for columns in parties.values() for name in columns]
    if not (area or when) and len(table) > 1:
        raise InputError(f"{sheet.name} has several rows, and no column 'area' or 'election'")
    sheet.require(area or when or names[0], ~table.duplicated(), "which already has a result")
    votes = _votes(sheet, names)
    for name in ("size", "seats"):
        if column := sheet.find(name):
            table[name] = sheet.numbers(column, whole=True)
            valid = (table[name] > 0) | (areas == nation) | each(like_total, areas).astype(bool)
            sheet.require(column, valid, "where a number above 0 is needed")
    sums = {party: votes[list(c)].sum(axis=1, min_count=1) for party, c in parties.items()}
    return table, pd.DataFrame(sums)
