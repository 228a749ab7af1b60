"""Denmark's polls, as compiled by Erik Gahner Larsen."""

from __future__ import annotations

from typing import ClassVar

from pollbench import DataFile
from pollbench.lazy import pd
from pollbench_benchmarks.elections.toplines.base import Toplines
from pollbench_benchmarks.elections.toplines.parlgov import RESULTS, Party, parliaments

POLLS = DataFile(
    "erikgahner/polls/eaa5d281adddb745898be9d6fd6dad1b560d3fa2/polls.csv",
    "67efece8ddfda3ed0963179171538497747270fe5edad463effa16815edbcacc",
    fetched_by="dk-toplines",
    credit="Danish toplines: compiled by Erik Gahner Larsen",
)
_PARTIES = (
    Party("party_a", 1629),
    Party("party_v", 1605),
    Party("party_o", 1418),
    Party("party_b", 211),
    Party("party_c", 590),
    Party("party_d", 2781),
    Party("party_f", 1644),
    Party("party_i", 376),
    Party("party_k", 1331),
    Party("party_p", 2782),
    Party("party_oe", 306),
    Party("party_aa", 2567),
)


class DkToplines(Toplines):
    """Denmark's three elections of 2011-19, from each one's last 21 days of toplines."""

    name = "dk-toplines"
    country = "DK"
    years = range(2011, 2020)
    files = (POLLS, RESULTS)
    labels: ClassVar = {"DK": "Denmark"}
    # A party goes by its letter on the ballot.
    names: ClassVar = {f"party_{letter}": letter.upper() for letter in "abcdfikopv"} | {
        "party_oe": "Ø",
        "party_aa": "Å",
    }

    def polls(self) -> pd.DataFrame:
        rows = pd.read_csv(POLLS.local()).rename(columns={"pollingfirm": "pollster"})
        return rows.assign(end=pd.to_datetime(rows[["year", "month", "day"]]))

    def results(self) -> pd.DataFrame:
        return parliaments("DNK", _PARTIES)
