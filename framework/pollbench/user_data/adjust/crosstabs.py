"""A question's shares, nets and mean in each group, under the whole sample's weights."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial

import numpy as np
import pandas as pd

from pollbench.core.contrast import Ends, leads
from pollbench.core.intervals import Z95
from pollbench.core.ratios import Responses, Split
from pollbench.core.table import Floats, Ints
from pollbench.core.weights import Standing, Weights, guarded
from pollbench.user_data.adjust.columns import Columns, labels, where
from pollbench.user_data.adjust.group_figures import (
    MOST_TESTED,
    GroupFigures,
    in_groups,
    of_means,
)
from pollbench.user_data.findings import BAND, CELL, ESTIMATES
from pollbench.user_data.tables.groups import Groups
from pollbench.user_data.tables.question import Question

FIGURES = [*ESTIMATES, *BAND, *CELL, "n", "effective_n", "thin"]
DIFFERENCES = ["area", "question", "option", "by", "first", "second", "estimate", "se"]
DIFFERENCES += ["significant"]
# In brackets, so that no answer is taken for it.
MEAN = "(mean)"
# The figures of some groups, and for each banner the variances of its groups' differences.
Tested = tuple[GroupFigures, list[Floats | None]]


@dataclass(frozen=True)
class WeightedArea:
    """An area's `rows` among a wave's interviews, and their `weights` by each estimator's label.

    The first label is the one to quote. `standing` says which options of a vote stand there.
    """

    name: str
    rows: Ints | slice
    weights: Mapping[str, Weights]
    standing: Standing = True


@dataclass
class Tables:
    """The parts of an adjustment's tables of these names."""

    estimates: list[Columns] = field(default_factory=list)
    contrasts: list[Columns] = field(default_factory=list)
    means: list[Columns] = field(default_factory=list)
    differences: list[Columns] = field(default_factory=list)


