"""The workings of an adjustment or an average."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import repeat

import pandas as pd

from pollbench.display.grid import Cell, Column, Grid, counts, figure, figures, percent, words
from pollbench.display.tables.headlines import in_detail
from pollbench.display.tables.shares import area_key, by_option, signed, verdicts, with_intervals
from pollbench.user_data.adjust.adjustment import Adjustment, Headline
from pollbench.user_data.adjust.crosstabs import MEAN
from pollbench.user_data.averaging import Averages
from pollbench.user_data.findings import whole_sample

_TREND_ROWS = 8
# The columns of fractions, which a terminal shows in points.
_IN_POINTS = [
    *["estimate", "lower", "upper", "se", "band_lower", "band_upper", "lead", "share", "effect"],
    *["change", "margin", "margin_of_error", "probability", "most_probability"],
    *["majority_probability", "total_lower", "total_upper"],
]


def whole_table(name: str, rows: pd.DataFrame) -> Grid:
    """Every row of one of the results' tables, less the columns that are empty."""
    columns, in_points = [], set(_IN_POINTS) - ({"lower", "upper"} if name == "seats" else set())
    of_means = rows["option"].eq(MEAN) if "option" in rows else pd.Series(False, rows.index)
    for heading, values in rows.items():
        if heading in in_points and of_means.any():
            pairs = zip(values, of_means, strict=True)
            cells = [figure(value, 3) if is_mean else percent(value) for value, is_mean in pairs]
            column = Column(str(heading), cells)
        elif heading in in_points or values.dtype.kind == "f":
            digits, scale = (1, 100) if heading in in_points else (3, 1)
            whole = heading not in in_points and values.dropna().mod(1).eq(0).all()
            column = figures(str(heading), values, 0 if whole else digits, scale)
        else:
            column = words(str(heading), values.astype(str).fillna(""))
        if rows.empty or any(cell.text and cell.style != "missing" for cell in column.cells):
            columns.append(column)
    unit = ", with shares, leads and chances in %" if rows.columns.isin(in_points).any() else ""
    unit = "" if of_means.all() else unit
    return Grid(f"{name}{unit}" if len(rows) else f"{name}: none", columns)


def other_shares(
    analysis: Adjustment | Averages, areas: Sequence[str], headline: Headline | None = None
) -> Iterator[Grid]:
    """The shares of the estimators that measure a question, or those beside an average."""
    rows, title, quoted = analysis.estimates, "Side by side", [analysis.lead]
    if headline:
        rows, title = whole_sample(rows, headline.question), f"{headline.question}, side by side"
        quoted = [headline.with_total_error, headline.forecast or ""]
    rows = rows[~rows["estimator"].isin(quoted) & rows["area"].isin(areas)]
    if len(rows) and not (headline and (rows["estimator"] == headline.estimator).all()):
        keys = [*area_key(areas), "estimator", "interval"]
        note = "A sampling-only interval leaves out the misses that real polls have shown."
        yield by_option(f"{title}, %", rows, keys, with_intervals(rows), note)


def sensitivities(adjustment: Adjustment, areas: Sequence[str], question: str) -> Iterator[Grid]:
    """For each estimator that has a sensitivity parameter, its shares at each value."""
    for table in adjustment.sensitivity:
        rows = pd.DataFrame({"area": areas}, dtype=str).merge(table.rows)
        if table.question == question and len(rows):
            symbol, note = table.declared.symbol, table.declared.note
            values = rows["value"].iloc[:: rows["option"].nunique()].map("{:g}".format)
            keys: list[str | Column] = [*area_key(areas), words(symbol, values)]
            title = f"{question}, by {table.estimator} across {symbol}, %"
            yield by_option(title, rows, keys, with_intervals(rows), note)


