"""Britain's published national polls, from Mark Pack's PollBase as tidied by Jack Bailey."""

from __future__ import annotations

from pathlib import Path
from typing import ClassVar

from pollbench import DataFile
from pollbench.lazy import pd
from pollbench_benchmarks.elections.toplines.base import Toplines
from pollbench_plugins.datasets import gb
from pollbench_plugins.datasets.parsed import parsed_once
from pollbench_plugins.datasets.r_files import r_table

POLLS = DataFile(
    "jackobailey/britpol/51a82a3a74a62e0d23b582c30085ba5e533f47af/data/pollbase.rda",
    "dc36f2de7451eef792a6783ee0957395dcbeef787623a82cdc2d870efd408019",
    fetched_by="gb-toplines",
    credit="British toplines: Mark Pack (PollBase); tidied by Jack Bailey (GPL-3 or later)",
)
RESULTS = DataFile(
    "jackobailey/britpol/51a82a3a74a62e0d23b582c30085ba5e533f47af/data/constituency_results.rda",
    "1e6b84fc0b4afad3b548e9d3ae06a6bf215050e00f017b9746da0b5ef26ba03d",
    fetched_by="gb-toplines",
    credit="British results by constituency: tidied by Jack Bailey (GPL-3 or later)",
)
_PARTIES = ["con", "lab", "lib"]


class GbToplines(Toplines):
    """Britain's 18 general elections of 1955-2019, from each one's last 21 days of toplines."""

    name = "gb-toplines"
    country = gb.COUNTRY
    years = range(1955, 2020)
    files = (POLLS, RESULTS)
    labels: ClassVar = {gb.COUNTRY: "Great Britain"}
    names: ClassVar = {"con": "Con", "lab": "Lab", "lib": "LD"}
    pollsters: ClassVar = {
        "ComRes": "(savanta )?comres|commr",
        "Ipsos MORI": "(ipsos )?mori",
        "Kantar": "kantar|tns",
        "YouGov": "yougov",
    }

    def polls(self) -> pd.DataFrame:
        rows = r_table(POLLS).rename(columns=str)
        days = {day: pd.to_datetime(rows[day], unit="D") for day in ("start", "end")}
        return rows.assign(**days, **{party: 100 * rows[party] for party in _PARTIES})

    def results(self) -> pd.DataFrame:
        return parsed_once(RESULTS, _national)


def _national(_: Path) -> pd.DataFrame:
    seats = r_table(RESULTS).rename(columns=str)
    # Some seats of 1992-2005 are there twice.
    seats = seats[seats["region"] != "Northern Ireland"].drop_duplicates(["date", "constituency"])
    days = pd.to_datetime(seats["date"], unit="D")
    votes = seats[[*_PARTIES, "nat", "oth"]].groupby(days).sum()
    percents = 100 * votes[_PARTIES].div(votes.sum(axis=1), axis=0)
    # The returns before 1955 are in doubt, so those elections only mark where a term begins.
    return percents[percents.index >= "1955"].reindex(percents.index).reset_index()
