"""Who polled whom, where and when, and which rows repeat another."""

import math
import re
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, replace
from datetime import date, timedelta
from typing import Self

import pandas as pd

from pollbench.core.errors import InputError
from pollbench.core.fieldwork import latest_first
from pollbench.core.shell import quoted
from pollbench.user_data.files.dates import FOOTNOTE, periods
from pollbench.user_data.files.limits import require_within
from pollbench.user_data.files.sheet import Sheet, each, list_rows
from pollbench.user_data.spelling import heading, key, label
from pollbench.user_data.tables.recodes import Recodes
from pollbench.user_data.tables.toplines.columns import find_roles, strip_marks

# From a poll's area and last day, a key for the election that it is about.
ElectionOf = Callable[[str, date], Hashable]
# The bases that a poll may report on, best first: likely voters down to all adults.
_BASES = (r"lvs?\d*|likely", r"rvs?\d*|registered", "v|voters?", "a|adults?|all")
_BASE_AFTER_SIZE = re.compile(rf"(?<=\d)\s*\(?(?:{'|'.join(_BASES)})(?: \w+)?\)?\s*$", re.I)
_MOST_DAYS = 300
# Rows with one poll's id, or the same figures, are one poll if they end within this many days.
_SAME_POLL_DAYS = 3


@dataclass(frozen=True)
class DatedRows:
    """A sheet of toplines, the column of each role, and each row's `start` and `end`."""

    sheet: Sheet
    roles: dict[str, str]
    days: pd.DataFrame
    notes: list[str]

    def take(self, rows: "pd.Series[bool]") -> Self:
        return replace(self, sheet=self.sheet.take(rows), days=self.days[rows])

    def recoded(self, recodes: Recodes) -> Self:
        """The rows with any recodes of their pollsters and areas."""
        columns = {
            self.roles[role]: recodes.levels(role, self.sheet, self.roles[role])
            for role in ("pollster", "area")
            if role in self.roles and recodes.named(role)
        }
        return replace(self, sheet=replace(self.sheet, cells=self.sheet.cells.assign(**columns)))

    def labels(self, role: str) -> "pd.Series[str]":
        """A role's labels, which are empty where they are missing or it has no column."""
        if column := self.roles.get(role):
            return self.sheet.labels(column).mask(self.sheet.blank(column), "")
        return pd.Series("", self.days.index, dtype=object)


def read_dated_rows(sheet: Sheet, columns: Mapping[str, str]) -> DatedRows:
    """Find the roles, given those that `columns` names, and read the field dates."""
    roles = find_roles(sheet, columns)
    if "answer" not in roles:
        require_within("polls", len(sheet.cells), sheet.name)
    footnoted = [roles[role] for role in ("n", "pollster", "answer") if role in roles]
    sheet = strip_marks(sheet, FOOTNOTE, *footnoted)
    end, start = roles["date"], roles.get("start", roles["date"])
    for column in (end, start):
        dated = quoted(f"`{column}` > '1900-01-01'")
        remedy = f"To skip such rows: --where {dated}"
        sheet.require(column, ~sheet.blank(column), "where a date is needed", remedy)
    ends, starts = periods(sheet, end, start)
    days = ends.assign(start=starts["start"])
    notes = []
    if (ahead := days["end"] > date.today()).any():
        last, rows = max(days["end"]), list_rows(ahead)
        notes.append(f"{sheet.name}: column {end!r} is in the future, up to {last}: {rows}")
    return DatedRows(sheet, roles, days, notes)


def read_fieldwork(
    rows: DatedRows, sizes: pd.DataFrame, area: str, election_of: ElectionOf
) -> pd.DataFrame:
    """Each row's `start`, `end`, `area`, `n`, `pollster`, `poll` and `question`, and three codes.

    Rows of one `race` are averaged together, and those of one `series` are by one pollster in one
    race. `base` is lowest for likely voters.
    """
    sheet = rows.sheet
    table = rows.days.assign(**{r: rows.labels(r) for r in ("pollster", "poll", "question")})
    if start := rows.roles.get("start"):
        sheet.require(start, table["start"] <= table["end"], "which is after the poll's end")
    lengths = ordinals(table["end"]) - ordinals(table["start"])
    problem = f"so the fieldwork would last over {_MOST_DAYS} days. Is a year mistyped?"
    sheet.require(start or rows.roles["date"], lengths <= _MOST_DAYS, problem)
    table["area"] = _areas(rows, area)
    require_within("areas", table["area"].nunique(), sheet.name)
    elections = pd.Series(list(map(election_of, table["area"], table["end"])), table.index)
    table["race"] = table.groupby(["area", elections], dropna=False, sort=False).ngroup()
    table["n"] = sizes["n"]
    bases = rows.labels("base")
    table["base"] = each(_base_rank, bases.where(bases != "", sizes["suffix"])).astype(int)
    return table.assign(series=_series(table))


