"""When an estimator's refusal means that the input is bad."""

from pollbench.core.errors import InputError, Unanswered, attempt
from pollbench.core.population import Margins
from pollbench.core.table import Table
from pollbench.user_data.line_up import SideBySide
from pollbench.user_data.tables.matching import require_respondents


def fault(side: SideBySide, label: str, poll: str, source: str | None) -> InputError | None:
    """The error for an estimator that cannot meet its targets, or that applies nowhere."""
    if unmet := unmet_targets(side, label, poll, source):
        return unmet
    if reason := side.refusal(label):
        files = f"{poll} and {source}" if source else poll
        return InputError(f"{label} does not apply to {files}: {reason}")
    return None


def unmet_targets(side: SideBySide, label: str, poll: str, source: str | None) -> InputError | None:
    """The error for an area that was refused because its targets cannot be met.

    With cells for many areas, some are bound to be too thin, and a model can serve them. A level
    with a target and no respondent is wrong for every question, so it raises at once.
    """
    if not (source and side.estimators[label].needs_source):
        return None
    task, answered = side.task, side.answered(label)
    if len(answered) == len(task.areas) or isinstance(attempt(task.population.margins), Unanswered):
        return None
    vital = isinstance(task.population, Margins) or len(task.areas) == 1
    for area, answer in side.answers[label].items():
        # An area may have too few answers to this question, which is no fault of the targets.
        asked = len(task.areas) == 1 or sum(p.n for p in task.polls_by_area.get(area, ())) > 1
        checked = asked and (vital or area == task.nation)
        if checked and isinstance(answer, Unanswered) and answer.status == "skipped":
            part = task.in_area(area)
            place = f" in {area}" if area != task.nation and len(task.areas) > 1 else ""
            counted = {n: v for t in part.population.margins() for n, v in _levels(t).items()}
            require_respondents(poll + place, _levels(part.poll.interviews), counted, source)
            # Where the whole fails with one of its areas, that area is the one to speak of.
            if area != task.nation or side.line_up.bounds or answered.keys() >= {*task.local_areas}:
                problem = f"{label} cannot adjust {poll} to {source}{place}"
                return InputError(f"{problem}: {answer.reason}")
    return None


def _levels(table: Table) -> dict[str, set[str]]:
    return {variable.name: table.present(variable.name) for variable in table.covariates}
