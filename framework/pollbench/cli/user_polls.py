"""The options and the output that `adjust` and `average` share."""

import json
from collections.abc import Sequence
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

import pollbench
from pollbench.cli.shared import note, print_data
from pollbench.core.errors import require_known


class Format(StrEnum):
    TABLE = "table"
    CSV = "csv"
    JSON = "json"


def option(metavar: str, text: str, *names: str) -> Any:
    """A Typer option with this placeholder and help, and any names but the parameter's."""
    return typer.Option(*names, metavar=metavar, help=text)


Estimators = Annotated[
    list[str] | None,
    option(
        "NAME",
        "Such as mubp:phi=0.5. The first leads. Default: the usual line-up.",
        "--estimator",
        "-e",
    ),
]
Where = Annotated[
    str | None, option("FILTER", "Keep rows such as \"age >= 18 and likely == 'Yes'\".")
]
Output = Annotated[Format, typer.Option("--format", help="csv and json hold fractions.")]
Decimal = Annotated[
    str | None, option("point|comma", "The decimal mark, where 1,024 is ambiguous.")
]
DateOrder = Annotated[str | None, option("ORDER", "day-first or month-first, for 03/04/2020.")]
Report = Annotated[Path | None, option("FILE.html", "Also write a page with charts.")]
SHARED_TABLES = ("estimates", "contrasts", "winners", "left-out", "not-applicable", "diagnostics")
Seed = Annotated[int, typer.Option(help="The same seed gives the same results.")]


def check_output(report: Path | None, table: str | None, tables: Sequence[str]) -> None:
    """Refuse a bad `--report` or `--table` before any work is done."""
    if table is not None:
        require_known("table", tables, table)
    if report:
        from pollbench.display.page.report import check_report_path

        check_report_path(report)


def finish(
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

    rows = getattr(found, (table or "estimates").replace("-", "_"))
    rows = rows.astype(dict.fromkeys(rows.select_dtypes("datetime"), str))
    if output is Format.CSV:
        print_data(as_csv(rows))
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
