"""The harness and the command line, around the estimators."""

import shutil
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import median

import commands
import numpy as np
import pandas as pd
import psutil  # type: ignore[import-untyped]
from effort import Effort
from figures import Figure, agreement, at_least, at_most, duration, memory, missing, tenfold
from measuring import in_new_process, peak_bytes, timed

import pollbench as pb
from pollbench_benchmarks.urns.mar import Mar
from pollbench_plugins.estimators import Raking, Unweighted


class Idle(pb.AreaEstimator):
    """An answer that takes no work, so that all of its time is the harness's."""

    name = "idle"
    uses_population = True
    number: int = 0

    def estimate_area(self, task: pb.AreaTask, rng: np.random.Generator) -> pb.Estimate:
        return pb.Estimate.from_answer(_EVEN, task)


class IdleInR(pb.ExternalEstimator):
    """The same in R, so that all of its time is the protocol's."""

    name = "idle-in-r"
    command = ("Rscript", "idle.R")
    stays_running = True
    uses_population = True


_EVEN = pb.Answer(np.array([0.5, 0.5]), se=np.array([0.01, 0.01]))


def replicates(effort: Effort, folder: Path) -> Iterator[Figure]:
    size = effort.of(400)
    small, large = (in_new_process(_urn_run, n, folder / str(n)) for n in (size, 10 * size))
    yield duration(f"urn-mar, unweighted and raking, {size} replicates", small[0])
    yield tenfold(large[0] / small[0])
    yield memory("at its peak", small[1])
    yield at_most("  the memory for ten times as many", large[1] / small[1], 1.1)


def _urn_run(size: int, out: Path) -> tuple[float, int]:
    """The seconds of a warm run, and the memory of this process and its worker."""
    estimators = [Unweighted(), Raking()]
    _run(estimators, 2, None)
    seconds, _ = _run(estimators, size, out)
    workers = psutil.Process().children(recursive=True)
    return seconds, peak_bytes() + sum(worker.memory_info().rss for worker in workers)


def overhead(effort: Effort, folder: Path) -> Iterator[Figure]:
    """What ten more entries add to a run, so that drawing the urn is not counted."""
    size, rng = effort.of(200), np.random.default_rng(0)
    idle = [Idle(number=i) for i in range(11)]
    _run(idle, 2, None)
    few, many = _run(idle[:1], size, folder / "few"), _run(idle, size, folder / "many")
    added = (many[0] - few[0]) / (many[1] - few[1])
    task = _urn_task(rng)
    fit, _ = timed(lambda: Raking().estimate(task, rng), effort.budget)
    yield duration("the harness, for an entry's answer in one area", added)
    yield duration("a raking fit on the same urn", fit)
    yield at_most("the harness against the fit", added / fit, 1)


def overhead_r(effort: Effort, folder: Path) -> Iterator[Figure]:
    """The elapsed time of a task's round trip, to a program in R that only reads and answers."""
    if not shutil.which("Rscript"):
        yield missing("R")
        return
    rng, estimator, calls = np.random.default_rng(0), IdleInR(), effort.of(200)
    task = _urn_task(rng)
    # The first call starts R.
    shares = estimator.estimate(task, rng).to_frame()["estimate"]
    start = time.perf_counter()
    for _ in range(calls):
        estimator.estimate(task, rng)
    milliseconds = 1000 * (time.perf_counter() - start) / calls
    yield at_most("a task of urn-mar, to R and back", milliseconds, 30, " ms")
    yield agreement("the shares that it sent", shares, _EVEN.shares, 0)


def _urn_task(rng: np.random.Generator) -> pb.Task:
    case = Mar().draw(rng)
    return case.task.with_population(next(iter(case.populations.values())))


def workers(effort: Effort, folder: Path) -> Iterator[Figure]:
    size, seconds, estimates = effort.of(2000), [], []
    ours, run = commands.current(), ["run", "urn-mar", "-e", "raking", "-e", "mubp", "--replicates"]
    ours(*run, 2, "--out", folder / "warm-up")
    for jobs in ("1", "2"):
        seconds.append(ours.seconds(*run, size, "--jobs", jobs, "--out", folder / jobs))
        estimates.append(pd.read_csv(folder / jobs / "estimates.csv")["estimate"])
        yield duration(f"urn-mar, raking and mubp, {size:,} replicates, --jobs {jobs}", seconds[-1])
    yield at_least("two workers against one", seconds[0] / seconds[1], 1.9)
    yield agreement("the estimates", estimates[0], estimates[1], 0)


def start_up(effort: Effort, folder: Path) -> Iterator[Figure]:
    ours = commands.current()
    ours("--help")
    seconds = median(ours.seconds("--help") for _ in range(effort.of(7)))
    yield at_most("pollbench --help", seconds, 0.35, " s")


def _run(estimators: Sequence[pb.Estimator], size: int, out: Path | None) -> tuple[float, int]:
    """The seconds that a run takes in every process, and how many answers it gives."""
    start = _family_seconds()
    results = pb.run(
        "urn-mar",
        estimators=estimators,
        replicates=size,
        jobs=1,
        out=out,
        # Its cost is mostly fixed, and would hide the growth of the rest.
        report=False,
        progress=False,
    )
    seconds = _family_seconds() - start
    if results.failures:
        raise RuntimeError(f"the run failed: {results.failures[0]}")
    return seconds, len(results.estimates) // results.estimates["option"].nunique()


def _family_seconds() -> float:
    """The processor time of this process, its finished children and its idle workers."""
    parent = psutil.Process()
    return float(sum(sum(p.cpu_times()[:4]) for p in (parent, *parent.children(recursive=True))))
