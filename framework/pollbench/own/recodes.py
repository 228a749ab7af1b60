"""The changes to categories that a user asks for. No other change is ever made."""

from collections.abc import Iterable, Mapping
from itertools import pairwise
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from pydantic import model_validator

from pollbench.errors import InputError, unknown
from pollbench.files.settings import Settings, read_toml, validated
from pollbench.files.sheet import Sheet, each
from pollbench.files.spelling import heading, key, label


class Recode(Settings):
    """One variable's recodes, for the poll and the population alike.

    `column` is the poll's name for it. `bands` are the lowest number of each band. `merge` lists
    the levels that each new one holds. `numeric` keeps numbers as numbers.
    """

    column: str | None = None
    missing: tuple[str, ...] = ()
    bands: tuple[int, ...] = ()
    merge: Mapping[str, tuple[str, ...]] = {}
    numeric: bool = False

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if any(low >= high for low, high in pairwise(self.bands)):
            raise ValueError("bands must rise, as in [18, 30, 45, 65]")
        if self.numeric and (self.bands or self.merge):
            raise ValueError("a numeric variable takes neither bands nor merge")
        keys = list(map(key, self.mentioned))
        if twice := [old for old in self.mentioned if keys.count(key(old)) > 1]:
            raise ValueError(f"{twice[0]!r} is listed twice")
        return self

    @property
    def mentioned(self) -> list[str]:
        return [*self.missing, *(old for olds in self.merge.values() for old in olds)]


class Recodes:
    """Each variable's `Recode`, and the levels met so far, by which a misspelt one is caught."""

    def __init__(
        self, given: str | Path | Mapping[str, Any] | None, where: str = "recodes"
    ) -> None:
        if isinstance(given, str | Path):
            given, where = read_toml(Path(given)), str(given)
        self._where = where
        self._given = validated(dict[str, Recode], given or {}, where)
        self._met: dict[str, dict[str, str]] = {}

    def of(self, variable: str) -> Recode:
        found = (own for name, own in self._given.items() if heading(name) == heading(variable))
        return next(found, Recode())

    def levels(self, variable: str, sheet: Sheet, column: str) -> "pd.Series[str]":
        """A column's labels after the recodes, which may name a label by its code."""
        recode, labels = self.of(variable), sheet.labels(column)
        new = {key(old): label(name) for name, olds in recode.merge.items() for old in olds}
        new |= {key(old): "" for old in recode.missing}
        codes = sheet.codes(column)
        new = {key(codes[old]): name for old, name in new.items() if old in codes} | new
        met = self._met.setdefault(heading(variable), {})
        met |= {key(own): own for own in [*labels.unique(), *codes, *codes.values()]}
        if recode.bands:
            numbers = sheet.numbers(column, strict=False)
            names = np.array(_band_names(recode.bands), dtype=object)
            banded = pd.Series(names[np.searchsorted(recode.bands, numbers, "right")], labels.index)
            labels = labels.where(numbers.isna() | each(key, labels).isin(new), banded)
            met |= {key(name): name for name in names}
        return each(lambda own: new.get(key(own), own), labels)

    def numbers(self, variable: str, sheet: Sheet, column: str) -> pd.Series:
        """A numeric variable, with NaN for the values listed as missing."""
        kept = self.levels(variable, sheet, column) != ""
        return sheet.take(kept).numbers(column).reindex(sheet.cells.index)

    def require_used(self, variables: Iterable[str]) -> None:
        """Refuse a recode of a variable or a level that nothing has."""
        known = {heading(name): name for name in variables}
        for name, recode in self._given.items():
            if heading(name) not in known:
                raise InputError(f"{self._where}: {unknown('variable', name, known.values())}")
            met = self._met.get(heading(name), {})
            for old in recode.mentioned if met else ():
                if key(old) not in met:
                    error = unknown("level", old, filter(None, met.values()))
                    raise InputError(f"{self._where}: {name}: {error}")


def _band_names(starts: tuple[int, ...]) -> list[str]:
    closed = (f"{a}-{b - 1}" if b - a > 1 else str(a) for a, b in pairwise(starts))
    return [f"under {starts[0]}", *closed, f"{starts[-1]}+"]
