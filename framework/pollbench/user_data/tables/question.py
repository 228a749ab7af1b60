"""One question: its options, each interview's answer, and why any is in no share."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from pollbench.core.poll import ABSTAINING, NOT_VOTING, UNDECIDED
from pollbench.core.table import Floats, Ints, Variable

# The codes of an interview that is in no share.
NO_VOTE, NO_CHOICE = -1, -2
_NET = " (net)"


@dataclass(frozen=True)
class Question:
    """Each interview's place among the `options`, or else its entry among the `reasons`.

    One that is in no share has the code `NO_VOTE` or, as an undecided voter, `NO_CHOICE`. The
    others have an empty reason.

    - `shown`: the names under which the first options are reported. The rest are not. A tick box
      is a question with the `name` of its set, and shows only its ticks.
    - `remark`: what a reader needs to know of its figures.
    - `nets`: the places of the options that each net holds.
    - `scores`: each interview's number for the mean, or NaN.
    - `by_share`: its options have no order of their own, so the largest is reported first.
    """

    name: str
    options: tuple[str, ...]
    codes: NDArray[np.signedinteger]
    reasons: NDArray[np.object_]
    shown: tuple[str, ...]
    wording: str = ""
    remark: str = ""
    nets: Mapping[str, tuple[int, ...]] = field(default_factory=dict)
    scores: Floats | None = None
    by_share: bool = False

    def __post_init__(self) -> None:
        # A questionnaire may have hundreds of questions, so each keeps its codes small.
        kind = np.min_scalar_type(-len(self.options) - 1)
        object.__setattr__(self, "codes", self.codes.astype(kind, copy=False))

    @property
    def shows_all(self) -> bool:
        """Whether its options are all reported, so that one can lead another."""
        return self.shown == self.options

    def take(self, rows: NDArray[np.bool_]) -> Self:
        scores = None if self.scores is None else self.scores[rows]
        return replace(self, codes=self.codes[rows], reasons=self.reasons[rows], scores=scores)

    def without(self, rows: NDArray[np.bool_], reason: str) -> Self:
        """The question with these rows in no share, for this reason before any other."""
        if not rows.any():
            return self
        reasons = self.reasons.copy()
        reasons[rows] = reason
        return replace(self, codes=np.where(rows, NO_VOTE, self.codes), reasons=reasons)

    def as_vote(self) -> tuple[Variable, Ints]:
        """A poll's column `vote`. To estimators, a non-voter is weighted and in no share."""
        outside = {
            NO_CHOICE: f"({UNDECIDED})" if UNDECIDED in self.options else UNDECIDED,
            NO_VOTE: ABSTAINING[NOT_VOTING in self.options],
        }
        levels, codes = list(self.options), self.codes.astype(np.intp)
        for code, level in sorted(outside.items(), key=lambda item: item[1], reverse=True):
            if (rows := self.codes == code).any():
                codes[rows] = len(levels)
                levels.append(level)
        return Variable("vote", tuple(levels)), codes


def net_name(name: str) -> str:
    """What tables call a net, so that nobody adds it to the shares."""
    return name + _NET


def is_net(name: str) -> bool:
    return name.endswith(_NET)
