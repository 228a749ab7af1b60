"""Official results of general elections in Great Britain's 632 seats."""

from __future__ import annotations

from collections.abc import Sequence

from pollbench import DataFile
from pollbench.lazy import pd
from pollbench_plugins.datasets import gb

_FOLDER = "ukparliament/psephology/774c93e64c4d69a5094d0518aef68060c4d74df0/db/data"
# Each election's year, the number of its parliament, and its file's hash.
_FILES = (
    (2010, 55, "de837ef608e86f888f0c4ac0ec59316173d1a7b55df5f80b9b2939129eab94e1"),
    (2015, 56, "8ef13047dff0d89e9f8dc55187b28530e6daa1836fc64325efcdceef8ed0c099"),
    (2017, 57, "0fe0447065df37f52343f73c85cde93eea79fc6d89e2fe4609dda1c364b5c614"),
    (2019, 58, "447288168ce9850a3e41b79aeb2c637e059fcb3c23d64d6566535e5d5d7fb394"),
)
RESULTS = {
    year: DataFile(
        f"{_FOLDER}/results-by-parliament/{parliament}/general-election/constituencies.csv",
        sha256,
        fetched_by="gb-2015-seats" if year <= 2015 else "gb-2019-yougov",
        credit="British results: House of Commons Library (Open Parliament Licence)",
    )
    for year, parliament, sha256 in _FILES
}
# The files have no header. Column 21 is the Brexit Party's in 2019.
_COLUMNS = {
    0: "area", 2: "name", 4: "region", 5: "country", 14: "electorate", 15: "valid",
    18: "Con", 19: "Lab", 20: "LD", 21: "UKIP", 22: "Green", 23: "SNP", 24: "Plaid",
}  # fmt: skip


def returns(year: int) -> pd.DataFrame:
    """By ONS code: `name`, `region`, `country`, `electorate`, `valid` and each party's votes."""
    rows = pd.read_csv(RESULTS[year].local(), header=None, usecols=list(_COLUMNS))
    rows = rows.rename(columns=_COLUMNS).set_index("area").sort_index()
    rows = rows[rows["country"] != "Northern Ireland"]
    return rows.assign(
        region=rows["region"].str.strip(), **{gb.NATIONALIST: rows["SNP"] + rows["Plaid"]}
    )


def votes(seats: pd.DataFrame, options: Sequence[str]) -> pd.DataFrame:
    """Each option's votes in these `returns`. `Other` has the rest, the Speaker's among them."""
    named = seats[[option for option in options if option != gb.OTHER]]
    return named.assign(**{gb.OTHER: seats["valid"] - named.sum(axis=1)})[list(options)]


def shares(counts: pd.DataFrame) -> dict[str, tuple[float, ...]]:
    """The result in each seat and in the nation, from its `votes`."""
    counts = pd.concat([counts, counts.sum().to_frame(gb.COUNTRY).T])
    fractions = counts.div(counts.sum(axis=1), axis=0)
    return dict(zip(fractions.index, fractions.itertuples(index=False, name=None), strict=True))
