"""The harness and the command line, around the estimators."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import median

import commands
import numpy as np
import pandas as pd
import psutil  # type: ignore[import-untyped]
from effort import Effort
from figures import Figure, agreement, at_least, at_most, duration, memory, tenfold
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
    case = Mar().draw(rng)
    task = case.task.with_population(next(iter(case.populations.values())))
    fit, _ = timed(lambda: Raking().estimate(task, rng), effort.budget)
    yield duration("the harness, for an entry's answer in one area", added)
    yield duration("a raking fit on the same urn", fit)
    yield at_most("the harness against the fit", added / fit, 1)


def workers(effort: Effort, folder: Path) -> Iterator[Figure]:
    size, seconds, estimates = effort.of(2000), [], []
    ours, run = commands.current(), ["run", "urn-mar", "-e", "raking", "-e", "mubp", "--replicates"]
    ours(*run, 2, "--out", folder / "warm-up")
    for jobs in ("1", "2"):
        seconds.append(ours.seconds(*run, size, "--jobs", jobs, "--out", folder / jobs))
        estimates.append(pd.read_csv(folder / jobs / "estimates.csv")["estimate"])
        yield duration(f"urn-mar, raking and mubp, {size:,} replicates, --jobs {jobs}", seconds[-1])
    yield at_least("two workers against one", seconds[0] / seconds[1], 1.8)
    yield agreement("the estimates", estimates[0], estimates[1], 0)


def leagues(effort: Effort, folder: Path) -> Iterator[Figure]:
    """Only `unweighted` can enter all three. `raking` shows what the populations add."""
    ours, plugin = commands.current(), Path(__file__).with_name("newcomers.py")
    ours("run", "urn-mar", "-e", "raking", "--replicates", 2, "--out", folder / "warm-up")
    league = ["all"] if effort.scale >= 1 else ["surveys", "--no-twins"]
    for old in ("unweighted", "raking"):
        options = ["--plugin", plugin, "-e", f"new-{old}", "--out", folder / old]
        seconds = ours.seconds("run", "--league", *league, *options)
        yield at_most(f"a copy of {old}, with --league {' '.join(league)}", seconds, 60, " s")
        table = pd.read_csv(folder / old / "overall.csv")
        errors = table.set_index(["estimator", "league", "covariates"])["mae"].sort_index()
        yield agreement(
            "its errors and the standings", *errors[f"new-{old}"].align(errors[old], "right"), 1e-5
        )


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
