"""A benchmark's elections as they stood some days before the vote."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import date, timedelta

from pollbench.core.case import Case
from pollbench.core.poll import Poll


def cases_before(cases: Sequence[Case], days: int) -> Iterator[Case]:
    """Each election's last cases, with only what was known by then, if any area had a poll."""
    last: dict[date, date] = {}
    for case in cases:
        last[case.election] = max(case.task.date, last.get(case.election, date.min))
    for case in cases:
        day = case.election - timedelta(days)
        if case.task.date == last[case.election] >= day:
            polls = [part for poll in case.task.polls if (part := _until(poll, day))]
            task = replace(case.task, date=day, polls=polls)
            if not task.polls_by_area.keys().isdisjoint(task.areas):
                yield replace(case, name=f"{case.name} -{days}d", task=task)


def with_history_of(usual: Sequence[Case], cases: Sequence[Case]) -> list[Case]:
    """The `cases` with the history of the `usual` ones, so that only the polls differ by date."""
    known = {(case.election, *case.task.areas): case.task.history for case in usual}
    found = []
    for case in cases:
        history = known.get((case.election, *case.task.areas), case.task.history)
        found.append(replace(case, task=replace(case.task, history=history)))
    return found


def _until(poll: Poll, day: date) -> Poll | None:
    """The poll if it had ended, or else any of its interviews that are dated by then."""
    if poll.end <= day:
        return poll
    if not (poll.has_respondents and "date" in poll.interviews):
        return None
    part = poll.with_interviews(poll.interviews.take(poll.interviews["date"] <= day.toordinal()))
    if not part.n:
        return None
    return replace(part, end=date.fromordinal(int(part.interviews["date"].max())))
