"""The notation for a plugin with parameters: `ema:of=(mubp:phi=0.5,draws=2000),half_life=3`.

A list of values, as in `mubp:phi=[0,0.5,1]`, is a sweep.
"""

import math
import re
from itertools import product

from pollbench.core.errors import InputError

_MOST_SETTINGS = 1000
_NESTED = re.compile(r"[\w.-]+:\s*\w+\s*=")


def expand(spec: str) -> list[str]:
    """A spec for each setting of a sweep. Several lists give their product, at any depth."""
    name, _, rest = spec.partition(":")
    if "[" not in rest:
        return [spec]
    choices = []
    for part in _split(rest, spec):
        key, equals, value = (piece.strip() for piece in part.partition("="))
        listed = value.startswith("[") and value.endswith("]")
        items = [item.strip() for item in _split(value[1:-1], spec)] if listed else [value]
        if listed and not all(items):
            raise InputError(f"In {spec!r}, the list for {key} has an empty value")
        choices.append([key + equals + setting for item in items for setting in _settings(item)])
    if (count := math.prod(map(len, choices))) > _MOST_SETTINGS:
        raise InputError(f"{spec!r} has {count:,} settings, and the limit is {_MOST_SETTINGS:,}")
    return [f"{name}:{','.join(parts)}" for parts in product(*choices)]


def _settings(value: str) -> list[str]:
    """A value as it is or, if it is a plugin with a sweep of its own, each setting of that."""
    inner = value[1:-1] if _bracketed(value) else value
    if "[" not in inner or not _NESTED.match(inner):
        return [value]
    return [f"({setting})" if "," in setting else setting for setting in expand(inner)]


def parse(spec: str) -> tuple[str, dict[str, str]]:
    """The name and the parameters, as text."""
    name, colon, rest = spec.partition(":")
    parameters: dict[str, str] = {}
    for part in _split(rest, spec) if colon else []:
        key, equals, value = (piece.strip() for piece in part.partition("="))
        if not (key and equals and value):
            raise InputError(f"In {spec!r}, write each parameter as NAME=VALUE, not {part!r}")
        if key in parameters:
            raise InputError(f"In {spec!r}, the parameter {key!r} is given twice")
        parameters[key] = value[1:-1] if _bracketed(value) else value
    return name.strip(), parameters


def _depths(text: str) -> list[int]:
    """How many brackets are open after each character."""
    depths = [0]
    for character in text:
        depths.append(depths[-1] + (character in "([") - (character in ")]"))
    return depths[1:]


def _split(text: str, spec: str) -> list[str]:
    depths = _depths(text)
    if depths and (min(depths) < 0 or depths[-1]):
        raise InputError(f"In {spec!r}, the brackets do not match")
    commas = [i for i, character in enumerate(text) if character == "," and not depths[i]]
    return [text[a + 1 : b] for a, b in zip([-1, *commas], [*commas, len(text)], strict=True)]


def _bracketed(value: str) -> bool:
    return value.startswith("(") and all(_depths(value)[:-1])
