"""`adjust` and `average`."""

import json
from collections.abc import Sequence
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import pollbench
from pollbench.cli.options import options_of
from pollbench.cli.shared import keywords, note, print_data
from pollbench.core.errors import require_known
from pollbench.user_data.settings.commands import AdjustSettings, AverageSettings

if TYPE_CHECKING:
    Analysis = pollbench.Adjustment | pollbench.Averages

_SHARED_TABLES = ("estimates", "contrasts", "winners", "left-out", "not-applicable", "diagnostics")
_ADJUST_TABLES: tuple[str, ...] = (
    *_SHARED_TABLES,
    "bases",
    "seats",
    "changes",
    "margins",
    "sensitivity",
)
_ADJUST_TABLES += ("means", "differences", "summary")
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
TabBook = Annotated[
    Path | None, typer.Option(metavar="FILE.xlsx", help="Also write a workbook of every crosstab.")
]


@options_of(AdjustSettings)
def adjust_command(
    ctx: typer.Context,
    poll: Annotated[Path, typer.Argument(help="A row for each interview: CSV, Excel, SPSS...")],
    *,
    table: Annotated[str | None, _table(_ADJUST_TABLES)] = None,
    report: Report = None,
    tab_book: TabBook = None,
    output: Output = Format.TABLE,
    **settings: Any,
) -> None:
    """Weight your own poll, and say what it says: headlines, crosstabs, waves or seats."""
    _check_output(report, table, _ADJUST_TABLES)
    if tab_book:
        from pollbench.display.workbook.tab_book import check_tab_book_path

        check_tab_book_path(tab_book)
    adjustment = pollbench.adjust(**keywords(ctx, "report", "tab_book", "output", "table"))
    if table in _FILLED_BY and not settings[_FILLED_BY[table]]:
        note(f"--table {table} is empty without --{_FILLED_BY[table]}")
    if len(adjustment.means) and not table and output is not Format.TABLE:
        note("These are the shares. --table means has the means")
    _deliver(adjustment, output, table, report, tab_book, settings["write_weights"])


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
    averages = pollbench.average(**keywords(ctx, "report", "output", "table"))
    _deliver(averages, output, table, report)


def _check_output(report: Path | None, table: str | None, tables: Sequence[str]) -> None:
    """Refuse a bad `--report` or `--table` before any work is done."""
    if table is not None:
        require_known("table", tables, table)
    if report:
        from pollbench.display.page.report import check_report_path

        check_report_path(report)


def _print(analysis: "Analysis", output: Format, table: str | None) -> None:
    """The results, and then the notes."""
    from pollbench.display.remarks import poll_remarks
    from pollbench.display.terminal.rendering import paragraph
    from pollbench.display.terminal.user_polls import print_poll
    from pollbench.user_data.files.writing import as_csv

    name = "sensitivities" if table == "sensitivity" else table or "estimates"
    rows = getattr(analysis, name.replace("-", "_"))
    rows = rows.astype(dict.fromkeys(rows.select_dtypes("datetime"), str))
    if output is Format.CSV:
        for part in as_csv(rows):
            print_data(part)
    elif output is Format.JSON:
        rows = rows.astype(object).where(rows.notna(), None)
        print_data(json.dumps(rows.to_dict("records"), indent=1) + "\n")
    else:
        print_poll(analysis, table, rows)
    for line in poll_remarks(analysis):
        for part in paragraph(line).plain.splitlines():
            note(part)


def _deliver(
    analysis: "Analysis",
    output: Format,
    table: str | None,
    report: Path | None,
    tab_book: Path | None = None,
    weights: str | Path | None = None,
) -> None:
    """Write the files and then print, since a pipe that closes early ends the program."""
    written = [Path(weights)] if weights else []
    try:
        if tab_book and isinstance(analysis, pollbench.Adjustment):
            written.append(pollbench.tab_book(analysis, tab_book))
        page = report and pollbench.report(analysis, report)
    except BaseException:
        # These files are never overwritten, so they would bar the command from being run again.
        for path in written:
            path.unlink(missing_ok=True)
        raise
    finally:
        _print(analysis, output, table)
    if page:
        note(f"The report is {page}")
    if tab_book:
        note(f"The tab book is {tab_book}")
    # A plugin that crashed makes the status 1.
    raise typer.Exit(int((analysis.not_applicable["status"] == "failed").any()))
