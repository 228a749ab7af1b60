"""Steps that estimators of respondents share."""

import numpy as np
from numpy.typing import NDArray

from pollbench import Floats


def cell_sums(place: NDArray[np.intp], weights: Floats, values: Floats, cells: int = 0) -> Floats:
    """Each cell's weighted total of each column. There are at least so many `cells`."""
    return np.array([np.bincount(place, weights * column, cells) for column in values.T], float).T
