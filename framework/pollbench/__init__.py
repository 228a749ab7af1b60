"""Which way of adjusting a poll should I trust? Score estimators on real elections and on urns."""

from pollbench.calibration import Calibration, calibrate, even_joint, shift_to_result
from pollbench.case import Case
from pollbench.catalogue import fetch, list_plugins
from pollbench.downloads import DataFile
from pollbench.errors import InputError, NotApplicable, Unanswered
from pollbench.estimate import Answer, Estimate
from pollbench.harness.run import run
from pollbench.intervals import Z95, wilson
from pollbench.plugin import AreaEstimator, Benchmark, Estimator, Request, Source, Urn, hookimpl
from pollbench.poll import NOT_VOTING, UNDECIDED, Poll
from pollbench.population import Cells, Margins, Moments, Population, Records
from pollbench.results import Results, leaderboard
from pollbench.table import Floats, Table, Variable
from pollbench.task import PAST_VOTE, AreaTask, Election, Task
from pollbench.validation import Validation, validate
from pollbench.waves import seat_totals, swing_slopes

__all__ = [
    "NOT_VOTING",
    "PAST_VOTE",
    "UNDECIDED",
    "Z95",
    "Answer",
    "AreaEstimator",
    "AreaTask",
    "Benchmark",
    "Calibration",
    "Case",
    "Cells",
    "DataFile",
    "Election",
    "Estimate",
    "Estimator",
    "Floats",
    "InputError",
    "Margins",
    "Moments",
    "NotApplicable",
    "Poll",
    "Population",
    "Records",
    "Request",
    "Results",
    "Source",
    "Table",
    "Task",
    "Unanswered",
    "Urn",
    "Validation",
    "Variable",
    "calibrate",
    "even_joint",
    "fetch",
    "hookimpl",
    "leaderboard",
    "list_plugins",
    "run",
    "seat_totals",
    "shift_to_result",
    "swing_slopes",
    "validate",
    "wilson",
]
