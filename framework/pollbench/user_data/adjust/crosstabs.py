"""Further questions and groups, under one set of weights."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from pollbench.core.errors import InputError
from pollbench.core.table import Ints
from pollbench.core.task import Task
from pollbench.core.weights import Weights
from pollbench.user_data.readers.interviews import InterviewLayout, Interviews, read_answers
from pollbench.user_data.readers.limits import require_within
from pollbench.user_data.readers.recodes import Recodes
from pollbench.user_data.readers.sheet import Sheet, each
from pollbench.user_data.readers.spelling import BLANKS, key
from pollbench.user_data.tables import Finding


@dataclass(frozen=True)
class Coded:
    """A column's `levels`, and each interview's place among them, or -1."""

    name: str
    levels: Sequence[str]
    codes: Ints

    @classmethod
    def of(cls, name: str, levels: Sequence[str], values: pd.Series) -> "Coded":
        codes = {level: code for code, level in enumerate(levels)}
        return cls(name, levels, each(lambda value: codes.get(value, -1), values).to_numpy(np.intp))


def layouts(
    sheet: Sheet, outcomes: Sequence[str], layout: InterviewLayout, recodes: Recodes
) -> list[InterviewLayout]:
    """A layout for each question, with those of the named answers that it has.

    Options restrict a question only if it has two of them. Any answer that no question has goes to
    the first, where it is an error.
    """

    def has(outcome: str, answer: str) -> bool:
        column = sheet.column(outcome)
        known = sheet.all_levels(column).keys() | recodes.new_levels(column).keys()
        return bool(known & {key(answer), *sheet.keys_named(column, answer)})

    def among(outcome: str, answers: Sequence[str]) -> list[str]:
        lost = [
            a for a in answers if outcome == outcomes[0] and not any(has(o, a) for o in outcomes)
        ]
        return [answer for answer in answers if has(outcome, answer) or answer in lost]

    found = []
    for outcome in outcomes:
        options = among(outcome, layout.options)
        whole = len(outcomes) > 1 and len(options) == 1 and has(outcome, options[0])
        own = replace(layout, outcome=outcome, leave_out=among(outcome, layout.leave_out))
        found.append(replace(own, options=[] if whole else options))
    return found


def read_questions(
    sheet: Sheet, questions: Sequence[InterviewLayout], recodes: Recodes, interviews: Interviews
) -> tuple[list[Coded], dict[str, dict[str, int]]]:
    """Each question's options among those reported, and how many its shares exclude, by reason."""
    found, excluded = list[Coded](), {}
    for layout in questions:
        name, named = sheet.column(layout.outcome), [*layout.options, *layout.leave_out]
        if found:
            sample = _sample(sheet, interviews).as_answers(name, named)
            votes, options, _ = read_answers(sample, layout, recodes)
        else:
            votes, options = interviews.frame["vote"], interviews.options
        found.append(Coded.of(name, options, votes.where(interviews.reported)))
        if found[1:]:
            rest = votes[interviews.reported & ~votes.isin(options)]
            said = ("answered " + rest).mask(each(key, rest).isin(BLANKS), f"missing {name}")
            excluded[name] = {str(reason): int(n) for reason, n in said.value_counts().items()}
    return found, excluded


def read_groups(
    sheet: Sheet, name: str, recodes: Recodes, interviews: Interviews, area: str | None
) -> Coded:
    """A column of groups after its recodes, in their order, or its codes', or its labels'."""
    frame, sample = interviews.frame, _sample(sheet, interviews)
    column = sheet.find(recodes.of(name).column or name) or (name if name in frame else None)
    column = column or sheet.column(name)
    variable = "area" if column == area else recodes.variable_in(column)
    # The targets may know a level that would otherwise pass for a blank, such as NA.
    known = {v.name: v.levels for v in interviews.variables}
    if variable in frame and (variable == "area" or column not in sheet.columns):
        values = frame[variable]
    else:
        values = recodes.levels(variable, sample, column)
        blanks = BLANKS - set(map(key, known.get(variable, ())))
        values = values.mask(each(key, values).isin(blanks))
    order = [*recodes.new_levels(variable).values(), *sheet.value_labels.get(column, {}).values()]
    place = {text: i for i, text in enumerate(dict.fromkeys(order))}
    levels = sorted(values.dropna().unique(), key=lambda v: (place.get(v, len(place)), _natural(v)))
    require_within("levels", len(levels), f"{sheet.name}: column {column!r}")
    if not levels:
        raise InputError(f"{sheet.name}: column {column!r} is empty, so it has no groups")
    return Coded.of(sheet.find(name) or name, levels, values)


def _sample(sheet: Sheet, interviews: Interviews) -> Sheet:
    return sheet.take(sheet.cells.index.to_series().isin(interviews.frame.index))


def _natural(level: str) -> list[tuple[float, str]]:
    """An order in which 9 comes before 10."""
    return [(float(n or "inf"), text) for n, text in re.findall(r"(\d+)|(\D+)", key(level))]


def crosstabs(
    task: Task,
    weights: Mapping[str, Mapping[str, Weights]],
    questions: Sequence[Coded],
    columns: Sequence[Coded],
    places: Mapping[Any, Any],
) -> Iterator[Finding]:
    """Every cell that has a respondent, but the first question's whole sample.

    `weights` are by estimator and area, and `places` has each local area's interviews.
    """
    for question in questions:
        for area in task.areas:
            rows = places.get(area, slice(None))
            made = {label: by_area[area] for label, by_area in weights.items() if area in by_area}
            counted = {label: w.values * w.voting > 0 for label, w in made.items()}
            answers = question.codes[rows]
            cells = [] if question is questions[0] else [("", "", answers)]
            for by in columns if made else ():
                groups = by.codes[rows]
                cells += [
                    (by.name, by.levels[code], np.where(groups == code, answers, -1))
                    for code in np.unique(groups[groups >= 0])
                ]
            for (name, group, codes), (label, weighting) in product(cells, made.items()):
                if (counted[label] & (codes >= 0)).any():
                    answer = weighting.ask(codes, len(question.levels))
                    n = int(np.sum((codes >= 0) & (weighting.values > 0)))
                    yield Finding(
                        area, label, answer, question.levels, question.name, name, group, n
                    )
