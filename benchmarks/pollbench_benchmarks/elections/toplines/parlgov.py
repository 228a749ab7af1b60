"""Results from ParlGov, which knows a party by a number."""

from __future__ import annotations

from collections.abc import Sequence

from pollbench import DataFile
from pollbench.lazy import pd

RESULTS = DataFile(
    "hdigital/parlgov/0ba28261cf93decd70199d44ebcfea4b77b2d8db"
    "/static/data/parlgov-development_csv-utf-8/view_election.csv",
    "4b318c36b1cbe8de74af4a3ca77295f86dd420bbba74b5d24099923fee99ac64",
    fetched_by="ca-toplines",
    credit="Parliamentary results: ParlGov, by Döring, Manow and others (CC0)",
)


class Party:
    """A column of the polls, and the ids whose votes it sums from the year `first` to `last`.

    Every country's map of columns to ids is model-labelled.
    """

    def __init__(self, name: str, *ids: int, first: int = 0, last: int = 9999) -> None:
        self.name, self.ids, self.first, self.last = name, ids, first, last


def parliaments(country: str, parties: Sequence[Party]) -> pd.DataFrame:
    """A row for each election in the `country`, given by three letters: `date` and the percents."""
    rows = pd.read_csv(RESULTS.local(), keep_default_na=False, na_values={"vote_share": ""})
    rows = rows[(rows["country_name_short"] == country) & (rows["election_type"] == "parliament")]
    year = rows["election_date"].str[:4].astype(int)
    shares = pd.DataFrame(0.0, rows.index, list(dict.fromkeys(party.name for party in parties)))
    for party in parties:
        own = rows["party_id"].isin(party.ids) & year.between(party.first, party.last)
        shares.loc[own, party.name] = rows["vote_share"]
    return shares.groupby(rows["election_date"].rename("date")).sum().reset_index()
