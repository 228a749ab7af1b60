"""The answer for a nation, from those of its areas."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from pollbench.core.answer import Answer, Answers, Diagnostics, answered_areas
from pollbench.core.draws import aligned
from pollbench.core.errors import NotApplicable, Unanswered
from pollbench.core.intervals import Z95
from pollbench.core.table import Floats
from pollbench.core.task import Task


def add_up_areas(
    task: Task,
    local: Answers,
    *,
    joint: bool = False,
    turnout: Mapping[str, Floats] | None = None,
    diagnostics: Diagnostics | None = None,
) -> Answer | Unanswered:
    """The nation's answer, or the reason there is none: every area with voters needs an answer.

    - `task`: it gives the areas' sizes. If it is `stratified`, each is multiplied by its turnout.
    - `local`: the areas' answers.
    - `joint`: whether their draws are in step, so that the interval can come from their sum.
      If not, sampling errors are taken to be independent, and any other to be shared.
    - `turnout`: each area's turnout in every joint draw, in place of its answer's.
    - `diagnostics`: those of the nation's answer.
    """
    areas = task.local_areas
    given = answered_areas({area: local[area] for area in areas if area in local})
    rates, interviews = task.polled_turnout() if task.stratified else np.ones((2, len(areas)))
    for i, area in enumerate(areas):
        if rates[i] and area not in given:
            gap = local.get(area)
            why = f": {gap.reason}" if isinstance(gap, Unanswered) else ""
            reason = f"it is the sum of the areas, and {area} has no estimate{why}"
            return Unanswered("skipped", reason)
        if task.stratified and area in given:
            rates[i] = _turnout(task, area, given[area]) or rates[i]
    try:
        sizes = task.local_sizes()
    except NotApplicable as refusal:
        return Unanswered("skipped", str(refusal))
    answers, kept = list(given.values()), [area in given for area in areas]
    rates, interviews = rates[kept], interviews[kept]
    drawn = np.array([turnout[area] for area in given]).T if turnout and task.stratified else rates
    voters = np.atleast_2d(sizes[kept] * drawn)
    weights = voters / voters.sum(axis=1, keepdims=True)
    shares = weights.mean(axis=0) @ np.array([answer.shares for answer in answers])
    if joint and (draws := aligned(answers)):
        terms = (w[:, None] * area for w, area in zip(weights.T, draws, strict=True))
        summed = Answer.from_draws(sum(terms, np.zeros_like(draws[0])))
        figures: dict[str, Any] = {"se": summed.se, "draws": summed.draws}
        figures["lower"] = np.minimum(np.asarray(summed.lower), shares)
        figures["upper"] = np.maximum(np.asarray(summed.upper), shares)
    else:
        # The squared relative error of each area's turnout.
        noise = (1 / rates.clip(1e-9) - 1) / interviews.clip(1)
        figures = _combined(answers, weights.mean(axis=0), shares, noise)
    parts = [
        weight * answer.source_se
        for weight, answer in zip(weights.mean(axis=0), answers, strict=True)
        if answer.source_se is not None
    ]
    if parts and "se" in figures:
        # Each area has its own records of the source.
        figures["source_se"] = np.minimum(np.linalg.norm(parts, axis=0), figures["se"])
    return Answer(shares, **figures, diagnostics=diagnostics or {}, interval=answers[0].interval)


def _combined(
    answers: Sequence[Answer], weights: Floats, shares: Floats, noise: Floats
) -> dict[str, Any]:
    """The interval, se and band of a weighted sum, for each that all the answers have."""

    def stacked(name: str) -> Floats | None:
        rows = [getattr(answer, name) for answer in answers]
        return None if any(row is None for row in rows) else np.array(rows)

    each = np.array([answer.shares for answer in answers])
    norm = 2 if answers[0].interval == "sampling only" else 1
    from_turnout = (weights**2 * noise) @ (each - shares) ** 2
    figures: dict[str, Any] = {}
    for name, sign in (("lower", -1), ("upper", 1)):
        if (ends := stacked(name)) is not None:
            reach = np.linalg.norm(weights[:, None] * (ends - each), norm, axis=0)
            figures[name] = shares + sign * np.sqrt(reach**2 + Z95**2 * from_turnout)
    if (errors := stacked("se")) is not None:
        se = np.linalg.norm(weights[:, None] * errors, norm, axis=0)
        figures["se"] = np.sqrt(se**2 + from_turnout)
        each_area = np.array([answer.full_covariance() for answer in answers])
        figures["covariance"] = np.tensordot(weights**2, each_area, 1)
    if (bands := stacked("band")) is not None:
        figures["band"] = np.tensordot(weights, bands, 1)
    return figures


def _turnout(task: Task, area: str, answer: Answer) -> float | None:
    """As the answer states it, or else under its weights if those outside the options have any."""
    if answer.turnout or answer.weights is None or area not in task.polls_by_area:
        return answer.turnout
    named = task.polls_by_area[area][-1].interviews["vote"] < len(task.options)
    weights = np.nan_to_num(answer.weights)
    if weights.shape != named.shape or not weights[~named].any():
        return None
    return float(weights @ named / weights.sum())
