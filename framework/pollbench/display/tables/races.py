"""A vote's winners and seats."""

from collections.abc import Iterator

import pandas as pd

from pollbench.display.grid import MISSING, Cell, Column, Grid, counts, words
from pollbench.display.poll_answer import chance
from pollbench.display.tables.shares import with_intervals
from pollbench.user_data.adjust.adjustment import Adjustment
from pollbench.user_data.averaging import Averages

_RULES = {"plurality": "plurality", "dhondt": "D'Hondt", "sainte-lague": "Sainte-Laguë"}


def winners(result: Adjustment | Averages, most: int | None = None) -> Iterator[Grid]:
    """Who is ahead in each area or, if there are over `most`, in the closest."""
    rows, title = result.winners, "Ahead in each area"
    if rows.empty:
        return
    if most and len(rows) > most:
        rows, title = rows.nsmallest(most, "lead"), "The closest areas"
    columns = [words(key.replace("_", "-"), rows[key]) for key in ("area", "winner", "runner_up")]
    columns.append(Column("lead, points", with_intervals(rows, "lead", " to ")))
    columns.append(_chances("chance of winning", rows["probability"]))
    yield Grid(f"{title}, {_basis(result)}", columns)


def seats(adjustment: Adjustment) -> Iterator[Grid]:
    """The quoted estimator's seats, if they were asked for."""
    rows = adjustment.quoted_seats
    if rows.empty:
        return
    columns = [words("option", rows["option"]), counts("at the estimate", rows["seats"])]
    if rows["mean"].notna().any():
        ends = rows[["mean", "lower", "upper"]].to_numpy(float)
        cells = [Cell(f"{mean:.0f} ({low:.0f}-{high:.0f})", mean) for mean, low, high in ends]
        columns.append(Column("expected (95%)", cells))
        columns.append(_chances("chance of most", rows["most_probability"]))
        columns.append(_chances("chance of a majority", rows["majority_probability"]))
    yield Grid(f"Seats under {rule(adjustment)}, {_basis(adjustment)}", columns)


def rule(adjustment: Adjustment) -> str:
    """How the vote became seats."""
    name, threshold = _RULES[str(adjustment.about.seats)], adjustment.about.threshold
    return f"{name} with a threshold of {threshold:g}%" if threshold else name


def _basis(result: Adjustment | Averages) -> str:
    if isinstance(result, Averages):
        return f"by {result.lead}"
    if result.forecast:
        return f"by the forecast, {result.forecast}"
    return f"by {result.headlines[str(result.vote)].estimator} with total error"


def _chances(heading: str, probabilities: pd.Series) -> Column:
    return Column(heading, [MISSING if pd.isna(p) else Cell(chance(p), p) for p in probabilities])
