"""The weights that estimators made."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from pollbench.core.answer import Answer, Answers, answered_areas
from pollbench.core.poll import Poll
from pollbench.core.table import Variable
from pollbench.core.task import Task
from pollbench.core.weights import Weights
from pollbench.plugin.base import wrapped_in
from pollbench.user_data.line_up import SideBySide

ByArea = Mapping[str, Mapping[str, Weights]]


def weights_for_groups(side: SideBySide, lead: str, usual: str, needed: bool) -> str | None:
    """Whose weights serve groups: those of the lead, or what it wraps, or one named, or `usual`.

    An estimator that has not run is run only if weights are `needed`.
    """
    labels = {estimator.label: label for label, estimator in side.estimators.items()}
    candidates, inner = {lead: side.estimators[lead]}, wrapped_in(side.estimators[lead])
    while inner:
        candidates[labels.get(inner.label, inner.label)] = inner
        inner = wrapped_in(inner)
    within_lead = set(candidates)
    for label in [*candidates, *side.line_up.named, usual]:
        if needed:
            side.run(label, candidates.get(label))
        # Equal weights will do only if they are the lead's.
        unequal = any(answer.weights is not None for answer in side.answered(label).values())
        if (unequal or label in within_lead) and weights_in(side.answers.get(label, {}), side.task):
            return label
    return None


def asked_of_all(task: Task) -> Task:
    """The task with a made-up question that everybody answered, for weights that ignore it."""
    (poll,) = task.polls
    votes = np.arange(len(poll.interviews)) % len(task.options)
    everybody = poll.with_interviews(poll.interviews.assign(Variable("vote", poll.options), votes))
    return replace(task, polls=[everybody], absent={})


def in_every_area(side: SideBySide, made: ByArea, everybody: Task) -> ByArea:
    """The weights that were `made`, with those of any area in which the question was not asked."""
    asked = {area for area, (poll,) in side.task.polls_by_area.items() if poll.n > 1}
    if set(side.task.areas).intersection(everybody.polls_by_area) <= asked:
        return made
    return {
        label: {**weights_in(side.ask(side.estimators[label], everybody), everybody), **by_area}
        for label, by_area in made.items()
    }


def weights_in(answers: Answers, task: Task) -> dict[str, Weights]:
    """The weights behind the answers to a task, in each area that has any."""
    polls = task.polls_by_area
    given = ((area, answer) for area, answer in answered_areas(answers).items() if area in polls)
    made = {area: _weighting_of(answer, polls[area][0]) for area, answer in given}
    return {area: weights for area, weights in made.items() if weights}


def _weighting_of(answer: Answer, poll: Poll) -> Weights | None:
    """What answers for groups under an answer's weights, if it has any for these rows."""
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
