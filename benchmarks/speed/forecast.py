"""MRP on a simulated job the size of a national forecast: time, memory and accuracy."""

import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from effort import Effort
from figures import Figure, duration, memory
from measuring import in_new_process, peak_bytes
from simulation import Election

from pollbench_plugins.estimators import Mrp

AREAS, INTERVIEWS, DRAWS = 2400, 80_000, 500


def together(effort: Effort, folder: Path) -> Iterator[Figure]:
    yield from in_new_process(_forecast, effort, None)


def apart(effort: Effort, folder: Path) -> Iterator[Figure]:
    yield from in_new_process(_forecast, effort, "region")


def _forecast(effort: Effort, apart: str | None) -> list[Figure]:
    election = Election(effort.of(AREAS), effort.of(INTERVIEWS), nested=True)
    task, truth = election.task(), election.truth
    start = time.process_time()
    estimate = Mrp(draws=DRAWS, apart=apart).estimate(task, np.random.default_rng(1))
    seconds, peak = time.process_time() - start, peak_bytes()
    blue = estimate.to_frame().query("option == 'blue' and area != 'nation'")
    covered = (blue["lower"] <= truth) & (truth <= blue["upper"])
    return [
        duration(f"{len(truth):,} areas, {len(task.population.cells()):,} cells", seconds),
        memory("at its peak", peak),
        Figure("mean error, in points", f"{100 * np.abs(blue['estimate'] - truth).mean():.2f}"),
        Figure("coverage", f"{covered.mean():.1%}"),
    ]
