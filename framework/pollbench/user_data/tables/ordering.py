"""The order in which a column's levels are shown."""

import re
from collections.abc import Iterable, Mapping

from pollbench.user_data.files.sheet import Sheet
from pollbench.user_data.spelling import key


def in_order(
    levels: Iterable[str], sheet: Sheet, column: str, made: Mapping[str, str]
) -> list[str]:
    """In the order of the recodes that `made` them, or else of their codes, or of their labels."""
    order = dict.fromkeys([*made.values(), *sheet.value_labels.get(column, {}).values()])
    place = {text: i for i, text in enumerate(order)}
    return sorted(levels, key=lambda level: (place.get(level, len(place)), _natural(level)))


def _natural(level: str) -> list[tuple[float, str]]:
    """An order in which 9 comes before 10."""
    return [(float(n or "inf"), text) for n, text in re.findall(r"(\d+)|(\D+)", key(level))]
