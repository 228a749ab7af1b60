"""The commands about plugins: `list`, `fetch`, `new` and `check`."""

from typing import Annotated

import typer

import pollbench
from pollbench.cli.shared import Leagues, Plugins, keywords, note


def list_command(plugins: Plugins = None) -> None:
    """List the estimators, sources and benchmarks, with their parameters."""
    from pollbench.display.terminal.plugins import print_plugins
    from pollbench.plugin.catalogue import listings

    print_plugins(listings(plugins or ()))


def fetch_command(
    benchmarks: Annotated[
        list[str] | None, typer.Argument(help="Benchmarks, sources or estimators. Default: all.")
    ] = None,
    league: Leagues = None,
    plugins: Plugins = None,
) -> None:
    """Download data, or make an estimator's environment. No other command downloads anything."""
    files = pollbench.fetch(benchmarks or (), league=league or (), plugins=plugins or ())
    for path, downloaded in zip(files["path"], files["downloaded"], strict=True):
        typer.echo(f"{'downloaded' if downloaded else 'verified  '} {path}")
    if files.empty:
        note("There is nothing to download.")


def new_command(
    name: Annotated[str, typer.Argument(help="The name of the plugin, and of its folder.")],
    kind: Annotated[str, typer.Option(help="estimator, source or benchmark.")] = "estimator",
) -> None:
    """Write a package with a working plugin, its entry point and its tests."""
    folder = pollbench.new(name, kind=kind)
    for path in sorted(folder.iterdir()):
        typer.echo(path)
    note(f"Next: pip install --editable ./{name} && pollbench check {name}")


def check_command(
    ctx: typer.Context,
    name: Annotated[
        str, typer.Argument(help="An estimator, such as mubp:phi=0.5, or a source or benchmark.")
    ],
    plugins: Plugins = None,
    laws: Annotated[
        list[str] | None,
        typer.Option("--law", help="Only this law, even if it is not claimed. Default: all."),
    ] = None,
    examples: Annotated[int, typer.Option(help="Answered examples for each law.")] = 30,
    replicates: Annotated[
        int, typer.Option(help="Draws of the urn, for coverage. At most 100,000.")
    ] = 200,
    seed: Annotated[int, typer.Option(help="The same seed gives the same examples.")] = 0,
) -> None:
    """Test a plugin against the laws, and print the smallest example of each failure."""
    from pollbench.display.terminal.printing import print_laws
    from pollbench.display.wording import printable
    from pollbench.testing.checking import summary

    table = pollbench.check(name, **keywords(ctx, "name"), progress=True)
    print_laws(table)
    for row in table[table["reason"] != ""].to_dict("records"):
        # Not through the console, which would wrap the code.
        typer.echo(f"\n{row['law']}: {printable(row['reason'])}")
        if row["code"]:
            typer.echo(f"\n{row['code']}")
    typer.echo(f"\n{printable(name)} {summary(table)}.")
    raise typer.Exit(0 if table["ok"].all() else 1)
