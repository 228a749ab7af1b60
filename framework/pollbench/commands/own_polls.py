"""`adjust` and `average`."""

import json
from collections.abc import Iterable
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import pollbench
from pollbench.commands.shared import Plugins, bad_input_exits, note

if TYPE_CHECKING:
    from pollbench.own.summaries import Section

app = typer.Typer()


class Format(StrEnum):
    TABLE = "table"
    CSV = "csv"
    JSON = "json"


def _one(metavar: str, text: str, *names: str) -> Any:
    return typer.Option(*names, metavar=metavar, help=text)


Estimators = Annotated[
    list[str] | None,
    _one(
        "NAME",
        "Such as mubp:phi=0.5. The first leads. Default: all but the slow.",
        "--estimator",
        "-e",
    ),
]
Where = Annotated[
    str | None, _one("FILTER", "Keep rows such as \"age >= 18 and likely == 'Yes'\".")
]
Output = Annotated[Format, typer.Option("--format", help="csv and json hold fractions.")]
Decimal = Annotated[str | None, _one("point|comma", "The decimal mark, where 1,024 is ambiguous.")]
DateOrder = Annotated[str | None, _one("ORDER", "day-first or month-first, for 03/04/2020.")]
Report = Annotated[Path | None, _one("FILE.html", "Also write a page with charts.")]
Seed = Annotated[int, typer.Option(help="The same seed gives the same results.")]


@app.command("adjust")
def adjust_command(
    poll: Annotated[Path, typer.Argument(help="A row for each interview: CSV, Excel, SPSS...")],
    outcome: Annotated[str, _one("COLUMN", "The question to estimate.")],
    population: Annotated[Path, _one("FILE", "Margins, cells, records or moments.")],
    estimators: Estimators = None,
    covariates: Annotated[
        list[str] | None,
        _one("VARIABLE", "Repeat for each. Default: the population's.", "--covariate", "-c"),
    ] = None,
    options: Annotated[
        list[str] | None, _one("ANSWER", "Repeat for each. Default: every answer.", "--option")
    ] = None,
    leave_out: Annotated[
        list[str] | None, _one("ANSWER", "Weighted, but in no share. Repeat for each.")
    ] = None,
    where: Where = None,
    area: Annotated[str | None, _one("COLUMN", "Estimate each area.")] = None,
    base_weight: Annotated[str | None, _one("COLUMN", "Design weights to start from.")] = None,
    published_weight: Annotated[str | None, _one("COLUMN", "Final weights to compare.")] = None,
    population_weight: Annotated[str | None, _one("COLUMN", "The population's weights.")] = None,
    population_where: Annotated[
        str | None, _one("FILTER", "The population's rows to keep.")
    ] = None,
    min_weight: Annotated[float | None, _one("X", "A bound on weights that average 1.")] = None,
    max_weight: Annotated[float | None, _one("X", "A bound on weights that average 1.")] = None,
    recodes: Annotated[Path | None, _one("FILE.toml", "Merge levels, or band numbers.")] = None,
    write_weights: Annotated[
        Path | None, _one("FILE.csv", "A new file for the rows with their weights.")
    ] = None,
    report: Report = None,
    output: Output = Format.TABLE,
    decimal: Decimal = None,
    date_order: DateOrder = None,
    plugins: Plugins = None,
    seed: Seed = 0,
) -> None:
    """Adjust your own poll to a population, with the estimators side by side."""
    from pollbench.own.summaries import adjustment_sections

    spelling: dict[str, Any] = {"decimal": decimal, "date_order": date_order}
    with bad_input_exits():
        _require_place(report)
        found = pollbench.adjust(
            poll,
            outcome,
            population,
            estimators=estimators or (),
            covariates=covariates or (),
            options=options or (),
            leave_out=leave_out or (),
            where=where,
            area=area,
            base_weight=base_weight,
            published_weight=published_weight,
            population_weight=population_weight,
            population_where=population_where,
            min_weight=min_weight,
            max_weight=max_weight,
            recodes=recodes,
            write_weights=write_weights,
            plugins=plugins or (),
            seed=seed,
            **spelling,
        )
    _finish(found, adjustment_sections(found), output, report)


@app.command("average")
def average_command(
    polls: Annotated[Path, typer.Argument(help="date, pollster, n, any area, and the options.")],
    as_of: Annotated[
        str | None, _one("DATE", "Such as 2020-11-03. Default: the last poll.")
    ] = None,
    estimators: Estimators = None,
    options: Annotated[
        list[str] | None,
        _one("COLUMN", "Repeat for each. Default: every numeric column.", "--option"),
    ] = None,
    where: Where = None,
    report: Report = None,
    output: Output = Format.TABLE,
    decimal: Decimal = None,
    date_order: DateOrder = None,
    plugins: Plugins = None,
    seed: Seed = 0,
) -> None:
    """Average your own toplines: the trend, house effects, and whether a move is noise."""
    from pollbench.own.summaries import average_sections

    spelling: dict[str, Any] = {"decimal": decimal, "date_order": date_order}
    with bad_input_exits():
        _require_place(report)
        found = pollbench.average(
            polls,
            as_of=as_of,
            estimators=estimators or (),
            options=options or (),
            where=where,
            plugins=plugins or (),
            seed=seed,
            **spelling,
        )
    _finish(found, average_sections(found), output, report)


def _require_place(report: Path | None) -> None:
    if report:
        from pollbench.reporting.page import require_place

        require_place(report)


def _finish(
    found: "pollbench.Adjustment | pollbench.Averages",
    sections: Iterable["Section"],
    output: Format,
    report: Path | None,
) -> None:
    """Print the results, then the notes. A plugin that crashed makes the status 1."""
    from pollbench.files.writing import as_csv
    from pollbench.own.summaries import remarks
    from pollbench.terminal import text as terminal

    if output is Format.CSV:
        typer.echo(as_csv(found.estimates), nl=False)
    elif output is Format.JSON:
        rows = found.estimates.astype(object).where(found.estimates.notna(), None)
        typer.echo(json.dumps(rows.to_dict("records"), indent=1))
    for section in sections if output is Format.TABLE else ():
        names, cells = list(section.table.columns), section.table.to_numpy().tolist()
        table = terminal.grid(names[: section.names], names[section.names :], cells)
        for column in table.columns:
            column.header = terminal.plain(str(column.header))
        remark = [terminal.note(section.remark)] if section.remark else []
        terminal.show([terminal.plain(section.title, "bold"), table, *remark, ""])
    for line in remarks(found):
        for part in terminal.note(line).plain.splitlines():
            note(part)
    if report:
        with bad_input_exits():
            note(f"The report is {pollbench.report(found, report)}")
    raise typer.Exit(int((found.not_applicable["status"] == "failed").any()))
