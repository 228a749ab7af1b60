"""The tables of an adjustment or an average."""

from collections.abc import Iterator, Sequence

import pandas as pd

from pollbench.display import poll_answer
from pollbench.display.grid import Cell, Column, Grid, counts, figure, figures, words
from pollbench.display.tables import crosstabs
from pollbench.display.tables.shares import area_key, by_option, signed, with_intervals
from pollbench.user_data.adjust.adjustment import Adjustment
from pollbench.user_data.averaging import Averages
from pollbench.user_data.findings import headline

# With more areas than this, a terminal has the leading estimator alone.
_AREAS_IN_FULL = 4
# With more than this, the areas are likely to be seats, and only the closest are listed.
_FEW_AREAS = 12
_MOST_CELLS, _MARGIN_ROWS, _TREND_ROWS = 240, 30, 8
# The columns of fractions, which a terminal shows in points.
_IN_POINTS = [
    *["estimate", "lower", "upper", "se", "band_lower", "band_upper", "lead", "share", "effect"],
    *["change", "margin", "margin_of_error", "probability", "most_probability"],
    "majority_probability",
]


def summary_tables(found: Adjustment | Averages) -> Iterator[Grid | str]:
    """The answer, then the details of every area or, of many, only of the whole."""
    every = list(headline(found.estimates)["area"].unique())
    areas = every if len(every) <= _AREAS_IN_FULL else [area for area in every[:1] if area == "all"]
    many, in_full = len(every) > _FEW_AREAS, list(lead_shares(found, every))
    yield from lead_shares(found, every[:1]) if many else in_full
    for area in every[:1]:
        yield from poll_answer.lead(found, area)
        yield from poll_answer.shift(found, area)
        yield from poll_answer.precision(found, area)
        yield poll_answer.track_record(found)
    if isinstance(found, Adjustment):
        yield from crosstabs.seats(found) if has_seats(found) else ()
    yield from crosstabs.winners(found, _FEW_AREAS)
    for grid in in_full if many else ():
        short = len(grid) * len(grid.columns) <= _MOST_CELLS
        yield grid if short else f"--table estimates and --report have all {len(every):,} areas."
    if isinstance(found, Adjustment):
        yield from crosstabs.crosstabs(found, areas or every[:_AREAS_IN_FULL])
    yield from other_shares(found, areas)
    if isinstance(found, Adjustment):
        yield from margins(found, areas, _MARGIN_ROWS)
        yield from _weights(found, areas)
        yield from sensitivities(found, areas)
    else:
        yield from _trend(found, areas)
        yield from house_effects(found)
        yield from latest_move(found)


def has_seats(found: Adjustment) -> bool:
    """Whether a count of the areas won is worth showing."""
    return found.about.seats or len(found.winners) > _FEW_AREAS


def whole_table(name: str, rows: pd.DataFrame) -> Grid:
    """Every row of one of the results' tables, less the columns that are empty."""
    columns, in_points = [], set(_IN_POINTS) - ({"lower", "upper"} if name == "seats" else set())
    for heading, values in rows.items():
        if heading in in_points or values.dtype.kind == "f":
            digits, scale = (1, 100) if heading in in_points else (3, 1)
            whole = heading not in in_points and values.dropna().mod(1).eq(0).all()
            column = figures(str(heading), values, 0 if whole else digits, scale)
        else:
            column = words(str(heading), values.astype(str).fillna(""))
        if rows.empty or any(cell.text and cell.style != "missing" for cell in column.cells):
            columns.append(column)
    unit = ", with shares, leads and chances in %" if rows.columns.isin(_IN_POINTS).any() else ""
    return Grid(f"{name}{unit}" if len(rows) else f"{name}: none", columns)


def lead_shares(found: Adjustment | Averages, areas: Sequence[str]) -> Iterator[Grid]:
    """The shares of the estimator to quote, in these areas."""
    every = headline(found.estimates)
    if len(rows := every[(every["estimator"] == found.lead) & every["area"].isin(areas)]):
        if isinstance(found, Averages):
            scope = f" as of {found.as_of}"
        else:
            among = f" among {found.among}" if found.among else ""
            scope = f" of {rows['question'].iloc[0]}{among}"
        title = f"{found.lead}{scope}: %, with 95% intervals that include total error"
        yield by_option(title, rows, area_key(every["area"]), with_intervals(rows))


def other_shares(found: Adjustment | Averages, areas: Sequence[str]) -> Iterator[Grid]:
    """The other estimators' shares in these areas."""
    rows = headline(found.estimates)
    if len(rows := rows[(rows["estimator"] != found.lead) & rows["area"].isin(areas)]):
        keys = [*area_key(areas), "estimator", "interval"]
        note = "A sampling-only interval leaves out the misses that polls have shown at elections."
        yield by_option("Side by side, %", rows, keys, with_intervals(rows), note)


