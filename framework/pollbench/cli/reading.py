"""The commands that read a results folder."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

import pollbench
from pollbench.cli.shared import Folder, keywords, note, print_data
from pollbench.core.errors import InputError, require_known

Benchmarks = Annotated[
    list[str] | None, typer.Option("--benchmark", "-b", help="Default: every one.")
]
Estimators = Annotated[
    list[str] | None,
    typer.Option("--estimator", "-e", help="As in the run, a glob or `all`. Default: the best."),
]
Sources = Annotated[list[str] | None, typer.Option("--source", "-s", help="Only with this source.")]
Covariates = Annotated[list[str] | None, typer.Option(help="Only with this covariate set.")]
Cases = Annotated[list[str] | None, typer.Option("--case", help="Default: each election's last.")]
FolderOrStandings = Annotated[
    Path | None, typer.Argument(help="A results folder. Default: the shipped standings.")
]
Options = Annotated[list[str] | None, typer.Option("--option", help="Default: every one.")]


class Format(StrEnum):
    TABLE = "table"
    CSV = "csv"
    MARKDOWN = "markdown"
    LATEX = "latex"


Output = Annotated[Format, typer.Option("--format", help="csv holds fractions.")]
_TABLES = {"sweeps": "sweeps", "gains": "gains", "dates": "by_date", "wins": "win_rates"}


def leaderboard_command(
    folder: FolderOrStandings = None,
    league: Annotated[
        str | None, typer.Option(metavar="NAME", help="Only one league, such as opt-in.")
    ] = None,
    rank_by: Annotated[
        str | None,
        typer.Option(
            metavar="COLUMN", help="Such as pbr or coverage. Default: mae, or score in an urn."
        ),
    ] = None,
    options: Options = None,
    table: Annotated[
        str | None,
        typer.Option(metavar="NAME", help=f"Print instead: benchmarks, {', '.join(_TABLES)}."),
    ] = None,
    output: Output = Format.TABLE,
) -> None:
    """Print the standings across elections, or the leagues or leaderboards of an earlier run."""
    from pollbench.display.paper import grids_of
    from pollbench.display.terminal.printing import print_grids, print_results, print_standings
    from pollbench.results.leagues import RANKED_BY

    results = pollbench.Results.load(folder) if folder else None
    if table is not None:
        require_known("table", ["benchmarks", *_TABLES], table)
        if results is None or league:
            raise InputError("--table takes a results folder, and no --league")
    of_leagues = results is not None and results.info.get("leagues") and len(results.leagues)
    if table in _TABLES:
        if options or rank_by:
            raise InputError(f"--table {table} takes no other choice but --format")
        rows = getattr(pollbench, _TABLES[table])(results)
        if rows.empty:
            raise InputError(f"The run in {folder} has nothing for the table {table}")
    # Only a benchmark's leaderboard can score some options, or rank by any other figure.
    elif of_leagues and not table and not options and rank_by in (None, *RANKED_BY):
        rows = pollbench.overall(results, league=league, rank_by=rank_by or "mae")
    else:
        rows = pollbench.leaderboard(results, rank_by=rank_by, league=league, options=options or ())
    if output is not Format.TABLE:
        print_data(pollbench.export(rows, output))
    elif table in _TABLES:
        print_grids(grids_of(rows), first=True)
    elif results is None and league is None:
        print_standings(rows)
        note("For every row: add --league NAME. For the charts: pollbench report")
    else:
        print_results(rows, None if options else results)


def compare_command(
    folder: Folder,
    first: Annotated[str, typer.Argument(help="An entry, such as raking or raking/acs/all.")],
    second: Annotated[str, typer.Argument(help="Another.")],
    elections: Annotated[
        bool, typer.Option("--elections", help="List every election, with who won it.")
    ] = False,
    output: Output = Format.TABLE,
) -> None:
    """Set two entries head to head, on the areas that both answered."""
    from pollbench.display.paper import grids_of
    from pollbench.display.terminal.printing import print_comparison, print_grids

    comparison = pollbench.compare(folder, first, second)
    if output is not Format.TABLE:
        print_data(pollbench.export(comparison.elections if elections else comparison, output))
        return
    print_comparison(comparison)
    if elections:
        print_grids(grids_of(comparison.elections))


def _note_default_entry(ctx: typer.Context) -> None:
    if not any(ctx.params[name] for name in ("estimators", "sources", "covariates")):
        note("That is one entry of each benchmark. For others, add -e NAME or -e all.")


def seats_command(
    ctx: typer.Context,
    folder: Folder,
    benchmarks: Benchmarks = None,
    estimators: Estimators = None,
    sources: Sources = None,
    covariates: Covariates = None,
) -> None:
    """Print entries' seats or electoral votes, with intervals and win probabilities."""
    from pollbench.display.terminal.printing import print_seats

    print_seats(pollbench.seat_totals(folder, **keywords(ctx, "folder")))
    _note_default_entry(ctx)


def swing_command(
    ctx: typer.Context,
    folder: Folder,
    benchmarks: Benchmarks = None,
    estimators: Estimators = None,
    sources: Sources = None,
    covariates: Covariates = None,
) -> None:
    """Print entries' swing slopes wave by wave, beside the true slope."""
    from pollbench.display.terminal.printing import print_swing

    print_swing(pollbench.swing_slopes(folder, **keywords(ctx, "folder")))
    _note_default_entry(ctx)


def validate_command(
    ctx: typer.Context,
    folder: Folder,
    benchmarks: Benchmarks = None,
    estimators: Estimators = None,
    sources: Sources = None,
    covariates: Covariates = None,
    cases: Cases = None,
    options: Options = None,
    misses_by: Annotated[
        str, typer.Option(help="`error`, or `residual` from the regression line.")
    ] = "error",
) -> None:
    """Print the regression of truth on estimate, the largest misses, and errors by trait."""
    from pollbench.display.terminal.printing import print_validation

    print_validation(pollbench.validate(folder, **keywords(ctx, "folder")))
    _note_default_entry(ctx)


def report_command(
    folder: FolderOrStandings = None,
    out: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE.html", help="Default: the folder's report.html, or standings.html."
        ),
    ] = None,
    pdf: Annotated[
        Path | None, typer.Option(metavar="FOLDER", help="A new folder for each chart as a PDF.")
    ] = None,
) -> None:
    """Write the report of an earlier run, or of the standings: one page that works offline."""
    note(f"The report is {pollbench.report(folder, out, pdf=pdf)}")
