"""Assumes that each option's share changes by one factor everywhere, as the polls measure it."""

import numpy as np

from pollbench import Floats
from pollbench_plugins.swing.change import Swing


class ProportionalSwing(Swing):
    """Each previous share times the national ratio in the polls."""

    name = "proportional-swing"
    claims = ("absent-gets-zero",)

    def move(self, previous: Floats, then: Floats, now: Floats) -> Floats:
        # A new option has no ratio, so it is taken to be equally strong everywhere.
        strength = np.divide(previous, then, out=np.ones_like(previous), where=then > 0)
        return np.asarray(strength * now)
