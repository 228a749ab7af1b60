"""The vote lines up ever more with local strength, so under one unchanged model the falling
party's swing slope should climb toward 1.
"""

from datetime import timedelta
from functools import cache

import numpy as np
from numpy.random import Generator
from scipy.special import logit

from pollbench import Case, Floats, Urn
from pollbench_benchmarks.many_areas import YELLOW, nation
from pollbench_benchmarks.worlds import ELECTION

# Days to the election, and the utility of yellow for each unit of its previous log odds.
_WAVES = ((270, 0.0), (180, 0.15), (90, 0.3), (0, 0.45))


class Campaign(Urn):
    """Four polls of 5,000 across 200 areas, as voters learn where the third party can win."""

    name = "urn-campaign"
    # Each has four waves, and MUBP takes seconds on a wave.
    replicates = 5

    def draw(self, rng: Generator) -> list[Case]:
        return [
            nation().poll(_votes(pull), 5000, rng, f"wave {wave}", ELECTION - timedelta(days))
            for wave, (days, pull) in enumerate(_WAVES, 1)
        ]


@cache
def _votes(pull: float) -> Floats:
    tactics = np.zeros_like(nation().utilities)
    tactics[..., YELLOW] = pull * logit(nation().previous[:, [YELLOW]])
    return nation().votes(tactics)
