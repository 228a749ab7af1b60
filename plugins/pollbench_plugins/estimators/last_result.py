"""Assumes that nothing has changed since the last election, except who stands."""

import numpy as np
from numpy.random import Generator

from pollbench import AreaEstimator, AreaTask, Estimate, NotApplicable
from pollbench_plugins.swing.previous import NO_RESULT, among_standing, last_election


class LastResult(AreaEstimator):
    """The area's previous result. It uses no poll and gives no interval."""

    name = "last-result"
    claims = ("absent-gets-zero",)

    def estimate_area(self, task: AreaTask, rng: Generator) -> Estimate:
        election = last_election(task, task.area)
        if election is None:
            raise NotApplicable(NO_RESULT.reason)
        shares = among_standing(np.array([election.result[task.area]]), task, [task.area])
        diagnostics = {"election": election.date.isoformat()}
        return Estimate.from_shares(shares, task, diagnostics=diagnostics)
