"""Checks on what a caller passes from Python, where no command line has parsed it."""

from collections.abc import Iterable
from numbers import Integral
from pathlib import Path
from typing import Any

from pollbench.core.errors import InputError

# A run holds every replicate's rows. So many give a coverage to within 0.1 of a point.
MOST_REPLICATES = 100_000


def whole_number(
    name: str, value: object, least: int | None = None, most: int | None = None
) -> int:
    """The value as an int, if it is a whole number that is neither too small nor too large."""
    if isinstance(value, bool) or not isinstance(value, Integral):
        raise InputError(f"{name} must be a whole number, not {value!r}")
    if least is not None and int(value) < least:
        raise InputError(f"{name} must be {least} or more, not {value}")
    if most is not None and int(value) > most:
        raise InputError(f"{name} must be {most:,} or less, not {value:,}")
    return int(value)


def listed(name: str, value: object, kind: type = str, paths: bool = False) -> list[Any]:
    """One item or several as a list, if each is text or an object of this kind."""
    several = not isinstance(value, str | kind)
    items = list(value) if several and isinstance(value, Iterable) else [value]
    items = [str(item) if paths and isinstance(item, Path) else item for item in items]
    for item in items:
        if isinstance(item, type) and issubclass(item, kind):
            raise InputError(f"{name} has the class {item.__name__}: write {item.__name__}()")
        if not isinstance(item, str | kind):
            objects = "" if kind is str else f" or {kind.__name__} objects"
            raise InputError(f"{name} takes names{objects}, not {item!r}")
    return items
