"""Assumes that nothing has changed since the last election."""

from numpy.random import Generator

from pollbench import AreaEstimator, AreaTask, Estimate, NotApplicable


class LastResult(AreaEstimator):
    """The area's previous result. It uses no poll and gives no interval."""

    name = "last-result"

    def estimate_area(self, task: AreaTask, rng: Generator) -> Estimate:
        for election in reversed(task.history):
            if task.area in election.result:
                diagnostics = {"election": election.date.isoformat()}
                return Estimate.from_shares(
                    election.result[task.area], task, diagnostics=diagnostics
                )
        raise NotApplicable("the area has no previous result")
