"""A whole run: plan, pair, estimate, draw the twins, score."""

import sys
import uuid
from collections.abc import Iterable
from contextlib import ExitStack, closing, redirect_stdout
from pathlib import Path

from pollbench.core.arguments import MOST_REPLICATES, listed, whole_number
from pollbench.core.errors import InputError
from pollbench.core.leagues import named_leagues
from pollbench.core.log import warn
from pollbench.display.page.report import report as write_report
from pollbench.harness.cache.code import CodeHashes
from pollbench.harness.cache.keys import CacheKeys
from pollbench.harness.cache.store import Cache
from pollbench.harness.plan import Plan
from pollbench.harness.stages import Stages
from pollbench.harness.workers.cluster import DaskExecutor
from pollbench.harness.workers.executors import Executor, InProcessExecutor, LocalExecutor
from pollbench.harness.workers.limits import DEFAULT_TIMEOUT, WorkerSettings, positive, usable_cores
from pollbench.harness.workers.serve import in_worker
from pollbench.plugin.base import Benchmark, Estimator, Source
from pollbench.plugin.registry import Files, Registry
from pollbench.results.folder import claimed
from pollbench.results.overview import overall
from pollbench.results.results import Results
from pollbench.results.storage import write_table

_MOST_DAYS = 3650


def run(
    benchmarks: str | Path | Benchmark | Iterable[str | Path | Benchmark] = (),
    *,
    estimators: str | Estimator | Iterable[str | Estimator] = (),
    sources: str | Source | Iterable[str | Source] = (),
    league: str | Iterable[str] = (),
    covariates: str | Iterable[str] = (),
    days_before: int | Iterable[int] = (),
    plugins: Files = (),
    seed: int = 0,
    replicates: int | None = None,
    twins: bool = True,
    jobs: int | None = None,
    scheduler: str | None = None,
    in_process: bool = False,
    timeout: float | None = None,
    memory: float | None = None,
    out: str | Path | None = None,
    report: bool = True,
    progress: bool = True,
) -> Results:
    """Score every estimator with every source and covariate set of the benchmarks.

    - `benchmarks`: names with any parameters, globs, paths of archives or objects. By default, the
      starter suite.
    - `estimators`: names, globs or objects. By default, each benchmark's line-up. Here and in the
      other two, a list such as `mubp:phi=[0,0.5,1]` is a sweep.
    - `sources`: the same. By default every source, and one that is not downloaded is skipped.
    - `league`: one or more, or `all`. Only what they rank is run, by default on all their
      benchmarks, and `overall` sets the `estimators` among the standings.
    - `covariates`: sets by name, lists such as `age+sex`, or `drop-one` for the largest set and
      each way of leaving one variable out of it. By default, each benchmark's own sets.
    - `days_before`: score each election as of so many days before it. Several make waves.
    - `plugins`: files of more plugins.
    - `seed`: the same one gives the same results.
    - `replicates`: how many times each urn and twin is drawn, up to 100,000. By default, each has
      its own number.
    - `twins`: whether to draw twins, which measure urn coverage on real cases.
    - `jobs`: the number of worker processes. By default, one for each core.
    - `scheduler`: the address of a Dask scheduler, whose cluster then does the work.
    - `in_process`: for debugging. There are no workers and no limits, and nothing is reused.
    - `timeout`: the seconds that one call of a plugin may take. By default, 1200.
    - `memory`: the gigabytes that a worker may hold. By default, its share of the machine's.
    - `out`: the results folder. Without one, nothing is written. Work is cached there as it
      finishes, and a later run does only what is missing or has changed. Plugins given as files or
      objects are always recomputed, except to resume an unfinished run.
    - `report`: whether `out` gets `report.html`. If that cannot be written, a warning is logged.
    - `progress`: whether to show progress bars, on standard error.

    Bad input raises `InputError`. A plugin's failure costs only its rows, and raises nothing.
    """
    seed = whole_number("seed", seed)
    if replicates is not None:
        replicates = whole_number("replicates", replicates, least=1, most=MOST_REPLICATES)
    jobs = usable_cores() if jobs is None else whole_number("jobs", jobs, least=1)
    timeout, memory = positive("timeout", timeout), positive("memory", memory)
    chosen = (
        listed("benchmarks", benchmarks, Benchmark, paths=True),
        listed("estimators", estimators, Estimator),
        listed("sources", sources, Source),
    )
    if (leagues := named_leagues(league)) and chosen[2]:
        raise InputError("In a league each benchmark declares its source, so none can be chosen")
    sets, days = listed("covariates", covariates), _days(days_before)
    if leagues and (sets or days):
        raise InputError("A league's covariates and dates are declared: name benchmarks instead")
    if not isinstance(out, str | Path | None):
        raise InputError(f"out must be the path of a folder, not {out!r}")
    _require_workers(scheduler, in_process, limited=bool(timeout or memory))
    with ExitStack() as stack:
        folder = stack.enter_context(claimed(Path(out))) if out else None
        stack.enter_context(redirect_stdout(sys.stderr))
        plan = Plan(
            Registry(plugins),
            *chosen,
            seed=seed,
            replicates=replicates,
            leagues=leagues,
            covariates=sets,
            days_before=days,
        )
        if folder:
            folder.require_spared(plan.inputs)
        cache, token, code = None, None, CodeHashes()
        # This process may have loaded older code than the files hold, so its work is not cached.
        if folder and not in_process:
            cache, token = stack.enter_context(closing(Cache(folder.cache_file))), folder.token()
        keys = CacheKeys(plan, None if in_process else code, token)
        # A plugin given as a file or an object needs new workers: old ones may hold its old data.
        this_run = {} if plan.all_installed else {"run": uuid.uuid4().hex}
        settings = WorkerSettings(
            timeout or DEFAULT_TIMEOUT, memory, None if scheduler else jobs, code.hashes | this_run
        )
        executor: Executor
        if scheduler:
            executor = DaskExecutor(scheduler, settings, code.packages)
        else:
            executor = InProcessExecutor() if in_process else LocalExecutor(jobs, settings)
        with closing(executor):
            results = Stages(plan, keys, executor, cache, progress).run(twins)
        if folder:
            folder.publish(lambda draft: _write(results, draft))
            try:
                if report:
                    write_report(results, folder.path / "report.html")
            except InputError as error:
                warn("The results have no report. %s", error)
    return results


def _days(days_before: int | Iterable[int]) -> list[int]:
    given = days_before if isinstance(days_before, Iterable) else [days_before]
    return sorted({whole_number("days_before", days, least=0, most=_MOST_DAYS) for days in given})


def _require_workers(scheduler: str | None, in_process: bool, limited: bool) -> None:
    """Refuse a choice of where to work that cannot be met."""
    if scheduler is not None and not (isinstance(scheduler, str) and scheduler):
        raise InputError(f"scheduler must be an address such as tcp://host:8786, not {scheduler!r}")
    if in_process and (scheduler or limited):
        raise InputError("A run in process has no workers, so no scheduler, timeout or memory")
    if in_worker.is_set() and not in_process:
        # Each worker would import the same module, and start another run.
        raise InputError(
            "A plugin's module starts a run when it is imported: put that under "
            '`if __name__ == "__main__":`. A run inside a plugin needs in_process=True'
        )


def _write(results: Results, folder: Path) -> None:
    """Write the results and `overall.csv`. A failure of the latter must not cost the run."""
    results.write(folder)
    path = folder / "overall.csv"
    try:
        write_table(overall(results), path)
    except Exception as error:
        path.unlink(missing_ok=True)
        warn("The results have no overall.csv: %r", error)
