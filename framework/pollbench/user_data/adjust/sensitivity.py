"""How an estimate moves with a parameter that the poll cannot settle."""

from dataclasses import dataclass, replace

import pandas as pd

from pollbench.core.answer import answered_areas
from pollbench.core.errors import Unanswered, attempt
from pollbench.core.task import Task
from pollbench.plugin.base import Estimator, Sensitivity, within
from pollbench.plugin.registry import configured
from pollbench.user_data.findings import Finding
from pollbench.user_data.line_up import LineUp

COLUMNS = ["area", "option", "value", "estimate", "lower", "upper"]


@dataclass(frozen=True, eq=False)
class SensitivityTable:
    """The label of an `estimator`, the `Sensitivity` that it `declared`, and its estimates.

    `rows` has area, option, value, estimate, lower, upper, and each declared diagnostic.
    """

    estimator: str
    declared: Sensitivity
    rows: pd.DataFrame


def sensitivity_tables(line_up: LineUp, task: Task) -> tuple[SensitivityTable, ...]:
    """A table for the first estimator of each name that declares one, alone or in a wrapper.

    A faulty declaration, or a value that gets no estimate, is added to the line-up's refusals.
    """
    tables: dict[str, SensitivityTable] = {}
    for label, entered in line_up.estimators.items():
        for estimator in within(entered, Estimator):
            if (areas := list(line_up.answered(label))) and estimator.name not in tables:
                found = attempt(_table, line_up, task, estimator, areas)
                if isinstance(found, Unanswered):
                    line_up.answers[f"{estimator.label} sensitivity"] = dict.fromkeys(areas, found)
                elif found:
                    tables[estimator.name] = found
    return tuple(tables.values())


def _table(
    line_up: LineUp, task: Task, estimator: Estimator, areas: list[str]
) -> SensitivityTable | None:
    if (declared := estimator.sensitivity_to()) is None:
        return None
    rows = []
    for value in declared.values:
        fixed = configured(estimator, {**declared.settings, declared.parameter: value})
        everywhere = line_up.ask(fixed, task).answers
        answers = {area: everywhere[area] for area in areas}
        if refused := {area: a for area, a in answers.items() if isinstance(a, Unanswered)}:
            line_up.answers[f"{estimator.label} at {declared.symbol} = {value:g}"] = refused
        for area, answer in answered_areas(answers).items():
            extra = {name: answer.diagnostics.get(name) for name in declared.diagnostics}
            found = Finding(area, estimator.label, answer, task.options).rows()
            rows += [row | extra | {"value": value} for row in found]
    table = pd.DataFrame(rows, columns=[*COLUMNS, *declared.diagnostics])
    return SensitivityTable(estimator.label, _with_figures(declared, table), table)


def _with_figures(declared: Sensitivity, rows: pd.DataFrame) -> Sensitivity:
    """The declaration, with each diagnostic's range across the areas written into its note."""
    note = declared.note
    for name in declared.diagnostics:
        ends = pd.to_numeric(rows[name], errors="coerce").agg(["min", "max"])
        note = note.replace(f"{{{name}}}", " to ".join(dict.fromkeys(f"{e:.2f}" for e in ends)))
    return replace(declared, note=note)
