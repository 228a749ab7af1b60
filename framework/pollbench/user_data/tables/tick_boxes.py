"""A set of tick-box columns as one question, of which each box is measured alone."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from pollbench.core.errors import InputError, unknown
from pollbench.user_data.files.limits import require_within
from pollbench.user_data.files.sheet import Sheet, each, list_rows
from pollbench.user_data.spelling import BLANKS, is_number, key, label
from pollbench.user_data.tables.question import NO_VOTE, Question, net_name
from pollbench.user_data.tables.recodes import Recodes, toml_key

_OPTIONS = ("ticked", "not ticked")
_REMARK = "People could give several answers."
_TICKS = frozenset({"1", "yes", "y", "true", "x", "selected", "checked", "ticked", "mentioned"})
_NO_TICKS = frozenset({"0", "no", "n", "false", "unchecked", "unselected"})
_NO_TICKS |= {f"not {word}" for word in _TICKS}
# Where this many ticks are due, none at all happens under one time in a thousand.
_DUE_TICKS = 7


@dataclass(frozen=True)
class _Box:
    """Each row's `answer` as a key, or nothing if its cell is empty or `missing`.

    `said` has the spelling of each key.
    """

    answer: "pd.Series[str]"
    missing: "pd.Series[bool]"
    said: Mapping[str, str]

    @classmethod
    def read(
        cls, sheet: Sheet, column: str, name: str, recodes: Recodes, unwanted: Sequence[str]
    ) -> Self:
        levels = recodes.levels(column, sheet, column)
        said = {key(level): level for level in levels.unique() if key(level) not in BLANKS}
        # An answer that is left out of another question may be this box's own words.
        for answer in [*recodes.of(name).missing, *(unwanted if len(said) > 1 else ())]:
            for level in sheet.keys_named(column, answer):
                said.pop(level, None)
        answer = each(lambda level: key(level) if key(level) in said else "", levels)
        missing = (answer == "") & ~each(key, sheet.shown(column)).isin(BLANKS)
        # In SurveyMonkey's box for other answers, whatever was typed is the tick.
        is_coded = recodes.of(name).ticked or said.keys() & _NO_TICKS or all(map(is_number, said))
        if not is_coded and key(sheet.wording.get(column)).endswith("(please specify)"):
            return cls(answer.where(answer == "", "yes"), missing, {"yes": "Yes"})
        return cls(answer, missing, said)


def read_boxes(
    sheet: Sheet, name: str, recodes: Recodes, unwanted: Sequence[str], waves: pd.Series | None
) -> tuple[list[Question], list[str]]:
    """A question for each box and each net of boxes, all with one base; and notes on that base."""
    recode, columns = recodes.of(name), recodes.boxes(name, sheet)
    require_within("options", len(columns), f"{sheet.name}: the set {name!r}")
    boxes = {column: _Box.read(sheet, column, name, recodes, unwanted) for column in columns}
    ticks, notes = _ticks(sheet, name, boxes, recode.ticked)
    ticked = pd.DataFrame({c: box.answer.isin(ticks[c]) for c, box in boxes.items()})
    answered, on_base = _base(sheet, name, boxes, ticked, waves)
    if (namesake := sheet.find(name)) and namesake not in columns:
        notes.append(f"{name} is the set in the recodes, so the column {namesake!r} is not read")

    stem = _stem([label(sheet.wording.get(column)) for column in columns])
    labels = dict[str, str]()
    for column, given in columns.items():
        words = [boxes[column].said.get(tick, "") for tick in ticks[column] - _TICKS]
        has_own = len(words) == 1 and not (recode.ticked or is_number(words[0]))
        # Words that only one person has may be what they typed.
        own_words = words[0] if has_own and ticked[column].sum() > 1 else ""
        worded = recodes.wording(column, sheet).removeprefix(f"{stem} - ")
        text = given or worded or own_words or column
        labels[column] = f"{text} ({column})" if text in labels.values() else text
    by_name = {key(text): column for column in columns for text in (column, labels[column])}

    def column_of(box: object) -> str:
        if key(box) not in by_name:
            error = unknown("box", label(box), [*columns, *labels.values()])
            raise InputError(f"{sheet.name}: the recodes of {name!r}: {error}")
        return by_name[key(box)]

    shown = {labels[c]: ticked[c] for c in [*map(column_of, recode.order), *columns]}
    for net, members in recode.nets.items():
        shown[net_name(net)] = ticked[list(map(column_of, members))].any(axis=1)
    reasons = np.where(answered, "", f"missing {name}").astype(object)
    wording = label(recode.wording) or stem.removesuffix(" - Selected Choice")
    questions = []
    for box, rows in shown.items():
        codes = np.where(answered, np.where(rows, 0, 1), NO_VOTE)
        questions.append(Question(name, _OPTIONS, codes, reasons, (box,), wording, _REMARK))
    return questions, [*notes, *on_base]


def _stem(wordings: Sequence[str]) -> str:
    """Survey tools word each box as the whole question, a dash, and then the box's own words."""
    stem = wordings[0].rpartition(" - ")[0]
    while stem and not all(wording.startswith(f"{stem} - ") for wording in wordings):
        stem = stem.rpartition(" - ")[0]
    return stem


