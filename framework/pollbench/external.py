"""An estimator that is a program in any language, which reads and writes CSV files."""

import csv
import datetime as dt
import os
import shutil
import signal
import subprocess
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from numpy.random import Generator
from pydantic import PositiveFloat

from pollbench.errors import InputError, NotApplicable, Unanswered
from pollbench.estimate import Answer, Estimate
from pollbench.plugin import Estimator, typed
from pollbench.poll import Poll
from pollbench.population import Moments, Records
from pollbench.table import Floats, Table
from pollbench.task import Task

_ANSWERS = "estimates.csv"
_COLUMNS = ("area", "option", "estimate", "se", "lower", "upper", "draw", "reason")
_TAIL_BYTES = 600
# In any other locale, R writes é as <U+00E9>.
_LOCALE = "en_US.UTF-8" if sys.platform == "darwin" else "C.UTF-8"
_Row = Mapping[str, str]


class ExternalEstimator(Estimator):
    """Runs `command` once for each task, in a private folder that holds the task as files.

    A word of `command` that names a file beside the plugin's own stands for that file.
    `depends_on` names any other files there that the program reads. `time_limit` is in seconds.
    """

    command: ClassVar[Sequence[str | Path]] = ()
    depends_on: ClassVar[Sequence[str | Path]] = ()
    _home: ClassVar[Path] = Path()
    time_limit: PositiveFloat = 600

    @classmethod
    def __pydantic_init_subclass__(cls, **kwargs: Any) -> None:
        for name in ("command", "depends_on"):
            if not isinstance(getattr(cls, name), tuple | list):
                raise InputError(f"{cls.__name__}'s `{name}` must be a tuple, a word an item")
        if "command" in vars(cls):
            # Settled here, since a worker has neither a notebook's `__main__` nor its folder.
            file = getattr(sys.modules.get(cls.__module__), "__file__", None)
            cls._home = Path(file).resolve().parent if file else Path.cwd()

    @property
    def program_files(self) -> tuple[Path, ...]:
        """The files of `command` and `depends_on`. When one changes, so may the estimates."""
        named = (self._beside(word) for word in self.command)
        return (*filter(None, named), *(self._home / name for name in self.depends_on))

    def _beside(self, word: str | Path) -> Path | None:
        # A word may be a whole script, which is too long for a file's name.
        with suppress(OSError):
            return self._home / word if (self._home / word).is_file() else None
        return None

    def estimate(self, task: Task, rng: Generator) -> Estimate:
        if not self.command:
            raise TypeError(f"{type(self).__name__} needs a `command`")
        program, *arguments = (str(self._beside(word) or word) for word in self.command)
        if not (found := shutil.which(program)):
            raise NotApplicable(f"the program {self.command[0]} is missing, or is not executable")
        parameters = {name: v if isinstance(v, str | None) else typed(v) for name, v in self}
        # R's seeds are signed 32-bit integers.
        tables = _task_tables(task, int(rng.integers(2**31 - 1)))
        with TemporaryDirectory(prefix="pollbench-", ignore_cleanup_errors=True) as name:
            folder = Path(name)
            for stem, frame in [("parameters", pd.DataFrame([parameters])), *tables]:
                frame.to_csv(folder / f"{stem}.csv", index=False, quoting=csv.QUOTE_NONNUMERIC)
            command = [str(Path(found).absolute()), *arguments]
            problem, tail = _run(command, folder, self.time_limit, self._home)
            said = f". Its standard error ends: {tail}" if tail else ""
            try:
                if not problem:
                    return _read(folder / _ANSWERS, task, said)
            except FileNotFoundError:
                problem = f"wrote no {_ANSWERS}"
            except (ValueError, csv.Error) as error:
                problem = f"wrote a malformed {_ANSWERS}: {error}"
        failure = Unanswered("failed", f"{Path(program).name} {problem}{said}")
        return Estimate(tuple(task.options), dict.fromkeys(task.areas, failure))


def _run(command: Sequence[str], folder: Path, limit: float, home: Path) -> tuple[str, str]:
    """What went wrong, if anything, and the end of the program's standard error."""
    settings = {"LC_ALL": _LOCALE, "TMPDIR": str(folder), "POLLBENCH_PLUGIN_DIR": str(home)}
    # A file and not a pipe, which a child that outlives the program would hold open.
    with TemporaryFile() as errors:
        process = subprocess.Popen(
            command,
            cwd=folder,
            env=os.environ | settings,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=errors,
            start_new_session=True,
        )
        try:
            status = process.wait(limit)
            how = f"exited with status {status}" if status > 0 else f"died of signal {-status}"
            problem = how if status else ""
        except subprocess.TimeoutExpired:
            problem = f"was stopped at its time_limit of {limit:g} s"
        finally:
            if sys.platform == "win32":
                subprocess.run(
                    ["taskkill", "/F", "/T", "/PID", str(process.pid)], capture_output=True
                )
            else:
                with suppress(ProcessLookupError, PermissionError):
                    os.killpg(process.pid, signal.SIGKILL)
            process.wait()
        errors.seek(max(errors.seek(0, os.SEEK_END) - _TAIL_BYTES, 0))
        return problem, " ".join(errors.read().decode(errors="replace").split())


