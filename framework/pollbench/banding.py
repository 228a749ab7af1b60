"""The finest banding of a variable that a poll and a population share.

A level's label says what it holds: `30-39`, `65+` and `47` are ranges of whole numbers, and
`no-hs|hs` is the union of two categories. Levels that overlap are merged.
"""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from pollbench.errors import NotApplicable
from pollbench.table import Variable

_RANGE = re.compile(r"(\d+)(?:-(\d+)|(\+))?")


@dataclass(frozen=True)
class Banding:
    """A shared variable, and the new name of each level that was merged into it."""

    variable: Variable
    merged: Mapping[str, str]


def shared_banding(poll: Variable, population: Variable) -> Banding:
    """Merge overlapping levels until both sides can be expressed in the result."""
    name = poll.name
    if bool(poll.levels) != bool(population.levels):
        raise NotApplicable(f"{name} is a number on one side and categories on the other")
    labels = list(dict.fromkeys(poll.levels + population.levels))
    matched = set(poll.levels) & set(population.levels)
    groups: list[list[str]] = []
    for label in (label for label in labels if label not in matched):
        touching = [g for g in groups if any(_overlap(label, other) for other in g)]
        groups = [g for g in groups if g not in touching]
        groups.append([*(other for g in touching for other in g), label])
    for group in groups:
        if not set(group) & set(population.levels):
            raise NotApplicable(
                f"the poll's {name} level {group[0]!r} is not among the source's: "
                f"{', '.join(population.levels)}"
            )
    merged = {label: _union(group) for group in groups if len(group) > 1 for label in group}
    levels = tuple(dict.fromkeys(merged.get(label, label) for label in labels))
    if len(levels) == 1 and len(poll.levels) > 1:
        raise NotApplicable(f"the poll's and the source's bands of {name} share no boundary")
    return Banding(Variable(name, levels), merged)


def _range(label: str) -> tuple[int, float] | None:
    if not (match := _RANGE.fullmatch(label)):
        return None
    low, high, open_ended = match.groups()
    return int(low), math.inf if open_ended else int(high or low)


def _overlap(first: str, second: str) -> bool:
    if (a := _range(first)) and (b := _range(second)):
        return a[0] <= b[1] and b[0] <= a[1]
    return bool(set(first.split("|")) & set(second.split("|")))


def _union(labels: Sequence[str]) -> str:
    ranges = [span for label in labels if (span := _range(label))]
    if len(ranges) == len(labels):
        low, high = min(span[0] for span in ranges), max(span[1] for span in ranges)
        return f"{low}+" if high == math.inf else f"{low}-{high}"
    widest_first = sorted(labels, key=lambda label: -label.count("|"))
    return "|".join(dict.fromkeys(part for label in widest_first for part in label.split("|")))
