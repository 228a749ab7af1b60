"""Base weights in a pseudo-likelihood, scaled so that it claims no more than the poll knows."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from pollbench.core.poll import Poll
from pollbench.core.sampling import Sampling
from pollbench.core.table import Floats

# A few light votes for a rare answer must not pass for precision, so the worth of a count is
# pulled toward 1 by as much as this many such votes would pull it.
_PRIOR_VOTES = 2


def effective_weights(
    polls: Sequence[Poll], kept: NDArray[np.bool_], areas: NDArray[np.intp]
) -> Floats:
    """The base weights of the `kept` interviews, adding up to Kish's n in each area of each poll.

    The frame gives each area its size, so weights that differ only between areas all become 1.
    """
    tables = [poll.interviews for poll in polls]
    if not any("base_weight" in table for table in tables):
        return np.ones(len(areas))
    given = [table.weights("base_weight") for table in tables]
    weights = np.concatenate([column / (column.max() or 1) for column in given])[kept]
    poll = np.repeat(np.arange(len(tables)), [len(table) for table in tables])[kept]
    # Interviews of no known area have the code -1.
    group = (areas + 1) * len(tables) + poll
    return Sampling.scaled_to_kish(weights, group)


def worth(counts: Floats, squares: Floats) -> float:
    """What to multiply a binary choice's weighted counts by, so that they have its variance.

    Both hold a total for the successes and one for the failures: of the weights, and of their
    squares. Kish's n takes the weights to be unrelated to the choice, and this puts that right.
    """
    residuals = counts[::-1] / (counts.sum() or 1)
    return float((counts @ residuals**2 + _PRIOR_VOTES) / (squares @ residuals**2 + _PRIOR_VOTES))
