"""Spain's polls, from a file that was made for a university course."""

from __future__ import annotations

from typing import ClassVar

from pollbench import DataFile
from pollbench.lazy import pd
from pollbench_benchmarks.elections.toplines.base import Toplines
from pollbench_benchmarks.elections.toplines.parlgov import RESULTS, Party, parliaments

POLLS = DataFile(
    "galaronpablo/Electoral-Data-Analysis-R/80d164c0f07066b4b002d9cc6e0d43d74317f539"
    "/data/historical_surveys.csv",
    "d31afef523852fdb623318cda335f796afb39971ef073d70e791e1f48194ac2e",
    fetched_by="es-toplines",
    credit="Spanish toplines: a student's copy of a course file, apparently from Wikipedia",
)
_PARTIES = (
    Party("PSOE", 902),
    Party("AP", 645, last=1986),
    Party("PP", 645, first=1989),
    Party("UCD", 135),
    Party("CDS", 637),
    Party("PCE", 118, last=1982),
    Party("IU", 118, first=1986),
    Party("PODEMOS", 2376, 2606, 2607, 2604, last=2015),
    Party("UP", 2376, 2606, 2607, 2604, first=2016, last=2016),
    Party("UP", 2376, 2606, 2604, first=2019),
    Party("CIU", 894),
    Party("UPYD", 551),
    Party("CS", 2375),
    Party("VOX", 2380),
)
_COLUMNS = {"field_date_from": "start", "field_date_to": "end", "size": "n"}


class EsToplines(Toplines):
    """12 Spanish general elections of 1982-2019, from each one's last 21 days of toplines."""

    name = "es-toplines"
    country = "ES"
    years = range(1982, 2020)
    files = (POLLS, RESULTS)
    labels: ClassVar = {"ES": "Spain"}
    successors: ClassVar = {"AP": "PP", "PCE": "IU", "IU": "UP", "PODEMOS": "UP"}
    pollsters: ClassVar = {
        "DEMOSCOPIA SERVICIOS": "demoscopia (y )?servicios",
        "ECO CONSULTING": "eco( consulting)?$",
    }
    # ParlGov's share for the PP looks too low to score against.
    left_out = ("2011",)

    def polls(self) -> pd.DataFrame:
        rows = pd.read_csv(POLLS.local()).rename(columns=_COLUMNS)
        seats = rows.loc[:, "UCD":].sum(axis=1) > 102
        shifted = (rows["date_elec"] == "2019-04-28") & (rows["CS"] < 6)
        rows = rows[~(rows["exit_poll"] | seats | shifted)]
        # Polls from early in a term report the parties that these two were formed from.
        return rows.fillna({"PP": rows["AP"], "UP": rows["PODEMOS"] + rows["IU"].fillna(0)})

    def results(self) -> pd.DataFrame:
        return parliaments("ESP", _PARTIES)
