"""`run`."""

import json
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Annotated

import typer

import pollbench
from pollbench.cli.shared import Leagues, Plugins, keywords, note
from pollbench.core.errors import InputError
from pollbench.core.shell import quoted


def run_command(
    ctx: typer.Context,
    benchmarks: Annotated[
        list[str] | None,
        typer.Argument(help="Names, globs or `all`. Default: the offline starter suite."),
    ] = None,
    estimators: Annotated[
        list[str] | None,
        typer.Option("--estimator", "-e", help="Such as mubp:phi=[0,0.5]. Default: the line-up."),
    ] = None,
    sources: Annotated[
        list[str] | None, typer.Option("--source", "-s", help="Default: every one.")
    ] = None,
    league: Leagues = None,
    covariates: Annotated[
        list[str] | None,
        typer.Option(metavar="SET", help="A set's name, a list such as age+sex, or drop-one."),
    ] = None,
    days_before: Annotated[
        list[str] | None, typer.Option(metavar="DAYS", help="Score as of these, such as 1,7,30.")
    ] = None,
    plugins: Plugins = None,
    seed: Annotated[int, typer.Option(help="The same seed gives the same results.")] = 0,
    replicates: Annotated[
        int | None,
        typer.Option(help="Draws of each urn and twin, up to 100,000. Default: its own."),
    ] = None,
    twins: Annotated[bool, typer.Option(help="Measure urn coverage on real elections.")] = True,
    jobs: Annotated[int | None, typer.Option(help="Workers. Default: one a core.")] = None,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask cluster.")
    ] = None,
    in_process: Annotated[
        bool, typer.Option("--in-process", help="Use no workers, so that a debugger can follow.")
    ] = False,
    timeout: Annotated[
        float | None,
        typer.Option(metavar="SECONDS", help="For each call of a plugin. Default: 1200."),
    ] = None,
    memory: Annotated[
        float | None,
        typer.Option(metavar="GB", help="For each worker. Default: its share of the machine's."),
    ] = None,
    out: Annotated[
        Path | None,
        typer.Option(help="A new folder, or one to resume or add to. Default: results/run-N."),
    ] = None,
) -> None:
    """Score estimators and sources on benchmarks, and print the leaderboard."""
    from pollbench.display.remarks import run_problems
    from pollbench.display.terminal.printing import print_run

    days = [word.strip() for given in days_before or () for word in given.split(",")]
    if odd := [word for word in days if not word.isdecimal()]:
        raise InputError(f"--days-before takes whole numbers, such as 1,7,30, and not {odd[0]!r}")
    asked = benchmarks, estimators, sources, league, plugins, seed, replicates, twins
    given = keywords(ctx, "out")
    given["days_before"] = list(map(int, days))
    with _resumable(out, (asked, covariates, days)) as out:
        # The report is written below, so that its failure cannot lose the leaderboard.
        results = pollbench.run(**given, out=out, report=False)
    cut = print_run(results)
    for problem in run_problems(results):
        note(problem)
    note(f"Results are in {out}")
    _require_an_attempt(results)
    if cut:
        note(f"For every entry: pollbench leaderboard {quoted(out)}")
    if not league:
        note("For the standings across elections: pollbench leaderboard")
    for line in _next_steps(results, out):
        note(line)
    note(f"For the charts, open {pollbench.report(results, out / 'report.html')}")
    raise typer.Exit(1 if results.failures else 0)


@contextmanager
def _resumable(out: Path | None, asked: object) -> Iterator[Path]:
    """The folder for a run. After Ctrl-C, say in one line how to resume from it."""
    from pollbench.results.folder import default_folder

    with nullcontext(out) if out else default_folder(json.dumps(asked, default=str)) as folder:
        try:
            yield folder
        except KeyboardInterrupt:
            note(f"Interrupted. The same command resumes from the work kept in {folder}")
            raise typer.Exit(130) from None


def _require_an_attempt(results: "pollbench.Results") -> None:
    """A run in which every entry was skipped has scored nothing, which is no success."""
    rows = results.estimates
    if results.failures or (rows["status"] != "skipped").any():
        return
    reasons = rows["reason"].value_counts().index
    if len(reasons) == 0:
        raise InputError("Nothing was scored, since the run has no entry")
    which = ":" if len(reasons) == 1 else ", most often for this reason:"
    raise InputError(f"Every entry was skipped{which} {reasons[0]}")


def _next_steps(results: "pollbench.Results", folder: Path) -> Iterator[str]:
    """The commands that have something to show of this run."""
    from pollbench.results.regression import FEWEST_POINTS

    answered = results.estimates[results.estimates["status"] == "ok"]
    steps = {
        "seats": (answered["called"].notna().any(), "seats and chances of winning"),
        "swing": (not results.swing.empty, "swing slopes"),
        "validate": (
            (answered.groupby("benchmark")["area"].nunique() >= FEWEST_POINTS).any(),
            "the largest misses",
        ),
    }
    for command, (applies, what) in steps.items():
        if applies:
            yield f"For {what}: pollbench {command} {quoted(folder)}"
