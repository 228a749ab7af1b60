from . import charts
from .calibration import Calibration, calibrate, even_joint, shift_to_result
from .case import Case
from .catalogue import fetch, list_plugins
from .downloads import DataFile
from .errors import InputError, NotApplicable, Unanswered
from .estimate import Answer, Estimate
from .external import ExternalEstimator
from .harness.run import run
from .intervals import Z95, wilson
from .moments import Moments
from .overview import overall
from .own.adjusting import Adjustment, adjust
from .own.averaging import Averages, average
from .plugin import AreaEstimator, Benchmark, Estimator, Request, Source, Urn, hookimpl
from .poll import NOT_VOTING, UNDECIDED, Poll
from .population import Cells, Margins, Population, Records
from .reporting.page import report
from .results import Results, leaderboard
from .scaffold import new
from .table import Floats, Table, Variable
from .task import PAST_VOTE, AreaTask, Election, Task
from .testing.checking import check
from .validation import Validation, validate
from .waves import seat_totals, swing_slopes

__all__ = [
    "NOT_VOTING",
    "PAST_VOTE",
    "UNDECIDED",
    "Z95",
    "Adjustment",
    "Answer",
    "AreaEstimator",
    "AreaTask",
    "Averages",
    "Benchmark",
    "Calibration",
    "Case",
    "Cells",
    "DataFile",
    "Election",
    "Estimate",
    "Estimator",
    "ExternalEstimator",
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
    "adjust",
    "average",
    "calibrate",
    "charts",
    "check",
    "even_joint",
    "fetch",
    "hookimpl",
    "leaderboard",
    "list_plugins",
    "new",
    "overall",
    "report",
    "run",
    "seat_totals",
    "shift_to_result",
    "swing_slopes",
    "validate",
    "wilson",
]
