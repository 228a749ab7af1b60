"""The CSV file that a program writes, as an estimate."""

import csv
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from pollbench.core.answer import Answer
from pollbench.core.errors import Unanswered
from pollbench.core.estimate import Estimate
from pollbench.core.table import Floats
from pollbench.core.task import Task

ANSWERS = "estimates.csv"
_COLUMNS = ("area", "option", "estimate", "se", "lower", "upper", "draw", "reason")
_Row = Mapping[str, str]


def read_answers(path: Path, task: Task, said: str) -> Estimate:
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
            answers[area] = Unanswered("failed", f"In {ANSWERS}, {error}{said}")
    return Estimate(tuple(task.options), answers)


def _answer(rows: Sequence[_Row], options: Sequence[str]) -> Answer | Unanswered:
    if reasons := [row["reason"] for row in rows if not _blank(row["reason"])]:
        return Unanswered("skipped", reasons[0])
    draws = defaultdict(list)
    for row in rows:
        draws[None if _blank(row["draw"]) else row["draw"]].append(row)
    for draw in draws.values() or [[]]:
        if sorted(named := [row["option"] for row in draw]) != sorted(options):
            raise ValueError(f"an area needs a reason, or a row for each of {options}, not {named}")
        draw.sort(key=lambda row: options.index(row["option"]))
    spread = [n for n in ("se", "lower", "upper") if not all(_blank(row[n]) for row in rows)]
    if list(draws) == [None]:
        given: dict[str, Any] = {name: _numbers(draws[None], name) for name in spread}
        return Answer(_numbers(draws[None], "estimate"), **given)
    if None in draws or len(draws) < 2 or spread:
        raise ValueError("an area with draws needs two or more, and no other rows or interval")
    return Answer.from_draws(np.array([_numbers(draw, "estimate") for draw in draws.values()]))


def _blank(cell: str) -> bool:
    return cell.strip() in ("", "NA")


def _numbers(rows: Sequence[_Row], column: str) -> Floats:
    cells = [row[column] for row in rows]
    try:
        return np.array(cells, dtype=float)
    except ValueError:
        raise ValueError(f"{column} must hold numbers such as 0.25, not {cells}") from None
