"""What an estimator returns."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from pollbench.core.answer import Answer, Answers, Diagnostics, Interval, unlabelled
from pollbench.core.errors import Unanswered, attempt
from pollbench.core.table import Floats
from pollbench.core.task import Task
from pollbench.lazy import pd

_SILENT = Unanswered("skipped", "the estimator gave no answer for this area")


@dataclass(frozen=True, eq=False)
class Estimate:
    """For each area, an answer or the reason there is none.

    `effects` holds what a model learnt that belongs to no area: for a kind of thing, such as
    `pollster`, each one's effect on the shares, in the order of the options.
    """

    options: tuple[str, ...]
    answers: Answers
    effects: Mapping[str, Mapping[str, Floats]] = field(default_factory=dict)

    @classmethod
    def from_shares(
        cls,
        shares: ArrayLike,
        task: Task,
        *,
        se: ArrayLike | None = None,
        lower: ArrayLike | None = None,
        upper: ArrayLike | None = None,
        source_se: ArrayLike | None = None,
        diagnostics: Diagnostics | None = None,
        interval: Interval = "sampling only",
        notes: Sequence[str] = (),
    ) -> Self:
        """The estimate of a `task`, from its shares.

        - `shares`: shaped (area, option). One area needs only a row. pandas labels are honoured.
        - `se`, `lower`, `upper`: standard errors, or the ends of 95% intervals, in the same shape.
        - `source_se`: the part of each se that comes from the source, as in `Answer`.
        - `diagnostics`: numbers and text to keep in the results.
        - `interval`, `notes`: what the interval allows for, and remarks, as in `Answer`.
        """
        given = {"shares": shares, "se": se, "lower": lower, "upper": upper, "source_se": source_se}
        tables = {name: _table(name, v, task) for name, v in given.items() if v is not None}
        answers = {
            area: attempt(
                Answer,
                **{name: table[row] for name, table in tables.items()},
                diagnostics=diagnostics or {},
                interval=interval,
                notes=notes,
            )
            for row, area in enumerate(task.areas)
        }
        return cls(tuple(task.options), answers)

    @classmethod
    def from_draws(
        cls,
        draws: ArrayLike,
        task: Task,
        *,
        diagnostics: Diagnostics | None = None,
        interval: Interval = "sampling only",
        notes: Sequence[str] = (),
    ) -> Self:
        """The estimate of a `task`, from draws of its shares.

        - `draws`: shaped (draw, area, option). One area needs only (draw, option), which may be a
          DataFrame with a column for each option.
        - `diagnostics`: numbers and text to keep in the results.
        - `interval`, `notes`: what the interval allows for, and remarks, as in `Answer`.
        """
        if isinstance(draws, pd.DataFrame):
            draws = draws.iloc[:, _places("draws", draws.columns, task.options)].to_numpy()
        values = unlabelled("draws", draws)
        values = values[:, None] if values.ndim == 2 else values
        if values.shape[1:] != (len(task.areas), len(task.options)) or len(values) < 2:
            raise ValueError(f"draws must be shaped (draw, area, option), not {np.shape(draws)}")

        answers = {
            area: attempt(Answer.from_draws, values[:, i], diagnostics, interval, notes)
            for i, area in enumerate(task.areas)
        }
        return cls(tuple(task.options), answers)

    @classmethod
    def from_answer(cls, answer: Answer, task: Task) -> Self:
        """The estimate of a `task` with one area, from that area's `answer`."""
        (area,) = task.areas
        return cls(tuple(task.options), {area: answer})

    def to_frame(self) -> pd.DataFrame:
        """A row for each area and option."""
        columns = ["area", "option", *FIGURES]
        return pd.DataFrame(
            [
                (area, option, *figures(answer, k))
                for area, answer in self.answers.items()
                for k, option in enumerate(self.options)
            ],
            columns=columns,
        )


FIGURES = ("status", "reason", "estimate", "lower", "upper", "se", "band_lower", "band_upper")


def figures(answer: Answer | Unanswered, option: int) -> tuple[str | float, ...]:
    """One option's values under `FIGURES`."""
    if isinstance(answer, Unanswered):
        return (answer.status, answer.reason, *[np.nan] * 6)
    band = (None, None) if answer.band is None else answer.band
    rows = (answer.shares, answer.lower, answer.upper, answer.se, *band)
    return ("ok", "", *(np.nan if row is None else float(row[option]) for row in rows))


def answers_to(task: Task, estimate: object) -> dict[str, Answer | Unanswered]:
    """What a plugin returned, as an answer or a reason for every area of the task."""
    if not isinstance(estimate, Estimate):
        raise TypeError(f"the estimator returned {type(estimate).__name__}, not an Estimate")
    if tuple(estimate.options) != task.options:
        raise ValueError(f"the estimate has the options {estimate.options}, not {task.options}")
    if extra := set(estimate.answers) - set(task.areas):
        raise ValueError(f"the estimate has areas that the task lacks: {sorted(extra)}")
    given = ((area, estimate.answers.get(area, _SILENT)) for area in task.areas)
    return {area: attempt(_remade, answer, len(task.options)) for area, answer in given}


def _remade(answer: object, options: int) -> Answer | Unanswered:
    """A checked copy, since a plugin can write into an answer's arrays after making it."""
    if not isinstance(answer, Answer | Unanswered):
        raise TypeError(f"the estimate holds a {type(answer).__name__}, not an Answer")
    if isinstance(answer, Answer) and len(answer.shares) != options:
        raise ValueError(f"{len(answer.shares)} shares for {options} options")
    return copy(answer) if isinstance(answer, Answer) else replace(answer)


def _places(name: str, labels: pd.Index[Any], wanted: Sequence[str]) -> list[int]:
    places = {label: place for place, label in enumerate(labels)}
    if absent := [label for label in wanted if label not in places]:
        raise ValueError(f"the pandas labels of {name} lack {absent[0]!r}")
    if len(places) < len(labels):
        raise ValueError(f"the pandas labels of {name} repeat")
    return [places[label] for label in wanted]


def _table(name: str, values: object, task: Task) -> Floats:
    if isinstance(values, pd.Series):
        values = values.to_numpy()[_places(name, values.index, task.options)]
    elif isinstance(values, pd.DataFrame):
        rows = values.to_numpy()[_places(name, values.index, task.areas)]
        values = rows[:, _places(name, values.columns, task.options)]
    table = np.atleast_2d(unlabelled(name, values))
    if table.shape != (shape := (len(task.areas), len(task.options))):
        raise ValueError(f"{name} must be shaped (area, option), {shape}, not {table.shape}")
    return table
