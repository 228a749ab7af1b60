"""FiveThirtyEight's state polls of 2020, from June on, as extracted by Matthew Blackwell."""

from collections.abc import Iterator
from datetime import date, timedelta

from pollbench import Benchmark, Case, DataFile, Election, Poll, Task, count_once
from pollbench_benchmarks.elections.common.us_results import (
    NOMINEES,
    PRESIDENT,
    electoral_votes,
    previous_result,
    two_party,
    votes,
)
from pollbench_benchmarks.elections.common.us_states import regions
from pollbench_benchmarks.elections.us_2016_toplines import counted_polls
from pollbench_plugins.datasets import offline, us
from pollbench_plugins.datasets.r_files import r_date, r_table

POLLS = DataFile(
    "mattblackwell/gov50data/f4b03440e3f8d99f8f278fd813c38b820f55d0d4/data/polls20.rda",
    "e068237fc3fec9dd280dc34ecfc8d669c7e71b581f9bbf3ab85937373fa18b92",
    fetched_by="us-2020-toplines",
    credit="The 2020 toplines: FiveThirtyEight; extract by Matthew Blackwell (MIT)",
)


class Us2020Toplines(Benchmark):
    """The two-party vote of 2020 in the states and DC, from five months of toplines."""

    name = "us-2020-toplines"
    country = us.COUNTRY
    years = (2020,)
    credits = (offline.BY_STATE, offline.RESULTS_2016)
    files = (POLLS, PRESIDENT)
    line_up = ("mean:window=21",)
    leagues = ("toplines",)

    def cases(self) -> Iterator[Case]:
        polls = count_once(published_polls())
        states = sorted({poll.area for poll in polls})
        previous = Election(
            us.ELECTIONS[2016],
            two_party(2016),
            counted_polls(),
            parties=NOMINEES[2016],
            successors={"Clinton": "Biden"},
        )
        yield Case(
            name="2020",
            election=us.ELECTIONS[2020],
            task=Task(
                date=us.ELECTIONS[2020],
                areas=states,
                options=NOMINEES[2020],
                polls=polls,
                predictors=previous_result(previous),
                nesting={"region": regions()},
                sizes=dict(votes(2016)["total"]),
                seats=electoral_votes(2020),
                history=[previous],
            ),
            truth=two_party(2020),
            labels=us.LABELS,
        )


def published_polls() -> list[Poll]:
    """Every release."""
    return [
        Poll.topline(
            {"Biden": row["biden"] / 100, "Trump": row["trump"] / 100},
            row["sample_size"],
            area=row["state"],
            start=_start(row["pollster"], r_date(row["end_date"])),
            end=r_date(row["end_date"]),
            pollster=row["pollster"],
        )
        for row in r_table(POLLS).to_dict("records")
    ]


def _start(pollster: str, end: date) -> date:
    """The file has no start dates, so only the two daily trackers' polls last more than a day.

    Morning Consult states its ten days, and FiveThirtyEight's listing has SurveyMonkey's 28. That
    tracker's samples nearly halve on 29 October, from when it is taken to cover 14.
    """
    days = {"Morning Consult": 10, "SurveyMonkey": 28 if end < date(2020, 10, 29) else 14}
    return end - timedelta(days.get(pollster, 1) - 1)
