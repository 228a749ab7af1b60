"""Polls through time, with the averages made of them."""

from typing import Unpack

import pandas as pd

from pollbench.core.intervals import wilson
from pollbench.display.charts.chart import Chart, Spec, documented, require_rows
from pollbench.display.charts.colours import GREY, INK, PALE
from pollbench.display.charts.marks import LEGEND, layer, number, panels, points, tips
from pollbench.display.charts.view import Filters, Run, view_of

_PANELS, _LINES, _POLLS = 2, 4, 400
_SHAPES = ["circle", "square", "diamond", "cross", "triangle-down", "triangle-left"]


@documented
def series(results: Run, benchmark: str | None = None, **filters: Unpack[Filters]) -> Chart:
    """The polls of the most-polled area with their error bars, the estimates and the result.

    A run asks for estimates only on its cases' dates, so those are all that are drawn.
    """
    view = view_of(results, benchmark, filters)
    polls, rows = view.narrowed(view.results.polls), view.estimates
    rows = rows.merge(polls[["area"]].drop_duplicates())
    cases = rows[rows["case"].isin(polls["case"])].sort_values("date", kind="stable")
    require_rows(cases, "The run holds no series of polls there")
    last = cases.iloc[-1]
    polls = polls[polls["case"] == last["case"]]
    area = polls["area"].value_counts().index[0]
    rows = rows[(rows["election"] == last["election"]) & (rows["area"] == area)]
    require_rows(rows, "No entry has an estimate for the most-polled area")
    if not view.chosen.keys() & {"estimator", "source", "covariates"}:
        rows = rows[rows["row"].isin(rows["row"].unique()[:_LINES])]
    options = pd.DataFrame({"option": view.options(rows, _PANELS)})
    polls, rows = options.merge(polls[polls["area"] == area]), options.merge(rows)
    rows = rows.assign(row=rows["row"].str.replace("\n", " "))
    spec, words = _over_time(polls, rows)
    where = view.label(area) + (", first replicate" if view.urn else "")
    caption = (
        f"{words} Coloured marks are the entries' estimates and 95% intervals, drawn just after "
        f"the date that each was made. The black line is the result.{view.hindsight_note}"
    )
    return Chart(f"The polls and the estimates: {where}", caption, spec)


def _over_time(polls: pd.DataFrame, estimates: pd.DataFrame) -> tuple[Spec, str]:
    """A panel for each option, and words for the polls."""
    polls, words = _dots(polls)
    kept = ["option", "date", "row", "estimate", "lower", "upper", "truth"]
    entries = estimates.drop_duplicates("row")
    table = points(pd.concat([estimates[kept], polls]))

    days = {"type": "utc", "padding": 8 * (len(entries) + 1)}
    x = {"field": "date", "type": "temporal", "title": None, "scale": days}
    x["axis"] = {
        "format": "%-d %b %Y",
        "tickCount": 4,
        "labelSeparation": 12,
        "labelOverlap": True,
        "grid": False,
    }
    entry: Spec = {"field": "row", "type": "nominal"}
    names = list(entries["row"])
    colour = entry | {"scale": {"domain": names, "range": list(entries["colour"])}}
    colour["legend"] = LEGEND | {"symbolOpacity": 1}

    def y(name: str) -> Spec:
        return number(name, "Share, %")

    crowded = polls["option"].value_counts().max() > _POLLS / 4
    bar = {"color": PALE, "opacity": 0.5 if crowded else 1}
    dot = {"color": GREY, "size": 14 if crowded else 36}
    layers = [
        layer("rule", bar, x=x, y=y("low"), y2={"field": "high"}),
        layer("circle", dot, x=x, y=y("share"), tooltip=tips(pollster="Pollster", share="Share")),
    ]
    layers.append(layer("rule", {"color": INK}, y=y("truth") | {"aggregate": "max"}))
    common: Spec = {"x": x, "color": colour}
    ends: Spec = {"y": y("lower"), "y2": {"field": "upper"}}
    dots: Spec = {"y": y("estimate")}
    dots["tooltip"] = tips(row="Entry", estimate="Estimate", lower="From", upper="To")
    dots["shape"] = entry | {"scale": {"domain": names, "range": _SHAPES}}
    # An offset channel needs a discrete axis, so each entry is a layer of its own.
    table["place"] = table["row"].map({name: i for i, name in enumerate(names)})
    for place in range(len(names)):
        only = {"transform": [{"filter": {"field": "place", "equal": place}}]}
        apart = {"xOffset": 8 * (place + 1), "opacity": 1}
        if table["lower"][table["place"] == place].notna().any():
            layers.append(layer("rule", apart | {"strokeWidth": 2}, **common, **ends) | only)
        style = apart | {"filled": True, "size": 55}
        layers.append(layer("point", style, **common, **dots) | only)
    table = table.rename(columns={"option": "panel"})
    return panels(table, layers, width=400, height=260, free="y"), words


def _dots(polls: pd.DataFrame) -> tuple[pd.DataFrame, str]:
    """As many of the polls as can be drawn, with their intervals, and words for them."""
    words = "Grey dots are polls, with the 95% interval of a simple random sample."
    if polls["option"].value_counts().max() > _POLLS:
        polls = polls.sort_values("date", kind="stable")
        total = polls["option"].value_counts().max()
        step = -(-total // _POLLS)
        polls = polls[polls.groupby("option").cumcount(ascending=False) % step == 0]
        words += f" One in {step} of the {total:,} is drawn."
    low, high = wilson(polls["share"].to_numpy(), polls["n"].to_numpy())
    polls = polls[["option", "date", "pollster", "share"]].assign(low=100 * low, high=100 * high)
    return polls, words
