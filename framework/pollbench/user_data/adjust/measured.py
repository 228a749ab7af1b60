"""What was found of one question, and the order of its rows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import pandas as pd

from pollbench.user_data.adjust.adjustment import Headline
from pollbench.user_data.adjust.columns import stacked, with_options_in
from pollbench.user_data.adjust.crosstabs import Tables
from pollbench.user_data.adjust.sensitivity import SensitivityTable
from pollbench.user_data.findings import Row
from pollbench.user_data.tables.question import Question


@dataclass
class Measured:
    """One question's headline, its parts of the large `tables`, and its `rows` of the others.

    `left_out` has, for each wave, the reason of each interview that is not in the shares, by row
    number. `excluded` counts those that are not in the headline, by reason.
    """

    headline: Headline
    question: Question
    tables: Tables
    left_out: Sequence["pd.Series[str]"]
    excluded: Mapping[str, int]
    contenders: Sequence[str]
    sensitivity: Sequence[SensitivityTable]
    notes: list[str]
    rows: dict[str, list[Row]] = field(default_factory=dict)


def as_one(boxes: Sequence[Measured]) -> Measured:
    """The boxes of a set as the options of one question. They share the first one's base."""
    if len(boxes) == 1:
        return boxes[0]
    tables = Tables(
        estimates=[part for box in boxes for part in box.tables.estimates],
        differences=[part for box in boxes for part in box.tables.differences],
    )
    refusals = {tuple(row.values()): row for box in boxes for row in box.rows["not_applicable"]}
    rows = boxes[0].rows | {
        "changes": [row for box in boxes for row in box.rows["changes"]],
        "not_applicable": list(refusals.values()),
    }
    notes = list(dict.fromkeys(note for box in boxes for note in box.notes))
    whole = replace(boxes[0], tables=tables, rows=rows, notes=notes)
    return _in_order(whole, [box.question.shown[0] for box in boxes])


def by_share(vote: Measured) -> Measured:
    """With the options from the largest down, by the headline in the first area."""
    question, headlines = vote.question, vote.tables.estimates[0]
    if not headlines:
        return vote
    shares = dict(zip(question.options, headlines["estimate"], strict=False))
    order = sorted(question.options, key=lambda option: -shares[option])
    return vote if order == list(question.options) else _in_order(vote, [*order, *question.nets])


def _in_order(measured: Measured, options: Sequence[str]) -> Measured:
    cell = ["area", "by", "group", "estimator"]
    estimates = with_options_in(options, stacked(measured.tables.estimates), cell)
    changes = dict[tuple[object, object], list[Row]]()
    for row in measured.rows["changes"]:
        changes.setdefault((row["area"], row["later"]), []).append(row)
    for rows in changes.values():
        rows.sort(key=lambda row: options.index(str(row["option"])))
    return replace(
        measured,
        tables=replace(measured.tables, estimates=[estimates]),
        rows=measured.rows | {"changes": [row for rows in changes.values() for row in rows]},
    )
