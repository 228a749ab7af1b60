"""Past vote in an archive: each poll's recalled parties, set against the election before it."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import date
from typing import cast

from pollbench.core.election import PAST_VOTE
from pollbench.core.errors import Unanswered
from pollbench.core.log import warn
from pollbench.core.poll import Poll
from pollbench.core.population import Population
from pollbench.core.table import Variable
from pollbench.core.task import Task
from pollbench.user_data.archive.files import ArchiveFiles
from pollbench.user_data.last_result import with_past_vote
from pollbench.user_data.tables.previous import comparable_votes


def parties_in(polls: Sequence[Poll]) -> tuple[str, ...]:
    """The levels of past vote in any of the polls."""
    tables = (p.interviews for p in polls if p.has_respondents and PAST_VOTE in p.interviews)
    return tuple(sorted({level for t in tables for level in t.variables[PAST_VOTE].levels}))


def alike(polls: Sequence[Poll]) -> list[Poll]:
    """One case's polls with the same levels of past vote or, unless all asked it, without it."""
    tables = {poll: poll.interviews for poll in polls if poll.has_respondents}
    if all(PAST_VOTE in table for table in tables.values()):
        tables = {p: t.recode(Variable(PAST_VOTE, parties_in(polls))) for p, t in tables.items()}
    else:
        tables = {p: t.select(n for n in t.variables if n != PAST_VOTE) for p, t in tables.items()}
    return [poll.with_interviews(tables[poll]) if poll in tables else poll for poll in polls]


def electorate(archive: ArchiveFiles, day: date) -> Mapping[str, Mapping[str, float]]:
    """The votes in each area at one of the archive's elections."""
    rows = archive.results[archive.results["election"] == day]
    votes = comparable_votes("", rows, archive.votes.loc[rows.index], list(rows["area"]), {})
    return cast(dict[str, dict[str, float]], votes.to_dict("index"))


def with_targets(
    archive: ArchiveFiles, task: Task, populations: Mapping[str, Population]
) -> tuple[Task, dict[str, Population]]:
    """The task with only the parties that its polls recall, and the populations with past vote."""
    if not (recalled := parties_in(task.polls)):
        return task, dict(populations)
    history = [
        replace(
            election,
            electorate={
                area: {party: votes[party] for party in recalled if party in votes}
                for area, votes in election.electorate.items()
            },
        )
        for election in task.history
    ]
    task, found = replace(task, history=history), dict(populations)
    for name, population in populations.items():
        if isinstance(added := with_past_vote(population, task, archive.registry), Unanswered):
            warn(f"{archive.path}: {name} has no past vote on {task.date}: {added.reason}")
        else:
            found[name] = added
    return task, found
