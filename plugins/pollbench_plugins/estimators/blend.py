"""Assumes that areas move together, that no one adjustment is to be trusted alone, and that the
polls will miss by as much as they have before.
"""

from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from pollbench import Answer, Estimate, Estimator, Floats, NotApplicable, Task, Unanswered
from pollbench_plugins.estimators.pollster import Pollster
from pollbench_plugins.misses import Misses, as_shares, learn, noise, past_errors, shipped
from pollbench_plugins.pooling import lines, pool
from pollbench_plugins.previous import among_standing, contested
from pollbench_plugins.series import Series, series_of
from pollbench_plugins.tracking import spread, track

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
    of: Estimator | None = None

    def estimate(self, task: Task, rng: Generator) -> Estimate:
        series = _adjusted(task, self.of, rng)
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
                se=np.sqrt(figures.own[i] + figures.shared[i]),
                draws=None if draws is None else draws[:, i],
                diagnostics={**counts, **misses.diagnostics()},
            )
        if task.nation and task.sizes and draws is not None:
            local = [answers[area] for area in task.local_areas]
            answers[task.nation] = _nation(task, local, misses) or answers[task.nation]
        return Estimate(tuple(task.options), {area: answers[area] for area in task.areas})


@dataclass(frozen=True)
class _Figures:
    """Shares by area and option, and their variances: each area's own, and what all share."""

    areas: list[str]
    shares: Floats
    own: Floats
    shared: Floats

    def draws(self, rng: Generator) -> Floats:
        errors = noise(self.shares, np.sqrt(self.own), np.sqrt(self.shared), _DRAWS, rng)
        return as_shares(self.shares + errors)


def _adjusted(task: Task, of: Estimator | None, rng: Generator) -> dict[str, Series]:
    """Each polled area's series: the mean of the adjustments that apply to all its polls."""
    weighted = any(p.has_respondents and "weight" in p.interviews for p in task.polls)
    methods = [method for method in (Pollster() if weighted else None, of) if method]
    versions = [series_of(method, task, None, rng) for method in methods]
    found = {}
    for area, plain in series_of(None, task, None, rng).items():
        tried = [version[area] for version in versions]
        if crashes := [t for t in tried if isinstance(t, Unanswered) and t.status == "failed"]:
            raise RuntimeError(crashes[0].reason)
        if isinstance(plain, Series):
            sound = [own for own in tried if isinstance(own, Series)]
            used = sound or [plain]
            errors = [own.errors for own in used if own.errors is not None]
            found[area] = replace(
                plain,
                shares=np.mean([own.shares for own in used], axis=0),
                errors=np.mean(errors, axis=0) if errors else plain.errors,
                diagnostics={**used[-1].diagnostics, "adjustments": len(sound)},
            )
    return found


def _tracked(task: Task, series: dict[str, Series]) -> tuple[Floats, Floats, Floats]:
    """Each area's shares on its own polls, their variance at 50%, and what scales it to them."""
    areas, tracked = list(series), track(series, task.date, **_TRACKING)
    shares = among_standing(tracked.shares, task, areas)
    scale = spread(shares, 0.25 / tracked.variances[:, None]) * contested(task, areas)
    return shares, tracked.variances[:, None], scale


def _misses(task: Task, rng: Generator) -> Misses:
    """What tracking missed at the task's earlier elections, pulled toward the shipped table."""

    def answers(past: Task) -> dict[str, Answer]:
        series = _adjusted(past, None, rng)
        shares, variances, scale = _tracked(past, series)
        rows = zip(series, shares, np.sqrt(variances * scale), strict=True)
        return {area: Answer(own, se=se) for area, own, se in rows}

    table = shipped(task.date)
    past = [errors.at_even() for errors in past_errors(task.history, task.options, answers)]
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
    direct, variances, scale = _tracked(task, series)
    miss = misses.total - misses.shared
    row = {area: i for i, area in enumerate(series)}
    areas, by_option = lines(task, [area for area in task.local_areas if area in row])
    rows, doubted = np.array([row.get(area, -1) for area in areas]), contested(task, areas)
    shares, own, shared = np.zeros((3, *doubted.shape))
    for k, line in enumerate(by_option):
        polled = (rows >= 0) & (doubted[:, k] > 0)
        pooled = pool(direct[rows[polled], k], variances[rows[polled], 0], polled, line, miss)
        shares[:, k], own[:, k], shared[:, k] = pooled
    shares = among_standing(shares.clip(min=1e-3), task, areas)
    shared += misses.shared * spread(shares, sizes=200)
    rest = {area: i for area, i in row.items() if i not in rows}
    alone = list(rest.values())
    return _Figures(
        [*areas, *rest],
        np.vstack([shares, direct[alone]]),
        np.vstack([own * doubted, ((variances + miss) * scale)[alone]]),
        np.vstack([shared * doubted, misses.shared * scale[alone]]),
    )


def _nation(task: Task, local: list[Answer | Unanswered], misses: Misses) -> Answer | None:
    """The local areas added up, if they all have an answer."""
    answers = [own for own in local if isinstance(own, Answer) and own.draws is not None]
    if len(answers) < len(task.sizes):
        return None
    draws = task.add_up(np.array([own.draws for own in answers]).swapaxes(0, 1))
    shares = task.add_up(np.array([own.shares for own in answers]))
    return Answer(shares, se=draws.std(axis=0), draws=draws, diagnostics=misses.diagnostics())
