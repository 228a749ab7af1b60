"""The presidential elections since 1960 by party, for a benchmark that spans them."""

from __future__ import annotations

from collections.abc import Sequence

from pollbench import NOT_VOTING, DataFile, Election, Poll
from pollbench.lazy import pd
from pollbench_benchmarks.elections.common.us_results import (
    NOMINEES,
    OTHER,
    PARTIES,
    electorate_2016,
    two_options,
    votes,
)
from pollbench_plugins.datasets import us
from pollbench_plugins.datasets.offline import state_table
from pollbench_plugins.datasets.parsed import parsed_once
from pollbench_plugins.datasets.r_columns import r_columns

NATIONAL = DataFile(
    "kjhealy/socviz/f0cb307260c0baf317298587937a785011adf8d0/data/elections_historic.rda",
    "60f1d10a4b9c318f506744e410c73f4b81835ba437a7a569914039c9bcf4cc06",
    fetched_by="us-anes",
    credit="US results before 1976: compiled by Kieran Healy (MIT)",
)
FIRST_BY_STATE = 1976
_REPUBLICAN_FIRST = (1984, 1988)


def election(year: int, polls: Sequence[Poll]) -> Election:
    """The two-party result and the electorate, in the nation and from 1976 in the states."""
    cast = _by_state(year) if year >= FIRST_BY_STATE else _national(year)
    result = two_options(cast[PARTIES[0]] / cast[list(PARTIES)].sum(axis=1))
    if year == FIRST_BY_STATE - 4:
        cast = pd.concat([cast, _rough_states(year, cast[OTHER][us.COUNTRY])])
    if year == 2016:
        # The one election whose non-voters are counted in these tables.
        sat_out = pd.Series({state: row[NOT_VOTING] for state, row in electorate_2016().items()})
        cast[NOT_VOTING] = pd.concat([sat_out, pd.Series({us.COUNTRY: sat_out.sum()})])
    electorate = {str(area): dict(row) for area, row in cast.iterrows()}
    return Election(us.ELECTIONS[year], result, polls, electorate)


def _by_state(year: int) -> pd.DataFrame:
    """The votes for each party and for the rest."""
    parties = PARTIES[::-1] if year in _REPUBLICAN_FIRST else PARTIES
    cast = votes(year).rename(columns=dict(zip(NOMINEES[year], parties, strict=True)))
    cast[OTHER] = cast.pop("total") - cast.sum(axis=1)
    cast.loc[us.COUNTRY] = cast.sum()
    return cast


def _national(year: int) -> pd.DataFrame:
    """The same, as shares. The file has the winner's share and lead."""
    rows = parsed_once(NATIONAL, r_columns, ("year", "win_party", "popular_pct", "popular_margin"))
    (row,) = rows.query("year == @year").to_dict("records")
    shares = [row["popular_pct"], row["popular_pct"] - row["popular_margin"]]
    parties = PARTIES if row["win_party"] == "Dem." else PARTIES[::-1]
    return pd.DataFrame([[*shares, 1 - sum(shares)]], [us.COUNTRY], [*parties, OTHER])


def _rough_states(year: int, other: float) -> pd.DataFrame:
    """Only the Democrat's share is known by state, so `other` is taken to be even across them."""
    results = state_table("pscl", "presidentialElections")
    democrat = results.loc[results["year"] == year, "demVote"] / 100
    return pd.DataFrame({PARTIES[0]: democrat, PARTIES[1]: 1 - other - democrat, OTHER: other})
