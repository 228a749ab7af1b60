"""One entry's seats, swing and validation."""

from collections.abc import Iterator

import pandas as pd

from pollbench.display.grid import Cell, Column, Grid, counts, figure, figures, spans, words
from pollbench.results.selection import KEY
from pollbench.results.validation import Validation

SEATS_LEGEND = (
    "seats: from the winners of the point estimates. The rest are from draws, where every area has "
    "them. most, majority: the chance of the most seats, and of over half."
)
SWING_LEGEND = (
    "slope: the change in an estimated share per point of the previous share, which is 1 under "
    "uniform swing. prop.: the slope that proportional swing would give the same mean shares."
)
VALIDATION_LEGEND = (
    "Shares and errors are in points; an error is the estimate less the truth. Calibrated "
    "estimates have intercept 0 and slope 1. residual: the truth less the regression line. "
    "per SD: the change in the error per SD of the trait; * marks an interval that leaves out 0."
)


def seats_tables(rows: pd.DataFrame) -> Iterator[Grid]:
    """The table of one entry's rows of `seat_totals`."""
    waves = _wave_keys(rows)
    totals = [
        Cell(f">={_count(row['at_least']).text}") if row["unanswered"] else _count(row["seats"])
        for row in rows.to_dict("records")
    ]
    columns = [
        *(words(key, rows[key]) for key in (*waves, "option")),
        Column("seats", totals),
        Column("true", list(map(_count, rows["truth"]))),
        Column("mean", list(map(_count, rows["mean"]))),
        spans(rows["lower"], rows["upper"], _count),
        Column("most%", list(map(_chance, rows["most_probability"]))),
        Column("majority%", list(map(_chance, rows["majority_probability"]))),
    ]
    gaps = [
        f"No total on {row['date']}: the entry left {row['unanswered']:.4g} of "
        f"{_count(row['total']).text} seats unanswered, and >= counts only the others."
        for row in rows[rows["unanswered"] > 0].drop_duplicates(waves).to_dict("records")
    ]
    yield Grid("", columns, [*_replicates_note(rows), *gaps])


def swing_tables(rows: pd.DataFrame) -> Iterator[Grid]:
    """The table of one entry's rows of `swing_slopes`, option by option."""
    rows = rows[["option"]].drop_duplicates().merge(rows)
    answered = [
        Cell(f"{_count(some).text} of {_count(every).text}") if some < every else _count(some)
        for some, every in zip(rows["answered"], rows["areas"], strict=True)
    ]
    columns = [
        *(words(key, rows[key]) for key in ("option", *_wave_keys(rows))),
        figures("slope", rows["slope"]),
        spans(rows["lower"], rows["upper"]),
        figures("prop.", rows["proportional"]),
        figures("true slope", rows["true_slope"]),
        figures("true prop.", rows["true_proportional"]),
        Column("areas", answered),
    ]
    kinds = sorted({kind or "draws or least squares" for kind in rows["interval"]})
    yield Grid("", columns, [f"Intervals are from {' and '.join(kinds)}.", *_replicates_note(rows)])


def validation_tables(validation: Validation, regression: pd.DataFrame) -> Iterator[Grid]:
    """The tables of the entry whose rows of `validation.regression` are given."""
    entry = regression[KEY].head(1)
    yield _regression(regression)
    yield _misses(entry.merge(validation.misses))
    traits = entry.merge(validation.traits).dropna(subset="slope")
    # The errors of a contest's only two options are mirror images.
    if len(regression) == 2 and abs(regression["bias"].sum()) < 1e-9:
        traits = traits[traits["option"] == regression["option"].iloc[0]]
    if len(traits):
        yield _traits(traits)
    yield _sizes(entry.merge(validation.sizes))


def _regression(rows: pd.DataFrame) -> Grid:
    columns = [
        words("option", rows["option"]),
        counts("areas", rows["areas"]),
        figures("bias", 100 * rows["bias"]),
        figures("MAE", 100 * rows["mae"]),
        figures("intercept", 100 * rows["intercept"]),
        spans(100 * rows["intercept_lower"], 100 * rows["intercept_upper"]),
        figures("slope", rows["slope"]),
        spans(rows["slope_lower"], rows["slope_upper"]),
        figures("R2", rows["r_squared"]),
    ]
    elections = rows["elections"].max()
    pooled = f"Pooled over {elections:,} elections; intervals allow for errors shared in one."
    if elections == 2:
        pooled = "Pooled over 2 elections, which are too few for an interval."
    return Grid("Truth on estimate", columns, [pooled] if elections > 1 else [])


def _misses(rows: pd.DataFrame) -> Grid:
    wanted = {"case": rows["case"].nunique() > 1, "label": (rows["label"] != "").any()}
    keys = [key for key in ("case", "area", "label", "option") if wanted.get(key, True)]
    shares = [
        figures(key, 100 * rows[key], 1) for key in ("truth", "estimate", "error", "residual")
    ]
    names = [words(key, rows[key]) for key in keys]
    return Grid("Largest misses", [*names, *shares, counts("n", rows["n"])])


def _traits(rows: pd.DataFrame) -> Grid:
    slope, lower, upper = (100 * rows["sd"] * rows[key] for key in ("slope", "lower", "upper"))
    columns = [
        *(words(key, rows[key]) for key in ("trait", "measure", "option")),
        figures("correlation", rows["correlation"]),
        figures("per SD", slope),
        spans(lower, upper),
        Column("", [Cell("*" if clear else "") for clear in (lower > 1e-10) | (upper < -1e-10)]),
    ]
    return Grid("Errors against area traits and sample size", columns)


def _sizes(rows: pd.DataFrame) -> Grid:
    ends = rows[["n_from", "n_to"]].to_numpy()
    columns = [
        words("n", [" to ".join(dict.fromkeys(f"{n:,.0f}" for n in pair)) for pair in ends]),
        counts("areas", rows["areas"]),
        figures("MAE", 100 * rows["mae"]),
        figures("cov%", 100 * rows["coverage"], 0),
        figures("width", 100 * rows["width"]),
    ]
    return Grid("Errors by sample size", columns)


def _chance(probability: float) -> Cell:
    # Rounding must not turn a long shot into a certainty.
    if 0 < probability < 0.01 or 0.99 < probability < 1:
        return Cell("<1" if probability < 0.5 else ">99", probability)
    return figure(probability, 0, 100)


def _count(number: float) -> Cell:
    """A count, which has a decimal only if it is a mean that needs one."""
    cell = figure(number, 1)
    return figure(number, 0) if cell.text.endswith(".0") else cell


def _wave_keys(rows: pd.DataFrame) -> list[str]:
    """The date, and the case too where it takes both to tell rows apart."""
    return ["date", "case"] if rows.duplicated(["date", "option"]).any() else ["date"]


def _replicates_note(rows: pd.DataFrame) -> Iterator[str]:
    if rows["urn"].any():
        fewest, most = rows["replicates"].min(), rows["replicates"].max()
        number = most if fewest == most else f"{fewest} to {most}"
        yield f"Each figure is a mean over {number} {'replicate' if most == 1 else 'replicates'}."
