"""TOML files, checked by pydantic, whose errors name the key."""

import tomllib
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, TypeAdapter, ValidationError

from pollbench.core.errors import InputError
from pollbench.user_data.files.reading import read_text

T = TypeVar("T")
_PLAINER = {"extra_forbidden": "there is no such key", "missing": "this key is required"}


class Settings(BaseModel):
    """A table of a TOML file. An unknown key is an error."""

    model_config = ConfigDict(frozen=True, extra="forbid", coerce_numbers_to_str=True)


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(read_text(path))
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path} is not valid TOML: {error}") from None


def validated(kind: type[T], given: object, where: str) -> T:
    """The settings as this type. In a message, `polls[2]` is the second of the polls."""
    try:
        return TypeAdapter(kind).validate_python(given)
    except ValidationError as error:
        # A misspelt key is also a missing one, and the spelling is the cause.
        first = min(error.errors(), key=lambda fault: fault["type"] != "extra_forbidden")
        path = "".join(f"[{p + 1}]" if isinstance(p, int) else f".{p}" for p in first["loc"])
        message = _PLAINER.get(first["type"], first["msg"].removeprefix("Value error, "))
        raise InputError(": ".join(filter(None, [where, path[1:], message]))) from None
