"""A whole run: plan, estimate, draw the twins, score."""

import logging
import sys
from collections.abc import Iterable
from contextlib import nullcontext, redirect_stdout
from pathlib import Path

import pandas as pd
from joblib import cpu_count

import pollbench
from pollbench.arguments import listed, whole_number
from pollbench.errors import InputError, Unanswered
from pollbench.harness.jobs import ElectionJob, TwinJob, UrnJob, execute
from pollbench.harness.plan import Plan
from pollbench.harness.rows import ESTIMATE_ROW, Row, Rows
from pollbench.plugin import Benchmark, Estimator, Source, Urn
from pollbench.registry import Registry
from pollbench.results import FORMAT_VERSION, Results, claimed
from pollbench.schemas import TABLES, typed
from pollbench.scores import scored
from pollbench.storage import write_table

Finished = list[tuple[ElectionJob | UrnJob, Rows]]


def run(
    benchmarks: str | Benchmark | Iterable[str | Benchmark] = (),
    *,
    estimators: str | Estimator | Iterable[str | Estimator] = (),
    sources: str | Source | Iterable[str | Source] = (),
    plugins: str | Path | Iterable[str | Path] = (),
    seed: int = 0,
    replicates: int | None = None,
    twins: bool = True,
    jobs: int | None = None,
    out: str | Path | None = None,
    report: bool = True,
    progress: bool = True,
) -> Results:
    """Score every estimator with every source and covariate set of the benchmarks.

    Each is a name with parameters, a glob or an object. The defaults are the starter suite, each
    benchmark's line-up, every source and every core. `replicates` sets the size of urns and twins.
    Results are written only if `out` names a folder, which must be new or empty. It gets
    `report.html` too, unless `report` is cleared.
    """
    seed = whole_number("seed", seed)
    replicates = None if replicates is None else whole_number("replicates", replicates, least=1)
    workers = cpu_count() if jobs is None else whole_number("jobs", jobs, least=1)
    wanted = (
        listed("benchmarks", benchmarks, Benchmark),
        listed("estimators", estimators, Estimator),
        listed("sources", sources, Source),
    )
    files = listed("plugins", plugins, Path)
    if not isinstance(out, str | Path | None):
        raise InputError(f"out must be the path of a folder, not {out!r}")
    with claimed(Path(out)) if out else nullcontext(), redirect_stdout(sys.stderr):
        plan = Plan(Registry(files), *wanted, seed=seed, replicates=replicates)
        finished, failed = _estimate(plan, workers, progress)
        # Twins are drawn around the truth, so no estimator meets one before its real work is done.
        twin_rows, no_twin = _twins(plan, finished if twins else [], workers, progress)
        info = {"format_version": FORMAT_VERSION, **plan.record(), "twins": twins}
        info |= {"failed_benchmarks": failed, "no_twin": no_twin}
        results = Results(**_tables(plan, [rows for _, rows in finished], twin_rows), info=info)
        if out:
            results.save(out)
            _present(results, Path(out), report)
    return results


def _present(results: Results, folder: Path, report: bool) -> None:
    """Add the files that are made from the results, whose failure must not cost the run."""
    try:
        write_table(pollbench.overall(results), folder / "overall.csv")
        if report:
            pollbench.report(results, folder / "report.html")
    except Exception as error:
        logging.getLogger("pollbench").warning("The results have no report: %r", error)


def _estimate(plan: Plan, workers: int, progress: bool) -> tuple[Finished, dict[str, str]]:
    """The rows of every sound benchmark, and the error of every other."""
    jobs, failed, finished = plan.jobs(), dict(plan.failed), []
    for job, rows in zip(jobs, execute(jobs, workers, "Estimating", progress), strict=True):
        if isinstance(rows, Unanswered):
            failed.setdefault(job.contest.benchmark, rows.reason)
        else:
            finished.append((job, rows))
    return [(job, rows) for job, rows in finished if job.contest.benchmark not in failed], failed


def _twins(
    plan: Plan, finished: Finished, workers: int, progress: bool
) -> tuple[list[Row], dict[str, str]]:
    """The rows of every twin, and why any pairing has none."""
    jobs: list[TwinJob] = []
    no_twin, twin_rows = {}, []
    for job, rows in finished:
        if isinstance(job, ElectionJob):
            table = pd.DataFrame(rows.estimates, columns=ESTIMATE_ROW)
            own = plan.twin_jobs(job, set(table.loc[table["lower"].notna(), "estimator"]))
            if isinstance(own, Unanswered):
                no_twin[" ".join(job.names)] = own.reason
            else:
                jobs += own
    for twin, drawn in zip(jobs, execute(jobs, workers, "Twin urns ", progress), strict=True):
        if isinstance(drawn, Unanswered):
            no_twin[" ".join(twin.real.names)] = drawn.reason
        else:
            twin_rows += drawn.twins
    return twin_rows, no_twin


def _tables(plan: Plan, found: list[Rows], twins: list[Row]) -> dict[str, pd.DataFrame]:
    """The tables of the results, by name."""
    estimates = pd.DataFrame([row for own in found for row in own.estimates], columns=ESTIMATE_ROW)
    tables = {
        "estimates": scored(typed(estimates, TABLES["estimates"])),
        "twins": pd.DataFrame(twins),
        "seats": pd.DataFrame([row for own in found for row in own.seats]),
        "swing": pd.DataFrame([row for own in found for row in own.swing]),
        # Each pairing of a real case is a job, and each reports the case's areas.
        "areas": pd.DataFrame([row for own in found for row in own.areas]).drop_duplicates(),
        "polls": pd.DataFrame([row for own in found for row in own.polls]).drop_duplicates(),
    }
    urns = [label for label, benchmark in plan.benchmarks.items() if isinstance(benchmark, Urn)]
    for name, schema in TABLES.items():
        table = tables[name].reset_index(drop=True).reindex(columns=list(schema))
        if "urn" in schema:
            table["urn"] = table["benchmark"].isin(urns)
        tables[name] = typed(table, schema)
    return tables
