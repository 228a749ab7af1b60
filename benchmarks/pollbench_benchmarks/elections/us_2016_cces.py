"""The wave of the 2016 CCES that came before the election, in Shiro Kuriwaki's extract."""

from __future__ import annotations

from collections.abc import Iterator
from datetime import date

from pollbench import NOT_VOTING, UNDECIDED, Benchmark, Case, DataFile, Poll
from pollbench.lazy import pd
from pollbench_benchmarks.elections.common import cces_2016
from pollbench_benchmarks.elections.common.us_results import NOMINEES, OTHER, PRESIDENT
from pollbench_benchmarks.elections.common.us_states import state_case
from pollbench_plugins.datasets import offline, us
from pollbench_plugins.datasets.r_files import r_table
from pollbench_plugins.sources import acs

EXTRACT = DataFile(
    "kuriwaki/poll_error/a172df01632087c6aba7d7cae25084d5dc4978ed/data/input/cces2016_slim.Rds",
    "99e00f5f712e3da2d51f6b64fecdea358b095f6f1d4c48061f3083bd58a36427",
    fetched_by="us-2016-cces",
    credit="The 2016 CCES before the election: Harvard/YouGov; extract by Shiro Kuriwaki",
)
# The file has no dates. These bracket the wave that came before the election.
START, END = date(2016, 9, 28), date(2016, 11, 7)
_VOTE = {
    "Hillary Clinton (Democrat)": "Clinton",
    "Donald Trump (Republican)": "Trump",
    "Gary Johnson (Libertarian)": OTHER,
    "Jill Stein (Green)": OTHER,
    "Other": OTHER,
    "I didn't / won't vote in this election": NOT_VOTING,
    "I'm not sure": UNDECIDED,
}
# Definitely, probably, already voted, no, undecided. Round numbers, fitted to nothing.
_TURNOUT = {1: 1.0, 2: 0.5, 3: 1.0, 4: 0.0, 5: 0.25}


class Us2016Cces(Benchmark):
    """The two-party vote of 2016 in the 50 states and the nation, from the CCES before the vote."""

    name = "us-2016-cces"
    country = us.COUNTRY
    years = (2016,)
    credits = (offline.CCES, offline.BY_STATE, offline.RESULTS_2016)
    files = (EXTRACT, acs.FILE, PRESIDENT)
    line_up = ("bart",)
    leagues = ("opt-in", "small-areas")

    def cases(self) -> Iterator[Case]:
        rows, people = _extract(), cces_2016.people()
        # The tables share no id, so the states are used to check that the rows line up.
        if list(us.area_codes(rows["state"])) != list(people["area"]):
            raise ValueError("The two tables of the 2016 CCES are not in the same order")
        # Whoever skipped a question counts as undecided about it.
        interviews = people.assign(
            vote=rows["combined_pres_pre"].map(_VOTE).fillna(UNDECIDED),
            turnout=rows["intent_turnout"].fillna(5).map(_TURNOUT),
        )
        poll = Poll.from_frame(
            interviews,
            NOMINEES[2016],
            cces_2016.VARIABLES,
            area=us.COUNTRY,
            start=START,
            end=END,
            pollster="CCES",
            outside=(OTHER, NOT_VOTING, UNDECIDED),
            sampling="opt-in",
        )
        yield state_case(2016, poll, acs.cells(), league_sources={"demographics": "acs"})


def _extract() -> pd.DataFrame:
    """The columns that are used. Most others, every weight included, date from after the vote."""
    return r_table(EXTRACT)[["state", "combined_pres_pre", "intent_turnout"]].reset_index(drop=True)
