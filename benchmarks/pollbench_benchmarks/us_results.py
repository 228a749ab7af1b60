"""Official results of US presidential elections."""

from collections.abc import Mapping

import pandas as pd
from scipy.special import logit

from pollbench import DataFile, Election
from pollbench_plugins import us
from pollbench_plugins.offline import rdataset

PRESIDENT = DataFile(
    "blueripple/data-sets/07281f70566e9b8c71f108931b819d72c7bc35a4"
    "/data/election/1976-2020-president_orig.csv",
    "2dc706726ef23b11a1d28824042fa9cd6cc406fd0b3afee50ce8fe1d99569416",
    fetched_by="us-2020-abc",
)
# Democratic and Republican votes nationwide, which the offline tables of percentages cannot give.
NATIONAL_VOTES = {2012: (65_907_213, 60_931_767), 2016: (65_853_514, 62_984_828)}


def two_options(first: "pd.Series[float]") -> dict[str, tuple[float, float]]:
    """A result, from the first option's share in each area."""
    return {str(area): (share, 1 - share) for area, share in first.items()}


def previous_result(election: Election) -> Mapping[str, Mapping[str, float]]:
    """An earlier two-option result as an area predictor, on the scale of a logit model."""
    return {"previous": {area: float(logit(s[0])) for area, s in election.result.items()}}


def trump_share(year: int) -> "pd.Series[float]":
    """Trump's share of all votes by state, with his ballot lines summed."""
    lines = pd.read_csv(PRESIDENT.local()).query("year == @year")
    his = lines[lines["candidate"].str.contains("TRUMP", na=False)]
    votes = his.groupby("state_po")["candidatevotes"].sum()
    return votes / lines.groupby("state_po")["totalvotes"].first()


def percents_2016() -> pd.DataFrame:
    """The percent of all votes for `clinton` and `trump` by state, offline."""
    results = rdataset("dslabs", "results_us_election_2016")
    return results.set_index(us.area_codes(results["state"]))


def obama_share_2012() -> "pd.Series[float]":
    """Obama's share of all votes by state, offline. Romney's is not to be had there."""
    results = rdataset("pscl", "presidentialElections").query("year == 2012")
    return results.set_index(us.area_codes(results["state"]))["demVote"] / 100
