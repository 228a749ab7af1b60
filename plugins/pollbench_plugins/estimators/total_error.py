"""Assumes that the polls will miss by as much as at earlier elections, in either direction."""

from dataclasses import replace
from functools import partial

import numpy as np
from numpy.random import Generator

from pollbench import Z95, Answer, Estimate, Estimator, Floats, Task
from pollbench_plugins.estimators.ema import Ema
from pollbench_plugins.series.misses import Misses, as_shares, learn, noise, past_errors, shipped
from pollbench_plugins.swing.previous import contested

_DRAWS = 2000
# With fewer, small misses may be luck, so they cannot bring τ below the shipped table's.
_ENOUGH_ELECTIONS = 3


class TotalError(Estimator):
    """The estimator `of`, with its intervals widened by the error seen at earlier elections."""

    name = "total-error"
    variants = ("of=raking", "of=last-result", "of=uniform-swing", "of=proportional-swing")
    claims = ("narrows-with-n", "doubts-unanimous-poll")
    wraps = "of"
    adds_total_error = True
    of: Estimator = Ema()

    def estimate(self, task: Task, rng: Generator) -> Estimate:
        answers = self.of.answers(task, rng)
        found = {area: answer for area, answer in answers.items() if isinstance(answer, Answer)}
        if not found:
            return Estimate(tuple(task.options), answers)
        misses = self._misses(task, rng)
        open_options = contested(task, list(found))
        # Draws tie the areas together, so one area needs none.
        draws = _draws(list(found.values()), misses, open_options, rng) if len(found) > 1 else None
        for i, (area, answer) in enumerate(found.items()):
            answers[area] = replace(
                _widened(answer, misses.total * open_options[i]),
                draws=None if draws is None else draws[:, i],
                diagnostics={**answer.diagnostics, **misses.diagnostics()},
                interval="total error",
            )
        return Estimate(tuple(task.options), answers)

    def _misses(self, task: Task, rng: Generator) -> Misses:
        table = shipped(task.date)
        # Earlier elections come with no population, so the plain average may have to stand in.
        for estimator in [Ema()] if self.of.needs_source else [self.of, Ema()]:
            answers = partial(estimator.answers, rng=rng)
            past = list(past_errors(task.history, answers))
            if learnt := learn(past):
                lucky = len(past) < _ENOUGH_ELECTIONS and learnt.total < table.total
                return table if lucky else learnt
        return table


def _widened(answer: Answer, variance: Floats) -> Answer:
    """Each side of the interval grows in quadrature, so a skewed one keeps its lean."""
    shares, margin = answer.shares, Z95 * np.sqrt(variance)
    lower, upper = (shares if end is None else end for end in (answer.lower, answer.upper))
    return replace(
        answer,
        lower=shares - np.hypot(shares - lower, margin),
        upper=shares + np.hypot(upper - shares, margin),
        se=np.sqrt(_se(answer) ** 2 + variance),
    )


def _draws(answers: list[Answer], misses: Misses, open_options: Floats, rng: Generator) -> Floats:
    """The estimator's own draws, or normal ones if it has none, with the misses added."""
    shares = np.array([answer.shares for answer in answers])
    separate = (misses.total - misses.shared) * open_options
    given = [answer.draws for answer in answers if answer.draws is not None]
    if len(given) == len(answers):
        count = min(_DRAWS, *map(len, given))
        centres = np.stack([draws[:count] for draws in given], axis=1)
    else:
        count, centres = _DRAWS, shares
        separate += np.array([_se(answer) for answer in answers]) ** 2
    shared = np.sqrt(misses.shared * open_options)
    return as_shares(centres + noise(shares, np.sqrt(separate), shared, count, rng))


def _se(answer: Answer) -> Floats:
    return np.zeros(len(answer.shares)) if answer.se is None else answer.se
