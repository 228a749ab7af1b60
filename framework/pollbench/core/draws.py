"""Draws of the shares: of several areas taken together, or of one."""

from collections.abc import Collection

import numpy as np

from pollbench.core.answer import Answer
from pollbench.core.table import Floats

_DRAWS = 10_000


def aligned(answers: Collection[Answer]) -> list[Floats]:
    """Each area's draws, as many as every area has; nothing unless they all have some.

    The first draws are kept, so that a model's joint draws stay in step.
    """
    draws = [answer.draws for answer in answers if answer.draws is not None]
    if not draws or len(draws) < len(answers):
        return []
    count = min(map(len, draws))
    return [area_draws[:count] for area_draws in draws]


def draws_of(answer: Answer) -> Floats | None:
    """One area's own draws, or else normal ones. They say nothing of how areas move together."""
    if answer.draws is not None or answer.se is None:
        return answer.draws
    rng, covariance = np.random.default_rng(0), answer.full_covariance()
    return rng.multivariate_normal(answer.shares, covariance, _DRAWS, check_valid="ignore")
