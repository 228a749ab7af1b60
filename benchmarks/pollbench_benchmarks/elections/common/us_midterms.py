"""US midterm races: their official results, and the partisan lean of their places in 2018."""

from __future__ import annotations

from collections.abc import Iterable

from pollbench import DataFile
from pollbench.lazy import pd
from pollbench_benchmarks.elections.common.us_results import PARTIES
from pollbench_plugins.datasets import us


def _results_file(commit: str, office: str, sha256: str) -> DataFile:
    path = f"fivethirtyeight/election-results/{commit}/election_results_{office}.csv"
    credit = "The midterm results: FiveThirtyEight, from official returns"
    return DataFile(path, sha256, fetched_by="us-2018-siena", credit=credit)


def _leans_file(places: str, sha256: str) -> DataFile:
    folder = "fivethirtyeight/data/fcf572c4fba05a42f1f34f415bd5e6dc389efd68/partisan-lean/2018"
    path = f"{folder}/fivethirtyeight_partisan_lean_{places}.csv"
    credit = "Partisan leans: FiveThirtyEight (CC BY 4.0)"
    return DataFile(path, sha256, fetched_by="us-2018-siena", credit=credit)


RESULTS = {
    "House": _results_file(
        "d23db33870ae1b965fed51bb87e863e02c532c0f",
        "house",
        "2a07404101b282a26c365171a4c7109dddbaf89ceebd97012438c1c596d7eb6f",
    ),
    "Senate": _results_file(
        "d7a7cff101da28f4ff77114450a964874800ca54",
        "senate",
        "26a7d8cf3baaa1caf5706b9e23586b449fcc78b11bd1f03c72d02ea3f3faac05",
    ),
    "Governor": _results_file(
        "d7a7cff101da28f4ff77114450a964874800ca54",
        "gubernatorial",
        "22ff0589b8ccc4c1c6f6f8c20ea5099d20fa044c696db9392823d59ead1364dc",
    ),
}
DISTRICT_LEANS = _leans_file(
    "DISTRICTS", "2518dcfd10e5256256cbe30086481ab59d871046d7c8cd05d0e985ea280f5bf9"
)
STATE_LEANS = _leans_file(
    "STATES", "42dc10559f16c2bbf82d6ed7781031f8001fb3b3b4c9791614569dd5004f63ea"
)
FILES = (*RESULTS.values(), DISTRICT_LEANS, STATE_LEANS)


def races(year: int = 2018, offices: Iterable[str] = tuple(RESULTS)) -> pd.DataFrame:
    """By `us.race_code`: `state`, `office`, `place`, such as `AZ-2`, and the votes of `PARTIES`."""
    lines = pd.concat([_ballot_lines(year, office) for office in offices], ignore_index=True)
    # In New York a candidate's votes are spread over several parties' lines.
    lines["total"] = lines.groupby(["race", "candidate_id"])["votes"].transform("sum")
    votes = {
        party: lines[lines["ballot_party"] == code].groupby("race")["total"].max()
        for party, code in zip(PARTIES, ("DEM", "REP"), strict=True)
    }
    return lines.groupby("race")[["state", "office", "place"]].first().assign(**votes)


def _ballot_lines(year: int, office: str) -> pd.DataFrame:
    """The regular general elections, with the first round of any ranked-choice count."""
    lines = pd.read_csv(RESULTS[office].local(), low_memory=False)
    lines = lines.query("cycle == @year and stage == 'general' and not special")
    lines = lines[lines["ranked_choice_round"].fillna(1) == 1]
    state = lines["state_abbrev"]
    if office == "House":
        seats = lines["office_seat_name"].str.removeprefix("District ")
        place = state + "-" + seats
    else:
        seats, place = pd.Series(office[:3].lower(), lines.index), state
    codes = list(map(us.race_code, state, seats))
    return lines.assign(race=codes, state=state, office=office, place=place)


def lean_shares() -> pd.Series[float]:
    """By place: the Democratic two-party share that its lean implies in a tied nation."""
    districts, states = (pd.read_csv(f.local(), index_col=0) for f in (DISTRICT_LEANS, STATE_LEANS))
    leans = pd.concat([districts, states.rename(index=us.STATES)])["2018"]
    margins = leans.str[2:].astype(float) * leans.str[0].map({"D": 1, "R": -1})
    return 0.5 + margins / 200