def margins(
    adjustment: Adjustment, areas: Sequence[str], most: int | None = None
) -> Iterator[Grid]:
    """Each level's target and its share of the poll. Past `most` rows, it is cut short."""
    rows, title = adjustment.margins[adjustment.margins["area"].isin(areas)], "Margins, %"
    if "wave" in rows and len(rows):
        wave = rows["wave"].iloc[0]
        rows, title = rows[rows["wave"] == wave], f"Margins in wave {wave}, %"
    if len(rows):
        stages, notes = ["before", "target"], []
        if most and len(rows) > most:
            notes = [f"--table margins has all {len(adjustment.margins):,} rows."]
            if (rows := rows[rows["variable"] != "area"].head(2 * most)).empty:
                return
        if rows["after"].notna().any():
            title += f", before and after {rows['estimator'].max()}"
            stages.append("after")
        # A numeric variable's mean is not a fraction.
        scales = rows["level"].eq("mean").map({True: 1, False: 100})
        shares = [
            Column(stage, list(map(figure, rows[stage], repeat(1), scales))) for stage in stages
        ]
        names = [words(key, rows[key]) for key in (*area_key(areas), "variable", "level")]
        yield Grid(title, [*names, *shares, figures("n", rows["respondents"], 0)], notes, shown=40)


def sample_and_targets(public: Adjustment) -> Iterator[Grid]:
    """The margins for a client, under a title that names no estimator."""
    areas = in_detail(list(pd.concat([public.estimates["area"], public.means["area"]]).unique()))
    sample = "latest wave" if "wave" in public.margins else "sample"
    for grid in margins(public, areas):
        yield replace(grid, title=f"The {sample} and its targets, %")


def weights(adjustment: Adjustment) -> Iterator[Grid]:
    """How many interviews each column of weights has, and its range."""
    made = adjustment.weights.drop(columns="row")
    if len(made.columns):
        columns = [words("weights", made.columns), counts("interviews", made.count())]
        columns += [figures("least", made.min()), figures("greatest", made.max())]
        yield Grid("Weights, which average 1", columns)


def trend(averages: Averages, areas: list[str]) -> Iterator[Grid]:
    """The average on a few of its dates."""
    rows = averages.trend[averages.trend["area"].isin(areas)]
    if len(days := rows["date"].unique()) > 1:
        steps = {round(i * (len(days) - 1) / (_TREND_ROWS - 1)) for i in range(_TREND_ROWS)}
        rows = rows[rows["date"].isin(days[list(steps)])]
        rows = rows.sort_values(["area", "date"], kind="stable")
        rows["date"] = rows["date"].dt.strftime("%Y-%m-%d")
        shares = [figure(share, 1, 100) for share in rows["estimate"]]
        title = f"Trend of {rows['estimator'].iloc[0]}, %"
        yield by_option(title, rows, [*area_key(areas), "date"], shares)


def house_effects(averages: Averages) -> Iterator[Grid]:
    """How far each pollster leans."""
    if len(rows := averages.house_effects):
        title = f"House effects from {rows['estimator'].iloc[0]}, points"
        effects, note = list(map(signed, rows["effect"])), "Each is against the average pollster."
        grid = by_option(title, rows, ["pollster"], effects, note)
        polls = counts("polls", rows.drop_duplicates("pollster")["polls"])
        yield replace(grid, columns=[*grid.columns, polls])


def latest_move(averages: Averages) -> Iterator[Grid]:
    """The change up to the last day of polls, with the polls that it compares."""
    if len(rows := averages.latest_move):
        columns = [words(key, rows[key]) for key in (*area_key(rows["area"]), "option")]
        columns.append(Column("change", list(map(signed, rows["change"]))))
        columns.append(Column("margin", [Cell(f"±{100 * m:.1f}", m) for m in rows["margin"]]))
        columns.append(verdicts(rows["noise"]))
        for side in ("earlier", "later"):
            columns.append(Column(side, list(map(Cell, rows[side].dt.strftime("%Y-%m-%d")))))
        note = "Each pollster is set against its own last poll. Failing that, the margin is wider."
        yield Grid("Latest move, points", columns, [note])
