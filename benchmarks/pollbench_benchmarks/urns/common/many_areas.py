"""The simulated nation of 200 areas and four parties that the small-area urns are drawn from.

Each person votes for the party of highest utility, plus Gumbel noise, so a cell's shares are the
softmax of its utilities. Arrays are shaped (area, cell, option), or broadcast to that.
"""

from dataclasses import dataclass
from datetime import date
from functools import cache, cached_property
from typing import Annotated

import numpy as np
import scipy
from numpy.random import Generator
from pydantic import Field

from pollbench import Case, Cells, Election, Floats, Poll, Table, Task, Variable
from pollbench_benchmarks.urns.common.sampling import SampledUrn, SampleSize
from pollbench_benchmarks.urns.common.worlds import AGE, COUNT, EDUCATION, ELECTION

NATION = "nation"
OPTIONS = ("blue", "red", "yellow", "green")
BLUE, RED, YELLOW, GREEN = range(4)
AREAS = tuple(f"area-{number:03}" for number in range(1, 201))
TENURE = Variable("tenure", ("owns", "rents"))
COVARIATES = (AGE, EDUCATION, TENURE)
AGES, GRADUATE, RENTS = np.indices((3, 2, 2)).reshape(3, -1)

_PREVIOUS_ELECTION = date(1996, 1, 31)
_REGIONS = 8
_REGION = np.arange(len(AREAS)) * _REGIONS // len(AREAS)
# Green stands in the first region alone.
_STANDING = (np.arange(len(OPTIONS)) != GREEN) | (_REGION == 0)[:, None]
# Yellow falls by two fifths, so that uniform and proportional swing disagree about it.
_SHARES_THEN, _SHARES_NOW = (0.39, 0.33, 0.25, 0.03), (0.42, 0.39, 0.15, 0.04)
# The old, graduates and owners respond more. That is all, so selection is ignorable.
_RESPONSE = np.exp(0.4 * AGES + 0.7 * GRADUATE - 0.4 * RENTS)


class NationalUrn(SampledUrn):
    """An urn that polls the nation, whose areas `population_size` scales alike."""

    n: SampleSize = 5000
    # The lower bound leaves somebody in every area.
    population_size: Annotated[int, Field(ge=1000, le=10**10)] | None = None


@dataclass(frozen=True, eq=False)
class Nation:
    """Its people, by area and cell, with their utilities at the last election and since.

    `drift` is the change in each area's utilities that nothing known about the area predicts.
    """

    people: Floats
    utilities: Floats
    drift: Floats

    @cached_property
    def previous(self) -> Floats:
        """Each area's shares at the last election."""
        voters = self.people[..., None] * self._votes(self.utilities, _SHARES_THEN)
        return np.asarray(voters.sum(axis=1) / self.people.sum(axis=1, keepdims=True))

    def votes(self, change: Floats) -> Floats:
        """Each cell's shares now. A change in utilities moves votes about, but not their totals."""
        return self._votes(self.utilities + self.drift + change, _SHARES_NOW)

    def _votes(self, utilities: Floats, national: tuple[float, ...]) -> Floats:
        """Each party's appeal is raised or lowered everywhere until it has its national share."""
        utilities = np.where(_STANDING[:, None], utilities, -np.inf)
        for _ in range(1000):
            votes: Floats = scipy.special.softmax(utilities, axis=2)
            gaps = np.log(national / np.tensordot(self.people / self.people.sum(), votes))
            if np.abs(gaps).max() < 1e-10:
                break
            utilities = utilities + gaps
        return votes

    @cached_property
    def _cells(self) -> Table:
        area, *levels = np.indices((len(AREAS), 3, 2, 2)).reshape(4, -1)
        return Table({Variable("area", AREAS): area, **dict(zip(COVARIATES, levels, strict=True))})

    def poll(
        self, urn: NationalUrn, votes: Floats, rng: Generator, name: str, day: date = ELECTION
    ) -> Case:
        """One national poll on this day, when the cells have these `votes`."""
        voters = urn.people((self.people[..., None] * votes).ravel())
        response = np.broadcast_to(_RESPONSE[:, None], votes.shape).ravel()
        kinds = urn.respondents(voters, response, np.arange(votes.size), urn.n, rng)
        cell, vote = np.divmod(kinds, len(OPTIONS))
        respondents = self._cells.take(cell).assign(Variable("vote", OPTIONS), vote)
        voters = voters.reshape(votes.shape)
        people = voters.sum(axis=2).round()
        sizes = people.sum(axis=1)
        traits = {"over 60": AGES == 2, "graduates": GRADUATE, "renters": RENTS}
        return Case(
            name=name,
            election=ELECTION,
            task=self._task(Poll.from_table(respondents, area=NATION, end=day), sizes),
            truth=_result(voters.sum(axis=1) / sizes[:, None], sizes),
            covariate_sets={"all": [variable.name for variable in COVARIATES]},
            populations={"urn": Cells(self._cells.assign(COUNT, people.ravel()), election=None)},
            traits={trait: _named(people @ has / sizes) for trait, has in traits.items()},
        )

    def _task(self, poll: Poll, sizes: Floats) -> Task:
        # A share of zero has no logit, so green counts as 1% where it did not stand.
        logits = scipy.special.logit(np.where(_STANDING, self.previous, 0.01))
        return Task(
            date=poll.end,
            areas=(*AREAS, NATION),
            options=OPTIONS,
            polls=[poll],
            nation=NATION,
            predictors={f"previous_{o}": _named(logits[:, k]) for k, o in enumerate(OPTIONS)},
            nesting={"region": {a: f"region-{r + 1}" for a, r in zip(AREAS, _REGION, strict=True)}},
            absent={a: [OPTIONS[GREEN]] for a, r in zip(AREAS, _REGION, strict=True) if r},
            sizes=_named(sizes),
            seats=dict.fromkeys(AREAS, 1),
            history=[Election(_PREVIOUS_ELECTION, _result(self.previous, sizes))],
        )


