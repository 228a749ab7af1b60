"""The two simulated worlds that the urns are drawn from."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import date, timedelta

import numpy as np
from numpy.random import Generator
from scipy.special import expit, ndtri

from pollbench import Case, Cells, Floats, Poll, Table, Task, Variable

AREA = "urn"
OPTIONS = ("blue", "red")
ELECTION = date(2000, 1, 31)

AGE = Variable("age", ("18-34", "35-59", "60+"))
EDUCATION = Variable("education", ("no-degree", "degree"))
PARTY = Variable("party", ("blue", "none", "red"))
_PEOPLE_PER_CELL = 2000


def _case(polls: Sequence[Poll], blue: float, population: Cells | None = None) -> Case:
    return Case(
        name=AREA,
        election=ELECTION,
        task=Task(date=ELECTION, areas=[AREA], options=OPTIONS, polls=polls),
        truth={AREA: (blue, 1 - blue)},
        covariate_sets={"all": [v.name for v in population.variables]} if population else {},
        populations={AREA: population} if population else {},
    )


def daily_polls(blue: Floats, n: int, rng: Generator) -> Case:
    """A topline a day from an urn with these shares of blue. The last day's is the truth."""
    polls = [
        Poll.topline(
            {"blue": drawn / n, "red": 1 - drawn / n},
            n,
            area=AREA,
            end=ELECTION - timedelta(len(blue) - 1 - day),
        )
        for day, drawn in enumerate(rng.binomial(n, blue).tolist())
    ]
    return _case(polls, float(blue[-1]))


@dataclass(frozen=True)
class Electorate:
    """Cells of age, education and party, and the weight of each cell and vote among responders."""

    cells: Table
    blue: float
    responders: Floats

    def poll(self, n: int, rng: Generator) -> Case:
        """One poll of `n` responders, with the exact cells as the source."""
        counts = rng.multinomial(n, self.responders.ravel() / self.responders.sum())
        cell, vote = np.divmod(rng.permutation(np.repeat(np.arange(counts.size), counts)), 2)
        respondents = self.cells.select(["area", "age", "education", "party"]).take(cell)
        respondents = respondents.assign(Variable("vote", OPTIONS), vote)
        poll = Poll.from_table(respondents, area=AREA, end=ELECTION)
        return _case([poll], self.blue, Cells(self.cells, election=None))


def electorate(response_logit: Callable[[Table, Floats], Floats]) -> Electorate:
    """People who vote blue if a latent u, their cell's mean plus a standard normal, is above 0.

    `response_logit` takes the cells and u, shaped (cell, person). People sit at even quantiles.
    """
    age, education, party = np.indices((3, 2, 3)).reshape(3, -1)
    shares = (
        np.array([0.28, 0.42, 0.30])[age]
        * np.array([0.65, 0.35])[education]
        * np.array([[0.29, 0.36, 0.35], [0.39, 0.32, 0.29]])[education, party]
    )
    area = {Variable("area", (AREA,)): np.zeros_like(age)}
    cells = Table({**area, AGE: age, EDUCATION: education, PARTY: party, Variable("count"): shares})
    means = (
        np.array([0.3, 0.0, -0.3])[age]
        + np.array([-0.15, 0.3])[education]
        + np.array([1.0, 0.0, -1.0])[party]
    )
    latent = means[:, None] + ndtri((np.arange(_PEOPLE_PER_CELL) + 0.5) / _PEOPLE_PER_CELL)
    blue, responds = latent > 0, expit(response_logit(cells, latent))
    by_vote = np.column_stack([(responds * blue).mean(axis=1), (responds * ~blue).mean(axis=1)])
    return Electorate(cells, float(shares @ blue.mean(axis=1)), shares[:, None] * by_vote)
