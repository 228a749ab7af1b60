"""The polls behind FiveThirtyEight's pollster ratings: each race's last three weeks, 1998-2022."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Self

import scipy
from pydantic import Field, model_validator

from pollbench import Benchmark, Case, DataFile, Election, Poll, Task
from pollbench.lazy import pd
from pollbench_benchmarks.elections.common.us_results import (
    PARTIES,
    PRESIDENT,
    two_options,
    two_party,
)
from pollbench_plugins.datasets import us

POLLS = DataFile(
    "fivethirtyeight/data/fcf572c4fba05a42f1f34f415bd5e6dc389efd68"
    "/pollster-ratings/2023/raw-polls.csv",
    "f637423f4b17ad7f4506c5fc3884056e6b32fcbc97e67291c4b078cd6a2d5283",
    fetched_by="us-toplines",
    credit="The toplines and results of 1998-2022: FiveThirtyEight (CC BY 4.0)",
)
FIRST, LAST = 1998, 2022
_LEAST_POLLS = 3
_OFFICES = {"Pres-G": "President", "Sen-G": "Senate", "Gov-G": "Governor", "House-G": "House"}
_KINDS = {
    "G": "",
    "GS": " special",
    "GR": " run-off",
    "GSR": " special run-off",
    "O": " first round",
    "OS": " special first round",
}
# Districts that choose an elector of their own.
_DISTRICTS = {"M1": "ME-1", "M2": "ME-2", "N2": "NE-2"}


class UsToplines(Benchmark):
    """The two-party vote in 857 US races of 1998-2022, from each one's last 21 days of toplines.

    There is a case for each year from `first` to `last`, with all earlier years as its history.
    """

    name = "us-toplines"
    country = us.COUNTRY
    years = range(FIRST, LAST + 1)
    files = (POLLS, PRESIDENT)
    leagues = ("toplines",)

    first: int = Field(FIRST, ge=FIRST, le=LAST)
    last: int = Field(LAST, ge=FIRST, le=LAST)

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if self.first > self.last:
            raise ValueError(f"first ({self.first}) is after last ({self.last})")
        return self

    def cases(self) -> Iterator[Case]:
        rows = _rows()
        races = _races(rows)
        history: list[Election] = []
        for year in range(FIRST, self.last + 1):
            this_year, so_far = races[races["year"] == year], races[races["year"] <= year]
            election = _election(this_year, rows[rows["year"] == year])
            if year >= self.first:
                yield Case(
                    name=str(year),
                    election=election.date,
                    task=Task(
                        date=election.date,
                        areas=list(this_year.index),
                        options=PARTIES,
                        polls=election.polls,
                        # Earlier races too, so that an estimator can be tried on the history.
                        predictors={"previous": dict(so_far["previous"])},
                        nesting={name: dict(so_far[name]) for name in ("state", "office")},
                        history=history,
                    ),
                    truth=election.result,
                    labels=dict(this_year["label"]),
                )
            history.append(election)


def _rows() -> pd.DataFrame:
    """The polls of general elections between a Democrat, who is candidate 1, and a Republican.

    A case has one date, so a race that was not held on its year's main election day is left out.
    """
    rows = pd.read_csv(POLLS.local(), dtype={"race_id": str})
    rows = rows[rows["type_simple"].isin(_OFFICES) & rows["bias"].notna()]
    rows = rows[rows.groupby("race_id")["race_id"].transform("size") >= _LEAST_POLLS]
    polled, day = (pd.to_datetime(rows[c], format="%m/%d/%Y") for c in ("polldate", "electiondate"))
    rows = rows.assign(polled=polled, day=day)
    days = rows.drop_duplicates("race_id").groupby("year")["day"]
    main_days = days.agg(lambda days: days.mode().max())
    return rows[rows["day"] == rows["year"].map(main_days)]


def _races(rows: pd.DataFrame) -> pd.DataFrame:
    """By race id: `year`, `day`, `state`, `office`, `label`, `previous` and the result, `share`."""
    # A ranked-choice race has a result for each round, and in the first the two total the least.
    rows = rows.assign(both=rows["cand1_actual"] + rows["cand2_actual"])
    races = rows.sort_values(["race", "both"]).drop_duplicates("race_id").set_index("race_id")
    place, office = races["location"].replace(_DISTRICTS), races["type_simple"].map(_OFFICES)
    state, kind = place.str[:2], races["type_detail"].str.split("-").str[1].map(_KINDS)
    before = (races["year"] - 1) // 4 * 4
    results = {year: two_party(year) for year in set(before)}
    return races[["year", "day"]].assign(
        state=state,
        office=office,
        label=races["year"].astype(str) + " " + place + " " + office + kind,
        previous=scipy.special.logit(
            [results[year][code][0] for year, code in zip(before, state, strict=True)]
        ),
        share=races["cand1_actual"] / races["both"],
    )


def _election(races: pd.DataFrame, rows: pd.DataFrame) -> Election:
    """A year's races, with their polls."""
    polls = [
        Poll.topline(
            dict(zip(PARTIES, (row["cand1_pct"] / 100, row["cand2_pct"] / 100), strict=True)),
            row["samplesize"],
            area=row["race_id"],
            end=row["polled"].date(),
            pollster=row["pollster"],
        )
        for row in rows.sort_values("polled", kind="stable").to_dict("records")
    ]
    return Election(races["day"].iloc[0].date(), two_options(races["share"]), polls)
