"""Weighting a poll to margins, which raking and post-stratification share."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from pollbench import Answer, Floats, NotApplicable, Table, Variable, calibrate, wilson
from pollbench_plugins.respondents import (
    briefly,
    effective_n,
    for_every_interview,
    least_se,
    linearised_se,
    normal_interval,
    weight_diagnostics,
)
from pollbench_plugins.sample import Sample

# Up to this mean leverage the se is the textbook one, which is then short by a twentieth at most.
_HARMLESS_LEVERAGE = 0.1


def weight_to(margins: Sequence[Table], sample: Sample) -> Answer:
    """Weight the whole sample to the margins, and take the shares among its votes."""
    interviews, base = sample.interviews, _base_weights(sample)
    cells, place = interviews.distinct([variable.name for variable in interviews.covariates])
    totals = _sums(place, base)
    cells = cells.assign(Variable("count"), totals)
    targets, indicators = _cell_targets(cells, margins)
    weights = len(base) * base * _ratio(targets, totals)[place]

    voting = sample.votes.sum(axis=1)
    shares = weights @ sample.votes / (weights @ voting)
    n = effective_n(weights * voting)

    # The shares are a ratio of two weighted totals, and this is its linear part.
    linear = (sample.votes - np.outer(voting, shares)) / np.average(voting, weights=weights)
    sums = np.column_stack([_sums(place, base * column) for column in linear.T])
    fitted, unit_leverage = _regression(indicators, totals, sums)
    se = linearised_se(weights, linear - fitted[place])
    leverage = np.average(base * unit_leverage[place], weights=(weights * voting) ** 2)
    spread = shares * (1 - shares).clip(0)
    if scarce := leverage > _HARMLESS_LEVERAGE:
        # Residuals miss this part of the variance, so it gets no credit for the calibration.
        se = np.sqrt(se**2 + leverage * spread / n)
    se = np.maximum(se, least_se(n))
    lower, upper = normal_interval(shares, se, n)
    if scarce:
        # So few respondents are far from normal, and an extreme share understates its own se.
        low, high = wilson(shares.clip(0, 1), np.maximum(n, spread / se**2))
        lower, upper = np.minimum(lower, low), np.maximum(upper, high)

    return Answer(
        shares,
        lower.clip(0) * sample.standing,
        upper * sample.standing,
        se * sample.standing,
        weights=for_every_interview(weights, sample.kept),
        diagnostics=sample.counts | weight_diagnostics(weights, n),
    )


def _base_weights(sample: Sample) -> Floats:
    base = sample.membership
    if "base_weight" in sample.interviews:
        base = base * sample.interviews["base_weight"]
    if np.count_nonzero(base * sample.votes.sum(axis=1)) < 2:
        raise NotApplicable("needs two or more respondents with a base weight")
    return base


def _cell_targets(cells: Table, margins: Sequence[Table]) -> tuple[Floats, Floats | None]:
    """Each cell's share of the weight, and its categories' indicators if there are several margins.

    A lone margin has a category for each cell, so it needs neither iteration nor a matrix, which
    for a joint table would have a million entries.
    """
    matched = [_match(cells, margin) for margin in margins]
    for problem, found in (
        ("no respondent has", [empty for _, empty, _ in matched]),
        ("nobody in the population has", [stray for _, _, stray in matched]),
    ):
        if total := sum(map(len, found)):
            names = (name for table in found for name in _names(table))
            raise NotApplicable(f"{problem} {briefly(names, total)}")
    if len(margins) == 1:
        return matched[0][0], None
    raked = calibrate(cells, margins)
    if missed := raked.missed():
        raise NotApplicable(f"no weights can meet these margins together: {', '.join(missed)}")
    return raked.shares, raked.indicators


def _match(cells: Table, margin: Table) -> tuple[Floats, Table, Table]:
    """The target of each cell's category, then the categories that only one side has.

    Those are the ones that the poll lacks and those that the population lacks.
    """
    names = [variable.name for variable in margin.covariates]
    categories, place = Table.concat([cells.select(names), margin.select(names)]).distinct(names)
    own, theirs = place[: len(cells)], place[len(cells) :]
    polled = np.bincount(own, cells["count"], len(categories)) > 0
    targets = np.bincount(theirs, margin["count"], len(categories)) / margin["count"].sum()
    wanted = targets > 0
    return targets[own], categories.take(wanted & ~polled), categories.take(polled & ~wanted)


def _names(categories: Table) -> Iterator[str]:
    for row in range(len(categories)):
        yield ", ".join(v.terms[categories[v.name][row]] for v in categories.covariates)


def _regression(indicators: Floats | None, totals: Floats, sums: Floats) -> tuple[Floats, Floats]:
    """A base-weighted regression on the margins: each cell's fit, and leverage per unit weight."""
    if indicators is None:
        inverse = _ratio(np.ones(len(totals)), totals)
        return sums * inverse[:, None], inverse
    solved = indicators @ np.linalg.pinv((indicators.T * totals) @ indicators, 1e-12, True)
    return solved @ (indicators.T @ sums), np.sum(solved * indicators, axis=1)


def _sums(place: NDArray[np.intp], values: Floats) -> Floats:
    return np.bincount(place, values).astype(float)


def _ratio(values: Floats, totals: Floats) -> Floats:
    return np.asarray(values / np.where(totals > 0, totals, np.inf))
