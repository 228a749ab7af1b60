"""One survey: respondents or a topline."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date
from typing import Self

import numpy as np
import pandas as pd

from pollbench.errors import InputError, NotApplicable
from pollbench.table import Floats, Table, Variable

WEIGHTS = (Variable("weight"), Variable("base_weight"))
# Published shares are rounded, so they can add up to a little over 1.
_ROUNDING = 0.03


@dataclass(frozen=True, eq=False)
class Poll:
    """A survey of one area. Make one with `topline`, `from_frame` or `from_table`."""

    area: str
    options: tuple[str, ...]
    pollster: str
    start: date
    end: date
    _counts: tuple[float, ...]
    _respondents: Table | None = None

    def __post_init__(self) -> None:
        if self.start > self.end:
            raise InputError(f"A poll of {self.area} starts on {self.start}, after its end")

    @classmethod
    def topline(
        cls,
        shares: Mapping[str, float],
        n: float,
        *,
        area: str,
        end: date,
        start: date | None = None,
        pollster: str = "",
    ) -> Self:
        """A poll in which these fractions of `n` named each option. The rest are not counted."""
        values = shares.values()
        if not (all(s >= 0 for s in values) and 0 < sum(values) <= 1 + _ROUNDING):
            raise InputError(f"Shares must be fractions that sum to 1 or less, not {dict(shares)}")
        if not 0 < n < math.inf:
            raise InputError(f"A poll's n must be a positive number, not {n}")
        counts = tuple(float(share * n / max(sum(values), 1)) for share in values)
        return cls(area, tuple(shares), pollster, start or end, end, counts)

    @classmethod
    def from_frame(
        cls,
        frame: pd.DataFrame,
        options: Sequence[str],
        covariates: Iterable[Variable] = (),
        *,
        area: str,
        end: date,
        start: date | None = None,
        pollster: str = "",
    ) -> Self:
        """A poll with a row for each respondent who named an option.

        It reads `vote`, the covariates and, where present, `weight` (as published), `base_weight`
        and each respondent's own `area`. No other column is kept.
        """
        variables = [Variable("vote", tuple(options)), *covariates]
        variables += [weight for weight in WEIGHTS if weight.name in frame]
        names = [name for name in ["area", *(v.name for v in variables)] if name in frame]
        table = Table.from_frame(frame[names], variables)
        return cls.from_table(table, area=area, end=end, start=start, pollster=pollster)

    @classmethod
    def from_table(
        cls, table: Table, *, area: str, end: date, start: date | None = None, pollster: str = ""
    ) -> Self:
        """The same as `from_frame`, for respondents that are coded already."""
        if not len(table):
            raise InputError(f"A poll of {area} has no respondents")
        if "area" not in table:
            table = table.assign(Variable("area", (area,)), np.zeros(len(table), dtype=np.intp))
        for name in ("vote", "area"):
            table.require(name, table.known(name), "filled in")
        for name in (weight.name for weight in WEIGHTS if weight.name in table):
            table.require(name, np.isfinite(table[name]) & (table[name] >= 0), "0 or more")
            if not table[name].any():
                raise InputError(f"Column {name!r} is 0 in every row")
        options = table.variables["vote"].levels
        return cls(area, options, pollster, start or end, end, ()).with_respondents(table)

    @classmethod
    def pool(cls, polls: Sequence["Poll"]) -> "Poll":
        """Polls as one. It has respondents if they all do, with each poll's weights averaging 1."""
        first = polls[0]
        if len(polls) == 1:
            return first
        pooled = cls(
            first.area,
            first.options,
            ", ".join(sorted({poll.pollster for poll in polls})),
            min(poll.start for poll in polls),
            max(poll.end for poll in polls),
            tuple(map(math.fsum, zip(*(poll._counts for poll in polls), strict=True))),
        )
        if not all(poll.has_respondents for poll in polls):
            return pooled
        return pooled.with_respondents(Table.concat([_scaled(p.respondents) for p in polls]))

    @property
    def has_respondents(self) -> bool:
        return self._respondents is not None

    @property
    def respondents(self) -> Table:
        """The respondents. Raises `NotApplicable` for a topline."""
        if self._respondents is None:
            raise NotApplicable("needs respondents, and the poll is a topline")
        return self._respondents

    @property
    def n(self) -> float:
        """How many named an option."""
        return sum(self._counts)

    def counts(self) -> Floats:
        """How many named each option, unweighted."""
        return np.array(self._counts)

    def shares(self) -> Floats:
        """Each option's unweighted share."""
        return self.counts() / self.n

    def se(self) -> Floats:
        """The standard error of each share in a simple random sample."""
        shares = self.shares()
        return np.sqrt(shares * (1 - shares) / self.n)

    def with_respondents(self, table: Table) -> Self:
        """The same survey with other respondents."""
        counts = np.bincount(table["vote"], minlength=len(self.options)).astype(float)
        return replace(self, _counts=tuple(counts.tolist()), _respondents=table)

    def by_area(self) -> dict[str, "Poll"]:
        """The whole poll under its own area, and its part in each area its respondents are in."""
        if self._respondents is None or self._respondents.variables["area"].levels == (self.area,):
            return {self.area: self}
        parts = {
            area: replace(self.with_respondents(table), area=area)
            for area, table in self._respondents.by_area().items()
        }
        return {**parts, self.area: self}


def _scaled(table: Table) -> Table:
    for weight in WEIGHTS:
        if weight.name in table and table[weight.name].any():
            table = table.assign(weight, table[weight.name] / table[weight.name].mean())
    return table
