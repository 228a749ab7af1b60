"""The laws that every estimator must keep."""

from dataclasses import replace
from datetime import timedelta
from functools import partial
from typing import TypeVar

import cloudpickle

from pollbench.core.answer import Answer, Answers
from pollbench.core.errors import Unanswered, attempt
from pollbench.core.task import Task
from pollbench.testing import changes
from pollbench.testing.comparison import require_same
from pollbench.testing.estimator_under_test import EstimatorUnderTest, answered, on_sketches
from pollbench.testing.law import NothingToCheck, Violation
from pollbench.testing.sketch import Sketch
from pollbench.testing.snapshot import changed, snapshot

T = TypeVar("T")
# `Answer` itself rejects bad shares and intervals, so two laws look for its error messages.
_REJECTED = _BAD_SHARES, _BAD_INTERVAL = "shares must lie in [0, 1]", "does not hold the shares"


def answers_or_refuses(subject: EstimatorUnderTest, sketch: Sketch) -> None:
    for area, answer in subject.answers(sketch).items():
        if isinstance(answer, Unanswered) and not any(bad in answer.reason for bad in _REJECTED):
            require_reason(answer, f"in {area}")
    answered(subject.answers(sketch))


def require_reason(outcome: Unanswered, where: str) -> None:
    """Raise `Violation` unless this is a refusal that says why."""
    if outcome.status == "failed":
        raise Violation(f"it fails {where}: {outcome.reason}")
    if outcome.reason.strip() in ("", "not applicable"):
        raise Violation(f"it refuses {where} and gives no reason")


def shares_sum_to_one(subject: EstimatorUnderTest, sketch: Sketch) -> None:
    _free_of(_BAD_SHARES, subject.answers(sketch))


def interval_holds_estimate(subject: EstimatorUnderTest, sketch: Sketch) -> None:
    answers = _free_of(_BAD_INTERVAL, subject.answers(sketch))
    if all(answer.lower is None for answer in answers.values()):
        raise NothingToCheck("it gives no interval")


def _free_of(fault: str, answers: Answers) -> dict[str, Answer]:
    for area, answer in answers.items():
        if isinstance(answer, Unanswered) and fault in answer.reason:
            raise Violation(f"in {area}, {answer.reason.removeprefix('ValueError: ')}")
    return answered(answers)


def same_seed(subject: EstimatorUnderTest, sketch: Sketch) -> None:
    if found := _difference(subject.answers(sketch), subject.run(subject.task(sketch))):
        advice = "Take all randomness from `rng`, and keep nothing between calls"
        raise Violation(f"{found} on a second call. {advice}")


def inputs_unchanged(subject: EstimatorUnderTest, sketch: Sketch) -> None:
    task = subject.task(sketch)
    _fill_caches(task)
    before = snapshot(task, "task")
    answers = subject.run(task)
    if path := changed(before, snapshot(task, "task")):
        raise Violation(f"it changes {path}")
    answered(answers)


def _fill_caches(task: Task) -> None:
    """Build the task's cached parts before the snapshot, so that an edit to one is noticed."""
    for polls in task.polls_by_area.values():
        _ = [poll.respondents for poll in polls if poll.has_respondents]
    attempt(lambda: task.population.areas)


def pickles(subject: EstimatorUnderTest, sketch: Sketch) -> None:
    copy = EstimatorUnderTest(pickled(subject.estimator, "it"))
    _require_repeated(subject, sketch, copy.answers(sketch), "after pickling")


def pickled(value: T, what: str) -> T:
    """The value, pickled and unpickled, as a worker would receive it."""
    copy: T | Unanswered = attempt(lambda: cloudpickle.loads(cloudpickle.dumps(value)))
    if isinstance(copy, Unanswered):
        raise Violation(f"{what} cannot be pickled: {copy.reason}")
    return copy


def ignores_later_polls(subject: EstimatorUnderTest, sketch: Sketch) -> None:
    # A task drops later polls itself, so they can get in only through what an estimator remembers.
    answered(subject.answers(sketch))
    task = subject.task(sketch)
    day = task.date + timedelta(7)
    later = [replace(p, end=day) for p in subject.task(sketch.but(seed=sketch.seed + 1)).polls]
    subject.run(replace(task, date=day, polls=[*task.polls, *later]))
    again = subject.run(replace(task, polls=[*subject.task(sketch).polls, *later]))
    _require_repeated(subject, sketch, again, "once it has seen polls from after the task's date")


def _require_repeated(
    subject: EstimatorUnderTest, sketch: Sketch, again: Answers, when: str
) -> None:
    if found := _difference(subject.answers(sketch), again):
        # If any two calls differ, blaming this law would send the author after the wrong bug.
        one, other = (subject.run(subject.task(sketch)) for _ in range(2))
        if list(map(_in_words, one.values())) != list(map(_in_words, other.values())):
            raise NothingToCheck("it cannot be checked until same-seed holds")
        raise Violation(f"{found} {when}")


def _difference(first: Answers, second: Answers) -> str:
    for area, answer in answered(first).items():
        if (was := _in_words(answer)) != (now := _in_words(second[area])):
            return f"in {area} it gives {was}, but {now}"
    return ""


def _in_words(answer: Answer | Unanswered) -> str:
    if isinstance(answer, Unanswered):
        return f"no answer ({answer.reason})"
    parts = {"": answer.shares, " from ": answer.lower, " to ": answer.upper}
    return "".join(f"{word}{v.round(10).tolist()}" for word, v in parts.items() if v is not None)


LAWS = (
    on_sketches("answers-or-refuses", answers_or_refuses),
    on_sketches("shares-sum-to-one", shares_sum_to_one),
    on_sketches("interval-holds-estimate", interval_holds_estimate),
    on_sketches("same-seed", same_seed),
    on_sketches("inputs-unchanged", inputs_unchanged),
    on_sketches("pickles", pickles),
    on_sketches("ignores-later-polls", ignores_later_polls),
    on_sketches("row-order", partial(require_same, change=changes.ROWS)),
    on_sketches("category-order", partial(require_same, change=changes.CATEGORIES)),
    on_sketches("option-order", partial(require_same, change=changes.OPTIONS)),
    on_sketches("labels", partial(require_same, change=changes.LABELS)),
    on_sketches("swap-options", partial(require_same, change=changes.SWAP), options=2),
    on_sketches("weight-scale", partial(require_same, change=changes.WEIGHTS), weights="mild"),
    on_sketches("population-scale", partial(require_same, change=changes.COUNTS)),
)
