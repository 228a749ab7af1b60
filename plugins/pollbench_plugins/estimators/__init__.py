"""The built-in estimators, one file each."""

from pollbench import Estimator, hookimpl
from pollbench_plugins.estimators.area_regression import AreaRegression
from pollbench_plugins.estimators.bart import Bart
from pollbench_plugins.estimators.blend import Blend
from pollbench_plugins.estimators.classifier import Classifier
from pollbench_plugins.estimators.doubly_robust import DoublyRobust
from pollbench_plugins.estimators.ema import Ema
from pollbench_plugins.estimators.ipw import Ipw
from pollbench_plugins.estimators.kalman import Kalman
from pollbench_plugins.estimators.last_result import LastResult
from pollbench_plugins.estimators.mean import Mean
from pollbench_plugins.estimators.mrp import Mrp
from pollbench_plugins.estimators.mubp import Mubp
from pollbench_plugins.estimators.past_vote_weighting import PastVoteWeighting
from pollbench_plugins.estimators.pollster import Pollster
from pollbench_plugins.estimators.poststratification import Poststratification
from pollbench_plugins.estimators.proportional_swing import ProportionalSwing
from pollbench_plugins.estimators.raking import Raking
from pollbench_plugins.estimators.shrink import Shrink
from pollbench_plugins.estimators.total_error import TotalError
from pollbench_plugins.estimators.uniform_swing import UniformSwing
from pollbench_plugins.estimators.unweighted import Unweighted

__all__ = [
    "AreaRegression",
    "Bart",
    "Blend",
    "Classifier",
    "DoublyRobust",
    "Ema",
    "Ipw",
    "Kalman",
    "LastResult",
    "Mean",
    "Mrp",
    "Mubp",
    "PastVoteWeighting",
    "Pollster",
    "Poststratification",
    "ProportionalSwing",
    "Raking",
    "Shrink",
    "TotalError",
    "UniformSwing",
    "Unweighted",
]


@hookimpl
def pollbench_estimators() -> list[Estimator]:
    return [
        Unweighted(),
        Pollster(),
        LastResult(),
        Raking(),
        Poststratification(),
        PastVoteWeighting(),
        Ipw(),
        DoublyRobust(),
        Mubp(),
        Mrp(),
        Bart(),
        Classifier(),
        UniformSwing(),
        ProportionalSwing(),
        AreaRegression(),
        Mean(),
        Ema(),
        Kalman(),
        Shrink(),
        TotalError(),
        Blend(),
    ]
