"""The textbook MRP, fitted by R's glmmTMB."""

import subprocess

from pollbench import ExternalEstimator, hookimpl


class GlmmTmbMrp(ExternalEstimator):
    """A multilevel logit for each option, fitted by R's glmmTMB and added up over the cells."""

    name = "glmmtmb-mrp"
    command = ("Rscript", "mrp.R")
    stays_running = uses_population = uses_base_weights = True

    def enters(self, league):
        return league != "toplines"

    def tool_version(self):
        """The version that is installed, for the standings."""
        ask = ["Rscript", "-e", "cat(format(packageVersion('glmmTMB')))"]
        return subprocess.run(ask, capture_output=True, text=True, check=True).stdout


@hookimpl
def pollbench_estimators():
    return [GlmmTmbMrp()]
