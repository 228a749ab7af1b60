"""A poll's further questions, and its columns of groups."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from pollbench.core.errors import InputError
from pollbench.core.table import Ints
from pollbench.user_data.files.limits import require_within
from pollbench.user_data.files.sheet import Sheet, each
from pollbench.user_data.spelling import BLANKS, is_number, key
from pollbench.user_data.tables.interviews import InterviewLayout, Interviews, read_answers
from pollbench.user_data.tables.recodes import Recodes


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


def question_layouts(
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
            scale = (
                name in sheet.value_labels or recodes.named(name) or all(map(is_number, options))
            )
            if scale and not layout.options:
                options = tuple(_in_order(options, sheet, name, recodes.new_levels(name)))
        else:
            votes, options = interviews.frame["vote"], interviews.options
        found.append(Coded.of(name, options, votes.where(interviews.reported)))
        if found[1:]:
            if (column := layout.turnout and sheet.column(layout.turnout)) is not None:
                known = (recodes.levels(column, sample, column) != "") & ~sample.blank(column)
                known |= found[-1].codes < 0
                sample.require(column, known, f"where a chance is needed, as {name} is answered")
            rest = votes[interviews.reported & ~votes.isin(options)]
            said = ("answered " + rest).mask(each(key, rest).isin(BLANKS), f"missing {name}")
            excluded[name] = {str(reason): int(n) for reason, n in said.value_counts().items()}
    return found, excluded


def read_groups(
    sheet: Sheet,
    name: str,
    recodes: Recodes,
    interviews: Interviews,
    area: str | None,
    nesting: Mapping[str, Mapping[str, str]],
) -> Coded:
    """A column of groups after its recodes, or a wider place of the areas."""
    frame, sample = interviews.frame, _sample(sheet, interviews)
    if name in nesting and not sheet.find(name):
        return Coded.of(name, sorted(set(nesting[name].values())), frame["area"].map(nesting[name]))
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
    levels = _in_order(values.dropna().unique(), sheet, column, recodes.new_levels(variable))
    require_within("levels", len(levels), f"{sheet.name}: column {column!r}")
    if not levels:
        raise InputError(f"{sheet.name}: column {column!r} is empty, so it has no groups")
    return Coded.of(sheet.find(name) or name, levels, values)


def _sample(sheet: Sheet, interviews: Interviews) -> Sheet:
    if len(interviews.frame) == len(sheet.cells):
        return sheet
    return sheet.take(sheet.cells.index.to_series().isin(interviews.frame.index))


def _in_order(
    levels: Iterable[str], sheet: Sheet, column: str, made: Mapping[str, str]
) -> list[str]:
    """In the order of the recodes that `made` them, or else of their codes, or of their labels."""
    order = dict.fromkeys([*made.values(), *sheet.value_labels.get(column, {}).values()])
    place = {text: i for i, text in enumerate(order)}
    return sorted(levels, key=lambda level: (place.get(level, len(place)), _natural(level)))


def _natural(level: str) -> list[tuple[float, str]]:
    """An order in which 9 comes before 10."""
    return [(float(n or "inf"), text) for n, text in re.findall(r"(\d+)|(\D+)", key(level))]