def _task_tables(task: Task, seed: int) -> Iterator[tuple[str, pd.DataFrame]]:
    levels = [(v.name, level) for v in task.covariates for level in v.levels or [None]]
    if "" in (*task.areas, *task.options, *(level for _, level in levels)):
        raise NotApplicable("a label is empty, which a CSV file cannot tell from a missing one")
    voters = task._population.voters if task._population else None
    yield "task", _frame("date seed nation voters", [(task.date, seed, task.nation, voters)])
    yield "options", _frame("option", zip(task.options))
    sizes = [(area, task.sizes.get(area), task.seats.get(area)) for area in task.areas]
    yield "areas", _frame("area size seats", sizes)
    yield "absent", _frame("area option", [(a, o) for a, own in task.absent.items() for o in own])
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
        rows += [(*about, *pair) for pair in zip(poll.answers, poll.answer_counts(), strict=True)]
        if poll.has_respondents:
            yield f"interviews-{number}", _interviews(poll)
    yield "polls", _frame("poll election area pollster start end answer count", rows)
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
    return [(outer, inner, value) for outer, own in nested.items() for inner, value in own.items()]


def _read(path: Path, task: Task, said: str) -> Estimate:
    """The program's answers. A fault in one area's rows costs only that area."""
    with path.open(encoding="utf-8-sig", newline="") as file:
        header, *lines = [r for r in csv.reader(file, strict=True) if "".join(r).strip()] or [[]]
    header = [name.strip().lower() for name in header]
    # R's `write.csv` puts row names under an empty heading.
    named = [name for name in header if name]
    if len(set(named) & set(_COLUMNS)) < len(named) or not {"estimate", "reason"} & set(named):
        raise ValueError(f"its columns must be among {', '.join(_COLUMNS)}, not {header}")
    by_area = defaultdict(list)
    for cells in lines:
        if len(cells) != len(header):
            raise ValueError(f"the row {cells} does not fit the columns {header}")
        row = dict.fromkeys(_COLUMNS, "") | dict(zip(header, cells, strict=True))
        if row["area"] not in task.areas and (row["area"] or _blank(row["reason"])):
            raise ValueError(f"the task has no area {row['area']!r}")
        by_area[row["area"]].append(row)
    answers: dict[str, Answer | Unanswered] = {}
    for area in task.areas:
        try:
            answers[area] = _answer(by_area[area] or by_area[""], task.options)
        except ValueError as error:
            answers[area] = Unanswered("failed", f"In {_ANSWERS}, {error}{said}")
    return Estimate(tuple(task.options), answers)


def _answer(rows: Sequence[_Row], options: Sequence[str]) -> Answer | Unanswered:
    if reasons := [row["reason"] for row in rows if not _blank(row["reason"])]:
        return Unanswered("skipped", reasons[0])
    draws = defaultdict(list)
    for row in rows:
        draws[None if _blank(row["draw"]) else row["draw"]].append(row)
    for own in draws.values() or [[]]:
        if sorted(found := [row["option"] for row in own]) != sorted(options):
            raise ValueError(f"an area needs a reason, or a row for each of {options}, not {found}")
        own.sort(key=lambda row: options.index(row["option"]))
    spread = [n for n in ("se", "lower", "upper") if not all(_blank(row[n]) for row in rows)]
    if list(draws) == [None]:
        given: dict[str, Any] = {name: _numbers(draws[None], name) for name in spread}
        return Answer(_numbers(draws[None], "estimate"), **given)
    if None in draws or len(draws) < 2 or spread:
        raise ValueError("an area with draws needs two or more, and no other rows or interval")
    return Answer.from_draws(np.array([_numbers(own, "estimate") for own in draws.values()]))


def _blank(cell: str) -> bool:
    return cell.strip() in ("", "NA")


def _numbers(rows: Sequence[_Row], column: str) -> Floats:
    cells = [row[column] for row in rows]
    try:
        return np.array(cells, dtype=float)
    except ValueError:
        raise ValueError(f"{column} must hold numbers such as 0.25, not {cells}") from None
