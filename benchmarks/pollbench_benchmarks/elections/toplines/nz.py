"""New Zealand's polls, as listed on Wikipedia and scraped by Peter Ellis."""

from __future__ import annotations

from pathlib import Path
from typing import ClassVar

from pollbench import DataFile
from pollbench.lazy import pd
from pollbench_benchmarks.elections.toplines.base import Toplines
from pollbench_benchmarks.elections.toplines.parlgov import RESULTS, Party, parliaments
from pollbench_plugins.datasets.parsed import parsed_once
from pollbench_plugins.datasets.r_files import r_table

POLLS = DataFile(
    "ellisp/nzelect/d4f96597e5bdf22bc04f861c98615381679e3c55/pkg1/data/polls.rda",
    "4d5a429ab603dc878b70ad550b3b6d0485e9cdd493ed24f34ec2a82dc1169a9b",
    fetched_by="nz-toplines",
    credit="New Zealand toplines: Wikipedia; scraped by Peter Ellis (GPL-3)",
)
_PARTIES = (
    Party("National", 997),
    Party("Labour", 878),
    Party("Green", 1171),
    Party("NZ First", 891),
    Party("ACT", 617),
    Party("Maori", 114),
    Party("United Future", 1313),
    Party("Conservative", 1973, 2806),
    Party("Mana", 1972),
    Party("TOP", 2650),
)


class NzToplines(Toplines):
    """New Zealand's six elections of 2005-20, from each one's last 21 days of toplines."""

    name = "nz-toplines"
    country = "NZ"
    years = range(2005, 2021)
    files = (POLLS, RESULTS)
    labels: ClassVar = {"NZ": "New Zealand"}
    # No poll of the last weeks reports it. The exception is model-labelled.
    unlisted: ClassVar = {"2014": ["Mana"]}

    def polls(self) -> pd.DataFrame:
        return parsed_once(POLLS, _polls)

    def results(self) -> pd.DataFrame:
        return parliaments("NZL", _PARTIES)


def _polls(_: Path) -> pd.DataFrame:
    rows = r_table(POLLS).rename(columns=str).query("Pollster != 'Election result'")
    rows = rows.assign(
        pollster=rows["Pollster"].astype(str),
        start=pd.to_datetime(rows["StartDate"], unit="D"),
        end=pd.to_datetime(rows["EndDate"], unit="D"),
        percent=100 * rows["VotingIntention"],
    )
    wide = rows.pivot(index=["pollster", "start", "end"], columns="Party", values="percent")
    return wide.rename(columns=str).reset_index()
