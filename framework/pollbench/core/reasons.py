"""Wording the reason for a refusal."""

from collections.abc import Iterable
from itertools import islice


def briefly(names: Iterable[str], total: int) -> str:
    """The first few of `total` `names`, for a reason that has to fit on a line or two."""
    shown = list(islice(names, 3))
    return "; ".join(shown) + (f"; and {total - len(shown)} more" if total > len(shown) else "")
