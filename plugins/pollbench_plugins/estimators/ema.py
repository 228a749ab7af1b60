"""Assumes that opinion drifts, so that older polls say less, and that the polls are unbiased."""

import numpy as np
from pydantic import PositiveFloat

from pollbench import Floats
from pollbench_plugins.series.averaging import Average


class Ema(Average):
    """A moving average in which older polls count for less.

    A poll's weight halves every `half_life` days. `by_size=true` weights by n too.
    """

    name = "ema"
    variants = ("of=raking", "half_life=2")
    claims = ("narrows-with-n", "doubts-unanimous-poll")
    half_life: PositiveFloat = 7
    by_size: bool = False

    def weigh(self, ages: Floats, sizes: Floats) -> Floats:
        return np.exp2(-ages / self.half_life) * (sizes if self.by_size else 1)
