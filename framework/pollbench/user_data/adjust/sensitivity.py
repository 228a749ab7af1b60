"""How an estimate moves with a parameter that the poll cannot settle."""

from dataclasses import dataclass, replace

import pandas as pd

from pollbench.core.answer import answered_areas
from pollbench.core.errors import Unanswered, attempt
from pollbench.plugin.base import Estimator, Sensitivity, within
from pollbench.plugin.registry import configured
from pollbench.user_data.findings import Finding
from pollbench.user_data.line_up import SideBySide

COLUMNS = ["area", "option", "value", "estimate", "lower", "upper"]


@dataclass(frozen=True, eq=False)
class SensitivityTable:
    """A `question`, the label of an `estimator`, the `Sensitivity` it `declared`, and estimates.

    `rows` has area, option, value, estimate, lower, upper, and each declared diagnostic.
    """

    question: str
    estimator: str
    declared: Sensitivity
    rows: pd.DataFrame


def sensitivity_tables(side: SideBySide, question: str) -> list[SensitivityTable]:
    """A table for the first estimator of each name that declares one, alone or in a wrapper.

    A faulty declaration, or a value that gets no estimate, is added to the refusals.
    """
    tables: dict[str, SensitivityTable] = {}
    for label, entered in side.estimators.items():
        areas = list(side.answered(label))
        for estimator in within(entered, Estimator) if areas else ():
            if estimator.name in tables:
                continue
            table = attempt(_table, side, question, estimator, areas, label in side.contenders)
            if isinstance(table, Unanswered):
                side.answers[f"{estimator.label} sensitivity"] = dict.fromkeys(areas, table)
            elif table:
                tables[estimator.name] = table
    return list(tables.values())


def _table(
    side: SideBySide, question: str, estimator: Estimator, areas: list[str], is_contender: bool
) -> SensitivityTable | None:
    if (declared := estimator.sensitivity_to()) is None:
        return None
    rows = []
    for value in declared.values:
        fixed = configured(estimator, {**declared.settings, declared.parameter: value})
        everywhere = side.ask(fixed, side.task)
        answers = {area: everywhere[area] for area in areas}
        if refused := {area: a for area, a in answers.items() if isinstance(a, Unanswered)}:
            label = f"{estimator.label} at {declared.symbol} = {value:g}"
            side.answers[label] = refused
            side.contenders += [label] if is_contender else []
        for area, answer in answered_areas(answers).items():
            extra = {name: answer.diagnostics.get(name) for name in declared.diagnostics}
            shares = Finding(area, estimator.label, answer, side.task.options).rows()
            rows += [row | extra | {"value": value} for row in shares]
    table = pd.DataFrame(rows, columns=[*COLUMNS, *declared.diagnostics])
    return SensitivityTable(question, estimator.label, _with_figures(declared, table), table)


def _with_figures(declared: Sensitivity, rows: pd.DataFrame) -> Sensitivity:
    """The declaration, with each diagnostic's range across the areas written into its note."""
    note = declared.note
    for name in declared.diagnostics:
        ends = pd.to_numeric(rows[name], errors="coerce").agg(["min", "max"])
        note = note.replace(f"{{{name}}}", " to ".join(dict.fromkeys(f"{e:.2f}" for e in ends)))
    return replace(declared, note=note)
