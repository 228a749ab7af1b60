"""Merging the levels that have too few respondents to be weighted."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from pollbench import Floats, Table, Variable, band_limits

Group = tuple[int, ...]


@dataclass(frozen=True)
class Merger:
    """For each variable that changes in one area, the codes that make up each of its new levels."""

    groups: Mapping[Variable, Sequence[Group]]

    @classmethod
    def of(cls, cells: Table, respondents: Floats, margins: Sequence[Table], fewest: int) -> Self:
        """What gives every level of the margins `fewest` of the cells' `respondents`."""
        found = {}
        by_variable = {v: margin for margin in margins for v in margin.covariates if v.levels}
        for variable, margin in by_variable.items():
            name, size = variable.name, len(variable.levels)
            known = cells.known(name)
            counts = np.bincount(cells[name][known], respondents[known], size).astype(float)
            targets = np.bincount(margin[name], margin["count"], size) / margin["count"].sum()
            if ((counts < fewest) & (counts + targets > 0)).any():
                found[variable] = _groups(variable, counts, targets, fewest)
        return cls(found)

    @property
    def changes(self) -> Iterator[str]:
        """Each change, in words."""
        for variable, groups in sorted(self.groups.items(), key=lambda item: item[0].name):
            if len(groups) == 1:
                yield f"{variable.name} dropped"
            else:
                yield from (f"{variable.name}={_label(variable, g)}" for g in groups if len(g) > 1)

    def applied_to(self, table: Table) -> Table:
        """The table in the new levels, without the variables that are left with only one."""
        for variable, groups in self.groups.items():
            if len(groups) == 1:
                table = table.select(name for name in table.variables if name != variable.name)
            elif variable.name in table:
                labels = {variable.levels[code]: _label(variable, g) for g in groups for code in g}
                levels = dict.fromkeys(labels.get(level, level) for level in variable.levels)
                table = table.recode(Variable(variable.name, tuple(levels)), labels)
        return table


def _groups(variable: Variable, counts: Floats, targets: Floats, fewest: int) -> list[Group]:
    """The thinnest level joins its smallest neighbour, until none is thin or one is left.

    Only bands have an order. Any other level has all the rest for neighbours.
    """
    bands = [band_limits(level) for level in variable.levels]
    used = sorted(np.flatnonzero(counts + targets).tolist(), key=lambda code: bands[code] or ())
    ordered = all(bands[code] for code in used)
    groups: list[Group] = [(code,) for code in used]
    while len(groups) > 1:
        # Targets break ties, and levels that tie there too go together, so that no order decides.
        sizes = [(counts[list(g)].sum(), targets[list(g)].sum().round(9)) for g in groups]
        if (thinnest := min(sizes))[0] >= fewest:
            break
        joined = np.arange(len(groups))
        for i in (i for i, size in enumerate(sizes) if size == thinnest):
            near = [j for j in range(len(groups)) if (abs(i - j) == 1 if ordered else i != j)]
            smallest = min(sizes[j] for j in near)
            partners = [j for j in near if sizes[j] == smallest]
            joined[np.isin(joined, joined[partners])] = joined[i]
        groups = [
            tuple(code for j in np.flatnonzero(joined == mark) for code in groups[j])
            for mark in dict.fromkeys(joined)
        ]
    return groups


def _label(variable: Variable, group: Group) -> str:
    return " + ".join(variable.levels[code] for code in group)
