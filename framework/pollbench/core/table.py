"""Coded columns: the one form in which respondents and populations are held.

An urn study builds thousands of small tables, where a DataFrame's overhead would outweigh the fits.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from pollbench.core.errors import InputError
from pollbench.lazy import pd

Floats = NDArray[np.float64]
Ints = NDArray[np.intp]

RESERVED = frozenset(
    {"area", "vote", "weight", "base_weight", "turnout", "date", "count"}
    | {"design_stratum", "design_cluster"}
)
MISSING = -1
_FLOATS = (float, np.floating)


@dataclass(frozen=True)
class Variable:
    """A named column: categorical with these levels, or numeric if it has none."""

    name: str
    levels: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if isinstance(self.levels, str):
            raise InputError(f"The levels of {self.name} must be a tuple, not {self.levels!r}")
        object.__setattr__(self, "levels", tuple(map(_level, self.levels)))
        if len(set(self.levels)) < len(self.levels):
            raise InputError(f"{self.name} lists a level twice: {', '.join(self.levels)}")

    def __hash__(self) -> int:
        # Every table hashes its variables, and `area` may have thousands of levels.
        return hash(self.name)

    @property
    def terms(self) -> tuple[str, ...]:
        """The names of this variable's columns in `Table.indicators` and in moments."""
        return tuple(f"{self.name}={level}" for level in self.levels) or (self.name,)


