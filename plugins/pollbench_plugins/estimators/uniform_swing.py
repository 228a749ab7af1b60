"""Assumes that each option gains or loses the same points everywhere, as the polls measure them."""

from pollbench import Floats
from pollbench_plugins.swing.change import Swing


class UniformSwing(Swing):
    """Each previous share plus the national change in the polls."""

    name = "uniform-swing"
    claims = ("absent-gets-zero",)

    def move(self, previous: Floats, then: Floats, now: Floats) -> Floats:
        return previous + now - then
