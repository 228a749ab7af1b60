"""The vote lines up ever more with local strength, so under one unchanged model the falling
party's swing slope should climb toward 1.
"""

from datetime import timedelta
from functools import cache
from typing import Annotated

import numpy as np
import scipy
from numpy.random import Generator
from pydantic import Field

from pollbench import Case, Floats
from pollbench_benchmarks.urns.common.many_areas import YELLOW, NationalUrn, nation
from pollbench_benchmarks.urns.common.worlds import ELECTION

_DAYS_APART = 90


class Campaign(NationalUrn):
    """Four polls of 5,000 across 200 areas, as voters learn where the third party can win.

    `pull` is the utility that yellow gains, by the last wave, for each unit of its previous log
    odds in the area.
    """

    name = "urn-campaign"
    # Each has four waves, and MUBP takes seconds on a wave.
    replicates = 5
    polls: Annotated[int, Field(ge=2, le=50)] = 4
    pull: Annotated[float, Field(ge=-1, le=2)] = 0.45

    def draw(self, rng: Generator) -> list[Case]:
        days = [ELECTION - timedelta(_DAYS_APART * left) for left in reversed(range(self.polls))]
        return [
            nation().poll(self, _votes(pull), rng, f"wave {wave + 1}", days[wave])
            for wave, pull in enumerate(np.linspace(0, self.pull, self.polls).tolist())
        ]


@cache
def _votes(pull: float) -> Floats:
    tactics = np.zeros_like(nation().utilities)
    tactics[..., YELLOW] = pull * scipy.special.logit(nation().previous[:, [YELLOW]])
    return nation().votes(tactics)
