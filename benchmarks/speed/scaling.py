"""What ten times the respondents, areas or frame cells cost each estimator."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from effort import Effort
from figures import Figure, duration, tenfold
from measuring import timed
from simulation import Election

import pollbench as pb
from pollbench_plugins.estimators import Mrp, Mubp, Raking

FEW_CELLS = {"sex": 2, "age": 3, "education": 3}


def respondents(effort: Effort, folder: Path) -> Iterator[Figure]:
    people = max(effort.of(100_000), 1000)
    tasks = [Election(2, times * people).task() for times in (1, 10)]
    yield from _grow(tasks, f"{people:,} respondents", effort)


def areas(effort: Effort, folder: Path) -> Iterator[Figure]:
    # MUBP runs a sampler in every area, so 2,000 would take minutes.
    for size, estimators in ((effort.of(200), [Raking(), Mrp()]), (effort.of(10), [Mubp()])):
        tasks = [Election(times * size, times * size * 200, FEW_CELLS).task() for times in (1, 10)]
        yield from _grow(tasks, f"{size} areas of 200 respondents", effort, estimators)


def cells(effort: Effort, folder: Path) -> Iterator[Figure]:
    size = effort.of(50)
    few = {"sex": 2, "age": 7, "education": 5, "race": 4}
    tasks = [
        Election(size, size * 200, few | more).task() for more in ({}, {"income": 5, "tenure": 2})
    ]
    # The others reduce a frame to margins or moments.
    yield from _grow(tasks, f"{len(tasks[0].population.cells()):,} cells", effort, [Mrp()])


def _grow(
    tasks: Sequence[pb.Task],
    size: str,
    effort: Effort,
    estimators: Sequence[pb.Estimator] = (Raking(), Mubp(), Mrp()),
) -> Iterator[Figure]:
    for estimator in estimators:
        small, large = (_seconds(estimator, task, effort) for task in tasks)
        yield duration(f"{estimator.label}, {size}", small)
        yield tenfold(large / small)


def _seconds(estimator: pb.Estimator, task: pb.Task, effort: Effort) -> float:
    # A fresh task each time, since a task keeps its polls once they are split by area.
    rng = np.random.default_rng(0)
    seconds, estimate = timed(lambda: estimator.estimate(replace(task), rng), effort.budget / 3)
    # A refusal is quick, and would pass for speed.
    if refused := [a for a in estimate.answers.values() if isinstance(a, pb.Unanswered)]:
        raise RuntimeError(f"{estimator.label} left an area unanswered: {refused[0].reason}")
    return seconds
