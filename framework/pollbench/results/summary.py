"""Each entry's figures on one benchmark, from its scored areas.

Pandas works on all the entries at once, and NumPy on each: a call of pandas for each is too slow.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from pollbench.core.table import Floats
from pollbench.scores import covered, extra_variance

ENTRY = ["estimator", "source", "covariates"]
OF_DRAWS = ["crps", "brier"]
MEANS = ["mae", "pseudo_rmse", "coverage", "width", "score", "called", *OF_DRAWS]
URN_FIGURES = ["bias", "empirical_sd", "mean_se", "debiased_coverage"]
URN_MEANS = ["mae", "pbr", "pseudo_rmse", "width", "score", "called", *OF_DRAWS]
BEST = ["best_pbr", "best_stable_pbr", "best_pseudo_rmse"]
Entry = tuple[str, ...]
Figures = Iterator[tuple[Entry, dict[str, Any]]]


def by_area(rows: pd.DataFrame, apart: Sequence[str] = ()) -> pd.DataFrame:
    """One row for each entry, case and area: options are averaged first.

    `apart` names more columns to keep apart, for rows of several benchmarks.
    """
    key = [*apart, *ENTRY, "election", "case", "area"]
    explained = np.hypot(rows["se"], rows["truth_se"])
    figures = rows[[*key, "pbr_unstable", "pseudo_rmse", "called", *OF_DRAWS]].assign(
        answered=rows["status"] == "ok",
        failed=rows["status"] == "failed",
        mae=(rows["estimate"] - rows["truth"]).abs(),
        unweighted_mae=(rows["unweighted"] - rows["truth"]).abs(),
        coverage=rows["covered"],
        width=rows["upper"] - rows["lower"],
        # Without an interval it would be the bare error, which is on another scale.
        score=rows["score"].where(rows["lower"].notna()),
        extra_variance=extra_variance(rows["estimate"], explained, rows["truth"]),
    )
    columns = ["answered", "failed", "unweighted_mae", "pbr_unstable", "extra_variance", *MEANS]
    return figures.groupby(key, sort=False)[columns].mean().reset_index()


def ratio_parts(name: str, areas: pd.DataFrame) -> tuple["pd.Series[float]", "pd.Series[float]"]:
    """Each area's numerator and denominator. The named figure is the ratio of their sums."""
    if name == "pbr":
        baseline = areas["unweighted_mae"].where(areas["mae"].notna())
        return baseline - areas["mae"], baseline
    return areas[name], areas[name].notna().astype(float)


def each_entry(table: pd.DataFrame) -> Iterator[tuple[Entry, dict[str, Any]]]:
    """Each entry with its part of every column, as arrays. Its names may be in the index."""
    columns = {str(name): column.to_numpy() for name, column in table.items()}
    places: Mapping[Any, Any] = table.groupby(ENTRY).indices
    for entry, rows in places.items():
        yield entry, {name: column[rows] for name, column in columns.items()}


def _with_parts(areas: pd.DataFrame, names: list[str], *kept: str) -> pd.DataFrame:
    """The entries, the `kept` columns, and the top and bottom of each named figure."""
    columns = {name: areas[name] for name in (*ENTRY, *kept)}
    for name in names:
        columns[f"{name}_top"], columns[f"{name}_bottom"] = ratio_parts(name, areas)
    return pd.DataFrame(columns)


def entry_figures(areas: pd.DataFrame) -> Figures:
    """Each entry's counts and means over the areas it answered."""
    names = [*MEANS, "pbr"]
    for entry, part in each_entry(_with_parts(areas, names, "answered")):
        figures = {"answered": part["answered"].sum(), "intervals": part["coverage_bottom"].sum()}
        figures |= {f"{name}_areas": part[f"{name}_bottom"].sum() for name in OF_DRAWS}
        for name in names:
            top, bottom = np.nansum(part[f"{name}_top"]), np.nansum(part[f"{name}_bottom"])
            figures[name] = top / bottom if bottom else np.nan
        yield entry, figures


def extra_errors(areas: pd.DataFrame) -> Figures:
    """Each entry's extra error. Each case counts once in its election, and each election once."""
    cases = areas.groupby([*ENTRY, "election", "case"])[["extra_variance"]].mean()
    for entry, part in each_entry(cases.groupby([*ENTRY, "election"]).mean()):
        yield entry, {"extra_error": np.sqrt(np.maximum(_mean(part["extra_variance"]), 0))}


