"""How far estimates miss beyond their own standard errors, and which way, by earlier elections."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from pollbench import Election, Floats, Task
from pollbench_plugins.series.sums import PULLS, SURVEY, Sums, evidence_kind

# With nothing to go on: the SDs of the shared miss and of an area's own, worth one election.
_ASSUMED = 0.02
# Beside a task's own history, the shipped record counts as this many elections.
_RECORD_WORTH = 4
# The prior SD of a pull's weight, and how far one place's may be from that of all places.
_WEIGHT_SD, _PLACE_SD = 0.5, 0.15
_LEAST = 0.005


@dataclass(frozen=True)
class Misses:
    """Variances at a share of 50%: of the miss that all areas `shared`, and of each one's own.

    `weights` are those of the pulls, with their `covariance`. `basis` says where it all comes from.
    """

    shared: float
    separate: float
    weights: Floats
    covariance: Floats
    basis: str

    def own(self, task: Task, areas: list[str]) -> Floats:
        """Each area's own variance. The nation has none, nor has an area that is the whole task."""
        local = [len(task.local_areas) > 1 and area != task.nation for area in areas]
        return np.where(local, self.separate, 0.0)

    def diagnostics(self, own: float) -> dict[str, float | str]:
        tau = (self.shared + own) ** 0.5
        return {"tau": tau, "tau_shared": self.shared**0.5, "tau_from": self.basis}

    def in_words(self, own: Floats) -> str:
        """What they add to an interval, for the notes of areas with these `own` variances."""
        added = f"{100 * self.shared**0.5:.1f} points"
        if own.any():
            added += f" ({100 * (self.shared + self.separate) ** 0.5:.1f} in an area)"
        return (
            f"Total error adds an SD of {added} at a share of 50%, and less at others, for the "
            f"misses that no adjustment removes. Basis: {self.basis}"
        )


class History(NamedTuple):
    """All that a task's earlier misses depend on, which its replicates share."""

    elections: Sequence[Election]
    kind: str
    nation: str | None

    @classmethod
    def of(cls, task: Task) -> "History":
        return cls(task.history, evidence_kind(task.polls), task.nation)


def earlier_tasks(history: History) -> Iterator[tuple[Task, Election]]:
    """The task on the day of each earlier election that had this kind of evidence, oldest first.

    With each comes that election, whose result is in the options of its own polls.
    """
    kind = history.kind
    for election in history.elections:
        polls = list(election.polls)
        if kind == SURVEY:
            polls = [poll for poll in polls if poll.has_respondents][-1:]
        if not polls or evidence_kind(polls) != kind:
            continue
        options = polls[-1].options
        election, polls = election.among(options), [p for p in polls if p.options == options]
        polled = {area for poll in polls for area in poll.by_area()}
        if areas := [area for area in election.result if area in polled]:
            before = [e for e in history.elections if not e.result.keys().isdisjoint(areas)]
            nation = history.nation if history.nation in areas else None
            past = Task(
                date=election.date,
                areas=areas,
                options=options,
                polls=polls,
                nation=nation,
                history=before,
            )
            yield past, election


def learn(task: Task, record: Sums, history: Sums, pulls: Floats | None = None) -> Misses:
    """What the sums of the task's `record` show, updated by those of its own `history`.

    Only the `pulls` that this task has get a weight, so the others' part falls to them.
    """
    used = np.zeros(len(PULLS), bool) if pulls is None else np.abs(pulls).max(axis=1) > 1e-12
    assumed = _ASSUMED**2
    weights, _, excess = _regress(record, np.zeros(len(PULLS)), _WEIGHT_SD * used, assumed)
    shared = (excess + assumed) / (record.elections + 1)
    separate = (record.separate + assumed) / (record.area_elections + 1)
    weights, covariance, excess = _regress(history, weights, _PLACE_SD * used, shared)
    shared = (excess + _RECORD_WORTH * shared) / (history.elections + _RECORD_WORTH)
    separate = (history.separate + _RECORD_WORTH * separate) / (
        history.area_elections + _RECORD_WORTH
    )
    shared, separate = (max(variance, _LEAST**2) for variance in (shared, separate))
    basis = _basis(evidence_kind(task.polls), record, history)
    return Misses(shared, separate, weights, covariance, basis)


def _regress(sums: Sums, centre: Floats, sds: Floats, noise: float) -> tuple[Floats, Floats, float]:
    """The weights by ridge regression, their covariance, and the sum of excess squared misses."""
    squares, cross, gram = sums.products[0, 0], sums.products[0, 1:], sums.products[1:, 1:]
    noise = (squares + noise) / (sums.elections + 1)
    inner = np.linalg.inv(np.eye(len(sds)) + sds * gram * sds[:, None] / noise)
    covariance = sds * inner * sds[:, None]
    weights = centre + covariance @ (cross - gram @ centre) / noise
    residual = squares - 2 * weights @ cross + weights @ gram @ weights
    # Fitted weights flatter the elections that they were fitted on.
    fitted = np.trace(covariance @ gram) / noise
    residual *= sums.elections / max(sums.elections - fitted, 0.5)
    return weights, covariance, float(residual - sums.sampling)


def _basis(kind: str, record: Sums, history: Sums) -> str:
    what = "single surveys" if kind == SURVEY else "poll averages"
    parts = []
    if count := round(history.elections):
        parts.append(f"{count} earlier {'elections' if count > 1 else 'election'}")
    if count := round(record.elections):
        parts.append(
            f"the shipped record of {what} at {count} {'elections' if count > 1 else 'election'}"
        )
    return ", and ".join(parts) or "assumed, as no earlier election is known"


def noise(shares: Floats, separate: Floats, shared: Floats, draws: int, rng: Generator) -> Floats:
    """Errors with these SDs, shaped (draw, area, option). What one option gains, others lose."""
    roots = (
        np.sqrt(shares.clip(1e-6, 1 - 1e-6))
        if shares.shape[1] > 2
        else np.full_like(shares, 0.5**0.5)
    )
    # Held option by option, since NumPy is slow along an axis as short as the options.
    roots, errors = roots.T[..., None], np.zeros((*shares.T.shape, draws))
    for sd, areas in ((separate, len(shares)), (shared, 1)):
        normals = rng.standard_normal((len(roots), areas, draws))
        along = np.einsum("oad,oad->ad", *np.broadcast_arrays(normals, roots))
        scales = sd.T[..., None] / np.sqrt(1 - roots**2)
        # An option at a time, since with many areas each copy of the draws is large.
        for option, root in enumerate(roots):
            errors[option] += (normals[option] - root * along) * scales[option]
    return errors.T


def as_shares(draws: Floats) -> Floats:
    """Draws that noise may have pushed out of range, clipped and renormalised."""
    kept: Floats = draws.clip(min=0)
    kept += kept.sum(axis=-1, keepdims=True) == 0
    kept /= kept.sum(axis=-1, keepdims=True)
    return kept
