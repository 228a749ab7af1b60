"""The CBS News/New York Times polls with which Gelman and Hill teach MRP."""

from collections.abc import Iterator
from datetime import date

from pollbench import UNDECIDED, Benchmark, Case, DataFile, Poll
from pollbench.lazy import pd
from pollbench_benchmarks.elections.common.us_results import NOMINEES, PRESIDENT
from pollbench_benchmarks.elections.common.us_states import state_case
from pollbench_plugins.datasets import offline, us
from pollbench_plugins.sources import census88

POLLS = DataFile(
    f"{census88.FOLDER}/polls.dta",
    "8b475b1defe2cc14255ed26df43d7bb0e318870656dca3160d37823db57dbacb",
    fetched_by="us-1988-cbs",
    credit="The 1988 polls: CBS News/New York Times; assembled by Gelman and Hill",
)
PAST_RESULTS = DataFile(
    f"{census88.FOLDER}/presvote.dta",
    "48a9cd13e9e12fc3af670485dc4890df2bbfc4e9b185ff98997faf41027bc379",
    fetched_by="us-1988-cbs",
    credit="The results before 1988: assembled by Gelman and Hill",
)
# The file has no dates, so its eight polls count as one, on the eve of the election.
END = date(1988, 11, 7)


class Us1988Cbs(Benchmark):
    """The two-party vote of 1988 in the states, DC and the nation, from eight pooled CBS polls."""

    name = "us-1988-cbs"
    country = us.COUNTRY
    years = (1988,)
    credits = (offline.BY_STATE,)
    files = (POLLS, PAST_RESULTS, census88.FILE, PRESIDENT)
    line_up = ("mrp:formula=sex*race+prev+(1|age)+(1|education)+(1|age:education)+(1|area)", "bart")
    leagues = ("surveys", "small-areas")

    def cases(self) -> Iterator[Case]:
        rows = pd.read_stata(POLLS.local(), convert_categoricals=False)
        # The file does not say why a vote is missing.
        vote = rows["bush"].map({1: "Bush", 0: "Dukakis"}).fillna(UNDECIDED)
        poll = Poll.from_frame(
            census88.decode(rows).assign(vote=vote, weight=rows["weight"]),
            NOMINEES[1988],
            census88.VARIABLES,
            area=us.COUNTRY,
            end=END,
            pollster="CBS News/New York Times",
            outside=[UNDECIDED],
        )
        past = pd.read_stata(PAST_RESULTS.local())
        prev = dict(zip(past["stnum2"].map(census88.STATE_NUMBERS), past["g76_84pr"], strict=True))
        yield state_case(
            1988,
            poll,
            census88.cells(),
            predictors={"prev": prev},
            league_sources={"demographics": "census88"},
        )
