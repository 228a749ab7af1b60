"""The ABC News/Washington Post polls that West and Andridge (2023) adjusted with MUBP."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import date
from typing import Literal

from pollbench import Benchmark, Case, DataFile, Election, Poll, Task
from pollbench.lazy import pd
from pollbench_benchmarks.elections.common.us_results import (
    PRESIDENT,
    previous_result,
    trump_share,
    two_options,
)
from pollbench_plugins.datasets import us, west_andridge

POLLS = DataFile(
    f"{west_andridge.FOLDER}/abc_all.csv",
    "bb57450dd1ad6522d47d1d5a4d8ded9cc9086ac27fd7571295c44a8cdf5d7106",
    fetched_by="us-2020-abc",
    credit="The 2020 state polls: ABC News/Washington Post; recoded by West and Andridge",
)
OPTIONS = ("Trump", "Other")
SETS = {
    "demographics": us.DEMOGRAPHICS,
    "party": (*us.DEMOGRAPHICS, "party"),
    "all": (*us.DEMOGRAPHICS, "party", "ideology"),
}
FIELDWORK = {
    "AZ": (date(2020, 9, 15), date(2020, 9, 20)),
    "FL": (date(2020, 10, 24), date(2020, 10, 29)),
    "MI": (date(2020, 10, 20), date(2020, 10, 25)),
    "MN": (date(2020, 9, 8), date(2020, 9, 13)),
    "NC": (date(2020, 10, 12), date(2020, 10, 17)),
    "PA": (date(2020, 10, 24), date(2020, 10, 29)),
    "WI": (date(2020, 10, 20), date(2020, 10, 25)),
}


class Us2020Abc(Benchmark):
    """Trump's share of all votes in 2020, from seven ABC/Washington Post state polls."""

    name = "us-2020-abc"
    country = us.COUNTRY
    years = (2020,)
    files = (POLLS, PRESIDENT)
    line_up = ("mubp:interval=paper,population_error=false",)
    leagues = ("surveys",)

    covariates: Literal["demographics", "party", "all"] | None = None

    def cases(self) -> Iterator[Case]:
        rows = pd.read_csv(POLLS.local()).query("likely == 1").dropna(subset="trumpind")
        votes = rows["trumpind"].map({1: "Trump", 0: "Other"})
        respondents = west_andridge.decode(rows).assign(vote=votes)
        polls = [
            Poll.from_frame(
                respondents[respondents["area"] == state],
                OPTIONS,
                west_andridge.VARIABLES,
                area=state,
                start=start,
                end=end,
                pollster="ABC News/Washington Post",
            )
            for state, (start, end) in FIELDWORK.items()
        ]
        previous = Election(us.ELECTIONS[2016], two_options(trump_share(2016)))
        sets: Mapping[str, Sequence[str]] = (
            {self.covariates: SETS[self.covariates]} if self.covariates else SETS
        )
        yield Case(
            name="2020",
            election=us.ELECTIONS[2020],
            task=Task(
                date=us.ELECTIONS[2020],
                areas=list(FIELDWORK),
                options=OPTIONS,
                polls=polls,
                predictors=previous_result(previous),
                history=[previous],
            ),
            truth=two_options(trump_share(2020)),
            covariate_sets=sets,
            league_sources={"demographics": "acs-voters"} if "demographics" in sets else {},
        )
