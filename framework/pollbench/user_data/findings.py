"""Answers as the rows of tables: shares, leads and winners."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from pollbench.core.answer import Answer, Answers, answered_areas
from pollbench.core.contrast import Contrast, contrast
from pollbench.core.draws import draws_of
from pollbench.core.estimate import FIGURES, figures
from pollbench.core.intervals import Z95
from pollbench.core.task import Task
from pollbench.scores import winners

ESTIMATES = ["area", "option", "estimator", "estimate", "lower", "upper", "se", "interval"]
BAND = ["band_lower", "band_upper"]
CELL = ["question", "by", "group"]
CONTRASTS = ["area", "first", "second", "estimator", *Contrast._fields]
WINNERS = ["area", "estimator", "winner", "runner_up", "lead", "lower", "upper", "probability"]
REFUSALS = ["area", "estimator", "status", "reason"]
# A base with a smaller effective n than this is marked as thin.
THIN = 100
Row = dict[str, object]


@dataclass(frozen=True)
class Finding:
    """One estimator's answer in one area: for everybody, or for a `group` of the column `by`.

    `options` names the first of the answer's shares. Any others are not reported.
    """

    area: str
    estimator: str
    answer: Answer
    options: Sequence[str]
    question: str = ""
    by: str = ""
    group: str = ""
    n: float = np.nan

    def names(self) -> Row:
        """What tells it from the others."""
        return {name: getattr(self, name) for name in ("area", "estimator", *CELL)}

    def rows(self) -> list[Row]:
        """A row for each option."""
        answer = self.answer
        effective = float(answer.diagnostics.get("effective_n", np.nan))
        shared = self.names() | {"n": self.n, "effective_n": effective}
        shared["interval"] = "none" if answer.lower is None else answer.interval
        shared["thin"] = is_thin(self.n, effective)
        return [
            shared | {"option": option} | dict(zip(FIGURES, figures(answer, k), strict=True))
            for k, option in enumerate(self.options)
        ]


def estimate_rows(findings: Iterable[Finding]) -> list[Row]:
    return [row for finding in findings for row in finding.rows()]


def contrast_rows(findings: Iterable[Finding], apart: str | None = None) -> list[Row]:
    """Each estimator's lead between the two who are ahead by its cell's first estimator.

    The estimator that is `apart` has its own two.
    """
    rows, pairs = [], dict[tuple[object, ...], list[int]]()
    for one in findings:
        cell = one.area, one.question, one.by, one.group, one.estimator == apart
        if cell not in pairs:
            pairs[cell] = _leaders(one.answer)
        first, second = pairs[cell]
        names = one.names() | {"first": one.options[first], "second": one.options[second]}
        rows.append(names | contrast(one.answer, first, second)._asdict())
    return rows


def winner_rows(task: Task, label: str, answers: Answers) -> list[Row]:
    """Who is ahead in each local area, and the chance of beating every other option there."""
    rows = []
    for area, answer in answered_areas(answers).items():
        if area != task.nation and len(task.local_areas) > 1:
            first, second = _leaders(answer)
            lead = contrast(answer, first, second)
            chance = lead.probability if len(task.options) == 2 else _chance(answer, first)
            names = (area, label, task.options[first], task.options[second])
            row = (*names, lead.estimate, lead.lower, lead.upper, chance)
            rows.append(dict[str, object](zip(WINNERS, row, strict=True)))
    return rows


def diagnostic_rows(findings: Iterable[Finding]) -> list[Row]:
    return [{"area": f.area, "estimator": f.estimator, **f.answer.diagnostics} for f in findings]


def is_thin(n: Any, effective_n: Any) -> Any:
    return (effective_n < THIN) | (n < THIN)


def margin_of_error(effective_n: Any) -> Any:
    """The conventional one: of a share of 50%, in a simple random sample of this size."""
    return Z95 * (0.25 / effective_n) ** 0.5


def whole_sample(rows: pd.DataFrame, question: str | None = None) -> pd.DataFrame:
    """The rows that are of no group, for one question or else the first."""
    if "by" not in rows or rows.empty:
        return rows
    return rows[rows["question"].eq(question or rows["question"].iloc[0]) & rows["by"].eq("")]


def _leaders(answer: Answer) -> list[int]:
    return [int(k) for k in np.argsort(-answer.shares, kind="stable")[:2]]


def _chance(answer: Answer, option: int) -> float:
    draws = draws_of(answer)
    return np.nan if draws is None else float(winners(draws)[:, option].mean())
