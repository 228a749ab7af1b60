"""The three stages of a run: pair each case with the sources, estimate, and draw the twins."""

import math
import uuid
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace

import pandas as pd

from pollbench.core.progress import bar
from pollbench.harness.cache.keys import CacheKeys
from pollbench.harness.cache.store import Cache
from pollbench.harness.cache.tables import tabulate
from pollbench.harness.cache.tracker import GridKeys, UnitGrid, UnitTracker
from pollbench.harness.entry import EntryRunner
from pollbench.harness.leagues import entered
from pollbench.harness.pairing import FROM_CASE, NO_SOURCE, Pairer, Pairing
from pollbench.harness.plan import Plan
from pollbench.harness.workers.dispatch import Dispatcher
from pollbench.harness.workers.executors import Executor
from pollbench.harness.workers.jobs import Job, Unit
from pollbench.harness.workers.payload import Payload
from pollbench.harness.workloads import CaseWorkload, PairingWorkload, TwinWorkload, UrnWorkload
from pollbench.plugin.base import Estimator, Urn
from pollbench.results.record import FORMAT_VERSION
from pollbench.results.results import Results
from pollbench.results.schemas import TABLES

_TWIN_INTERVALS = 400
_LEAST_TWINS = 10
_MOST_LEAGUE_REPLICATES = 20
_ENTRY = ["benchmark", "case", "source", "covariates", "estimator"]
# A case's areas and polls are stored once, by a unit whose supplier and estimator are empty.
_FACTS = ("", "")


