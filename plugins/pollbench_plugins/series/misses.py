"""How far estimates miss beyond their own standard errors, and which way, by earlier elections."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from pollbench import Election, Floats, Kind, Poll, Task
from pollbench_plugins.series.priors import PRIORS, Prior, kind_learnt
from pollbench_plugins.series.record import Reading, record_sums
from pollbench_plugins.series.sums import PULLS, Sums

# Beside a task's own history, the shipped record counts as this many elections.
_RECORD_WORTH = 4
# The prior SD of a pull's weight, and how far one place's may be from that of all places.
_WEIGHT_SD, _PLACE_SD = 0.5, 0.15
_LEAST = 0.005
# The league of questions has next to no truth under this.
_LEAST_TESTED = 0.1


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

    def area_variances(self, task: Task, areas: list[str]) -> Floats:
        """Each area's own variance. The nation has none, nor has an area that is the whole task."""
        local = [len(task.local_areas) > 1 and area != task.nation for area in areas]
        return np.where(local, self.separate, 0.0)

    def diagnostics(self, area_variance: float) -> dict[str, float | str]:
        tau = (self.shared + area_variance) ** 0.5
        return {"tau": tau, "tau_shared": self.shared**0.5, "tau_from": self.basis}

    def notes(self, task: Task, shares: Floats, area_variances: Floats) -> list[str]:
        """What they add to the intervals of these `shares`, given their `area_variances`."""
        added = f"{100 * self.shared**0.5:.1f} points"
        if area_variances.any():
            added += f" ({100 * (self.shared + self.separate) ** 0.5:.1f} in an area)"
        notes = [
            f"Total error adds an SD of {added} at a share of 50%, and less at others, for the "
            f"misses that no adjustment removes. Basis: {self.basis}"
        ]
        if task.kind == "probability-question":
            notes.append(
                "There is no evidence on a probability sample's other questions, so total error "
                "is that of its votes"
            )
        if not task.is_vote and (shares < _LEAST_TESTED).any():
            notes.append(f"Total error is untested on shares under {_LEAST_TESTED:.0%}")
        return notes


class History(NamedTuple):
    """All that a task's earlier misses depend on, which its replicates share."""

    elections: Sequence[Election]
    kind: Kind
    nation: str | None

    @classmethod
    def of(cls, task: Task) -> "History":
        return cls(task.history, task.kind, task.nation)


def earlier_tasks(history: History) -> Iterator[tuple[Task, Election]]:
    """The task on the day of each earlier election that had this kind of evidence, oldest first.

    With each comes that election, whose result is in the options of its own polls.
    """
    for election in history.elections:
        polls = _of_kind(election, history.kind)
        if not polls:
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


def _of_kind(election: Election, kind: Kind) -> list[Poll]:
    """The polls of an election that are evidence of this kind. All of them are of its vote."""
    surveys = [poll for poll in election.polls if poll.has_respondents]
    if kind == "average":
        one_each = len({poll.area for poll in surveys}) == len(election.polls)
        return [] if one_each else list(election.polls)
    latest = {poll.area: poll for poll in surveys if f"{poll.sampling}-vote" == kind}
    return list(latest.values())


def learn(task: Task, read: Reading, history: Sums, pulls: Floats | None = None) -> Misses:
    """The prior of the task's kind, updated by its record, and then by its own `history`.

    `read` makes a forecast of each fact. Only the `pulls` that this task has get a weight, so the
    others' part falls to them.
    """
    used = np.zeros(len(PULLS), bool) if pulls is None else np.abs(pulls).max(axis=1) > 1e-12
    kind = kind_learnt(task)
    prior, record = PRIORS[kind], record_sums(task, kind, read)
    weights, excess = _from_record(task, kind, read, used)
    shared = _updated(prior.shared**2, prior.worth, excess, record.elections)
    separate = _updated(prior.separate**2, prior.worth, record.separate, record.area_elections)
    weights, covariance, excess = _regress(history, weights, _PLACE_SD * used, shared)
    shared = _updated(shared, _RECORD_WORTH, excess, history.elections)
    separate = _updated(separate, _RECORD_WORTH, history.separate, history.area_elections)
    shared, separate = (max(variance, _LEAST**2) for variance in (shared, separate))
    return Misses(shared, separate, weights, covariance, _basis(prior, record, history))


def _from_record(
    task: Task, kind: Kind, read: Reading, used: NDArray[np.bool_]
) -> tuple[Floats, float]:
    """The weights that the record gives one kind, and the excess squared misses that they leave."""
    prior = PRIORS[kind]
    centre: Floats = np.zeros(len(PULLS))
    if prior.weights_from and used.any():
        centre, _ = _from_record(task, prior.weights_from, read, used)
    record = record_sums(task, kind, read)
    weights, _, excess = _regress(record, centre, np.where(used, _WEIGHT_SD, 0), prior.shared**2)
    return weights, excess


def _updated(variance: float, worth: float, total: float, count: float) -> float:
    """A variance that is `worth` so many elections, and a `count` more that have this `total`."""
    return (worth * variance + total) / (worth + count)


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


def _basis(prior: Prior, record: Sums, history: Sums) -> str:
    def counted(sums: Sums, qualifier: str = "") -> str:
        count = round(sums.elections)
        return f"{count} {qualifier}{prior.unit[count > 1]}"

    parts = [counted(history, "earlier ")] if round(history.elections) else []
    if round(record.elections):
        parts.append(f"the shipped record of {prior.cases} in {counted(record)}")
    if not parts:
        return f"assumed, as no earlier {prior.unit[0]} is known"
    if prior.worth > 1:
        parts.append(f"a prior of {100 * prior.shared:g} points")
    return ", and ".join(parts)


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
