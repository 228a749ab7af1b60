"""Raking and MUBP on the Wisconsin poll of 2020, with VoteCast's six covariates."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import date
from pathlib import Path

import numpy as np
import pandas as pd
import peers
from effort import Effort
from figures import Figure, agreement, at_least, at_most, duration, memory
from measuring import in_new_process, peak_bytes, timed

import pollbench as pb
from pollbench_benchmarks.elections.us_2020_abc import Us2020Abc
from pollbench_plugins.estimators import Mubp, Raking
from pollbench_plugins.sources import VoteCast

DAY = date(2020, 11, 3)


def raking(effort: Effort, folder: Path) -> Iterator[Figure]:
    task = surveyed_task()
    _write(task.poll.interviews, task.population, folder)
    yield from _rake_beside({"svy": 5, "calibrate": None}, effort, folder)


def raking_million(effort: Effort, folder: Path) -> Iterator[Figure]:
    task = surveyed_task()
    rows = np.random.default_rng(0).integers(len(task.poll.interviews), size=effort.of(1_000_000))
    _write(task.poll.interviews.take(rows), task.population, folder)
    yield from _rake_beside({"svy": 5}, effort, folder, with_memory=True)


def mubp(effort: Effort, folder: Path) -> Iterator[Figure]:
    task, rng = surveyed_task(), np.random.default_rng(0)
    _write(task.poll.interviews, task.population, folder)
    seconds, answer = timed(lambda: _answer(Mubp(), task, rng), effort.budget)
    seconds /= Mubp().draws
    yield duration(f"pollbench, a draw of {Mubp().draws:,}", seconds)
    if theirs := (yield from peers.beside("MCMCprobit", seconds, 4, folder, effort.budget)):
        biserial = answer.diagnostics["biserial"]
        yield agreement("the biserial correlation", biserial, theirs["biserial"], 0.005)
    # From the spread of independent runs. Autocorrelations would miss that two distant draws
    # share a sweep of the probit.
    runs = np.array([_answer(Mubp(), task, rng).draws for _ in range(effort.of(200))])[:, :, 0]
    effective = runs.var() / runs.mean(axis=1).var(ddof=1)
    yield at_least("effective sample, as a part of the draws", effective / Mubp().draws, 0.25, "")


def surveyed_task() -> pb.AreaTask:
    """The 808 respondents with every covariate, and VoteCast's records."""
    (case,) = Us2020Abc().cases()
    whole = case.task.with_covariates(case.covariate_sets["all"])
    request = pb.Request(country="US", date=DAY, areas=["WI"], variables=(), polls=(), history=())
    task = whole.with_population(VoteCast().population(request)).in_area("WI")
    complete = task.poll.interviews.take(task.poll.interviews.complete())
    return replace(task, polls=[task.poll.with_interviews(complete)])


def _write(interviews: pb.Table, population: pb.Population, folder: Path) -> None:
    names = [variable.name for variable in interviews.covariates]
    peers.write(interviews.select(["vote", *names]), folder / "poll.csv")
    shares = [
        (variable.name, level, count / margin["count"].sum())
        for variable, margin in zip(population.variables, population.margins(), strict=True)
        for level, count in zip(margin[variable.name], margin["count"], strict=True)
    ]
    margins = pd.DataFrame(shares, columns=["variable", "level", "share"])
    margins.to_csv(folder / "margins.csv", index=False)


def _rake_beside(
    targets: dict[str, float | None], effort: Effort, folder: Path, with_memory: bool = False
) -> Iterator[Figure]:
    seconds, peak, share, se = in_new_process(_rake, folder, effort.budget)
    yield duration("pollbench", seconds)
    if with_memory:
        yield memory("pollbench, at its peak", peak)
    for peer, target in targets.items():
        if not (theirs := (yield from peers.beside(peer, seconds, target, folder, effort.budget))):
            continue
        if with_memory:
            yield memory(f"{peer}, at its peak", theirs["peak"])
            yield at_most(f"memory against {peer}", peak / theirs["peak"], 0.5)
        # svy is left at its default, which stops when the margins are within 1e-4.
        tolerance = 1e-4 if peer == "svy" else 1e-6
        yield agreement("the share", share, theirs["share"], tolerance)
        yield agreement("its se", se, theirs["se"], tolerance)


def _rake(folder: Path, budget: float) -> tuple[float, int, float, float]:
    """From the files that the peers read: our seconds, peak memory, share and se."""
    task, rng = _read(folder), np.random.default_rng(0)
    # As the peers do, which need complete rows.
    seconds, answer = timed(lambda: _answer(Raking(missing="drop"), task, rng), budget)
    assert answer.se is not None
    return seconds, peak_bytes(), answer.shares[0], answer.se[0]


def _read(folder: Path) -> pb.Task:
    variables, margins = [], []
    for name, rows in pd.read_csv(folder / "margins.csv").groupby("variable", sort=False):
        variables.append(pb.Variable(str(name), tuple(rows["level"])))
        levels = rows["level"].astype(str)
        margins.append(pd.DataFrame({"area": "WI", name: levels, "count": rows["share"]}))
    frame = pd.read_csv(folder / "poll.csv")
    poll = pb.Poll.from_frame(frame, ("0", "1"), variables, area="WI", end=DAY)
    task = pb.Task(date=DAY, areas=["WI"], options=poll.options, polls=[poll])
    return task.with_population(pb.Margins(margins, election=None))


def _answer(estimator: pb.Estimator, task: pb.Task, rng: np.random.Generator) -> pb.Answer:
    answer = estimator.estimate(task, rng).answers["WI"]
    assert isinstance(answer, pb.Answer), answer
    return answer