class Stages:
    """Turns a plan into jobs for an executor, and their rows into results."""

    def __init__(
        self, plan: Plan, keys: CacheKeys, executor: Executor, cache: Cache | None, progress: bool
    ) -> None:
        self._plan, self._keys, self._cache = plan, keys, cache
        self._executor, self._progress = executor, progress
        self._runners = {
            b: EntryRunner(b, line_up, plan.seed) for b, line_up in plan.estimators.items()
        }
        # Each case's pairings by supplier, in an order that does not depend on which finish first.
        self._pairings: dict[PairingWorkload, dict[str, list[Pairing]]] = {}
        run_id = None if cache is None else uuid.uuid4().hex
        for label, case in plan.cases_to_pair():
            sources = {name: Payload(source) for name, source in plan.covering(label, case).items()}
            pairer = Pairer(plan.benchmarks[label].country, sources, plan.case_sources)
            workload = PairingWorkload(label, case.name, Payload(case), pairer, run_id)
            suppliers = (NO_SOURCE, *sources, FROM_CASE)
            self._pairings[workload] = {s: [] for s in suppliers if self._served(label, s)}

    def run(self, twins: bool) -> Results:
        """Run the stages in turn. With `twins` false, the last has nothing to do."""
        failed = self._plan.failed | self._pair()
        tables, broken = self._compute("Estimating", self._estimate_grids(failed), TABLES)
        # Twins are drawn around the truth, so no estimator meets one before its real work is done.
        rows = tables["estimates"]
        entries = rows.loc[rows["lower"].notna() & ~rows["urn"], _ENTRY].drop_duplicates()
        grids = self._twin_grids(set(entries.itertuples(index=False, name=None))) if twins else ()
        twin_tables, no_twin = self._compute("Twin urns ", grids, ["twins"])
        info = {"format_version": FORMAT_VERSION, **self._plan.record(), "twins": twins}
        info["failed_benchmarks"] = dict(sorted((failed | broken).items()))
        info["no_twin"] = dict(sorted(no_twin.items()))
        leagues = self._plan.league_tables(info["failed_benchmarks"])
        return Results(**(tables | twin_tables | leagues), info=info)

    def _pair(self) -> dict[str, str]:
        """Make every case's pairings, which are never cached. Returns each benchmark's error."""
        dispatcher = Dispatcher(self._executor, self._plan.files)
        jobs = [
            Job(workload, [Unit(supplier=supplier)])
            for workload, suppliers in self._pairings.items()
            for supplier in suppliers
        ]
        with bar("Sources   ", len(jobs), 0, self._progress) as advance:
            for (workload, [unit]), [pairings] in dispatcher.results(jobs, finished=jobs):
                assert isinstance(workload, PairingWorkload)
                self._pairings[workload][unit.supplier] = pairings
                advance(1)
        return dispatcher.failed

    def _compute(
        self, title: str, grids: Iterable[UnitGrid], tables: Iterable[str]
    ) -> tuple[dict[str, pd.DataFrame], dict[str, str]]:
        """Compute what the cache lacks. Returns these tables, and each failed workload's error."""
        dispatcher = Dispatcher(self._executor, self._plan.files)
        tracker = UnitTracker(grids, self._cache)
        with bar(title, tracker.total, tracker.reused, self._progress) as advance:
            for job, results in dispatcher.results(tracker.jobs(), tracker.jobs(finished=True)):
                tracker.add(job, results)
                advance(len(results))
        urns = [label for label, plugin in self._plan.benchmarks.items() if isinstance(plugin, Urn)]
        return tabulate(tracker.rows(dispatcher.failed), tables, urns), dispatcher.failed

    def _estimate_grids(self, failed: Collection[str]) -> Iterator[UnitGrid]:
        """A grid for each urn, and for the facts and each pairing of each real case."""
        for paired in self._pairings:
            if (label := paired.benchmark) in failed:
                continue
            if isinstance(urn := self._plan.benchmarks[label], Urn):
                yield self._urn_grid(paired, urn)
                continue
            names = "estimates", label, paired.case_name
            facts = CaseWorkload(label, self._runners[label], paired.case, None, id=paired.id)
            key = self._keys.combine(self._keys.cases[label, paired.case_name])
            yield UnitGrid(facts, names, range(1), {_FACTS: key})
            for pairing, keys in self._keyed_pairings(paired):
                real = replace(facts, pairing=pairing)
                yield UnitGrid(real, (*names, pairing.source, pairing.covariates), range(1), keys)

    def _urn_grid(self, paired: PairingWorkload, urn: Urn) -> UnitGrid:
        """An urn's keys use its example's data, since replicates follow from code and seed."""
        label = paired.benchmark
        example = self._keys.cases[label, paired.case_name]
        urn_key = self._keys.combine(example, self._keys.of_plugin(urn))
        keys = {_FACTS: urn_key}
        for supplier, pairings in self._pairings[paired].items():
            keys |= self._grid_keys(paired, supplier, urn_key, *(p.cache_key for p in pairings))
        sets = self._plan.sets.get(label)
        workload = UrnWorkload(label, self._runners[label], Payload(urn), paired.pairer, sets)
        replicates = range(1, (self._plan.replicates or urn.replicates) + 1)
        return UnitGrid(workload, ("estimates", label), replicates, keys)

    def _twin_grids(self, entries: Collection[tuple[str, ...]]) -> Iterator[UnitGrid]:
        """A grid for each pairing that these entries use. An entry is a tuple under `_ENTRY`."""
        benchmarks, usual = {entry[0] for entry in entries}, self._twin_replicates()
        for paired in self._pairings:
            if (label := paired.benchmark) not in benchmarks:
                continue
            replicates = range(1, (self._plan.replicates or usual[label]) + 1)
            for pairing, keys in self._keyed_pairings(paired):
                names = label, paired.case_name, pairing.source, pairing.covariates
                if keys := {(s, e): key for (s, e), key in keys.items() if (*names, e) in entries}:
                    twin = TwinWorkload(label, self._runners[label], paired.case, pairing, names)
                    yield UnitGrid(twin, ("twins", *names), replicates, keys)

    def _twin_replicates(self) -> dict[str, int]:
        """Each benchmark's replicates, which share out its intervals or those of its leagues."""
        plan = self._plan
        areas, cases, groups = Counter[str](), Counter[str](), defaultdict(set)
        for label, case in plan.cases_to_pair():
            levels = entered(plan.benchmarks[label], case, plan.leagues) if plan.leagues else {}
            for group, level in (levels or {label: "area"}).items():
                areas[group] += len(case.task.areas) if level == "area" else 1
                cases[group] += 1
                groups[label].add(group)
        needed = {
            group: math.ceil(max(_TWIN_INTERVALS / areas[group], _LEAST_TWINS / cases[group]))
            for group in areas
        }
        most = _MOST_LEAGUE_REPLICATES if plan.leagues else _TWIN_INTERVALS
        return {label: min(max(map(needed.__getitem__, of)), most) for label, of in groups.items()}

    def _keyed_pairings(self, paired: PairingWorkload) -> Iterator[tuple[Pairing, GridKeys]]:
        """A real case's pairings, each with the cache keys of its estimators."""
        case_key = self._keys.cases[paired.benchmark, paired.case_name]
        for supplier, pairings in self._pairings[paired].items():
            for pairing in pairings:
                yield pairing, self._grid_keys(paired, supplier, case_key, pairing.cache_key)

    def _grid_keys(self, paired: PairingWorkload, supplier: str, *data: str | None) -> GridKeys:
        """The cache key of each estimator that a supplier serves, given the keys of its data."""
        if supplier in paired.pairer.sources:
            data = (*data, self._keys.of_plugin(self._plan.sources[supplier]))
        return {
            (supplier, name): self._keys.combine(*data, self._keys.of_plugin(estimator))
            for name, estimator in self._served(paired.benchmark, supplier).items()
        }

    def _served(self, label: str, supplier: str) -> dict[str, Estimator]:
        """The estimators of a benchmark that are run on this supplier's pairings."""
        sourced = supplier != NO_SOURCE
        return {n: e for n, e in self._plan.estimators[label].items() if e.needs_source == sourced}
