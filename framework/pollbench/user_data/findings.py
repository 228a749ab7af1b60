"""Answers as tables: shares, leads, winners and seats."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from pollbench.core.answer import Answer, Answers, answered_areas
from pollbench.core.contrast import Contrast, contrast
from pollbench.core.estimate import FIGURES, figures
from pollbench.core.intervals import Z95
from pollbench.core.task import Task
from pollbench.results.seats import seat_rows
from pollbench.scores import winners

ESTIMATES = ["area", "option", "estimator", "estimate", "lower", "upper", "se", "interval"]
CELL = ["question", "by", "group"]
# A base with a smaller effective n than this is marked as thin.
THIN = 100


@dataclass(frozen=True)
class Finding:
    """One estimator's answer in one area: for everybody, or for a `group` of the column `by`."""

    area: str
    estimator: str
    answer: Answer
    options: Sequence[str]
    question: str = ""
    by: str = ""
    group: str = ""
    n: float = np.nan

    def rows(self) -> list[dict[str, object]]:
        """A row for each option."""
        answer = self.answer
        effective = float(answer.diagnostics.get("effective_n", np.nan))
        shared = {name: getattr(self, name) for name in ("area", "estimator", *CELL, "n")}
        shared["interval"] = "none" if answer.lower is None else answer.interval
        shared |= {"effective_n": effective, "thin": bool(np.fmin(effective, self.n) < THIN)}
        return [
            shared | {"option": option} | dict(zip(FIGURES, figures(answer, k), strict=True))
            for k, option in enumerate(self.options)
        ]


def estimates(findings: Iterable[Finding], *more: str) -> pd.DataFrame:
    """The usual columns, and `more`."""
    rows = [row for finding in findings for row in finding.rows()]
    table = pd.DataFrame(rows, columns=[*ESTIMATES, "band_lower", "band_upper", *more])
    if "n" not in more:
        return table
    # An estimator that makes no weights has the same respondents as those that do.
    thin = table.groupby(["area", *CELL])["thin"].transform("any")
    table["thin"] = table["thin"].where(table["effective_n"].notna(), thin).astype(bool)
    return table.astype({"n": int})


def margin_of_error(effective_n: Any) -> Any:
    """The conventional one: of a share of 50%, in a simple random sample of this size."""
    return Z95 * (0.25 / effective_n) ** 0.5


def headline(rows: pd.DataFrame) -> pd.DataFrame:
    """The rows of the first question, for the whole sample."""
    if "by" not in rows or rows.empty:
        return rows
    return rows[rows["question"].eq(rows["question"].iloc[0]) & rows["by"].eq("")]


def contrasts(findings: Iterable[Finding]) -> pd.DataFrame:
    """Each estimator's lead between the two who are ahead by the first. Cells are named if many."""
    rows, pairs = [], dict[tuple[str, ...], list[int]]()
    for found in findings:
        cell = (found.question, found.by, found.group)
        first, second = pairs.setdefault((found.area, *cell), _leaders(found.answer))
        names = (found.area, found.options[first], found.options[second], found.estimator)
        rows.append((*names, *contrast(found.answer, first, second), *cell))
    columns = ["area", "first", "second", "estimator", *Contrast._fields]
    table = pd.DataFrame(rows, columns=[*columns, *CELL])
    return table if len({key[1:] for key in pairs}) > 1 else table[columns]


def _leaders(answer: Answer) -> list[int]:
    return [int(k) for k in np.argsort(-answer.shares, kind="stable")[:2]]


def area_winners(task: Task, label: str, answers: Answers) -> pd.DataFrame:
    """Who is ahead in each local area, and the chance of beating every other option there."""
    rows = []
    for area, answer in answered_areas(answers).items():
        if area != task.nation and len(task.local_areas) > 1:
            first, second = _leaders(answer)
            lead = contrast(answer, first, second)
            chance = lead.probability if len(task.options) == 2 else _chance(answer, first)
            names = (task.options[first], task.options[second])
            rows.append((area, label, *names, lead.estimate, lead.lower, lead.upper, chance))
    columns = ["area", "estimator", "winner", "runner_up", "lead", "lower", "upper", "probability"]
    return pd.DataFrame(rows, columns=columns)


def _chance(answer: Answer, option: int) -> float:
    if answer.se is None:
        return np.nan
    if (draws := answer.draws) is None:
        rng, covariance = np.random.default_rng(0), answer.full_covariance()
        draws = rng.multivariate_normal(answer.shares, covariance, 10_000, check_valid="ignore")
    return float(winners(draws)[:, option].mean())


def seat_totals(task: Task, answers: Mapping[str, Answers]) -> pd.DataFrame:
    """The seats by each estimator that answers every area. By default an area has one."""
    areas = task.local_areas
    task = replace(task, polls=(), seats=task.seats or dict.fromkeys(areas, 1))
    rows = [
        {"estimator": label, **row}
        for label, found in answers.items()
        for row in (seat_rows(task, answered_areas(found)) if areas[1:] else ())
        if not row["unanswered"]
    ]
    columns = ["estimator", "option", "seats", "mean", "lower", "upper"]
    return pd.DataFrame(rows, columns=[*columns, "most_probability", "majority_probability"])
