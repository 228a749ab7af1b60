"""Charts that set entries side by side."""

from collections.abc import Sequence
from typing import Unpack

import numpy as np
import pandas as pd

from pollbench.core.intervals import Z95, wilson
from pollbench.display.charts.chart import Chart, NoChart, documented, require_rows
from pollbench.display.charts.colours import INK
from pollbench.display.charts.marks import COLOUR, guide, intervals, layer, number, panels, points
from pollbench.display.charts.view import Filters, Run, View, view_of
from pollbench.display.tables.glossary import MEASURES
from pollbench.display.tables.leaderboards import ranked_by

_FEW_AREAS, _SOME_PANELS, _ZIPS, _ZIP_LINES = 12, 4, 4, 200
# The alpha of a colour, which keeps even a dark one apart from black.
_FAINT = "70"
_OVERVIEW_PANELS = 6


def overview(benchmarks: Sequence[View]) -> Chart:
    """The figure that ranks the leading entries, in a panel for each of the first benchmarks."""
    scored = [view for view in benchmarks if view.board["answered"].any()]
    if not scored:
        raise NoChart("Nothing was scored")
    parts = []
    for view in scored[:_OVERVIEW_PANELS]:
        figure, rows = ranked_by(view.board), view.entries
        panel = f"{view.name}: {MEASURES[figure].heading.lower()}"
        parts.append(rows.assign(panel=panel, estimate=rows[figure], upper=rows[figure], lower=0.0))
    rows = pd.concat(parts).dropna(subset="estimate")
    require_rows(rows, "No entry has the figure that ranks")
    caption = "In points, and lower is better."
    caption += " * marks hindsight." if rows["hindsight"].any() else ""
    if len(scored) > _OVERVIEW_PANELS:
        caption += f" These are the first {_OVERVIEW_PANELS} of {len(scored)} benchmarks."
    names = {"row": "Entry", "estimate": "Points", "lower": "", "upper": ""}
    return Chart(
        "The leading entries", caption, intervals(points(rows), None, free="xy", names=names)
    )


