"""A task as the CSV files that a program reads.

Each distinct value is formatted once, since pandas would take longer than a quick program does.
"""

import datetime as dt
import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np

from pollbench.core.errors import NotApplicable
from pollbench.core.moments import Moments
from pollbench.core.poll import Poll
from pollbench.core.population import Records
from pollbench.core.record import as_csv
from pollbench.core.table import Floats, Ints, Table
from pollbench.core.task import Task

# A file's cells by heading, as they are written.
_Columns = dict[str, list[str]]
_MISSING = '""'


def write_task(folder: Path, task: Task, parameters: Mapping[str, str | None], seed: int) -> None:
    settings = {name: [_cell(value)] for name, value in parameters.items()}
    for stem, columns in [("parameters", settings), *_task_tables(task, seed)]:
        rows = [map(_cell, columns), *zip(*columns.values(), strict=True)]
        (folder / f"{stem}.csv").write_text(
            "\n".join(map(",".join, rows)) + "\n", "utf-8", newline=""
        )
    (folder / "record.csv").write_text(as_csv(task.record), "utf-8")


def _task_tables(task: Task, seed: int) -> Iterator[tuple[str, _Columns]]:
    levels = [(v.name, level) for v in task.covariates for level in v.levels or [None]]
    if "" in (*task.areas, *task.options, *(level for _, level in levels)):
        raise NotApplicable("a label is empty, which a CSV file cannot tell from a missing one")
    voters = task._population.voters if task._population else None
    settings = task.date, seed, task.nation, voters, task.kind
    yield "task", _of_rows("date seed nation voters kind", [settings])
    yield "options", _of_rows("option", zip(task.options))
    sizes = [(area, task.sizes.get(area), task.seats.get(area)) for area in task.areas]
    yield "areas", _of_rows("area size seats", sizes)
    absent = [(area, option) for area, missing in task.absent.items() for option in missing]
    yield "absent", _of_rows("area option", absent)
    yield "covariates", _of_rows("variable level", levels)
    yield "predictors", _of_rows("name area value", _flat(task.predictors))
    yield "nesting", _of_rows("name area value", _flat(task.nesting))
    results = [
        (election.date, area, *pair)
        for election in task.history
        for area, shares in election.result.items()
        for pair in zip(task.options, shares, strict=True)
    ]
    yield "history", _of_rows("election area option share", results)
    # Without these, the polls of an election with other parties have no result to be set against.
    if other_parties := [
        (election.date, area, *pair)
        for election in task.history
        if election.parties
        for area, shares in election.among(election.parties).result.items()
        for pair in zip(election.parties, shares, strict=True)
    ]:
        yield "parties", _of_rows("election area party share", other_parties)
    people = [(e.date, *row) for e in task.history for row in _flat(e.electorate)]
    yield "electorate", _of_rows("election area past_vote count", people)
    yield from _poll_tables(task)
    if task._population:
        yield from _population_tables(task)


def _poll_tables(task: Task) -> Iterator[tuple[str, _Columns]]:
    polls = [(None, poll) for poll in task.polls]
    earlier = [(election.date, poll) for election in task.history for poll in election.polls]
    rows = []
    # An area's latest poll is often one of these, and is formatted only once.
    written: dict[int, _Columns] = {}
    for number, (election, poll) in enumerate([*polls, *earlier], 1):
        about = (number, election, poll.area, poll.pollster, poll.start, poll.end)
        sampling = poll.sampling if poll.has_respondents else None
        counts = zip(poll.answers, poll.answer_counts(), strict=True)
        rows += [(*about, answer, count, sampling) for answer, count in counts]
        if poll.has_respondents:
            written[id(poll)] = _interviews(poll)
            yield f"interviews-{number}", written[id(poll)]
    yield "polls", _of_rows("poll election area pollster start end answer count sampling", rows)
    bare = replace(task, history=(), _population=None)
    latest = {area: bare.in_area(area).poll for area in task.areas if area in bare.polls_by_area}
    parts = [
        (written.get(id(poll)) or _interviews(poll))
        | {"area": [_cell(area)] * len(poll.interviews)}
        for area, poll in latest.items()
        if poll.has_respondents
    ]
    yield "latest", _stacked(parts) if parts else _of_rows("area vote turnout", [])


def _interviews(poll: Poll) -> _Columns:
    columns = _of_table(poll.interviews) | {"turnout": _numbers(poll.turnout())}
    if "date" in columns:
        days, places = np.unique(poll.interviews["date"], return_inverse=True)
        columns["date"] = _coded([dt.date.fromordinal(int(day)) for day in days], places)
    return columns


def _population_tables(task: Task) -> Iterator[tuple[str, _Columns]]:
    parts = [task.population]
    if task.nation and task.nation not in task.population.areas:
        with suppress(NotApplicable):
            parts.append(task.population_of(task.nation))
    with suppress(NotApplicable):
        for number, tables in enumerate(zip(*(part.margins() for part in parts), strict=True), 1):
            yield f"margin-{number}", _of_table(Table.concat(tables))
    with suppress(NotApplicable):
        yield "cells", _of_table(Table.concat([part.cells() for part in parts]))
    if isinstance(task.population, Records):
        yield "records", _of_table(task.population.records())
    if isinstance(task.population, Moments):
        terms = [term for variable in task.covariates for term in variable.terms]
        moments = {area: part.in_area(area).moments() for part in parts for area in part.areas}
        rows = [
            (area, terms[i], terms[j], mean[i], value)
            for area, (mean, covariance) in moments.items()
            for (i, j), value in np.ndenumerate(covariance)
        ]
        yield "moments", _of_rows("area term other mean covariance", rows)


def _of_rows(headings: str, rows: Iterable[Sequence[object]]) -> _Columns:
    columns: _Columns = {heading: [] for heading in headings.split()}
    for row in rows:
        for column, cell in zip(columns.values(), row, strict=True):
            column.append(_cell(cell))
    return columns


def _of_table(table: Table) -> _Columns:
    # The code of a missing level is -1.
    return {
        name: _coded([*v.levels, None], table[name]) if v.levels else _numbers(table[name])
        for name, v in table.variables.items()
    }


def _numbers(values: Floats) -> list[str]:
    distinct, places = np.unique(values, return_inverse=True)
    cells = np.array(list(map(repr, distinct.tolist())), object)
    cells[np.isnan(distinct)] = _MISSING
    return list(cells[places].tolist())


def _coded(values: Sequence[object], codes: Ints) -> list[str]:
    cells: list[str] = np.array([_cell(value) for value in values], object)[codes].tolist()
    return cells


def _cell(value: object) -> str:
    """Anything but a number or a logical value is quoted."""
    if isinstance(value, float | int | np.number | np.bool_):
        return _MISSING if math.isnan(value) else str(value)
    return _MISSING if value is None else '"' + str(value).replace('"', '""') + '"'


def _stacked(parts: Sequence[_Columns]) -> _Columns:
    """The rows of one poll after another. A column that one of them lacks is empty there."""
    columns: _Columns = {name: [] for part in parts for name in part}
    for part in parts:
        for name, column in columns.items():
            column += part.get(name, [_MISSING] * len(part["area"]))
    return columns


def _flat(nested: Mapping[str, Mapping[str, object]]) -> list[tuple[str, str, object]]:
    return [
        (outer, inner, value) for outer, values in nested.items() for inner, value in values.items()
    ]
