"""One survey: interviews or a topline."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property
from typing import Self

import numpy as np

from pollbench.core.errors import InputError, NotApplicable, checked_date, require_known
from pollbench.core.kinds import SAMPLINGS, SamplingName
from pollbench.core.sampling import DESIGN, Sampling, kept_apart
from pollbench.core.table import RESERVED, Floats, Table, Variable
from pollbench.lazy import pd

NOT_VOTING = "not voting"
UNDECIDED = "undecided"
# The second is for a question that has the first as an option.
ABSTAINING = NOT_VOTING, f"({NOT_VOTING})"
WEIGHTS = (Variable("weight"), Variable("base_weight"))
TURNOUT = Variable("turnout")
DATE = Variable("date")
# Published shares are rounded, so they can add up to a little over 1.
_ROUNDING = 0.03


@dataclass(frozen=True, eq=False)
class Poll:
    """A survey of one area. Make one with `topline`, `from_frame` or `from_table`.

    `outside` lists the answers that are no option: `NOT_VOTING`, `UNDECIDED`, and any vote that
    the shares leave out. `interviews` has everybody, and `respondents` those who named an option.
    `sampling` says how they were found: `probability` or `opt-in`.
    """

    area: str
    options: tuple[str, ...]
    outside: tuple[str, ...]
    pollster: str
    start: date
    end: date
    _counts: tuple[float, ...]
    _interviews: Table | None = None
    sampling: SamplingName = "probability"

    def __post_init__(self) -> None:
        for name in ("end", "start"):
            object.__setattr__(self, name, checked_date(f"A poll's {name}", getattr(self, name)))
        object.__setattr__(self, "area", str(self.area))
        require_known("sampling", SAMPLINGS, self.sampling)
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
        outside: Sequence[str] = (),
    ) -> Self:
        """A poll known only by its published figures.

        - `shares`, `n`: the fractions of `n` people who gave each answer. The rest are not counted.
        - `area`, `pollster`: where it was taken, and by whom.
        - `end`, `start`: the last and first days of fieldwork. `start` defaults to `end`.
        - `outside`: the answers that are no option, such as `UNDECIDED`.
        """
        values = shares.values()
        options = tuple(answer for answer in shares if answer not in outside)
        if not (all(s >= 0 for s in values) and sum(values) <= 1 + _ROUNDING):
            raise InputError(f"Shares must be fractions that sum to 1 or less, not {dict(shares)}")
        if not any(shares[option] for option in options):
            raise InputError(f"Shares must be fractions, and one above 0, not {dict(shares)}")
        if not 0 < n < math.inf:
            raise InputError(f"A poll's n must be a positive number, not {n}")
        scale = n / max(sum(values), 1)
        counts = tuple(float(shares.get(answer, 0) * scale) for answer in (*options, *outside))
        return cls(area, options, tuple(outside), pollster, start or end, end, counts)

    @classmethod
    def from_frame(
        cls,
        frame: pd.DataFrame,
        options: Sequence[str],
        covariates: Iterable[Variable | str] = (),
        *,
        area: str,
        end: date,
        start: date | None = None,
        pollster: str = "",
        outside: Sequence[str] = (),
        sampling: SamplingName = "probability",
    ) -> Self:
        """A poll from its interviews.

        - `frame`: a row for each, with `vote`, the covariates and, where known, `weight` (as
          published), `base_weight`, `turnout` (the chance of voting), `design_stratum`,
          `design_cluster`, and the interview's own `area` and `date`. No other column is kept.
        - `options`: the votes that shares are of.
        - `covariates`: variables, or names of columns, which have levels if they hold text.
        - `area`, `pollster`: where it was taken, and by whom.
        - `end`, `start`: the last and first days of fieldwork. `start` defaults to the first
          interview's `date`, or else to `end`.
        - `outside`: the answers that are no option, such as `UNDECIDED`.
        - `sampling`: `probability`, or `opt-in` if the respondents volunteered.
        """
        covariates = [covariates] if isinstance(covariates, str) else list(covariates)
        for name in (v if isinstance(v, str) else v.name for v in covariates):
            if name in RESERVED:
                raise InputError(
                    f"A covariate cannot be called {name!r}: rename the column. "
                    f"These names are reserved: {', '.join(sorted(RESERVED))}"
                )
        variables = [Variable("vote", (*options, *outside))]
        variables += [v for v in covariates if isinstance(v, Variable)]
        variables += [v for v in (*WEIGHTS, TURNOUT, DATE) if v.name in frame]
        names = [v if isinstance(v, str) else v.name for v in ("vote", *covariates, *variables)]
        if absent := [name for name in names if name not in frame]:
            raise InputError(f"There is no column {absent[0]!r}")
        names = ["area", *names, *(variable.name for variable in DESIGN)]
        frame = frame[[name for name in dict.fromkeys(names) if name in frame]]
        if DATE.name in frame:
            days = (checked_date("Column 'date'", day).toordinal() for day in frame["date"])
            frame = frame.assign(date=list(days))
        table = Table.from_frame(frame, variables)
        return cls.from_table(
            table,
            area=area,
            end=end,
            start=start,
            pollster=pollster,
            outside=outside,
            sampling=sampling,
        )

    @classmethod
    def from_table(
        cls,
        table: Table,
        *,
        area: str,
        end: date,
        start: date | None = None,
        pollster: str = "",
        outside: Sequence[str] = (),
        sampling: SamplingName = "probability",
    ) -> Self:
        """A poll from a `table` of coded interviews, whose `date` holds `date.toordinal()`.

        Its columns, and `area`, `end`, `start`, `pollster`, `outside` and `sampling`, are as in
        `from_frame`.
        """
        if "area" not in table:
            areas = Variable("area", (str(area),))
            table = table.assign(areas, np.zeros(len(table), dtype=np.intp))
        for name in ("vote", "area", *(v.name for v in DESIGN if v.name in table)):
            table.require(name, table.known(name), "filled in")
        options = tuple(v for v in table.variables["vote"].levels if v not in outside)
        table = table.recode(Variable("vote", (*options, *outside)))
        if start is None and DATE.name in table and len(table):
            start = min(date.fromordinal(int(table["date"].min())), checked_date("end", end))
        empty = cls(area, options, (), pollster, start or end, end, (), sampling=sampling)
        poll = empty.with_interviews(table)
        if not poll.n:
            raise InputError(f"A poll of {area} has no respondents")
        _check_numbers(table, poll.start, poll.end)
        return poll

    @classmethod
    def pool(cls, polls: Sequence[Poll]) -> Poll:
        """The `polls` as one. It has interviews if all do, with each poll's weights averaging 1.

        An interview with no date of its own is dated at the end of its poll.
        """
        first = polls[0]
        if len(polls) == 1:
            return first
        polls = [poll.with_options(first.options) for poll in polls]
        counts = defaultdict(list)
        for poll in polls:
            for answer, count in zip(poll.answers, poll._counts, strict=True):
                counts[answer].append(count)
        pooled = cls(
            first.area,
            first.options,
            tuple(counts)[len(first.options) :],
            ", ".join(sorted({poll.pollster for poll in polls})),
            min(poll.start for poll in polls),
            max(poll.end for poll in polls),
            tuple(map(math.fsum, counts.values())),
            sampling=sampling_of(polls),
        )
        if not all(poll.has_respondents for poll in polls):
            return pooled
        return pooled.with_interviews(Table.concat(kept_apart([p._poolable() for p in polls])))

    @classmethod
    def latest(cls, polls: Sequence[Poll]) -> Poll:
        """The last of `polls`, which are oldest first, pooled with any that end on that day."""
        return cls.pool([poll for poll in polls if poll.end == polls[-1].end])

    def _poolable(self) -> Table:
        table = self.interviews.assign(TURNOUT, self.turnout())
        if DATE.name not in table:
            table = table.assign(DATE, np.full(len(table), float(self.end.toordinal())))
        for weight in WEIGHTS:
            if weight.name in table and table[weight.name].any():
                table = table.assign(weight, table[weight.name] / table[weight.name].mean())
        return table

    @property
    def answers(self) -> tuple[str, ...]:
        """The options, then the answers outside them."""
        return self.options + self.outside

    @property
    def has_respondents(self) -> bool:
        return self._interviews is not None

    @property
    def interviews(self) -> Table:
        """Everybody, with `vote` coded by `answers`. Raises `NotApplicable` for a topline."""
        if self._interviews is None:
            raise NotApplicable("needs respondents, and the poll is a topline")
        return self._interviews

    @cached_property
    def respondents(self) -> Table:
        """Those who named an option. Raises `NotApplicable` for a topline."""
        if not self.outside:
            return self.interviews
        named = self.interviews.take(self.interviews["vote"] < len(self.options))
        return named.assign(Variable("vote", self.options), named["vote"])

    def turnout(self) -> Floats:
        """Each interview's chance of voting: 0 if `NOT_VOTING`, or else as stated, or else 1."""
        table = self.interviews
        voting = [True] * len(self.options) + [answer not in ABSTAINING for answer in self.outside]
        votes = np.array(voting, float)[table["vote"]]
        return np.asarray(votes * table["turnout"] if "turnout" in table else votes)

    @property
    def n(self) -> float:
        """How many named an option."""
        return sum(self._counts[: len(self.options)])

    def counts(self) -> Floats:
        """How many named each option, unweighted."""
        return self.answer_counts()[: len(self.options)]

    def answer_counts(self) -> Floats:
        """How many gave each of `answers`, unweighted."""
        return np.array(self._counts)

    def shares(self) -> Floats:
        """Each option's unweighted share."""
        return self.counts() / self.n

    def se(self) -> Floats:
        """The standard error of each unweighted share."""
        shares = self.shares()
        return np.sqrt(shares * (1 - shares) / self.effective_n)

    @cached_property
    def effective_n(self) -> float:
        """The size of a simple random sample that is as precise. Only a design makes it not `n`."""
        effect = self.design_effect()
        return self.n if effect is None else max((self.n - 1) / effect, 1)

    def design_effect(self, within_areas: bool = False) -> float | None:
        """What any strata and clusters multiply the variance of the unweighted shares by.

        With few clusters it allows for the doubt about that too. `within_areas` leaves out the part
        that is a difference between areas.
        """
        if self._interviews is None or (design := Sampling(self._interviews)).simple:
            return None
        votes = np.eye(len(self.answers))[self.interviews["vote"], : len(self.options)]
        named = self.interviews["vote"] < len(self.options)
        place = self.interviews["area"] * within_areas
        sums = np.column_stack([np.bincount(place, column) for column in votes.T])
        means = sums / sums.sum(axis=1, keepdims=True).clip(1)
        effect = design.effect((votes - means[place]) * named[:, None], named)
        return min(effect * design.stretch(named) ** 2, max(self.n, 1))

    def with_interviews(self, table: Table) -> Self:
        """The same survey with the interviews in `table`, whose `vote` lists the options first."""
        return self._holding(table, self.area)

    def _holding(self, table: Table, area: str) -> Self:
        answers = table.variables["vote"].levels
        counts = tuple(map(float, np.bincount(table["vote"], minlength=len(answers)).tolist()))
        outside = answers[len(self.options) :]
        return replace(self, area=area, outside=outside, _counts=counts, _interviews=table)

    def with_options(self, options: Sequence[str]) -> Self:
        """The same survey with its `options` in this order."""
        if tuple(options) == self.options:
            return self
        if set(options) != set(self.options):
            raise InputError(f"A poll has the options {self.options}, not {tuple(options)}")
        answers = Variable("vote", (*options, *self.outside))
        counts = tuple(self._counts[self.answers.index(answer)] for answer in answers.levels)
        table = self._interviews.recode(answers) if self._interviews else None
        return replace(self, options=tuple(options), _counts=counts, _interviews=table)

    def by_area(self) -> dict[str, Poll]:
        """The whole poll under its own area, and its part in each area its respondents are in."""
        if self._interviews is None or self._interviews.variables["area"].levels == (self.area,):
            return {self.area: self}
        tables = self._interviews.by_area()
        parts = {area: self._holding(table, area) for area, table in tables.items()}
        return {area: part for area, part in parts.items() if part.n} | {self.area: self}


def sampling_of(polls: Iterable[Poll]) -> SamplingName:
    """Polls are a probability sample together only if each of them is one."""
    return "opt-in" if any(poll.sampling == "opt-in" for poll in polls) else "probability"


def _check_numbers(table: Table, start: date, end: date) -> None:
    for name in (weight.name for weight in WEIGHTS if weight.name in table):
        table.require(name, np.isfinite(table[name]) & (table[name] >= 0), "0 or more")
        if not table[name].any():
            raise InputError(f"Column {name!r} is 0 in every row")
    if "turnout" in table:
        table.require("turnout", (table["turnout"] >= 0) & (table["turnout"] <= 1), "from 0 to 1")
    if "date" in table:
        inside = (table["date"] >= start.toordinal()) & (table["date"] <= end.toordinal())
        if not inside.all():
            row = int(np.argmin(inside))
            raise InputError(
                f"Column 'date' must be from {start} to {end}, but row {row + 1} has "
                f"{date.fromordinal(int(table['date'][row]))}"
            )
