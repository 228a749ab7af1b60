"""Laws that plugins must keep, and the Hypothesis strategies behind them."""

from pollbench.testing.checking import check, reproduce
from pollbench.testing.decorator import laws
from pollbench.testing.sketch import Sketch
from pollbench.testing.strategies import polls, populations, series, sketches, tasks

__all__ = [
    "Sketch",
    "check",
    "laws",
    "polls",
    "populations",
    "reproduce",
    "series",
    "sketches",
    "tasks",
]
