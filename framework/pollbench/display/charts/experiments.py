"""Charts of sweeps, of the election nearing, and of calibration."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple, Unpack

import numpy as np
import pandas as pd

from pollbench.core.errors import require_known
from pollbench.display.charts.chart import Chart, NoChart, Spec, documented, require_rows
from pollbench.display.charts.colours import GREY, colour_of
from pollbench.display.charts.marks import LEGEND, guide, layer, number, panels, tips
from pollbench.display.charts.view import LEADING, Filters, Run, view_of
from pollbench.display.wording import entry_name, with_hindsight
from pollbench.results.experiments.dates import by_date
from pollbench.results.experiments.scopes import Scope, scopes
from pollbench.results.experiments.sweeps import by_setting
from pollbench.results.parameters import Sweep, sweeps_in
from pollbench.results.results import Results, opened
from pollbench.results.summary import ENTRY

_TITLES = {"mae": "Mean error, points", "score": "Interval score", "coverage": "Coverage, %"}
_LEVELS = np.linspace(0, 1, 21)


def sweep(
    results: Results | str | Path, scope: str | None = None, parameter: str | None = None
) -> Chart:
    """Error, score and coverage against a parameter that a run swept.

    - `results`: a run's `Results`, or its folder.
    - `scope`: a league or a benchmark; for an urn's parameter, its name. By default, the first.
    - `parameter`: its name. By default, the first.
    """
    drawn = list(sweep_charts(opened(results)))
    if scope is not None and drawn:
        require_known("scope of a sweep:", {one.scope for one in drawn}, scope)
        drawn = [one for one in drawn if one.scope == scope]
    if parameter is not None and drawn:
        require_known("parameter of a sweep:", {one.parameter for one in drawn}, parameter)
        drawn = [one for one in drawn if one.parameter == parameter]
    if not drawn:
        raise NoChart('The run has no sweep, such as -e "mubp:phi=[0,0.5,1]", that was scored')
    return drawn[0].chart


class SweepChart(NamedTuple):
    scope: str
    parameter: str
    chart: Chart


def sweep_charts(results: Results) -> Iterator[SweepChart]:
    """Each scope and swept parameter, with its chart."""
    swept = list(sweeps_in(results.info))
    # Where a benchmark has areas and a nation, its areas.
    places: dict[str, Scope] = {}
    for place in scopes(results) if swept else ():
        if place.name not in places or place.level <= places[place.name].level:
            places[place.name] = place
    for one in swept:
        if one.kind in ENTRY:
            parts = {name: by_setting(scope, one) for name, scope in places.items()}
        else:
            parts = {one.name: _by_benchmark(results.leaderboard, one)}
        for scope, part in parts.items():
            for parameter in one.settings if part[one.kind].nunique() > 1 else ():
                yield SweepChart(scope, str(parameter), _sweep(scope, part, one, str(parameter)))


def _by_benchmark(board: pd.DataFrame, swept: Sweep) -> pd.DataFrame:
    board = board[board["benchmark"].isin(swept.settings.index)]
    # Figures from different areas would not compare.
    board = board[(board["answered"] == board["areas"]) & (board["areas"] > 0)]
    return board[board["level"].eq(board["level"].min())]


def _sweep(scope: str, rows: pd.DataFrame, swept: Sweep, parameter: str) -> Chart:
    labels, values = rows[swept.kind], swept.settings[parameter]
    if values.dtype.kind in "if" and np.isfinite(values).all():
        steps, wide = values.to_dict(), values.max() >= 30 * values.min() > 0
        scale = {"type": "log" if wide else "linear", "zero": False, "nice": False}
        x = number("step", parameter, scale=scale)
    else:
        steps = {one: swept.describe(one, [parameter]).partition("=")[2] for one in values.index}
        x = _in_order(list(dict.fromkeys(steps.values())), parameter)
    others = [str(name) for name in swept.settings if name != parameter]
    entries = rows.assign(**{swept.kind: swept.name}).to_dict("records")
    names = [with_hindsight(entry_name(row), row) for row in entries]
    settings = (swept.describe(label, others) for label in labels)
    lines = [", ".join(filter(None, pair)) for pair in zip(names, settings, strict=True)]
    table = rows.assign(line=lines, step=labels.map(steps), colour=rows["estimator"].map(colour_of))
    caption = "Lower scores and errors are better, and coverage should be 95% (dashed)."
    spec, words = _figures(table, x)
    return Chart(f"{scope}: {swept.name} across {parameter}", caption + words, spec)


@documented
def dates(results: Run, benchmark: str | None = None, **filters: Unpack[Filters]) -> Chart:
    """Error, score and coverage against the days left until the election."""
    view = view_of(results, benchmark, filters)
    rows = by_date(view.results)
    require_rows(rows, "No election was scored on several dates: run it with days_before")
    rows = view.of_entries(rows[rows["level"] == rows["level"].min()])
    require_rows(rows, "No entry that was chosen answered an area on every date")
    rows = rows.assign(line=rows["row"].str.replace("\n", " "), step=rows["days_before"].map(str))
    steps = list(map(str, sorted(set(rows["days_before"]), reverse=True)))
    spec, words = _figures(rows, _in_order(steps, "Days before the election"))
    caption = "Each entry is scored on the areas that it answered on every date."
    return Chart("As the election nears", caption + words + view.hindsight_note, spec)


@documented
def calibration(results: Run, benchmark: str | None = None, **filters: Unpack[Filters]) -> Chart:
    """How often the central intervals of each entry's draws held the truth, at every level."""
    view = view_of(results, benchmark, filters)
    rows = view.estimates[view.estimates["level"] == view.board["level"].min()]
    rows = rows.dropna(subset="truth_quantile")
    require_rows(rows, "No entry that was chosen gives draws")
    parts = []
    for name, part in rows.groupby("row", sort=False):
        reach = 2 * np.abs(part["truth_quantile"].to_numpy() - 0.5)
        # A truth beyond every draw is in no interval at all.
        held = ((reach[:, None] <= _LEVELS) & (reach[:, None] < 1)).mean(axis=0)
        curve = {"step": 100 * _LEVELS, "value": 100 * held, "guide": 100 * _LEVELS}
        names = {"line": str(name).replace("\n", " "), "colour": part["colour"].iloc[0]}
        parts.append(pd.DataFrame(curve).assign(**names, panel=""))
    table = pd.concat(parts)
    x, y = number("step", "Level of the interval, %"), number("value", "Coverage, %", zero=True)
    diagonal = {"color": GREY, "strokeDash": [4, 3]}
    layers = [layer("line", diagonal, x=x, y=y | {"field": "guide"}), _lines(table, x, y)]
    caption = "A curve below the dashed diagonal is overconfident, and one above it too cautious."
    spec = panels(table, layers, width=240, height=300)
    return Chart("Coverage at every level", caption + view.hindsight_note, spec)


