"""Assumes that areas move together, that no one adjustment is to be trusted alone, and that the
polls will miss by as much as they have before.
"""

from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from pollbench import (
    Answer,
    Estimate,
    Estimator,
    Floats,
    NotApplicable,
    Task,
    Unanswered,
    add_up_areas,
)
from pollbench_plugins.estimators.pollster import Pollster
from pollbench_plugins.series.adjustments import adjusted
from pollbench_plugins.series.figures import Series
from pollbench_plugins.series.misses import Misses, as_shares, learn, noise, past_errors, shipped
from pollbench_plugins.series.pooling import lines, pool
from pollbench_plugins.series.tracking import Tracked, spread, track
from pollbench_plugins.swing.previous import among_standing, contested

# Chosen on the US races of 1998-2014, where the error is nearly flat around them.
_TRACKING = {"drift": 0.004, "house_sd": 0.01, "poll_sd": 0.01}
# The shipped table counts as this many elections, so that one lucky year cannot set τ.
_PRIOR_ELECTIONS = 2
_DRAWS = 2000


class Blend(Estimator):
    """The polls, adjusted and tracked through time, pooled across areas, with total error.

    Each poll's figure is the mean of its published weights' and the estimator `of`'s, or whichever
    of them applies, or else its unweighted shares.
    """

    name = "blend"
    variants = ("of=raking",)
    claims = ("narrows-with-n", "doubts-unanimous-poll")
    wraps = "of"
    allows_for_drift = True
    of: Estimator | None = None

    def estimate(self, task: Task, rng: Generator) -> Estimate:
        series = adjusted(task, Pollster(), self.of, rng)
        if not series:
            raise NotApplicable("no area has a poll")
        misses = _misses(task, rng)
        figures = _pooled(task, series, misses)
        draws = figures.draws(rng) if len(figures.areas) > 1 else None
        answers: dict[str, Answer | Unanswered] = dict.fromkeys(
            task.areas, Unanswered("skipped", "the area has no poll, and nothing predicts it")
        )
        for i, area in enumerate(figures.areas):
            counts = series[area].diagnostics if area in series else {"polls": 0}
            answers[area] = Answer(
                figures.shares[i],
                se=np.sqrt(figures.separate[i] + figures.shared[i]),
                draws=None if draws is None else draws[:, i],
                diagnostics={**counts, **misses.diagnostics()},
                interval="total error",
                turnout=series[area].turnout if area in series else None,
            )
        if task.nation and draws is not None:
            summed = add_up_areas(task, answers, joint=True, diagnostics=misses.diagnostics())
            # The nation's interval is normal, as the areas' are. With no sum, it keeps its polls'.
            if isinstance(summed, Answer) and summed.draws is not None:
                se = summed.draws.std(axis=0)
                answers[task.nation] = replace(summed, lower=None, upper=None, se=se)
        return Estimate(tuple(task.options), {area: answers[area] for area in task.areas})


@dataclass(frozen=True)
class _Figures:
    """Shares by area and option, and their variances: each area's own, and what all share."""

    areas: list[str]
    shares: Floats
    separate: Floats
    shared: Floats

    def draws(self, rng: Generator) -> Floats:
        errors = noise(self.shares, np.sqrt(self.separate), np.sqrt(self.shared), _DRAWS, rng)
        return as_shares(self.shares + errors)


def _tracked(task: Task, series: dict[str, Series]) -> tuple[Tracked, Floats]:
    """Each area on its own polls, and what scales a variance at 50% to its shares."""
    areas, tracked = list(series), track(series, task.date, **_TRACKING)
    shares = among_standing(tracked.shares, task, areas)
    scale = spread(shares, 0.25 / tracked.variances[:, None]) * contested(task, areas)
    return replace(tracked, shares=shares), scale


def _misses(task: Task, rng: Generator) -> Misses:
    """What tracking missed at the task's earlier elections, pulled toward the shipped table."""

    def answers(past: Task) -> dict[str, Answer]:
        series = adjusted(past, Pollster(), None, rng)
        tracked, scale = _tracked(past, series)
        rows = zip(series, tracked.shares, np.sqrt(tracked.variances[:, None] * scale), strict=True)
        return {area: Answer(shares, se=se) for area, shares, se in rows}

    table = shipped(task.date)
    past = [errors.at_even() for errors in past_errors(task.history, answers)]
    if not (learnt := learn(past)):
        return table
    weight = len(past) / (len(past) + _PRIOR_ELECTIONS)
    return Misses(
        weight * learnt.total + (1 - weight) * table.total,
        weight * learnt.shared + (1 - weight) * table.shared,
        f"{learnt.basis}, and {table.basis}",
    )


def _pooled(task: Task, series: dict[str, Series], misses: Misses) -> _Figures:
    """The local areas shrunk toward their line, those with no poll placed on it, and the rest."""
    tracked, scale = _tracked(task, series)
    miss, row = misses.total - misses.shared, {area: i for i, area in enumerate(series)}
    areas, by_option = lines(task, [area for area in task.local_areas if area in row])
    rows = np.array([row.get(area, -1) for area in areas], int)
    open_options = contested(task, areas)
    shares, separate, shared = np.zeros((3, *open_options.shape))
    for k, line in enumerate(by_option):
        polled = (rows >= 0) & (open_options[:, k] > 0)
        direct, variances = tracked.shares[rows[polled], k], tracked.noise[rows[polled]]
        shares[:, k], separate[:, k], shared[:, k] = pool(direct, variances, polled, line, miss)
    shares = among_standing(shares.clip(min=1e-3), task, areas)
    spreads = spread(shares, sizes=200)
    # No pooling can see what has happened since the polls. Half of that is taken to be shared.
    unseen = np.append(tracked.unseen, tracked.unseen[rows[rows >= 0]].max(initial=0))[rows, None]
    separate += unseen / 2 * spreads
    shared += (unseen / 2 + tracked.common) * spreads
    figures = _Figures(areas, shares, separate * open_options, shared * open_options)
    if (i := row.get(task.nation or "")) is not None and _adds_evidence(task, figures):
        figures = _toward_nation(task, figures, tracked.shares[i], tracked.variances[i] * scale[i])

    rest = {area: i for area, i in row.items() if i not in rows}
    alone = list(rest.values())
    return _Figures(
        [*areas, *rest],
        np.vstack([figures.shares, tracked.shares[alone]]),
        np.vstack([figures.separate, ((tracked.variances[:, None] + miss) * scale)[alone]]),
        np.vstack(
            [figures.shared + misses.shared * spreads * open_options, misses.shared * scale[alone]]
        ),
    )


def _adds_evidence(task: Task, figures: _Figures) -> bool:
    """Whether the areas add up to the nation, and its polls are not among theirs already."""
    national = task.polls_by_area[task.nation or ""]
    whole = bool(task.sizes) and set(figures.areas) == set(task.sizes)
    return whole and all(len(poll.by_area()) == 1 for poll in national)


def _toward_nation(task: Task, figures: _Figures, polled: Floats, variance: Floats) -> _Figures:
    """The areas moved toward the national polls, each by its covariance with their sum."""
    weights = np.array([task.sizes[area] for area in figures.areas]) / sum(task.sizes.values())
    roots = np.sqrt(figures.shared)
    covariances = roots * (weights @ roots) + weights[:, None] * figures.separate
    gains = covariances / (weights @ covariances + variance).clip(1e-12)
    moved = figures.shares + gains * (polled - weights @ figures.shares)
    return replace(figures, shares=among_standing(moved, task, figures.areas))
