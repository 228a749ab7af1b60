"""MRP on a simulated job the size of a national forecast: time, memory and accuracy.

uv run python benchmarks/speed/forecast.py [--apart] [--scale FRACTION]
"""

import argparse
import resource
import sys
import time
from datetime import date

import numpy as np
from numpy.random import Generator
from scipy.special import expit
from threadpoolctl import threadpool_limits

import pollbench as pb
from pollbench_plugins.estimators import Mrp

DAY = date(2020, 11, 2)
LEVELS = {"sex": 2, "age": 7, "education": 5, "race": 4, "past_vote": 3}
ANSWERS = ("blue", "red", "other", pb.NOT_VOTING)
AREAS, INTERVIEWS, DRAWS = 2400, 80_000, 500


def variable(name: str, size: int) -> pb.Variable:
    return pb.Variable(name, tuple(f"{name}-{level:04}" for level in range(size)))


def simulate(scale: float, rng: Generator) -> tuple[pb.Task, pb.Floats]:
    """A task of areas in strata in states in regions, and blue's true share in each area."""
    size = round(AREAS * scale)
    area, *codes = np.indices((size, *LEVELS.values())).reshape(len(LEVELS) + 1, -1)
    wider = {"stratum": 10, "state": 48, "region": 400}
    places = {name: np.arange(size) // members for name, members in wider.items()}
    lean, counts = rng.normal(size=size), rng.gamma(1, size=len(area))

    def chances(intercept: float) -> pb.Floats:
        local = intercept + 0.3 * lean + rng.normal(0, 0.15, size)
        local += sum(rng.normal(0, 0.15, size)[place] for place in places.values())
        return np.asarray(expit(local[area] + sum(rng.normal(0, 0.4, 7)[own] for own in codes)))

    votes, other, blue = chances(0.7), chances(-3), chances(0)
    major = counts * votes * (1 - other)
    truth = np.bincount(area, major * blue) / np.bincount(area, major)

    areas = variable("area", size)
    columns = dict(zip(map(variable, LEVELS, LEVELS.values()), codes, strict=True))
    cells = pb.Table({areas: area, **columns})
    odds = counts * np.exp(0.25 * cells["education"])
    asked = rng.choice(len(area), round(INTERVIEWS * scale), p=odds / odds.sum())
    said = [rng.random(len(asked)) < own[asked] for own in (1 - votes, other, 1 - blue)]
    interviews = cells.take(asked).assign(pb.Variable("vote", ANSWERS), np.select(said, [3, 2, 1]))
    task = pb.Task(
        date=DAY,
        areas=[*areas.levels, "nation"],
        nation="nation",
        options=ANSWERS[:2],
        polls=[pb.Poll.from_table(interviews, area="nation", end=DAY, outside=ANSWERS[2:])],
        predictors={"lean": dict(zip(areas.levels, lean, strict=True))},
        nesting={n: dict(zip(areas.levels, map(str, p), strict=True)) for n, p in places.items()},
        sizes=dict.fromkeys(areas.levels, 1),
    )
    frame = pb.Cells(cells.assign(pb.Variable("count"), counts), election=None)
    return task.with_population(frame), truth


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--apart", action="store_true", help="fit the regions apart")
    parser.add_argument("--scale", type=float, default=1, help="of the areas and interviews")
    arguments = parser.parse_args()
    task, truth = simulate(arguments.scale, np.random.default_rng(0))
    model = Mrp(draws=DRAWS, apart="region" if arguments.apart else None)
    start, processor = time.perf_counter(), time.process_time()
    with threadpool_limits(1):
        estimate = model.estimate(task, np.random.default_rng(1))
    seconds, processor = time.perf_counter() - start, time.process_time() - processor
    # Linux counts kilobytes, and macOS bytes.
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    peak *= 1 if sys.platform == "darwin" else 1024
    blue = estimate.to_frame().query("option == 'blue' and area != 'nation'")
    print(
        f"{model.label}: {len(task.polls[0].interviews):,} interviews, {len(truth):,} areas, "
        f"{len(task.population.cells()):,} cells\n"
        f"{seconds:.0f} s ({processor:.0f} s of processor time), {peak / 1e9:.2f} GB at the peak\n"
        f"error {100 * np.abs(blue['estimate'] - truth).mean():.2f} points, "
        f"coverage {np.mean((blue['lower'] <= truth) & (truth <= blue['upper'])):.1%}"
    )


if __name__ == "__main__":
    main()
