"""Assumes that opinion stood still while the polls were taken, and that they are unbiased."""

import numpy as np

from pollbench import Floats
from pollbench_plugins.series.averaging import Average


class Mean(Average):
    """The plain mean of the polls."""

    name = "mean"
    claims = ("narrows-with-n", "doubts-unanimous-poll")

    def weigh(self, ages: Floats, sizes: Floats) -> Floats:
        return np.ones(len(ages))
