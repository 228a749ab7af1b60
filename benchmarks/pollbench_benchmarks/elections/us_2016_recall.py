"""The Cooperative Congressional Election Study of 2016, from Steven Miller's `stevedata`."""

from collections.abc import Iterator
from datetime import date

from pollbench import Benchmark, Case, Election, Poll, Task
from pollbench_benchmarks.elections.common import cces_2016
from pollbench_benchmarks.elections.common.us_results import (
    obama_share_2012,
    percents_2016,
    previous_result,
    two_options,
)
from pollbench_plugins.datasets import offline, us

# The table has no dates. These bracket the wave that followed the election.
START, END = date(2016, 11, 9), date(2016, 12, 14)


class Us2016Recall(Benchmark):
    """Trump's share of all votes in the 50 states, as the 2016 CCES's respondents recalled it."""

    name = "us-2016-recall"
    country = us.COUNTRY
    years = (2016,)
    credits = (offline.CCES, offline.RESULTS_2016, offline.RESULTS_2012)
    starter = True

    def cases(self) -> Iterator[Case]:
        poll = Poll.from_frame(
            cces_2016.voters(),
            cces_2016.RECALLED_OPTIONS,
            cces_2016.VARIABLES,
            area=us.COUNTRY,
            start=START,
            end=END,
            sampling="opt-in",
            pollster="CCES",
        )
        previous = Election(us.ELECTIONS[2012], two_options(1 - obama_share_2012()))
        yield Case(
            name="2016",
            election=us.ELECTIONS[2016],
            task=Task(
                date=END,
                # The ACS frame has no DC, and every source is to meet the same areas.
                areas=sorted(set(us.STATES.values()) - {"DC"}),
                options=poll.options,
                polls=[poll],
                predictors=previous_result(previous),
                history=[previous],
            ),
            truth=two_options(percents_2016()["trump"] / 100),
            labels=us.LABELS,
            covariate_sets={"education": ["education"], "demographics": us.DEMOGRAPHICS},
        )
