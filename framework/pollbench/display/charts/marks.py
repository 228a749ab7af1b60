"""The Vega-Lite that charts share.

Specifications are plain dictionaries, so that a report does not wait for Altair to check them.
Users' text goes only into data, scale domains and titles: never a field name or an expression.
"""

import json
import re
from collections.abc import Mapping, Sequence

import pandas as pd

from pollbench.display.charts.chart import Spec
from pollbench.display.charts.colours import GREY, INK

COLOUR: Spec = {"field": "colour", "type": "nominal", "scale": None}
_LABELS, _NUMBERS, _PAGE = 150, 50, 1000
# The characters in a line of a row's label, of a panel's heading and of a legend.
_ROW, _HEADING, _LEGEND = 24, 26, 44


def _line(most: int) -> str:
    """A pattern for one line of a label, which ends after a space or punctuation if it can."""
    return f".{{1,{most}}}(?!.)|.{{1,{most - 1}}}[ :,/]|.{{1,{most - 1}}}[=_-]|.{{{most}}}"


def _lines(most: int) -> str:
    """An expression for the lines of a label. Vega would otherwise cut a long one short."""
    broken = rf"replace('' + datum.label, regexp('({_line(most)})\\n?', 'g'), '$1\n')"
    return rf"split(trim({broken}), '\n')"


def wrapped(most: int = _ROW) -> Spec:
    """Settings for an axis or a legend whose labels wrap."""
    return {"labelExpr": _lines(most), "labelLimit": 0}


LEGEND: Spec = {"direction": "vertical", **wrapped(_LEGEND)}
_CONFIG: Spec = {
    "font": "Helvetica, Arial, sans-serif",
    "view": {"stroke": "#c9d0d7"},
    "axis": {
        **{"labelFontSize": 11, "titleFontSize": 11, "titleFontWeight": "normal"},
        **{"gridColor": "#e8ebee", "domainColor": "#b6bec7", "tickColor": "#b6bec7"},
        **{"labelColor": INK, "titleColor": "#4a525b"},
    },
    "axisQuantitative": {"tickCount": 5, "labelOverlap": True, "labelSeparation": 4},
    "header": {"labelFontSize": 12, "labelFontWeight": "bold", "labelPadding": 4},
    "legend": {"orient": "top", "title": None, "labelFontSize": 11},
    "facet": {"spacing": 20},
}


def number(name: str, title: str | None = None, *, zero: bool = False, **more: object) -> Spec:
    """A position from a numeric column."""
    return {"field": name, "type": "quantitative", "title": title, "scale": {"zero": zero}} | more


def layer(
    mark: str, style: Spec | None = None, where: str = "", /, **encoding: Spec | list[Spec]
) -> Spec:
    """One kind of mark, for the rows that have a value in the column `where`."""
    only = {"transform": [{"filter": f"isValid(datum.{where})"}]} if where else {}
    return {"mark": {"type": mark, **(style or {})}, "encoding": encoding, **only}


def guide(**encoding: Spec) -> Spec:
    """A dashed line to read the marks against, drawn once in each panel."""
    fields = [channel["field"] for channel in encoding.values() if "field" in channel]
    once = {"aggregate": [{"op": "count", "as": "count"}], "groupby": fields}
    style = {"type": "rule", "color": GREY, "strokeDash": [4, 3]}
    return {"mark": style, "encoding": encoding, "transform": [once]}


def tips(**titles: str) -> list[Spec]:
    """A tooltip of these columns."""
    return [{"field": name, "type": "nominal", "title": title} for name, title in titles.items()]


def points(table: pd.DataFrame) -> pd.DataFrame:
    """The table with its fractions as points."""
    names = ["estimate", "lower", "upper", "truth", "error", "share"]
    return table.assign(**{name: 100 * table[name] for name in names if name in table})


