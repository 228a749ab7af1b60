"""Canada's federal elections: their dates, parties and votes in the ten provinces."""

from __future__ import annotations

from datetime import date
from pathlib import Path

from pollbench import DataFile
from pollbench.lazy import pd
from pollbench_plugins.datasets import ca
from pollbench_plugins.datasets.parsed import parsed_once
from pollbench_plugins.datasets.r_files import r_date, r_table

RESULTS = DataFile(
    "paleolimbot/electionca/5ec0667e16234375ac9adf34d25563eb5772a8fa/data/results.rda",
    "044aba6ec69de63ce74d6c8a0e5e3c5fc00c1a5c5f49807721cc27b88db8f108",
    fetched_by="ca-ces",
    credit="Canadian results: Library of Parliament; packaged by Dewey Dunnington (GPL-3)",
)
ELECTIONS = {
    day.year: day
    for day in (
        date(1968, 6, 25),
        date(1972, 10, 30),
        date(1974, 7, 8),
        date(1979, 5, 22),
        date(1980, 2, 18),
        date(1984, 9, 4),
        date(1988, 11, 21),
        date(1993, 10, 25),
        date(1997, 6, 2),
        date(2000, 11, 27),
        date(2004, 6, 28),
        date(2006, 1, 23),
        date(2008, 10, 14),
        date(2011, 5, 2),
        date(2015, 10, 19),
        date(2019, 10, 21),
    )
}
# Each one's name and region.
PROVINCES = {
    "NL": ("Newfoundland and Labrador", "Atlantic"),
    "PE": ("Prince Edward Island", "Atlantic"),
    "NS": ("Nova Scotia", "Atlantic"),
    "NB": ("New Brunswick", "Atlantic"),
    "QC": ("Quebec", "Quebec"),
    "ON": ("Ontario", "Ontario"),
    "MB": ("Manitoba", "Prairies"),
    "SK": ("Saskatchewan", "Prairies"),
    "AB": ("Alberta", "Prairies"),
    "BC": ("British Columbia", "British Columbia"),
}

OTHER = "Other"
SUCCESSORS = {"Reform": "Con"}
_MERGER = 2004
_NAMES = {
    "Progressive Conservative Party": "Con",
    "Conservative Party of Canada": "Con",
    "Liberal Party of Canada": "Lib",
    "New Democratic Party": "NDP",
    "Bloc Québécois": "BQ",
    "Reform Party of Canada": "Reform",
    "Canadian Reform Conservative Alliance": "Reform",
    "Green Party of Canada": "Green",
}


def parties(year: int) -> tuple[str, ...]:
    """The options at the election of `year`."""
    newer = () if year < 1993 else ("BQ", "Reform") if year < _MERGER else ("BQ", "Green")
    return "Con", "Lib", "NDP", *newer, OTHER


def year_before(year: int) -> int:
    """The year of the previous election."""
    return max(earlier for earlier in ELECTIONS if earlier < year)


def counted_as(party: str, year: int, *, asked: int) -> str:
    """The option that a vote in `year` counts for, when it is asked about in the year `asked`.

    Once the two parties of the right had merged, people could no longer be relied on to say
    which of them they had voted for.
    """
    party = SUCCESSORS.get(party, party) if asked >= _MERGER else party
    return party if party in parties(year) else OTHER


def votes() -> dict[int, pd.DataFrame]:
    """For each year, the votes for each of its parties in each province, and then in all ten."""
    found = {}
    rows = parsed_once(RESULTS, _by_province)
    for year, day in ELECTIONS.items():
        cast = rows[rows["date"] == day]
        party = cast["party"].where(cast["party"].isin(parties(year)), OTHER)
        table = cast.groupby(["area", party])["votes"].sum().unstack(fill_value=0)
        table = table.loc[list(PROVINCES), list(parties(year))]
        table.loc[ca.COUNTRY] = table.sum()
        found[year] = table
    return found


def _by_province(path: Path) -> pd.DataFrame:
    rows = r_table(RESULTS)
    keys = {
        "date": rows["election_date"].map(r_date),
        "area": rows["riding"].str[:2].astype(str),
        "party": rows["party"].map(_NAMES).fillna(OTHER),
    }
    return rows.assign(**keys).groupby(list(keys))["votes"].sum().reset_index()
