"""The command line: each command is a thin call into a function that `pollbench` exports."""

import errno
import io
import sys
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from pollbench.cli import plugins, reading, running, user_polls
from pollbench.cli.shared import note
from pollbench.core.errors import InputError
from pollbench.core.process import start_quickly

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


class _Commands(TyperGroup):
    def main(self, *args: Any, **kwargs: Any) -> Any:
        """Run the program, help included. A full disk ends it with one message, and status 2."""
        _choose_encodings()
        # On Windows, Typer would turn a quoted "us-*" into the names of any files that match it.
        kwargs["windows_expand_args"] = False
        try:
            return super().main(*args, **kwargs)
        except OSError as error:
            if error.errno not in _NO_ROOM:
                raise
            # Or else Python would try to flush it again on the way out.
            sys.stdout = io.StringIO()
            note(f"Error: Cannot write {error.filename or 'the output'}: {error.strerror}")
            sys.exit(2)

    def invoke(self, ctx: Any) -> Any:
        """Run a command. Bad input ends it with the message alone, and status 2."""
        try:
            return super().invoke(ctx)
        except InputError as error:
            note(f"Error: {error}")
            raise typer.Exit(2) from None

    def resolve_command(self, ctx: Any, args: list[str]) -> Any:
        """Refuse an option that is given twice, unless it is a list. Typer would keep the last."""
        name, command, words = super().resolve_command(ctx, args)
        if command:
            # Other faults are left to the real parse.
            parser = command.make_parser(typer.Context(command, ctx, resilient_parsing=True))
            given = parser.parse_args(list(words))[2]
            for option in given:
                if given.count(option) > 1 and not (option.multiple or option.is_eager):
                    names = " or ".join([*option.opts, *option.secondary_opts])
                    raise InputError(f"{names} is given more than once, and takes one value")
        return name, command, words


def _choose_encodings() -> None:
    """A file or a pipe gets UTF-8. A console that cannot show a name must not lose the table."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            encoding = stream.encoding if stream.isatty() else "utf-8"
            stream.reconfigure(encoding=encoding, errors="replace")


class _Program(typer.Typer):
    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        start_quickly()
        # Under PYTHONUNBUFFERED, a write that a full disk cuts short would raise nothing.
        raw = getattr(sys.stdout, "buffer", None)
        if isinstance(raw, io.FileIO):
            sys.stdout = io.TextIOWrapper(
                io.BufferedWriter(raw), sys.stdout.encoding, line_buffering=True
            )
        return super().__call__(*args, **kwargs)


app = _Program(
    cls=_Commands,
    help="Which way of adjusting a poll should I trust?",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        typer.echo(f"pollbench {version('pollbench')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool,
        typer.Option(
            "--version", callback=_print_version, is_eager=True, help="Print the version and exit."
        ),
    ] = False,
) -> None:
    """The options that come before any command."""


app.command("run")(running.run_command)
app.command("leaderboard")(reading.leaderboard_command)
app.command("compare")(reading.compare_command)
app.command("seats")(reading.seats_command)
app.command("swing")(reading.swing_command)
app.command("validate")(reading.validate_command)
app.command("report")(reading.report_command)
app.command("adjust")(user_polls.adjust_command)
app.command("average")(user_polls.average_command)
app.command("list")(plugins.list_command)
app.command("fetch")(plugins.fetch_command)
app.command("new")(plugins.new_command)
app.command("check")(plugins.check_command)
