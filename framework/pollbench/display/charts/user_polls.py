"""Charts of what `adjust` and `average` found."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from pollbench.core.arguments import listed
from pollbench.core.errors import require_known
from pollbench.display.charts.chart import Chart, NoChart, documented, require_rows
from pollbench.display.charts.colours import GREY, INK, colour_of
from pollbench.display.charts.marks import (
    COLOUR,
    guide,
    intervals,
    layer,
    number,
    panels,
    points,
    tips,
)
from pollbench.display.charts.trend_lines import trend_lines
from pollbench.display.wording import count
from pollbench.results.selection import Names, matching
from pollbench.user_data.findings import whole_sample

if TYPE_CHECKING:
    from pollbench.user_data.adjust.adjustment import Adjustment
    from pollbench.user_data.averaging import Averages

_OPTIONS, _LEVELS, _HOUSES, _BINS = 6, 60, 20, 30


@documented
def estimates(
    found: "Adjustment | Averages",
    area: str | None = None,
    *,
    options: Names = (),
    question: str | None = None,
) -> Chart:
    """Every estimator's shares in one area."""
    rows = whole_sample(found.estimates, _known(found, question))
    rows, where = _in_area(found, rows, area, "There are no estimates")
    rows = _largest(found, rows, options, question)
    # A wrapper's label is long, and breaks best before its parameters.
    names = rows["estimator"].str.replace(":", ":\n", n=1)
    rows = rows.assign(row=names, panel=rows["option"], colour=rows["estimator"].map(colour_of))
    caption = "Dots are estimates and bars their 95% intervals. The first row is the one to quote."
    return Chart(
        f"The estimators{_of(found, question)}{where}",
        caption,
        intervals(points(rows), "Share, %", free="x"),
    )


@documented
def margins(found: "Adjustment", area: str | None = None) -> Chart:
    """Each level's share of the poll before and after weighting, against its target."""
    shares = found.margins[found.margins["level"] != "mean"]
    rows, where = _in_area(found, shares, area, "There are no margins")
    if "wave" in rows:
        wave = rows["wave"].iloc[0]
        rows, where = rows[rows["wave"] == wave], f" in wave {wave}{where}"
    caption = "Triangles mark the population's share."
    if len(rows) > _LEVELS:
        caption += f" These are the {_LEVELS} of {len(rows):,} levels furthest from their targets."
        rows = rows.loc[
            (rows["before"] - rows["target"]).abs().nlargest(_LEVELS).index
        ].sort_index()
    estimator = rows["estimator"].iloc[0]
    rows = rows.assign(row=rows["variable"] + "\n" + rows["level"], truth=rows["target"])
    stages = [rows.assign(kind="Before", estimate=rows["before"], colour=GREY)]
    if estimator:
        colour = colour_of(estimator)
        stages.append(rows.assign(kind="After", estimate=rows["after"], colour=colour))
        caption += f" The weights are those of {estimator}."
    table = points(pd.concat(stages))
    spec = intervals(table, "Share of the poll, %", names={"estimate": "Share", "truth": "Target"})
    return Chart(f"Margins before and after{where}", caption, spec)


@documented
def weights(found: "Adjustment") -> Chart:
    """The distribution of each estimator's weights."""
    parts = []
    for name in found.weights.columns.drop("row"):
        values = found.weights[name].dropna()
        counts, edges = np.histogram(values, _BINS, (0, values.max()))
        bars = {"low": edges[:-1], "high": edges[1:], "respondents": counts}
        colour = colour_of(_estimator_of(found, name))
        parts.append(pd.DataFrame(bars).assign(panel=name, colour=colour))
    if not parts:
        raise NoChart("No estimator made weights")
    bar = {"x": number("low", "Weight, as a multiple of the mean"), "x2": {"field": "high"}}
    bar |= {"y": number("respondents", "Respondents", zero=True), "y2": {"datum": 0}}
    tooltip = tips(low="From", high="To", respondents="Respondents")
    layers = [layer("rect", **bar, color=COLOUR, tooltip=tooltip), guide(x={"datum": 1})]
    caption = "A long tail to the right means that a few respondents carry much of the estimate."
    return Chart("Weights", caption, panels(pd.concat(parts), layers, width=240, height=160))


