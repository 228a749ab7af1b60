"""What a worker computes in each stage. All estimators share each draw of an urn or a twin."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Any, TypeVar

from pollbench.core.case import Case
from pollbench.core.errors import Unanswered
from pollbench.core.seeds import stream
from pollbench.harness.cache.code import CodeHashes
from pollbench.harness.cache.fingerprint import fingerprint
from pollbench.harness.covariates import Sets, with_sets
from pollbench.harness.entry import EntryRunner
from pollbench.harness.pairing import NO_SOURCE, Pairer, Pairing
from pollbench.harness.rows import Rows
from pollbench.harness.twin import Twin
from pollbench.harness.workers.calls import Call, PluginCaller
from pollbench.harness.workers.jobs import Unit, UnitResult, Workload, required
from pollbench.harness.workers.payload import Payload
from pollbench.plugin.base import Urn

T = TypeVar("T")
_LATEST: dict[type, tuple[str, Any]] = {}


@dataclass(frozen=True, eq=False)
class PairingWorkload(Workload):
    """Makes a case's pairings for each unit's supplier, with cache keys if there is a `run_id`."""

    case_name: str
    case: Payload[Case]
    pairer: Pairer
    run_id: str | None

    def results(self, units: Sequence[Unit], caller: PluginCaller) -> Iterator[list[Pairing]]:
        case = _latest(Case, self.id, self.case.open)
        for unit in units:
            pairings = self.pairer.pair(caller, case, unit.supplier)
            if self.run_id:
                # Reading a package's files takes far longer than hashing a pairing.
                code = _latest(CodeHashes, self.run_id, CodeHashes)
                pairings = [_with_cache_key(pairing, code) for pairing in pairings]
            yield pairings


@dataclass(frozen=True, eq=False)
class CaseWorkload(Workload):
    """Runs estimators on one pairing of a real case or, with no pairing, records its facts."""

    runner: EntryRunner
    case: Payload[Case]
    pairing: Pairing | None

    def results(self, units: Sequence[Unit], caller: PluginCaller) -> Iterator[UnitResult]:
        case = _latest(Case, self.id, self.case.open)
        for unit in units:
            rows = Rows()
            if self.pairing:
                answers = self.runner.answers(caller, unit.estimator, case, [self.pairing])
                rows.add_case(case, case.election.isoformat(), answers)
            else:
                rows.add_facts(self.benchmark, case, polls=True)
            yield rows.result()


@dataclass(frozen=True, eq=False)
class UrnWorkload(Workload):
    """Draws replicates of an urn, pairs each with the sources, and runs estimators on them."""

    runner: EntryRunner
    urn: Payload[Urn]
    pairer: Pairer
    sets: Sets | None

    def results(self, units: Sequence[Unit], caller: PluginCaller) -> Iterator[UnitResult]:
        urn = required(caller.load("benchmark", self.benchmark, self.urn))
        for replicate, same_replicate in groupby(units, lambda unit: unit.replicate):
            rng = stream(self.runner.seed, "urn", urn.label, replicate)
            waves = required(caller.call(Call(("benchmark", self.benchmark)), urn.waves, rng))
            names = [f"{replicate} {c.name}" if len(waves) > 1 else str(replicate) for c in waves]
            named = (replace(case, name=name) for case, name in zip(waves, names, strict=True))
            cases = [with_sets(case, self.sets) for case in named]
            for supplier, same_supplier in groupby(same_replicate, lambda unit: unit.supplier):
                paired = {c: self.pairer.pair(caller, c, supplier) for c in cases if supplier}
                for unit in same_supplier:
                    rows = Rows()
                    for case in cases:
                        if name := unit.estimator:
                            answers = self.runner.answers(caller, name, case, paired[case])
                            rows.add_case(case, str(replicate), answers)
                        else:
                            # One replicate shows what an urn's polls are like.
                            rows.add_facts(self.benchmark, case, polls=replicate == 1)
                    yield rows.result()


@dataclass(frozen=True, eq=False)
class TwinWorkload(Workload):
    """Draws replicates of the twin of one pairing of a real case, and runs estimators on them.

    `names` are those of the benchmark, the case, the source and the covariate set.
    """

    runner: EntryRunner
    case: Payload[Case]
    pairing: Pairing
    names: tuple[str, ...]

    @property
    def name(self) -> str:
        return " ".join(self.names)

    def results(self, units: Sequence[Unit], caller: PluginCaller) -> Iterator[UnitResult]:
        real, call = self.pairing, Call(("twin", self.name))

        def build() -> Twin:
            sourced = units[0].supplier != NO_SOURCE
            return Twin(required(self.case.open()), required(real.private_task()), sourced)

        twin = _latest(Twin, self.id, lambda: caller.call(call, build))
        for replicate, same_replicate in groupby(units, lambda unit: unit.replicate):
            rng = stream(self.runner.seed, "twin", *self.names, replicate)
            task = required(caller.call(call, twin.draw, rng))
            drawn = [Pairing.of(real.source, real.covariates, task)]
            for unit in same_replicate:
                rows = Rows()
                answers = self.runner.answers(caller, unit.estimator, twin.case, drawn, replicate)
                rows.add_twin(twin.case, task, replicate, answers)
                yield rows.result()


def _with_cache_key(pairing: Pairing, code: CodeHashes) -> Pairing:
    content = pairing.source, pairing.covariates, pairing.hindsight, pairing.private_task()
    return replace(pairing, cache_key=fingerprint(content, code))


def _latest(kind: type[T], identity: str, make: Callable[[], T | Unanswered]) -> T:
    """This process's latest of a kind, such as a twin, if it has this identity, or else a new one.

    Consecutive jobs tend to share one, and it can take longer to make than to use.
    """
    latest = _LATEST.get(kind)
    if latest is None or latest[0] != identity:
        latest = _LATEST[kind] = identity, required(make())
    made: T = latest[1]
    return made
