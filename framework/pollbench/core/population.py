"""What a source knows about electorates. Each kind gives only what follows exactly from it."""

from __future__ import annotations

import copy
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from datetime import date
from types import MappingProxyType
from typing import Self

import numpy as np

from pollbench.core.banding import Banding
from pollbench.core.errors import InputError, NotApplicable, checked_date
from pollbench.core.table import COUNT, RESERVED, Floats, Ints, Table, Variable
from pollbench.lazy import pd


class Population(ABC):
    """The electorate of one or more areas.

    `election` is the date of the latest election it draws on (who voted, or how), or None.
    `voters` says that it leaves out those who do not vote, so that no estimator does so again.
    `from_poll` maps a variable to a level whose share is only the poll's own, so is not known.
    `from_poll_in` maps a variable to the areas where that is so of all its levels.
    """

    from_poll: Mapping[str, str] = MappingProxyType({})
    from_poll_in: Mapping[str, frozenset[str]] = MappingProxyType({})

    def __init__(self, variables: Iterable[Variable], election: date | None, voters: bool) -> None:
        if election is not None:
            election = checked_date("A population's election", election)
        self.variables, self.election, self.voters = tuple(variables), election, voters

    def draws_on(self, election: date) -> bool:
        """Whether it draws on this `election` or a later one, which is hindsight."""
        return self.election is not None and self.election >= election

    @property
    @abstractmethod
    def areas(self) -> tuple[str, ...]:
        """The areas that it describes."""

    def in_area(self, area: str) -> Self:
        """The population of one `area`. Raises `NotApplicable` if it has none."""
        if not self._has(area):
            raise NotApplicable(f"the source has no population for {area}")
        return self._in_area(area)

    def _has(self, area: str) -> bool:
        return area in self.areas

    @abstractmethod
    def _in_area(self, area: str) -> Self: ...

    def added_up(self, sizes: Mapping[str, float], name: str) -> Self:
        """The areas in `sizes` as one, called `name`. Raises `NotApplicable` if it lacks any."""
        known = set(self.areas)
        if absent := [area for area in sizes if area not in known]:
            raise NotApplicable(f"the source has no population for {name} or for {absent[0]}")
        return self._added_up(sizes, name)

    @abstractmethod
    def _added_up(self, sizes: Mapping[str, float], name: str) -> Self: ...

    @abstractmethod
    def banded(self, bandings: Sequence[Banding], areas: Iterable[str]) -> Self:
        """The population of these `areas`, with only the variables and bands of the `bandings`."""

    @abstractmethod
    def margins(self) -> tuple[Table, ...]:
        """Tables of `area`, one or more variables and `count`."""

    @abstractmethod
    def cells(self) -> Table:
        """One table of `area`, all the variables and `count`."""

    def means(self) -> Floats:
        """The mean of the variables' `terms`, in one area. Margins alone are enough."""
        return self.moments()[0]

    def moments(self) -> tuple[Floats, Floats]:
        """The mean and covariance of the variables' `terms`, in one area."""
        cells = self.cells()
        terms, shares = cells.indicators(), cells["count"] / cells["count"].sum()
        mean = shares @ terms
        return mean, ((terms - mean).T * shares) @ (terms - mean)


class _Tabulated(Population):
    """A population held as tables of counts."""

    def __init__(self, tables: Sequence[Table], election: date | None, voters: bool) -> None:
        variables = dict.fromkeys(v for table in tables for v in table.covariates)
        super().__init__(variables, election, voters)
        self._hold([table.take(table["count"] > 0) for table in tables])

    def _hold(self, tables: Sequence[Table]) -> Self:
        self._tables = tuple(tables)
        self._parts: list[dict[str, Table]] | None = None
        return self

    def _by_area(self) -> list[dict[str, Table]]:
        if self._parts is None:
            self._parts = [table.by_area() for table in self._tables]
        return self._parts

    @property
    def areas(self) -> tuple[str, ...]:
        first, *rest = self._by_area()
        return tuple(area for area in first if all(area in part for part in rest))

    def _has(self, area: str) -> bool:
        return all(area in part for part in self._by_area())

    def _in_area(self, area: str) -> Self:
        return copy.copy(self)._hold([part[area] for part in self._by_area()])

    def _added_up(self, sizes: Mapping[str, float], name: str) -> Self:
        tables = []
        for table in self._tables:
            table = table.take(_added(table, sizes))
            totals = np.bincount(table["area"], table["count"])[table["area"]]
            table = table.assign(COUNT, table["count"] / totals * table.lookup("area", sizes, 0))
            tables.append(table.assign(Variable("area", (name,)), np.zeros(len(table), np.intp)))
        return copy.copy(self)._hold(tables)

    def banded(self, bandings: Sequence[Banding], areas: Iterable[str]) -> Self:
        wanted, tables = set(areas), list[Table]()
        for table in self._tables:
            present = [banding for banding in bandings if banding.variable.name in table]
            kept = np.array([area in wanted for area in table.variables["area"].levels])
            table = table.with_covariates(banding.variable.name for banding in present)
            table = table.take(kept[table["area"]])
            for banding in present:
                table = table.recode(banding.variable, banding.merged)
            # With no variable at all, one table still has the areas' sizes.
            if present or not (bandings or tables):
                tables.append(table)
        narrowed = copy.copy(self)._hold(tables)
        narrowed.variables = tuple(banding.variable for banding in bandings)
        return narrowed

    def cells(self) -> Table:
        return self._joint().collapse(["area", *(v.name for v in self.variables)])

    def _joint(self) -> Table:
        """The complete rows of a table that has every variable."""
        for table in self._tables:
            if all(variable.name in table for variable in self.variables):
                complete = table.complete()
                return table if complete.all() else table.take(complete)
        raise NotApplicable("needs the covariates' joint distribution, and the source has margins")


