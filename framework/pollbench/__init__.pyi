from . import charts
from .core.answer import Answer
from .core.banding import band_limits
from .core.calibration import Calibration, calibrate, even_joint, shift_to_result
from .core.case import Case
from .core.contrast import Contrast, contrast
from .core.election import PAST_VOTE, Election
from .core.errors import InputError, NotApplicable, Unanswered
from .core.estimate import Estimate
from .core.fieldwork import count_once
from .core.intervals import Z95, least_se, normal_interval, quantiles, wilson
from .core.kinds import Kind
from .core.moments import Moments
from .core.nation import add_up_areas
from .core.parts.chain import Stage
from .core.parts.design_matrix import DesignMatrix
from .core.parts.frame import Frame
from .core.parts.poststratification import poststratify
from .core.parts.reference import Reference
from .core.parts.sample import Sample
from .core.parts.votes import Votes
from .core.poll import NOT_VOTING, UNDECIDED, Poll
from .core.population import Cells, Margins, Population, Records
from .core.reasons import briefly
from .core.record import Fact
from .core.sampling import Sampling
from .core.sharing import reused
from .core.table import Floats, Table, Variable
from .core.task import AreaTask, Task
from .core.weights import Weights
from .display.page.report import report
from .display.paper import export
from .display.workbook.tab_book import tab_book
from .harness.run import run
from .plugin.base import (
    AreaEstimator,
    Benchmark,
    Estimator,
    Request,
    Sensitivity,
    Source,
    Urn,
    hookimpl,
)
from .plugin.catalogue import fetch, list_plugins
from .plugin.downloads import DataFile
from .plugin.external import ExternalEstimator
from .plugin.scaffold import new
from .results.election_scores import election_scores
from .results.experiments.comparison import Comparison, compare, win_rates
from .results.experiments.dates import by_date
from .results.experiments.gains import gains
from .results.experiments.sweeps import sweeps
from .results.overview import leaderboard, overall
from .results.results import Results
from .results.validation import Validation, validate
from .results.waves import seat_totals, swing_slopes
from .testing.checking import check
from .user_data.adjust.adjusting import adjust
from .user_data.adjust.adjustment import Adjustment
from .user_data.averaging import Averages, average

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
    "Comparison",
    "Contrast",
    "DataFile",
    "DesignMatrix",
    "Election",
    "Estimate",
    "Estimator",
    "ExternalEstimator",
    "Fact",
    "Floats",
    "Frame",
    "InputError",
    "Kind",
    "Margins",
    "Moments",
    "NotApplicable",
    "Poll",
    "Population",
    "Records",
    "Reference",
    "Request",
    "Results",
    "Sample",
    "Sampling",
    "Sensitivity",
    "Source",
    "Stage",
    "Table",
    "Task",
    "Unanswered",
    "Urn",
    "Validation",
    "Variable",
    "Votes",
    "Weights",
    "add_up_areas",
    "adjust",
    "average",
    "band_limits",
    "briefly",
    "by_date",
    "calibrate",
    "charts",
    "check",
    "compare",
    "contrast",
    "count_once",
    "election_scores",
    "even_joint",
    "export",
    "fetch",
    "gains",
    "hookimpl",
    "leaderboard",
    "least_se",
    "list_plugins",
    "new",
    "normal_interval",
    "overall",
    "poststratify",
    "quantiles",
    "report",
    "reused",
    "run",
    "seat_totals",
    "shift_to_result",
    "sweeps",
    "swing_slopes",
    "tab_book",
    "validate",
    "wilson",
    "win_rates",
]
