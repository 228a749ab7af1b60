"""The command line: each command is a thin call into a function that `pollbench` exports."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from io import TextIOWrapper
from pathlib import Path
from typing import Annotated

import typer

from pollbench.catalogue import fetch, list_plugins
from pollbench.display import print_leaderboard, print_plugins, printable
from pollbench.errors import InputError
from pollbench.harness.run import run
from pollbench.results import leaderboard, next_folder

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
    raise typer.Exit(1 if results.failures else 0)


@app.command("leaderboard")
def leaderboard_command(
    folder: Annotated[Path, typer.Argument(help="A results folder.")],
    rank_by: Annotated[
        str, typer.Option(metavar="COLUMN", help="Such as mae, pbr, pseudo_rmse or coverage.")
    ] = "score",
) -> None:
    """Print the leaderboard of an earlier run."""
    with _bad_input_exits():
        print_leaderboard(leaderboard(folder, rank_by=rank_by), rank_by)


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
