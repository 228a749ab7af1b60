"""The simulated worlds of one area and two options."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Annotated

import numpy as np
import scipy
from numpy.random import Generator
from pydantic import Field

from pollbench import Case, Cells, Floats, Poll, Population, Table, Task, Variable
from pollbench_benchmarks.urns.common.sampling import Ints, SampledUrn

AREA = "urn"
OPTIONS = ("blue", "red")
ELECTION = date(2000, 1, 31)

AGE = Variable("age", ("18-34", "35-59", "60+"))
EDUCATION = Variable("education", ("no-degree", "degree"))
PARTY = Variable("party", ("blue", "none", "red"))
COUNT = Variable("count")
_GROUPS_PER_CELL = 2000

Share = Annotated[float, Field(ge=0, le=1)]
PollCount = Annotated[int, Field(ge=1, le=1000)]
Strength = Annotated[float, Field(ge=-3, le=3)]


def urn_case(polls: Sequence[Poll], first: float, sources: Mapping[str, Population]) -> Case:
    """The case in which the polls' first option has this share."""
    task = Task(date=ELECTION, areas=[AREA], options=polls[0].options, polls=polls)
    return Case(
        name=AREA,
        election=ELECTION,
        task=task,
        truth={AREA: (first, 1 - first)},
        covariate_sets={"all": [v.name for v in task.covariates]} if sources else {},
        populations=sources,
    )


def topline(counts: Sequence[int], area: str, end: date, pollster: str = "") -> Poll:
    """The poll that drew these numbers of blue and red."""
    n = sum(counts)
    shares = {"blue": counts[0] / n, "red": 1 - counts[0] / n}
    return Poll.topline(shares, n, area=area, end=end, pollster=pollster)


def daily_polls(urn: SampledUrn, blue: Floats, rng: Generator) -> Case:
    """A topline a day from an urn with these shares of blue. The last day's is the truth."""
    people = urn.people(np.column_stack([blue, 1 - blue]))
    polls = [
        topline(counts, AREA, ELECTION - timedelta(len(blue) - 1 - day))
        for day, counts in enumerate(urn.counts(people, 1.0, urn.n, rng).tolist())
    ]
    return urn_case(polls, float(people[-1, 0] / people[-1].sum()), {})


@dataclass(frozen=True, eq=False)
class Electorate:
    """Groups of people who are alike, each with its row of `cells`, vote, size and response.

    The design invites the second option's voters `oversample` times as often, as base weights say.
    """

    cells: Table
    cell: Ints
    vote: Ints
    shares: Floats
    response: Floats
    options: tuple[str, str] = OPTIONS
    oversample: float = 1

    def census(self, urn: SampledUrn) -> Table:
        """The cells, with their exact counts."""
        counts = np.bincount(self.cell, urn.people(self.shares), len(self.cells))
        return self.cells.assign(COUNT, counts)

    def case(
        self,
        urn: SampledUrn,
        rng: Generator,
        sources: Mapping[str, Population] | None = None,
        polls: int = 1,
    ) -> Case:
        """A poll a day, with these sources or else the exact cells."""
        people = urn.people(self.shares)
        return urn_case(
            [self._poll(urn, people, ELECTION - timedelta(age), rng) for age in range(polls)],
            float(people[self.vote == 0].sum() / people.sum()),
            sources or {AREA: Cells(self.census(urn), election=None)},
        )

    def _poll(self, urn: SampledUrn, people: Floats, end: date, rng: Generator) -> Poll:
        invited = np.array([1.0, self.oversample])
        odds = self.response * invited[self.vote]
        cell, vote = np.divmod(
            urn.respondents(people, odds, 2 * self.cell + self.vote, urn.n, rng), 2
        )
        respondents = self.cells.take(cell).assign(Variable("vote", self.options), vote)
        if self.oversample != 1:
            respondents = respondents.assign(Variable("base_weight"), 1 / invited[vote])
        return Poll.from_table(respondents, area=AREA, end=end)


def urn_table(columns: Mapping[Variable, Ints | Floats]) -> Table:
    """A table of these columns, whose every row is in the one area."""
    area = np.zeros(len(next(iter(columns.values()))), dtype=np.intp)
    return Table({Variable("area", (AREA,)): area, **columns})


def electorate(response_logit: Callable[[Table, Floats], Floats]) -> Electorate:
    """People who vote blue if a latent u, their cell's mean plus a standard normal, is above 0.

    `response_logit` takes the cells and u, shaped (cell, group). Groups sit at even quantiles.
    """
    age, education, party = np.indices((3, 2, 3)).reshape(3, -1)
    shares = (
        np.array([0.28, 0.42, 0.30])[age]
        * np.array([0.65, 0.35])[education]
        * np.array([[0.29, 0.36, 0.35], [0.39, 0.32, 0.29]])[education, party]
    )
    cells = urn_table({AGE: age, EDUCATION: education, PARTY: party})
    means = (
        np.array([0.3, 0.0, -0.3])[age]
        + np.array([-0.15, 0.3])[education]
        + np.array([1.0, 0.0, -1.0])[party]
    )
    latent = means[:, None] + scipy.special.ndtri(
        (np.arange(_GROUPS_PER_CELL) + 0.5) / _GROUPS_PER_CELL
    )
    response = np.broadcast_to(scipy.special.expit(response_logit(cells, latent)), latent.shape)
    cell = np.repeat(np.arange(len(cells)), _GROUPS_PER_CELL)
    vote = (latent <= 0).ravel().astype(np.intp)
    return Electorate(cells, cell, vote, shares[cell] / _GROUPS_PER_CELL, response.ravel())
