"""What an estimator returns."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, Self, get_args

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from pollbench.core.errors import Unanswered, attempt
from pollbench.core.intervals import Z95
from pollbench.core.table import Floats
from pollbench.core.task import Task

Diagnostics = Mapping[str, float | str]
Interval = Literal["sampling only", "sampling and selection", "selection only", "total error"]
_SLACK = 1e-6
_INTERVALS = get_args(Interval)
_LABELLED = (pd.Series, pd.DataFrame)


@dataclass(frozen=True, eq=False)
class Answer:
    """One area's shares and, if it has one, their 95% interval. Nonsense raises `ValueError`.

    Given `se` alone the interval is normal; given an interval alone, `se` is its width over 3.92.
    `band` is a sensitivity range (low row, high row), which is never scored as an interval.
    `weights` has one entry for each interview of the poll, NaN for those left out.
    `draws` is shaped (draw, option). Arrays are in the order of the task's options; an answer
    does not know those, so it refuses pandas objects, whose labels it could not honour.
    `interval` says what the interval allows for: `sampling only`, `selection only` (doubt about
    who responds), `sampling and selection`, or `total error` (the misses of real polls too).
    `turnout` is the part of the area's population that names an option, if it was estimated.
    `source_se` is the part of `se` that comes from the source, in quadrature. Every poll adjusted
    to that source shares it, so an average of polls does not shrink it. None means no such part.
    """

    shares: Floats
    lower: Floats | None = None
    upper: Floats | None = None
    se: Floats | None = None
    band: Floats | None = None
    draws: Floats | None = None
    weights: Floats | None = None
    diagnostics: Diagnostics = field(default_factory=dict)
    interval: Interval = "sampling only"
    turnout: float | None = None
    source_se: Floats | None = None

    def __post_init__(self) -> None:
        if self.interval not in _INTERVALS:
            raise ValueError(f"interval must be one of {_INTERVALS}, not {self.interval!r}")
        if self.turnout is not None and not 0 < self.turnout <= 1:
            raise ValueError(f"turnout must be above 0 and at most 1, not {self.turnout}")
        size = np.size(self.shares)
        shares = _numbers("shares", self.shares, (size,))
        if shares.min() < -_SLACK or abs(shares.sum() - 1) > _SLACK:
            raise ValueError(f"shares must lie in [0, 1] and sum to 1, not {shares.tolist()}")
        shares = shares.clip(0, 1)
        checked: dict[str, Any] = {"shares": shares, **self._interval(shares)}
        if self.source_se is not None:
            checked["source_se"] = _part_of(checked.get("se"), self.source_se)
        if self.band is not None:
            checked["band"] = _numbers("band", self.band, (2, size))
        if self.draws is not None:
            checked["draws"] = _draws(self.draws, size)
        checked["diagnostics"] = {str(k): _diagnostic(k, v) for k, v in self.diagnostics.items()}
        for name, value in checked.items():
            object.__setattr__(self, name, value)

    @classmethod
    def from_draws(
        cls,
        draws: Floats,
        diagnostics: Diagnostics | None = None,
        interval: Interval = "sampling only",
    ) -> Self:
        """The mean, SD and central 95% of `draws`, which are shaped (draw, option).

        - `diagnostics`: numbers and text to keep in the results.
        - `interval`: what the interval allows for, as in `Answer`.
        """
        draws = _draws(draws, np.shape(draws)[-1])
        mean, (lower, upper) = draws.mean(axis=0), np.quantile(draws, [0.025, 0.975], axis=0)
        # The mean of very skewed draws can fall outside their central 95%.
        lower, upper = np.minimum(lower, mean), np.maximum(upper, mean)
        se = draws.std(axis=0, ddof=1)
        return cls(
            mean, lower, upper, se, draws=draws, diagnostics=diagnostics or {}, interval=interval
        )

    def _interval(self, shares: Floats) -> dict[str, Floats]:
        se = None if self.se is None else _numbers("se", self.se, shares.shape)
        if se is not None and se.min() < 0:
            raise ValueError(f"se must not be negative, not {se.tolist()}")
        if self.lower is not None or self.upper is not None:
            lower = _numbers("lower", self.lower, shares.shape)
            upper = _numbers("upper", self.upper, shares.shape)
        elif se is not None:
            lower, upper = shares - Z95 * se, shares + Z95 * se
        else:
            return {}
        if max((lower - shares).max(), (shares - upper).max()) > _SLACK:
            raise ValueError(
                f"the interval from {lower.tolist()} to {upper.tolist()} "
                f"does not hold the shares {shares.tolist()}"
            )
        lower, upper = lower.clip(0, shares), upper.clip(shares, 1)
        return {"lower": lower, "upper": upper, "se": (upper - lower) / 3.92 if se is None else se}


Answers = Mapping[str, Answer | Unanswered]


def answered_areas(answers: Answers) -> dict[str, Answer]:
    """The areas that have an answer."""
    return {area: answer for area, answer in answers.items() if isinstance(answer, Answer)}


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
    ) -> Self:
        """The estimate of a `task`, from its shares.

        - `shares`: shaped (area, option). One area needs only a row. pandas labels are honoured.
        - `se`, `lower`, `upper`: standard errors, or the ends of 95% intervals, in the same shape.
        - `source_se`: the part of each se that comes from the source, as in `Answer`.
        - `diagnostics`: numbers and text to keep in the results.
        - `interval`: what the interval allows for, as in `Answer`.
        """
        given = {"shares": shares, "se": se, "lower": lower, "upper": upper, "source_se": source_se}
        tables = {name: _table(name, v, task) for name, v in given.items() if v is not None}
        answers = {
            area: attempt(
                Answer,
                **{name: table[row] for name, table in tables.items()},
                diagnostics=diagnostics or {},
                interval=interval,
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
    ) -> Self:
        """The estimate of a `task`, from draws of its shares.

        - `draws`: shaped (draw, area, option). One area needs only (draw, option), which may be a
          DataFrame with a column for each option.
        - `diagnostics`: numbers and text to keep in the results.
        - `interval`: what the interval allows for, as in `Answer`.
        """
        if isinstance(draws, pd.DataFrame):
            draws = draws.iloc[:, _places("draws", draws.columns, task.options)].to_numpy()
        values = _unlabelled("draws", draws)
        values = values[:, None] if values.ndim == 2 else values
        if values.shape[1:] != (len(task.areas), len(task.options)) or len(values) < 2:
            raise ValueError(f"draws must be shaped (draw, area, option), not {np.shape(draws)}")

        answers = {
            area: attempt(Answer.from_draws, values[:, i], diagnostics, interval)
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
    silent = Unanswered("skipped", "the estimator gave no answer for this area")
    given = ((area, estimate.answers.get(area, silent)) for area in task.areas)
    return {area: attempt(_remade, answer, len(task.options)) for area, answer in given}


def _remade(answer: object, options: int) -> Answer | Unanswered:
    """A checked copy, since a plugin can write into an answer's arrays after making it."""
    if not isinstance(answer, Answer | Unanswered):
        raise TypeError(f"the estimate holds a {type(answer).__name__}, not an Answer")
    if isinstance(answer, Answer) and len(answer.shares) != options:
        raise ValueError(f"{len(answer.shares)} shares for {options} options")
    return replace(answer)


