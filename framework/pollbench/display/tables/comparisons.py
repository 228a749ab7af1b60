"""Tables that compare entries by benchmark and by area. Only the page has them."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import pandas as pd

from pollbench.display.charts.view import View
from pollbench.display.grid import MISSING, Cell, Column, Grid, figure, words
from pollbench.display.tables.entries import entry_columns, measure_column
from pollbench.display.wording import EntryRow, pairing
from pollbench.results.summary import ENTRY

_MOST_AREAS = 20
# The names of a row that stands among entries and is not one.
_NO_ENTRY: EntryRow = {"source": "none", "covariates": "none", "hindsight": False, "rank": None}


def by_benchmark(views: Sequence[View], anchors: Sequence[str]) -> Grid:
    """Each benchmark's leader, with a link to its section."""
    tied = [view.leaders for view in views]
    nobody = {**_NO_ENTRY, "estimator": "No rank", **dict.fromkeys(["mae", "coverage", "width"])}
    firsts = [entries[0] if entries else nobody for entries in tied]
    links = [Cell(view.name, link=anchor) for view, anchor in zip(views, anchors, strict=True)]
    name, *sources = entry_columns(firsts)
    columns = [
        *[words("Benchmark", links), replace(name, heading="Leader"), *sources],
        replace(measure_column("mae", firsts), heading="Mean error, points"),
        measure_column("coverage", firsts),
        replace(measure_column("width", firsts), heading="Width, points"),
        Column("Tied with it", list(map(_tied_with, tied))),
    ]
    scored = {"nation": "the nation", "area": "by area"}
    levels = [MISSING if view.urn else scored[view.board["level"].iloc[0]] for view in views]
    columns.insert(1, words("Scored", levels, minor=True))
    return Grid("Who leads where", columns, shown=len(views))


def _tied_with(best: Sequence[EntryRow]) -> Cell:
    if best and not best[0]["tested"]:
        return Cell("no test", style="reason")
    return figure(len(best) - 1 if best else None, 0)


def by_area(view: View) -> Iterator[Grid]:
    """PBR and pseudo-RMSE in each area of the last case, as in West and Andridge's Table 2."""
    rows = view.results.estimates
    rows = rows[(rows["status"] == "ok") & rows["unweighted"].notna()]
    if rows.empty:
        return
    case, option = rows.loc[rows["date"] == rows["date"].max(), ["case", "option"]].iloc[0]
    rows = rows[(rows["case"] == case) & (rows["option"] == option)]
    polled = rows.drop_duplicates("area")
    areas = polled.nlargest(_MOST_AREAS, "n").sort_index()
    rows = rows[rows["area"].isin(areas["area"])]
    about = f"For {option} in {case}"
    if len(areas) < len(polled):
        about += f", in the {len(areas)} areas with the largest samples"
    about += ". The best without hindsight is in bold."

    def columns(name: str, loss: "pd.Series[float]", digits: int) -> list[Column]:
        """The figure `name` of each entry that has it. In each area the least `loss` is best."""
        least = loss.mask(rows["hindsight"]).groupby(rows["area"]).transform("min")
        marked = rows.assign(best=~rows["hindsight"] & (loss <= least + 1e-12)).dropna(subset=name)
        cells = {}
        for row in marked.to_dict("records"):
            mark = "†" if name == "pbr" and row["pbr_unstable"] else ""
            style = "best" if row["best"] else ""
            cells[_key(row), row["area"]] = figure(row[name], digits, 100, mark, style=style)
        board = view.board[view.board["answered"] > 0]
        entries = board.merge(marked[ENTRY].drop_duplicates()).to_dict("records")
        if name == "pbr":
            entries.insert(0, {**_NO_ENTRY, "estimator": "Unweighted error, points"})
            for row in areas.to_dict("records"):
                error = row["unweighted"] - row["truth"]
                cells[_key(entries[0]), row["area"]] = figure(error, 2, 100)
        return entry_columns(entries, mark=True) + [
            Column(view.label(area), [cells.get((_key(e), area), MISSING) for e in entries])
            for area in areas["area"]
        ]

    # In one area, the PBR nearest 100% is that of the smallest error.
    pbr = columns("pbr", (rows["estimate"] - rows["truth"]).abs(), 0)
    unstable = "100 is perfect. † marks an unstable PBR: the unweighted error is under its own se."
    yield Grid("Percent of bias removed", pbr, [about, unstable])
    rmse = columns("pseudo_rmse", rows["pseudo_rmse"], 2)
    yield Grid("Pseudo-RMSE, points", rmse, [about, "It takes the reported se on trust."])


def _key(entry: EntryRow) -> tuple[str, str]:
    return entry["estimator"], pairing(entry)