class Margins(_Tabulated):
    """One-way or overlapping margins: a table each, of `area`, its variables and `count`."""

    def __init__(
        self, tables: Iterable[pd.DataFrame | Table], *, election: date | None, voters: bool = False
    ) -> None:
        coded = [_counted(table) for table in tables]
        if not coded:
            raise InputError("Margins needs at least one table")
        levels: dict[str, dict[str, None]] = {}
        for variable in (v for table in coded for v in table.covariates):
            if not variable.levels:
                raise InputError(f"A margin needs categories, and {variable.name!r} holds numbers")
            levels.setdefault(variable.name, {}).update(dict.fromkeys(variable.levels))
        for name, seen in levels.items():
            coded = [t.recode(Variable(name, tuple(seen))) if name in t else t for t in coded]
        super().__init__(coded, election, voters)

    def margins(self) -> tuple[Table, ...]:
        tables = (table for table in self._tables if table.covariates)
        return tuple(_margin(table, table.covariates) for table in tables)

    def means(self) -> Floats:
        means: list[Floats] = [np.empty(0)]
        for variable in self.variables:
            table = next(table for table in self._tables if variable.name in table)
            counts = np.bincount(table[variable.name], table["count"], len(variable.levels))
            means.append(counts / counts.sum())
        return np.concatenate(means)


class Cells(_Tabulated):
    """A joint table: `area`, the variables and `count`."""

    def __init__(
        self, table: pd.DataFrame | Table, *, election: date | None, voters: bool = False
    ) -> None:
        super().__init__([_counted(table)], election, voters)

    def margins(self) -> tuple[Table, ...]:
        require_categories(self.variables)
        cells = self._joint()
        return tuple(_margin(cells, [variable]) for variable in self.variables)


class Records(Cells):
    """A survey of the electorate: `area`, the variables and, optionally, `weight`.

    Records with a missing covariate are left out of its cells, and the result says how many.
    """

    _strata: Ints | None = None

    def __init__(
        self, table: pd.DataFrame | Table, *, election: date | None, voters: bool = False
    ) -> None:
        table = _coded(table, "weight")
        if "count" in table:
            raise InputError("Records take a column 'weight'. For a column 'count', use Cells")
        weights = table.weights("weight")
        table = table.select(name for name in table.variables if name != "weight")
        _Tabulated.__init__(self, [table.assign(COUNT, weights)], election, voters)

    def records(self) -> Table:
        """Every record of positive weight, with that weight as `count`."""
        return self._tables[0]

    def strata(self) -> Ints:
        """A code for the area in which each record was sampled, kept when areas are added up."""
        return self.records()["area"] if self._strata is None else self._strata

    def _added_up(self, sizes: Mapping[str, float], name: str) -> Self:
        whole = super()._added_up(sizes, name)
        whole._strata = self.strata()[_added(self.records(), sizes)]
        return whole

    def _in_area(self, area: str) -> Self:
        if not self._by_area()[0][area].complete().any():
            raise NotApplicable(f"every record of the source in {area} lacks a covariate")
        return super()._in_area(area)

    def resampled(self, rng: np.random.Generator) -> Self:
        """Another survey of this size: each stratum's records, drawn by `rng` with replacement."""
        strata = self.strata()
        rows = np.arange(len(strata))
        for members in (np.flatnonzero(strata == code) for code in np.unique(strata)):
            rows[members] = members[rng.integers(len(members), size=len(members))]
        return copy.copy(self)._hold([self.records().take(rows)])


def _margin(table: Table, variables: Sequence[Variable]) -> Table:
    """The counts by area and these variables, of complete rows whose counts are above zero."""
    areas = table["area"]
    if len(variables) > 1 or not len(areas) or np.count_nonzero(areas != areas[0]):
        return table.collapse(["area", *(variable.name for variable in variables)])
    # Every fit asks for one area's one-way margins, which need no search for distinct rows.
    variable = table.variables[variables[0].name]
    counts = np.bincount(table[variable.name], table["count"])
    (levels,) = counts.nonzero()
    area = table.variables["area"]
    return Table({area: areas[: len(levels)].copy(), variable: levels, COUNT: counts[levels]})


def _added(table: Table, sizes: Mapping[str, float]) -> Ints:
    """The rows that count when areas of these sizes are added up."""
    return np.flatnonzero((table.lookup("area", sizes, 0) > 0) & table.complete())


def _coded(table: pd.DataFrame | Table, amount: str) -> Table:
    if isinstance(table, pd.DataFrame):
        table = Table.from_frame(table, [Variable(amount)] if amount in table else [])
    if "area" not in table or not len(table):
        raise InputError("A population needs a column 'area' and at least one row")
    if misread := sorted(RESERVED.intersection(table.variables) - {"area", "weight", "count"}):
        raise InputError(f"A population's variable cannot be called {misread[0]!r}: rename it")
    table.require("area", table.known("area"), "filled in")
    if amount in table:
        table.require(amount, np.isfinite(table[amount]) & (table[amount] >= 0), "0 or more")
    return table


def _counted(table: pd.DataFrame | Table) -> Table:
    table = _coded(table, "count")
    if "count" not in table:
        raise InputError("Cells and margins need a column 'count'")
    for v in table.covariates:
        table.require(v.name, table.known(v.name), "filled in")
    return table


def require_categories(variables: Iterable[Variable]) -> None:
    """Refuse a numeric variable, which has no margins."""
    if numeric := [variable.name for variable in variables if not variable.levels]:
        raise NotApplicable(f"needs categories, and {numeric[0]} is a number")
