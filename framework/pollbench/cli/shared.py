"""The options and the ways of printing that the commands share."""

import sys
from pathlib import Path
from typing import Annotated, Any

import typer

Plugins = Annotated[
    list[Path] | None,
    typer.Option("--plugin", metavar="FILE.py", help="Load plugins from a Python file."),
]
Leagues = Annotated[
    list[str] | None,
    typer.Option(
        "--league", metavar="NAME", help="surveys, opt-in, questions, small-areas, toplines or all."
    ),
]
Folder = Annotated[Path, typer.Argument(help="A results folder.")]


def keywords(ctx: typer.Context, *withheld: str) -> dict[str, Any]:
    """The command's arguments, for the function that takes them under the same names.

    Those that have no value are left to the function's defaults, as are those `withheld`.
    """
    given = ctx.params.items()
    return {name: value for name, value in given if value is not None and name not in withheld}


def note(message: str) -> None:
    """Print a line to standard error."""
    from pollbench.display.wording import printable

    typer.echo(printable(message), err=True)


def print_data(text: str) -> None:
    """Print CSV or JSON. A file or a pipe gets UTF-8 and the same line ends on every platform."""
    data = text if sys.stdout.isatty() else text.encode(errors="backslashreplace")
    typer.echo(data, nl=False)
