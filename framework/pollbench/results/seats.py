"""The seats that one estimator's answers give each option."""

import json
from collections.abc import Mapping
from typing import Any

import numpy as np

from pollbench.core.answer import Answer
from pollbench.core.draws import aligned
from pollbench.core.election import Result
from pollbench.core.table import Floats
from pollbench.core.task import Task
from pollbench.results.allocation import PLURALITY, Allocation
from pollbench.scores import winners

# Tied options split a seat, so totals are rounded to make equal sums of fractions compare equal.
_DIGITS = 9


def seat_rows(
    task: Task,
    answers: Mapping[str, Answer],
    truth: Result | None = None,
    allocation: Allocation = PLURALITY,
) -> list[dict[str, Any]]:
    """A row for each option, if the task has seats. Only an answer in every area gives a total."""
    if not (task.seats and task.local_areas):
        return []
    seats = np.array([task.seats[area] for area in task.local_areas])
    answered = np.array([area in answers for area in task.local_areas])
    given = [answers[area] for area in task.local_areas if area in answers]
    shares = np.reshape([answer.shares for answer in given], (len(given), len(task.options)))
    won = allocation.seats(shares, seats[answered]).sum(axis=0).round(_DIGITS)
    true = np.full(len(task.options), np.nan)
    if truth:
        results = np.array([truth[area] for area in task.local_areas])
        true = allocation.seats(results, seats).sum(axis=0).round(_DIGITS)
    whole = {"total": seats.sum(), "unanswered": seats[~answered].sum()}
    rows = [
        {"option": option, "at_least": won[k], "truth": true[k], **whole}
        for k, option in enumerate(task.options)
    ]
    if not answered.all():
        return rows
    rows = [row | {"seats": row["at_least"]} for row in rows]
    if not (draws := aligned(given)):
        return rows
    totals = sum(allocation.seats(area, worth) for worth, area in zip(seats, draws, strict=True))
    drawn = _from_draws(np.round(totals, _DIGITS), round(seats.sum(), _DIGITS))
    return [row | more for row, more in zip(rows, drawn, strict=True)]


def _from_draws(totals: Floats, total: float) -> list[dict[str, Any]]:
    """Each option's figures, from its seats in each draw."""
    # The ends are totals that occurred, never a fraction between two of them.
    lower, upper = np.quantile(totals, [0.025, 0.975], axis=0, method="inverted_cdf")
    most = winners(totals).mean(axis=0)
    return [
        {
            "mean": seats.mean(),
            "lower": lower[k],
            "upper": upper[k],
            "most_probability": most[k],
            "majority_probability": np.mean(seats > total / 2),
            "draws": len(seats),
            "distribution": _distribution(seats),
        }
        for k, seats in enumerate(totals.T)
    ]


def _distribution(totals: Floats) -> str:
    values, counts = np.unique(totals, return_counts=True)
    chances = zip(values.tolist(), (counts / len(totals)).tolist(), strict=True)
    return json.dumps({str(value).removesuffix(".0"): chance for value, chance in chances})
