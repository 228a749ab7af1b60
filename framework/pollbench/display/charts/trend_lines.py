"""Every option's polls and average, on one axis."""

from collections.abc import Sequence
from itertools import cycle

import pandas as pd

from pollbench.display.charts.chart import Spec
from pollbench.display.charts.colours import PALETTE
from pollbench.display.charts.marks import layer, number, panels, points, tips, wrapped

# The Reds would be misread if they were drawn in blue.
_NAMED = {"blue": PALETTE[0], "red": PALETTE[1], "green": PALETTE[2]}


def trend_lines(trend: pd.DataFrame, polls: pd.DataFrame, options: Sequence[str]) -> Spec:
    """The lines step, since an average stays as it is until a poll arrives.

    The `options` are those of every area, so that each has the same colour in all their charts.
    """
    lines = trend[["option", "date", "estimate", "lower", "upper"]].assign(line=True)
    dots = polls[["option", "pollster", "share"]].assign(date=polls["end"])
    table = points(pd.concat([lines, dots], ignore_index=True)).assign(panel="")
    table["day"] = table["date"].dt.strftime("%d %B %Y").str.lstrip("0")
    table["date"] = table["date"].dt.strftime("%Y-%m-%d")

    x: Spec = {"field": "date", "type": "temporal", "title": None}
    x["scale"] = {"type": "utc", "padding": 8}
    x["axis"] = {"format": "%-d %b %Y", "tickCount": 5, "labelOverlap": True, "labelSeparation": 12}
    drawn = list(trend["option"].unique())
    colours = _colours(options)
    colour: Spec = {"field": "option", "type": "nominal"}
    colour["scale"] = {"domain": drawn, "range": [colours[option] for option in drawn]}
    colour["legend"] = {"columns": 3, "symbolOpacity": 1, "symbolType": "circle", **wrapped(14)}
    poll, average = number("share", "Share, %"), number("estimate", "Share, %")
    of_poll = tips(day="Date", pollster="Pollster", option="Answer", share="Share")
    of_average = tips(day="Date", option="Answer", estimate="Average", lower="From", upper="To")
    steps = {"strokeWidth": 2.5, "interpolate": "step-after"}
    band: Spec = {"y": number("lower", "Share, %"), "y2": {"field": "upper"}, "color": colour}
    layers = [
        layer("area", steps | {"opacity": 0.08}, "line", x=x, **band),
        layer("circle", {"opacity": 0.35}, "share", x=x, y=poll, color=colour, tooltip=of_poll),
        layer("line", steps, "line", x=x, y=average, color=colour),
        # A line has one tooltip for its whole length, so small points on it carry them.
        layer("circle", {"size": 16}, "estimate", x=x, y=average, color=colour, tooltip=of_average),
    ]
    return panels(table, layers, width=400, height=340)


def _colours(options: Sequence[str]) -> dict[str, str]:
    named = {option: _NAMED[option.lower()] for option in options if option.lower() in _NAMED}
    free = (colour for colour in PALETTE if colour not in named.values())
    return dict(zip((option for option in options if option not in named), cycle(free))) | named
