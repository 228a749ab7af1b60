"""The source is wrong, so intervals that treat it as exact should fail. A survey's error can be
allowed for; nothing in the task shows that a census is out of date.
"""

from typing import Annotated, Self

import numpy as np
from numpy.random import Generator
from pydantic import Field, model_validator

from pollbench import Case, Cells, Records, Table
from pollbench_benchmarks.urns.common.sampling import SampledUrn, SampleSize
from pollbench_benchmarks.urns.common.worlds import COUNT, PARTY, PollCount, Strength
from pollbench_benchmarks.urns.mar import ignorable


class Stale(SampledUrn):
    """The poll of `urn-mar`, with one source that is out of date and one that is a small survey.

    Since `stale` was counted, the share `switched` of blue's partisans have come over from red.
    `survey` is a simple random sample of `survey_size` people. All the daily `polls` share them.
    """

    name = "urn-stale"
    replicates = 150
    line_up = (
        "raking:population_error=false",
        "mubp:phi=0",
        "mubp:phi=0,population_error=false",
        "mrp:population_error=false",
    )
    strength: Strength = 1
    switched: Annotated[float, Field(ge=0, le=1)] = 0.1
    survey_size: SampleSize = 200
    polls: PollCount = 1

    @model_validator(mode="after")
    def _survey_fits(self) -> Self:
        self._require_room("survey_size", self.survey_size)
        return self

    def draw(self, rng: Generator) -> Case:
        electorate = ignorable(self.strength)
        census = electorate.census(self)
        cells = np.arange(len(census))
        surveyed = self.respondents(census["count"], 1.0, cells, self.survey_size, rng)
        sources = {
            "stale": Cells(self._before(census), election=None),
            "survey": Records(electorate.cells.take(surveyed), election=None),
        }
        return electorate.case(self, rng, sources, self.polls)

    def _before(self, census: Table) -> Table:
        blue, red = (census["party"] == PARTY.levels.index(party) for party in ("blue", "red"))
        counts, moved = census["count"].copy(), self.switched * census["count"][blue]
        counts[blue] -= moved
        counts[red] += moved
        return census.assign(COUNT, counts)
