"""Whole commands in elapsed time, beside the release."""

from collections.abc import Callable, Generator, Iterator, Sequence
from functools import partial
from pathlib import Path
from statistics import median

import commands
import pandas as pd
import peers
from commands import Command
from effort import Effort
from figures import Figure, agreement, at_least, at_most, duration, missing

EXAMPLES = commands.ROOT / "examples" / "archive"
Arguments = Sequence[object]


def adjust_small(effort: Effort, folder: Path) -> Iterator[Figure]:
    files = ["--population", EXAMPLES / "margins.csv", "--recodes", EXAMPLES / "recodes.toml"]
    question = ["--outcome", "vote", "--leave-out", "Undecided"]
    arguments = ["adjust", EXAMPLES / "poll-2024.csv", *question, *files]
    yield from _small_file(arguments, "raking", effort)


def average(effort: Effort, folder: Path) -> Iterator[Figure]:
    arguments = ["average", EXAMPLES / "toplines.csv", "--where", "date>='2024-01-01'"]
    yield from _small_file(arguments, "ema", effort)


def listing(effort: Effort, folder: Path) -> Iterator[Figure]:
    yield from _race(lambda _: ["list"], None, effort, calls=effort.of(7))


def starter(effort: Effort, folder: Path) -> Iterator[Figure]:
    # The warm-up fills the caches of code, and so needs every estimator but little else.
    warm_up = ["urn-mar", "--replicates", 2]
    yield from _whole_run(warm_up if effort.scale < 1 else [], warm_up, 2, effort, folder)


def leagues(effort: Effort, folder: Path) -> Iterator[Figure]:
    """A newcomer's run, in the leagues that the release has too."""
    newcomer = ["--plugin", Path(__file__).with_name("newcomers.py"), "-e", "new-raking"]
    warm_up = ["urn-mar", "--replicates", 2, *newcomer]
    options = ["--league", "surveys", "--league", "small-areas", "--league", "toplines", *newcomer]
    # The release's own number of twins. Ours would be fewer where a case has left `surveys`.
    options += ["--replicates", effort.of(12)]
    if effort.scale < 1:
        options.append("us-2020-abc")
    yield from _whole_run(options, warm_up, 3, effort, folder)


def check_r(effort: Effort, folder: Path) -> Iterator[Figure]:
    """Each side checks its own copy of the example, since the protocol is part of the work."""

    def check(side: Command, options: Arguments) -> Arguments:
        plugin = side.source / "examples" / "r-raking" / "r_raking.py"
        return ["check", "r-raking", "--plugin", plugin, *options]

    if not peers.has_r_package("survey"):
        yield missing("R's survey")
        return
    brief = ["--law", "shares-sum-to-one", "--examples", 2]
    timed = partial(check, options=brief if effort.scale < 1 else [])
    seconds = yield from _race(timed, None, effort, partial(check, options=brief))
    yield at_most("check r-raking", seconds[commands.current()], 45, " s")


def _whole_run(
    options: Arguments, warm_up: Arguments, target: float, effort: Effort, folder: Path
) -> Iterator[Figure]:
    """Race a `run`, and check that we did no less of the work and got the same answers."""

    def run(side: Command, name: str, options: Arguments) -> Arguments:
        # A new folder each time, since a run reuses the work that its folder holds.
        return ["run", "--out", folder / name / side.home.name, *options]

    timed = partial(run, name="timed", options=options)
    sides = yield from _race(timed, target, effort, partial(run, name="warm-up", options=warm_up))
    if len(sides) < 2:
        return
    outs = [folder / "timed" / side.home.name for side in sides]
    tables = [pd.read_csv(out / "estimates.csv", low_memory=False) for out in outs]
    twins = [pd.read_csv(out / "twins.csv") for out in outs]
    for what, rows, column in (("cases", tables, "case"), ("twin replicates", twins, "replicate")):
        ours, theirs = (table.groupby("benchmark")[column].nunique() for table in rows)
        if len(theirs):
            fewest = (ours.reindex(theirs.index, fill_value=0) / theirs).min()
            yield at_least(f"{what} against the release's, at the fewest", fewest, 1)
    entry = ["benchmark", "estimator", "source", "covariates"]
    entries = [len(table.query("status == 'ok'").drop_duplicates(entry)) for table in tables]
    yield at_least("entries against the release's", entries[0] / entries[1], None)
    exact = "status == 'ok' and estimator in ('unweighted', 'raking', 'new-raking')"
    # In the release it has no base weights.
    exact += " and benchmark != 'us-anes'"
    keys = [*entry, "case", "area", "option"]
    ours, theirs = (table.query(exact).set_index(keys)["estimate"] for table in tables)
    yield agreement(f"{len(theirs):,} estimates", *ours.align(theirs, "right"), 1e-6)


def _race(
    arguments: Callable[[Command], Arguments],
    target: float | None,
    effort: Effort,
    warm_up: Callable[[Command], Arguments] | None = None,
    calls: int = 1,
) -> Generator[Figure, None, dict[Command, float]]:
    """Yield the median times of calls made in turn, and return them: ours, then any release's."""
    release = commands.earlier(effort.release)
    sides = [side for side in (commands.current(), release) if side]
    for side in sides:
        side(*(warm_up or arguments)(side))
    turns = [[side.seconds(*arguments(side)) for side in sides] for _ in range(calls)]
    seconds = [median(times) for times in zip(*turns, strict=True)]
    yield from map(duration, (side.name for side in sides), seconds)
    if release:
        yield at_least(f"speed against {release.name}", seconds[1] / seconds[0], target)
    else:
        yield missing(effort.release)
    return dict(zip(sides, seconds, strict=True))


def _small_file(arguments: Arguments, estimator: str, effort: Effort) -> Iterator[Figure]:
    sides = yield from _race(lambda _: arguments, 1.5, effort, calls=effort.of(7))
    if len(sides) == 2:
        ours, theirs = (side.estimates(arguments, estimator) for side in sides)
        yield agreement(f"{estimator}'s shares", *ours.align(theirs), 1e-6)
