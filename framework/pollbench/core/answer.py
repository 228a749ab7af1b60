"""One area's shares, and their uncertainty."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal, Self, get_args

import numpy as np

from pollbench.core import arguments
from pollbench.core.errors import Unanswered
from pollbench.core.intervals import Z95, count_covariance, quantiles
from pollbench.core.table import Floats
from pollbench.lazy import pd

if TYPE_CHECKING:
    from pollbench.core.weights import Weights

Diagnostics = Mapping[str, float | str]
Interval = Literal["sampling only", "sampling and selection", "selection only", "total error"]
_SLACK = 1e-6
_INTERVALS = get_args(Interval)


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
    `covariance` is that of the shares, whose correlations a lead's interval needs; `se` still sets
    their size. `stretch` is Student's interval over the normal one, where few clusters give the se.
    `weighting` answers for groups under the same weights.
    `notes` are what a reader of these figures should know. `adjust` and `average` print them.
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
    covariance: Floats | None = None
    stretch: float = 1
    weighting: "Weights | None" = field(default=None, repr=False)
    notes: Sequence[str] = ()

    def __post_init__(self) -> None:
        if self.interval not in _INTERVALS:
            raise ValueError(f"interval must be one of {_INTERVALS}, not {self.interval!r}")
        if self.turnout is not None and not 0 < self.turnout <= 1:
            raise ValueError(f"turnout must be above 0 and at most 1, not {self.turnout}")
        # A run checks millions of answers, and on so few numbers lists are quicker than arrays.
        size = np.size(self.shares)
        shares = _numbers("shares", self.shares, (size,))
        if min(listed := shares.tolist()) < -_SLACK or abs(sum(listed) - 1) > _SLACK:
            raise ValueError(f"shares must lie in [0, 1] and sum to 1, not {listed}")
        if min(listed) < 0 or max(listed) > 1:
            shares = shares.clip(0, 1)
        if self.covariance is not None:
            object.__setattr__(self, "covariance", _covariance(self.covariance, size))
        checked: dict[str, Any] = {"shares": shares, **self._interval(shares)}
        if self.source_se is not None:
            checked["source_se"] = _part_of(checked.get("se"), self.source_se)
        if self.band is not None:
            checked["band"] = _numbers("band", self.band, (2, size))
        if self.draws is not None:
            checked["draws"] = _draws(self.draws, size)
        checked["diagnostics"] = {str(k): _diagnostic(k, v) for k, v in self.diagnostics.items()}
        if self.notes:
            checked["notes"] = tuple(arguments.listed("notes", self.notes))
        vars(self).update(checked)

    @classmethod
    def from_draws(
        cls,
        draws: Floats,
        diagnostics: Diagnostics | None = None,
        interval: Interval = "sampling only",
        notes: Sequence[str] = (),
    ) -> Self:
        """The mean, SD and central 95% of `draws`, which are shaped (draw, option).

        - `diagnostics`: numbers and text to keep in the results.
        - `interval`, `notes`: what the interval allows for, and remarks, as in `Answer`.
        """
        draws = _draws(draws, np.shape(draws)[-1])
        mean, (lower, upper) = draws.mean(axis=0), quantiles(draws, 0.025, 0.975)
        # The mean of very skewed draws can fall outside their central 95%.
        lower, upper = np.minimum(lower, mean), np.maximum(upper, mean)
        se = draws.std(axis=0, ddof=1)
        return cls(
            mean,
            lower,
            upper,
            se,
            draws=draws,
            diagnostics=diagnostics or {},
            interval=interval,
            notes=notes,
        )

    def full_covariance(self) -> Floats:
        """The shares' covariance, with `se` squared on its diagonal, or zeros if there is no se.

        The correlations are those of `covariance`, or else of `draws`, or else of the counts in
        one sample, which is exact for two options.
        """
        # A trace of the last settles the correlations of a share that does not vary.
        spread = 1e-12 * count_covariance((self.shares + 1e-6) / (1 + 1e-6 * len(self.shares)))
        if self.covariance is not None:
            spread += self.covariance
        elif self.draws is not None:
            spread += np.cov(self.draws.T)
        scale = (0 if self.se is None else self.se) / np.sqrt(spread.diagonal())
        return np.asarray(spread * np.outer(scale, scale))

    def _interval(self, shares: Floats) -> dict[str, Floats]:
        se = None if self.se is None else _numbers("se", self.se, shares.shape)
        if se is not None and min(se.tolist()) < 0:
            raise ValueError(f"se must not be negative, not {se.tolist()}")
        if self.lower is not None or self.upper is not None:
            lower = _numbers("lower", self.lower, shares.shape)
            upper = _numbers("upper", self.upper, shares.shape)
        elif se is not None:
            lower, upper = shares - Z95 * se, shares + Z95 * se
        else:
            return {}
        if max((lower - shares).tolist() + (shares - upper).tolist()) > _SLACK:
            raise ValueError(
                f"the interval from {lower.tolist()} to {upper.tolist()} "
                f"does not hold the shares {shares.tolist()}"
            )
        lower = np.minimum(np.maximum(lower, 0), shares)
        upper = np.maximum(np.minimum(upper, 1), shares)
        return {"lower": lower, "upper": upper, "se": (upper - lower) / 3.92 if se is None else se}


Answers = Mapping[str, Answer | Unanswered]


def answered_areas(answers: Answers) -> dict[str, Answer]:
    """The areas that have an answer."""
    return {area: answer for area, answer in answers.items() if isinstance(answer, Answer)}


def unlabelled(name: str, values: object) -> Floats:
    if type(values) is np.ndarray:
        return np.asarray(values, dtype=float)
    rows = values if isinstance(values, list | tuple) else [values]
    if any(isinstance(row, (pd.Series, pd.DataFrame)) for row in rows):
        raise TypeError(
            f"the pandas labels of {name} would be lost: pass an array in the order of "
            "task.options, or one labelled table to Estimate.from_shares or Estimate.from_draws"
        )
    return np.asarray(values, dtype=float)


def _draws(values: object, options: int) -> Floats:
    # Held option by option, since NumPy is slow along an axis as short as the options.
    draws = unlabelled("draws", values).copy(order="F")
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
    numbers = unlabelled(name, values).copy()
    if numbers.shape != shape or not all(map(math.isfinite, numbers.flat)):
        raise ValueError(f"{name} must be a finite number for each option, not {numbers.tolist()}")
    return numbers


def _covariance(values: object, options: int) -> Floats:
    matrix = unlabelled("covariance", values).copy()
    if matrix.shape != (options, options) or not all(map(math.isfinite, matrix.flat)):
        raise ValueError(f"covariance must be finite, shaped (option, option), not {matrix.shape}")
    variances = matrix.diagonal()
    beyond = matrix * matrix - 1.001 * variances * variances[:, None]
    if min(variances.tolist()) < 0 or beyond.max() > 1e-20 or (matrix - matrix.T).max() > 1e-9:
        raise ValueError(f"{matrix.tolist()} is not a covariance matrix")
    return matrix


def _part_of(se: Floats | None, values: object) -> Floats:
    if se is None:
        raise ValueError("source_se is a part of se, so it needs an se or an interval")
    part = _numbers("source_se", values, se.shape)
    if min(part.tolist()) < 0 or max((part - se).tolist()) > _SLACK:
        raise ValueError(f"source_se must be from 0 to the se {se.tolist()}, not {part.tolist()}")
    return np.minimum(part, se)
