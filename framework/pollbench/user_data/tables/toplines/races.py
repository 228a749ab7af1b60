"""Keeping apart the polls of different places, elections or questions."""

import re
from collections.abc import Iterator

import numpy as np
import pandas as pd

from pollbench.core.errors import InputError
from pollbench.core.table import Floats
from pollbench.user_data.files.sheet import listing
from pollbench.user_data.spelling import is_number, key, label
from pollbench.user_data.tables.toplines.columns import is_option, race_columns
from pollbench.user_data.tables.toplines.fieldwork import DatedRows

# A column of more values than this does not hold a few elections or questions.
_FEW_VALUES = 10
# A column tells questions apart if it moves a share this far, and by this many standard errors.
_LEAST_JUMP, _BEYOND_CHANCE = 0.04, 4
# No way of asking one question moves a share of one sample by this much.
_MOST_BETWEEN_VERSIONS = 0.1
_SPONSOR = re.compile("sponsor|commission|client|media|publish|newspaper|outlet")
_REMEDY = (
    "Choose one with --where or, if they are versions of one question, give --column question=NAME"
)


def require_one_race(rows: DatedRows, races: pd.Series) -> None:
    """Refuse polls of different places or races that would be averaged as one."""
    sheet = rows.sheet
    for column in (name for name in race_columns(sheet) if name != rows.roles.get("question")):
        values = sheet.labels(column).mask(sheet.blank(column), "")
        first = values.groupby(races).transform("first")
        if len(odd := values.index[values != first]):
            raise InputError(
                f"{sheet.name}: column {column!r} has both {first[odd[0]]!r} and "
                f"{values[odd[0]]!r} (row {odd[0]}) among polls that would be averaged as one",
                remedy="Choose one with --where, or name a column that tells the places or races "
                "apart with --column area=NAME",
            )


def mixed_questions(
    rows: DatedRows, poll_of: pd.Series, polls: pd.DataFrame, shares: pd.DataFrame
) -> Iterator[InputError]:
    """An error for each sign, in the figures themselves, that the polls ask different things.

    `poll_of` is the first row of each row's poll.
    """
    pairs, steps, errors = _successive(polls.assign(label=rows.labels("base")), shares)
    versions = pairs["same_sample"] & (pairs["gap"] > 0) & ("question" not in rows.roles)
    for column, values in _descriptions(rows, poll_of):
        first, second = (values[pairs[side]].to_numpy() for side in ("first", "second"))
        changed = pd.Series(first != second, pairs.index)
        # A note or a method says nothing of the question.
        twins = changed & versions & is_option(column)
        if twins.any() or _goes_with(steps, errors, first, second):
            place = (twins if twins.any() else changed).argmax()
            both = sorted(pairs[["first", "second"]].iloc[place])
            yield InputError(
                f"column {column!r} has both {values[both[0]]!r} and {values[both[1]]!r}, and one "
                f"pollster's figures differ with it, as in {listing('row', both)}",
                remedy=_REMEDY,
            )
    for pair in pairs[versions & (pairs["gap"] > _MOST_BETWEEN_VERSIONS)].head(1).itertuples():
        yield InputError(
            f"rows {pair.first} and {pair.second} are of one sample, but too far apart to be of "
            "one question",
            remedy=_REMEDY,
        )


def _successive(polls: pd.DataFrame, shares: pd.DataFrame) -> tuple[pd.DataFrame, Floats, Floats]:
    """Each two successive polls of one pollster on one base, and how far apart their shares are.

    Gives the pairs with their largest `gap`, each option's step, and the steps' standard errors.
    """
    house = ["race", "pollster", "base", "label"]
    ordered = polls.sort_values([*house, "end", "start", "n"], kind="stable")
    before, after = ordered[:-1], ordered[1:]

    def alike(*columns: str) -> np.ndarray:
        same = before[list(columns)].to_numpy() == after[list(columns)].to_numpy()
        return np.asarray(same.all(axis=1))

    first, second = (shares.loc[side.index].to_numpy() for side in (before, after))
    both = ~np.isnan(first + second)
    first, second = (np.where(both, side, 0) for side in (first, second))
    first, second = (side / side.sum(axis=1, keepdims=True).clip(1e-9) for side in (first, second))
    mean, sizes = (first + second) / 2, 1 / before["n"].to_numpy() + 1 / after["n"].to_numpy()
    errors = np.sqrt(mean * (1 - mean) * sizes[:, None]).clip(0.01)
    pairs = {
        "first": before.index,
        "second": after.index,
        "gap": abs(first - second).max(axis=1).round(9),
        "same_sample": alike("series", "start", "end", "n"),
    }
    kept = alike(*house)
    return pd.DataFrame(pairs)[kept], (second - first)[kept], errors[kept]


def _descriptions(rows: DatedRows, poll_of: pd.Series) -> Iterator[tuple[str, pd.Series]]:
    """The unread columns that give each poll one of a few names."""
    for column, cells in rows.sheet.cells.items():
        distinct = cells.unique()
        is_known = column in rows.roles.values() or _SPONSOR.search(key(column))
        if is_known or not 1 < len(distinct) <= _FEW_VALUES:
            continue
        values = cells.map(label).astype(object)
        is_text = not any(map(is_number, distinct))
        if is_text and (values == values[poll_of].to_numpy()).all():
            yield str(column), values


def _goes_with(steps: Floats, errors: Floats, first: np.ndarray, second: np.ndarray) -> bool:
    """Whether a share jumps when a column goes from one value to another, and back with it.

    A column that never changes back may only be marking time.
    """
    changes = set(zip(first, second, strict=True))
    for one, other in changes:
        if one < other and (other, one) in changes:
            there, back = (first == one) & (second == other), (first == other) & (second == one)
            jump, fall = steps[there].mean(axis=0), -steps[back].mean(axis=0)
            both = np.vstack([steps[there], -steps[back]]).mean(axis=0)
            error = errors[there | back].mean(axis=0) / np.sqrt((there | back).sum())
            if ((jump * fall > 0) & (abs(both) > (_BEYOND_CHANCE * error).clip(_LEAST_JUMP))).any():
                return True
    return False
