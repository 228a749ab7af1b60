"""A set of tick-box columns as one question, of which each box is measured alone."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from pollbench.core.errors import InputError, unknown
from pollbench.user_data.files.limits import require_within
from pollbench.user_data.files.sheet import Sheet, each, listing
from pollbench.user_data.spelling import BLANKS, key, label
from pollbench.user_data.tables.question import NO_VOTE, Question, net_name
from pollbench.user_data.tables.recodes import Recodes, toml_key

Mask = NDArray[np.bool_]
_OPTIONS = ("ticked", "not ticked")
_REMARK = "People could give several answers."
_TICKS = frozenset({"1", "yes", "y", "true", "x", "selected", "checked", "ticked", "mentioned"})
_NO_TICKS = frozenset({"0", "no", "n", "false", "unchecked", "unselected"})
_NO_TICKS |= {f"not {word}" for word in _TICKS}


def read_boxes(
    sheet: Sheet, name: str, recodes: Recodes, unwanted: Sequence[str]
) -> tuple[list[Question], list[str]]:
    """A question for each box and each net of boxes, all with one base; and notes on that base."""
    recode, columns = recodes.of(name), recodes.boxes(name, sheet)
    require_within("options", len(columns), f"{sheet.name}: the set {name!r}")
    boxes, names, blanks = dict[str, Mask](), dict[str, str](), []
    for column, given in columns.items():
        ticked, blank, words = _ticks(sheet, column, name, recodes, unwanted)
        box = given or recodes.wording(column, sheet) or words or column
        box = f"{box} ({column})" if box in boxes else box
        boxes[box] = ticked
        names |= {key(column): box, key(box): box}
        blanks.append(blank)
    answered, notes = _base(sheet, name, np.array(list(boxes.values())), np.array(blanks))

    def named(given: object) -> str:
        if key(given) not in names:
            error = unknown("box", label(given), [*columns, *boxes])
            raise InputError(f"{sheet.name}: the recodes of {name!r}: {error}")
        return names[key(given)]

    rows = {box: boxes[box] for box in [*map(named, recode.order), *boxes]}
    for net, members in recode.nets.items():
        rows[net_name(net)] = np.logical_or.reduce([boxes[named(box)] for box in members])
    reasons = np.where(answered, "", f"missing {name}").astype(object)
    questions, wording = [], label(recode.wording)
    for box, ticked in rows.items():
        codes = np.where(answered, np.where(ticked, 0, 1), NO_VOTE)
        questions.append(Question(name, _OPTIONS, codes, reasons, (box,), wording, _REMARK))
    return questions, notes


def _ticks(
    sheet: Sheet, column: str, name: str, recodes: Recodes, unwanted: Sequence[str]
) -> tuple[Mask, Mask, str]:
    """Who ticked a box, who left it blank, and its own words if those are its tick."""
    levels = recodes.levels(column, sheet, column)
    keys = each(key, levels)
    blank = keys.isin(BLANKS.union(*(sheet.keys_named(column, answer) for answer in unwanted)))
    if given := recodes.of(name).ticked:
        ticks = {level for value in given for level in sheet.keys_named(column, value)}
        return keys.isin(ticks).to_numpy(), blank.to_numpy(), ""
    said = levels[~(blank | keys.isin(_NO_TICKS))].unique()
    # Survey tools save a tick as the box's own words.
    if len(said) == 1 and key(said[0]) not in _TICKS and (blank | (levels == said[0])).all():
        return ~blank.to_numpy(), blank.to_numpy(), "" if key(said[0]).isdigit() else said[0]
    problem = (
        "which may or may not be a tick. Say which values are, in the recodes: "
        f'[{toml_key(name)}] ticked = ["..."]'
    )
    sheet.require(column, blank | keys.isin(_TICKS | _NO_TICKS), problem)
    return keys.isin(_TICKS).to_numpy(), blank.to_numpy(), ""


def _base(sheet: Sheet, name: str, ticked: Mask, blank: Mask) -> tuple[Mask, list[str]]:
    """Who answered the set. Both masks are shaped (box, interview)."""
    if not ticked.any():
        raise InputError(f"{sheet.name}: nobody ticked a box of {name!r}. Check its `ticked`")
    answered = np.asarray(~blank.all(axis=0))
    if (ticked | blank).all():
        note = (
            f"{name} is blank where it is not ticked, so its base is everybody, with the "
            f"{(~answered).sum():,} who ticked nothing. If only some were asked, give --among"
        )
        return np.ones_like(answered), [] if answered.all() else [note]
    partly = sheet.cells.index[answered & blank.any(axis=0)]
    note = f"{name}: a blank box beside an answered one is not ticked: {listing('row', partly)}"
    return answered, [note] if len(partly) else []
