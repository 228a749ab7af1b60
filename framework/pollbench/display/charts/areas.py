"""Charts of one entry's errors across many areas."""

from typing import Unpack

import pandas as pd

from pollbench.display.charts.chart import Chart, NoChart, documented, require_rows
from pollbench.display.charts.marks import guide, intervals, layer, number, panels, points, tips
from pollbench.display.charts.view import Filters, Run, View, view_of
from pollbench.display.wording import entry_name, with_hindsight
from pollbench.results.regression import FEWEST_POINTS
from pollbench.results.validation import SAMPLE_SIZE

_OPTIONS, _DOTS, _TRAITS = 4, 1000, 10


@documented
def against_truth(results: Run, benchmark: str | None = None, **filters: Unpack[Filters]) -> Chart:
    """The leading entry's estimate against the result in each area."""
    view = view_of(results, benchmark, filters)
    rows, words = _dots(view)
    # The diagonal spans each panel, which also gives its two axes the same range.
    shares = rows.melt("panel", ["estimate", "truth"]).groupby("panel", sort=False)["value"]
    ends = shares.agg(low="min", high="max").reset_index()
    x, y = number("estimate", "Estimate, %"), number("truth", "Result, %")
    tooltip = tips(area="Area", estimate="Estimate", truth="Result")
    diagonal = guide(
        x=x | {"field": "low"}, y=y | {"field": "low"}, x2={"field": "high"}, y2={"field": "high"}
    )
    layers = [diagonal, layer("circle", _style(view, rows), x=x, y=y, tooltip=tooltip)]
    table = pd.concat([rows[["panel", "area", "estimate", "truth"]], ends])
    caption = f"{words} On the dashed line it was right; above it, the estimate was too low."
    spec = panels(table, layers, width=190, height=220, free="xy")
    return Chart("Estimate against result", caption, spec)


@documented
def errors_by_size(results: Run, benchmark: str | None = None, **filters: Unpack[Filters]) -> Chart:
    """The leading entry's error against the size of each area's sample."""
    view = view_of(results, benchmark, filters)
    rows, words = _dots(view)
    if rows["n"].round().nunique() < FEWEST_POINTS:
        raise NoChart("The areas' samples hardly differ in size")
    x = number("n", "Respondents in the latest poll", scale={"type": "sqrt"})
    x["axis"] = {"format": ",d"}
    y = number("error", "Estimate less result, points")
    tooltip = tips(area="Area", n="Respondents", error="Error")
    layers = [guide(y={"datum": 0}), layer("circle", _style(view, rows), x=x, y=y, tooltip=tooltip)]
    table = rows[["panel", "area", "n", "error"]].round({"n": 0})
    caption = f"{words} Sampling error shrinks toward the right, and bias does not."
    return Chart(
        "Errors against sample size", caption, panels(table, layers, width=190, height=200)
    )


@documented
def misses(results: Run, benchmark: str | None = None, **filters: Unpack[Filters]) -> Chart:
    """The ten areas that the leading entry missed by most."""
    view = view_of(results, benchmark, filters)
    rows = _leader_rows(view).merge(view.validation.misses[["case", "area", "option"]], how="right")
    detail = rows["option"] + (", " + rows["case"] if view.final["case"].nunique() > 1 else "")
    rows = rows.assign(row=rows["area"].map(view.label) + "\n" + detail)
    caption = f"{_leader_name(view)}: dots are estimates, bars 95% intervals and triangles results."
    return Chart("The largest misses", caption, intervals(points(rows), "Share, %"))


@documented
def errors_by_trait(
    results: Run, benchmark: str | None = None, **filters: Unpack[Filters]
) -> Chart:
    """The slope of the leading entry's error on each trait of the areas."""
    view = view_of(results, benchmark, filters)
    options = view.options(_leader_rows(view), _OPTIONS)
    rows = view.validation.traits.dropna(subset="slope")
    rows = pd.DataFrame({"option": options}).merge(rows[rows["trait"] != SAMPLE_SIZE])
    require_rows(rows, "The areas have no traits")
    strongest = rows["correlation"].abs().groupby(rows["trait"]).max().nlargest(_TRAITS)
    rows = rows[rows["trait"].isin(strongest.index)]
    table = rows[["slope", "lower", "upper"]].mul(rows["sd"], axis=0)
    table = table.assign(estimate=table["slope"], row=rows["trait"], panel=rows["option"], guide=0)
    spec = intervals(
        points(table.assign(colour=view.entries["colour"].iloc[0])),
        "Error per SD of the trait, points",
        names={"row": "Trait", "estimate": "Slope"},
    )
    caption = (
        f"{_leader_name(view)}: right of zero, it overstates the option more where the trait is "
        "high. Any bars are 95% intervals, with no correction for looking at many traits."
    )
    return Chart("Errors against area traits", caption, spec)


def _leader_name(view: View) -> str:
    entry = view.entries.iloc[0].to_dict()
    return with_hindsight(entry_name(entry), entry)


def _leader_rows(view: View) -> pd.DataFrame:
    rows = view.final
    rows = rows[rows["row"].eq(view.entries["row"].iloc[0]) & rows["level"].eq("area")]
    if rows["area"].nunique() < FEWEST_POINTS:
        raise NoChart(f"This chart needs estimates in {FEWEST_POINTS} or more areas")
    return rows


def _dots(view: View) -> tuple[pd.DataFrame, str]:
    """A row for each dot, and the words that say what a dot is."""
    rows = _leader_rows(view)
    words = f"{_leader_name(view)}, with a dot for each area"
    if (cases := rows["case"].nunique()) > 1:
        words += f" in {cases} {'replicates' if view.urn else 'cases'}"
    options = view.options(rows, _OPTIONS)
    parts = [rows[rows["option"] == option] for option in options]
    if max(map(len, parts)) > _DOTS:
        parts = [part.sample(min(_DOTS, len(part)), random_state=0) for part in parts]
        words += f" ({_DOTS:,} of them, at random)"
    rows = pd.concat(parts)
    rows = rows.assign(panel=rows["option"], error=rows["estimate"] - rows["truth"])
    return points(rows.assign(area=rows["area"].map(view.label))), words + "."


def _style(view: View, rows: pd.DataFrame) -> dict[str, object]:
    crowded = len(rows) > 200
    colour = view.entries["colour"].iloc[0]
    return {"color": colour, "size": 14 if crowded else 40, "opacity": 0.5 if crowded else 0.8}
