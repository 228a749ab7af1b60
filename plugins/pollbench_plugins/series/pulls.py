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
from dataclasses import dataclass, replace
from datetime import date
from functools import cache

import numpy as np

from pollbench import Fact, Floats, Task
from pollbench_plugins.series.figures import Series
from pollbench_plugins.series.record import first_figure, forecast_in
from pollbench_plugins.series.sums import PULLS, Forecast, scale
from pollbench_plugins.swing.previous import contested, last_election, toward_last

# Chosen on the US races of 1998-2014, where the error is nearly flat around them.
TRACKING = {"drift": 0.004, "house_sd": 0.01, "poll_sd": 0.01}
_LATEST_HALF_LIFE, _TREND_DAYS, _HABIT_HALF_LIFE = 2, 21, 10 * 365


@dataclass(frozen=True)
class PastMiss:
    """How far each party's result was above the tracked figure, scaled to 50%."""

    day: date
    by_party: Mapping[str, float]

    @classmethod
    def of(cls, day: date, parties: Sequence[str], forecast: Forecast, truth: Floats) -> "PastMiss":
        misses = forecast.whole @ ((truth - forecast.shares) / scale((truth + forecast.shares) / 2))
        return cls(day, dict(zip(parties, misses.tolist(), strict=True)))

    def handed_on(self, successors: Mapping[str, str]) -> "PastMiss":
        """With each party's miss under its successor's name too."""
        heirs = {successors.get(party, party): miss for party, miss in self.by_party.items()}
        return PastMiss(self.day, {**heirs, **self.by_party})


def pulls_of(
    task: Task,
    forecast: Forecast,
    series: Mapping[str, Series],
    past: Sequence[PastMiss],
    **given: Mapping[str, Floats],
) -> Floats:
    """The pulls on the whole, shaped (pull, option). Those `given` come by name, then by area."""
    whole = forecast.whole
    pulls = {name: np.zeros(len(task.options)) for name in PULLS}
    for place in np.flatnonzero(whole).tolist():
        area, shares = forecast.areas[place], forecast.shares[place]
        by_name = {name: by_area[area] for name, by_area in given.items() if area in by_area}
        variance = forecast.variances[place].sum() / (scale(shares) ** 2).sum()
        by_name |= _in_time(series[area], shares, variance)
        if election := last_election(task, area):
            by_name["last"] = _last(np.array(election.result[area]), shares)
        for name, pull in by_name.items():
            pulls[name] += whole[place] * pull
    standing = whole @ contested(task, list(forecast.areas)) > 0
    scales = scale(whole @ forecast.shares) * standing
    pulls["habit"] = _habit(task.date, task.options, past, scales)
    return np.array([pulls[name] for name in PULLS])


def in_record(fact: Fact, earlier: tuple[Fact, ...]) -> Forecast:
    """The starting figure and its pulls, as nearly as the plain figures of a fact give them."""
    forecast = _start(fact)
    shares, whole = forecast.shares, forecast.whole
    by_area = {
        "adjusted": (fact.shares("raked") - fact.shares("published")) / 2,
        "recalled": fact.shares("recalled") - first_figure(fact, "published", "raked")[0],
        "last": np.array(list(map(_last, _or_zero(fact.previous), shares))),
        "latest": fact.shares("recent") - fact.shares("tracked"),
        "trend": fact.shares("tracked") - fact.shares("mean"),
    }
    pulls = dict(zip(by_area, whole @ _or_zero(np.array([*by_area.values()])), strict=True))
    past = list(map(_miss_in, earlier))
    pulls["habit"] = _habit(fact.date, fact.options, past, scale(whole @ shares))
    return replace(forecast, pulls=np.array([pulls[name] for name in PULLS]))


def _or_zero(values: Floats) -> Floats:
    """As `np.nan_to_num`, which takes several times as long on so few numbers."""
    return np.where(np.isnan(values), 0, values)


@cache
def _start(fact: Fact) -> Forecast:
    """The mean of the two adjustments, or the one that there is, or else the polls as they are."""
    one, one_se = first_figure(fact, "published", "raked", "tracked", "raw")
    other, other_se = first_figure(fact, "raked", "published", "tracked", "raw")
    shares, variances = (one + other) / 2, ((one_se + other_se) / 2) ** 2
    if fact.kind != "average":
        # Tracking allows for these in any poll, so they are no part of the miss.
        variances += (TRACKING["house_sd"] ** 2 + TRACKING["poll_sd"] ** 2) * scale(shares) ** 2
    return forecast_in(fact, shares, variances)


@cache
def _miss_in(fact: Fact) -> PastMiss:
    return PastMiss.of(fact.date, fact.options, _start(fact), fact.result)


def _last(previous: Floats, shares: Floats) -> Floats:
    return toward_last(previous * (shares > 0), shares)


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


def _habit(day: date, options: Sequence[str], past: Sequence[PastMiss], scales: Floats) -> Floats:
    """Each option's mean miss, the recent ones most, counting one more election with none."""
    habits = np.zeros(len(options))
    for k, option in enumerate(options):
        seen = [miss for miss in past if option in miss.by_party]
        weights = np.exp2([(miss.day - day).days / _HABIT_HALF_LIFE for miss in seen])
        habits[k] = weights @ [miss.by_party[option] for miss in seen] / (weights.sum() + 1)
    moves = habits * scales
    return np.asarray(moves - moves.sum() * scales**2 / ((scales**2).sum() or 1))
