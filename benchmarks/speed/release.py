"""Whole commands in elapsed time, beside the release where it can finish them."""

from collections.abc import Callable, Generator, Iterator, Sequence
from functools import partial
from io import StringIO
from pathlib import Path
from statistics import median

import commands
import pandas as pd
import simulation
from commands import Command
from effort import Effort
from figures import Figure, agreement, at_least, at_most, duration, missing

EXAMPLES = commands.ROOT / "examples" / "archive"
Arguments = Sequence[object]


def adjust_seats(effort: Effort, folder: Path) -> Iterator[Figure]:
    warm_up, people = _small_adjustment(folder), effort.of(20_000)
    arguments = simulation.seats(effort.of(650), people).write(folder)
    if sides := (yield from _race(lambda _: arguments, 8, effort, lambda _: warm_up)):
        ours, theirs = (_estimates(side, arguments, "mrp") for side in sides)
        # Each side has its own 2,000 draws, and this is the worst of 4,557 shares.
        yield agreement("mrp's shares", *ours.align(theirs), 0.015)


def adjust_large(effort: Effort, folder: Path) -> Iterator[Figure]:
    ours, election = commands.current(), simulation.large(*map(effort.of, (50, 200_000, 10**6)))
    arguments = election.write(folder)
    ours(*_small_adjustment(folder))
    seconds, peak = ours.seconds_and_peak(*arguments)
    yield at_most(
        f"{election.people:,} respondents, {len(election.cells):,} cells", seconds, 60, " s"
    )
    yield at_most("at the peak of all its processes", peak / 1e9, 3, " GB")
    shares = _estimates(ours, arguments, "mrp").unstack().drop("all")
    blue = shares["blue"] / (shares["blue"] + shares["red"])
    # Four standard errors, where under half of an area's respondents name one of the two.
    tolerance = round(3 * (election.size / election.people) ** 0.5, 3)
    yield agreement("mrp's two-party shares and the truth", blue, election.truth, tolerance)


def adjust_small(effort: Effort, folder: Path) -> Iterator[Figure]:
    files = ["--population", EXAMPLES / "margins.csv", "--recodes", EXAMPLES / "bands.toml"]
    # Complete rows, since the release drops the others and this code keeps them.
    poll = pd.read_csv(EXAMPLES / "poll-2024.csv").query("education != 'Refused'")
    poll.to_csv(folder / "poll.csv", index=False)
    question = ["--outcome", "vote", "--leave-out", "Undecided"]
    yield from _small_file(["adjust", folder / "poll.csv", *question, *files], "raking", effort)


def average(effort: Effort, folder: Path) -> Iterator[Figure]:
    arguments = ["average", EXAMPLES / "toplines.csv", "--where", "date>='2024-01-01'"]
    yield from _small_file(arguments, "ema", effort)


def listing(effort: Effort, folder: Path) -> Iterator[Figure]:
    yield from _race(lambda _: ["list"], 2, effort, calls=effort.of(7))


def starter(effort: Effort, folder: Path) -> Iterator[Figure]:
    def run(side: Command, name: str, options: Arguments) -> Arguments:
        # A new folder each time, since a run reuses the work that its folder holds.
        return ["run", "--out", folder / name / side.home.name, *options]

    brief = ["--replicates", 2]
    timed = partial(run, name="timed", options=brief if effort.scale < 1 else [])
    sides = yield from _race(timed, 2, effort, partial(run, name="warm-up", options=brief))
    if not sides:
        return
    outs = [folder / "timed" / side.home.name for side in sides]
    tables = [pd.read_csv(out / "estimates.csv", low_memory=False) for out in outs]
    twins = [pd.read_csv(out / "twins.csv") for out in outs]
    for what, rows, column in (("cases", tables, "case"), ("twin replicates", twins, "replicate")):
        ours, theirs = (table.groupby("benchmark")[column].nunique() for table in rows)
        fewest = (ours.reindex(theirs.index, fill_value=0) / theirs).min()
        yield at_least(f"{what} against the release's, at the fewest", fewest, 1)
    keys = ["benchmark", "case", "area", "option", "estimator", "source", "covariates"]
    # No average, since the release counts some of the toplines' fieldwork twice.
    real = "not urn and status == 'ok' and estimator in ('unweighted', 'raking')"
    # Nor the source that a sampler imputes.
    real += " and source != 'acs-voters'"
    ours, theirs = (table.query(real).set_index(keys)["estimate"] for table in tables)
    yield agreement("unweighted and raking", *ours.align(theirs, "right"), 1e-6)


def _race(
    arguments: Callable[[Command], Arguments],
    target: float,
    effort: Effort,
    warm_up: Callable[[Command], Arguments] | None = None,
    calls: int = 1,
) -> Generator[Figure, None, list[Command]]:
    """Yield the median times of calls made in turn. Return both sides, or none."""
    release = commands.earlier(effort.release)
    sides = [side for side in (commands.current(), release) if side]
    for side in sides:
        side(*(warm_up or arguments)(side))
    turns = [[side.seconds(*arguments(side)) for side in sides] for _ in range(calls)]
    seconds = [median(times) for times in zip(*turns, strict=True)]
    yield from map(duration, (side.name for side in sides), seconds)
    if not release:
        yield missing(effort.release)
        return []
    yield at_least(f"speed against {release.name}", seconds[1] / seconds[0], target)
    return sides


def _small_file(arguments: Arguments, estimator: str, effort: Effort) -> Iterator[Figure]:
    if sides := (yield from _race(lambda _: arguments, 1.5, effort, calls=effort.of(7))):
        ours, theirs = (_estimates(side, arguments, estimator) for side in sides)
        yield agreement(f"{estimator}'s shares", *ours.align(theirs), 1e-6)


def _small_adjustment(folder: Path) -> Arguments:
    """Other data on which every estimator runs, to fill the caches of code and no others."""
    (folder / "warm-up").mkdir()
    return simulation.seats(2, 400).write(folder / "warm-up")


def _estimates(side: Command, arguments: Arguments, estimator: str) -> pd.Series:
    """From a call of its own, so that the timed one prints what a user sees."""
    rows = pd.read_csv(StringIO(side(*arguments, "-e", estimator, "--format", "csv")))
    return rows[rows["estimator"] == estimator].set_index(["area", "option"])["estimate"]
