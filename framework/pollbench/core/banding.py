"""The finest banding of a variable that a poll and a population share.

A level's label says what it holds: `30-39`, `65+` and `47` are ranges of whole numbers, and
`no-hs|hs` is the union of two categories. Levels that overlap are merged, provided that they hold
the same people on both sides.
"""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from pollbench.core.errors import NotApplicable
from pollbench.core.table import Variable

_RANGE = re.compile(r"(\d+)(?:-(\d+)|(\+))?")
_CATCH_ALLS = frozenset({"other", "others"})
# So few people are older that a top band which ends here or later is as good as open.
_OLD = 90
Span = tuple[int, float]


@dataclass(frozen=True)
class Banding:
    """A shared variable, and the new name of each level that was merged into it."""

    variable: Variable
    merged: Mapping[str, str]


def shared_banding(poll: Variable, population: Variable) -> Banding:
    """Merge overlapping levels until both sides can be expressed in the result."""
    name = poll.name
    if bool(poll.levels) != bool(population.levels):
        number, categories = ("source", "poll") if poll.levels else ("poll", "source")
        raise NotApplicable(
            f"{name} is a number in the {number} and categories in the {categories}"
        )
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
    for group in groups:
        _require_same_people(group, poll, population)
    merged = {label: _union(group) for group in groups if len(group) > 1 for label in group}
    levels = tuple(dict.fromkeys(merged.get(label, label) for label in labels))
    if len(levels) == 1 and len(poll.levels) > 1:
        raise NotApplicable(f"the poll's and the source's bands of {name} share no boundary")
    return Banding(Variable(name, levels), merged)


def _require_same_people(group: Sequence[str], poll: Variable, population: Variable) -> None:
    ours, theirs = ([level for level in v.levels if level in group] for v in (poll, population))
    if not ours:
        # The poll has nobody in this level, unless it counts them under a catch-all.
        for level in poll.levels:
            if _parts([level.lower()]) & _CATCH_ALLS:
                raise NotApplicable(
                    f"the source's {poll.name} level {theirs[0]!r} is not among the poll's, "
                    f"whose {level!r} may hold those people"
                )
        return
    if all(map(band_limits, group)):
        a, b = _covered(ours), _covered(theirs)
        same = a == b or _stands_for(a, b, poll) or _stands_for(b, a, population)
    else:
        same = _parts(ours) == _parts(theirs)
    if not same:
        raise NotApplicable(
            f"the poll's {poll.name} {', '.join(ours)} and the source's {', '.join(theirs)} "
            "do not cover the same people"
        )


def _stands_for(narrower: Sequence[Span], wider: Sequence[Span], side: Variable) -> bool:
    """Whether one side's numbers fall short of the other's only by those that nobody has."""
    spans = _spans(side.levels)
    (start, _), (last, end) = narrower[0], narrower[-1]
    if 2 * sum(low == high for low, high in spans) <= len(spans):
        is_top = end == spans[-1][1] and end >= _OLD
        return is_top and [*narrower[:-1], (last, math.inf)] == wider
    # Single years list only those that occur. But 18 and 19 do not stand for 0-19.
    starts_late = start == spans[0][0] and start > sum(wider[0]) / 2
    return not starts_late and all(
        any(a <= lo and hi <= b for a, b in wider) for lo, hi in narrower
    )


def _spans(labels: Sequence[str]) -> list[Span]:
    return sorted(span for label in labels if (span := band_limits(label)))


def _covered(labels: Sequence[str]) -> list[Span]:
    """The unbroken stretches of numbers that these ranges hold."""
    stretches: list[Span] = []
    for low, high in _spans(labels):
        if stretches and low <= stretches[-1][1] + 1:
            stretches[-1] = stretches[-1][0], max(high, stretches[-1][1])
        else:
            stretches.append((low, high))
    return stretches


def _parts(labels: Sequence[str]) -> set[str]:
    return {part for label in labels for part in label.split("|")}


def band_limits(label: str) -> Span | None:
    """The least and greatest number in a `label` such as `30-39` or `65+`, if it is a band."""
    if not (match := _RANGE.fullmatch(label)):
        return None
    low, high, open_ended = match.groups()
    return int(low), math.inf if open_ended else int(high or low)


def _overlap(first: str, second: str) -> bool:
    if (a := band_limits(first)) and (b := band_limits(second)):
        return a[0] <= b[1] and b[0] <= a[1]
    return bool(_parts([first]) & _parts([second]))


def _union(labels: Sequence[str]) -> str:
    ranges = _spans(labels)
    if len(ranges) == len(labels):
        low, high = min(span[0] for span in ranges), max(span[1] for span in ranges)
        return f"{low}+" if high == math.inf else f"{low}-{high}"
    widest_first = sorted(labels, key=lambda label: -label.count("|"))
    return "|".join(dict.fromkeys(part for label in widest_first for part in label.split("|")))
