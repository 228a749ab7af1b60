"""The order in which a column's levels are shown."""

import math
import re
from collections.abc import Collection

import pandas as pd

from pollbench.user_data.files.sheet import Sheet
from pollbench.user_data.spelling import key, label, number
from pollbench.user_data.tables.recodes import Recodes

# A number with any thousands marks, or else with any decimals, and then any word that scales it.
_AMOUNT = re.compile(r"(?:([1-9]\d{0,2}(?:[,. ']\d{3})+)(?!\d)|(\d+(?:[.,]\d+)?)) ?([a-z]*)")
_MULTIPLES = {"k": 1e3, "thousand": 1e3, "m": 1e6, "million": 1e6}
_DAYS = {"minute": 1 / 1440, "hour": 1 / 24, "day": 1, "week": 7, "month": 30, "year": 365}
_BELOW = re.compile(r"\b(under|below|less|fewer|younger|up to)\b|<|≤")
_ABOVE = re.compile(r"\b(over|above|more|older)\b|>")


def in_order(
    levels: Collection[str], sheet: Sheet, column: str, recodes: Recodes, variable: str
) -> list[str]:
    """In the order that the recodes give, or else that of the file, or else by size or name.

    A merged level stands where its first member did, unless every level is a merged one.
    """
    recode, merged = recodes.of(variable), recodes.changes(variable, sheet, column)
    given = [level for name in recode.order for level in sheet.keys_named(column, name)]
    if set(map(key, levels)) <= set(map(key, recode.merge)):
        given += map(key, recode.merge)
    saved = [*recode.band_names, *_saved_order(sheet, column), *_by_size({*levels, *merged})]
    order = dict.fromkeys([*given, *(key(merged.get(key(level), level)) for level in saved)])
    places = {level: place for place, level in enumerate(order)}
    return sorted(levels, key=lambda level: places.get(key(level), len(places)))


def own_categories(cells: pd.Series) -> list[object]:
    """The categories of a categorical, unless it was given no order and so has the alphabet's."""
    if not isinstance(cells.dtype, pd.CategoricalDtype):
        return []
    categories = cells.dtype.categories
    return list(categories) if cells.dtype.ordered or not categories.is_monotonic_increasing else []


def _saved_order(sheet: Sheet, column: str) -> list[object]:
    if column not in sheet.columns:
        return []
    if names := sheet.value_labels.get(column):
        # A scale may have labels only at its ends.
        codes = {label(code): code for code in [*sheet.cells[column].dropna().unique(), *names]}
        return [names.get(codes[text], text) for text in _by_size(codes)]
    return own_categories(sheet.cells[column])


def _worded(level: str) -> str:
    """A level's key, in which `a year` is `1 year`."""
    return re.sub(rf"(?<=than |nder |over )an? (?={'|'.join(_DAYS)})", "1 ", key(level))


def _by_size(levels: Collection[str]) -> list[str]:
    """Numbers and bands from the smallest up, and then any others by name."""
    by_name = sorted(levels, key=_natural)
    numbered = [level for level in by_name if _AMOUNT.search(_worded(level))]
    if not any(map(_is_band, numbered)):
        return by_name
    sizes = {level: number(level, ".") for level in numbered}
    if any(map(math.isnan, sizes.values())):
        timed = all(_unit_in_days(level) for level in numbered)
        sizes = {n: _first_amount(n) * (_unit_in_days(n) if timed else 1) for n in numbered}
    sizes |= {level: -math.inf for level in by_name if key(level) in ("none", "never")}
    least = min(sizes.values())

    def side(level: str) -> int:
        """Of bands that share a number, `under 18` is before `18-24`, and `over 5` after `5`."""
        if _ABOVE.search(key(level)):
            return 1
        # In any language, only the lowest band is a word and the lowest number alone.
        starts_with_a_word = key(level)[:1].isalpha() and len(_AMOUNT.findall(key(level))) == 1
        return (
            -1 if _BELOW.search(key(level)) or (starts_with_a_word and sizes[level] == least) else 0
        )

    bands = sorted(sizes, key=lambda level: (sizes[level], side(level)))
    return [*bands, *(level for level in by_name if level not in sizes)]


def _is_band(level: str) -> bool:
    text = key(level)
    return bool(re.match(r"\W*\d", text) or _BELOW.search(text) or _ABOVE.search(text))


def _first_amount(level: str) -> float:
    amounts = [
        (float(re.sub(r"\D", "", grouped) or plain.replace(",", ".")), _MULTIPLES.get(word))
        for grouped, plain, word in _AMOUNT.findall(_worded(level))
    ]
    (first, multiple), (last, last_multiple) = amounts[0], amounts[-1]
    # In 10-20k, the k is of both ends.
    if not multiple and first < last:
        multiple = last_multiple
    sign = -1 if key(level).startswith("-") else 1
    return sign * first * (multiple or 1)


def _unit_in_days(level: str) -> float:
    units = re.findall("|".join(_DAYS), key(level))
    return _DAYS[units[0]] if units else 0


def _natural(level: str) -> list[tuple[float, str]]:
    """An order in which W9 comes before W10."""
    return [(float(n or "inf"), text) for n, text in re.findall(r"(\d+)|(\D+)", key(level))]
