"""A question's figures in every group of some banners, under one set of weights."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, fields, replace
from itertools import accumulate, pairwise
from typing import Self

import numpy as np

from pollbench.core.intervals import Z95
from pollbench.core.ratios import Ratios, Responses, Split
from pollbench.core.table import Floats, Ints
from pollbench.core.weights import Precision, Weights
from pollbench.user_data.findings import is_thin

# A banner with more groups than this is not tested, as its pairs would be too many to read.
MOST_TESTED = 52
# A batch holds a few arrays of its groups by its figures by the weights' cells.
_MOST_NUMBERS, _MOST_GROUPS = 5_000_000, 200
Intervals = Callable[[Ratios], Precision]


@dataclass(frozen=True)
class GroupFigures:
    """Arrays whose first axis is the groups, and whose next, if any, is the figures.

    `variance` is the linearised one, which the guards on `se` have not touched.
    """

    estimate: Floats
    lower: Floats
    upper: Floats
    se: Floats
    covariance: Floats
    variance: Floats
    n: Ints
    effective_n: Floats
    stretch: Floats

    @classmethod
    def of(cls, ratios: Ratios, intervals: Intervals) -> Self:
        lower, upper, se, covariance, _ = intervals(ratios)
        figures = ratios.estimates, lower, upper, se, covariance, _variance(ratios)
        return cls(*figures, ratios.n, ratios.effective_n, ratios.stretch)

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        """The groups of each of the `parts` in turn."""
        names = [field.name for field in fields(cls)]
        return cls(*(np.concatenate([getattr(part, name) for part in parts]) for name in names))

    @property
    def thin(self) -> np.ndarray:
        return np.asarray(is_thin(self.n, self.effective_n))


def in_groups(
    weights: Weights, responses: Responses, splits: Sequence[Split], intervals: Intervals
) -> tuple[GroupFigures, list[Floats | None]]:
    """The figures of each split's groups in turn, and the variances of each one's differences.

    Those are shaped (figure, group, group), or None for a split that is too large to test.
    """
    most = _most_groups(weights, responses)
    if sum(split.groups for split in splits) <= most:
        ratios = Ratios(weights, responses, splits)
        every = ratios.variances_of_differences()
        ends = pairwise(accumulate((split.groups for split in splits), initial=0))
        variances = [every[:, a:b, a:b] if b - a <= MOST_TESTED else None for a, b in ends]
        return GroupFigures.of(ratios, intervals), variances
    if len(splits) > 1:
        parts = [in_groups(weights, responses, [split], intervals) for split in splits]
        return GroupFigures.joined([part[0] for part in parts]), [part[1][0] for part in parts]
    (split,) = splits
    pieces = (Ratios(weights, responses, [piece]) for piece in _pieces(split, most))
    figures = GroupFigures.joined([GroupFigures.of(ratios, intervals) for ratios in pieces])
    if split.groups > MOST_TESTED:
        return figures, [None]
    each = (Ratios(weights, one, splits).variances_of_differences() for one in _singly(responses))
    return figures, [np.concatenate(list(each))]


def of_means(ratios: Ratios) -> Precision:
    """The textbook intervals. One respondent shows no spread, and so gives none."""
    se = np.where(ratios.n[:, None] > 1, np.sqrt(_variance(ratios)), np.nan)
    reach = Z95 * ratios.stretch[:, None] * se
    return Precision(
        ratios.estimates - reach, ratios.estimates + reach, se, ratios.covariance, None
    )


def _variance(ratios: Ratios) -> Floats:
    variance = ratios.covariance.diagonal(axis1=1, axis2=2)
    if ratios.from_source is None:
        return variance
    return np.asarray(variance + np.einsum("gkgk->gk", ratios.from_source))


def _most_groups(weights: Weights, responses: Responses) -> int:
    figures, answers = responses.values.shape
    clusters = 0 if weights.sampling.simple else len(weights.sampling.units()[1])
    most = min(_MOST_NUMBERS // (figures * max(weights.cells, answers, clusters)), _MOST_GROUPS)
    if not weights.exact:
        # The source's covariance is of every figure of every group with every other.
        most = min(most, int(_MOST_NUMBERS**0.5) // figures)
    return max(most, 1)


def _pieces(split: Split, most: int) -> Iterator[Split]:
    for start in range(0, split.groups, most):
        groups, codes = min(most, split.groups - start), split.codes - start
        yield Split(np.where((codes >= 0) & (codes < groups), codes, -1), groups)


def _singly(responses: Responses) -> Iterator[Responses]:
    for figure in range(len(responses.values) - 1):
        yield replace(responses, values=responses.values[[figure, -1]])
