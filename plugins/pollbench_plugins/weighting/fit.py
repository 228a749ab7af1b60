"""Cells raked to their margins, or the reason that they cannot be."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise

import numpy as np

from pollbench import Calibration, Floats, NotApplicable, Table, Variable, briefly, calibrate

Bounds = tuple[float, float]
UNBOUNDED = (0.0, math.inf)
# A share below this is on its way to zero.
_STARVED = 1e-9


@dataclass(frozen=True)
class Fit:
    """The raked cells. Where it is `complete_only`, the others met no margin and keep a weight.

    `known` has only the targets that do not come from the poll, since only those narrow an se.
    """

    raked: Calibration
    known: Calibration
    complete_only: bool = False


def fit(
    cells: Table,
    margins: Sequence[Table],
    even: Floats,
    bounds: Bounds,
    from_poll: Mapping[str, str],
) -> Fit:
    """The cells raked to every margin, or a refusal. `even` is their shares at weights of 1."""
    raked = _within(cells, margins, even, bounds)
    if not raked.overlaps():
        require_overlap(raked.empty(), raked.stray())
    lacking, complete_only = ~cells.complete(), False
    if lacking.any():
        blanked = cells
        for variable in cells.covariates:
            blank = -1 if variable.levels else np.nan
            blanked = blanked.assign(variable, np.where(lacking, blank, cells[variable.name]))
        # Wild weights on a few incomplete rows could hide a conflict between the margins.
        plain = calibrate(blanked, margins)
        hidden = not any(map(len, plain.empty())) and plain.missed()
        # Margins that overlap can all hold only if the incomplete rows meet the overlap among
        # themselves, which a handful cannot.
        starved = (raked.shares[lacking & (cells["count"] > 0)] < _STARVED).any()
        complete_only = bool(hidden or starved or raked.missed())
        if complete_only:
            cells = blanked
            raked = plain if bounds == UNBOUNDED else _within(cells, margins, even, bounds)
    if raked.missed():
        raise NotApplicable(_conflict(cells, margins, even, bounds))
    known = _without(from_poll, cells, margins) if from_poll else raked
    return Fit(raked, known, complete_only)


def _without(levels: Mapping[str, str], cells: Table, margins: Sequence[Table]) -> Calibration:
    """The cells raked as if each variable's level were a blank, which has no target."""
    for variable in cells.covariates:
        name, level = variable.name, levels.get(variable.name)
        if level in variable.levels:
            code = variable.levels.index(level)
            cells = cells.assign(variable, np.where(cells[name] == code, -1, cells[name]))
            margins = [
                m.take(m[name] != m.variables[name].levels.index(level)) if name in m else m
                for m in margins
            ]
    return calibrate(cells, margins)


def require_overlap(unpolled: Sequence[Table], stray: Sequence[Table]) -> None:
    """Refuse categories that only the population has, or only the poll."""
    for problem, tables in (
        ("no respondent has", unpolled),
        ("nobody in the population has", stray),
    ):
        if total := sum(map(len, tables)):
            labels = (name for table in tables for name in _names(table))
            raise NotApplicable(f"{problem} {briefly(labels, total)}")


def one_way(variables: Sequence[Variable], means: Floats) -> list[Table]:
    """A margin for each variable, from the means of its terms. A number's has one row."""
    count, margins = Variable("count"), []
    ends = pairwise(accumulate((len(v.levels) or 1 for v in variables), initial=0))
    for variable, (start, stop) in zip(variables, ends, strict=True):
        part = means[start:stop]
        values, counts = (np.arange(len(part)), part) if variable.levels else (part, np.ones(1))
        margins.append(Table({variable: values, count: counts}))
    return margins


def _within(cells: Table, margins: Sequence[Table], even: Floats, bounds: Bounds) -> Calibration:
    limits = None if bounds == UNBOUNDED else (even * bounds[0], even * bounds[1])
    return calibrate(cells, margins, limits)


def _conflict(cells: Table, margins: Sequence[Table], even: Floats, bounds: Bounds) -> str:
    """Why the margins cannot be met, naming no bound or margin that is not at fault."""
    if bounds != UNBOUNDED and calibrate(cells, margins).missed():
        bounds = UNBOUNDED
    # A failed fit can miss other margins too, so drop each one that the conflict survives.
    conflict = list(margins)
    for margin in reversed(margins):
        others = [other for other in conflict if other is not margin]
        if others and _within(cells, others, even, bounds).missed():
            conflict = others
    given = zip(("min_weight", "max_weight"), bounds, UNBOUNDED, strict=True)
    within = " and ".join(f"{name}={bound:g}" for name, bound, none in given if bound != none)
    which = "these margins together" if len(conflict) > 1 else "this margin"
    names = ", ".join(" × ".join(v.name for v in margin.covariates) for margin in conflict)
    return f"no weights {f'with {within} ' if within else ''}can meet {which}: {names}"


def _names(categories: Table) -> Iterator[str]:
    for row in range(len(categories)):
        yield ", ".join(v.terms[categories[v.name][row]] for v in categories.covariates)
