"""A net of a question's options, in the whole sample."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from pollbench.core.answer import Answer
from pollbench.core.intervals import Z95
from pollbench.core.weights import Weights


def net_under(weights: Weights, codes: NDArray[np.signedinteger], members: Sequence[int]) -> Answer:
    """The net against the rest, as one more question asked of the `weights`."""
    return weights.ask(np.where(codes < 0, -1, np.where(np.isin(codes, members), 0, 1)), 2)


def net_of(answer: Answer, members: Sequence[int]) -> Answer:
    """The net against the rest, as the sum of an `answer`'s shares, with their covariance."""
    inside = np.isin(np.arange(len(answer.shares)), members)
    shares = np.array([answer.shares[inside].sum(), answer.shares[~inside].sum()])
    if answer.se is None:
        return Answer(shares, diagnostics=answer.diagnostics)
    variance = float(answer.full_covariance()[inside][:, inside].sum())
    se = np.full(2, max(variance, 0) ** 0.5)
    reach = Z95 * answer.stretch * se
    lower, upper = shares - reach, shares + reach
    return Answer(
        shares,
        lower,
        upper,
        se,
        diagnostics=answer.diagnostics,
        interval=answer.interval,
        stretch=answer.stretch,
    )
