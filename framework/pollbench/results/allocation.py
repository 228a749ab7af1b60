"""How an area's shares become its seats."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from pollbench.core.table import Floats
from pollbench.scores import winners

# What each seat that an option has won adds to its divisor, which starts at 1.
_STEPS = {"dhondt": 1, "sainte-lague": 2}
# Rounding must decide neither a tie nor a share that is exactly on the threshold.
_SLACK = 1e-9


@dataclass(frozen=True)
class Allocation:
    """A `rule`: `plurality`, `dhondt` or `sainte-lague`. `threshold` is a fraction."""

    rule: str = "plurality"
    threshold: float = 0

    def seats(self, shares: Floats, total: ArrayLike) -> Floats:
        """Each option's part of an area's `total`, from `shares` shaped (..., option).

        `total` is one number, or one for each row. If no option reaches the threshold, the largest
        takes all.
        """
        totals: Floats = np.asarray(total, float)[..., None]
        if self.rule == "plurality":
            return totals * winners(shares)
        least = np.minimum(self.threshold, shares.max(axis=-1, keepdims=True)) - _SLACK
        # Of equal averages, the larger share's comes first.
        votes = np.where(shares >= least, shares * (1 + _SLACK * shares), 0)
        won, options = np.zeros(shares.shape), np.arange(shares.shape[-1])
        for seat in range(round(totals.max(initial=0))):
            averages = votes / (1 + _STEPS[self.rule] * won)
            won += (averages.argmax(axis=-1)[..., None] == options) & (seat < totals)
        return won


PLURALITY = Allocation()