class Table:
    """Rows of variables. `table[name]` holds level codes (-1 if missing) or numbers (NaN)."""

    def __init__(self, columns: Mapping[Variable, NDArray[Any]]) -> None:
        self.variables = {variable.name: variable for variable in columns}
        self._columns = {variable.name: values for variable, values in columns.items()}
        if len({len(values) for values in columns.values()}) > 1:
            raise InputError(f"Columns differ in length: {', '.join(self.variables)}")

    @staticmethod
    def _of(variables: dict[str, Variable], columns: dict[str, NDArray[Any]]) -> Table:
        """A table of parts that are known to agree, which saves checking them."""
        table = Table.__new__(Table)
        table.variables, table._columns = variables, columns
        return table

    @classmethod
    def from_frame(cls, frame: pd.DataFrame, variables: Iterable[Variable] = ()) -> Self:
        """Code every column of `frame`, as `variables` say or else by type: text has levels."""
        if not frame.columns.is_unique:
            raise InputError(f"Column {frame.columns[frame.columns.duplicated()][0]!r} repeats")
        given = {variable.name: variable for variable in variables}
        if absent := [name for name in given if name not in frame]:
            raise InputError(f"There is no column {absent[0]!r}")
        columns = {}
        for name, values in frame.items():
            variable = given.get(str(name)) or _infer(str(name), values)
            columns[variable] = _encode(variable, values)
        return cls(columns)

    @classmethod
    def concat(cls, tables: Sequence[Table]) -> Self:
        """All the rows of the `tables`, in the columns that every one has."""
        columns = {}
        for name in tables[0].variables:
            if all(name in table for table in tables):
                levels = [level for table in tables for level in table.variables[name].levels]
                variable = Variable(name, tuple(dict.fromkeys(levels)))
                columns[variable] = np.concatenate([t.recode(variable)[name] for t in tables])
        return cls(columns)

    def to_frame(self) -> pd.DataFrame:
        """The same rows as a DataFrame of categoricals and floats."""
        return pd.DataFrame(
            {
                name: pd.Categorical.from_codes(self[name], pd.Index(variable.levels))
                if variable.levels
                else self[name]
                for name, variable in self.variables.items()
            }
        )

    def __len__(self) -> int:
        return len(next(iter(self._columns.values()), ()))

    def __contains__(self, name: str) -> bool:
        return name in self._columns

    def __getitem__(self, name: str) -> NDArray[Any]:
        return self._columns[name]

    def __repr__(self) -> str:
        return repr(self.to_frame())

    @property
    def covariates(self) -> tuple[Variable, ...]:
        """Every variable but those with a reserved name."""
        return tuple([v for name, v in self.variables.items() if name not in RESERVED])

    def take(self, rows: NDArray[Any] | slice) -> Table:
        """These `rows`, by position, mask or slice."""
        return self._of({**self.variables}, {n: c[rows] for n, c in self._columns.items()})

    def select(self, names: Iterable[str]) -> Table:
        """The columns in `names`, in that order."""
        variables = {name: self.variables[name] for name in names}
        return self._of(variables, {name: self._columns[name] for name in variables})

    def with_covariates(self, names: Iterable[str]) -> Table:
        """The table with every covariate hidden but those in `names`."""
        return self.select([*(name for name in self.variables if name in RESERVED), *names])

    def assign(self, variable: Variable, values: NDArray[Any]) -> Table:
        """The table with the column `variable` added or replaced. `values` are codes or numbers."""
        variables = {**self.variables, variable.name: variable}
        if len(variables) > 1 and len(values) != len(self):
            raise InputError(f"Columns differ in length: {', '.join(variables)}")
        return self._of(variables, {**self._columns, variable.name: values})

    def recode(self, variable: Variable, merged: Mapping[str, str] | None = None) -> Table:
        """Move a column to `variable`'s levels; `merged` maps old levels that have a new name."""
        old = self.variables[variable.name]
        if old == variable:
            return self
        position = {level: code for code, level in enumerate(variable.levels)}
        codes = [position[(merged or {}).get(level, level)] for level in old.levels]
        return self.assign(variable, np.array([*codes, MISSING])[self[old.name]])

    def known(self, name: str) -> NDArray[np.bool_]:
        """A mask of the rows in which the column `name` is not missing."""
        return self[name] >= 0 if self.variables[name].levels else np.isfinite(self[name])

    def weights(self, name: str) -> Floats:
        """The column `name`, or 1 for every row if there is no such column."""
        return self[name] if name in self else np.ones(len(self))

    def present(self, name: str) -> set[str]:
        """The levels of the column `name` that some row has."""
        counts = np.bincount(self[name][self.known(name)])
        return {self.variables[name].levels[code] for code in np.flatnonzero(counts)}

    def complete(self) -> NDArray[np.bool_]:
        """A mask of the rows with no missing covariate."""
        mask = np.ones(len(self), dtype=bool)
        for variable in self.covariates:
            mask &= self.known(variable.name)
        return mask

    def distinct(self, names: Sequence[str]) -> tuple[Table, Ints]:
        """The sorted combinations of the columns in `names`, and each row's place among them."""
        # A missing value's code is -1, so keys start at minus the `offset`.
        key, span, offset = np.zeros(len(self), dtype=np.int64), 1, 0
        for name in names:
            if levels := self.variables[name].levels:
                codes, size, lowest = self._columns[name], len(levels) + 1, MISSING
            else:
                values, codes = np.unique(self[name], return_inverse=True)
                size, lowest = len(values), 0
            if span * size >= 2**62:
                key, span = _ranks(key + offset, span)
                offset = 0
            key *= size
            key += codes
            span, offset = span * size, offset * size - lowest
        key += offset
        place, count = _ranks(key, span)
        rows = np.empty(count, dtype=np.intp)
        rows[place] = np.arange(len(place))
        variables = {name: self.variables[name] for name in names}
        return self._of(variables, {name: self._columns[name][rows] for name in names}), place

    def collapse(self, names: Sequence[str]) -> Table:
        """The distinct combinations of the columns in `names`, with `count` summed or made."""
        cells, place = self.distinct(names)
        counts = np.bincount(place, self._columns.get("count"), len(cells))
        return cells.assign(COUNT, counts.astype(float))

    def lookup(self, name: str, values: Mapping[str, Any], default: Any) -> NDArray[Any]:
        """For each row, what `values` has for its level of the column `name`, or `default`."""
        by_level = [values.get(level, default) for level in self.variables[name].levels]
        # A missing value's code is -1, which takes the last.
        return np.take([*by_level, default], self[name], axis=0)

    def by_area(self) -> dict[str, Table]:
        """The rows of each area that has any."""
        return {area: self.take(rows) for area, rows in self.area_rows().items()}

    def area_rows(self) -> dict[str, Ints]:
        """The positions of the rows of each area that has any."""
        codes, areas = self["area"], self.variables["area"].levels
        # NumPy sorts short integers by radix, which is several times as fast.
        order = np.argsort(codes.astype(np.min_scalar_type(len(areas))), kind="stable")
        ends = pairwise([0, *np.cumsum(np.bincount(codes)).tolist()])
        return {areas[i]: order[a:b] for i, (a, b) in enumerate(ends) if a < b}

    def indicators(self) -> Floats:
        """The covariates as a matrix, with a column for each of their `Variable.terms`."""
        blocks = [
            self[v.name] == np.arange(len(v.levels))[:, None] if v.levels else self[v.name][None]
            for v in self.covariates
        ]
        return np.concatenate([np.empty((0, len(self))), *blocks]).T

    def require(self, name: str, valid: NDArray[np.bool_], rule: str) -> None:
        """Raise an `InputError` unless every row is `valid`.

        It says that the column `name` must be `rule`, and gives the first row that is not.
        """
        if not valid.all():
            row = int(np.argmin(valid))
            value = self.to_frame()[name].iloc[row]
            raise InputError(f"Column {name!r} must be {rule}, but row {row + 1} has {value}")


