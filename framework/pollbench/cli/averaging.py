"""`average`."""

from pathlib import Path
from typing import Annotated

import typer

import pollbench
from pollbench.cli import user_polls
from pollbench.cli.shared import Plugins, keywords
from pollbench.cli.user_polls import option
from pollbench.core.errors import InputError

_TABLES = (*user_polls.SHARED_TABLES, "trend", "house-effects", "latest-move", "polls")


def average_command(
    ctx: typer.Context,
    polls: Annotated[Path, typer.Argument(help="A row for each poll, or each poll and answer.")],
    as_of: Annotated[
        str | None, option("DATE", "Such as 2020-11-03. Default: the last poll.")
    ] = None,
    window: Annotated[
        int, option("DAYS", "Use the polls of this many days up to that date.")
    ] = 365,
    estimators: user_polls.Estimators = None,
    options: Annotated[
        list[str] | None,
        option("NAME", "Repeat for each. Default: all that could be one.", "--option"),
    ] = None,
    withdrawn: Annotated[
        list[str] | None,
        option("NAME", "Has left the race, so shares are of the rest. Repeatable."),
    ] = None,
    columns: Annotated[
        list[str] | None,
        option(
            "ROLE=NAME",
            "The column of date, start, n, pollster, area, base, poll, question, answer or share. "
            "Repeatable.",
            "--column",
        ),
    ] = None,
    where: user_polls.Where = None,
    table: Annotated[str | None, option("NAME", f"Print one: {', '.join(_TABLES)}.")] = None,
    report: user_polls.Report = None,
    output: user_polls.Output = user_polls.Format.TABLE,
    decimal: user_polls.Decimal = None,
    date_order: user_polls.DateOrder = None,
    plugins: Plugins = None,
    seed: user_polls.Seed = 0,
) -> None:
    """Average your own toplines: the trend, house effects, and whether a move is noise."""
    user_polls.check_output(report, table, _TABLES)
    roles = _roles(columns or [])
    given = keywords(ctx, "report", "output", "table", "columns")
    found = pollbench.average(**given, columns=roles)
    user_polls.finish(found, output, table, report)


def _roles(pairs: list[str]) -> dict[str, str]:
    roles = {}
    for pair in pairs:
        role, _, name = (part.strip() for part in pair.partition("="))
        if not name or role in roles:
            raise InputError(f"--column takes ROLE=NAME, once for each role, and not {pair!r}")
        roles[role] = name
    return roles
