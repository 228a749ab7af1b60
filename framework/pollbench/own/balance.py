"""The weights that estimators made, and the margins before and after them."""

import numpy as np
import pandas as pd

from pollbench.errors import Unanswered, attempt
from pollbench.files.sheet import Sheet
from pollbench.own.line_up import LineUp
from pollbench.own.margins import CROSS
from pollbench.table import Floats, Table
from pollbench.task import AreaTask, Task

_MARGINS = ["area", "variable", "level", "respondents", "before", "target", "after", "estimator"]


def listed_in(population: Sheet) -> list[str]:
    """Every variable of a population's file, whether or not it is used."""
    if column := population.find("variable"):
        return [name for own in population.labels(column).unique() for name in CROSS.split(own)]
    return population.columns


def _weighted(line_up: LineUp) -> dict[str, dict[str, Floats]]:
    """Each estimator's weights by area, without the pollster's own or a wrapper's copy."""
    found: dict[str, dict[str, Floats]] = {}
    for label, estimator in line_up.estimators.items():
        inner = getattr(estimator, "of", None)
        if estimator.needs_source and not any(inner is own for own in line_up.estimators.values()):
            answers = line_up.answered(label).items()
            found[label] = {area: own.weights for area, own in answers if own.weights is not None}
    return {label: own for label, own in found.items() if own}


def weights(line_up: LineUp, task: Task, interviews: pd.DataFrame) -> pd.DataFrame:
    """A column for each estimator, which averages 1 in each area, and one for the whole of many."""
    columns: dict[str, pd.Series] = {}
    places = interviews.groupby("area").indices if "area" in interviews else {}
    for label, by_area in _weighted(line_up).items():
        for area, own in by_area.items():
            name = f"{label}_{area}" if area == task.nation else label
            column = columns.setdefault(name, pd.Series(np.nan, interviews.index))
            column.iloc[places.get(area, slice(None))] = own / np.nanmean(own)
    return pd.DataFrame(columns, interviews.index)


def margins(line_up: LineUp, task: Task) -> pd.DataFrame:
    """Each target beside the poll's share under the base weights, and under the first weights."""
    label, by_area = next(iter(_weighted(line_up).items()), ("", {}))
    parts = [
        part.assign(area=area, estimator=label if area in by_area else "")
        for area in task.areas
        if area in task.polls_by_area
        for part in _margins(task.in_area(area), by_area.get(area))
    ]
    return (
        pd.concat(parts, ignore_index=True)[_MARGINS] if parts else pd.DataFrame(columns=_MARGINS)
    )


def _margins(task: AreaTask, final: Floats | None) -> list[pd.DataFrame]:
    table = task.poll.interviews
    base = table["base_weight"] if "base_weight" in table else np.ones(len(table))
    final = np.full(len(table), np.nan) if final is None else np.nan_to_num(final)
    stages = {"before": base / base.sum(), "after": final / final.sum()}
    targets = attempt(task.population.margins)
    if isinstance(targets, Unanswered):
        # A number has no margin, so its mean stands in.
        terms = [(v.name, level) for v in task.covariates for level in v.levels or ["mean"]]
        means = {stage: own @ table.indicators() for stage, own in stages.items()}
        named = pd.DataFrame(terms, columns=["variable", "level"])
        counts = np.where(named["level"] == "mean", len(table), table.indicators().sum(axis=0))
        return [
            named.assign(
                respondents=counts.astype(int), target=task.population.moments()[0], **means
            )
        ]
    parts = []
    for target in targets:
        names = [variable.name for variable in target.covariates]
        levels, place = Table.concat([table.select(names), target.select(names)]).distinct(names)
        ours, theirs = place[: len(table)], place[len(table) :]
        labels = ([v.levels[code] for code in levels[v.name]] for v in levels.covariates)
        part = {
            "variable": " × ".join(names),
            "level": [" × ".join(own) for own in zip(*labels, strict=True)],
            "respondents": np.bincount(ours, minlength=len(levels)),
            "target": np.bincount(theirs, target["count"], len(levels)) / target["count"].sum(),
            **{stage: np.bincount(ours, own, len(levels)) for stage, own in stages.items()},
        }
        parts.append(pd.DataFrame(part))
    return parts
