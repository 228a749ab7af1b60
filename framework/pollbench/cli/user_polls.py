"""`adjust` and `average`."""

import json
from collections.abc import Sequence
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

import pollbench
from pollbench.cli.options import options_of
from pollbench.cli.shared import keywords, note, print_data
from pollbench.core.errors import require_known
from pollbench.user_data.settings.commands import AdjustSettings, AverageSettings

_SHARED_TABLES = ("estimates", "contrasts", "winners", "left-out", "not-applicable", "diagnostics")
_ADJUST_TABLES = (*_SHARED_TABLES, "bases", "seats", "changes", "margins", "sensitivity")
_AVERAGE_TABLES = (*_SHARED_TABLES, "trend", "house-effects", "latest-move", "polls")
# The tables of `adjust` that are empty without one of its settings.
_FILLED_BY = {"winners": "vote", "seats": "seats", "changes": "wave"}


class Format(StrEnum):
    TABLE = "table"
    CSV = "csv"
    JSON = "json"


def _table(names: Sequence[str]) -> Any:
    return typer.Option(metavar="NAME", help=f"Print one: {', '.join(names)}.")


Output = Annotated[Format, typer.Option("--format", help="csv and json hold fractions.")]
Report = Annotated[
    Path | None, typer.Option(metavar="FILE.html", help="Also write a page with charts.")
]


@options_of(AdjustSettings)
def adjust_command(
    ctx: typer.Context,
    poll: Annotated[Path, typer.Argument(help="A row for each interview: CSV, Excel, SPSS...")],
    *,
    table: Annotated[str | None, _table(_ADJUST_TABLES)] = None,
    report: Report = None,
    output: Output = Format.TABLE,
    **settings: Any,
) -> None:
    """Weight your own poll, and say what it says: headlines, crosstabs, waves or seats."""
    _check_output(report, table, _ADJUST_TABLES)
    found = pollbench.adjust(**keywords(ctx, "report", "output", "table"))
    if table in _FILLED_BY and not settings[_FILLED_BY[table]]:
        note(f"--table {table} is empty without --{_FILLED_BY[table]}")
    weights = settings["write_weights"]
    _finish(found, output, table, report, Path(weights) if weights else None)


@options_of(AverageSettings)
def average_command(
    ctx: typer.Context,
    polls: Annotated[Path, typer.Argument(help="A row for each poll, or each poll and answer.")],
    *,
    table: Annotated[str | None, _table(_AVERAGE_TABLES)] = None,
    report: Report = None,
    output: Output = Format.TABLE,
    **settings: Any,
) -> None:
    """Average your own toplines: the trend, house effects, and whether a move is noise."""
    _check_output(report, table, _AVERAGE_TABLES)
    _finish(pollbench.average(**keywords(ctx, "report", "output", "table")), output, table, report)


def _check_output(report: Path | None, table: str | None, tables: Sequence[str]) -> None:
    """Refuse a bad `--report` or `--table` before any work is done."""
    if table is not None:
        require_known("table", tables, table)
    if report:
        from pollbench.display.page.report import check_report_path

        check_report_path(report)


def _finish(
    found: "pollbench.Adjustment | pollbench.Averages",
    output: Format,
    table: str | None,
    report: Path | None,
    weights: Path | None = None,
) -> None:
    """Print the results, then the notes. A plugin that crashed makes the status 1.

    `weights` is a file that this command has written. It is removed if the report fails, since it
    would bar the same command from being run again.
    """
    from pollbench.display.remarks import poll_remarks
    from pollbench.display.terminal.rendering import paragraph
    from pollbench.display.terminal.user_polls import print_poll
    from pollbench.user_data.files.writing import as_csv

    name = "sensitivities" if table == "sensitivity" else table or "estimates"
    rows = getattr(found, name.replace("-", "_"))
    rows = rows.astype(dict.fromkeys(rows.select_dtypes("datetime"), str))
    if output is Format.CSV:
        for part in as_csv(rows):
            print_data(part)
    elif output is Format.JSON:
        rows = rows.astype(object).where(rows.notna(), None)
        print_data(json.dumps(rows.to_dict("records"), indent=1) + "\n")
    else:
        print_poll(found, table, rows)
    for line in poll_remarks(found):
        for part in paragraph(line).plain.splitlines():
            note(part)
    if report:
        try:
            pollbench.report(found, report)
        except BaseException:
            if weights:
                weights.unlink(missing_ok=True)
            raise
        note(f"The report is {report}")
    raise typer.Exit(int((found.not_applicable["status"] == "failed").any()))
