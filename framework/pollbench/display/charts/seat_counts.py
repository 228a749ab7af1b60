"""Charts of seats and of swing."""

import json
from typing import Unpack

import pandas as pd

from pollbench.display.charts.chart import Chart, NoChart, documented, require_rows
from pollbench.display.charts.colours import INK
from pollbench.display.charts.marks import COLOUR, intervals, layer, number, panels, tips
from pollbench.display.charts.view import Filters, Run, View, view_of

_OPTIONS, _BARS = 4, 40


@documented
def seats(results: Run, benchmark: str | None = None, **filters: Unpack[Filters]) -> Chart:
    """Each entry's seats or electoral votes, with their interval, against the result."""
    view = view_of(results, benchmark, filters)
    rows, words = _seats(view, "seats")
    rows = rows.assign(estimate=rows["seats"], panel=rows["option"], guide=rows["truth"])
    caption = (
        "Dots count the winners of the point estimates, and triangles mark the result. Bars are "
        f"95% intervals, for entries that give draws.{words}{view.hindsight_note}"
    )
    return Chart("Seats", caption, intervals(rows, _unit(rows), free="x"))


@documented
def seat_distribution(
    results: Run, benchmark: str | None = None, **filters: Unpack[Filters]
) -> Chart:
    """The chance of each seat total, from the best-placed entry that gives draws."""
    view = view_of(results, benchmark, filters)
    rows, words = _seats(view, "lower")
    rows = rows[rows["row"] == rows["row"].iloc[0]]
    table = pd.concat(
        _bars(json.loads(row["distribution"])).assign(
            panel=row["option"], truth=row["truth"], colour=row["colour"]
        )
        for row in rows.to_dict("records")
    )
    x = number("from", _unit(rows), axis={"tickMinStep": 1, "format": "d"})
    chance = {"y": number("chance", "Chance, %", zero=True), "y2": {"datum": 0}}
    tooltip = tips(seats="Seats", chance="Chance, %")
    layers = [
        layer("rect", x=x, x2={"field": "to"}, **chance, color=COLOUR, tooltip=tooltip),
        layer("rule", {"color": INK, "strokeWidth": 2}, x=x | {"field": "truth"}),
    ]
    name = rows["row"].iloc[0].replace("\n", " with ")
    caption = f"{name}, over {rows['draws'].iloc[0]:,.0f} draws. The black line is the result."
    spec = panels(table, layers, width=190, height=160, free="xy")
    star = view.hindsight_note if "*" in name else ""
    return Chart("Seat distribution", caption + words + star, spec)


@documented
def swing(results: Run, benchmark: str | None = None, **filters: Unpack[Filters]) -> Chart:
    """Each entry's swing slope against the true one. An urn's are means over its replicates."""
    view = view_of(results, benchmark, filters)
    rows = view.of_entries(view.results.swing)
    require_rows(rows, "Swing needs a previous result and estimates in three or more areas")
    options = view.options(rows, _OPTIONS)
    rows = pd.DataFrame({"option": options}).merge(rows)
    dates = sorted(rows["date"].unique())
    # One option can be followed through its last few waves.
    shown = dates[-(_OPTIONS if len(options) == 1 else 1) :]
    rows = rows if "case" in view.chosen else rows[rows["date"].isin(shown)]
    title = rows["option"] + (", " + rows["date"] if len(dates) > 1 else "")
    rows = rows.assign(panel=title, estimate=rows["slope"], truth=rows["true_slope"])
    groups = rows.groupby(["panel", "row", "colour"], sort=False)
    table = groups[["estimate", "lower", "upper", "truth"]].mean().reset_index().assign(guide=1)
    caption = (
        "The change in an area's share per point of its previous share. Uniform swing gives 1 "
        "(dashed), and triangles mark the result's slope. Bars are 95% intervals"
        f"{', averaged over replicates' if view.urn else ''}.{view.hindsight_note}"
    )
    return Chart("Swing slope", caption, intervals(table, "Slope on the previous share", free="x"))


def _seats(view: View, needed: str) -> tuple[pd.DataFrame, str]:
    """The last case's rows for the options with most seats, and words that name the case.

    Only rows with a value in the column `needed` count.
    """
    rows = view.of_entries(view.results.seats.dropna(subset=needed))
    if rows.empty:
        draws = "" if needed == "seats" else ", and an entry with draws"
        raise NoChart(f"Seat totals need areas that have seats, all answered{draws}")
    case = rows.loc[rows["date"] == rows["date"].max(), "case"].iloc[0]
    noun = "replicate" if view.urn else "case"
    words = f" The {noun} is {case}." if rows["case"].nunique() > 1 else ""
    rows = rows[rows["case"] == case]
    options = rows.drop_duplicates("option")
    if "option" not in view.chosen:
        options = options.nlargest(_OPTIONS, "truth") if len(options) > 2 else options.head(1)
    return options[["option"]].merge(rows), words


def _unit(rows: pd.DataFrame) -> str:
    return f"Seats or electoral votes, of {rows['total'].iloc[0]:,.0f}"


def _bars(chances: dict[str, float]) -> pd.DataFrame:
    """Totals in bins of whole seats."""
    totals = pd.Series([round(float(total)) for total in chances])
    step = (totals.max() - totals.min()) // _BARS + 1
    binned = 100 * pd.Series(list(chances.values())).groupby(totals // step * step).sum()
    names = [f"{low}" if step == 1 else f"{low} to {low + step - 1}" for low in binned.index]
    edges = {"from": binned.index - 0.5, "to": binned.index + step - 0.5}
    return pd.DataFrame({"seats": names, "chance": binned.to_numpy(), **edges})
