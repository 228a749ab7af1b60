"""Charts of the leagues: of the standings, or of a run among them."""

from pathlib import Path

import numpy as np
import pandas as pd

from pollbench.core.leagues import FULL_INFORMATION
from pollbench.display.charts.chart import Chart, require_rows
from pollbench.display.charts.colours import INK, colour_of
from pollbench.display.charts.marks import (
    COLOUR,
    guide,
    intervals,
    layer,
    number,
    panels,
    points,
    row_axis,
    tips,
)
from pollbench.display.choosing import at_a_glance, was_named
from pollbench.display.tables.leagues import SHIPPED, extent, was_run
from pollbench.results.overview import overall
from pollbench.results.results import Results
from pollbench.user_data import defaults

# How much of a scatter's width and height one label takes.
_LABEL_ROOM = 0.3, 0.06
_DAGGER = "† is with past vote or politics."


def standings(results: Results | str | Path | None = None) -> Chart:
    """Each method's error in each league, with its interval, beside the baselines.

    - `results`: a run's `Results` or folder, whose own rows are drawn beside the leading shipped
      ones. By default, the standings.
    """
    table = overall(results)
    table = table[table["rank"].notna()]
    require_rows(table, "No estimator has a rank in a league")
    parts = []
    for league, rows in table.groupby("league", sort=False):
        drawn = at_a_glance(rows, 2) if was_named(rows).any() else _methods(rows)
        # The raw poll need not have been run, but its error follows from any row's PBR.
        raw = rows["mae"].iloc[0] / (1 - rows["pbr"].iloc[0])
        parts.append(_labelled(drawn).assign(panel=f"{league}, {extent(rows)}", guide=100 * raw))
    rows = pd.concat(parts)
    rows = rows.assign(estimate=rows["mae"], lower=rows["mae_lower"], upper=rows["mae_upper"])
    caption = f"Bars are 95% intervals, the dashed line is the raw poll, and {_DAGGER} "
    caption += SHIPPED if was_run(table).any() else "Each method is shown at its best."
    names = {"row": "Method", "estimate": "Error"}
    spec = intervals(points(rows), "Mean error, points", free="xy", names=names)
    return Chart("Error in each league", caption, spec)


def by_election(league: pd.DataFrame, errors: pd.DataFrame) -> Chart:
    """One `league`'s methods, each with its `errors` in every election."""
    methods = _labelled(_methods(league[league["rank"].notna()]))
    require_rows(methods, "No estimator has a rank")
    dots = methods[["estimator", "covariates", "row", "colour"]].merge(errors)
    table = points(dots[["row", "colour", "election", "error"]]).assign(panel="")
    x = number("error", "Error, points (square-root scale)", scale={"type": "sqrt"})
    y = row_axis(list(methods["row"]))
    tooltip = tips(row="Method", election="Of", error="Error")
    crowded = len(dots) > 50 * len(methods)
    style = {"size": 16 if crowded else 40, "opacity": 0.35 if crowded else 0.6}
    layers = [
        layer("circle", style, x=x, y=y, color=COLOUR, tooltip=tooltip),
        layer("tick", {"color": INK, "thickness": 2}, x=x | {"aggregate": "mean"}, y=y),
    ]
    spec = panels(table, layers, width=300, height={"step": 20}, margin=150)
    caption = f"The black mark is the mean, and {_DAGGER}"
    return Chart(f"Every error, in {extent(league)}", caption, spec)


def coverage_against_width(league: pd.DataFrame) -> Chart:
    """One `league`'s ranked rows: how often their intervals held, and how wide they were."""
    rows = _labelled(league[league["rank"].notna()].dropna(subset="coverage"))
    require_rows(rows, "No ranked estimator gives an interval")
    table = rows[["row", "colour"]].assign(
        width=100 * rows["width"], coverage=100 * rows["coverage"], panel=""
    )
    table["name"] = rows["row"].where(np.array(_has_room(rows)))
    reach = [0, 1.6 * table["width"].max()]
    x = number("width", "Mean width, points", scale={"domain": reach, "nice": False})
    y = number("coverage", "Coverage, %", scale={"domain": [0, 100]})
    tooltip = tips(row="Method", coverage="Coverage, %", width="Width")
    beside = {"align": "left", "dx": 7, "fontSize": 11, "color": INK}
    layers = [
        guide(y={"datum": 95}),
        layer("circle", {"size": 70, "opacity": 0.8}, x=x, y=y, color=COLOUR, tooltip=tooltip),
        layer("text", beside, "name", x=x, y=y, text={"field": "name"}),
    ]
    caption = "A 95% interval should reach the dashed line, and be narrow. Crowded dots go unnamed."
    return Chart("Coverage against width", caption, panels(table, layers, width=300, height=220))


def _methods(league: pd.DataFrame) -> pd.DataFrame:
    """Each method's best row, least error first. Total error changes no method's error."""
    rows = league.sort_values("mae", kind="stable")
    method = rows["estimator"].str.replace(":.*", "", regex=True)
    return rows[was_named(rows) | ((method != defaults.TOTAL_ERROR) & ~method.duplicated())]


def _labelled(rows: pd.DataFrame) -> pd.DataFrame:
    """The rows with their labels and colours."""
    labels = []
    for row, of_run in zip(rows.to_dict("records"), was_run(rows), strict=True):
        label = row["estimator"] + ("†" if row["covariates"] in FULL_INFORMATION else "")
        label += " (baseline)" if row["estimator"] in defaults.BASELINES else ""
        labels.append(f"{label} (run)" if of_run else label)
    return rows.assign(row=labels, colour=rows["estimator"].map(colour_of))


def _has_room(rows: pd.DataFrame) -> list[bool]:
    """Whether each dot can have a label that overlaps no earlier one."""
    places = np.column_stack([rows["width"] / rows["width"].max() / 1.6, rows["coverage"]])
    labelled: list[bool] = []
    for place in places:
        earlier = places[np.flatnonzero(labelled)]
        labelled.append(not (np.abs(earlier - place) < _LABEL_ROOM).all(axis=1).any())
    return labelled
