"""MRP on the CBS polls of 1988, beside glmmTMB's point estimate and PyMC's posterior."""

from collections.abc import Generator, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import peers
from effort import Effort
from figures import Figure, agreement, duration
from measuring import timed

import pollbench as pb
from pollbench_benchmarks.elections.us_1988_cbs import Us1988Cbs
from pollbench_plugins.estimators import Mrp
from pollbench_plugins.sources import census88

# As many draws as PyMC's four chains keep.
MODEL = Mrp(formula="sex*race+prev+(1|age)+(1|education)+(1|age:education)+(1|area)", draws=4000)


def beside_glmmtmb(effort: Effort, folder: Path) -> Iterator[Figure]:
    ours, theirs = yield from _time_beside("glmmTMB", 10, effort, folder)
    if theirs:
        # A point estimate leaves out the priors and the uncertainty of the groups' SDs.
        yield agreement("a state's share", ours["estimate"], theirs["means"], 0.02)


def beside_pymc(effort: Effort, folder: Path) -> Iterator[Figure]:
    ours, theirs = yield from _time_beside("pymc", None, effort, folder)
    if theirs:
        yield duration("its compilation, which is not counted", theirs["compilation"])
        yield agreement("a state's mean", ours["estimate"], theirs["means"], 0.006)
        yield agreement("a state's SD, as a fraction", ours["se"] / theirs["sds"], 1, 0.1)


def _time_beside(
    peer: str, target: float | None, effort: Effort, folder: Path
) -> Generator[Figure, None, tuple[pd.DataFrame, dict[str, Any] | None]]:
    """Yield the times, and then return our row for each state and the peer's answer."""
    task = cbs_task()
    states = pb.Variable("area", task.local_areas)
    for name, table in (("poll", task.polls[0].respondents), ("frame", task.population.cells())):
        codes = table.lookup("area", {state: i for i, state in enumerate(states.levels)}, -1)
        prev = table.lookup("area", task.predictors["prev"], np.nan)
        table = table.select(column for column in table.variables if column != "weight")
        table = table.assign(states, codes).assign(pb.Variable("prev"), prev)
        peers.write(table, folder / f"{name}.csv")

    seconds, estimate = timed(lambda: MODEL.estimate(task, np.random.default_rng(0)), effort.budget)
    yield duration(f"pollbench, {MODEL.draws:,} draws", seconds)
    theirs = yield from peers.beside(peer, seconds, target, folder, effort.budget)
    bush = estimate.to_frame().query("option == 'Bush'").set_index("area")
    return bush.loc[list(states.levels)], theirs


def cbs_task() -> pb.Task:
    (case,) = Us1988Cbs().cases()
    return case.task.with_population(pb.Cells(census88.cells(), election=None))
