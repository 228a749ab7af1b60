"""Ways to restate a task, such as reordering it, that should not change the estimate."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np

from pollbench.core.banding import band_limits
from pollbench.core.election import Election
from pollbench.core.poll import NOT_VOTING, UNDECIDED, Poll
from pollbench.core.table import Table, Variable
from pollbench.core.task import Task

T = TypeVar("T")


@dataclass(frozen=True)
class Change:
    """Which orders are reversed, what each label becomes, and what multiplies the amounts.

    `rows` reverses every table's rows, the areas and the polls of one day. `words` describes the
    change in a failure's message.
    """

    words: str = ""
    rows: bool = False
    categories: bool = False
    options: bool = False
    label: Callable[[str], str] = str
    weights: float = 1
    counts: float = 1

    def task(self, task: Task) -> Task:
        """A task that has no population yet, restated."""
        options = _ordered(task.options, self.options)
        return Task(
            date=task.date,
            areas=[self.label(area) for area in _ordered(task.areas, self.rows)],
            options=[self.label(option) for option in options],
            polls=self._polls(task.polls, options),
            nation=task.nation and self.label(task.nation),
            is_vote=task.is_vote,
            predictors={n: self._by_area(column, float) for n, column in task.predictors.items()},
            nesting={n: self._by_area(parents, self.label) for n, parents in task.nesting.items()},
            absent=self._by_area(task.absent, lambda absent: list(map(self.label, absent))),
            sizes=self._by_area(task.sizes, lambda size: size * self.counts),
            history=[
                Election(
                    past.date,
                    self._by_area(past.result, lambda shares: _ordered(shares, self.options)),
                    self._polls(past.polls, options),
                    self._by_area(past.electorate, lambda counts: self._by_area(counts, float)),
                )
                for past in task.history
            ],
        )

    def table(self, table: Table) -> Table:
        """Interviews or people, restated."""
        if self.categories:
            table = table.with_covariates(v.name for v in reversed(table.covariates))
            for variable in table.covariates:
                table = table.recode(Variable(variable.name, variable.levels[::-1]))
        factors = {"weight": self.weights, "base_weight": self.weights, "count": self.counts}
        table = Table(
            {
                Variable(name, tuple(map(self.label, v.levels))): table[name] * factors.get(name, 1)
                for name, v in table.variables.items()
            }
        )
        return table.take(np.arange(len(table))[::-1]) if self.rows else table

    def _polls(self, polls: Sequence[Poll], options: Sequence[str]) -> list[Poll]:
        return [
            replace(
                poll,
                area=self.label(poll.area),
                options=tuple(map(self.label, options)),
                pollster=self.label(poll.pollster),
                _interviews=self.table(poll.interviews) if poll.has_respondents else None,
            )
            for poll in (given.with_options(options) for given in _ordered(polls, self.rows))
        ]

    def _by_area(self, values: Mapping[str, T], change: Callable[[T], T]) -> dict[str, T]:
        return {self.label(a): change(values[a]) for a in _ordered(list(values), self.rows)}


def _ordered(items: Sequence[T], reverse: bool) -> Sequence[T]:
    return items[::-1] if reverse else items


def _disguised(label: str) -> str:
    """A meaningless label in place of this one. Such labels sort in the opposite order."""
    if label in (NOT_VOTING, UNDECIDED):
        return label
    if band_limits(label):
        # A band's label says which bands are beside it, so it becomes another band.
        return re.sub(r"\d+", lambda number: str(int(number[0]) + 1000), label)
    return "x" + bytes(255 - byte for byte in label.encode()).hex()


def _swapped(label: str) -> str:
    return {"blue": "red", "red": "blue"}.get(label, label)


UNCHANGED = Change()
ROWS = Change("with the rows, areas and same-day polls in reverse order", rows=True)
CATEGORIES = Change("with the covariates and their levels in reverse order", categories=True)
OPTIONS = Change("with the options in reverse order", options=True)
LABELS = Change("with options, levels, areas and pollsters renamed", label=_disguised)
SWAP = Change("as the other option, once their votes are swapped", options=True, label=_swapped)
WEIGHTS = Change("with the weights multiplied by 37.5", weights=37.5)
COUNTS = Change("with the population's counts divided by 1,000", counts=0.001)
