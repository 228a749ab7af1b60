"""The weights that estimators made, and the margins before and after them."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from pollbench.core.answer import Answer, Answers, answered_areas
from pollbench.core.errors import Unanswered, attempt
from pollbench.core.table import COUNT, Floats, Table, Variable
from pollbench.core.task import AreaTask, Task
from pollbench.core.weights import Weights
from pollbench.user_data.line_up import LineUp

ByArea = Mapping[str, Mapping[str, Weights]]
_MARGINS = ["area", "variable", "level", "respondents", "before", "target", "after", "estimator"]


def asked_of_all(task: Task) -> Task:
    """The task with a made-up question that everybody answered, for weights that ignore it."""
    (poll,) = task.polls
    votes = np.arange(len(poll.interviews)) % len(task.options)
    everybody = poll.with_interviews(poll.interviews.assign(Variable("vote", poll.options), votes))
    return replace(task, polls=[everybody])


def weights_made(line_up: LineUp, task: Task, everybody: Task) -> ByArea:
    """Each estimator's weights by area, without a wrapper's copy."""
    found, polls = {}, everybody.polls_by_area
    asked = {area for area, (poll,) in task.polls_by_area.items() if poll.n > 1}

    def weights_in(answers: Answers) -> dict[str, Weights]:
        given = ((a, answer) for a, answer in answered_areas(answers).items() if a in polls)
        made = {area: _weighting_of(answer, polls[area][0].interviews) for area, answer in given}
        return {area: weights for area, weights in made.items() if weights}

    for label, estimator in line_up.estimators.items():
        inner = getattr(estimator, estimator.wraps or "", None)
        if any(inner is other for other in line_up.estimators.values()):
            continue
        if by_area := weights_in(line_up.answers[label]):
            if set(task.areas).intersection(polls) - asked:
                # An area in which the question was not asked has weights too.
                by_area = weights_in(line_up.ask(estimator, everybody).answers) | by_area
            found[label] = by_area
    return found


def _weighting_of(answer: Answer, interviews: Table) -> Weights | None:
    """What answers other questions under an answer's weights, if it has any for these rows."""
    made, values = answer.weighting, answer.weights
    if values is None or np.shape(values) != (len(interviews),):
        return made
    # A plugin may have changed the weights of an answer that it was given.
    if made and (np.isnan(values) | (made.values == values)).all():
        return made
    return Weights(interviews, np.asarray(values, float), interviews.weights("turnout"))


def weights(found: ByArea, task: Task, interviews: pd.DataFrame) -> pd.DataFrame:
    """A column for each estimator, which averages 1 in each area, and one for the whole of many."""
    columns: dict[str, pd.Series] = {}
    places = interviews.groupby("area").indices if "area" in interviews else {}
    for label, by_area in found.items():
        for area, made in by_area.items():
            name = f"{label}_{area}" if area == task.nation else label
            column = columns.setdefault(name, pd.Series(np.nan, interviews.index))
            column.iloc[places.get(area, slice(None))] = made.values / np.nanmean(made.values)
    return pd.DataFrame(columns, interviews.index)


def margins(found: ByArea, task: Task) -> pd.DataFrame:
    """Each target beside the poll's share under the base weights, and under the first weights."""
    label, by_area = next(iter(found.items()), ("", {}))
    parts = [
        part.assign(area=area, estimator=label if area in by_area else "")
        for area in task.areas
        if area in task.polls_by_area
        for part in _margins(task, area, by_area[area].values if area in by_area else None)
    ]
    return (
        pd.concat(parts, ignore_index=True)[_MARGINS] if parts else pd.DataFrame(columns=_MARGINS)
    )


def _margins(whole: Task, area: str, final: Floats | None) -> list[pd.DataFrame]:
    """One area's margins, each among those who answered it. The whole has one of areas too."""
    task = whole.in_area(area)
    table = task.poll.interviews
    base = table.weights("base_weight")
    final = np.full(len(table), np.nan) if final is None else np.nan_to_num(final)
    stages = {"before": base, "after": final}
    targets = attempt(task.population.margins)
    if isinstance(targets, Unanswered):
        return [_means(task, stages)]
    named = [([variable.name for variable in t.covariates], t) for t in targets]
    if area == whole.nation:
        sizes = {Variable("area", tuple(whole.sizes)): np.arange(len(whole.sizes))}
        named.append((["area"], Table({**sizes, COUNT: np.array(list(whole.sizes.values()))})))
    parts = []
    for names, target in named:
        rows = table.select(names).complete()
        both = Table.concat([table.select(names).take(rows), target.select(names)])
        levels, place = both.distinct(names)
        in_poll, in_target = np.split(place, [rows.sum()])
        labels = ([v.levels[code] for code in levels[n]] for n, v in levels.variables.items())
        part = {
            "variable": " × ".join(names),
            "level": [" × ".join(words) for words in zip(*labels, strict=True)],
            "respondents": np.bincount(in_poll, minlength=len(levels)),
            "target": np.bincount(in_target, _shares(target["count"]), len(levels)),
            **{s: np.bincount(in_poll, _shares(w[rows]), len(levels)) for s, w in stages.items()},
        }
        parts.append(pd.DataFrame(part))
    return parts


def _means(task: AreaTask, stages: Mapping[str, Floats]) -> pd.DataFrame:
    """A number has no margin, so its mean stands in. The rows are those with every covariate."""
    rows = task.poll.interviews.complete()
    values = task.poll.interviews.take(rows).indicators()
    terms = [(v.name, level) for v in task.covariates for level in v.levels or ["mean"]]
    named = pd.DataFrame(terms, columns=["variable", "level"])
    counts = np.where(named["level"] == "mean", len(values), values.sum(axis=0))
    means = {stage: _shares(weights[rows]) @ values for stage, weights in stages.items()}
    return named.assign(
        respondents=counts.astype(int), target=task.population.moments()[0], **means
    )


def _shares(amounts: Floats) -> Floats:
    return np.asarray(amounts / (amounts.sum() or np.nan))
