"""The figures to quote: an adjustment's headlines and forecast, or an average."""

from collections.abc import Iterator, Sequence

import pandas as pd

from pollbench.display import poll_answer
from pollbench.display.grid import MISSING, Cell, Column, Grid, counts, figures, words
from pollbench.display.tables.shares import area_key, by_option, with_intervals
from pollbench.display.wording import in_words
from pollbench.user_data.adjust.adjustment import Adjustment, Headline
from pollbench.user_data.adjust.crosstabs import MEAN
from pollbench.user_data.averaging import Averages
from pollbench.user_data.findings import whole_sample

AREAS_IN_FULL = 4


def headline_shares(
    adjustment: Adjustment, headline: Headline, areas: Sequence[str]
) -> Iterator[Grid]:
    """A question's shares in these areas, with the sampling interval beside that of total error."""
    every = whole_sample(adjustment.estimates, headline.question)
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
    title = f"{poll_answer.subject(adjustment, headline)}, by {headline.estimator}"
    yield Grid(f"{title}: %, with 95% intervals", columns, shown=50)


def in_brief(adjustment: Adjustment, questions: Sequence[str]) -> Grid:
    """A line for each question: its base, its widest margins, and its headline in words."""
    summary = adjustment.summary
    rows = summary[summary["question"].isin(questions)]
    is_mean = rows["option"].eq(MEAN)
    figure = (100 * rows["estimate"]).map(": {:.1f}".format)
    said = rows["option"] + figure.mask(is_mean, rows["estimate"].map(": {:.2f}".format))
    rows = rows.assign(
        said=said,
        sampling=((rows["upper"] - rows["lower"]) / 2).mask(is_mean),
        total=(rows["total_upper"] - rows["total_lower"]) / 2,
    )
    lines = rows.groupby("question", sort=False).agg(
        {"n": "first", "sampling": "max", "total": "max", "said": "; ".join}
    )
    margins = [figures(f"± {kind}", lines[kind], 1, 100) for kind in ("sampling", "total")]
    columns = [words("question", lines.index), counts("n", lines["n"]), *margins]
    area = rows["area"].iloc[0] if len(rows) else "all"
    title = f"Headlines{'' if area == 'all' else f' in {area}'}"
    title += f" among {adjustment.among}" if adjustment.among else ""
    title += f", by {in_words(list(rows['estimator'].unique()))}: %"
    note = "± is a question's widest 95% margin, for sampling only and with total error."
    return Grid(title, [*columns, words("answers", lines["said"])], [note])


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
    whole = [area for area in areas[:1] if area == "all"]
    return areas if len(areas) - len(whole) <= AREAS_IN_FULL else whole


def most_polled(averages: Averages) -> list[str]:
    """An average's areas: any nation, and then those with the most polls."""
    polled = averages.polls["area"].value_counts()
    return sorted(quoted_areas(averages), key=lambda area: (area != "all", -polled.get(area, 0)))


def quoted_areas(analysis: Adjustment | Averages, question: str | None = None) -> list[str]:
    """The areas that have an estimate of a question, or else of the first. Any nation is first."""
    rows = whole_sample(analysis.estimates, question)
    if rows.empty and isinstance(analysis, Adjustment):
        rows = whole_sample(analysis.means, question)
    return list(rows["area"].unique())
