"""A fitted logit's chances in any cells of a frame.

A frame takes billions of these, and an exponential for each would be most of the work. But a cell's
odds are those of its area times those of its kind of person, and there are far fewer of each.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from pollbench import Table
from pollbench_plugins.models import Chances, Model
from pollbench_plugins.models.design import Design
from pollbench_plugins.models.laplace import matrix

# Single precision holds the odds up to this logit.
_LARGEST_LOGIT = 80
# So many chances stay in the processor's cache from one step to the next.
_BLOCK = 50_000


class _Odds:
    """Some of a design's effects, with their coefficients shaped (coefficient, draw)."""

    def __init__(self, design: Design, coefficients: Chances) -> None:
        self._design, self._coefficients = design, coefficients
        self._last_cells: list[bytes] | None = None
        self._last_odds = coefficients[:0]

    def logits(self, cells: Table) -> Chances:
        terms = self._design.terms(cells)
        if not terms:
            return np.zeros((len(cells), self._coefficients.shape[1]), np.float32)
        return np.asarray(matrix(terms, np.float32) @ self._coefficients)

    def of(self, cells: Table) -> tuple[Chances, NDArray[np.intp]]:
        """The odds of the cells that these effects tell apart, and each cell's place among them."""
        place = cells.distinct(self._design.variables)[1]
        examples = _examples(place)
        # A frame comes in chunks, and most have the same kinds of people as the one before.
        key = [cells[name][examples].tobytes() for name in self._design.variables]
        if key != self._last_cells:
            logits = self.logits(cells.take(examples))
            logits.clip(-_LARGEST_LOGIT, _LARGEST_LOGIT, out=logits)
            self._last_cells, self._last_odds = key, np.exp(logits, out=logits)
        return self._last_odds, place

    def mean(self) -> "_Odds":
        return _Odds(self._design, self._coefficients.mean(axis=1, keepdims=True))


@dataclass(frozen=True)
class Fitted:
    """The odds on success of each kind of `person`, and those against it in each `area`."""

    person: _Odds
    area: _Odds

    @classmethod
    def of(cls, design: Design, coefficients: Chances, frame: Table) -> "Fitted":
        """The `coefficients` are shaped (coefficient, draw)."""

        def split(names: list[str]) -> "Fitted":
            by_area, rest, is_by_area = design.split(names)
            return cls(
                _Odds(rest, coefficients[~is_by_area]), _Odds(by_area, -coefficients[is_by_area])
            )

        examples = _examples(frame["area"])
        same_area = examples[frame["area"]]
        fitted = split([n for n in design.variables if (frame[n][same_area] == frame[n]).all()])
        # Huge logits can cancel each other, so they must be added up before they are clipped.
        largest = np.abs(fitted.area.logits(frame.take(examples))).max()
        return fitted if largest < _LARGEST_LOGIT / 2 else split([])

    def __call__(self, cells: Table) -> Chances:
        person_odds, person = self.person.of(cells)
        area_odds, area = self.area.of(cells)
        chances: Chances = np.empty((len(cells), person_odds.shape[1]), np.float32)
        step = max(_BLOCK // chances.shape[1], 1)
        for start in range(0, len(cells), step):
            rows = slice(start, start + step)
            successes = person_odds[person[rows]]
            trials = area_odds[area[rows]]
            trials += successes
            np.divide(successes, trials, out=chances[rows])
        return chances

    @cached_property
    def centre(self) -> Model:
        return Fitted(self.person.mean(), self.area.mean())


def _examples(codes: NDArray[np.intp]) -> NDArray[np.intp]:
    """For each code, a row that has it, or else the first row."""
    rows = np.zeros(codes.max() + 1, dtype=np.intp)
    rows[codes] = np.arange(len(codes))
    return rows
