"""A poll's counts by cell under its base weights, scaled to claim no more than the poll knows."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from pollbench import Floats, Sample, Sampling


def effective_weights(sample: Sample) -> Floats:
    """The base weights, scaled so that the members of the population add up to Kish's n."""
    members = sample.membership
    return Sampling.scaled_to_kish(sample.base_weights() / members, people=members)


@dataclass(frozen=True)
class Counts:
    """Some respondents by cell: the `sizes` that their weights add up to, and their `squares`."""

    sizes: Floats
    squares: Floats

    @classmethod
    def of(cls, place: NDArray[np.integer], people: Floats, weights: Floats) -> Self:
        """Each interview is in the cell at its `place`, and counts as so many `people`."""
        sizes = np.bincount(place, people * weights).astype(float)
        return cls(sizes, np.bincount(place, people * weights**2).astype(float))

    def __sub__(self, other: "Counts") -> "Counts":
        return Counts(self.sizes - other.sizes, self.squares - other.squares)


def worth(yes: Counts, no: Counts) -> float:
    """What to multiply a choice's counts by, so that they have the weighted share's variance.

    Kish's n takes the weights to be unrelated to the choice. It is never raised, since the same
    n says how well the poll knows the proxy's mean, which light votes do not make surer.
    """
    squared_residuals = np.array([no.sizes.sum(), yes.sizes.sum()]) ** 2
    claimed = squared_residuals @ [yes.sizes.sum(), no.sizes.sum()]
    actual = squared_residuals @ [yes.squares.sum(), no.squares.sum()]
    return float(claimed / actual) if actual > claimed else 1.0