def _ticks(
    sheet: Sheet, name: str, boxes: Mapping[str, _Box], given: Sequence[object]
) -> tuple[dict[str, set[str]], list[str]]:
    """The answers that are ticks in each box, and any note. An answer in doubt is refused."""
    if not given and all(map(_is_one_mark, boxes.values())):
        return {column: set(box.said) for column, box in boxes.items()}, []
    for value in given:
        if not any(sheet.keys_named(c, value) & sheet.all_levels(c).keys() for c in boxes):
            raise InputError(f"{sheet.name}: no box of {name!r} has the tick {label(value)!r}")
    ticks, others = dict[str, set[str]](), dict[str, str]()
    for column, box in boxes.items():
        named = {level for value in given for level in sheet.keys_named(column, value)}
        ticks[column] = named or set(_TICKS)
        others |= {level: text for level, text in box.said.items() if level not in ticks[column]}
    if given and len(others) == 1:
        note = f"{name}: {next(iter(others.values()))!r} is taken as not ticked"
        return ticks, [] if others.keys() <= _NO_TICKS else [note]
    problem = (
        f"which may be a tick, or none, or no answer. In the recodes of [{toml_key(name)}], list "
        'the ticks as ticked = ["..."], and what is no answer as missing = ["..."]'
    )
    for column, box in boxes.items():
        sheet.require(column, box.answer.isin({"", *ticks[column], *_NO_TICKS}), problem)
    return ticks, []


def _is_one_mark(box: _Box) -> bool:
    """Whether a box is blank but for one mark. Survey tools write its own words, or its number."""
    if len(box.said) > 1 or box.said.keys() & _NO_TICKS:
        return False
    return all(
        not is_number(mark) or (mark.isdigit() and (box.answer == "").any()) for mark in box.said
    )


def _base(
    sheet: Sheet,
    name: str,
    boxes: Mapping[str, _Box],
    ticked: pd.DataFrame,
    waves: pd.Series | None,
) -> tuple["pd.Series[bool]", list[str]]:
    """Who answered the set, and any notes on the blanks."""
    if not ticked.any(axis=None):
        raise InputError(f"{sheet.name}: nobody ticked a box of {name!r}")
    filled = pd.DataFrame({column: box.answer != "" for column, box in boxes.items()})
    missing = pd.DataFrame({column: box.missing for column, box in boxes.items()}).any(axis=1)
    answered, only_ticks = filled.any(axis=1), filled.equals(ticked)
    if waves is not None:
        _require_in_each_wave(sheet, name, filled[answered], waves[answered], only_ticks)
    if only_ticks:
        # Only a wave with no tick at all, or a mark that is missing, shows who was not asked.
        asked = True if waves is None else answered.groupby(waves).transform("any")
        blank = ~answered & ~missing & asked
        on_blanks = (
            f"{name} is blank where it is not ticked, so its base has the {blank.sum():,} who "
            "ticked nothing. If only some were asked, give --among"
        )
    else:
        blank = answered & ~missing & ~filled.all(axis=1)
        on_blanks = f"{name}: a blank box beside an answered one is not ticked: {list_rows(blank)}"
    notes = [on_blanks] if blank.any() else []
    base = (answered | blank) & ~missing
    if not base.any():
        raise InputError(f"{sheet.name}: everybody has a missing value in some box of {name!r}")
    if (answered & missing).any():
        notes.append(
            f"{name} has one base, which leaves out those with a missing value in any box: "
            + list_rows(answered & missing)
        )
    return base, notes


def _require_in_each_wave(
    sheet: Sheet, name: str, filled: pd.DataFrame, waves: pd.Series, only_ticks: bool
) -> None:
    """Refuse a box that a wave did not offer, which would pass for a change from 0%."""
    by_wave = filled.groupby(waves)
    offered, people = by_wave.transform("any"), by_wave.transform("size")
    problem = (
        f"and in all of that wave, where the rest of {name!r} was asked. Take it out of the set"
    )
    for column in filled.columns:
        absent = ~offered[column]
        if only_ticks:
            # A rare box may well have no tick in a wave.
            absent &= people * filled.loc[offered[column], column].mean() >= _DUE_TICKS
        sheet.require(column, ~absent.reindex(sheet.cells.index, fill_value=False), problem)