@documented
def forest(results: Run, benchmark: str | None = None, **filters: Unpack[Filters]) -> Chart:
    """Estimates and intervals against the result, in a panel for each area or option.

    Of many areas it takes the nation and those with the largest samples, in the last election.
    """
    view = view_of(results, benchmark, filters)
    rows = view.final
    require_rows(rows, "No entry has an estimate there")
    if "case" not in view.chosen:
        rows = rows[
            rows["election"] == rows.sort_values("date", kind="stable")["election"].iloc[-1]
        ]
    options = view.options(rows, _SOME_PANELS)
    if "case" not in view.chosen:
        rows = rows[rows["case"].isin(rows["case"].unique()[: _SOME_PANELS // len(options)])]
    areas = rows.drop_duplicates("area")
    picked = "area" not in view.chosen and len(areas) * len(options) > _FEW_AREAS
    if picked:
        areas = areas.sort_values(["level", "n"], ascending=False).head(
            _SOME_PANELS // len(options)
        )
    order = areas[["area"]].merge(pd.DataFrame({"option": options}), how="cross")
    rows = order.merge(rows)
    title = rows["area"].map(view.label)
    title += ": " + rows["option"] if len(options) > 1 else ""
    title += ", " + rows["case"] if rows["case"].nunique() > 1 else ""
    rows = points(rows.assign(panel=title, guide=100 * rows["truth"]))
    unit = f"Share for {options[0]}, %" if len(options) == 1 else "Share, %"
    caption = "Dots are estimates and bars their 95% intervals. Triangles mark the result."
    if view.estimates["case"].nunique() > 1 and rows["case"].nunique() == 1:
        caption += f" The case is {rows['case'].iloc[0]}."
    if picked and len(areas) > 1:
        caption += " Of many areas, these have the largest samples."
    spec = intervals(rows, unit, free="x")
    return Chart("Estimates against the result", caption + view.hindsight_note, spec)


@documented
def coverage(results: Run, benchmark: str | None = None, **filters: Unpack[Filters]) -> Chart:
    """How often intervals held the truth, in the election and in its twin urn, and their width."""
    view = view_of(results, benchmark, filters)
    entries = view.entries[view.entries["intervals"] > 0]
    require_rows(entries, "No entry that was chosen gives an interval")
    held = entries.assign(panel="Coverage, %", guide=95)
    urn = _urn_coverage(held.dropna(subset="urn_coverage"))
    real = held.assign(
        estimate=held["coverage"], lower=held["coverage_lower"], upper=held["coverage_upper"]
    )
    widths = entries.assign(panel="Mean width, points", estimate=entries["width"], lower=0.0)
    widths = widths.assign(upper=widths["estimate"], guide=0)
    caption = "Coverage should be 95% (dashed), and the width small. Bars are 95% intervals."
    parts = [urn if view.urn else real, widths]
    if len(urn) and not view.urn:
        parts = [
            *(part.assign(kind="Real election") for part in parts),
            urn.assign(kind="Twin urn"),
        ]
        caption += " An entry that covers only in its twin was let down by its assumptions."
    spec = intervals(points(pd.concat(parts)), None, free="x", names={"estimate": "Value"})
    return Chart("Can the intervals be trusted?", caption + view.hindsight_note, spec)


def _urn_coverage(entries: pd.DataFrame) -> pd.DataFrame:
    """Urn coverage with its 95% interval."""
    held, margin = entries["urn_coverage"], Z95 * entries["urn_coverage_mcse"]
    # Replicates that all agree have no spread, however few they are.
    lower, upper = wilson(held.to_numpy(float), entries["urn_intervals"].to_numpy(float))
    return entries.assign(
        estimate=held,
        lower=(held - margin).clip(lower=0).where(margin > 0, lower),
        upper=(held + margin).clip(upper=1).where(margin > 0, upper),
    )


@documented
def zip_plot(results: Run, benchmark: str | None = None, **filters: Unpack[Filters]) -> Chart:
    """Each entry's intervals less the truth, with those that came nearest at the bottom."""
    view = view_of(results, benchmark, filters)
    rows = view.final[
        view.final["lower"].notna() & (view.final["level"] == view.board["level"].min())
    ]
    require_rows(rows, "No entry that was chosen gives an interval")
    option = view.options(rows, 1)[0]
    zips = [entry for _, entry in rows[rows["option"] == option].groupby("row", sort=False)]
    if len(zips) > _ZIPS and not view.chosen:
        baseline = [rest for rest in zips[_ZIPS:] if rest["estimator"].iloc[0] == "unweighted"]
        zips = zips[: _ZIPS - len(baseline)] + baseline
    table = points(pd.concat(map(_zip_lines, zips)))
    ends = {"x": number("lower", "Interval less the truth, points"), "x2": {"field": "upper"}}
    rank = number("centile", "Centile of the miss", scale={"domain": [0, 100]})
    layers = [
        layer("rule", {"strokeWidth": 2}, **ends, y=rank, color=COLOUR),
        guide(x={"datum": 0}),
        guide(y={"datum": 95}),
    ]
    caption = (
        f"Each line is a 95% interval for the option “{option}”. Black lines miss the truth. Sound "
        "intervals miss only above the dashed line at 95; bias bends the zip to one side."
    )
    return Chart(
        "Zip plots", caption + view.hindsight_note, panels(table, layers, width=190, height=220)
    )


def _zip_lines(rows: pd.DataFrame) -> pd.DataFrame:
    """An even sample of one entry's intervals, ordered by the error over the interval's reach."""
    error = rows["truth"] - rows["estimate"]
    reach = (rows["upper"] - rows["estimate"]).where(error > 0, rows["estimate"] - rows["lower"])
    order = np.argsort((error.abs() / reach.clip(lower=1e-12)).to_numpy())
    places = np.linspace(0, len(rows) - 1, min(len(rows), _ZIP_LINES)).round().astype(int)
    rows = rows.iloc[order[places]]
    return pd.DataFrame(
        {
            "panel": rows["row"].str.replace("\n", " "),
            "lower": rows["lower"] - rows["truth"],
            "upper": rows["upper"] - rows["truth"],
            "centile": 100 * (places + 0.5) / len(order),
            "colour": (rows["colour"] + _FAINT).where(rows["covered"] == 1, INK),
        }
    )
