"""A fitted logit's chances in any cells of a frame.

A frame takes billions of these, and an exponential for each would be most of the work. But a cell's
odds are those of its area times those of its kind of person, and there are far fewer of each.
"""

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


def fitted(design: Design, coefficients: Chances, frame: Table) -> Model:
    """The model with these `coefficients`, which are shaped (coefficient, draw)."""
    examples = _examples(frame["area"])
    same_area = examples[frame["area"]]
    of_areas = [name for name in design.variables if (frame[name][same_area] == frame[name]).all()]
    area_design, person_design, is_of_area = design.split(of_areas)
    area_logits = _logits(area_design, coefficients[is_of_area], frame.take(examples))
    # Huge logits can cancel each other, so they must be added up before they are clipped.
    if np.abs(area_logits).max() > _LARGEST_LOGIT / 2:
        return _Fitted(design, coefficients, np.ones_like(area_logits))
    return _Fitted(person_design, coefficients[~is_of_area], np.exp(-area_logits))


class _Fitted:
    """The effects of kinds of people, and the odds `against` success shaped (area, draw)."""

    def __init__(self, design: Design, coefficients: Chances, against: Chances) -> None:
        self._design, self._coefficients, self._against = design, coefficients, against
        self._last_kinds: list[bytes] | None = None
        self._last_odds = coefficients[:0]

    def __call__(self, cells: Table) -> Chances:
        kind, area = cells.distinct(self._design.variables)[1], cells["area"]
        odds = self._odds(cells, _examples(kind))
        chances: Chances = np.empty((len(cells), odds.shape[1]), np.float32)
        step = max(_BLOCK // odds.shape[1], 1)
        for start in range(0, len(cells), step):
            rows = slice(start, start + step)
            successes = odds[kind[rows]]
            trials = self._against[area[rows]]
            trials += successes
            np.divide(successes, trials, out=chances[rows])
        return chances

    def _odds(self, cells: Table, rows: NDArray[np.intp]) -> Chances:
        """The odds on success of the kinds of people in these rows."""
        # A frame comes in chunks, and most have the same kinds as the one before.
        kinds = [cells[name][rows].tobytes() for name in self._design.variables]
        if kinds != self._last_kinds:
            logits = _logits(self._design, self._coefficients, cells.take(rows))
            logits.clip(-_LARGEST_LOGIT, _LARGEST_LOGIT, out=logits)
            self._last_kinds, self._last_odds = kinds, np.exp(logits, out=logits)
        return self._last_odds

    @cached_property
    def centre(self) -> Model:
        """The model at the mean of its coefficients."""
        against = np.exp(np.log(self._against).mean(axis=1, keepdims=True))
        return _Fitted(self._design, self._coefficients.mean(axis=1, keepdims=True), against)


def _logits(design: Design, coefficients: Chances, cells: Table) -> Chances:
    terms = design.terms(cells)
    if not terms:
        return np.zeros((len(cells), coefficients.shape[1]), np.float32)
    return np.asarray(matrix(terms, np.float32) @ coefficients)


def _examples(codes: NDArray[np.intp]) -> NDArray[np.intp]:
    """For each code, a row that has it, or else the first row."""
    rows = np.zeros(codes.max() + 1, dtype=np.intp)
    rows[codes] = np.arange(len(codes))
    return rows
