"""A task's record as sums, given a way to turn each of its facts into a forecast."""

from collections import defaultdict
from collections.abc import Callable
from functools import cache
from itertools import groupby

import numpy as np

from pollbench import Fact, Floats, Kind, Task
from pollbench_plugins.series.sums import Forecast, Sums

# Its second argument has the earlier facts of the same place and kind.
Reading = Callable[[Fact, tuple[Fact, ...]], Forecast]


def record_sums(task: Task, kind: Kind, read: Reading) -> Sums:
    """How the forecasts that `read` makes turned out, in the record's facts of one `kind`."""
    return _total(tuple(fact for fact in task.record if fact.kind == kind), read)


def first_figure(fact: Fact, *figures: str) -> tuple[Floats, Floats]:
    """The shares and se of the first of these `figures` that each area has."""
    shares, se = np.full((2, *fact.result.shape), np.nan)
    for figure in figures:
        lacking = np.isnan(shares)
        np.copyto(shares, fact.shares(figure), where=lacking)
        np.copyto(se, fact.se(figure), where=lacking)
    return shares, se


def forecast_in(fact: Fact, shares: Floats, variances: Floats) -> Forecast:
    """These figures as a forecast of a fact's areas."""
    return Forecast(fact.areas, fact.n, fact.nation, shares, variances)


@cache
def _total(facts: tuple[Fact, ...], read: Reading) -> Sums:
    earlier: dict[str, tuple[Fact, ...]] = defaultdict(tuple)
    total = Sums().row()
    for (_, place), group in groupby(facts, lambda fact: (fact.date, fact.place)):
        cases = tuple(group)
        total += _election(cases, earlier[place], read)
        earlier[place] += cases
    return Sums.from_row(total)


@cache
def _election(cases: tuple[Fact, ...], earlier: tuple[Fact, ...], read: Reading) -> Floats:
    """One election's `Sums.row`. Its cases share its miss, so together they count once."""
    rows = [Sums.of(read(fact, earlier), fact.result).row() for fact in cases]
    return np.asarray(sum(rows) / len(rows))
