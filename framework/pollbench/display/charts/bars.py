"""A bar for each option, with its figure beside it."""

import pandas as pd

from pollbench.display.charts.chart import Spec
from pollbench.display.charts.colours import INK
from pollbench.display.charts.marks import layer, number, panels, tips, wrapped

_FILL, _LINE, _FIGURE = "#8fc1e3", 20, 52


def bars(rows: pd.DataFrame, unit: str, pattern: str) -> Spec:
    """From `option`, `estimate`, `lower` and `upper`. The `pattern` formats a figure."""
    table = rows[["option", "estimate", "lower", "upper"]].assign(panel="")
    table["figure"] = table["estimate"].map(pattern.format)
    ranges = table["lower"].map(pattern.format) + " to " + table["upper"].map(pattern.format)
    table["range"] = ranges.where(table["lower"].notna(), "None")
    axis = {"ticks": False, "domain": False, "labelPadding": _FIGURE, "labelFontSize": 13}
    y = {"field": "option", "type": "nominal", "title": None, "axis": axis | wrapped(_LINE)}
    y["scale"] = {"domain": list(table["option"]), "paddingInner": 0.25, "paddingOuter": 0.15}
    share, lower = number("estimate", unit, zero=True), number("lower", unit, zero=True)
    tooltip = tips(option="Answer", figure="Estimate", range="95% range")
    in_bold = {"align": "right", "dx": -6, "fontSize": 13, "fontWeight": "bold", "color": INK}
    layers = [
        layer("bar", {"color": _FILL}, x=share, y=y, tooltip=tooltip),
        layer("rule", {"color": INK}, "lower", x=lower, x2={"field": "upper"}, y=y),
        layer("text", in_bold, x={"value": 0}, y=y, text={"field": "figure"}),
    ]
    longest = int(table["option"].str.len().max())
    height = len(table) * (30 + 15 * (longest // _LINE))
    return panels(table, layers, width=180, height=height, margin=_FIGURE + 7 * min(longest, _LINE))
