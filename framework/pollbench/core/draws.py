"""The draws of several areas, taken together."""

from collections.abc import Collection

from pollbench.core.answer import Answer
from pollbench.core.table import Floats


def aligned(answers: Collection[Answer]) -> list[Floats]:
    """Each area's draws, as many as every area has; nothing unless they all have some.

    The first draws are kept, so that a model's joint draws stay in step.
    """
    draws = [answer.draws for answer in answers if answer.draws is not None]
    if not draws or len(draws) < len(answers):
        return []
    count = min(map(len, draws))
    return [area_draws[:count] for area_draws in draws]
