"""YouGov's respondents of early 2015 by seat, as reweighted by Hanretty, Lauderdale and Vivyan."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from datetime import date, timedelta

from pollbench import Benchmark, Case, DataFile, Poll
from pollbench.lazy import pd
from pollbench_benchmarks.elections.common.gb_seats import (
    ELECTION_FORECAST,
    case_files,
    profiles,
    seat_case,
)
from pollbench_plugins.datasets import gb

POLLS = DataFile(
    f"{ELECTION_FORECAST}/working/constituency/2015constituencypollingdata.csv",
    "2f09c9fe663a5971ecb609fad178dcaf89c7c2474edbad7aaae6d62de0d66d66",
    fetched_by="gb-2015-seats",
    credit="The 2015 seat toplines: YouGov; reweighted by Hanretty, Lauderdale and Vivyan (GPL-2)",
)
DAY_ZERO = date(2014, 5, 7)
_COLUMNS = {
    "Con": "Conservatives",
    "Lab": "Labour",
    "LD": "Liberal.Democrats",
    "UKIP": "UKIP",
    "Green": "Greens",
    "SNP": "SNP",
    "Plaid": "Plaid.Cymru",
    gb.OTHER: "Other",
}


class Gb2015Seats(Benchmark):
    """Eight options' shares in 2015 in the 632 seats and the nation, from some 40 people a seat."""

    name = "gb-2015-seats"
    country = gb.COUNTRY
    years = (2015,)
    files = (POLLS, *case_files(2015))

    def cases(self) -> Iterator[Case]:
        rows = pd.read_csv(POLLS.local()).query("house == 'YouGov'")
        codes = {refno: str(area) for area, refno in profiles()["refno"].items()}
        polls = [_topline(row, codes[row["refno"]]) for _, row in rows.iterrows()]
        pooled = replace(Poll.pool(polls), area=gb.COUNTRY)
        yield seat_case(2015, [*polls, pooled], covariate_sets={})


def _topline(row: pd.Series[int], area: str) -> Poll:
    return Poll.topline(
        {option: row[column] / row["Total"] for option, column in _COLUMNS.items()},
        row["Total"],
        area=area,
        start=DAY_ZERO + timedelta(row["startdate"]),
        end=DAY_ZERO + timedelta(row["enddate"]),
        pollster="YouGov",
    )
