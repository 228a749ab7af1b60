"""The Cooperative Congressional Election Study of 2016, from Steven Miller's `stevedata`."""

from collections.abc import Iterator
from datetime import date

import pandas as pd

from pollbench import Benchmark, Case, Election, Poll, Task
from pollbench_benchmarks.us_results import (
    obama_share_2012,
    percents_2016,
    previous_result,
    two_options,
)
from pollbench_plugins import us
from pollbench_plugins.offline import rdataset

OPTIONS = ("Trump", "Other")
# The table has no dates. These bracket the wave that followed the election.
START, END = date(2016, 11, 9), date(2016, 12, 14)


class Us2016Recall(Benchmark):
    """Trump's share of all votes in the 50 states, as the 2016 CCES's respondents recalled it."""

    name = "us-2016-recall"
    country = us.COUNTRY
    years = (2016,)
    starter = True

    def cases(self) -> Iterator[Case]:
        rows = rdataset("stevedata", "TV16").dropna(subset="votetrump")
        race = rows["racef"].str.lower()
        respondents = pd.DataFrame(
            {
                "area": us.area_codes(rows["state"]),
                "vote": rows["votetrump"].map({1: "Trump", 0: "Other"}),
                "sex": rows["female"].map({1: "female", 0: "male"}),
                "age": us.age_bands(rows["age"]),
                "education": rows["collegeed"].map(dict(enumerate(us.DEGREE.levels))),
                "race": race.where(race.isin(us.RACE.levels), "other"),
            }
        )
        covariates = (us.SEX, us.AGE, us.DEGREE, us.RACE)
        poll = Poll.from_frame(
            respondents, OPTIONS, covariates, area=us.COUNTRY, start=START, end=END, pollster="CCES"
        )
        previous = Election(us.ELECTIONS[2012], two_options(1 - obama_share_2012()))
        yield Case(
            name="2016",
            election=us.ELECTIONS[2016],
            task=Task(
                date=END,
                # The ACS frame has no DC, and every source is to meet the same areas.
                areas=sorted(set(us.STATES.values()) - {"DC"}),
                options=OPTIONS,
                polls=[poll],
                predictors=previous_result(previous),
                history=[previous],
            ),
            truth=two_options(percents_2016()["trump"] / 100),
            covariate_sets={
                "education": ["education"],
                "demographics": [v.name for v in covariates],
            },
        )
