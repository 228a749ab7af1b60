"""An adjustment's groups and waves."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import pandas as pd

from pollbench.display import poll_answer
from pollbench.display.grid import MISSING, Cell, Column, Grid, counts, words
from pollbench.display.tables.shares import area_key, by_option, with_intervals
from pollbench.user_data.adjust.adjustment import Adjustment, Headline
from pollbench.user_data.findings import THIN


def crosstab(found: Adjustment, headline: Headline, areas: Sequence[str]) -> Iterator[Grid]:
    """A question's table, with a row for each group."""
    rows = _rows(found, headline.question, headline.weighted_by, areas)
    rows = rows[~_of_waves(found, rows)]
    if (rows["by"] == "").all():
        return
    notes = ["Intervals are for sampling error only."]
    if headline.weighted_by != headline.estimator:
        notes.append(f"All is under these weights too. The headline is by {headline.estimator}.")
    title = f"{poll_answer.subject(found, headline)}, under {headline.weighted_by}'s weights"
    yield _with_bases(title, rows, [*area_key(areas), "by"], "group", notes)


def waves(
    found: Adjustment, headline: Headline, areas: Sequence[str], most: int | None = None
) -> Iterator[Grid]:
    """A question's shares in each wave, or in at `most` the last so many, and their changes."""
    rows = _rows(found, headline.question, headline.in_each_wave, areas)
    rows = rows[_of_waves(found, rows)]
    if rows.empty:
        return
    title = f"{headline.question} in each wave, by {headline.in_each_wave}"
    notes = ["Each wave is weighted alone. Intervals leave out any miss that the waves share."]
    names = rows["group"].unique()
    if most and len(names) > most:
        notes.append(f"--table estimates and --table changes have all {len(names):,} waves.")
        rows = rows[rows["group"].isin(names[-most:])]
    yield _with_bases(title, rows, area_key(areas), "wave", notes)

    changes = found.changes[found.changes["question"] == headline.question]
    changes = changes[changes["earlier"].isin(rows["group"])]
    if "area" in changes:
        changes = pd.DataFrame({"area": areas}, dtype=str).merge(changes)
    if len(changes):
        keys = [words(k, changes[k]) for k in (*area_key(areas), "earlier", "later", "option")]
        moves = Column("change", with_intervals(changes, to=" to "))
        note = "The test takes each wave's respondents to be different people."
        title = f"Changes in {headline.question}: points, with 95% intervals"
        yield Grid(title, [*keys, moves, words("verdict", _verdicts(changes))], [note], shown=40)


def _verdicts(changes: pd.DataFrame) -> Iterator[Cell]:
    for lower, upper in changes[["lower", "upper"]].to_numpy(float):
        if pd.isna(lower):
            yield MISSING
        else:
            yield Cell("noise" if lower <= 0 <= upper else "beyond noise")


def _rows(
    found: Adjustment, question: str, estimator: str | None, areas: Sequence[str]
) -> pd.DataFrame:
    rows = found.estimates
    rows = rows[(rows["question"] == question) & (rows["estimator"] == estimator)]
    return pd.DataFrame({"area": areas}, dtype=str).merge(rows)


def _of_waves(found: Adjustment, rows: pd.DataFrame) -> "pd.Series[bool]":
    return rows["by"] == found.about.columns.get("wave")


def _with_bases(
    title: str, rows: pd.DataFrame, keys: Sequence[str], heading: str, notes: list[str]
) -> Grid:
    """A line for each cell: its `keys`, its group under this `heading`, its bases and shares."""
    cells = rows.iloc[:: rows["option"].nunique()]
    marked = cells["group"].replace("", "All") + cells["thin"].map({True: " *", False: ""})
    columns = [words(key, cells[key]) for key in keys]
    columns += [words(heading, marked), counts("n", cells["n"])]
    columns.append(counts("effective n", cells["effective_n"].fillna(cells["n"]), "eff. n"))
    if cells["thin"].any():
        notes = [*notes, f"* A thin base, with an effective n under {THIN}."]
    grid = by_option(f"{title}: %, with 95% intervals", rows, columns, with_intervals(rows), *notes)
    return replace(grid, shown=len(cells))
