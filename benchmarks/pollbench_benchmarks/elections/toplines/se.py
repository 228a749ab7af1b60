"""Sweden's polls and results, as compiled by Måns Magnusson and contributors."""

from __future__ import annotations

from typing import ClassVar

from pollbench import DataFile
from pollbench.lazy import pd
from pollbench_benchmarks.elections.toplines.base import Toplines
from pollbench_plugins.datasets.r_files import r_table

_CREDIT = "Swedish toplines and results: Måns Magnusson and contributors (CC0)"
POLLS = DataFile(
    "MansMeg/SwedishPolls/5df438f4038cb36429c1049fa60b064dd044d191/Data/Polls.csv",
    "6d583cfb45eb022374a6275e721d701d48c091e64fa002efdddaeb5eb2c02472",
    fetched_by="se-toplines",
    credit=_CREDIT,
)
RESULTS = DataFile(
    "MansMeg/SwedishPolls/5df438f4038cb36429c1049fa60b064dd044d191/RPackage/data/elections.rda",
    "4abc2e3acfe53b587aaa86d5bfed9c3b98fa1224a9f67fb639644dcc75e1edba",
    fetched_by="se-toplines",
    credit=_CREDIT,
)
_PARTIES = ["S", "M", "SD", "C", "V", "KD", "L", "MP", "FI"]


class SeToplines(Toplines):
    """Sweden's seven elections of 1998-2022, from each one's last 21 days of toplines."""

    name = "se-toplines"
    country = "SE"
    years = range(1998, 2023)
    files = (POLLS, RESULTS)
    labels: ClassVar = {"SE": "Sweden"}

    def polls(self) -> pd.DataFrame:
        rows = pd.read_csv(POLLS.local())
        rows = rows.rename(columns={"house": "pollster", "collectPeriodFrom": "start"})
        return rows.assign(end=rows["collectPeriodTo"].fillna(rows["PublDate"]))

    def results(self) -> pd.DataFrame:
        # The election of 1970 is dated in 1973.
        rows = r_table(RESULTS).rename(columns=str).query("PublYearMonth != '1970-sep'")
        return rows[_PARTIES].assign(date=pd.to_datetime(rows["PublDate"], unit="D"))
