"""The time and memory of commands on inputs near the limits."""

from collections.abc import Iterator
from pathlib import Path

import commands
import numpy as np
import pandas as pd
import simulation
from effort import Effort
from figures import Figure, agreement, at_most, duration, tenfold

PARTIES = simulation.SEVEN[:5]
SHARES = (0.35, 0.3, 0.2, 0.1, 0.05)


def adjust_seats(effort: Effort, folder: Path) -> Iterator[Figure]:
    ours, election = commands.current(), simulation.seats(effort.of(650), effort.of(20_000))
    ours(*_small_adjustment(folder))
    seconds = ours.seconds(*election.write(folder))
    yield duration(f"{election.people:,} respondents in {election.size} areas", seconds)


def adjust_large(effort: Effort, folder: Path) -> Iterator[Figure]:
    ours, election = commands.current(), simulation.large(*map(effort.of, (50, 200_000, 10**6)))
    arguments = election.write(folder)
    ours(*_small_adjustment(folder))
    seconds, peak = ours.seconds_and_peak(*arguments)
    yield at_most(
        f"{election.people:,} respondents, {len(election.cells):,} cells", seconds, 60, " s"
    )
    yield at_most("at the peak of all its processes", peak / 1e9, 3, " GB")
    shares = ours.estimates(arguments, "mrp").unstack().drop("all")
    blue = shares["blue"] / (shares["blue"] + shares["red"])
    # Four standard errors, where under half of an area's respondents name one of the two.
    tolerance = round(3 * (election.size / election.people) ** 0.5, 3)
    yield agreement("mrp's two-party shares and the truth", blue, election.truth, tolerance)


def groups(effort: Effort, folder: Path) -> Iterator[Figure]:
    adjust = [*_grouped_poll(effort, folder), "--by", "town", "--by", "job"]
    jobs: dict[str, list[object]] = {
        "three margins": ["--population", folder / "few.csv"],
        "its own weights, as CSV": ["--published-weight", "own", "--format", "csv"],
        "three margins and clusters": ["--population", folder / "few.csv", "--cluster", "psu"],
        "margins for the groups too": ["--population", folder / "all.csv"],
    }
    for name, options in jobs.items():
        yield from _measured(f"by town and by job, {name}", 1, *adjust, *options)


def crossed(effort: Effort, folder: Path) -> Iterator[Figure]:
    adjust = [*_grouped_poll(effort, folder), "--area", "town", "--by", "job"]
    options = ["--published-weight", "own", "--format", "csv"]
    yield from _measured("by job in each town, its own weights, as CSV", 1, *adjust, *options)


def seats(effort: Effort, folder: Path) -> Iterator[Figure]:
    # At 20,000 areas this frame is just within the limit on rows.
    size, levels = effort.of(20_000), {"sex": 2, "age": 4, "education": 4, "tenure": 3}
    election = simulation.Election(size, 10 * size, levels, PARTIES)
    votes = np.random.default_rng(0).multinomial(100, SHARES, size)
    previous = pd.DataFrame(votes, columns=PARTIES).assign(area=election.areas.levels)
    previous.to_csv(folder / "previous.csv", index=False)
    adjust = ["--vote" if word == "--outcome" else word for word in election.write(folder)]
    options = ["--previous", folder / "previous.csv", "--seats", "plurality"]
    yield from _measured(f"{size:,} areas, {len(election.cells):,} cells", 4, *adjust, *options)


def pollsters(effort: Effort, folder: Path) -> Iterator[Figure]:
    count, size, rng = effort.of(10_000), effort.of(300), np.random.default_rng(0)
    polls = pd.DataFrame(rng.multinomial(1000, SHARES, count) / 10, columns=PARTIES)
    polls["n"] = rng.integers(800, 2000, count)
    polls["date"] = np.datetime64(simulation.DAY) - rng.integers(360, size=count)
    ours, seconds = commands.current(), []
    ours("average", commands.ROOT / "examples" / "archive" / "toplines.csv")
    for houses in (size, 10 * size):
        polls["pollster"] = [f"House {house}" for house in rng.integers(houses, size=count)]
        polls.to_csv(folder / "polls.csv", index=False)
        seconds.append(ours.seconds("average", folder / "polls.csv"))
        yield duration(f"{count:,} toplines from {houses:,} pollsters", seconds[-1])
    yield tenfold(seconds[1] / seconds[0])


def _small_adjustment(folder: Path) -> list[str]:
    """Other data on which every estimator runs, to fill the caches of code and no others."""
    (folder / "warm-up").mkdir()
    return simulation.seats(2, 400).write(folder / "warm-up")


def _grouped_poll(effort: Effort, folder: Path) -> list[object]:
    """Write a poll and two files of margins, and return the start of the command."""
    people, size, rng = effort.of(500_000), effort.of(1000), np.random.default_rng(0)
    levels = {"sex": 2, "age": 6, "education": 3, "town": size, "job": size}
    poll = pd.DataFrame({name: rng.integers(n, size=people) for name, n in levels.items()})
    poll = "level-" + poll.astype(str)
    poll["vote"] = rng.choice(PARTIES, people, p=SHARES)
    poll["own"] = rng.gamma(4, size=people).round(3)
    poll["psu"] = rng.integers(people // 20, size=people)
    poll.to_csv(folder / "poll.csv", index=False)
    margins = pd.DataFrame(
        [(name, f"level-{level}", 1 / n) for name, n in levels.items() for level in range(n)],
        columns=["variable", "level", "share"],
    )
    margins.to_csv(folder / "all.csv", index=False)
    margins.query("variable not in ('town', 'job')").to_csv(folder / "few.csv", index=False)
    return ["adjust", folder / "poll.csv", "--vote", "vote"]


def _measured(what: str, gigabytes: float, *arguments: object) -> Iterator[Figure]:
    seconds, peak = commands.current().seconds_and_peak(*arguments)
    yield duration(what, seconds)
    yield at_most("  at its peak", peak / 1e9, gigabytes, " GB")
