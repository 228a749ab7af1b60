"""The report's charts, each as a function.

A chart of a run takes its `Results` or folder, a benchmark's name unless there is only one, and any
of `estimators`, `sources`, `covariates`, `cases`, `areas` and `options` as names or globs.
"""

from pollbench.charts.areas import against_truth, errors_by_size, errors_by_trait, misses
from pollbench.charts.chart import Chart
from pollbench.charts.entries import coverage, forest, zip_plot
from pollbench.charts.own_polls import across_phi, estimates, house_effects, margins, trend, weights
from pollbench.charts.seat_counts import seat_distribution, seats, swing
from pollbench.charts.timeline import series

__all__ = [
    "Chart",
    "across_phi",
    "against_truth",
    "coverage",
    "errors_by_size",
    "errors_by_trait",
    "estimates",
    "forest",
    "house_effects",
    "margins",
    "misses",
    "seat_distribution",
    "seats",
    "series",
    "swing",
    "trend",
    "weights",
    "zip_plot",
]
