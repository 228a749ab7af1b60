"""Independent pieces of work, and the one path by which they run."""

import sys
from collections.abc import Callable, Sequence
from contextlib import redirect_stdout
from dataclasses import dataclass, replace

from joblib import Parallel, delayed
from threadpoolctl import threadpool_limits

from pollbench.case import Case
from pollbench.errors import Unanswered, attempt
from pollbench.harness.entry import Contest
from pollbench.harness.pairing import Pairing, Sources
from pollbench.harness.parcel import Parcel
from pollbench.harness.rows import Rows
from pollbench.harness.twin import Twin
from pollbench.plugin import Urn
from pollbench.progress import tracked
from pollbench.seeds import stream

Job = Callable[[], Rows]


@dataclass(frozen=True)
class ElectionJob:
    """Entries on a real case."""

    contest: Contest
    case: Case
    pairing: Pairing

    @property
    def names(self) -> tuple[str, ...]:
        return self.contest.benchmark, self.case.name, self.pairing.source, self.pairing.covariates

    def __call__(self) -> Rows:
        contest, case, rows = self.contest, self.case, Rows()
        outcomes = contest.outcomes(case, [self.pairing])
        rows.add_case(contest.benchmark, case, case.election.isoformat(), outcomes)
        return rows


@dataclass(frozen=True)
class UrnJob:
    """Every entry on some replicates of an urn."""

    contest: Contest
    urn: Parcel[Urn]
    sources: Sources
    replicates: range

    def __call__(self) -> Rows:
        if isinstance(urn := self.urn.content, Unanswered):
            raise RuntimeError(urn.reason)
        contest, rows = self.contest, Rows()
        for replicate in self.replicates:
            rng = stream(contest.seed, "urn", urn.label, replicate)
            waves = urn.waves(rng)
            for case in waves:
                name = f"{replicate} {case.name}" if len(waves) > 1 else str(replicate)
                case = replace(case, name=name)
                outcomes = contest.outcomes(case, contest.pairings(case, self.sources))
                rows.add_case(contest.benchmark, case, str(replicate), outcomes)
        return rows


@dataclass(frozen=True)
class TwinJob:
    """Entries on some replicates of the twin they share."""

    real: ElectionJob
    twin: Twin
    replicates: range

    def __call__(self) -> Rows:
        contest, case, pairing = self.real.contest, self.twin.case, self.real.pairing
        rows = Rows()
        for replicate in self.replicates:
            task = self.twin.draw(stream(contest.seed, "twin", *self.real.names, replicate))
            outcomes = contest.outcomes(case, [replace(pairing, task=task)], replicate)
            rows.add_twin(case, task, replicate, outcomes)
        return rows


def execute(
    jobs: Sequence[Job], workers: int, description: str, progress: bool
) -> list[Rows | Unanswered]:
    """Each job's rows, in the order of the jobs."""
    pool = Parallel(
        workers if len(jobs) > 1 else 1, return_as="generator", batch_size=1, max_nbytes=None
    )
    return list(tracked(pool(map(delayed(_work), jobs)), len(jobs), description, progress))


def _work(job: Job) -> Rows | Unanswered:
    # One BLAS thread keeps the last digits the same for any number of workers, and standard
    # output is for results, whatever a plugin prints.
    with threadpool_limits(1), redirect_stdout(sys.stderr):
        return attempt(job)