def panels(
    table: pd.DataFrame,
    layers: Sequence[Spec],
    *,
    width: int,
    height: int | Spec,
    free: str = "",
    margin: int = _NUMBERS,
) -> Spec:
    """The layers once for each value of `panel`. Channels in `free` have a scale in each."""
    codes, names = pd.factorize(table["panel"])
    values = json.loads(table.assign(order=codes).to_json(orient="records", double_precision=2))
    width = width if len(names) > 1 else width * 3 // 2
    margin, gap = (0, 20 + margin) if "y" in free else (margin, 20)
    return {
        "data": {"values": values},
        "facet": {
            **{"field": "panel", "type": "nominal", "title": None},
            "sort": {"field": "order", "op": "min"},
            "header": {"labels": bool(any(names)), **wrapped(_HEADING)},
        },
        "columns": max(1, min(len(names), (_PAGE - margin) // (width + gap))),
        "spec": {"width": width, "height": height, "layer": list(layers)},
        "resolve": {"scale": dict.fromkeys(free, "independent"), "axis": {"x": "independent"}},
        "config": _CONFIG,
        # The page fits the panels to the screen from these.
        "usermeta": {"panels": len(names), "margin": margin, "gap": gap},
    }


def row_axis(rows: Sequence[str] = ()) -> Spec:
    """The position of each `row`: in the order of these `rows`, or else that of the data."""
    axis = {"ticks": False, "domain": False, "grid": True, "labelPadding": 6, **wrapped()}
    axis |= {"labelLineHeight": 11, "labelOffset": {"expr": f"5.5 - 5.5 * length({_lines(_ROW)})"}}
    order = {"scale": {"domain": rows}} if rows else {"sort": None}
    return {"field": "row", "type": "nominal", "title": None, "axis": axis, **order}


def intervals(
    table: pd.DataFrame, unit: str | None, *, free: str = "", names: Mapping[str, str] = {}
) -> Spec:
    """A dot and a bar for each `row`, from `estimate`, `lower`, `upper` and `colour`.

    Where they are given, `truth` is a triangle, `guide` a dashed line, and `kind` sets several
    dots in one row. `names` renames these in the tooltip, or leaves them out of it. Channels in
    `free` have a scale in each panel.
    """
    known = ["panel", "row", "kind", "estimate", "lower", "upper", "truth", "guide", "colour"]
    table = table[[name for name in known if name in table]].dropna(axis=1, how="all")
    table = table if "panel" in table else table.assign(panel="")
    rows = list(dict.fromkeys(table["row"]))
    lines = max(len(re.findall(_line(_ROW), row)) for row in rows)
    y = row_axis(() if "y" in free else rows)
    place: Spec = {"y": y}
    shape: Spec = {}
    if "kind" in table:
        kinds = list(dict.fromkeys(table["kind"]))
        kind = {"field": "kind", "type": "nominal"}
        if "lower" in table:
            # Bars on one line would hide each other.
            place["yOffset"] = kind | {"scale": {"domain": kinds, "paddingOuter": 0.8}}
        shapes = {"domain": kinds, "range": ["circle", "square", "diamond"]}
        shape["shape"] = kind | {"scale": shapes, "legend": {"symbolFillColor": GREY}}
    titles = {"row": "Row", "kind": "Of", "estimate": "Estimate", "lower": "From", "upper": "To"}
    titles |= {"truth": "Result", **names}
    tooltip = tips(**{name: title for name, title in titles.items() if title and name in table})

    def x(name: str) -> Spec:
        return number(name, unit, scale={"zero": False, "nice": False, "padding": 8})

    ends = {"x": x("lower"), "x2": {"field": "upper"}, "color": COLOUR}
    dots = {"x": x("estimate"), "color": COLOUR, **shape}
    layers = [guide(x=x("guide"))] if "guide" in table else []
    if "lower" in table:
        layers.append(layer("rule", {"strokeWidth": 2}, "lower", **ends, **place))
    if "truth" in table:
        triangle = {"shape": "triangle-up", "color": INK, "filled": True, "size": 60, "opacity": 1}
        layers.append(layer("point", triangle | {"yOffset": 7}, "truth", x=x("truth"), y=y))
    style = {"filled": True, "size": 55, "opacity": 1}
    layers.append(layer("point", style, "estimate", **dots, **place, tooltip=tooltip))
    step = max(34 if shape else 22, 6 + 11 * lines)
    if "y" not in free:
        return panels(table, layers, width=170, height=len(rows) * step, free=free, margin=_LABELS)
    # Each panel has rows of its own, so there are many, and they are set closer.
    return panels(table, layers, width=150, height={"step": step - 6}, free=free, margin=_LABELS)
