"""One area's shares, and their uncertainty."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from operator import sub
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
_PLAIN = float, int, str
_FIGURES = "shares", "lower", "upper", "se", "band", "source_se", "covariance"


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
        shares = _numbers("shares", self.shares, size)
        if min(shares) < -_SLACK or abs(sum(shares) - 1) > _SLACK:
            raise ValueError(f"shares must lie in [0, 1] and sum to 1, not {shares}")
        if min(shares) < 0 or max(shares) > 1:
            shares = [min(max(share, 0.0), 1.0) for share in shares]
        attributes = vars(self)
        if self.covariance is not None:
            attributes["covariance"] = _covariance(self.covariance, size)
        rows = {"shares": shares, **self._interval(shares)}
        if self.source_se is not None:
            rows["source_se"] = _part_of(rows.get("se"), self.source_se)
        for name, row in rows.items():
            attributes[name] = np.array(row)
        if self.band is not None:
            attributes["band"] = _band(self.band, size)
        self._check_the_rest()
        attributes["_as_checked"] = self._state()

    def _check_the_rest(self) -> None:
        """Check and copy the parts that take as long to compare as to check."""
        attributes = vars(self)
        if self.draws is not None:
            attributes["draws"] = _draws(self.draws, len(self.shares))
        attributes["diagnostics"] = {
            str(name): value if type(value) in _PLAIN else _diagnostic(name, value)
            for name, value in self.diagnostics.items()
        }
        if self.notes:
            attributes["notes"] = tuple(arguments.listed("notes", self.notes))

    def _state(self) -> list[object]:
        """What tells whether its figures have been written into."""
        state: list[object] = [self.interval, self.turnout]
        for name in _FIGURES:
            array = getattr(self, name)
            state.append((array.shape, array.tobytes()) if type(array) is np.ndarray else array)
        return state

    def __copy__(self) -> Self:
        """A checked copy with figures of its own. They are checked again only if they changed."""
        if self._state() != vars(self).get("_as_checked"):
            return replace(self)
        copy = object.__new__(type(self))
        attributes = vars(copy)
        attributes.update(vars(self))
        for name in _FIGURES:
            if attributes[name] is not None:
                attributes[name] = attributes[name].copy()
        copy._check_the_rest()
        return copy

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

    def _interval(self, shares: list[float]) -> dict[str, list[float]]:
        size = len(shares)
        se = None if self.se is None else _numbers("se", self.se, size)
        if se is not None and min(se) < 0:
            raise ValueError(f"se must not be negative, not {se}")
        if self.lower is not None or self.upper is not None:
            lower, upper = _numbers("lower", self.lower, size), _numbers("upper", self.upper, size)
        elif se is not None:
            lower = [share - Z95 * error for share, error in zip(shares, se, strict=True)]
            upper = [share + Z95 * error for share, error in zip(shares, se, strict=True)]
        else:
            return {}
        if max(map(sub, lower, shares)) > _SLACK or max(map(sub, shares, upper)) > _SLACK:
            raise ValueError(
                f"the interval from {lower} to {upper} does not hold the shares {shares}"
            )
        for option, share in enumerate(shares):
            if not 0 < lower[option] <= share <= upper[option] <= 1:
                lower[option] = min(max(0.0, lower[option]), share)
                upper[option] = max(min(1.0, upper[option]), share)
        if se is None:
            se = [width / 3.92 for width in map(sub, upper, lower)]
        return {"lower": lower, "upper": upper, "se": se}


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


def _numbers(name: str, values: object, options: int) -> list[float]:
    array = unlabelled(name, values)
    numbers: list[float] = array.tolist()
    if array.shape != (options,) or not all(map(math.isfinite, numbers)):
        raise ValueError(f"{name} must be a finite number for each option, not {numbers}")
    return numbers


def _band(values: object, options: int) -> Floats:
    band = unlabelled("band", values).copy()
    if band.shape != (2, options) or not np.isfinite(band).all():
        raise ValueError(f"band must be a finite number for each option, not {band.tolist()}")
    return band


def _covariance(values: object, options: int) -> Floats:
    matrix = unlabelled("covariance", values).copy()
    if matrix.shape != (options, options) or not all(map(math.isfinite, matrix.ravel().tolist())):
        raise ValueError(f"covariance must be finite, shaped (option, option), not {matrix.shape}")
    rows = matrix.tolist()
    for i, row in enumerate(rows):
        for j in range(i + 1):
            beyond = row[j] * row[j] - 1.001 * row[i] * rows[j][j]
            if row[i] < 0 or beyond > 1e-20 or abs(row[j] - rows[j][i]) > 1e-9:
                raise ValueError(f"{rows} is not a covariance matrix")
    return matrix


def _part_of(se: list[float] | None, values: object) -> list[float]:
    if se is None:
        raise ValueError("source_se is a part of se, so it needs an se or an interval")
    part = _numbers("source_se", values, len(se))
    if min(part) < 0 or max(map(sub, part, se)) > _SLACK:
        raise ValueError(f"source_se must be from 0 to the se {se}, not {part}")
    return list(map(min, part, se))
