"""A population that is known only by its means and covariances."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import date
from typing import Self

import numpy as np

from pollbench.core.banding import Banding
from pollbench.core.errors import InputError, NotApplicable
from pollbench.core.population import Population, require_categories
from pollbench.core.table import COUNT, Floats, Table, Variable


class Moments(Population):
    """For each area, the mean and covariance of the variables' `terms`."""

    def __init__(
        self,
        variables: Iterable[Variable],
        moments: Mapping[str, tuple[Floats, Floats]],
        *,
        election: date | None,
        voters: bool = False,
    ) -> None:
        super().__init__(variables, election, voters)
        self._moments = {
            a: (np.array(m, float), np.array(c, float)) for a, (m, c) in moments.items()
        }
        size = len(self._terms())
        for area, (mean, covariance) in self._moments.items():
            if mean.shape != (size,) or covariance.shape != (size, size):
                raise InputError(f"The moments of {area} must cover {', '.join(self._terms())}")
            # In units of their own, since rounding grows with a number such as income.
            sds = np.sqrt(np.maximum(covariance.diagonal(), 1))
            if not (
                np.isfinite(mean).all()
                and np.allclose(covariance, covariance.T)
                and np.linalg.eigvalsh(covariance / np.outer(sds, sds)).min() > -1e-8
            ):
                raise InputError(f"The moments of {area} are not a mean and a covariance matrix")

    def _terms(self) -> list[str]:
        return [term for variable in self.variables for term in variable.terms]

    @property
    def areas(self) -> tuple[str, ...]:
        return tuple(self._moments)

    def _in_area(self, area: str) -> Self:
        return self._like(self.variables, {area: self._moments[area]})

    def _like(
        self, variables: Iterable[Variable], moments: Mapping[str, tuple[Floats, Floats]]
    ) -> Self:
        return type(self)(variables, moments, election=self.election, voters=self.voters)

    def _added_up(self, sizes: Mapping[str, float], name: str) -> Self:
        means, covariances = map(np.array, zip(*map(self._moments.__getitem__, sizes), strict=True))
        shares = np.array(list(sizes.values())) / sum(sizes.values())
        gaps = means - shares @ means
        covariance = np.tensordot(shares, covariances, 1) + (gaps.T * shares) @ gaps
        return self._like(self.variables, {name: (shares @ means, covariance)})

    def banded(self, bandings: Sequence[Banding], areas: Iterable[str]) -> Self:
        if not bandings:
            raise NotApplicable("moments need a covariate")
        merged = {banding.variable.name: banding.merged for banding in bandings}
        renamed = [
            f"{v.name}={merged.get(v.name, {}).get(level, level)}" if v.levels else v.name
            for v in self.variables
            for level in v.levels or [""]
        ]
        variables = [banding.variable for banding in bandings]
        sums = np.array([[old == new for old in renamed] for v in variables for new in v.terms])
        wanted = set(areas)
        moments = {
            area: (sums @ mean, sums @ covariance @ sums.T)
            for area, (mean, covariance) in self._moments.items()
            if area in wanted
        }
        return self._like(variables, moments)

    def margins(self) -> tuple[Table, ...]:
        require_categories(self.variables)
        means = np.array([mean for mean, _ in self._moments.values()])
        ends = np.cumsum([len(variable.levels) for variable in self.variables])
        tables = []
        for variable, shares in zip(self.variables, np.split(means, ends[:-1], 1), strict=True):
            area, level = np.nonzero(shares)
            columns = {Variable("area", self.areas): area, variable: level}
            tables.append(Table({**columns, COUNT: shares[area, level]}))
        return tuple(tables)

    def cells(self) -> Table:
        raise NotApplicable("needs the covariates' joint distribution, and the source has moments")

    def moments(self) -> tuple[Floats, Floats]:
        if len(self._moments) != 1:
            raise NotApplicable("moments are known area by area, and not for several together")
        return next(iter(self._moments.values()))
