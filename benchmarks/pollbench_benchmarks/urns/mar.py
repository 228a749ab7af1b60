"""Selection is ignorable, so raking, MRP and MUBP at φ = 0 should cover about 95%."""

from dataclasses import replace
from functools import cache
from typing import Annotated

import numpy as np
from numpy.random import Generator
from pydantic import Field

from pollbench import Case, Floats, Table
from pollbench_benchmarks.urns.common.sampling import SampledUrn
from pollbench_benchmarks.urns.common.worlds import PARTY, Electorate, Strength, electorate


class Mar(SampledUrn):
    """A poll of 1,000 in which response depends on age, education and party.

    `strength` multiplies their effects on the log odds of responding. With `unanimous`, all of
    red's partisans vote red. The design invites red's voters `oversample` times as often as blue's,
    and gives base weights that undo it.
    """

    name = "urn-mar"
    line_up = ("mubp:phi=0", "mubp:phi=0,interval=paper")
    starter = True
    strength: Strength = 1
    unanimous: bool = False
    oversample: Annotated[float, Field(ge=0.01, le=100)] = 1

    def draw(self, rng: Generator) -> Case:
        world = replace(ignorable(self.strength), oversample=self.oversample)
        if self.unanimous:
            partisans = world.cells["party"][world.cell] == PARTY.levels.index("red")
            world = replace(world, vote=np.where(partisans, 1, world.vote))
        return world.case(self, rng)


@cache
def ignorable(strength: float) -> Electorate:
    """The electorate in which the old, graduates and blue's partisans respond more."""

    def response_logit(cells: Table, latent: Floats) -> Floats:
        logits = (
            np.array([-0.3, 0.0, 0.3])[cells["age"]]
            + np.array([0.0, 0.7])[cells["education"]]
            + np.array([0.3, 0.0, -0.3])[cells["party"]]
        )
        return np.asarray(strength * logits[:, None] - 3)

    return electorate(response_logit)
