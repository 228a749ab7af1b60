"""What `blend` makes of a task's polls, and of its history's, before any weight is learnt."""

from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.random import Generator

from pollbench import Answer, Estimator, Floats, NotApplicable, Poll, Table, Task
from pollbench_plugins.series.adjustments import adjusted
from pollbench_plugins.series.figures import Series
from pollbench_plugins.series.misses import History, earlier_tasks
from pollbench_plugins.series.pulls import TRACKING, PastMiss, pulls_of
from pollbench_plugins.series.sums import Forecast, Sums
from pollbench_plugins.series.tracking import Tracked, spread, track
from pollbench_plugins.swing.previous import among_standing, contested
from pollbench_plugins.weighting.recall import Recall, without_past_vote


@dataclass(frozen=True)
class Evidence:
    """Each polled area's series and tracked figure, as a `forecast` with its pulls.

    `scale` takes a variance at 50% to each area's shares. `recalled` has what past vote would add
    in each area, and `unexplained` the part of an area's sampling variance that it would leave.
    """

    series: dict[str, Series]
    tracked: Tracked
    scale: Floats
    forecast: Forecast
    recalled: dict[str, Floats]
    unexplained: float

    @classmethod
    def of(
        cls,
        task: Task,
        published: Estimator,
        of: Estimator | None,
        past: list[PastMiss],
        rng: Generator,
    ) -> Self:
        """`published` and `of` adjust the polls with respondents. `past` has the earlier misses."""
        recalled, unexplained, plain = dict[str, Floats](), 1.0, task
        if len(task.polls) == 1 and task.polls[0].has_respondents:
            # Past vote has a weight of its own, so `of` must not use it too.
            with suppress(NotApplicable):
                recalled, unexplained = _by_past_vote(task, of, rng)
                plain = without_past_vote(task)
        series, gaps = adjusted(plain, published, of, rng)
        if not series:
            raise NotApplicable("no area has a poll")
        areas, tracked = list(series), _tracked(task, series)
        scale = spread(tracked.shares, 0.25 / tracked.variances[:, None]) * contested(task, areas)
        forecast = Forecast.of(task, areas, tracked.shares, tracked.variances[:, None] * scale)
        pulls = pulls_of(task, forecast, series, past, adjusted=gaps, recalled=recalled)
        return cls(series, tracked, scale, replace(forecast, pulls=pulls), recalled, unexplained)


def from_history(history: History, published: Estimator) -> tuple[Sums, list[PastMiss]]:
    """How the evidence turned out at the earlier elections, which have no population."""
    sums, past, rng = [], list[PastMiss](), np.random.default_rng(0)
    for earlier, election in earlier_tasks(history):
        # Elections of one day know nothing of each other.
        known = [miss for miss in past if miss.day < election.date]
        forecast = Evidence.of(earlier, published, None, known, rng).forecast
        truth = np.array([election.result[area] for area in forecast.areas])
        sums.append(Sums.of(forecast, truth))
        miss = PastMiss.of(election.date, earlier.options, forecast, truth)
        past.append(miss.handed_on(election.successors))
    return Sums.total(sums), past


def _tracked(task: Task, series: dict[str, Series]) -> Tracked:
    """A source's error is in every poll alike, so like drift it is added after the filter."""
    tracked = track({a: s.without_source() for a, s in series.items()}, task.date, **TRACKING)
    shares, unseen = among_standing(tracked.shares, task, list(series)), tracked.unseen.copy()
    for i, polls in enumerate(series.values()):
        if (se := polls.source_se()) is not None:
            unseen[i] += (se**2).sum() / spread(shares[i], polls.sizes.sum()).sum()
    return replace(tracked, shares=shares, unseen=unseen)


def _by_past_vote(
    task: Task, of: Estimator | None, rng: Generator
) -> tuple[dict[str, Floats], float]:
    """Each area's move under past-vote weighting, and the part of the variance that is left.

    How each past party's voters vote now is taken from the whole poll, so a thin area has one too.
    """
    (poll,) = task.polls
    whole = Recall.of(task, poll.area, poll.respondents, np.ones(len(poll.respondents)))
    weights = _weights(task, poll, of, rng)
    votes = np.eye(len(task.options))[poll.respondents["vote"]]
    means = whole.means(weights, votes)
    explained = weights @ (means[whole.group] - weights @ votes / weights.sum()) ** 2
    unexplained = weights @ (votes - means[whole.group]) ** 2
    moves = {}
    places, levels = poll.respondents["area"], poll.respondents.variables["area"].levels
    for area in task.polls_by_area:
        inside = np.ones(len(places), bool) if area == poll.area else places == levels.index(area)
        if weights[inside].any():
            with suppress(NotApplicable):
                recall = Recall.of(task, area, poll.respondents.take(inside), weights[inside])
                moves[area] = (recall.targets - recall.shares) @ means
    return moves, float(unexplained.sum() / ((unexplained + explained).sum() or 1))


def _weights(task: Task, poll: Poll, of: Estimator | None, rng: Generator) -> Floats:
    """The respondents' published weights, or else those of `of`, or else their base weights."""
    people: Table = poll.respondents
    if "weight" not in people and of and poll.area in task.areas:
        answer = of.answers(replace(without_past_vote(task), areas=[poll.area]), rng)[poll.area]
        if isinstance(answer, Answer) and answer.weights is not None:
            weights = answer.weights * (answer.weighting.voting if answer.weighting else 1)
            return np.nan_to_num(weights[poll.interviews["vote"] < len(task.options)])
    return people.weights("weight" if "weight" in people else "base_weight")
