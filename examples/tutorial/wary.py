# wary.py
from pollbench import AreaEstimator, Estimate, Poll, hookimpl, wilson


class Wary(AreaEstimator):
    """Recent polls pooled, and never worth more than a few hundred respondents."""

    name = "wary"
    worth: float = 300

    def estimate_area(self, task, rng):
        latest = task.poll.end
        pool = Poll.pool([poll for poll in task.polls if (latest - poll.end).days <= 14])
        lower, upper = wilson(pool.shares(), 1 / (1 / pool.n + 1 / self.worth))
        return Estimate.from_shares(pool.shares(), task, lower=lower, upper=upper)


@hookimpl
def pollbench_estimators():
    return [Wary()]
