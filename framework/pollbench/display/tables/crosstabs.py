"""An adjustment's groups and further questions, its winners and its seats."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import pandas as pd

from pollbench.display.grid import MISSING, Cell, Column, Grid, counts, words
from pollbench.display.poll_answer import chance
from pollbench.display.tables.shares import area_key, by_option, with_intervals
from pollbench.user_data.adjust.adjustment import Adjustment
from pollbench.user_data.averaging import Averages
from pollbench.user_data.findings import THIN


def crosstabs(found: Adjustment, areas: Sequence[str]) -> Iterator[Grid]:
    """A table for each question, with a row for each group."""
    rows = found.estimates
    if len(found.about.questions) == 1 and (rows["by"] == "").all():
        return
    rows = rows[(rows["estimator"] == found.weighted_by) & rows["area"].isin(areas)]
    for question, part in rows.groupby("question", sort=False):
        part = pd.DataFrame({"area": areas}, dtype=str).merge(part)
        cells = part.iloc[:: part["option"].nunique()]
        marked = cells["group"].replace("", "All") + cells["thin"].map({True: " *", False: ""})
        keys = [words(key, cells[key]) for key in (*area_key(areas), "by")]
        keys = [key for key in keys if any(cell.text for cell in key.cells)]
        keys += [words("group", marked), counts("n", cells["n"])]
        keys.append(counts("effective n", cells["effective_n"].fillna(cells["n"]), "eff. n"))
        among = f" among {found.among}" if found.among else ""
        title = f"{question}{among}, under {found.weighted_by}'s weights: %, with 95% intervals"
        notes = [_left_out(found, str(question))]
        if question == rows["question"].iloc[0] and found.lead != found.weighted_by:
            notes.insert(0, f"{found.lead} is quoted for the whole, and these weights for groups.")
        if cells["thin"].any():
            notes.append(f"* A thin base, with an effective n under {THIN}.")
        yield replace(by_option(title, part, keys, with_intervals(part), *notes), shown=len(cells))


def _left_out(found: Adjustment, question: str) -> str:
    note = "Intervals are for sampling error only."
    return f"{note} Shares exclude {text}." if (text := excluded(found, question)) else note


def excluded(found: Adjustment, question: str, most: int = 5) -> str:
    """Who of the sample is in none of a question's shares."""
    reasons = list(found.about.excluded[question].items())
    parts = [f"{number:,} {reason}" for reason, number in reasons[:most]]
    if rest := sum(number for _, number in reasons[most:]):
        parts.append(f"{rest:,} for {len(reasons) - most} other reasons")
    return ", ".join(part.replace(" answered ", " who answered ", 1) for part in parts)


def winners(found: Adjustment | Averages, most: int | None = None) -> Iterator[Grid]:
    """Who is ahead in each area or, if there are over `most`, in the closest."""
    rows, title = found.winners, f"Ahead in each area, by {found.lead}"
    notes = []
    if most and len(rows) > most:
        notes = [f"--table winners has all {len(rows):,} areas."]
        rows, title = rows.nsmallest(most, "lead"), f"The closest areas, by {found.lead}"
    if len(rows):
        names = [words(key.replace("_", "-"), rows[key]) for key in ("area", "winner", "runner_up")]
        leads = Column("lead, points", with_intervals(rows, "lead", " to "))
        yield Grid(
            title, [*names, leads, _chances("chance of winning", rows["probability"])], notes
        )


def seats(found: Adjustment) -> Iterator[Grid]:
    """The quoted estimator's seats, and the totals of the others."""
    rows = found.seats[found.seats["estimator"] == found.lead]
    if len(rows):
        columns = [words("option", rows["option"]), counts("ahead in", rows["seats"])]
        if rows["mean"].notna().any():
            ends = rows[["mean", "lower", "upper"]].to_numpy(float)
            cells = [Cell(f"{mean:.0f} ({low:.0f}-{high:.0f})", mean) for mean, low, high in ends]
            columns.append(Column("expected (95%)", cells))
            columns.append(_chances("chance of most", rows["most_probability"]))
            columns.append(_chances("chance of a majority", rows["majority_probability"]))
        title = "Seats" if found.about.seats else "Seats, at one for each area"
        yield Grid(f"{title}, by {found.lead}", columns)


def _chances(heading: str, probabilities: pd.Series) -> Column:
    return Column(heading, [MISSING if pd.isna(p) else Cell(chance(p), p) for p in probabilities])
