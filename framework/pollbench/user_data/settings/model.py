"""Settings as pydantic models, whose errors name the key.

The command line is built from these, so nothing here may import NumPy or pandas.
"""

import inspect
import textwrap
from collections.abc import Callable
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter, ValidationError

from pollbench.core.errors import InputError

T = TypeVar("T")
F = TypeVar("F", bound=Callable[..., Any])
_PLAINER = {"extra_forbidden": "there is no such key", "missing": "this key is required"}


class Settings(BaseModel):
    """A function's keywords, or a table of a TOML file. An unknown key is an error."""

    model_config = ConfigDict(
        frozen=True, extra="forbid", coerce_numbers_to_str=True, defer_build=True
    )


def setting(default: object, placeholder: str | None, text: str, *flags: str) -> Any:
    """A field that is a keyword and, if it has a `placeholder`, an option of its command.

    `flags` are the option's names, where they are not the field's.
    """
    option: dict[str, Any] = {"placeholder": placeholder, "flags": list(flags)}
    return Field(default, description=text, json_schema_extra=option)


def validated(kind: type[T], given: object, where: str = "") -> T:
    """The settings as this type. In a message, `polls[2]` is the second of the polls."""
    try:
        return TypeAdapter(kind).validate_python(given)
    except ValidationError as error:
        # A misspelt key is also a missing one, and the spelling is the cause.
        first = min(error.errors(), key=lambda fault: fault["type"] != "extra_forbidden")
        cause = first.get("ctx", {}).get("error")
        if isinstance(cause, InputError):
            # It names its key already.
            raise InputError(": ".join(filter(None, [where, str(cause)]))) from None
        path = "".join(f"[{p + 1}]" if isinstance(p, int) else f".{p}" for p in first["loc"])
        message = _PLAINER.get(first["type"], first["msg"].removeprefix("Value error, "))
        raise InputError(": ".join(filter(None, [where, path[1:], message]))) from None


def takes(model: type[Settings]) -> Callable[[F], F]:
    """Show a model's fields in the signature and the help of a function with `**settings`."""

    def describe(function: F) -> F:
        signature = inspect.signature(function)
        *parameters, _ = signature.parameters.values()
        lines = [inspect.cleandoc(function.__doc__ or "")]
        for name, field in model.model_fields.items():
            if name not in signature.parameters:
                keyword = inspect.Parameter.KEYWORD_ONLY
                parameters.append(inspect.Parameter(name, keyword, default=field.default))
            line = f"- `{name}`: {field.description}"
            lines.append(textwrap.fill(line, 96, subsequent_indent="  "))
        function.__doc__ = "\n".join(lines)
        vars(function)["__signature__"] = signature.replace(parameters=parameters)
        return function

    return describe
