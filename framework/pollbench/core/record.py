"""The record: what the polls said at earlier elections, and what happened.

It holds plain figures and no estimator's workings, so that every estimator can learn from it alike.
"""

import datetime as dt
from bisect import bisect_right
from dataclasses import dataclass
from functools import cache
from io import StringIO
from pathlib import Path

import numpy as np

from pollbench.core.errors import require_known
from pollbench.core.kinds import Kind
from pollbench.core.table import Floats
from pollbench.lazy import pd

RECORD = Path(__file__).with_name("record.csv")
# By then even the United States has certified its count.
COUNTING = dt.timedelta(weeks=6)
FIGURES = ("raw", "published", "raked", "recalled", "mean", "moving", "recent", "tracked")
CASE = ["date", "place", "case", "kind", "nation"]
COLUMNS = [
    *CASE,
    *["area", "option", "n", "result", "previous"],
    *FIGURES,
    *[f"{figure}_se" for figure in FIGURES],
]


@dataclass(frozen=True, eq=False)
class Fact:
    """How the polls of one earlier case turned out. Cases of one `place` and `date` share a miss.

    `kind` is that of its task, and the `place` of a question that is no vote is its study.
    `nation` names the area, if any, that is the whole. `n` counts each area's people polled.
    `result` and `previous`, the last result, are shaped (area, option), and the latter is NaN
    where there is none.
    """

    date: dt.date
    place: str
    kind: Kind
    nation: str | None
    areas: tuple[str, ...]
    options: tuple[str, ...]
    n: Floats
    result: Floats
    previous: Floats
    _polled: Floats

    def shares(self, figure: str) -> Floats:
        """The polls' shares by one `figure`, shaped (area, option), and NaN where it has none.

        - `raw`: the latest poll as it stands.
        - `published`, `raked`: its respondents, under its own weights or raked to demographics.
        - `recalled`: the first of those two that there is, weighted in full to past vote.
        - `mean`, `tracked`: the mean of the last three weeks' polls, and their Kalman filter.
        - `moving`, `recent`: their moving averages, with half-lives of seven days and two.
        """
        return np.asarray(self._polled[_place_of(figure)])

    def se(self, figure: str) -> Floats:
        """The standard errors that went with the `shares` of a `figure`."""
        return np.asarray(self._polled[len(FIGURES) + _place_of(figure)])


def known_by(day: dt.date) -> tuple[Fact, ...]:
    """The facts whose results were final on this day, oldest first."""
    facts = _facts()
    return facts[: bisect_right(facts, day, key=lambda fact: fact.date + COUNTING)]


def as_csv(facts: tuple[Fact, ...]) -> str:
    """What `known_by` gave, as the record's own lines: one for each case, area and option."""
    rows = sum(fact.result.size for fact in facts)
    return "".join(_lines()[: 1 + rows])


def _place_of(figure: str) -> int:
    require_known("figure", FIGURES, figure)
    return FIGURES.index(figure)


@cache
def _lines() -> list[str]:
    return RECORD.read_text("utf-8").splitlines(keepends=True)


@cache
def _facts() -> tuple[Fact, ...]:
    names = [*CASE, "area", "option"]
    blanks = dict.fromkeys(COLUMNS[len(names) :], ("",))
    table = pd.read_csv(
        StringIO("".join(_lines())),
        dtype=dict.fromkeys(names, str),
        keep_default_na=False,
        na_values=blanks,
    )
    labels, numbers = table[names].to_numpy(object), table[list(blanks)].to_numpy(float)
    # Every task in a process shares these.
    numbers.flags.writeable = False
    starts = np.flatnonzero(~table.duplicated(CASE))
    facts = []
    for start, end in zip(starts, [*starts[1:], len(table)], strict=True):
        day, place, _, kind, nation = labels[start, : len(CASE)]
        areas, options = (tuple(dict.fromkeys(labels[start:end, column])) for column in (-2, -1))
        columns = numbers[start:end].T.reshape(-1, len(areas), len(options))
        facts.append(
            Fact(
                date=dt.date.fromisoformat(day),
                place=place,
                kind=kind,
                nation=nation or None,
                areas=areas,
                options=options,
                n=columns[0, :, 0],
                result=columns[1],
                previous=columns[2],
                _polled=columns[3:],
            )
        )
    return tuple(facts)
