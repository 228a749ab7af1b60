"""One variable's recodes."""

from collections.abc import Mapping
from itertools import pairwise
from numbers import Real
from typing import Annotated, Any, Self

import pandas as pd
from pydantic import BeforeValidator, FiniteFloat, model_validator

from pollbench.user_data.settings.model import Settings
from pollbench.user_data.spelling import key, label


def _values(given: object) -> tuple[object, ...]:
    values = tuple(given) if pd.api.types.is_list_like(given) else (given,)  # type: ignore[arg-type]
    if isinstance(given, Mapping) or not all(isinstance(v, str | Real) for v in values):
        raise ValueError('list labels or numbers, as in ["Refused", 99]')
    return values


# Numbers stay numbers, since one may be a code where the same text is another code's label.
Values = Annotated[tuple[Any, ...], BeforeValidator(_values)]


def _boxes(given: object) -> object:
    """Columns with their labels. In a list they have none."""
    return given if isinstance(given, Mapping) else dict.fromkeys(_values(given), "")


class Recode(Settings):
    """One variable's recodes, for the poll and the population alike.

    `column` is the poll's name for it. Of several `columns`, each row takes the first that has an
    answer. `bands` are the lowest number of each band. `merge` lists the levels that each new one
    holds. `numeric` keeps numbers as numbers. `range` is the lowest and highest number, between
    which a labelled code is read as its number. `group` makes a column of waves or dates an
    ordinary group. `spans_areas` says that a stratum or cluster of one name is one everywhere.

    The rest are of a question: its `wording`, the `order` of its answers, its `nets`, and its
    `scores` for a mean. `boxes` are the columns of a set, in which the `ticked` values are ticks.
    """

    column: str | None = None
    columns: tuple[str, ...] = ()
    missing: Values = ()
    bands: tuple[int, ...] = ()
    merge: Mapping[str, Values] = {}
    numeric: bool = False
    range: tuple[float, float] | None = None
    group: bool = False
    spans_areas: bool = False
    wording: str | None = None
    order: Values = ()
    nets: Mapping[str, Values] = {}
    scores: Mapping[str, FiniteFloat] = {}
    boxes: Annotated[Mapping[str, str], BeforeValidator(_boxes)] = {}
    ticked: Values = ()

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if any(low >= high for low, high in pairwise(self.bands)):
            raise ValueError("bands must rise, as in [18, 30, 45, 65]")
        if self.column and self.columns:
            raise ValueError("give column or columns, not both")
        if self.numeric and (self.bands or self.merge):
            raise ValueError("a numeric variable takes neither bands nor merge")
        if self.range and not (self.range[0] < self.range[1] and (self.bands or self.numeric)):
            raise ValueError("range must rise, as in [0, 10], and goes with bands or numeric")
        if self.numeric and self.scores:
            raise ValueError("give numeric or scores, not both")
        if self.ticked and not self.boxes:
            raise ValueError("ticked goes with boxes")
        of_a_set = {"boxes", "ticked", "missing", "wording", "order", "nets"}
        if self.boxes and (others := sorted(self.model_fields_set - of_a_set)):
            raise ValueError(f"a set of boxes takes no {others[0]}")
        if empty := [name for name, members in self.nets.items() if not members]:
            raise ValueError(f"the net {empty[0]!r} lists no answer")
        for values in (self.mentioned, self.order, list(self.scores)):
            keys = list(map(key, values))
            if twice := [value for value in values if keys.count(key(value)) > 1]:
                raise ValueError(f"{label(twice[0])!r} is listed twice")
        return self

    @property
    def band_names(self) -> list[str]:
        if not self.bands:
            return []
        closed = (f"{a}-{b - 1}" if b - a > 1 else str(a) for a, b in pairwise(self.bands))
        return [f"under {self.bands[0]}", *closed, f"{self.bands[-1]}+"]

    @property
    def arranged(self) -> list[object]:
        """The levels that are named as they are after the bands and merges."""
        in_nets = [answer for members in self.nets.values() for answer in members]
        return [*self.order, *in_nets, *self.scores]

    @property
    def merged(self) -> list[object]:
        return [old for olds in self.merge.values() for old in olds]

    @property
    def mentioned(self) -> list[object]:
        return [*self.missing, *self.merged]
