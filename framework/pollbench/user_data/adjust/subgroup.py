"""Shares that are of one group of the population, and the answers that can be trusted for one."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np

from pollbench.core.answer import Answer
from pollbench.core.errors import Unanswered
from pollbench.core.poll import Poll
from pollbench.core.task import Task
from pollbench.plugin.base import Estimator, within

# Where this many would have named an option and none did, it is not by chance.
_EXPECTED = 10


@dataclass(frozen=True)
class Subgroup:
    """Those who are in the shares. They are `selected` within the areas, and none is in `empty`."""

    selected: bool
    empty: frozenset[str]

    @classmethod
    def of(cls, task: Task, named: bool, by_area: bool = False) -> Self | None:
        """The group that the user `named`, or that alone was asked. None if it is everybody.

        If it was named `by_area`, it is in no area where it has no respondent.
        """
        (poll,) = task.polls
        unasked = any(_unasked(poll, v.name) for v in task.covariates if v.levels)
        empty = _unasked(poll, "area")
        empty |= set(task.local_areas).difference(task.polls_by_area) if by_area else set()
        return cls(named or unasked, empty) if named or unasked or empty else None

    def safe_answers(
        self, estimator: Estimator, task: Task, answers: Mapping[str, Answer | Unanswered]
    ) -> dict[str, Answer | Unanswered]:
        """The answers, less any that could have fitted the group to everybody's targets."""
        safe, unproven = dict(answers), self.selected and not _reports_groups(estimator)
        for area, answer in answers.items():
            if not isinstance(answer, Answer):
                continue
            if area in self.empty and area not in task.polls_by_area:
                safe[area] = Unanswered("skipped", "none of its interviews is in the shares")
            elif unproven and not _weights_the_rest(answer, task, area):
                reason = "the shares are of one group, which needs weights for the whole sample"
                safe[area] = Unanswered("skipped", reason)
        if task.nation and unproven:
            # It is the sum of the areas, and has no weights of its own.
            sound = all(safe[area] is answers[area] for area in task.local_areas)
            safe[task.nation] = answers[task.nation] if sound else safe[task.nation]
        return safe


def _unasked(poll: Poll, name: str) -> frozenset[str]:
    """The levels of a variable in which many were interviewed, and nobody named an option."""
    table = poll.interviews.select([name, "vote"])
    table, levels = table.take(table.known(name)), table.variables[name].levels
    named = table["vote"] < len(poll.options)
    people, votes = (np.bincount(table[name], w, len(levels)) for w in (None, named))
    lacking = (votes == 0) & (people * poll.n / len(poll.interviews) >= _EXPECTED)
    return frozenset(levels[code] for code in np.flatnonzero(lacking))


def _reports_groups(estimator: Estimator) -> bool:
    return all(e.reports_groups or not e.uses_population for e in within(estimator, Estimator))


def _weights_the_rest(answer: Answer, task: Task, area: str) -> bool:
    if area not in task.polls_by_area or answer.weights is None:
        return False
    votes = task.polls_by_area[area][0].interviews["vote"]
    if np.shape(answer.weights) != votes.shape:
        return False
    rest = np.asarray(answer.weights)[votes >= len(task.options)]
    return not len(rest) or bool((rest > 0).any())
