"""The models behind `mrp` and `bart`.

Each stage of a `Frame` is fitted by `multilevel` (with `formula`, `design`, `posterior`, `laplace`
and `prediction`) or by `trees`. `imputation` lends the same model to sources.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from pollbench import Table

Chances = NDArray[np.float32]
Model = Callable[[Table], Chances]
