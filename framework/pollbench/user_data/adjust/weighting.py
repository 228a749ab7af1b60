"""The weights that estimators made."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from pollbench.core.answer import Answer, Answers, answered_areas
from pollbench.core.poll import Poll
from pollbench.core.table import Variable
from pollbench.core.task import Task
from pollbench.core.weights import Weights
from pollbench.plugin.base import wrapped_in
from pollbench.user_data.line_up import LineUp

ByArea = Mapping[str, Mapping[str, Weights]]


def asked_of_all(task: Task) -> Task:
    """The task with a made-up question that everybody answered, for weights that ignore it."""
    (poll,) = task.polls
    votes = np.arange(len(poll.interviews)) % len(task.options)
    everybody = poll.with_interviews(poll.interviews.assign(Variable("vote", poll.options), votes))
    return replace(task, polls=[everybody])


def weights_made(line_up: LineUp, task: Task, everybody: Task) -> ByArea:
    """Each estimator's weights by area, without a wrapper's copy."""
    found = {}
    asked = {area for area, (poll,) in task.polls_by_area.items() if poll.n > 1}

    for label, estimator in line_up.estimators.items():
        inner = wrapped_in(estimator)
        if any(inner is other for other in line_up.estimators.values()):
            continue
        if by_area := weights_in(line_up.answers[label], task):
            if set(task.areas).intersection(everybody.polls_by_area) - asked:
                # An area in which the question was not asked has weights too.
                by_area = weights_in(line_up.ask(estimator, everybody).answers, everybody) | by_area
            found[label] = by_area
    return found


def weights_in(answers: Answers, task: Task) -> dict[str, Weights]:
    """The weights behind the answers to a task, in each area that has any."""
    polls = task.polls_by_area
    given = ((area, answer) for area, answer in answered_areas(answers).items() if area in polls)
    made = {area: _weighting_of(answer, polls[area][0]) for area, answer in given}
    return {area: weights for area, weights in made.items() if weights}


def _weighting_of(answer: Answer, poll: Poll) -> Weights | None:
    """What answers other questions under an answer's weights, if it has any for these rows."""
    made, values, people = answer.weighting, answer.weights, poll.interviews
    if values is not None and np.shape(values) != (len(people),):
        values = None
    # A plugin may have changed the shares or the weights of an answer that it was given.
    if made and len(made.values) == len(people):
        counted, options = np.nan_to_num(made.values * made.voting), len(poll.options)
        votes = np.bincount(people["vote"], counted, options)[:options]
        same = values is None or (np.isnan(values) | (made.values == values)).all()
        if same and np.allclose(votes, answer.shares * votes.sum(), 1e-9):
            return made
    if values is None:
        return None
    return Weights(people, np.asarray(values, float), people.weights("turnout"))


def weights(found: ByArea, task: Task, interviews: pd.DataFrame) -> pd.DataFrame:
    """A column for each estimator, which averages 1 in each area, and one for the whole of many."""
    columns: dict[str, pd.Series] = {}
    places = interviews.groupby("area").indices if "area" in interviews else {}
    for label, by_area in found.items():
        for area, made in by_area.items():
            name = f"{label}_{area}" if area == task.nation else label
            column = columns.setdefault(name, pd.Series(np.nan, interviews.index))
            column.iloc[places.get(area, slice(None))] = made.values / np.nanmean(made.values)
    return pd.DataFrame(columns, interviews.index)
