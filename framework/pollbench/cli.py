"""The command line: each command is a thin call into a function that `pollbench` exports."""

import shlex
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from io import TextIOWrapper
from pathlib import Path
from typing import Annotated, Any

import typer

from pollbench.catalogue import fetch, list_plugins
from pollbench.display import print_leaderboard, print_plugins
from pollbench.display_areas import print_seats, print_swing, print_validation
from pollbench.errors import InputError
from pollbench.harness.run import run
from pollbench.regression import FEWEST_POINTS
from pollbench.results import Results, leaderboard, next_folder
from pollbench.terminal import printable
from pollbench.validation import validate
from pollbench.waves import seat_totals, swing_slopes

app = typer.Typer(
    help="Which way of adjusting a poll should I trust?",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
Plugins = Annotated[
    list[Path] | None,
    typer.Option("--plugin", metavar="FILE.py", help="Load plugins from a Python file."),
]
Folder = Annotated[Path, typer.Argument(help="A results folder.")]
Benchmarks = Annotated[
    list[str] | None, typer.Option("--benchmark", "-b", help="Default: every one.")
]
Estimators = Annotated[
    list[str] | None,
    typer.Option("--estimator", "-e", help="As in the run, a glob or `all`. Default: the best."),
]
Sources = Annotated[list[str] | None, typer.Option("--source", "-s", help="Only with this source.")]
Covariates = Annotated[list[str] | None, typer.Option(help="Only with this covariate set.")]


@app.callback()
def _tolerate_any_label() -> None:
    # A console that cannot show a name must not lose the leaderboard over it.
    if isinstance(sys.stdout, TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")


def _note(message: str) -> None:
    typer.echo(printable(message), err=True)


@contextmanager
def _bad_input_exits() -> Iterator[None]:
    try:
        yield
    except InputError as error:
        _note(f"Error: {error}")
        raise typer.Exit(2) from None


@app.command("run")
def run_command(
    benchmarks: Annotated[
        list[str] | None,
        typer.Argument(help="Names, globs or `all`. Default: the offline starter suite."),
    ] = None,
    estimators: Annotated[
        list[str] | None,
        typer.Option("--estimator", "-e", help="Such as mubp:phi=0.5. Default: every one."),
    ] = None,
    sources: Annotated[
        list[str] | None, typer.Option("--source", "-s", help="Default: every one.")
    ] = None,
    plugins: Plugins = None,
    seed: Annotated[int, typer.Option(help="The same seed gives the same results.")] = 0,
    replicates: Annotated[
        int | None, typer.Option(help="Draws of each urn and twin. Default: about 400 intervals.")
    ] = None,
    twins: Annotated[bool, typer.Option(help="Measure urn coverage on real elections.")] = True,
    jobs: Annotated[int | None, typer.Option(help="Workers. Default: one a core.")] = None,
    out: Annotated[
        Path | None, typer.Option(help="A new or empty folder. Default: results/run-N.")
    ] = None,
) -> None:
    """Score estimators and sources on benchmarks, and print the leaderboard."""
    out = out or next_folder()
    with _bad_input_exits():
        results = run(
            benchmarks or (),
            estimators=estimators or (),
            sources=sources or (),
            plugins=plugins or (),
            seed=seed,
            replicates=replicates,
            twins=twins,
            jobs=jobs,
            out=out,
        )
    print_leaderboard(results.leaderboard, "score")
    for name, error in results.info["broken_plugins"].items():
        _note(f"The plugin {name} is broken and was left out: {error}")
    for name, reason in results.info["no_twin"].items():
        _note(f"No twin urn for {name}: {reason}")
    for failure in results.failures:
        _note(f"Failed: {failure}")
    _note(f"Results are in {out}")
    for line in _next_steps(results, out):
        _note(line)
    raise typer.Exit(1 if results.failures else 0)


def _next_steps(results: Results, folder: Path) -> Iterator[str]:
    """The commands that have something to show of this run."""
    answered = results.estimates[results.estimates["status"] == "ok"]
    steps = {
        "seats": (answered["called"].notna().any(), "seat totals and win probabilities"),
        "swing": (not results.swing.empty, "swing slopes"),
        "validate": (
            (answered.groupby("benchmark")["area"].nunique() >= FEWEST_POINTS).any(),
            "the largest misses, and what errors move with",
        ),
    }
    for command, (applies, what) in steps.items():
        if applies:
            yield f"For {what}: pollbench {command} {shlex.quote(str(folder))}"


@app.command("leaderboard")
def leaderboard_command(
    folder: Folder,
    rank_by: Annotated[
        str, typer.Option(metavar="COLUMN", help="Such as mae, pbr, coverage or called.")
    ] = "score",
) -> None:
    """Print the leaderboard of an earlier run."""
    with _bad_input_exits():
        print_leaderboard(leaderboard(folder, rank_by=rank_by), rank_by)


@contextmanager
def _entries(*given: list[str] | None) -> Iterator[dict[str, Any]]:
    """The arguments that choose entries, and a word afterwards if the default chose them."""
    names = ("benchmarks", "estimators", "sources", "covariates")
    with _bad_input_exits():
        yield {name: own or () for name, own in zip(names, given, strict=True)}
    if not any(given[1:]):
        _note("That is one entry of each benchmark. For others, add -e NAME or -e all.")


@app.command("seats")
def seats_command(
    folder: Folder,
    benchmarks: Benchmarks = None,
    estimators: Estimators = None,
    sources: Sources = None,
    covariates: Covariates = None,
) -> None:
    """Print entries' seats or electoral votes, with intervals and win probabilities."""
    with _entries(benchmarks, estimators, sources, covariates) as chosen:
        print_seats(seat_totals(folder, **chosen))


@app.command("swing")
def swing_command(
    folder: Folder,
    benchmarks: Benchmarks = None,
    estimators: Estimators = None,
    sources: Sources = None,
    covariates: Covariates = None,
) -> None:
    """Print entries' swing slopes wave by wave, beside the true slope."""
    with _entries(benchmarks, estimators, sources, covariates) as chosen:
        print_swing(swing_slopes(folder, **chosen))


@app.command("validate")
def validate_command(
    folder: Folder,
    benchmarks: Benchmarks = None,
    estimators: Estimators = None,
    sources: Sources = None,
    covariates: Covariates = None,
    case: Annotated[list[str] | None, typer.Option(help="Default: each election's last.")] = None,
    option: Annotated[list[str] | None, typer.Option(help="Default: every one.")] = None,
    misses_by: Annotated[
        str, typer.Option(help="`error`, or `residual` from the regression line.")
    ] = "error",
) -> None:
    """Print the regression of truth on estimate, the largest misses, and errors by trait."""
    with _entries(benchmarks, estimators, sources, covariates) as chosen:
        chosen |= {"cases": case or (), "options": option or (), "misses_by": misses_by}
        print_validation(validate(folder, **chosen))


@app.command("list")
def list_command(plugins: Plugins = None) -> None:
    """List the estimators, sources and benchmarks, with their parameters."""
    with _bad_input_exits():
        print_plugins(list_plugins(plugins=plugins or ()))


@app.command("fetch")
def fetch_command(
    benchmarks: Annotated[
        list[str] | None, typer.Argument(help="Benchmarks or sources. Default: all.")
    ] = None,
    plugins: Plugins = None,
) -> None:
    """Download the data of benchmarks and their sources. No other command uses the network."""
    with _bad_input_exits():
        files = fetch(benchmarks or (), plugins=plugins or ())
    for path, downloaded in zip(files["path"], files["downloaded"], strict=True):
        typer.echo(f"{'downloaded' if downloaded else 'verified  '} {path}")
    if files.empty:
        _note("There is nothing to download.")