@cache
def nation() -> Nation:
    """The one nation, which every replicate of every run shares."""
    rng = np.random.default_rng(0)
    people = _people(rng)
    # Yellow's strength is the most local.
    local = _by_place(rng, region_sd=0.25, area_sd=np.array([0.3, 0.3, 0.6, 0.4]))
    drift = _by_place(rng, region_sd=0.1, area_sd=np.full(len(OPTIONS), 0.1))
    tastes = (
        np.outer(AGES - 1, [0.4, -0.2, 0.0, -0.2])
        + np.outer(GRADUATE, [-0.2, 0.0, 0.5, 0.2])
        + np.outer(RENTS, [-0.5, 0.4, 0.0, 0.1])
    )
    return Nation(people, tastes + local, drift)


def _people(rng: Generator) -> Floats:
    """Urban areas are young and rent; rich ones have graduates and owners."""
    urban, rich = rng.standard_normal((2, len(AREAS), 1))
    graduates, renters = np.array([[0.45, 0.35, 0.25], [0.55, 0.35, 0.25]])[:, AGES]
    typical = (
        np.array([0.28, 0.42, 0.30])[AGES]
        * np.where(GRADUATE, graduates, 1 - graduates)
        * np.where(RENTS, renters, 1 - renters)
    )
    tilt = urban * (0.6 * RENTS - 0.3 * AGES) + rich * (0.6 * GRADUATE - 0.3 * RENTS)
    sizes = rng.uniform(40_000, 60_000, (len(AREAS), 1))
    return np.asarray(np.round(sizes * scipy.special.softmax(np.log(typical) + tilt, axis=1)))


def _by_place(rng: Generator, region_sd: float, area_sd: Floats) -> Floats:
    """Utilities that a whole area shares: its region's part and its own."""
    regions = rng.normal(0, region_sd, (_REGIONS, len(OPTIONS)))
    return (regions[_REGION] + rng.normal(0, area_sd, (len(AREAS), len(OPTIONS))))[:, None]


def _result(shares: Floats, sizes: Floats) -> dict[str, list[float]]:
    whole = np.average(shares, axis=0, weights=sizes)
    return dict(zip((*AREAS, NATION), [*shares.tolist(), whole.tolist()], strict=True))


def _named(values: Floats) -> dict[str, float]:
    return dict(zip(AREAS, values.tolist(), strict=True))
