# r_raking.py
from pollbench import ExternalEstimator, hookimpl


class RRaking(ExternalEstimator):
    """The latest poll, raked by R's survey package."""

    name = "r-raking"
    command = ("Rscript", "rake.R")
    stays_running = uses_population = True
    max_iterations: int = 100


@hookimpl
def pollbench_estimators():
    return [RRaking()]
