"""What estimators that start from the last election share."""

import numpy as np
from numpy.typing import NDArray

from pollbench import Election, Floats, NotApplicable, Poll, Sampling, Task, Unanswered

NO_RESULT = Unanswered("skipped", "the area has no previous result")


def last_election(task: Task, area: str) -> Election | None:
    """The latest election with a result in the area."""
    return next((e for e in reversed(task.history) if area in e.result), None)


def toward_last(previous: Floats, shares: Floats) -> Floats:
    """The whole way from one area's shares to its last result, among the options that stood then.

    A new party keeps its share, since its 0 says nothing of its future.
    """
    stood = previous > 0
    if not stood.any():
        return np.zeros(len(shares))
    return np.where(stood, previous / previous.sum() * shares[stood].sum() - shares, 0)


def previous_shares(task: Task) -> dict[str, Floats]:
    """The latest result of each area that has one, for a method that compares areas."""
    if len(task.areas) < 2:
        raise NotApplicable("needs several areas, and the task has one")
    elections = ((area, last_election(task, area)) for area in task.areas)
    previous = {area: np.array(e.result[area]) for area, e in elections if e}
    if not previous:
        raise NotApplicable("no area has a previous result")
    return previous


def latest_polls(task: Task) -> dict[str, Poll]:
    """Each area's `AreaTask.poll`, if anybody with a base weight named an option in it."""
    latest = {area: Poll.latest(polls) for area, polls in task.polls_by_area.items()}
    return {a: poll for a, poll in latest.items() if base_counts(poll)[: len(poll.options)].any()}


def base_counts(poll: Poll) -> Floats:
    """How many gave each answer, under any base weights, which are scaled to Kish's n."""
    if not poll.has_respondents or "base_weight" not in poll.interviews:
        return poll.answer_counts()
    weights = Sampling.scaled_to_kish(poll.interviews["base_weight"])
    return np.asarray(np.bincount(poll.interviews["vote"], weights, len(poll.answers)), float)


def among_standing(shares: Floats, task: Task, areas: list[str]) -> Floats:
    """Rows of shares, clipped at zero and renormalised over the options that stand."""
    return renormalised(shares, task.standing(areas))


def renormalised(shares: Floats, standing: NDArray[np.bool_]) -> Floats:
    """The same, given which options stand: in each row, or in all alike."""
    kept = shares.clip(min=0) * standing
    # Where no option that stands has a vote left, nothing tells them apart.
    kept = np.where(kept.any(axis=1, keepdims=True), kept, standing)
    return np.asarray(kept / kept.sum(axis=1, keepdims=True))


def contested(task: Task, areas: list[str]) -> Floats:
    """1 where an option stands against another, and 0 where its share is certain."""
    standing = task.standing(areas)
    return np.asarray(standing & (standing.sum(axis=1, keepdims=True) > 1), dtype=float)
