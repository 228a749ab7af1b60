"""Who is in an estimator's shares, and why each of the rest is not.

Both n and the list of exclusions come from here, so they always add up to the interviews.
"""

from dataclasses import replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from pollbench.core.parts.sample import LEFT_OUT
from pollbench.core.table import Ints
from pollbench.core.weights import Weights
from pollbench.user_data.adjust.crosstabs import WeightedArea
from pollbench.user_data.adjust.weighting import ByArea, weights_in
from pollbench.user_data.line_up import SideBySide
from pollbench.user_data.tables.question import NO_VOTE, Question

Mask = NDArray[np.bool_]
Rows = Ints | slice


class Count:
    """The interviews behind each answer of a `side`, whose task has one poll."""

    def __init__(self, side: SideBySide) -> None:
        self._side, self._table = side, side.task.polls[0].interviews
        self._named: Mask = self._table["vote"] < len(side.task.options)
        self._weights: dict[str, dict[str, Weights]] = {}
        self._modelled: dict[str, Mask] = {}

    @cached_property
    def _by_area(self) -> dict[str, Ints]:
        return self._table.area_rows()

    def rows(self, area: str) -> Rows:
        """The places of an area's interviews among the poll's."""
        if area == self._side.task.polls[0].area:
            return slice(None)
        return self._by_area.get(area, np.empty(0, np.intp))

    def weights(self, label: str) -> dict[str, Weights]:
        """An estimator's weights, in each area that has any."""
        if label not in self._weights:
            self._weights[label] = weights_in(self._side.answers[label], self._side.task)
        return self._weights[label]

    def weighted_areas(self, made: ByArea) -> list[WeightedArea]:
        """The areas that have the first of these estimators' weights, each with all that it has.

        A cell's first row is the one to quote, so no other weights may stand in for those.
        """
        task, areas = self._side.task, []
        quoted = next(iter(made.values()), {})
        for area, standing in zip(task.areas, task.standing(task.areas), strict=True):
            if area in quoted:
                weights = {
                    label: by_area[area] for label, by_area in made.items() if area in by_area
                }
                areas.append(WeightedArea(area, self.rows(area), weights, standing))
        return areas

    def as_counted(self, question: Question) -> Question:
        """The question with no answer for an option that does not stand there."""
        return replace(question, codes=np.where(self._named, self._table["vote"], NO_VOTE))

    def counted(self, label: str, area: str) -> Mask:
        """Whether each of an area's interviews is in the estimator's shares."""
        rows = self.rows(area)
        if weights := self.weights(label).get(area):
            return np.asarray(self._named[rows] & (np.abs(weights.values * weights.voting) > 0))
        if label not in self._modelled:
            self._modelled[label] = self._named & self._usable(label)
        return self._modelled[label][rows]

    def _usable(self, label: str) -> Mask | bool:
        """For an estimator with no weights. With no population, it takes the poll as it stands."""
        if not self._side.estimators[label].needs_source:
            return True
        voting = self._table.weights("turnout") > 0
        if self._side.reports(label, LEFT_OUT):
            return np.asarray(voting & self._table.complete())
        return voting

    def reasons(self, label: str, question: Question) -> NDArray[np.object_]:
        """Why each interview is not in the estimator's shares, or nothing if it is."""
        side, table = self._side, self._table
        whole, answered = side.task.polls[0].area, side.answered(label)
        counted, estimated = np.zeros((2, len(table)), bool)
        for area in [whole] if whole in answered else answered:
            counted[self.rows(area)] = self.counted(label, area)
            estimated[self.rows(area)] = True
        causes = {
            "named an option that does not stand there": ~self._named,
            "in an area with no estimate": ~estimated,
            "a turnout of 0": table.weights("turnout") == 0,
        }
        if self._side.reports(label, LEFT_OUT):
            causes |= {f"missing {v.name}": ~table.known(v.name) for v in table.covariates}
        reasons = question.reasons.copy()
        unexplained = ~counted & (question.codes >= 0)
        for reason, rows in causes.items():
            reasons[unexplained & rows] = reason
            unexplained &= ~rows
        reasons[unexplained] = "a weight of 0"
        return reasons
