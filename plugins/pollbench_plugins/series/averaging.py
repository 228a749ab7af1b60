"""What poll averages share: a weighted mean of a series, and its variance."""

from abc import abstractmethod

import numpy as np
from numpy.random import Generator

from pollbench import Answer, Estimate, Floats, Task, normal_interval
from pollbench_plugins.series.figures import Series, SeriesEstimator, with_source


class Average(SeriesEstimator):
    """A weighted mean of each area's polls."""

    @abstractmethod
    def weigh(self, ages: Floats, sizes: Floats) -> Floats:
        """Each poll's weight, from the days since the latest poll ended and its n."""

    def estimate(self, task: Task, rng: Generator) -> Estimate:
        answers = {
            area: self._average(polls) if isinstance(polls, Series) else polls
            for area, polls in self.series(task, rng).items()
        }
        return Estimate(tuple(task.options), answers)

    def _average(self, series: Series) -> Answer:
        ages = np.array([(series.polls[-1].end - poll.end).days for poll in series.polls], float)
        weights = self.weigh(ages, series.sizes)
        weights = weights / weights.sum()
        mean = weights @ series.shares
        if (own := series.without_source().errors) is None:
            return Answer(mean, diagnostics=series.diagnostics)
        source_se = series.source_se(weights)
        se = with_source(np.sqrt(weights**2 @ own**2), source_se)
        interval = normal_interval(mean, se, 1 / float(weights**2 @ (1 / series.sizes)))
        return Answer(
            mean,
            *interval,
            se,
            diagnostics=series.diagnostics,
            interval=series.interval,
            source_se=source_se,
        )
