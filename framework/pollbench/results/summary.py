"""Each entry's figures on one benchmark, from its scored areas."""

from typing import Any

import numpy as np
import pandas as pd

from pollbench.scores import covered

ENTRY = ["estimator", "source", "covariates"]
OF_DRAWS = ["crps", "brier"]
MEANS = ["mae", "pseudo_rmse", "coverage", "width", "score", "called", *OF_DRAWS]
URN_FIGURES = ["bias", "empirical_sd", "mean_se", "debiased_coverage"]
URN_MEANS = ["mae", "pbr", "pseudo_rmse", "width", "score", "called", *OF_DRAWS]
BEST = ["best_pbr", "best_stable_pbr", "best_pseudo_rmse"]


def by_area(rows: pd.DataFrame) -> pd.DataFrame:
    """One row for each entry, case and area: options are averaged first."""
    figures = rows.assign(
        answered=rows["status"] == "ok",
        failed=rows["status"] == "failed",
        mae=(rows["estimate"] - rows["truth"]).abs(),
        unweighted_mae=(rows["unweighted"] - rows["truth"]).abs(),
        coverage=rows["covered"],
        width=rows["upper"] - rows["lower"],
        # Without an interval it would be the bare error, which is on another scale.
        score=rows["score"].where(rows["lower"].notna()),
    )
    columns = ["answered", "failed", "unweighted_mae", "pbr_unstable", *MEANS]
    key = [*ENTRY, "election", "case", "area"]
    return figures.groupby(key, sort=False)[columns].mean().reset_index()


def ratio_parts(name: str, areas: pd.DataFrame) -> tuple["pd.Series[float]", "pd.Series[float]"]:
    """Each area's numerator and denominator. The named figure is the ratio of their sums."""
    if name == "pbr":
        baseline = areas["unweighted_mae"].where(areas["mae"].notna())
        return baseline - areas["mae"], baseline
    return areas[name], areas[name].notna().astype(float)


def entry_figures(areas: pd.DataFrame) -> dict[str, float]:
    """One entry's counts and means over the areas it answered."""
    figures = {"answered": areas["answered"].sum(), "intervals": areas["coverage"].count()}
    for name in [*MEANS, "pbr"]:
        top, bottom = ratio_parts(name, areas)
        figures[name] = top.sum() / bottom.sum() if bottom.sum() else np.nan
    return figures


def count_best(entries: list[dict[str, Any]]) -> None:
    """Give each entry its counts of the areas in which no rival had a better PBR or pseudo-RMSE.

    An entry with hindsight has every other as a rival. One without has only those without.
    """
    place, figures = ["case", "area"], ["mae", "pseudo_rmse"]
    for hindsight in {entry["hindsight"] for entry in entries}:
        rivals = [entry["by_area"] for entry in entries if hindsight or not entry["hindsight"]]
        least = pd.concat(rivals).groupby(place)[figures].min()
        for entry in (entry for entry in entries if entry["hindsight"] == hindsight):
            areas = entry["by_area"].set_index(place)
            # In one area, the PBR nearest 100% is that of the smallest error.
            best = areas[figures] <= least.reindex(areas.index) + 1e-12
            wins = best["mae"], best["mae"] & (areas["pbr_unstable"] <= 0.5), best["pseudo_rmse"]
            entry |= {name: int(won.sum()) for name, won in zip(BEST, wins, strict=True)}


def errors_in_urn(areas: pd.DataFrame) -> dict[str, float]:
    """The Monte Carlo error of each of `entry_figures`, taken across whole replicates."""
    errors = {}
    for name in URN_MEANS:
        top, bottom = (part.groupby(areas["election"]).sum() for part in ratio_parts(name, areas))
        if bottom.sum():
            errors[f"{name}_mcse"] = _ratio_mcse(top, bottom)
    return errors


def coverage_in_urn(draws: pd.DataFrame) -> dict[str, float]:
    """Coverage, with its error taken across each `case`'s replicates, as their areas are alike."""
    sums = draws.groupby(["case", "replicate"])[["covered", "intervals", "asked"]].sum()
    hits, intervals = sums["covered"], sums["intervals"]
    counts = {"urn_intervals": intervals.sum(), "urn_asked": sums["asked"].sum()}
    if not intervals.sum():
        return counts
    coverage, error = hits.sum() / intervals.sum(), _ratio_mcse(hits, intervals)
    return counts | {"urn_coverage": coverage, "urn_coverage_mcse": error}


def urn_figures(rows: pd.DataFrame) -> dict[str, float]:
    """One entry's `URN_FIGURES`, each with its Monte Carlo error.

    Bias, SD and se are those of the first option, since the biases of all options cancel. The
    waves of a replicate are not independent, so errors are taken across whole replicates.
    """
    rows = rows.assign(wave=_waves(rows))[rows["status"] == "ok"]
    if rows.empty:
        return {}
    error = rows["estimate"] - rows["truth"]
    bias = error.groupby([rows["wave"], rows["area"], rows["option"]]).transform("mean")
    debiased = covered(rows["lower"] - bias, rows["upper"] - bias, rows["truth"])
    first, replicate = rows["option"] == rows["option"].iloc[0], rows["election"]
    replicates = {
        "bias": error[first].groupby(replicate).mean(),
        "mean_se": rows["se"][first].groupby(replicate).mean(),
        "debiased_coverage": pd.Series(debiased, rows.index).groupby(replicate).mean(),
    }
    figures = {name: values.mean() for name, values in replicates.items()}
    figures |= {f"{name}_mcse": _mcse(values) for name, values in replicates.items()}
    if (count := replicate.nunique()) > 1:
        squares = ((error - bias)[first] ** 2).groupby(replicate).mean() * count / (count - 1)
        sd = figures["empirical_sd"] = np.sqrt(squares.mean())
        figures["empirical_sd_mcse"] = _mcse(squares) / (2 * sd) if sd else 0.0
    return figures


def _waves(rows: pd.DataFrame) -> "pd.Series[float]":
    """The place of each row's date among those of its election, from 1."""
    days = pd.Series(pd.factorize(rows["date"], sort=True)[0], rows.index)
    return days.groupby(rows["election"]).rank(method="dense")


def _ratio_mcse(top: "pd.Series[Any]", bottom: "pd.Series[Any]") -> float:
    """The Monte Carlo error of a ratio of sums, from each replicate's part of them."""
    return float(_mcse(top - top.sum() / bottom.sum() * bottom) / bottom.mean())


def _mcse(values: "pd.Series[Any]") -> float:
    return float(values.std() / np.sqrt(values.count())) if values.count() > 1 else np.nan