class Crosstab:
    """Adds a `question`'s rows to the `tables`."""

    def __init__(self, question: Question, tables: Tables) -> None:
        self._question, self._tables = question, tables
        self._names = [*question.shown, *question.nets]

    def add_groups(self, area: WeightedArea, banners: Sequence[Groups]) -> None:
        """The shares and nets of each group, by each estimator. The first one's are tested."""
        if not (banners and self._names):
            return
        tested = [self._shares(self._question, area, label, banners) for label in area.weights]
        figures = dict(zip(area.weights, (figures for figures, _ in tested), strict=True))
        self._tables.estimates.append(self._rows(area.name, banners, figures, self._names))
        if self._question.shows_all:
            self._tables.contrasts.append(self._contrasts(area.name, banners, figures))
        self._add_differences(area.name, banners, tested[0], self._names)

    def add_means(self, area: WeightedArea, banners: Sequence[Groups]) -> None:
        """Any mean of each group, by the first estimator."""
        if self._question.scores is None:
            return
        label = next(iter(area.weights))
        tested = self._means(self._question, area, banners)
        self._tables.means.append(self._rows(area.name, banners, {label: tested[0]}, [MEAN]))
        self._add_differences(area.name, banners, tested, [MEAN])

    def add_waves(self, by: str, waves: Mapping[str, tuple[Question, WeightedArea]]) -> None:
        """One area's mean in each wave, and the tests between waves, which are different people."""
        banner = Groups(by, list(waves), np.arange(len(waves)))
        area = next(iter(waves.values()))[1]
        label = next(iter(area.weights))
        shares, means = [], []
        for question, in_wave in waves.values():
            everybody = [Groups.everybody(len(question.codes))]
            if self._names:
                shares.append(self._shares(question, in_wave, label, everybody)[0])
            if question.scores is not None:
                means.append(self._means(question, in_wave, everybody)[0])
        if shares:
            self._add_differences(area.name, [banner], _apart(shares), self._names)
        if means:
            tested = _apart(means)
            self._tables.means.append(self._rows(area.name, [banner], {label: tested[0]}, [MEAN]))
            self._add_differences(area.name, [banner], tested, [MEAN])

    def _shares(
        self, question: Question, area: WeightedArea, label: str, banners: Sequence[Groups]
    ) -> Tested:
        weights, alone = area.weights[label], np.eye(len(question.options))
        nets = [alone[list(members)].sum(axis=0) for members in question.nets.values()]
        figures = np.vstack([alone[: len(question.shown)], *nets])
        standing = (figures * area.standing).sum(axis=1) > 0
        codes = question.codes[area.rows][weights.kept].astype(np.intp)
        responses = Responses.coded(codes, figures, weights.voting[weights.kept])
        splits = _splits(banners, area, weights)
        return in_groups(weights, responses, splits, partial(guarded, standing=standing))

    def _means(self, question: Question, area: WeightedArea, banners: Sequence[Groups]) -> Tested:
        assert question.scores is not None
        weights = next(iter(area.weights.values()))
        scores = np.where(question.codes >= 0, question.scores, np.nan)
        codes, distinct = pd.factorize(scores[area.rows][weights.kept])
        responses = Responses.coded(codes, distinct[None], weights.voting[weights.kept])
        return in_groups(weights, responses, _splits(banners, area, weights), of_means)

    def _rows(
        self,
        area: str,
        banners: Sequence[Groups],
        figures: Mapping[str, GroupFigures],
        names: Sequence[str],
    ) -> Columns:
        """A row for each group, estimator and figure, where the group has a respondent."""
        by, group = _names_of(banners)
        n = _by_estimator(figures, "n")[:, :, None]
        return where(
            np.broadcast_to(n > 0, (*n.shape[:2], len(names))),
            area=area,
            option=labels(names),
            estimator=labels(figures)[:, None],
            **{name: _by_estimator(figures, name) for name in ("estimate", "lower", "upper", "se")},
            interval="sampling only",
            **dict.fromkeys(BAND, np.nan),
            question=self._question.name,
            by=by[:, None, None],
            group=group[:, None, None],
            n=n,
            effective_n=_by_estimator(figures, "effective_n")[:, :, None],
            thin=_by_estimator(figures, "thin")[:, :, None],
        )

    def _contrasts(
        self, area: str, banners: Sequence[Groups], figures: Mapping[str, GroupFigures]
    ) -> Columns:
        """Each estimator's lead between the two who are ahead by its group's first estimator."""
        options, present = labels(self._question.options), _by_estimator(figures, "n") > 0
        groups = np.arange(len(present))
        quoted = _by_estimator(figures, "estimate")[groups, present.argmax(axis=1), : len(options)]
        first, second = np.argsort(-quoted, axis=1, kind="stable").T[:2]

        def of(option: Ints) -> Ends:
            return Ends(*(_by_estimator(figures, n)[groups, :, option] for n in Ends._fields))

        covariance = _by_estimator(figures, "covariance")
        product = covariance[groups, :, first, first] * covariance[groups, :, second, second]
        # A group that is all of one option shows no correlation, and two shares' is then -1.
        correlation = np.full(product.shape, -1.0)
        between = covariance[groups, :, first, second]
        np.divide(between, np.sqrt(product), out=correlation, where=product > 0)
        by, group = _names_of(banners)
        return where(
            present,
            area=area,
            first=options[first, None],
            second=options[second, None],
            estimator=labels(figures),
            **leads(of(first), of(second), correlation),
            question=self._question.name,
            by=by[:, None],
            group=group[:, None],
        )

    def _add_differences(
        self, area: str, banners: Sequence[Groups], tested: Tested, names: Sequence[str]
    ) -> None:
        """A row for each pair of a banner's groups and each figure, unless a base is thin."""
        figures, pairs = tested[0], list(_pairs(banners, tested[1]))
        if not pairs:
            return
        first, second, variance = map(np.concatenate, zip(*pairs, strict=True))
        difference, se = figures.estimate[first] - figures.estimate[second], np.sqrt(variance)
        stretch = np.maximum(figures.stretch[first], figures.stretch[second])[:, None]
        by, group = _names_of(banners)
        thin = figures.thin[first] | figures.thin[second]
        rows = where(
            np.broadcast_to(~thin[:, None], difference.shape),
            area=area,
            question=self._question.name,
            option=labels(names),
            by=by[first, None],
            first=group[first, None],
            second=group[second, None],
            estimate=difference,
            se=se,
            # With no variance at all, rounding must not make a difference.
            significant=abs(difference) > Z95 * stretch * se + 1e-12,
        )
        self._tables.differences.append(rows)


def _splits(banners: Sequence[Groups], area: WeightedArea, weights: Weights) -> list[Split]:
    return [Split(by.codes[area.rows][weights.kept], len(by.levels)) for by in banners]


def _names_of(banners: Sequence[Groups]) -> tuple[np.ndarray, np.ndarray]:
    """Each group's banner, and its own name."""
    by = labels(banner.name for banner in banners for _ in banner.levels)
    return by, labels(level for banner in banners for level in banner.levels)


def _by_estimator(figures: Mapping[str, GroupFigures], name: str) -> np.ndarray:
    """One of the arrays, with the estimators as its second axis."""
    return np.array([getattr(one, name) for one in figures.values()]).swapaxes(0, 1)


def _pairs(
    banners: Sequence[Groups], variances: Sequence[Floats | None]
) -> Iterator[tuple[Ints, Ints, Floats]]:
    """For each tested banner: its pairs' places among all the groups, and their variances."""
    start = 0
    for banner, variance in zip(banners, variances, strict=True):
        if variance is not None and len(banner.levels) > 1:
            places = np.arange(len(banner.levels))
            first, second = np.nonzero(places[:, None] < places)
            yield start + first, start + second, variance[:, first, second].T
        start += len(banner.levels)


def _apart(samples: Sequence[GroupFigures]) -> Tested:
    """Separate samples as one banner, in which the variance of a difference is the sum of two."""
    figures = GroupFigures.joined(samples)
    variance = figures.variance.T
    if len(samples) > MOST_TESTED:
        return figures, [None]
    return figures, [variance[:, :, None] + variance[:, None]]
