"""An adjustment's groups and waves."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

import pandas as pd

from pollbench.display import poll_answer
from pollbench.display.grid import Column, Grid, counts, figure, figures, spans, words
from pollbench.display.tables.shares import (
    area_key,
    by_option,
    mean_digits,
    verdicts,
    with_intervals,
)
from pollbench.user_data.adjust.adjustment import Adjustment, Headline
from pollbench.user_data.findings import THIN


def crosstab(adjustment: Adjustment, headline: Headline, areas: Sequence[str]) -> Iterator[Grid]:
    """A question's table, with a row for each group."""
    rows = _rows(adjustment, headline.question, headline.weighted_by, areas)
    rows = rows[~_of_waves(adjustment, rows)]
    if (rows["by"] == "").all():
        return
    notes = ["Intervals are for sampling error only."]
    if headline.weighted_by != headline.estimator and (rows["by"] == "").any():
        notes.append(f"All is under these weights too. The headline is by {headline.estimator}.")
    title = f"{poll_answer.subject(adjustment, headline)}, under {headline.weighted_by}'s weights"
    yield _with_bases(title, rows, [*area_key(areas), "by"], "group", notes)


def means(adjustment: Adjustment, question: str, areas: Sequence[str]) -> Iterator[Grid]:
    """Any mean of a question, for everybody and in each group and wave."""
    rows = adjustment.means[adjustment.means["question"] == question]
    rows = pd.DataFrame({"area": areas}, dtype=str).merge(rows) if len(rows) else rows
    if rows.empty:
        return
    digits = mean_digits(rows["estimate"])
    names = [words(key, rows[key]) for key in area_key(areas)]
    names += [words("by", rows["by"])] if rows["by"].ne("").any() else []
    columns = [*names, words("group", _marked(rows)), figures("mean", rows["estimate"], digits)]
    columns += [spans(rows["lower"], rows["upper"], partial(figure, digits=digits)), *_bases(rows)]
    notes = ["Intervals are for sampling error only.", *_on_thin(rows)]
    yield Grid(f"Mean of {question}", columns, notes, shown=len(rows))


def waves(
    adjustment: Adjustment, headline: Headline, areas: Sequence[str], most: int | None = None
) -> Iterator[Grid]:
    """A question's shares in each wave, or in at `most` the last so many."""
    rows = _rows(adjustment, headline.question, headline.in_each_wave, areas)
    rows = rows[_of_waves(adjustment, rows)]
    if rows.empty:
        return
    title = f"{headline.question} in each wave, by {headline.in_each_wave}"
    notes = ["Each wave is weighted alone. Intervals leave out any miss that the waves share."]
    names = rows["group"].unique()
    if most and len(names) > most:
        notes.append(f"--table estimates and --table changes have all {len(names):,} waves.")
        rows = rows[rows["group"].isin(names[-most:])]
    yield _with_bases(title, rows, area_key(areas), "wave", notes)


def changes(
    adjustment: Adjustment, headline: Headline, areas: Sequence[str], most: int | None = None
) -> Iterator[Grid]:
    """The changes between the same waves."""
    rows = adjustment.changes[adjustment.changes["question"] == headline.question]
    if most:
        rows = rows[rows["later"].isin(rows["later"].unique()[1 - most :])]
    if "area" in rows:
        rows = pd.DataFrame({"area": areas}, dtype=str).merge(rows)
    if len(rows):
        rows = rows.assign(waves=rows["earlier"] + " to " + rows["later"])
        columns = [words(key, rows[key]) for key in (*area_key(areas), "waves", "option")]
        columns.append(Column("change", with_intervals(rows, to=" to ")))
        noise = (rows["lower"] <= 0) & (rows["upper"] >= 0)
        columns.append(verdicts(noise.where(rows["lower"].notna())))
        note = "The test takes each wave's respondents to be different people."
        title = f"Changes in {headline.question}: points, with 95% intervals"
        yield Grid(title, columns, [note], shown=40)


def _rows(
    adjustment: Adjustment, question: str, estimator: str | None, areas: Sequence[str]
) -> pd.DataFrame:
    rows = adjustment.estimates
    rows = rows[(rows["question"] == question) & (rows["estimator"] == estimator)]
    return pd.DataFrame({"area": areas}, dtype=str).merge(rows)


def _of_waves(adjustment: Adjustment, rows: pd.DataFrame) -> "pd.Series[bool]":
    return rows["by"] == adjustment.about.columns.get("wave")


def _with_bases(
    title: str, rows: pd.DataFrame, keys: Sequence[str], heading: str, notes: list[str]
) -> Grid:
    """A line for each cell: its `keys`, its group under this `heading`, its shares and bases."""
    cells = rows.iloc[:: rows["option"].nunique()]
    names = [*(words(key, cells[key]) for key in keys), words(heading, _marked(cells))]
    notes = [*notes, *_on_thin(cells)]
    grid = by_option(f"{title}: %, with 95% intervals", rows, names, with_intervals(rows), *notes)
    # The bases go last, so that a phone has the answers in view.
    return replace(grid, columns=[*grid.columns, *_bases(cells)], shown=len(cells))


def _marked(cells: pd.DataFrame) -> "pd.Series[str]":
    return cells["group"].replace("", "All") + cells["thin"].map({True: " *", False: ""})


def _bases(cells: pd.DataFrame) -> list[Column]:
    effective = cells["effective_n"].fillna(cells["n"])
    return [counts("n", cells["n"]), counts("effective n", effective, "eff. n")]


def _on_thin(cells: pd.DataFrame) -> list[str]:
    return [f"* A thin base, with an effective n under {THIN}."] if cells["thin"].any() else []