def sensitivities(found: Adjustment, areas: Sequence[str]) -> Iterator[Grid]:
    """For each estimator that has a sensitivity parameter, its shares at each value."""
    for table in found.sensitivity:
        if len(rows := pd.DataFrame({"area": areas}, dtype=str).merge(table.rows)):
            symbol, note = table.declared.symbol, table.declared.note
            values = rows["value"].iloc[:: rows["option"].nunique()].map("{:g}".format)
            keys: list[str | Column] = [*area_key(areas), words(symbol, values)]
            title = f"{table.estimator} across {symbol}, %"
            yield by_option(title, rows, keys, with_intervals(rows), note)


def margins(found: Adjustment, areas: Sequence[str], most: int | None = None) -> Iterator[Grid]:
    """Each level's target and its share of the poll. Past `most` rows, it is cut short."""
    if len(rows := found.margins[found.margins["area"].isin(areas)]):
        title, stages, notes = "Margins, %", ["before", "target"], []
        if most and len(rows) > most:
            notes = [f"--table margins has all {len(found.margins):,} rows."]
            if (rows := rows[rows["variable"] != "area"].head(2 * most)).empty:
                return
        if rows["after"].notna().any():
            title += f", before and after {rows['estimator'].max()}"
            stages.append("after")
        # A numeric variable's mean is not a fraction.
        scale = rows["level"].eq("mean").map({True: 1, False: 100})
        shares = [figures(stage, scale * rows[stage], 1) for stage in stages]
        names = [words(key, rows[key]) for key in (*area_key(areas), "variable", "level")]
        yield Grid(title, [*names, counts("n", rows["respondents"]), *shares], notes, shown=40)


def _weights(found: Adjustment, areas: list[str]) -> Iterator[Grid]:
    if "effective_n" in found.diagnostics:
        rows = found.diagnostics.dropna(subset="effective_n")
        # A wrapper repeats the diagnostics of the estimator that made the weights.
        rows = rows.sort_values("estimator", key=lambda labels: labels.str.len(), kind="stable")
        rows = rows[rows["area"].isin(areas)].round(6)
        rows = rows.drop_duplicates(["area", "effective_n", "max_weight"]).sort_index()
        columns = [words(key, rows[key]) for key in (*area_key(areas), "estimator")]
        for name in ("respondents", "effective_n", "min_weight", "max_weight"):
            if name in rows:
                column = figures if name.endswith("weight") else counts
                columns.append(column(name.replace("_", " "), rows[name]))
        yield Grid("Weights", columns)


def _trend(found: Averages, areas: list[str]) -> Iterator[Grid]:
    rows = found.trend[found.trend["area"].isin(areas)]
    if len(days := rows["date"].unique()) > 1:
        steps = {round(i * (len(days) - 1) / (_TREND_ROWS - 1)) for i in range(_TREND_ROWS)}
        rows = rows[rows["date"].isin(days[list(steps)])]
        rows = rows.sort_values(["area", "date"], kind="stable")
        rows["date"] = rows["date"].dt.strftime("%Y-%m-%d")
        shares = [figure(share, 1, 100) for share in rows["estimate"]]
        title = f"Trend of {rows['estimator'].iloc[0]}, %"
        yield by_option(title, rows, [*area_key(areas), "date"], shares)


def house_effects(found: Averages) -> Iterator[Grid]:
    """How far each pollster leans."""
    if len(rows := found.house_effects):
        title = f"House effects from {rows['estimator'].iloc[0]}, points"
        effects, note = list(map(signed, rows["effect"])), "Each is against the average pollster."
        yield by_option(title, rows, ["pollster", "polls"], effects, note)


def latest_move(found: Averages) -> Iterator[Grid]:
    """The change between the last two days of polls, with their pollsters."""
    if len(rows := found.latest_move):
        columns = [words(key, rows[key]) for key in (*area_key(rows["area"]), "option")]
        for side in ("earlier", "later"):
            polls = rows[side].dt.strftime("%Y-%m-%d ") + rows[f"{side}_pollster"]
            columns.append(words(side, polls.str.strip()))
        columns += [
            Column("change", list(map(signed, rows["change"]))),
            Column("margin", [Cell(f"±{100 * margin:.1f}", margin) for margin in rows["margin"]]),
            Column("verdict", [Cell("noise" if n else "beyond noise") for n in rows["noise"]]),
        ]
        note = "Between the last two polls. A change of pollster can pass for a move in opinion."
        yield Grid("Latest move, points", columns, [note])
