"""Fay and Herriot's model: each area's estimate is shrunk toward a regression across the areas.

The areas' SD around the line is integrated out on a grid, so a few areas are pooled with care.
"""

from dataclasses import dataclass

import numpy as np
import scipy
from numpy.typing import NDArray

from pollbench import Floats, Task
from pollbench_plugins.swing.previous import last_election

_SDS = np.geomspace(0.001, 0.4, 30)
_MEAN_SD = 0.05
_LEAST_AREAS = 3


@dataclass(frozen=True)
class Line:
    """Each area's share is expected at `offset` + `terms` · β, where β has these prior SDs."""

    offset: Floats
    terms: Floats
    prior_sds: Floats


def lines(task: Task, polled: list[str]) -> tuple[list[str], list[Line]]:
    """The areas that can be pooled, and each option's line.

    It is on the previous result or, for areas that have none, on the area predictors.
    """
    last = {area: last_election(task, area) for area in task.local_areas}
    past = {area: election.result[area] for area, election in last.items() if election}
    if sum(area in past for area in polled) >= _LEAST_AREAS:
        # Uniform swing is the prior, and the polls may tilt it.
        return list(past), [
            Line(
                shares,
                np.column_stack([np.ones(len(shares)), shares - shares.mean()]),
                np.array([0.5, 0.25]),
            )
            for shares in np.array(list(past.values())).T
        ]
    columns = list(task.predictors.values())
    areas = [a for a in task.local_areas if all(np.isfinite(c.get(a, np.nan)) for c in columns)]
    areas = areas if columns else polled
    if len(set(areas) & set(polled)) < _LEAST_AREAS:
        return [], []
    values = np.array([[column[area] for column in columns] for area in areas])
    values = (values - values.mean(axis=0)) / np.where(np.ptp(values, 0), values.std(axis=0), 1)
    line = Line(
        np.full(len(areas), 1 / len(task.options)),
        np.column_stack([np.ones(len(areas)), values]),
        np.array([0.5, *[0.1] * len(columns)]),
    )
    return areas, [line] * len(task.options)


def pool(
    direct: Floats, variances: Floats, polled: NDArray[np.bool_], line: Line
) -> tuple[Floats, Floats, Floats, Floats]:
    """One option's share by area, its own variance, that from the line, and a miss's multiplier.

    `direct` and `variances` cover the `polled` areas. The variances are those at a share of 50%.
    An area's own miss moves no estimate, as the polls cannot tell it from a true departure from
    the line. Its variance counts as far as the area's polls are trusted.
    """
    # A share near 0 or 1 varies less. The line says so more steadily than a small poll does.
    pilot = _fit(direct, variances + _MEAN_SD**2, polled, line)[1]
    scale = 4 * pilot.clip(0.02, 0.98) * (1 - pilot.clip(0.02, 0.98))
    evidence, means, separate, shared, trusted = [], [], [], [], []
    for sd in _SDS:
        likelihood, fitted, line_variance = _fit(
            direct, (variances + sd**2) * scale[polled], polled, line
        )
        trust = np.zeros(len(polled))
        trust[polled] = sd**2 / (sd**2 + variances)
        fitted[polled] += trust[polled] * (direct - fitted[polled])
        evidence.append(likelihood + np.log(sd) - sd / _MEAN_SD)
        means.append(fitted)
        separate.append((1 - trust) * sd**2 * scale)
        trusted.append(trust * scale)
        shared.append((1 - trust) ** 2 * line_variance)
    weights = scipy.special.softmax(evidence)
    mean = weights @ means
    area_variance = weights @ (np.array(separate) + (means - mean) ** 2)
    return mean, area_variance, weights @ shared, weights @ trusted


def _fit(
    direct: Floats, variances: Floats, polled: NDArray[np.bool_], line: Line
) -> tuple[float, Floats, Floats]:
    """The log marginal likelihood, and the line's mean and variance in every area."""
    terms, gaps = line.terms[polled], direct - line.offset[polled]
    precision = (terms.T / variances) @ terms + np.diag(line.prior_sds**-2.0)
    covariance, pull = np.linalg.inv(precision), terms.T @ (gaps / variances)
    deviance = np.sum(gaps**2 / variances + np.log(variances)) - pull @ covariance @ pull
    return (
        -float(deviance + np.linalg.slogdet(precision)[1]) / 2,
        line.offset + line.terms @ covariance @ pull,
        np.sum(line.terms @ covariance * line.terms, axis=1),
    )
