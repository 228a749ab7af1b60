"""The report's charts, each as a function.

A chart of a run takes its `Results` or folder, a benchmark's name unless there is only one, and any
of `estimators`, `sources`, `covariates`, `cases`, `areas` and `options` as names or globs.
"""

from pollbench.display.charts.areas import against_truth, errors_by_size, errors_by_trait, misses
from pollbench.display.charts.chart import Chart
from pollbench.display.charts.entries import coverage, forest, zip_plot
from pollbench.display.charts.experiments import calibration, dates, sweep
from pollbench.display.charts.leagues import standings
from pollbench.display.charts.seat_counts import seat_distribution, seats, swing
from pollbench.display.charts.timeline import series
from pollbench.display.charts.user_polls import (
    estimates,
    house_effects,
    margins,
    sensitivity,
    trend,
    weights,
)

__all__ = [
    "Chart",
    "against_truth",
    "calibration",
    "coverage",
    "dates",
    "errors_by_size",
    "errors_by_trait",
    "estimates",
    "forest",
    "house_effects",
    "margins",
    "misses",
    "seat_distribution",
    "seats",
    "sensitivity",
    "series",
    "standings",
    "sweep",
    "swing",
    "trend",
    "weights",
    "zip_plot",
]
