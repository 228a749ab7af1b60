"""What the swings share: the national change, as the polls measure it."""

from abc import abstractmethod
from collections.abc import Mapping
from contextlib import suppress

import numpy as np
from numpy.random import Generator

from pollbench import Answer, Estimate, Estimator, Floats, NotApplicable, Poll, Task, Unanswered
from pollbench_plugins.swing.previous import (
    NO_RESULT,
    among_standing,
    base_counts,
    latest_polls,
    previous_shares,
)


class Swing(Estimator):
    """Every area's previous result, moved as the nation has moved. It gives no interval.

    With `of`, the polls' figures are that estimator's, and not the polls under any base weights.
    """

    uses_base_weights = True
    of: Estimator | None = None

    @abstractmethod
    def move(self, previous: Floats, then: Floats, now: Floats) -> Floats:
        """Rows of previous shares, after the nation goes from `then` to `now`."""

    def enters(self, league: str) -> bool:
        """It divides the polls among the areas, and says nothing new of the place polled."""
        return league == "small-areas"

    def estimate(self, task: Task, rng: Generator) -> Estimate:
        previous = previous_shares(task)
        previous = _added_up_nation(task, previous) | previous
        then, now, n = self._national_change(task, previous, rng)
        moved = self.move(np.array(list(previous.values())), then, now)
        answers = {
            area: Answer(shares, diagnostics={"respondents": n})
            for area, shares in zip(previous, among_standing(moved, task, [*previous]), strict=True)
        }
        return Estimate(tuple(task.options), {a: answers.get(a, NO_RESULT) for a in task.areas})

    def _national_change(
        self, task: Task, previous: Mapping[str, Floats], rng: Generator
    ) -> tuple[Floats, Floats, float]:
        """The shares then and now, and the number of respondents behind them.

        Polled areas are seldom typical, so both sides cover the same areas with the same weights.
        """
        polls = {area: poll for area, poll in latest_polls(task).items() if area in previous}
        if task.nation is not None and task.nation in polls:
            polls = {task.nation: polls[task.nation]}
        if not polls:
            raise NotApplicable("no area with a previous result has a poll")
        adjusted = self.of.answers(task, rng) if self.of else {}
        shares = []
        for area, poll in polls.items():
            answer = adjusted.get(area)
            if isinstance(answer, Unanswered):
                raise NotApplicable(f"needs an adjusted poll of {area}: {answer.reason}")
            shares.append(answer.shares if answer else _shares(poll))
        sizes = np.array([poll.n for poll in polls.values()])
        then = np.average([previous[area] for area in polls], axis=0, weights=sizes)
        return then, np.average(shares, axis=0, weights=sizes), float(sizes.sum())


def _shares(poll: Poll) -> Floats:
    counts = base_counts(poll)[: len(poll.options)]
    return np.asarray(counts / counts.sum())


def _added_up_nation(task: Task, previous: Mapping[str, Floats]) -> dict[str, Floats]:
    """The nation's previous result, where its areas' results and sizes give it."""
    if task.nation is not None and all(area in previous for area in task.local_areas):
        with suppress(NotApplicable):
            return {task.nation: task.add_up(np.array([previous[a] for a in task.local_areas]))}
    return {}
