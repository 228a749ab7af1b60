"""Assumes that a poll overstates how far opinion has moved since the last election."""

from dataclasses import replace
from typing import ClassVar

import numpy as np
from numpy.random import Generator
from pydantic import Field

from pollbench import Answer, Estimate, Estimator, Task
from pollbench_plugins.estimators.pollster import published_or
from pollbench_plugins.estimators.unweighted import Unweighted
from pollbench_plugins.series.misses import as_shares
from pollbench_plugins.swing.previous import among_standing, last_election, toward_last


class Shrink(Estimator):
    """The figure of `of`, moved part of the way to the last result: a baseline for forecasts.

    By default `of` is the latest poll under its published weights, or else as it stands. `weight`
    is the part of the way. The default was picked with the leagues' results in hand.
    """

    name = "shrink"
    variants = ("of=raking",)
    claims = ("narrows-with-n",)
    ignorable_at: ClassVar = {"weight": 0}
    of: Estimator | None = None
    weight: float = Field(0.25, ge=0, le=1)

    def enters(self, league: str) -> bool:
        """It forecasts a vote, and needs an `of` only where polls come without weights."""
        if self.of:
            return league == "opt-in" and self.of.enters(league)
        return league != "questions"

    def estimate(self, task: Task, rng: Generator) -> Estimate:
        answers = self.of.answers(task, rng) if self.of else published_or(Unweighted(), task, rng)
        for area, answer in answers.items():
            if isinstance(answer, Answer):
                answers[area] = self._moved(task, area, answer)
        return Estimate(tuple(task.options), answers)

    def _moved(self, task: Task, area: str, answer: Answer) -> Answer:
        """The interval moves with the shares. It keeps its width, since nobody more was asked."""
        election = last_election(task, area)
        (start,) = among_standing(answer.shares[None], task, [area])
        move, notes = start - answer.shares, answer.notes
        if election:
            previous = np.array(election.result[area]) * task.standing([area])[0]
            move += self.weight * toward_last(previous, start)
        else:
            notes = (*notes, "With no last result, it is not moved")
            if area not in task.absent:
                return replace(answer, notes=notes)
        given = {"lower": answer.lower, "upper": answer.upper, "band": answer.band}
        ends = {name: (end + move).clip(0, 1) for name, end in given.items() if end is not None}
        return replace(
            answer,
            shares=answer.shares + move,
            draws=None if answer.draws is None else as_shares(answer.draws + move),
            # No weights give the moved figure.
            weights=None,
            weighting=None,
            notes=notes,
            **ends,
        )
