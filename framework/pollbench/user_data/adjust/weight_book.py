"""The weights that `adjust` hands over, and the margins that they meet."""

from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd

from pollbench.core.table import Floats
from pollbench.core.weights import Weights
from pollbench.user_data.adjust.adjustment import Headline
from pollbench.user_data.adjust.counting import Count
from pollbench.user_data.adjust.margins import margins
from pollbench.user_data.adjust.tabulator import WeightedWave
from pollbench.user_data.adjust.waves import Wave
from pollbench.user_data.adjust.weighting import ByArea, asked_of_all, in_every_area
from pollbench.user_data.line_up import SideBySide
from pollbench.user_data.tables.question import Question


class WeightBook:
    """Each wave's weights, as they were made for the first question that it was asked."""

    def __init__(self) -> None:
        self.for_groups: dict[str, WeightedWave] = {}
        self._made: dict[str, ByArea] = {}
        self._columns: list[pd.DataFrame] = []
        self._margins: list[pd.DataFrame] = []
        self._varying: dict[str, None] = {}

    def add(
        self, wave: Wave, side: SideBySide, count: Count, question: Question, headline: Headline
    ) -> None:
        """Take any new weights of a question's estimators. The margins are those of the first."""
        labels = headline.unwidened(side.estimators)
        adjusting = [label for label in labels if side.estimators[label].needs_source]
        wanted = [label for label in labels if label in (*adjusting, headline.weighted_by)]
        made: ByArea = {label: count.weights(label) for label in wanted if count.weights(label)}
        if wave.name in self._made:
            first = self._made[wave.name]
            for label in adjusting:
                if _differ(made.get(label, {}), first.get(label, {})):
                    self._varying[label] = None
            return
        everybody = asked_of_all(side.task)
        made = in_every_area(side, made, everybody)
        quoted = {label: made[label] for label in made if label == headline.weighted_by}
        self.for_groups[wave.name] = WeightedWave(wave.rows, count.weighted_areas(quoted), question)
        made = self._made[wave.name] = {label: made[label] for label in made if label in adjusting}
        columns: dict[str, Floats] = {}
        for label, by_area in made.items():
            for area, weights in by_area.items():
                name = f"{label}_{area}" if area == side.task.nation else label
                column = columns.setdefault(name, np.full(len(wave.interviews.rows), np.nan))
                column[count.rows(area)] = weights.values / np.nanmean(weights.values)
        self._columns.append(pd.DataFrame(columns, wave.interviews.rows))
        rows = margins(made, everybody)
        self._margins.append(rows.assign(wave=wave.name) if wave.name else rows)

    def columns(self) -> pd.DataFrame:
        """By row number: a column for each estimator, and one for the whole of many areas.

        They average 1 in each area and wave.
        """
        return pd.concat(self._columns)

    def margins(self) -> pd.DataFrame:
        """The first headline's wave comes first."""
        return pd.concat(self._margins, ignore_index=True)

    def notes(self) -> Iterator[str]:
        for label in self._varying:
            yield f"The weights of {label} depend on the question. Those given are for the first"


def _differ(ours: Mapping[str, Weights], theirs: Mapping[str, Weights]) -> bool:
    pairs = ((ours[area].values, theirs[area].values) for area in ours.keys() & theirs.keys())
    return not all(np.array_equal(*pair, equal_nan=True) for pair in pairs)
