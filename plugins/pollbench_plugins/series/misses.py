"""How far estimates miss beyond their own standard errors, and how much of that all areas share."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from functools import cache
from importlib.resources import files

import numpy as np
import pandas as pd
from numpy.random import Generator

from pollbench import Answer, Election, Floats, Task, Unanswered

TABLE = files("pollbench_plugins.series") / "total_error.csv"
Answers = Mapping[str, Answer | Unanswered]


@dataclass(frozen=True)
class Misses:
    """A variance τ², the part of it that is shared, and where the figures come from."""

    total: float
    shared: float
    basis: str

    def diagnostics(self) -> dict[str, float | str]:
        return {"tau": self.total**0.5, "tau_shared": self.shared**0.5, "tau_from": self.basis}


@dataclass(frozen=True)
class Errors:
    """One election's estimates, their errors and their se, each shaped (area, option)."""

    shares: Floats
    errors: Floats
    se: Floats

    def at_even(self) -> "Errors":
        """The errors as they would be at a share of 50%, if they scale as sampling errors do."""
        shares = self.shares.clip(0.02, 0.98)
        scale = 2 * np.sqrt(shares * (1 - shares))
        return Errors(self.shares, self.errors / scale, self.se / scale)


def past_errors(history: Sequence[Election], answer: Callable[[Task], Answers]) -> Iterator[Errors]:
    """For each earlier election with polls, how the answers on its day turned out."""
    for election in (election for election in history if election.polls):
        options = election.polls[-1].options
        election = election.among(options)
        polls = [poll for poll in election.polls if poll.options == options]
        polled = {area for poll in polls for area in poll.by_area()}
        if not (areas := [area for area in election.result if area in polled]):
            continue
        before = [earlier for earlier in history if not earlier.result.keys().isdisjoint(areas)]
        task = Task(date=election.date, areas=areas, options=options, polls=polls, history=before)
        if found := {a: given for a, given in answer(task).items() if isinstance(given, Answer)}:
            shares = np.array([given.shares for given in found.values()])
            se = [
                np.zeros(len(options)) if given.se is None else given.se for given in found.values()
            ]
            yield Errors(shares, shares - [election.result[area] for area in found], np.array(se))


def learn(elections: Sequence[Errors]) -> Misses | None:
    """τ² is the mean of e² − se², and its shared part the mean product of two areas' errors."""
    if not elections:
        return None
    excess = np.concatenate([(e.errors**2 - e.se**2).mean(axis=1) for e in elections])
    total = max(float(excess.mean()), 0)
    products = [
        ((e.errors.sum(axis=0) ** 2 - (e.errors**2).sum(axis=0)).mean() / (areas - 1), areas)
        for e in elections
        if (areas := len(e.errors)) > 1
    ]
    shared = np.divide(*np.sum(products, axis=0)) if products else total / 2
    basis = f"{len(elections)} earlier {'elections' if len(elections) > 1 else 'election'}"
    return Misses(total, float(np.clip(shared, 0, total)), basis)


def shipped(day: date) -> Misses:
    """The shipped table's last row before this day or, before its first, an assumed 2 points."""
    rows = [row for row in _table() if row[0] < day]
    if not rows:
        return Misses(0.02**2, 0.02**2 / 2, "assumed, as no earlier election is known")
    dated, tau, shared = rows[-1]
    return Misses(tau**2, shared**2, f"the shipped table of US races, as of {dated}")


@cache
def _table() -> list[tuple[date, float, float]]:
    with TABLE.open() as file:
        rows = pd.read_csv(file)
    days = map(date.fromisoformat, rows["date"])
    return list(zip(days, rows["tau"], rows["tau_shared"], strict=True))


def noise(shares: Floats, separate: Floats, shared: Floats, draws: int, rng: Generator) -> Floats:
    """Errors with these SDs, shaped (draw, area, option). What one option gains, others lose."""
    roots = (
        np.sqrt(shares.clip(1e-6, 1 - 1e-6))
        if shares.shape[1] > 2
        else np.full_like(shares, 0.5**0.5)
    )
    errors = np.zeros((draws, *shares.shape))
    for sd, areas in ((separate, len(shares)), (shared, 1)):
        normals = rng.standard_normal((draws, areas, shares.shape[1]))
        along = np.sum(normals * roots, axis=2, keepdims=True)
        errors += sd * (normals - roots * along) / np.sqrt(1 - roots**2)
    return errors


def as_shares(draws: Floats) -> Floats:
    """Draws that noise may have pushed out of range, clipped and renormalised."""
    kept = draws.clip(min=0)
    kept += kept.sum(axis=-1, keepdims=True) == 0
    return np.asarray(kept / kept.sum(axis=-1, keepdims=True))
