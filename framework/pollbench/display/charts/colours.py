"""One colour for each estimator. Charts name their entries too, so colour is never the only cue."""

from collections.abc import Iterable
from itertools import cycle

INK, GREY, PALE = "#1b1f24", "#6e7781", "#b6bec7"
# Okabe and Ito's colours, which stay apart in every common colour blindness, then Paul Tol's.
PALETTE = (
    *("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9"),
    *("#332288", "#882255", "#999933", "#44aa99", "#aa4499", "#117733"),
    *("#cc6677", "#664400", "#6699cc", "#225555", "#ee3377", "#997700"),
    *("#004488", "#663333"),
)


class Colours:
    """Those listed first get the most distinct colours. Parameters do not change a colour."""

    def __init__(self, estimators: Iterable[str]) -> None:
        names = (name for name in dict.fromkeys(map(_name, estimators)) if name != "unweighted")
        self._colours = dict(zip(names, cycle(PALETTE)))

    def __call__(self, estimator: str) -> str:
        return self._colours.get(_name(estimator), GREY)


def _name(estimator: str) -> str:
    return estimator.partition(":")[0]
