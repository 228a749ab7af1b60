"""Which estimators adjust a poll, which of them leads, and when a refusal means bad input."""

from collections.abc import Mapping, Sized
from functools import partial

from pollbench.core.errors import InputError, Unanswered, attempt
from pollbench.core.population import Margins
from pollbench.core.table import Table
from pollbench.core.task import Task
from pollbench.plugin.base import Estimator, within
from pollbench.plugin.registry import configured
from pollbench.user_data.adjust.weighting import weights_in
from pollbench.user_data.line_up import LineUp
from pollbench.user_data.tables.matching import require_respondents


def run_adjusters(
    line_up: LineUp, task: Task, poll: str, source: str, given: Mapping[str, float]
) -> str:
    """Run the named estimators or else all, with the `given` bounds. Gives the lead's label."""
    chosen = line_up.named or line_up.installed
    bounded = {label: _bounded(estimator, given) for label, estimator in chosen.items()}
    if given and all(bounded[label] is chosen[label] for label in chosen):
        raise InputError(f"{', '.join(chosen)} takes no {next(iter(given))}")
    require_targets = partial(_require_sound_targets, line_up, task, poll, source, bool(given))
    if line_up.named:
        for label, estimator in bounded.items():
            line_up.run(label, estimator, task)
            if estimator.needs_source:
                require_targets(label)
            line_up.require_answer(label, f"{poll} and {source}")
        return line_up.lead_with(next(iter(bounded)), task)

    quotable = [name for name in line_up.quotable() if not bounded[name].averages_series]
    # These go first, since margins that none of them can meet are bad input.
    if weighting := [name for name in quotable if "meets-margins" in bounded[name].claims]:
        for name in weighting:
            line_up.run(name, bounded[name], task)
        require_targets(max(weighting, key=lambda name: len(line_up.answered(name))))
    wrappers = []
    slow = {name for name, e in bounded.items() if len(task.local_areas) > e.most_areas}
    for name, estimator in sorted(bounded.items(), key=lambda item: item[0] in slow):
        if estimator.averages_series:
            continue
        served = (len(line_up.answered(other)) == len(task.areas) for other in quotable)
        if not estimator.by_default:
            line_up.skip(name, f"it is slow, so it runs only with -e {name}", task)
        elif name in slow and name not in line_up.answers and any(served):
            line_up.skip(name, f"it is slow on so many areas, so it runs only with -e {name}", task)
        elif estimator.wraps:
            wrappers.append(name)
        else:
            line_up.run(name, estimator, task)
    line_up.answers = {name: line_up.answers[name] for name in bounded if name in line_up.answers}
    alone = [name for name in quotable if name not in wrappers]
    best = max(alone, key=lambda name: _merit(line_up, task, name))
    # With numbers for covariates there are no margins, so no fault has been named yet.
    if not line_up.answered(best):
        line_up.require_answer(alone[-1], f"{poll} and {source}")
    pairs = {name: line_up.run_around(name, best, task) for name in wrappers}
    # A wrapper is quoted in place of what it wraps only if its priority is higher.
    labels = [pairs.get(name, name) for name in quotable if name in (best, *pairs)]
    return line_up.lead_with(max(labels, key=lambda label: _merit(line_up, task, label)), task)


def run_weighting(line_up: LineUp, task: Task, lead: str, bounds: Mapping[str, float]) -> None:
    """If the lead is not made from weights that have run, add those that it is, or the usual."""
    parts = [e for e in within(line_up.estimators[lead], Estimator) if not e.wraps]
    usual = (line_up.installed[name] for name in line_up.quotable())
    weighting = [_bounded(e, bounds) for e in usual if "meets-margins" in e.claims]
    for estimator in [*parts, *line_up.named.values(), *weighting]:
        # Equal weights will do only if they are the lead's.
        own = any(estimator is part for part in parts)
        run = (label for label, e in line_up.estimators.items() if e.label == estimator.label)
        line_up.run(label := next(run, estimator.label), estimator, task)
        answers = line_up.answered(label).values()
        unequal = any(answer.weights is not None for answer in answers)
        if (own or unequal) and weights_in(line_up.answers[label], task):
            return
    refusals = (a for a in line_up.answers[label].values() if isinstance(a, Unanswered))
    reason = next((refusal.reason for refusal in refusals), "it makes none")
    raise InputError(f"Groups and further questions need weights, and {label} gives none: {reason}")


def in_order_of_trust(line_up: LineUp, lead: str, weights: Mapping[str, Sized]) -> list[str]:
    """These estimators: the lead's own part first, then as named, or else by priority."""
    parts = [part.label for part in within(line_up.estimators[lead], Estimator)]

    def distrust(label: str) -> tuple[object, ...]:
        estimator = line_up.estimators[label]
        usual = (0, 0) if line_up.named else (not estimator.needs_source, -estimator.quote_priority)
        equal = all(answer.weights is None for answer in line_up.answered(label).values())
        return estimator.label not in parts, equal, label not in line_up.named, *usual

    return sorted(weights, key=distrust)


def _merit(line_up: LineUp, task: Task, label: str) -> tuple[bool, int]:
    """For a group, having weights for the first area comes before answering the most areas."""
    answered = line_up.answered(label)
    first = answered.get(task.areas[0])
    return bool(line_up.group and first and first.weights is not None), len(answered)


def _bounded(estimator: Estimator, bounds: Mapping[str, float]) -> Estimator:
    """The estimator with these bounds, wherever it or one that it wraps has such parameters."""
    changes: dict[str, object] = {}
    for name, value in estimator:
        if name in bounds:
            if value not in (None, bounds[name]):
                raise InputError(f"{name} is given twice, as {value} and as {bounds[name]}")
            changes[name] = bounds[name]
        elif isinstance(value, Estimator) and (inner := _bounded(value, bounds)) is not value:
            changes[name] = inner
    return configured(estimator, changes) if changes else estimator


def _require_sound_targets(
    line_up: LineUp, task: Task, poll: str, source: str, bounded: bool, label: str
) -> None:
    """Raise if the estimator refused an area because its targets cannot be met.

    With cells for many areas, some areas are bound to be too thin, and a model can serve them.
    """
    if isinstance(attempt(task.population.margins), Unanswered):
        return
    vital = isinstance(task.population, Margins) or len(task.areas) == 1
    answered = line_up.answered(label)
    for area, answer in line_up.answers[label].items():
        # An area may have too few answers to this question, which is no fault of the targets.
        asked = len(task.areas) == 1 or sum(p.n for p in task.polls_by_area.get(area, ())) > 1
        checked = asked and (vital or area == task.nation)
        if checked and isinstance(answer, Unanswered) and answer.status == "skipped":
            part = task.in_area(area)
            place = f" in {area}" if area != task.nation and len(task.areas) > 1 else ""
            counted = {n: v for t in part.population.margins() for n, v in _levels(t).items()}
            require_respondents(poll + place, _levels(part.poll.interviews), counted, source)
            # Where the whole fails with one of its areas, that area is the one to speak of.
            if area != task.nation or bounded or answered.keys() >= set(task.local_areas):
                problem = f"{label} cannot adjust {poll} to {source}{place}"
                raise InputError(f"{problem}: {answer.reason}")


def _levels(table: Table) -> dict[str, set[str]]:
    return {variable.name: table.present(variable.name) for variable in table.covariates}
