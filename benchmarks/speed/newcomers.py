"""A plugin file of cheap estimators. Each copies a built-in, whose standing it must reach."""

from pollbench import Estimator, hookimpl
from pollbench_plugins.estimators import Raking, Unweighted


class NewUnweighted(Unweighted):
    name = "new-unweighted"


class NewRaking(Raking):
    name = "new-raking"


@hookimpl
def pollbench_estimators() -> list[Estimator]:
    return [NewUnweighted(), NewRaking()]
