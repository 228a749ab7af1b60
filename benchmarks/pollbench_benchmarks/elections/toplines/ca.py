"""Canada's campaign polls, as listed on Wikipedia and parsed by Pollster Audit."""

from __future__ import annotations

import json
from typing import ClassVar

from pollbench import DataFile
from pollbench.lazy import pd
from pollbench_benchmarks.elections.toplines.base import Toplines
from pollbench_benchmarks.elections.toplines.parlgov import RESULTS, Party, parliaments

_HASHES = {
    1979: "df460d0b6fc68f95729cc3ae1a09a72f8c82ded35cf2f843b8538e1a93897e3b",
    1980: "7cfc48f441d6f18756ac12e3db055110885a1bbcd9ed334629f4d1d35462c7c0",
    1984: "3aa5008b028e81487deea4e9f05801b54a9fe8f7fbc56f2ee365190fe56a2f12",
    1988: "53de079d281c0aa13fa56591d04d05f328b6ae28cff8d19a1cfc3cd1176ac6a9",
    1993: "80848d910f6a99fad09179fafb49cb59a4440b3efc7937c790c41e07d6916c9a",
    1997: "5ccbefc2865822007254352e07b624dacb61488baa9c968dd87dd089ba015d25",
    2000: "cf1cb29b664a0da9e4e8d955d78fdeff39b57e4cf270c88fc5d114ac5993bebc",
    2004: "7e27c852705adb1ce739c5b38072e5ffb240cb6d0629c9b29732695a35f7835c",
    2006: "d8b2ed1c8dbfd6ffe6e083d1ff695e8368d5fad3ac2e268728937c2923f8522e",
    2008: "bb2ebb4084e83ddafe46f96555e4dc9db041a9db3c5ede6352950bd965081940",
    2011: "cd0fd8b49ed2462d849a0fbe6fcb226393dacd2b6a52f410b4db6114a3d87594",
    2015: "095918c72630ee151b5ea8236fed1abad6a0255663c018511bb3d79615003d2d",
    2019: "9f6c3e3209f349ed7d445587f56e0d19d4341d453307531291c566a10f1a2d0b",
    2021: "a7b6ba930535ec6bf1f50bd7860f771454f3b0d57b1212ee1139ae30c3854e3a",
}
POLLS = tuple(
    DataFile(
        "PollsterAudit/PollsterAuditApi/8288d0826e652608f4b57f78bdd84543f70137cd"
        f"/v1/{year}/campaign_period.json",
        sha256,
        fetched_by="ca-toplines",
        credit="Canadian toplines: Wikipedia (CC BY-SA); parsed by Pollster Audit (GPL-3)",
    )
    for year, sha256 in _HASHES.items()
)
_PARTIES = (
    Party("LPC", 368),
    Party("PC", 794),
    Party("Reform", 897, last=1997),
    Party("CA", 897, first=2000),
    Party("CPC", 1255),
    Party("NDP", 296),
    Party("BQ", 448),
    Party("GPC", 1259),
    Party("SC", 1392),
    Party("PPC", 2791),
)


class CaToplines(Toplines):
    """Canada's 14 federal elections of 1979-2021, from each one's last 21 days of toplines."""

    name = "ca-toplines"
    country = "CA"
    years = range(1979, 2022)
    files = (*POLLS, RESULTS)
    labels: ClassVar = {"CA": "Canada"}
    successors: ClassVar = {"Reform": "CA", "CA": "CPC", "PC": "CPC"}
    pollsters: ClassVar = {
        "Angus Reid": "angus reid",
        "COMPAS": "compas",
        "Decima": "(harris-)?decima",
        "EKOS": "ekos",
        "Innovative Research": "innovative",
        "Ipsos": "ipsos",
        "Léger": "l[eé]ger",
        "Nanos": "nanos|ses$",
        "Strategic Counsel": "strategic",
    }

    def polls(self) -> pd.DataFrame:
        tables = (json.loads(file.local().read_bytes()) for file in POLLS)
        rows = pd.DataFrame(
            dict(zip(table["headings"], row, strict=True))
            for table in tables
            for row in table["data"]
        )
        rows = rows.rename(columns={"PollingFirm": "pollster", "SampleSize": "n"})
        return rows.assign(end=pd.to_datetime(rows["Date"], unit="ms"))

    def results(self) -> pd.DataFrame:
        return parliaments("CAN", _PARTIES)
