"""Opinion moves, so `mean` should lag by 2 points and `ema` by less."""

import numpy as np
from numpy.random import Generator

from pollbench import Case, Urn
from pollbench_benchmarks.worlds import daily_polls


class Drift(Urn):
    """31 daily polls of 1,000 while blue climbs from 50% to 54%."""

    name = "urn-drift"
    starter = True

    def draw(self, rng: Generator) -> Case:
        return daily_polls(np.linspace(0.50, 0.54, 31), 1000, rng)
