"""Assumes that the polls will miss by as much as at earlier elections, in either direction."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.random import Generator

from pollbench import Z95, Answer, Estimate, Estimator, Fact, Floats, Task, Unanswered, reused
from pollbench_plugins.estimators.ema import Ema
from pollbench_plugins.estimators.pollster import published_or
from pollbench_plugins.models.draws import draws_for, notes_on
from pollbench_plugins.series.misses import History, as_shares, earlier_tasks, learn, noise
from pollbench_plugins.series.record import first_figure, forecast_in
from pollbench_plugins.series.sums import Forecast, Sums, scale
from pollbench_plugins.swing.previous import contested

Answers = Mapping[str, Answer | Unanswered]


class TotalError(Estimator):
    """The estimator `of`, with its intervals widened by the error seen at earlier elections."""

    name = "total-error"
    # What `adjust` quotes, and the two cheap rivals of a forecast.
    variants = ("of=raking", "of=shrink", "of=ema:half_life=2")
    only_variants = True
    claims = ("narrows-with-n", "doubts-unanimous-poll")
    of: Estimator = Ema()

    def estimate(self, task: Task, rng: Generator) -> Estimate:
        answers = self.of.answers(task, rng)
        # A stream that `of` has not used, however much it drew.
        rng = rng.spawn(1)[0]
        answered = {area: answer for area, answer in answers.items() if isinstance(answer, Answer)}
        if not answered:
            return Estimate(tuple(task.options), answers)
        past = reused(_in_history, History.of(task), None if self.of.needs_source else self.of)
        misses, areas = learn(task, _in_record, past), list(answered)
        shares = np.array([answer.shares for answer in answered.values()])
        spreads = scale(shares) ** 2 * contested(task, areas)
        area_variances = misses.area_variances(task, areas)
        separate, shared = area_variances[:, None] * spreads, misses.shared * spreads
        # Draws tie the areas together, so one area needs none.
        draws = (
            _draws(list(answered.values()), separate, shared, rng) if len(answered) > 1 else None
        )
        notes = [*misses.notes(task, shares, area_variances), *notes_on(draws)]
        for i, (area, answer) in enumerate(answered.items()):
            answers[area] = replace(
                answer,
                **_widened(answer, separate[i] + shared[i]),
                draws=None if draws is None else draws[:, i],
                diagnostics={**answer.diagnostics, **misses.diagnostics(area_variances[i])},
                interval="total error",
                notes=(*answer.notes, *notes),
            )
        return Estimate(tuple(task.options), answers)


def _in_record(fact: Fact, earlier: tuple[Fact, ...]) -> Forecast:
    """The published figure: one survey under any weights of its own, or else a moving average."""
    figures = ("moving",) if fact.kind == "average" else ("published", "raw")
    shares, se = first_figure(fact, *figures)
    return forecast_in(fact, shares, se**2)


def _in_history(history: History, of: Estimator | None) -> Sums:
    """How `of` fared. Earlier elections have no population, so published figures may stand in."""
    earlier, rng = list(earlier_tasks(history)), np.random.default_rng(0)
    for answers in [of.answers, _as_published] if of else [_as_published]:
        past: list[Sums] = []
        for task, election in earlier:
            past += _turned_out(task, answers(task, rng), election.result)
        if past:
            break
    return Sums.total(past)


def _as_published(task: Task, rng: Generator) -> Answers:
    """The same figure as `_in_record` takes, for a task."""
    if task.kind != "average":
        return published_or(Ema(), task, rng)
    return Ema().answers(task, rng)


def _turned_out(
    task: Task, answers: Answers, result: Mapping[str, Sequence[float]]
) -> Iterator[Sums]:
    """How these answers fared, if any is of a polled area."""
    polled = task.polls_by_area
    answered = {
        area: answer
        for area, answer in answers.items()
        if isinstance(answer, Answer) and area in polled
    }
    if answered:
        shares = np.array([answer.shares for answer in answered.values()])
        variances = np.array([_se(answer) for answer in answered.values()]) ** 2
        truth = np.array([result[area] for area in answered])
        yield Sums.of(Forecast.of(task, list(answered), shares, variances), truth)


def _widened(answer: Answer, variance: Floats) -> dict[str, Any]:
    """Each side of the interval grows in quadrature, so a skewed one keeps its lean.

    Polls overstate rare things, so toward 0 or 1 it reaches as far as a symmetric interval does.
    """
    shares, margin = answer.shares, Z95 * np.sqrt(variance)
    lower, upper = (shares if end is None else end for end in (answer.lower, answer.upper))
    below, above = np.hypot(shares - lower, margin), np.hypot(upper - shares, margin)
    se = np.sqrt(_se(answer) ** 2 + variance)
    misses = Answer(shares, se=variance**0.5).full_covariance()
    return {
        "lower": shares - np.where(shares < 0.5, np.maximum(below, Z95 * se), below),
        "upper": shares + np.where(shares > 0.5, np.maximum(above, Z95 * se), above),
        "se": se,
        "covariance": answer.stretch**2 * answer.full_covariance() + misses,
        "stretch": 1,
    }


def _draws(answers: list[Answer], separate: Floats, shared: Floats, rng: Generator) -> Floats:
    """The estimator's own draws, or normal ones if it has none, with the misses added."""
    shares = np.array([answer.shares for answer in answers])
    given = [answer.draws for answer in answers if answer.draws is not None]
    count = draws_for(*shares.shape)
    if len(given) == len(answers):
        count = min(count, *map(len, given))
        centres = [draws[:count] for draws in given]
    else:
        centres = list(shares)
        separate = separate + np.array([_se(answer) for answer in answers]) ** 2
    draws = noise(shares, np.sqrt(separate), np.sqrt(shared), count, rng)
    for area, centre in enumerate(centres):
        draws[:, area] += centre
    return as_shares(draws)


def _se(answer: Answer) -> Floats:
    return np.zeros(len(answer.shares)) if answer.se is None else answer.se * answer.stretch
