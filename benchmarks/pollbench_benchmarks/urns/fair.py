"""Nothing goes wrong, so every interval should cover 95% or more."""

import numpy as np
from numpy.random import Generator

from pollbench import Case, Urn
from pollbench_benchmarks.worlds import daily_polls

BLUE, RED = 65_907_213, 60_931_767


class Fair(Urn):
    """31 daily polls of 1,000 from an urn that never changes."""

    name = "urn-fair"
    line_up = ("unweighted:interval=wald", "unweighted:interval=hoeffding")
    starter = True

    def draw(self, rng: Generator) -> Case:
        return daily_polls(np.full(31, BLUE / (BLUE + RED)), 1000, rng)