def read_sizes(rows: DatedRows, assumed: int | None) -> tuple[pd.DataFrame, list[str]]:
    """Each row's `n`, and the `suffix` in its cell, such as LV; and a note on any n not given.

    That is the `assumed` one, or else the median of the other polls'.
    """
    sheet, column = rows.sheet, rows.roles.get("n")
    sizes = pd.DataFrame({"n": math.nan, "suffix": ""}, rows.days.index)
    if column:
        sizes["n"] = strip_marks(sheet, _BASE_AFTER_SIZE, column).numbers(column, whole=True)
        sizes["suffix"] = each(lambda v: re.sub(r".*\d\W*", "", label(v)), sheet.cells[column])
        sheet.require(column, ~(sizes["n"] < 1), "where a sample size is needed, or else a blank")
    if not (lacking := sizes["n"].isna()).any():
        return sizes, []
    if lacking.all() and not assumed:
        raise InputError(
            f"{sheet.name} gives no poll's n",
            remedy="If its column has an unusual name, give --column n=NAME. "
            "Otherwise give the n to assume, as in --sample-size 1000",
        )
    # A long table has several rows for one poll.
    polls = rows.days.assign(n=sizes["n"], house=rows.labels("pollster"), area=rows.labels("area"))
    size = assumed or round(polls.drop_duplicates()["n"].median())
    whence = "" if assumed else ", the median of the others,"
    note = f"{sheet.name}: n is taken to be {size:,}{whence} where it is blank"
    return sizes.fillna({"n": size}), [f"{note}: {list_rows(lacking)}"]


def ordinals(days: pd.Series) -> "pd.Series[int]":
    """Each date as a number of days."""
    return pd.Series([day.toordinal() for day in days], days.index, dtype=int)


def _series(rows: pd.DataFrame) -> pd.Series:
    """A code for each pollster in each race.

    Rows that name no pollster share a code only if they have one poll id, or are one poll's bases.
    """
    unnamed, places = rows["pollster"] == "", rows.index.to_series()
    days = [rows[name] for name in ("race", "pollster", "poll", "start", "end")]
    # Two sizes for one base are two polls.
    sizes = rows.groupby([*days, "base"])["n"].transform("nunique")
    versions = sizes.groupby(days).transform("max") == 1
    bases = rows.groupby(days)["base"].transform("nunique") > 1
    alone = places.mask(versions & bases, places.groupby(days).transform("min"))
    links = [rows["poll"].where(unnamed, ""), alone.where(unnamed & (rows["poll"] == ""), 0)]
    return rows.groupby(["race", "pollster", *links], sort=False).ngroup()


def _areas(rows: DatedRows, default: str) -> pd.Series:
    if (column := rows.roles.get("area")) is None:
        return pd.Series(default, rows.days.index, dtype=object)
    if heading(column) == "state":
        # FiveThirtyEight leaves it empty for the nation.
        return rows.labels("area").replace("", default)
    areas = rows.sheet.labels(column)
    rows.sheet.require(column, areas != "", "where an area is needed")
    return areas


def _base_rank(base: str) -> int:
    words = key(base)
    fits = (re.match(rf"(?:{names})\b", words) for names in _BASES)
    # "All registered voters" are registered voters.
    named = (re.search(rf"\b(?:{names})\b", words) for names in _BASES[:2])
    return min(
        (rank for matches in (fits, named) for rank, fit in enumerate(matches) if fit),
        default=len(_BASES),
    )


def repeats(polls: pd.DataFrame, shares: pd.DataFrame) -> "pd.Series[str]":
    """The reason to set aside each row that is a copy or a lesser version of another."""
    copies = same_figures(polls, shares, "pollster")
    order = polls.assign(unlisted=shares.isna().sum(axis=1), small=-polls["n"])[~copies]
    order = order.sort_values(["base", "unlisted", "outside", "small"], kind="stable")
    ends = ordinals(order["end"]).groupby([order["series"], order["poll"]])
    one = (order["poll"] != "") & (ends.transform("max") - ends.transform("min") <= _SAME_POLL_DAYS)
    same_id = one & order.duplicated(["series", "poll"])
    versions = order.index[order.duplicated(["series", "start", "end"]) | same_id]
    twice = pd.Series("entered twice", polls.index[copies], dtype=object)
    lesser = pd.Series("another version of a poll that is counted", versions, dtype=object)
    return pd.concat([twice, lesser])


def same_figures(polls: pd.DataFrame, shares: pd.DataFrame, *also: str) -> "pd.Series[bool]":
    """Whether an earlier row has the same race, dates, size, base and shares, and these too."""
    columns = ["race", "start", "end", "n", "base", *also]
    return pd.concat([polls[columns], shares], axis=1, ignore_index=True).duplicated()


def republished(polls: pd.DataFrame, shares: pd.DataFrame) -> pd.DataFrame:
    """The polls that have another's pollster, n and shares, as releases for `overlapped`.

    Those that end within a few days of each other then overlap.
    """
    # The releases of a rolling tracker are often alike, and are not one poll for that.
    polls = polls[~_is_rolling(polls)[polls.index]]
    figures = pd.concat(
        [polls[["series", "base", "n"]], shares.loc[polls.index]], axis=1, ignore_index=True
    )
    alike = figures.groupby(list(figures), dropna=False).ngroup()
    earliest = polls["end"] - timedelta(_SAME_POLL_DAYS)
    return latest_first(polls.assign(series=alike, start=earliest)[alike.duplicated(keep=False)])


def _is_rolling(polls: pd.DataFrame) -> "pd.Series[bool]":
    """Whether each release shares a day with the one before or after it in its series."""
    ordered = polls.sort_values(["series", "end"], kind="stable")
    ends = ordinals(ordered["end"]).groupby(ordered["series"]).shift()
    shares_a_day = ordinals(ordered["start"]) <= ends
    return shares_a_day | shares_a_day.shift(-1, fill_value=False)
