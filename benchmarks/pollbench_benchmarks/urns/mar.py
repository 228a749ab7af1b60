"""Selection is ignorable, so raking, MRP and MUBP at φ = 0 should cover about 95%."""

from functools import cache

import numpy as np
from numpy.random import Generator

from pollbench import Case, Floats, Table, Urn
from pollbench_benchmarks.worlds import Electorate, electorate


class Mar(Urn):
    """A poll of 1,000 in which response depends on age, education and party."""

    name = "urn-mar"
    line_up = ("mubp:phi=0", "mubp:phi=0,interval=paper")
    starter = True

    def draw(self, rng: Generator) -> Case:
        return _electorate().poll(1000, rng)


@cache
def _electorate() -> Electorate:
    def response_logit(cells: Table, latent: Floats) -> Floats:
        logits = (
            np.array([-0.3, 0.0, 0.3])[cells["age"]]
            + np.array([0.0, 0.7])[cells["education"]]
            + np.array([0.3, 0.0, -0.3])[cells["party"]]
        )
        return np.asarray(logits[:, None] - 3)

    return electorate(response_logit)
