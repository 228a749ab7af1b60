"""FiveThirtyEight's collection of 2016 polls, from Rafael Irizarry's `dslabs`."""

from collections.abc import Iterator
from datetime import date

from pollbench import Benchmark, Case, Election, Poll, Task, count_once
from pollbench_benchmarks.elections.common.us_results import (
    NATIONAL_VOTES,
    electoral_votes,
    obama_share_2012,
    percents_2016,
    previous_result,
    two_options,
)
from pollbench_plugins.datasets import us
from pollbench_plugins.datasets.offline import POLLS_2016, RESULTS_2012, RESULTS_2016, rdataset

OPTIONS = ("Clinton", "Trump")
# Of one poll's versions, that of likely voters is best, and that of all adults worst.
_BASES = ("lv", "rv", "v", "a")


class Us2016Toplines(Benchmark):
    """The two-party vote of 2016 in the states, DC and the nation, from a year of toplines."""

    name = "us-2016-toplines"
    country = us.COUNTRY
    years = (2016,)
    credits = (POLLS_2016, RESULTS_2016, RESULTS_2012)
    line_up = ("mean:window=14",)
    starter = True
    leagues = ("toplines",)

    def cases(self) -> Iterator[Case]:
        percents = percents_2016()
        clinton = percents["clinton"] / (percents["clinton"] + percents["trump"])
        previous = Election(us.ELECTIONS[2012], two_options(obama_share_2012()) | _national(2012))
        yield Case(
            name="2016",
            election=us.ELECTIONS[2016],
            task=Task(
                date=us.ELECTIONS[2016],
                areas=[*sorted(us.STATES.values()), us.COUNTRY],
                nation=us.COUNTRY,
                options=OPTIONS,
                polls=counted_polls(),
                predictors=previous_result(previous),
                seats=electoral_votes(2016),
                history=[previous],
            ),
            truth=two_options(clinton) | _national(2016),
            labels=us.LABELS,
        )


def counted_polls() -> list[Poll]:
    """The polls, with each piece of fieldwork counted once."""
    return count_once(*published_polls())


def published_polls() -> tuple[list[Poll], list[int]]:
    """Every release, and the rank of the people whom it is of."""
    rows = rdataset("dslabs", "polls_us_election_2016")
    # Polls of congressional districts have no area here, and one poll has no n.
    rows = rows.assign(area=us.area_codes(rows["state"])).dropna(subset=["area", "samplesize"])
    polls = [
        Poll.topline(
            {"Clinton": row["rawpoll_clinton"] / 100, "Trump": row["rawpoll_trump"] / 100},
            row["samplesize"],
            area=row["area"],
            start=date.fromisoformat(row["startdate"]),
            end=date.fromisoformat(row["enddate"]),
            pollster=row["pollster"],
        )
        for row in rows.to_dict("records")
    ]
    return polls, [_BASES.index(base) for base in rows["population"]]


def _national(year: int) -> dict[str, tuple[float, float]]:
    democrat, republican = NATIONAL_VOTES[year]
    return {us.COUNTRY: (democrat / (democrat + republican), republican / (democrat + republican))}