def _ranks(keys: Ints, span: int) -> tuple[Ints, int]:
    """Each key's place among the distinct ones, and how many those are. Keys are below `span`."""
    if span > 8 * len(keys) + 4096:
        distinct, place = np.unique(keys, return_inverse=True)
        return place, len(distinct)
    # Where the possible keys are few, ticking them off is far quicker than sorting.
    seen, ranks = np.zeros(span, dtype=bool), np.empty(span, dtype=np.intp)
    seen[keys] = True
    (distinct,) = seen.nonzero()
    ranks[distinct] = np.arange(len(distinct))
    return ranks[keys], len(distinct)


def _level(value: object) -> str:
    # One missing value turns a column of whole numbers into floats.
    whole = isinstance(value, _FLOATS) and value.is_integer()
    return str(value).removesuffix(".0") if whole else str(value)


COUNT = Variable("count")


def _infer(name: str, values: pd.Series[Any]) -> Variable:
    if isinstance(values.dtype, pd.CategoricalDtype):
        return Variable(name, tuple(values.cat.categories))
    if values.dtype.kind in "iuf" and name != "area":
        return Variable(name)
    return Variable(name, tuple(sorted({_level(value) for value in values.dropna().unique()})))


def _encode(variable: Variable, values: pd.Series[Any]) -> NDArray[Any]:
    coded: NDArray[Any]
    if variable.levels:
        seen, labels = pd.factorize(values)
        places = {level: code for code, level in enumerate(variable.levels)}
        codes = [places.get(str(label), places.get(_level(label), MISSING)) for label in labels]
        coded = np.array([*codes, MISSING], dtype=np.intp)[seen]
        unread, expected = coded == MISSING, f"one of {', '.join(variable.levels)}"
    else:
        coded = pd.to_numeric(values, errors="coerce").to_numpy(float, copy=True, na_value=np.nan)
        unread, expected = ~np.isfinite(coded), "a number"
    bad = unread & values.notna().to_numpy()
    if bad.any():
        row = int(np.argmax(bad))
        raise InputError(
            f"Column {variable.name!r} has {str(values.iloc[row])!r} in row {row + 1}, "
            f"which is not {expected}"
        )
    return coded