def count_best(areas: pd.DataFrame) -> Figures:
    """Each entry's counts of the areas in which no rival had a better PBR or pseudo-RMSE.

    An entry with `hindsight` has every other as a rival. One without has only those without.
    """
    figures, place = areas[["mae", "pseudo_rmse"]], [areas["case"], areas["area"]]
    least = figures.mask(areas["hindsight"], axis=0).groupby(place).transform("min")
    least = least.mask(areas["hindsight"], figures.groupby(place).transform("min"), axis=0)
    # In one area, the PBR nearest 100% is that of the smallest error.
    best = figures <= least + 1e-12
    wins = best["mae"], best["mae"] & (areas["pbr_unstable"] <= 0.5), best["pseudo_rmse"]
    for entry, part in each_entry(areas[ENTRY].assign(**dict(zip(BEST, wins, strict=True)))):
        yield entry, {name: int(part[name].sum()) for name in BEST}


def errors_in_urn(areas: pd.DataFrame) -> Figures:
    """The Monte Carlo error of each of `entry_figures`, taken across whole replicates."""
    sums = _with_parts(areas, URN_MEANS, "election").groupby([*ENTRY, "election"]).sum()
    for entry, part in each_entry(sums):
        pairs = {name: (part[f"{name}_top"], part[f"{name}_bottom"]) for name in URN_MEANS}
        yield entry, {f"{n}_mcse": _ratio_mcse(*pair) for n, pair in pairs.items() if pair[1].sum()}


def coverage_in_urn(draws: pd.DataFrame) -> Figures:
    """Coverage, with its error taken across each `case`'s replicates, as their areas are alike."""
    sums = draws.groupby([*ENTRY, "case", "replicate"])[["covered", "intervals", "asked"]].sum()
    for entry, part in each_entry(sums):
        hits, intervals = part["covered"], part["intervals"]
        figures = {"urn_intervals": intervals.sum(), "urn_asked": part["asked"].sum()}
        if intervals.sum():
            figures["urn_coverage"] = hits.sum() / intervals.sum()
            figures["urn_coverage_mcse"] = _ratio_mcse(hits, intervals)
        yield entry, figures


def urn_figures(rows: pd.DataFrame) -> Figures:
    """Each entry's `URN_FIGURES`, each with its Monte Carlo error.

    Bias, SD and se are those of the first option, since the biases of all options cancel. The
    waves of a replicate are not independent, so errors are taken across whole replicates.
    """
    rows = rows.assign(day=pd.factorize(rows["date"], sort=True)[0])
    rows = rows.assign(wave=rows.groupby([*ENTRY, "election"])["day"].rank(method="dense"))
    rows = rows[rows["status"] == "ok"].assign(error=rows["estimate"] - rows["truth"])
    if rows.empty:
        return
    bias = rows.groupby([*ENTRY, "wave", "area", "option"])["error"].transform("mean")
    first = rows["option"] == rows.groupby(ENTRY)["option"].transform("first")
    values = rows[[*ENTRY, "election"]].assign(
        bias=rows["error"].where(first),
        mean_se=rows["se"].where(first),
        debiased_coverage=covered(rows["lower"] - bias, rows["upper"] - bias, rows["truth"]),
        squares=(rows["error"] - bias).where(first) ** 2,
    )
    for entry, replicates in each_entry(values.groupby([*ENTRY, "election"]).mean()):
        squares = replicates.pop("squares")
        figures = {name: _mean(values) for name, values in replicates.items()}
        figures |= {f"{name}_mcse": _mcse(values) for name, values in replicates.items()}
        if (count := len(squares)) > 1:
            squares = squares * count / (count - 1)
            sd = figures["empirical_sd"] = np.sqrt(_mean(squares))
            figures["empirical_sd_mcse"] = _mcse(squares) / (2 * sd) if sd else 0.0
        yield entry, figures


def _ratio_mcse(top: Floats, bottom: Floats) -> float:
    """The Monte Carlo error of a ratio of sums, from each replicate's part of them."""
    return float(_mcse(top - top.sum() / bottom.sum() * bottom) / bottom.mean())


def _mean(values: Floats) -> float:
    return float(pd.Series(values).mean())


def _mcse(values: Floats) -> float:
    count = np.count_nonzero(~np.isnan(values))
    return float(pd.Series(values).std() / np.sqrt(count)) if count > 1 else np.nan