def _in_order(steps: list[str], title: str) -> Spec:
    axis = {"labelAngle": 0 if sum(map(len, steps)) < 30 else -40, "labelLimit": 0}
    return {
        "field": "step",
        "type": "ordinal",
        "title": title,
        "scale": {"domain": steps},
        "axis": axis,
    }


def _figures(rows: pd.DataFrame, x: Spec) -> tuple[Spec, str]:
    """A panel for each figure, with each `line` across its `step`s; and words if some are cut."""
    lines, words = list(rows["line"].unique()), ""
    if len(lines) > LEADING:
        words = f" These are the first {LEADING} of {len(lines)} lines."
    rows = rows.loc[rows["line"].isin(lines[:LEADING]), ["line", "colour", "step", *_TITLES]]
    table = rows.melt(["line", "colour", "step"], var_name="panel").dropna(subset="value")
    table["guide"] = table["panel"].map({"coverage": 95})
    table = table.assign(panel=table["panel"].map(_TITLES), value=100 * table["value"])
    layers = [guide(y=number("guide")), _lines(table, x, number("value"))]
    return panels(table, layers, width=230, height=200, free="y"), words


def _lines(table: pd.DataFrame, x: Spec, y: Spec) -> Spec:
    """Entries of one estimator share its colour, so each line has its own dashes too."""
    lines = table.drop_duplicates("line")
    line: Spec = {"field": "line", "type": "nominal", "legend": LEGEND | {"symbolType": "stroke"}}
    order = {"domain": list(lines["line"])}
    colour = line | {"scale": order | {"range": list(lines["colour"])}}
    encoding: Spec = {"x": x, "y": y, "color": colour, "strokeDash": line | {"scale": order}}
    tooltip = tips(line="Entry", step=x["title"], value="Value")
    return layer("line", {"point": {"size": 30}}, **encoding, tooltip=tooltip)
