"""A vote as a race: its forecast, its winners and its seats."""

from collections.abc import Sequence
from dataclasses import replace

from pollbench.core.draws import draws_of
from pollbench.core.errors import Unanswered
from pollbench.plugin.base import AreaEstimator, Estimator, within, wrapped_in
from pollbench.results.allocation import Allocation
from pollbench.results.seats import seat_rows
from pollbench.user_data import defaults
from pollbench.user_data.findings import Row
from pollbench.user_data.line_up import SideBySide

SEATS = ["estimator", "option", "seats", "mean", "lower", "upper"]
SEATS += ["most_probability", "majority_probability"]


def run_forecast(side: SideBySide, lead: str, weightings: Sequence[str]) -> str | None:
    """Run the forecast and give its label, unless the lead is one already or there can be none.

    It pools the areas itself, so it starts from the first of the `weightings` that works area by
    area, even if every area is too thin for that. Only a lone area can start from a model.
    """
    estimator = side.estimators[lead]
    if any(part.name == defaults.FORECAST for part in within(estimator, Estimator)):
        return None
    for label in weightings:
        side.run(label)
    starts = [label for label in weightings if isinstance(side.estimators[label], AreaEstimator)]
    if len(side.task.areas) == 1 and not wrapped_in(estimator):
        starts.append(lead)
    start = next((label for label in starts if side.answered(label)), None)
    label, forecast = side.around(defaults.FORECAST, start or weightings[-1])
    side.contenders.append(label)
    interviews = side.task.polls[0].interviews
    if start or not ("base_weight" in interviews or "turnout" in interviews):
        side.run(label, forecast)
    else:
        reason = f"{weightings[-1]} weights no area, so it would ignore turnout and base weights"
        side.answers[label] = dict.fromkeys(side.task.areas, Unanswered("skipped", reason))
    return label if side.answered(label) else None


def seat_totals(side: SideBySide, quoted: str, allocation: Allocation) -> list[Row]:
    """The seats by each estimator that answers every area, if the `quoted` one does.

    That one comes first. By default an area has one seat.
    """
    areas = side.task.local_areas
    task = replace(side.task, polls=(), seats=side.task.seats or dict.fromkeys(areas, 1))
    rows: list[Row] = []
    for label in dict.fromkeys([quoted, *side.estimators]):
        answers = side.answered(label)
        if len(areas) == 1:
            answers = {area: replace(a, draws=draws_of(a)) for area, a in answers.items()}
        if answers.keys() >= set(areas):
            totals = seat_rows(task, answers, allocation=allocation)
            rows += [{"estimator": label, **row} for row in totals]
        elif label == quoted:
            break
    return rows
