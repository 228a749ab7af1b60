"""From a formula's effects to the terms of a model, coded alike for a poll and a frame."""

import copy
import math
from collections.abc import Collection, Sequence
from typing import Self

import numpy as np
from numpy.typing import NDArray

from pollbench import Floats, NotApplicable, Table
from pollbench_plugins.models.formula import FUNCTIONS, Effect, Factor
from pollbench_plugins.models.laplace import Term

# A walk's SD is in units of this many logits a period, about a point, so that its prior is sane.
_STEP = 0.05
_MAX_LEVELS = 2**62


class Design:
    """A formula's effects on the levels and numbers that a poll's cells and a frame have."""

    def __init__(self, effects: Sequence[Effect], cells: Table, frame: Table) -> None:
        names = {name for e in effects for name in (*e.group, *(f.name for f in e.factors))}
        if absent := sorted(names - set(cells.variables)):
            raise NotApplicable(
                f"the formula has {absent[0]}, and the entry has only {', '.join(cells.variables)}"
            )
        self._codings = [_Coding(effect, effects, cells, frame) for effect in effects]

    @property
    def variables(self) -> list[str]:
        return sorted({name for coding in self._codings for name in coding.variables})

    def terms(self, cells: Table) -> list[Term]:
        return [coding.term(cells) for coding in self._codings]

    def split(self, names: Collection[str]) -> tuple[Self, Self, NDArray[np.bool_]]:
        """The effects of these variables alone, the rest, and which coefficients are the former's.

        The intercept is among the rest.
        """
        chosen, rest = copy.copy(self), copy.copy(self)
        chosen._codings = [c for c in self._codings if c.variables and c.variables <= set(names)]
        rest._codings = [c for c in self._codings if c not in chosen._codings]
        is_chosen = [coding in chosen._codings for coding in self._codings]
        return chosen, rest, np.repeat(is_chosen, [coding.size for coding in self._codings])


class _Coding:
    """One effect. Every level has a coefficient, so that none is the baseline."""

    def __init__(
        self, effect: Effect, effects: Sequence[Effect], cells: Table, frame: Table
    ) -> None:
        self.variables = {*effect.group, *(factor.name for factor in effect.factors)}
        self._varying, self._walk = bool(effect.group), False
        self._by = sorted(effect.group)
        self._numbers: list[tuple[Factor, float, float]] = []
        for factor in sorted(effect.factors, key=lambda f: (f.name, f.function, f.power)):
            levels = cells.variables[factor.name].levels
            if levels and factor != Factor(factor.name):
                raise NotApplicable(f"the formula takes {factor.name} for a number")
            if factor.function == "walk":
                self._varying, self._walk, self._by = True, True, [factor.name]
            elif len(levels) == 2 and Effect(effect.factors - {factor}, effect.group) in effects:
                self._numbers.append((factor, 0.5, 1.0))
            elif levels:
                self._by.append(factor.name)
            else:
                # With an intercept, centring keeps the model and makes its prior matter less.
                centred = effect == Effect(frozenset({factor})) and Effect(frozenset()) in effects
                self._numbers.append((factor, *_scale(factor, centred, cells, frame)))
        self._values = {
            name: np.union1d(cells[name], frame[name])
            for name in self._by
            if not cells.variables[name].levels
        }
        self._sizes = [len(cells.variables[n].levels or self._values[n]) for n in self._by]
        if math.prod(self._sizes) > _MAX_LEVELS:
            raise NotApplicable(f"{':'.join(self._by)} has too many levels")
        keys = np.concatenate([self._key(cells)[0], self._key(frame)[0]])
        few = math.prod(self._sizes) <= len(keys)
        self._keys = np.flatnonzero(np.bincount(keys)) if few else np.unique(keys)
        # A walk's first level is its origin, which needs no coefficient.
        self.size = max(len(self._keys) - self._walk, 1)

    def _key(self, cells: Table) -> tuple[NDArray[np.intp], NDArray[np.bool_]]:
        """Each cell's combination of levels, and whether it is known."""
        key, known = np.zeros(len(cells), dtype=np.intp), np.ones(len(cells), dtype=bool)
        for name, size in zip(self._by, self._sizes, strict=True):
            codes = cells[name]
            codes = np.searchsorted(self._values[name], codes) if name in self._values else codes
            key, known = key * size + codes, known & (codes >= 0)
        return key * known, known

    def term(self, cells: Table) -> Term:
        key, known = self._key(cells)
        every = self._keys[-1] == len(self._keys) - 1
        levels, values = key if every else np.searchsorted(self._keys, key), known.astype(float)
        for factor, centre, spread in self._numbers:
            values *= (_number(factor, cells) - centre) / spread * cells.known(factor.name)
        if self._walk and len(self._keys) > 1:
            # The walk starts from the smallest value, which for `period` is the task's date.
            (times,) = self._values.values()
            steps = np.diff(np.eye(len(times)), axis=0)[:, 1:] / np.sqrt(np.diff(times))[:, None]
            values[:] = _STEP * (levels > 0)
            return Term((levels - 1).clip(0), values, self.size, True, steps.T @ steps)
        if self._walk:
            values[:] = 0  # With one period there is no step to take.
        return Term(levels, values, self.size, self._varying)


def _number(factor: Factor, cells: Table) -> Floats:
    with np.errstate(all="ignore"):
        values = FUNCTIONS.get(factor.function, np.asarray)(cells[factor.name]) ** factor.power
    finite = np.isfinite(values)
    if not finite.all():
        value = cells[factor.name][finite.argmin()]
        raise NotApplicable(f"{factor.function}({factor.name}) is not a number at {value:g}")
    return np.asarray(values)


def _scale(factor: Factor, centred: bool, *tables: Table) -> tuple[float, float]:
    """What to subtract and divide by. Two SDs put a number on a two-level covariate's scale."""
    values = np.concatenate([_number(factor, table) for table in tables])
    if factor.function == "scale":
        return float(values.mean()), 2 * float(values.std()) if np.ptp(values) else 1.0
    return (float(values.mean()) if centred else 0.0), 1.0
