"""A plugin file whose estimator copies `raking`, as a newcomer's first might."""

from pollbench import Estimator, hookimpl
from pollbench_plugins.estimators import Raking


class NewRaking(Raking):
    name = "new-raking"


@hookimpl
def pollbench_estimators() -> list[Estimator]:
    return [NewRaking()]
