"""How one entry's estimates in one case move with the previous result."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from pollbench.core.answer import Answer
from pollbench.core.case import Case
from pollbench.core.draws import aligned
from pollbench.core.election import Result
from pollbench.core.task import Task
from pollbench.results.regression import FEWEST_POINTS, fit_line, varies


def swing_rows(case: Case, answers: Mapping[str, Answer]) -> list[dict[str, Any]]:
    """A row for each option that has a slope. The true slope is taken over the same areas."""
    task = case.task
    result = _previous(task)
    known = [area for area in task.local_areas if area in result]
    areas = [area for area in known if area in answers]
    if len(areas) < FEWEST_POINTS:
        return []
    shares = {area: answers[area].shares for area in areas}
    tables = [np.array([table[area] for area in areas]) for table in (result, shares, case.truth)]
    standing, possible = task.standing(areas), task.standing(known).sum(axis=0)
    rows = []
    for k, option in enumerate(task.options):
        stands = np.flatnonzero(standing[:, k])
        previous, estimate, truth = (table[stands, k] for table in tables)
        if len(stands) < FEWEST_POINTS or not varies(previous):
            continue
        centred = previous - previous.mean()
        # The slope of any values on the previous shares is their product with these weights.
        weights = centred / (centred @ centred)
        slope = weights @ estimate
        if draws := aligned([answers[areas[i]] for i in stands]):
            slopes = weights @ np.array([area_draws[:, k] for area_draws in draws])
            lower, upper = np.quantile(slopes, [0.025, 0.975])
        else:
            line = fit_line(previous, estimate)
            lower, upper = line.slope_lower, line.slope_upper
        rows.append(
            {
                "option": option,
                "slope": slope,
                "lower": lower,
                "upper": upper,
                "interval": "draws" if draws else "least squares",
                "proportional": estimate.sum() / previous.sum(),
                "true_slope": weights @ truth,
                "true_proportional": truth.sum() / previous.sum(),
                "areas": possible[k],
                "answered": len(stands),
            }
        )
    return rows


def _previous(task: Task) -> Result:
    """The latest earlier result in any local area. Results of two elections are never mixed."""
    results = (election.result for election in reversed(task.history))
    return next((past for past in results if any(area in past for area in task.local_areas)), {})
