"""A command's options, made from the model of its settings."""

import inspect
from collections.abc import Callable, Mapping
from typing import Annotated, Any, TypeVar, cast

import typer
from pydantic.fields import FieldInfo

from pollbench.user_data.settings.model import Settings

F = TypeVar("F", bound=Callable[..., None])


def options_of(model: type[Settings]) -> Callable[[F], F]:
    """Give a command an option for each setting, in place of its `**settings`.

    They come after its positional parameters and before its own options.
    """

    def add_options(command: F) -> F:
        signature = inspect.signature(command)
        declared = [p for p in signature.parameters.values() if p.kind is not p.VAR_KEYWORD]
        added = filter(None, (_option(*pair) for pair in model.model_fields.items()))
        parameters = sorted([*added, *declared], key=lambda parameter: parameter.kind)
        vars(command)["__signature__"] = signature.replace(parameters=parameters)
        command.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        return command

    return add_options


def _option(name: str, field: FieldInfo) -> inspect.Parameter | None:
    """Values go on as text for the model to check, unless the default is a whole number."""
    about = cast(dict[str, Any], field.json_schema_extra)
    if not about["placeholder"]:
        return None
    kind: Any = str | None
    text, default = str(field.description), None
    if isinstance(field.default, tuple | Mapping):
        kind, text = list[str] | None, f"{text} Repeatable."
    elif isinstance(field.default, int):
        kind, default = int, field.default
    option = typer.Option(*about["flags"], metavar=about["placeholder"], help=text)
    keyword = inspect.Parameter.KEYWORD_ONLY
    return inspect.Parameter(name, keyword, default=default, annotation=Annotated[kind, option])
