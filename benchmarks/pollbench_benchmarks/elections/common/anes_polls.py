"""Each ANES survey's interviews before the election, as a poll in the levels of `us-census`."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping
from datetime import timedelta
from functools import reduce
from typing import TypeVar

from pollbench import NOT_VOTING, PAST_VOTE, UNDECIDED, Poll, Variable
from pollbench.lazy import pd
from pollbench_benchmarks.elections.common import anes_codes as codes
from pollbench_benchmarks.elections.common.anes_files import FILES
from pollbench_benchmarks.elections.common.us_results import OTHER, PARTIES
from pollbench_plugins.datasets import us
from pollbench_plugins.datasets.parsed import parsed_once
from pollbench_plugins.datasets.r_columns import r_columns
from pollbench_plugins.sources import us_census

T = TypeVar("T")
RECALLED = Variable(PAST_VOTE, (*PARTIES, OTHER, NOT_VOTING))
# No survey began sooner before its election.
_CAMPAIGN = timedelta(days=75)


def anes_poll(year: int) -> Poll:
    """Every interview of `year`. With no known state it is in the nation, and with no date last."""
    rows, columns, variables = _rows(year), codes.COLUMNS[year], us_census.variables(year)
    sex, age, education, race = variables
    # Those aged 17 would be 18 by the election.
    ages = rows[columns.age].where(rows[columns.age] <= _as_of(codes.OLDEST, year))
    table = pd.DataFrame(
        {
            "area": us.COUNTRY,
            "vote": _votes(rows, codes.INTENTION[year]).fillna(UNDECIDED),
            "sex": _decoded(rows[columns.sex], sex.levels, _as_of(codes.SEX, year)),
            "age": pd.cut(ages, [16, 29, 44, 64, math.inf], labels=age.levels),
            "education": _decoded(
                rows[columns.education], education.levels, _as_of(codes.EDUCATION, year)
            ),
            "race": _decoded(rows[columns.race], race.levels, _as_of(codes.RACE, year)),
        }
    )
    if columns.state:
        table["area"] = rows[columns.state].map(_as_of(codes.STATE, year)).fillna(us.COUNTRY)
    if columns.weight:
        # The files have no design weights, so the final ones stand in to undo the oversamples.
        table["weight"] = table["base_weight"] = rows[columns.weight]
    if year in codes.RECALL:
        table[PAST_VOTE], variables = _votes(rows, codes.RECALL[year]), (*variables, RECALLED)
    if year in codes.DATES:
        days = _dates(rows, year)
        table["date"] = days.fillna(days.max())
        # In 1980, 44 people were reached only after the election, so nothing they said is used.
        table.loc[days.isna() & (table["vote"] == UNDECIDED), [v.name for v in variables]] = None
    return Poll.from_frame(
        table,
        PARTIES,
        variables,
        area=us.COUNTRY,
        end=table["date"].max() if "date" in table else us.ELECTIONS[year] - timedelta(days=1),
        pollster="ANES",
        outside=(OTHER, NOT_VOTING, UNDECIDED),
    )


def _rows(year: int) -> pd.DataFrame:
    """The columns that are used, as numbers."""
    names = {*codes.COLUMNS[year], *codes.DATES.get(year, ())} - {""}
    for vote in (table[year] for table in (codes.INTENTION, codes.RECALL) if year in table):
        names |= {*vote.columns.split(), *vote.not_voting}
    rows = parsed_once(FILES[year], r_columns, sorted(names))
    return pd.DataFrame({name: pd.to_numeric(rows[name]) for name in names}, dtype=float)


def _votes(rows: pd.DataFrame, vote: codes.Vote) -> pd.Series[str]:
    """A party or `NOT_VOTING`. A named candidate stands, even if the person may not vote."""
    parties = (vote.democrat, vote.republican, vote.other)
    answers = [_decoded(rows[name], (*PARTIES, OTHER), parties) for name in vote.columns.split()]
    answers += [_decoded(rows[name], [NOT_VOTING], [no]) for name, no in vote.not_voting.items()]
    return reduce(lambda known, more: known.fillna(more), answers)


def _dates(rows: pd.DataFrame, year: int) -> pd.Series[pd.Timestamp]:
    """Each interview's day. It is missing unless it falls in the campaign."""
    parts = codes.DATES[year]
    numbers = (rows[list(parts)] * pd.Series(parts)).sum(axis=1).astype(int) % 10_000
    days = pd.to_datetime((year * 10_000 + numbers).astype(str), format="%Y%m%d", errors="coerce")
    election = pd.Timestamp(us.ELECTIONS[year])
    return days.where(days.between(election - _CAMPAIGN, election))


def _decoded(
    column: pd.Series[float], levels: Iterable[str], groups: Iterable[codes.Codes]
) -> pd.Series[str]:
    pairs = zip(levels, groups, strict=True)
    return column.map({code: level for level, group in pairs for code in group}).astype("str")


def _as_of(table: Mapping[int, T], year: int) -> T:
    return table[max(since for since in table if since <= year)]
