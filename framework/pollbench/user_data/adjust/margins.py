"""The margins before and after weighting."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from pollbench.core.errors import Unanswered, attempt
from pollbench.core.table import COUNT, Floats, Table, Variable
from pollbench.core.task import AreaTask, Task
from pollbench.user_data.adjust.weighting import ByArea

_MARGINS = ["area", "variable", "level", "respondents", "before", "target", "after", "estimator"]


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