def _unlabelled(name: str, values: object) -> Floats:
    rows = values if isinstance(values, list | tuple) else [values]
    if any(isinstance(row, _LABELLED) for row in rows):
        raise TypeError(
            f"the pandas labels of {name} would be lost: pass an array in the order of "
            "task.options, or one labelled table to Estimate.from_shares or Estimate.from_draws"
        )
    return np.asarray(values, dtype=float)


def _draws(values: object, options: int) -> Floats:
    draws = _unlabelled("draws", values).copy()
    if draws.shape[1:] != (options,) or len(draws) < 2:
        raise ValueError(f"draws must be two or more, shaped (draw, option), not {draws.shape}")
    if not np.isfinite(draws).all():
        raise ValueError("draws must be finite numbers")
    return draws


def _diagnostic(name: object, value: Any) -> float | str:
    try:
        return value if isinstance(value, str | int) else float(value)
    except (TypeError, ValueError):
        kind = type(value).__name__
        raise TypeError(f"the diagnostic {name!r} must be a number or text, not {kind}") from None


def _numbers(name: str, values: object, shape: tuple[int, ...]) -> Floats:
    numbers = _unlabelled(name, values).copy()
    if numbers.shape != shape or not np.isfinite(numbers).all():
        raise ValueError(f"{name} must be a finite number for each option, not {numbers.tolist()}")
    return numbers


def _part_of(se: Floats | None, values: object) -> Floats:
    if se is None:
        raise ValueError("source_se is a part of se, so it needs an se or an interval")
    part = _numbers("source_se", values, se.shape)
    if part.min() < 0 or (part - se).max() > _SLACK:
        raise ValueError(f"source_se must be from 0 to the se {se.tolist()}, not {part.tolist()}")
    return np.minimum(part, se)


def _places(name: str, labels: "pd.Index[Any]", wanted: Sequence[str]) -> list[int]:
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
    table = np.atleast_2d(_unlabelled(name, values))
    if table.shape != (shape := (len(task.areas), len(task.options))):
        raise ValueError(f"{name} must be shaped (area, option), {shape}, not {table.shape}")
    return table
