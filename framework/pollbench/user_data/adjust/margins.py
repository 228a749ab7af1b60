"""The margins before and after weighting."""

from collections.abc import Iterator
from itertools import repeat

import numpy as np
import pandas as pd

from pollbench.core.errors import Unanswered, attempt
from pollbench.core.table import COUNT, Floats, Table, Variable
from pollbench.core.task import AreaTask, Task
from pollbench.user_data.adjust.weighting import ByArea
from pollbench.user_data.tables.interviews import Interviews
from pollbench.user_data.tables.ordering import in_order
from pollbench.user_data.tables.recodes import Recodes

_MARGINS = ["area", "variable", "level", "respondents", "before", "target", "after", "estimator"]
Row = tuple[object, ...]


def margins(made: ByArea, task: Task) -> pd.DataFrame:
    """Each target beside the poll's share under the base weights, and under the first weights."""
    label, by_area = next(iter(made.items()), ("", {}))
    rows = [
        (area, *row, label if area in by_area else "")
        for area in task.areas
        if area in task.polls_by_area and (task.covariates or label)
        for row in _margins(task, area, by_area[area].values if area in by_area else None)
    ]
    return pd.DataFrame(rows, columns=_MARGINS)


def with_levels_in_order(
    rows: pd.DataFrame, interviews: Interviews, recodes: Recodes
) -> pd.DataFrame:
    """Each margin of one variable in the order that its groups would have."""
    places, sheet = dict[tuple[str, str], int](), interviews.sheet
    for variable in interviews.table.covariates:
        column = sheet.find(recodes.of(variable.name).column or variable.name) or ""
        levels = in_order(variable.levels, sheet, column, recodes, variable.name)
        places |= {(variable.name, level): place for place, level in enumerate(levels)}
    keys = zip(rows["area"], rows["variable"], rows.get("wave", rows["area"]), strict=True)
    margin = pd.factorize(np.fromiter(keys, object, len(rows)))[0]
    place = [places.get(pair, 0) for pair in zip(rows["variable"], rows["level"], strict=True)]
    return rows.take(np.lexsort(np.array([place, margin]))).reset_index(drop=True)


def _margins(whole: Task, area: str, final: Floats | None) -> Iterator[Row]:
    """One area's margins, each among those who answered it. The whole has one of areas too."""
    task = whole.in_area(area)
    table = task.poll.interviews
    base = table.weights("base_weight")
    final = np.full(len(table), np.nan) if final is None else np.nan_to_num(final)
    targets = attempt(task.population.margins)
    if isinstance(targets, Unanswered):
        yield from _means(task, base, final)
        return
    named = [([variable.name for variable in t.covariates], t) for t in targets]
    if area == whole.nation:
        sizes = {Variable("area", tuple(whole.sizes)): np.arange(len(whole.sizes))}
        named.append((["area"], Table({**sizes, COUNT: np.array(list(whole.sizes.values()))})))
    for names, target in named:
        rows = table.select(names).complete()
        both = Table.concat([table.select(names).take(rows), target.select(names)])
        levels, place = both.distinct(names)
        in_poll, in_target = np.split(place, [rows.sum()])
        labels = ([v.levels[code] for code in levels[n]] for n, v in levels.variables.items())
        before, after = (np.bincount(in_poll, _shares(w[rows]), len(levels)) for w in (base, final))
        yield from zip(
            repeat(" × ".join(names)),
            map(" × ".join, zip(*labels, strict=True)),
            np.bincount(in_poll, minlength=len(levels)),
            before,
            np.bincount(in_target, _shares(target["count"]), len(levels)),
            after,
        )


def _means(task: AreaTask, base: Floats, final: Floats) -> Iterator[Row]:
    """A number has no margin, so its mean stands in. The rows are those with every covariate."""
    rows = task.poll.interviews.complete()
    values = task.poll.interviews.take(rows).indicators()
    terms = [(v, level) for v in task.covariates for level in v.levels or ["mean"]]
    before, after = (_shares(weights[rows]) @ values for weights in (base, final))
    targets = task.population.moments()[0]
    for k, (variable, level) in enumerate(terms):
        count = int(values[:, k].sum()) if variable.levels else len(values)
        yield variable.name, level, count, before[k], targets[k], after[k]


def _shares(amounts: Floats) -> Floats:
    return np.asarray(amounts / (amounts.sum() or np.nan))
