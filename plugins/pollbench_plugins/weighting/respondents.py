"""Steps that estimators of respondents share."""

from collections.abc import Iterable
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from pollbench import Floats

LEFT_OUT = "left_out_for_missing_covariate"


def for_every_interview(weights: Floats, kept: NDArray[np.bool_]) -> Floats:
    """The weights of the interviews that were kept, with NaN for the others."""
    spread = np.full(len(kept), np.nan)
    spread[kept] = weights
    return spread


def cell_sums(place: NDArray[np.intp], weights: Floats, values: Floats) -> Floats:
    """Each cell's weighted total of each column."""
    return np.column_stack([np.bincount(place, weights * column) for column in values.T])


def briefly(names: Iterable[str], total: int) -> str:
    """The first few of so many names, for a reason that has to fit on a line or two."""
    shown = list(islice(names, 3))
    return "; ".join(shown) + (f"; and {total - len(shown)} more" if total > len(shown) else "")