@documented
def sensitivity(
    found: "Adjustment",
    area: str | None = None,
    estimator: str | None = None,
    *,
    options: Names = (),
    question: str | None = None,
) -> Chart:
    """An estimator's shares across the values of a parameter that the poll cannot settle.

    The `estimator` is a label in `found.sensitivity`, and by default the first.
    """
    question = _known(found, question) or next(iter(found.headlines))
    tables = {table.estimator: table for table in found.sensitivity if table.question == question}
    if not tables:
        raise NoChart("No estimator with a sensitivity parameter gave an estimate")
    estimator = next(iter(tables)) if estimator is None else estimator
    require_known("estimator with a sensitivity table:", tables, estimator)
    declared = tables[estimator].declared
    rows, where = _in_area(found, tables[estimator].rows, area, f"{estimator} gave no estimate")
    rows = points(_largest(found, rows, options, question))
    table = rows[["value", "estimate", "lower", "upper"]].assign(panel=rows["option"])
    x, colour = number("value", declared.symbol), {"color": colour_of(estimator)}
    band = {"y": number("lower", "Share, %"), "y2": {"field": "upper"}}
    y, tooltip = number("estimate", "Share, %"), tips(value=declared.symbol, estimate="Estimate")
    layers = [layer("line", colour | {"point": colour}, x=x, y=y, tooltip=tooltip)]
    caption = f"The poll cannot tell which {declared.symbol} is true. {declared.note}".strip()
    if table["lower"].notna().any():
        layers.insert(0, layer("area", colour | {"opacity": 0.2}, "lower", x=x, **band))
        caption += " Bands are 95% intervals."
    spec = panels(table, layers, width=240, height=200, free="y")
    return Chart(
        f"{estimator} across {declared.symbol}{_of(found, question)}{where}", caption, spec
    )


@documented
def trend(found: "Averages", area: str | None = None, *, options: Names = ()) -> Chart:
    """The polls and the average as it stood on each date, with every option on one axis."""
    from pollbench.user_data.averaging import LONGEST_GAP

    rows, where = _in_area(found, found.trend, area, "The average gave no estimate")
    every = list(found.estimates.groupby("option")["estimate"].mean().sort_values().index[::-1])
    rows = _largest(found, pd.DataFrame({"option": every}).merge(rows), options or "*")
    polls = rows[["area", "option"]].drop_duplicates().merge(found.polls)
    # A row with no estimate breaks the line, in each long stretch that has no poll.
    ends = polls["end"].sort_values()
    breaks = ends[ends.diff() > pd.Timedelta(days=LONGEST_GAP)] - pd.Timedelta(days=1)
    gaps = rows[["option"]].drop_duplicates().merge(breaks.rename("date"), how="cross")
    caption = "Pale dots are polls. Each line is the average of those that had ended by then."
    if rows["lower"].notna().any():
        caption += f" Bands are its 95% ranges ({rows['interval'].iloc[-1]})."
    spec = trend_lines(pd.concat([rows, gaps]), polls, every)
    return Chart(f"The trend{where}", caption, spec)


@documented
def house_effects(found: "Averages", *, options: Names = ()) -> Chart:
    """How far the busiest pollsters lean from the rest."""
    rows = found.house_effects.sort_values("polls", ascending=False, kind="stable")
    require_rows(rows, "House effects need two or more pollsters")
    houses = rows["pollster"].unique()
    rows = _largest(found, rows[rows["pollster"].isin(houses[:_HOUSES])], options)
    polls = rows["polls"].map(lambda total: "\n" + count(total, "poll"))
    rows = rows.assign(row=rows["pollster"] + polls, panel=rows["option"], estimate=rows["effect"])
    table = points(rows.assign(lower=0.0, upper=rows["effect"], guide=0, colour=INK))
    caption = "Right of zero, a pollster has the option higher than the rest do"
    caption += f", as measured by {rows['estimator'].iloc[0]}."
    if len(houses) > _HOUSES:
        caption += f" These are the busiest {_HOUSES} of {len(houses)}."
    spec = intervals(table, "House effect, points", names={"lower": "", "upper": ""})
    return Chart("House effects", caption, spec)


def _known(result: "Adjustment | Averages", question: str | None) -> str | None:
    if question is not None:
        require_known("question", getattr(result, "headlines", ()), question)
    return question


def _of(result: "Adjustment | Averages", question: str | None) -> str:
    """Words for a title, if there are several questions."""
    questions = list(getattr(result, "headlines", ()))
    return f" for {question or questions[0]}" if questions[1:] else ""


def _estimator_of(adjustment: "Adjustment", column: str) -> str:
    """The estimator of a column of weights, whose name may go on to give an area."""
    names: Iterable[str] = adjustment.estimates["estimator"].unique()
    return max((name for name in names if column.startswith(name)), key=len, default=column)


def _in_area(
    result: "Adjustment | Averages", rows: pd.DataFrame, area: str | None, if_empty: str
) -> tuple[pd.DataFrame, str]:
    """One area's rows, and words for a title if there are others."""
    areas = list(result.estimates["area"].unique())
    if area is not None:
        require_known("area", areas, area)
    rows = rows[rows["area"].isin(areas[:1] if area is None else [area])]
    require_rows(rows, if_empty)
    return rows, f": {rows['area'].iloc[0]}" if len(areas) > 1 else ""


def _largest(
    result: "Adjustment | Averages", rows: pd.DataFrame, options: Names, question: str | None = None
) -> pd.DataFrame:
    """The rows of the chosen options, or else of the largest."""
    names = list(rows["option"].unique())
    if patterns := listed("options", options):
        names = matching("option", patterns, names)
    elif len(names) > _OPTIONS:
        means = whole_sample(result.estimates, question).groupby("option")["estimate"].mean()
        names = list(means.nlargest(_OPTIONS).index)
    return pd.DataFrame({"option": names}).merge(rows)
