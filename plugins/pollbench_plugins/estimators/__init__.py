"""The built-in estimators, one file each."""

from pollbench import Estimator, hookimpl
from pollbench_plugins.estimators.ema import Ema
from pollbench_plugins.estimators.last_result import LastResult
from pollbench_plugins.estimators.mean import Mean
from pollbench_plugins.estimators.mrp import Mrp
from pollbench_plugins.estimators.mubp import Mubp
from pollbench_plugins.estimators.pollster import Pollster
from pollbench_plugins.estimators.poststratification import Poststratification
from pollbench_plugins.estimators.raking import Raking
from pollbench_plugins.estimators.unweighted import Unweighted

__all__ = [
    "Ema",
    "LastResult",
    "Mean",
    "Mrp",
    "Mubp",
    "Pollster",
    "Poststratification",
    "Raking",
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
        Mubp(),
        Mrp(),
        Mean(),
        Ema(),
    ]
