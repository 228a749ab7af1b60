"""What poll averages share: each poll's figure, and the variance of their weighted mean."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from pydantic import NonNegativeInt

from pollbench import Answer, Estimate, Estimator, Floats, Poll, Task, Unanswered
from pollbench_plugins.respondents import LEFT_OUT, least_se, normal_interval
from pollbench_plugins.sample import ABSENT, NON_VOTERS


class Average(Estimator):
    """A weighted mean of toplines or, with `of`, of another estimator applied poll by poll.

    `window` keeps only the polls that end within that many days of the task's date.
    """

    of: Estimator | None = None
    window: NonNegativeInt | None = None

    @abstractmethod
    def weigh(self, ages: Floats, sizes: Floats) -> Floats:
        """Each poll's weight, from the days since the latest poll ended and its n."""

    def estimate(self, task: Task, rng: Generator) -> Estimate:
        if self.window is not None:
            recent = [poll for poll in task.polls if (task.date - poll.end).days <= self.window]
            task = replace(task, polls=recent)
        adjusted = _poll_by_poll(self.of, task, rng) if self.of else {}
        answers = {
            area: self._average(task.polls_by_area.get(area, ()), adjusted.get(area), standing)
            for area, standing in zip(task.areas, task.standing(task.areas), strict=True)
        }
        return Estimate(tuple(task.options), answers)

    def _average(
        self,
        polls: Sequence[Poll],
        adjusted: Sequence[Answer | Unanswered] | None,
        standing: NDArray[np.bool_],
    ) -> Answer | Unanswered:
        if not polls:
            when = "" if self.window is None else f" in a window of {self.window} days"
            return Unanswered("skipped", f"the area has no poll{when}")
        sizes = np.array([poll.n for poll in polls])
        diagnostics: dict[str, float] = {"polls": len(polls)}
        least = np.outer(least_se(sizes), standing)
        errors: Floats | None
        if adjusted is None:
            shares = np.array([poll.counts() for poll in polls]) / sizes[:, None]
            errors = np.maximum(np.sqrt(shares * (1 - shares) / sizes[:, None]), least)
        else:
            # Leaving out the polls that are hard to adjust would be quitting in silence.
            if refusals := [answer for answer in adjusted if isinstance(answer, Unanswered)]:
                return min(refusals, key=lambda refusal: refusal.status != "failed")
            answers = [answer for answer in adjusted if isinstance(answer, Answer)]
            shares = np.array([answer.shares for answer in answers])
            known = [answer.se for answer in answers if answer.se is not None]
            # A model may know more than the area's own respondents, so only a zero is replaced.
            errors = np.where(known, known, least) if len(known) == len(answers) else None
            for name in (LEFT_OUT, NON_VOTERS, ABSENT):
                if lost := sum(float(a.diagnostics.get(name, 0)) for a in answers):
                    diagnostics[name] = int(lost)
        ages = np.array([(polls[-1].end - poll.end).days for poll in polls], dtype=float)
        weights = self.weigh(ages, sizes)
        weights = weights / weights.sum()
        mean = weights @ shares
        if errors is None:
            return Answer(mean, diagnostics=diagnostics)
        se = np.sqrt(weights**2 @ errors**2)
        interval = normal_interval(mean, se, 1 / float(weights**2 @ (1 / sizes)))
        return Answer(mean, *interval, se, diagnostics=diagnostics)


def _poll_by_poll(
    estimator: Estimator, task: Task, rng: Generator
) -> dict[str, list[Answer | Unanswered]]:
    """Each area's answers, in the order of its polls. A national poll is adjusted whole."""
    found: dict[str, list[Answer | Unanswered]] = {}
    for poll in task.polls:
        reached = poll.by_area()
        if areas := [area for area in task.areas if area in reached]:
            alone = replace(task, polls=[poll], areas=areas)
            for area, answer in estimator.answers(alone, rng).items():
                found.setdefault(area, []).append(answer)
    return found
