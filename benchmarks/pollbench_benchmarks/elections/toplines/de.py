"""Polls for the Bundestag and the parliaments of the Länder."""

from __future__ import annotations

from pathlib import Path
from typing import ClassVar

from pollbench import DataFile
from pollbench.lazy import pd
from pollbench_benchmarks.elections.toplines.base import Toplines
from pollbench_plugins.datasets.parsed import parsed_once
from pollbench_plugins.datasets.r_files import r_table

_BY_ZWEITSTIMME = (
    "German toplines and results: wahlrecht.de and others; compiled by zweitstimme.org"
)
POLLS_TO_2017 = DataFile(
    "TheEconomist/2021-germany-election-model-PUBLIC/89bf9b4515f04f8ce28aa4924163b86e4fae3071"
    "/data/historical_polls.csv",
    "9011d91fed79d106cc009b01f2fb7bc5147295ddb669d8ec728ef22a29e493f9",
    fetched_by="de-toplines",
    credit="German toplines to 2017: tidied by The Economist (MIT; CC BY 4.0 for its own data)",
)
POLLS_SINCE = DataFile(
    "zweitstimme-org/prediction-2025/70268526a0f4004043a3a7a8d6d90f68eb45350c"
    "/output/polls/wahlrecht_polls_2025-02-21.RData",
    "e6fdd8d0a548abafc817ca108957776bd819e847168010a81a550fc1d6183ed4",
    fetched_by="de-toplines",
    credit=_BY_ZWEITSTIMME,
)
LAND_POLLS = DataFile(
    "zweitstimme-org/state-models-jelst/afa9dbabcc71f2edc4e78453d43e5aa5c2931822"
    "/data/state-polls.csv",
    "b46fb73833f6a97dec928bd46246fffa92fc63d881f5766cc647dbea4667dee8",
    fetched_by="de-toplines",
    credit=_BY_ZWEITSTIMME,
)
RESULTS = DataFile(
    "zweitstimme-org/state-models/b367d7d5832ed23760db8ffcecfbace022a861e9"
    "/data/input/03_federal-election-results.csv",
    "8be8cef3046647c93b237f5b7168d3af522cd58fe38496458bfb8d27d68b1a19",
    fetched_by="de-toplines",
    credit=_BY_ZWEITSTIMME,
)
LAND_RESULTS = DataFile(
    "zweitstimme-org/state-models/b367d7d5832ed23760db8ffcecfbace022a861e9"
    "/data/input/01_state-election-results.csv",
    "5ea1c53227c36bb1a7f2ef277a927554f6b928d224b03e63efa441f8cf6aba02",
    fetched_by="de-toplines",
    credit=_BY_ZWEITSTIMME,
)
_LAENDER = {
    "BB": "Brandenburg",
    "BE": "Berlin",
    "BW": "Baden-Württemberg",
    "BY": "Bavaria",
    "HB": "Bremen",
    "HE": "Hesse",
    "HH": "Hamburg",
    "MV": "Mecklenburg-Vorpommern",
    "NI": "Lower Saxony",
    "NW": "North Rhine-Westphalia",
    "RP": "Rhineland-Palatinate",
    "SH": "Schleswig-Holstein",
    "SL": "Saarland",
    "SN": "Saxony",
    "ST": "Saxony-Anhalt",
    "TH": "Thuringia",
}


class DeToplines(Toplines):
    """12 federal and 81 Land elections of 1972-2025, from each one's last 21 days of toplines."""

    name = "de-toplines"
    country = "DE"
    years = range(1972, 2026)
    files = (POLLS_TO_2017, POLLS_SINCE, LAND_POLLS, RESULTS, LAND_RESULTS)
    labels: ClassVar = {"DE": "Germany"} | {f"DE-{code}": land for code, land in _LAENDER.items()}
    names: ClassVar = {
        "cdu": "CDU/CSU",
        "spd": "SPD",
        "gru": "Greens",
        "fdp": "FDP",
        "lin": "Left",
        "afd": "AfD",
        "bsw": "BSW",
        "fw": "FW",
        "npd": "NPD",
        "pir": "Pirates",
    }
    # No poll of the last weeks reports these. The exceptions are model-labelled.
    unlisted: ClassVar = {"2004-SL": ["NPD"], "2017-SL": ["Pirates"]}
    pollsters: ClassVar = {
        "Allensbach": "allens",
        "Civey": "cive[sy]",
        "Emnid": "emnid",
        "Forsa": "forsa",
        "Forschungsgruppe Wahlen": "fgw|fgruppe|forsch.*wahlen",
        "GESS": "gess",
        "GMS": "gms",
        "IfM Leipzig": "ifm ?leipzig",
        "INFO GmbH": "info gmbh",
        "Infratest": "(tns|nfo)? ?infratest(?!.?dimap)",
        "Infratest dimap": "infratest.?dimap|infdim",
        "INSA": "insa",
        "Ipsos": "ipsos",
        "Trend Research": "trend ?research|trndrsrch",
        "YouGov": "yougov",
    }

    def polls(self) -> pd.DataFrame:
        # Its `start` and `end` only repeat `date`.
        early = pd.read_csv(POLLS_TO_2017.local()).pivot(
            index=["date", "poll", "n"], columns="party", values="share"
        )
        early = early.reset_index().rename(columns={"date": "end", "poll": "pollster"})
        late = parsed_once(POLLS_SINCE, _wahlrecht)
        lands = pd.read_csv(LAND_POLLS.local()).pivot(
            index=["date", "institut", "land"], columns="party", values="poll_share"
        )
        lands = lands.reset_index().rename(columns={"date": "end", "institut": "pollster"})
        # The two federal files overlap in 2017.
        return _with_areas(pd.concat([early, late[late["end"] > "2017-09-24"]]), lands)

    def results(self) -> pd.DataFrame:
        federal, lands = (
            pd.read_csv(file.local()).pivot(index=keys, columns="party", values="vote_share")
            for file, keys in [
                (RESULTS, ["electiondate"]),
                (LAND_RESULTS, ["electiondate", "land"]),
            ]
        )
        rows = _with_areas(federal.reset_index(), lands.reset_index())
        return rows.rename(columns={"electiondate": "date"})[["date", "area", *self.names]]


def _wahlrecht(_: Path) -> pd.DataFrame:
    # These columns hold lists, which are slow to read back.
    rows = r_table(POLLS_SINCE).rename(columns=str).drop(columns=["id", "typ", "reg", "ag"])
    return rows.rename(columns={"institute": "pollster", "beg": "start", "sample_size": "n"})


def _with_areas(federal: pd.DataFrame, lands: pd.DataFrame) -> pd.DataFrame:
    areas = "DE-" + lands["land"].str.upper()
    return pd.concat([federal.assign(area="DE"), lands.assign(area=areas)], ignore_index=True)
