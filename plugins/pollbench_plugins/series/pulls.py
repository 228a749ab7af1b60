"""The directions in which `blend` may move its tracked figure. Each has a weight that is learnt.

| Pull | From the tracked figure toward |
|---|---|
| `adjusted` | The estimator `of`, and away from the published weights |
| `recalled` | Weighting to past vote |
| `last` | The last result |
| `habit` | Undoing each party's misses at earlier elections |
| `latest` | Each pollster's latest poll, the newest most of all |
| `trend` | Further the way that the polls have been moving |
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date

import numpy as np

from pollbench import Election, Floats, Task
from pollbench_plugins.series.figures import Series
from pollbench_plugins.series.record import PULLS, Forecast, scale
from pollbench_plugins.swing.previous import contested, last_election

# Chosen on the US races of 1998-2014, where the error is nearly flat around them.
TRACKING = {"drift": 0.004, "house_sd": 0.01, "poll_sd": 0.01}
_LATEST_HALF_LIFE, _TREND_DAYS, _HABIT_HALF_LIFE = 2, 21, 10 * 365


@dataclass(frozen=True)
class PastMiss:
    """How far each party's result was above the tracked figure, scaled to 50%."""

    day: date
    by_party: Mapping[str, float]

    @classmethod
    def of(cls, forecast: Forecast, election: Election) -> "PastMiss":
        truth = np.array([election.result[area] for area in forecast.areas])
        misses = forecast.whole @ ((truth - forecast.shares) / scale((truth + forecast.shares) / 2))
        by_party = dict(zip(forecast.task.options, misses.tolist(), strict=True))
        heirs = {election.successors.get(party, party): miss for party, miss in by_party.items()}
        return cls(election.date, heirs | by_party)


def pulls_of(
    forecast: Forecast,
    series: Mapping[str, Series],
    past: Sequence[PastMiss],
    **given: Mapping[str, Floats],
) -> Floats:
    """The pulls on the whole, shaped (pull, option). Those `given` come by name, then by area."""
    task, whole = forecast.task, forecast.whole
    found = {name: np.zeros(len(task.options)) for name in PULLS}
    for place in np.flatnonzero(whole).tolist():
        area, shares = forecast.areas[place], forecast.shares[place]
        by_name = {name: by_area[area] for name, by_area in given.items() if area in by_area}
        variance = forecast.variances[place].sum() / (scale(shares) ** 2).sum()
        by_name |= {"last": _last(task, area, shares), **_in_time(series[area], shares, variance)}
        for name, pull in by_name.items():
            found[name] += whole[place] * pull
    standing = whole @ contested(task, list(forecast.areas)) > 0
    found["habit"] = _habit(task, past, scale(whole @ forecast.shares) * standing)
    return np.array([found[name] for name in PULLS])


def _last(task: Task, area: str, shares: Floats) -> Floats:
    """Among the options that stood then too, since a new party's 0 says nothing of its future."""
    election = last_election(task, area)
    before = np.array(election.result[area]) * (shares > 0) if election else np.zeros(len(shares))
    if not before.any():
        return before
    return np.where(before > 0, before / before.sum() * shares[before > 0].sum() - shares, 0)


def _in_time(series: Series, shares: Floats, variance: float) -> dict[str, Floats]:
    """`variance` is that of the tracked `shares`, at 50%."""
    if len(series.polls) < 2:
        return {}
    ages = np.array([(series.polls[-1].end - poll.end).days for poll in series.polls])
    last = {poll.pollster: poll.end for poll in series.polls}
    newest = np.array([not p.pollster or p.end == last[p.pollster] for p in series.polls])
    sizes = series.effective_sizes()[newest]
    weights = np.exp2(-ages[newest] / _LATEST_HALF_LIFE) / (0.25 / sizes + TRACKING["poll_sd"] ** 2)
    # The weight is learnt mostly on a campaign's dense last days. One small poll pulls less.
    trust = min(1, weights.sum() * variance)
    return {
        "latest": trust * (weights @ series.shares[newest] / weights.sum() - shares),
        "trend": shares - series.shares[ages <= _TREND_DAYS].mean(axis=0),
    }


def _habit(task: Task, past: Sequence[PastMiss], scales: Floats) -> Floats:
    """Each option's mean miss, the recent ones most, counting one more election with none."""
    habits = np.zeros(len(task.options))
    for k, option in enumerate(task.options):
        seen = [miss for miss in past if option in miss.by_party]
        weights = np.exp2([(miss.day - task.date).days / _HABIT_HALF_LIFE for miss in seen])
        habits[k] = weights @ [miss.by_party[option] for miss in seen] / (weights.sum() + 1)
    moves = habits * scales
    return np.asarray(moves - moves.sum() * scales**2 / ((scales**2).sum() or 1))
