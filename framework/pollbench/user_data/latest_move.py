"""Whether the latest polls show a move, once each pollster's lean is allowed for."""

from collections.abc import Sequence
from statistics import NormalDist

import numpy as np
import pandas as pd

from pollbench.core.poll import Poll
from pollbench.core.table import Floats
from pollbench.core.task import Task

_COLUMNS = ["area", "option", "earlier", "later", "earlier_pollster", "later_pollster"]
_COLUMNS += ["change", "margin", "noise"]
# The SD of a pollster's lean at a share of 50%. It is on the high side, so as to call too little.
_HOUSE_SD = 0.025
Pair = tuple[Poll, Poll]


def latest_move(task: Task, longest_gap: int) -> pd.DataFrame:
    """Each area's change up to its last day of polls, against the margin that noise can reach."""
    rows = []
    for area, standing in zip(task.areas, task.standing(task.areas), strict=True):
        polls = task.polls_by_area[area]
        days = sorted({poll.end for poll in polls})
        if len(days) < 2:
            continue
        latest = [poll for poll in polls if poll.end == days[-1]]
        if pairs := _same_pollsters(polls, latest, longest_gap):
            before, latest = [first for first, _ in pairs], [second for _, second in pairs]
            change, se = _within_pollsters(pairs)
        else:
            before = [poll for poll in polls if poll.end == days[-2]]
            change, se = _between_pollsters(Poll.pool(before), Poll.pool(latest))
        margin = _critical_value(int(standing.sum())) * se
        first_day = min(poll.end for poll in before)
        between = pd.Timestamp(first_day), pd.Timestamp(days[-1]), _names(before), _names(latest)
        for option, moved, most in zip(task.options, change, margin, strict=True):
            rows.append((area, option, *between, moved, most, abs(moved) <= most))
    return pd.DataFrame(rows, columns=_COLUMNS)


def _same_pollsters(polls: Sequence[Poll], latest: Sequence[Poll], longest_gap: int) -> list[Pair]:
    """Each of the `latest` polls after its pollster's previous one, if it has a recent one."""
    previous = {
        poll.pollster: poll
        for poll in sorted(polls, key=lambda poll: poll.end)
        if poll.pollster and 0 < (latest[0].end - poll.end).days <= longest_gap
    }
    return [(previous[poll.pollster], poll) for poll in latest if poll.pollster in previous]


def _within_pollsters(pairs: Sequence[Pair]) -> tuple[Floats, Floats]:
    """The mean of the pollsters' own changes, in which their leans cancel, and its error."""
    weights = np.array([1 / (1 / first.n + 1 / second.n) for first, second in pairs])
    weights /= weights.sum()
    changes = np.array([second.shares() - first.shares() for first, second in pairs])
    variances = np.array([first.se() ** 2 + second.se() ** 2 for first, second in pairs])
    return weights @ changes, np.sqrt(weights**2 @ variances)


def _between_pollsters(first: Poll, second: Poll) -> tuple[Floats, Floats]:
    """The change, and an error that includes two unknown leans."""
    middle = (first.shares() + second.shares()) / 2
    lean_variance = _HOUSE_SD**2 * 4 * middle * (1 - middle)
    variance = first.se() ** 2 + second.se() ** 2 + 2 * lean_variance
    return second.shares() - first.shares(), np.sqrt(variance)


def _critical_value(options: int) -> float:
    """Bonferroni's at 5%, since a reader looks for any option that moved. Two are one test."""
    tests = options if options > 2 else 1
    return NormalDist().inv_cdf(1 - 0.025 / tests)


def _names(polls: Sequence[Poll]) -> str:
    return ", ".join(sorted({poll.pollster for poll in polls} - {""}))
