"""A task as the CSV files that a program reads."""

import csv
import datetime as dt
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from pollbench.core.errors import NotApplicable
from pollbench.core.moments import Moments
from pollbench.core.poll import Poll
from pollbench.core.population import Records
from pollbench.core.record import as_csv
from pollbench.core.table import Table
from pollbench.core.task import Task


def write_task(folder: Path, task: Task, parameters: Mapping[str, str | None], seed: int) -> None:
    for stem, frame in [("parameters", pd.DataFrame([parameters])), *_task_tables(task, seed)]:
        frame.to_csv(folder / f"{stem}.csv", index=False, quoting=csv.QUOTE_NONNUMERIC)
    (folder / "record.csv").write_text(as_csv(task.record), "utf-8")


def _task_tables(task: Task, seed: int) -> Iterator[tuple[str, pd.DataFrame]]:
    levels = [(v.name, level) for v in task.covariates for level in v.levels or [None]]
    if "" in (*task.areas, *task.options, *(level for _, level in levels)):
        raise NotApplicable("a label is empty, which a CSV file cannot tell from a missing one")
    voters = task._population.voters if task._population else None
    settings = task.date, seed, task.nation, voters, task.kind
    yield "task", _frame("date seed nation voters kind", [settings])
    yield "options", _frame("option", zip(task.options))
    sizes = [(area, task.sizes.get(area), task.seats.get(area)) for area in task.areas]
    yield "areas", _frame("area size seats", sizes)
    absent = [(area, option) for area, missing in task.absent.items() for option in missing]
    yield "absent", _frame("area option", absent)
    yield "covariates", _frame("variable level", levels)
    yield "predictors", _frame("name area value", _flat(task.predictors))
    yield "nesting", _frame("name area value", _flat(task.nesting))
    results = [
        (election.date, area, *pair)
        for election in task.history
        for area, shares in election.result.items()
        for pair in zip(task.options, shares, strict=True)
    ]
    yield "history", _frame("election area option share", results)
    # Without these, the polls of an election with other parties have no result to be set against.
    if own := [
        (election.date, area, *pair)
        for election in task.history
        if election.parties
        for area, shares in election.among(election.parties).result.items()
        for pair in zip(election.parties, shares, strict=True)
    ]:
        yield "parties", _frame("election area party share", own)
    people = [(e.date, *row) for e in task.history for row in _flat(e.electorate)]
    yield "electorate", _frame("election area past_vote count", people)
    yield from _poll_tables(task)
    if task._population:
        yield from _population_tables(task)


def _poll_tables(task: Task) -> Iterator[tuple[str, pd.DataFrame]]:
    polls = [(None, poll) for poll in task.polls]
    earlier = [(election.date, poll) for election in task.history for poll in election.polls]
    rows = []
    for number, (election, poll) in enumerate([*polls, *earlier], 1):
        about = (number, election, poll.area, poll.pollster, poll.start, poll.end)
        sampling = poll.sampling if poll.has_respondents else None
        counts = zip(poll.answers, poll.answer_counts(), strict=True)
        rows += [(*about, answer, count, sampling) for answer, count in counts]
        if poll.has_respondents:
            yield f"interviews-{number}", _interviews(poll)
    yield "polls", _frame("poll election area pollster start end answer count sampling", rows)
    bare = replace(task, history=(), _population=None)
    latest = {area: bare.in_area(area).poll for area in task.areas if area in bare.polls_by_area}
    parts = [_interviews(p).assign(area=area) for area, p in latest.items() if p.has_respondents]
    yield "latest", pd.concat(parts) if parts else _frame("area vote turnout", [])


def _interviews(poll: Poll) -> pd.DataFrame:
    frame = poll.interviews.to_frame().assign(turnout=poll.turnout())
    if "date" in frame:
        frame["date"] = [dt.date.fromordinal(int(day)).isoformat() for day in frame["date"]]
    return frame


def _population_tables(task: Task) -> Iterator[tuple[str, pd.DataFrame]]:
    parts = [task.population]
    if task.nation and task.nation not in task.population.areas:
        with suppress(NotApplicable):
            parts.append(task.population_of(task.nation))
    with suppress(NotApplicable):
        for number, tables in enumerate(zip(*(part.margins() for part in parts), strict=True), 1):
            yield f"margin-{number}", Table.concat(tables).to_frame()
    with suppress(NotApplicable):
        yield "cells", Table.concat([part.cells() for part in parts]).to_frame()
    if isinstance(task.population, Records):
        yield "records", task.population.records().to_frame()
    if isinstance(task.population, Moments):
        terms = [term for variable in task.covariates for term in variable.terms]
        moments = {area: part.in_area(area).moments() for part in parts for area in part.areas}
        rows = [
            (area, terms[i], terms[j], mean[i], value)
            for area, (mean, covariance) in moments.items()
            for (i, j), value in np.ndenumerate(covariance)
        ]
        yield "moments", _frame("area term other mean covariance", rows)


def _frame(columns: str, rows: Iterable[Sequence[object]]) -> pd.DataFrame:
    return pd.DataFrame(list(rows), columns=columns.split())


def _flat(nested: Mapping[str, Mapping[str, object]]) -> list[tuple[str, str, object]]:
    return [
        (outer, inner, value) for outer, values in nested.items() for inner, value in values.items()
    ]
