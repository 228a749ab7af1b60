"""The figures to quote: an adjustment's headlines and forecast, or an average."""

from collections.abc import Iterator, Sequence

import pandas as pd

from pollbench.display import poll_answer
from pollbench.display.grid import MISSING, Cell, Column, Grid, figures, words
from pollbench.display.tables.shares import area_key, by_option, with_intervals
from pollbench.user_data.adjust.adjustment import Adjustment, Headline
from pollbench.user_data.averaging import Averages
from pollbench.user_data.findings import whole_sample

AREAS_IN_FULL = 4


def headline_shares(found: Adjustment, headline: Headline, areas: Sequence[str]) -> Iterator[Grid]:
    """A question's shares in these areas, with the sampling interval beside that of total error."""
    every = whole_sample(found.estimates, headline.question)
    rows = every[every["area"].isin(areas)]
    measured = rows[rows["estimator"] == headline.estimator]
    if measured.empty:
        return
    columns = [words(key, measured[key]) for key in (*area_key(every["area"]), "option")]
    columns.append(figures("estimate", measured["estimate"], 1, 100))
    for label in dict.fromkeys([headline.estimator, headline.with_total_error]):
        ends = measured[["area", "option"]].merge(rows[rows["estimator"] == label], how="left")
        if ends["lower"].notna().any():
            columns.append(Column(ends["interval"].dropna().iloc[0], _ranges(ends)))
    title = f"{poll_answer.subject(found, headline)}, by {headline.estimator}"
    yield Grid(f"{title}: %, with 95% intervals", columns, shown=50)


def _ranges(rows: pd.DataFrame) -> list[Cell]:
    return [
        MISSING if pd.isna(low) else Cell(f"{100 * low:z.1f}-{100 * high:z.1f}", low)
        for low, high in rows[["lower", "upper"]].to_numpy(float)
    ]


def by_area(title: str, every: pd.DataFrame, label: str, areas: Sequence[str]) -> Iterator[Grid]:
    """One estimator's shares with total error, with a line for each of these areas."""
    rows = every[(every["estimator"] == label) & every["area"].isin(areas)]
    if len(rows):
        title += ": %, with 95% intervals that include total error"
        yield by_option(title, rows, area_key(every["area"]), with_intervals(rows))


def in_detail(areas: list[str]) -> list[str]:
    """Every area or, of many, only the whole."""
    return areas if len(areas) <= AREAS_IN_FULL else [area for area in areas[:1] if area == "all"]


def most_polled(found: Averages) -> list[str]:
    """An average's areas: any nation, and then those with the most polls."""
    polled = found.polls["area"].value_counts()
    return sorted(quoted_areas(found), key=lambda area: (area != "all", -polled.get(area, 0)))


def quoted_areas(found: Adjustment | Averages, question: str | None = None) -> list[str]:
    """The areas that have an estimate of a question, or else of the first. Any nation is first."""
    return list(whole_sample(found.estimates, question)["area"].unique())
