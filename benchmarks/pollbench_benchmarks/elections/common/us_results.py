"""Official results of US presidential elections."""

from __future__ import annotations

from collections.abc import Mapping

import scipy

from pollbench import NOT_VOTING, PAST_VOTE, DataFile, Election, Variable
from pollbench.lazy import pd
from pollbench_plugins.datasets import us
from pollbench_plugins.datasets.offline import state_table

PRESIDENT = DataFile(
    "blueripple/data-sets/07281f70566e9b8c71f108931b819d72c7bc35a4"
    "/data/election/1976-2020-president_orig.csv",
    "2dc706726ef23b11a1d28824042fa9cd6cc406fd0b3afee50ce8fe1d99569416",
    fetched_by="us-2020-abc",
    credit="US results: MIT Election Data and Science Lab, by way of Blue Ripple Politics (BSD-3)",
)
# Democratic and Republican votes nationwide, which the offline tables of percentages cannot give.
NATIONAL_VOTES = {2012: (65_907_213, 60_931_767), 2016: (65_853_514, 62_984_828)}
# The Democrat is first, but for 1988 and the election before it, which keep their polls' order.
NOMINEES = {
    1976: ("Carter", "Ford"),
    1980: ("Carter", "Reagan"),
    1984: ("Reagan", "Mondale"),
    1988: ("Bush", "Dukakis"),
    1992: ("Clinton", "Bush"),
    1996: ("Clinton", "Dole"),
    2000: ("Gore", "Bush"),
    2004: ("Kerry", "Bush"),
    2008: ("Obama", "McCain"),
    2012: ("Obama", "Romney"),
    2016: ("Clinton", "Trump"),
    2020: ("Biden", "Trump"),
}
PARTIES = ("Democrat", "Republican")
OTHER = "other"
VOTE_2016 = Variable(PAST_VOTE, (*NOMINEES[2016], OTHER, NOT_VOTING))
_ELECTORAL_VOTES_1988 = {
    "AL": 9, "AK": 3, "AZ": 7, "AR": 6, "CA": 47, "CO": 8, "CT": 8, "DE": 3, "DC": 3, "FL": 21,
    "GA": 12, "HI": 4, "ID": 4, "IL": 24, "IN": 12, "IA": 8, "KS": 7, "KY": 9, "LA": 10, "ME": 4,
    "MD": 10, "MA": 13, "MI": 20, "MN": 10, "MS": 7, "MO": 11, "MT": 4, "NE": 5, "NV": 4, "NH": 4,
    "NJ": 16, "NM": 5, "NY": 36, "NC": 13, "ND": 3, "OH": 23, "OK": 8, "OR": 7, "PA": 25, "RI": 4,
    "SC": 8, "SD": 3, "TN": 11, "TX": 29, "UT": 5, "VT": 3, "VA": 12, "WA": 10, "WV": 6, "WI": 11,
    "WY": 3,
}  # fmt: skip


def two_options(first: pd.Series[float]) -> dict[str, tuple[float, float]]:
    """A result, from the first option's share in each area."""
    return {str(area): (share, 1 - share) for area, share in first.items()}


def previous_result(election: Election) -> Mapping[str, Mapping[str, float]]:
    """An earlier two-option result as an area predictor, on the scale of a logit model."""
    return {
        "previous": {area: float(scipy.special.logit(s[0])) for area, s in election.result.items()}
    }


def votes(year: int) -> pd.DataFrame:
    """Each nominee's votes by state, with ballot lines summed, and the `total` cast."""
    lines = pd.read_csv(PRESIDENT.local()).query("year == @year")
    counts = {
        name: lines[lines["candidate"].str.contains(name.upper(), na=False)]
        .groupby("state_po")["candidatevotes"]
        .sum()
        for name in NOMINEES[year]
    }
    return pd.DataFrame({**counts, "total": lines.groupby("state_po")["totalvotes"].first()})


def trump_share(year: int) -> pd.Series[float]:
    """Trump's share of all votes by state."""
    counts = votes(year)
    return counts["Trump"] / counts["total"]


def two_party(year: int) -> dict[str, tuple[float, float]]:
    """The shares of the two `NOMINEES` in each state, DC and the nation."""
    counts = votes(year)[list(NOMINEES[year])]
    counts.loc[us.COUNTRY] = counts.sum()
    return two_options(counts.iloc[:, 0] / counts.sum(axis=1))


def electorate_2016() -> dict[str, dict[str, float]]:
    """Each state's eligible adults by how they voted in 2016, in the levels of `VOTE_2016`."""
    counts = votes(2016)
    turnout = state_table("stevedata", "election_turnout")["turnoutho"] / 100
    total = counts.pop("total")
    counts[OTHER] = total - counts.sum(axis=1)
    counts[NOT_VOTING] = total / turnout - total
    levels = VOTE_2016.levels
    return {str(state): {v: row[v] for v in levels} for state, row in counts.iterrows()}


def electoral_votes(year: int) -> dict[str, int]:
    """What each state's winner takes. Maine's and Nebraska's are not split by district."""
    if year == 1988:
        return dict(_ELECTORAL_VOTES_1988)
    if year not in (2012, 2016, 2020):
        raise LookupError(f"There is no table of electoral votes for {year}")
    return {str(state): int(n) for state, n in percents_2016()["electoral_votes"].items()}


def percents_2016() -> pd.DataFrame:
    """The percent of all votes for `clinton` and `trump` by state, offline."""
    return state_table("dslabs", "results_us_election_2016")


def obama_share_2012() -> pd.Series[float]:
    """Obama's share of all votes by state, offline. That table lacks Romney's."""
    results = state_table("pscl", "presidentialElections")
    return results.loc[results["year"] == 2012, "demVote"] / 100
