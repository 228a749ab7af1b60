"""The Cooperative Election Study of 2020, from two extracts that hold different columns."""

from __future__ import annotations

from collections.abc import Iterator
from datetime import date

from pollbench import NOT_VOTING, PAST_VOTE, UNDECIDED, Benchmark, Case, DataFile, Poll
from pollbench.lazy import pd
from pollbench_benchmarks.elections.common.us_results import (
    NOMINEES,
    OTHER,
    PRESIDENT,
    VOTE_2016,
    electorate_2016,
)
from pollbench_benchmarks.elections.common.us_states import state_case
from pollbench_plugins.datasets import offline, us
from pollbench_plugins.sources import acs

VOTES = DataFile(
    "NotSakura/USSocialSurvey/29fe5c0e69d2e6cb048b024807be18bf60a59162/data/raw_data/ces2020.csv",
    "471a0b5e397baae8973fe890de6a02e93ddc5db582b093b8466f83fb2335325e",
    fetched_by="us-2020-ces",
    credit="The 2020 CES: Harvard/YouGov; extract by NotSakura",
)
PLACES = DataFile(
    "dwz92/Analysis-of-Political-Support-in-the-2020-United-States-Election"
    "/2faa68ee5c2508d831e9c13de067ae6133e91d69/data/raw_data/ces2020.csv",
    "9bada9f0320f9abef1b089e54e44131f7e12bf9b9d4df4ee2d70fbeb1543fa48",
    fetched_by="us-2020-ces",
    credit="The 2020 CES: Harvard/YouGov; extract by dwz92",
)
# The files have no dates. These bracket the wave that followed the election.
START, END = date(2020, 11, 8), date(2020, 12, 14)
_VOTE = {1: "Biden", 2: "Trump", 4: OTHER, 5: NOT_VOTING, 6: NOT_VOTING, 7: UNDECIDED}
_PAST_VOTE = {1: "Clinton", 2: "Trump", 3: OTHER, 4: OTHER, 5: OTHER, 6: OTHER, 7: NOT_VOTING}
_EDUCATION = {
    1: "no-hs",
    2: "hs",
    3: "some-college",
    4: "some-college",
    5: "bachelor",
    6: "postgraduate",
}


class Us2020Ces(Benchmark):
    """The two-party vote of 2020 in the 50 states and the nation, as the CES recalled it."""

    name = "us-2020-ces"
    country = us.COUNTRY
    years = (2020,)
    credits = (offline.BY_STATE, offline.RESULTS_2016)
    files = (VOTES, PLACES, acs.FILE, PRESIDENT)
    line_up = ("bart",)

    def cases(self) -> Iterator[Case]:
        rows = _joined()
        interviews = pd.DataFrame(
            {
                "area": rows["countyname"].str[-2:],
                "vote": _votes(rows),
                "sex": rows["gender"].map({1: "male", 2: "female"}),
                "age": us.age_bands(2020 - rows["birthyr"]),
                "education": rows["educ"].map(_EDUCATION),
                "race": rows["race"].map({1: "white", 2: "black", 3: "hispanic"}).fillna("other"),
                PAST_VOTE: rows["presvote16post"].map(_PAST_VOTE),
            }
        )
        poll = Poll.from_frame(
            interviews.dropna(subset=["area", "vote"]),
            NOMINEES[2020],
            (us.SEX, us.AGE, us.EDUCATION, us.RACE, VOTE_2016),
            area=us.COUNTRY,
            start=START,
            end=END,
            pollster="CES",
            outside=(OTHER, NOT_VOTING, UNDECIDED),
            sampling="opt-in",
        )
        yield state_case(2020, poll, acs.cells(), electorate=electorate_2016())


def _joined() -> pd.DataFrame:
    """The extracts side by side. With no id, their shared columns check that rows line up."""
    votes, places = pd.read_csv(VOTES.local()), pd.read_csv(PLACES.local())
    shared = ["birthyr", "CC20_410"]
    if not votes[shared].equals(places[shared]):
        raise ValueError("The two extracts of the 2020 CES are not in the same order")
    return votes.join(places.drop(columns=shared))


def _votes(rows: pd.DataFrame) -> pd.Series[str]:
    """Each answer, or nothing where the files cannot tell whether the person voted.

    A blank is either a non-voter or somebody who missed the second wave. It is 16% of those who
    had said that they were registered and 95% of the rest, so only the rest count as not voting.
    """
    votes = rows["CC20_410"].map(_VOTE)
    return votes.mask(votes.isna() & (rows["votereg"] != 1), NOT_VOTING)
