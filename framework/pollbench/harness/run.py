"""A whole run: plan, estimate, draw the twins, score."""

import sys
from collections.abc import Iterable, Sequence
from contextlib import nullcontext, redirect_stdout
from pathlib import Path
from typing import Any

import pandas as pd
from joblib import cpu_count

from pollbench.errors import InputError, Unanswered
from pollbench.harness.entry import ROW, Row
from pollbench.harness.jobs import ElectionJob, TwinJob, UrnJob, execute
from pollbench.harness.plan import Plan
from pollbench.plugin import Benchmark, Estimator, Plugin, Source, Urn
from pollbench.registry import Registry
from pollbench.results import ESTIMATES, FORMAT_VERSION, TWINS, Results, claimed
from pollbench.scores import covered, scored

Finished = list[tuple[ElectionJob | UrnJob, list[Row]]]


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
    progress: bool = True,
) -> Results:
    """Score every estimator with every source and covariate set of the benchmarks.

    Each is a name with parameters, a glob or an object. The defaults are the starter suite, each
    benchmark's line-up, every source and every core. `replicates` sets the size of urns and twins.
    Results are written only if `out` names a folder, which must be new or empty.
    """
    for name, value in (("replicates", replicates), ("jobs", jobs)):
        if value is not None and value < 1:
            raise InputError(f"{name} must be 1 or more, not {value}")
    workers = jobs or cpu_count()
    with claimed(Path(out)) if out else nullcontext(), redirect_stdout(sys.stderr):
        wanted = map(_listed, (benchmarks, estimators, sources))
        plan = Plan(Registry(_listed(plugins)), *wanted, seed=int(seed), replicates=replicates)
        finished, failed = _estimate(plan, workers, progress)
        # Twins are drawn around the truth, so no estimator meets one before its real work is done.
        twin_rows, no_twin = _twins(plan, finished if twins else [], workers, progress)
        info = {"format_version": FORMAT_VERSION, **plan.record(), "twins": twins}
        info |= {"failed_benchmarks": failed, "no_twin": no_twin}
        results = Results(_estimates_table(plan, finished), _twins_table(twin_rows), info)
        if out:
            results.save(out)
    return results


def _listed(value: Any) -> list[Any]:
    return [value] if isinstance(value, str | Path | Plugin) else list(value)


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
            table = pd.DataFrame(rows, columns=ROW)
            own = plan.twin_jobs(job, set(table.loc[table["lower"].notna(), "estimator"]))
            if isinstance(own, Unanswered):
                no_twin[" ".join(job.names)] = own.reason
            else:
                jobs += own
    for twin, drawn in zip(jobs, execute(jobs, workers, "Twin urns ", progress), strict=True):
        if isinstance(drawn, Unanswered):
            no_twin[" ".join(twin.real.names)] = drawn.reason
        else:
            twin_rows += drawn
    return twin_rows, no_twin


def _estimates_table(plan: Plan, finished: Finished) -> pd.DataFrame:
    rows = pd.DataFrame([row for _, own in finished for row in own], columns=ROW)
    rows = rows.astype({name: kind for name, kind in ESTIMATES.items() if name in rows})
    urns = [label for label, benchmark in plan.benchmarks.items() if isinstance(benchmark, Urn)]
    return scored(rows).assign(urn=rows["benchmark"].isin(urns))[list(ESTIMATES)]


def _twins_table(rows: Sequence[Row]) -> pd.DataFrame:
    """For each entry and replicate, how many areas had an interval and how many were covered."""
    table = pd.DataFrame(rows, columns=[*ROW, "replicate"]).astype({"lower": float})
    failed = table["status"] == "failed"
    table = table.assign(
        covered=covered(table["lower"], table["upper"], table["truth"]),
        intervals=table["lower"].notna(),
        failed=failed,
    )
    counts = ["intervals", "covered", "failed"]
    key = [name for name in TWINS if name not in (*counts, "reason")]
    areas = table.groupby([*key, "area"], sort=False)[counts].mean()
    reasons = table[failed].groupby(key)["reason"].first()
    totals = areas.groupby(key, sort=False).sum().join(reasons).fillna({"reason": ""})
    return totals.reset_index()[list(TWINS)].astype(dict(TWINS))
