"""Steps that estimators of respondents share."""

import numpy as np
from numpy.typing import NDArray

from pollbench import Floats


def cell_sums(place: NDArray[np.intp], weights: Floats, values: Floats) -> Floats:
    """Each cell's weighted total of each column."""
    return np.column_stack([np.bincount(place, weights * column) for column in values.T])
