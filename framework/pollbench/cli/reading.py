"""The commands that read a results folder."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

import pollbench
from pollbench.cli.shared import Folder, keywords, note, print_data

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
Options = Annotated[list[str] | None, typer.Option("--option", help="Default: every one.")]


class Format(StrEnum):
    TABLE = "table"
    CSV = "csv"


def leaderboard_command(
    folder: Annotated[
        Path | None, typer.Argument(help="A results folder. Default: the shipped standings.")
    ] = None,
    league: Annotated[
        str | None, typer.Option(metavar="NAME", help="Only surveys, small-areas or toplines.")
    ] = None,
    rank_by: Annotated[
        str, typer.Option(metavar="COLUMN", help="Such as mae, pbr, coverage or called.")
    ] = "score",
    options: Options = None,
    output: Annotated[Format, typer.Option("--format", help="csv holds fractions.")] = Format.TABLE,
) -> None:
    """Print the standings across elections, or the leaderboards of an earlier run."""
    from pollbench.display.tables.leagues import worth_showing
    from pollbench.display.terminal.printing import print_leagues, print_run
    from pollbench.results.leagues import RANKED_BY
    from pollbench.results.storage import csv_chunks

    results = pollbench.Results.load(folder) if folder else None
    table = pollbench.leaderboard(results, rank_by=rank_by, league=league, options=options or ())
    if output is Format.CSV:
        print_data("".join(csv_chunks(table)))
    elif league or not results:
        print_leagues(table, rank_by)
    else:
        print_run(table, rank_by)
        if not options and rank_by in RANKED_BY:
            print_leagues(worth_showing(pollbench.overall(results, rank_by=rank_by)), rank_by)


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
    folder: Folder,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE.html", help="Default: the folder's report.html.")
    ] = None,
) -> None:
    """Write the report of an earlier run: one page that works offline."""
    note(f"The report is {pollbench.report(folder, out)}")
