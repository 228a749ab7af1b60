"""Independent pieces of work, and the one path by which they run."""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import redirect_stdout
from dataclasses import dataclass, replace

from joblib import Parallel, delayed
from threadpoolctl import threadpool_limits

from pollbench.case import Case
from pollbench.errors import Unanswered, attempt
from pollbench.harness.entry import Contest, Row
from pollbench.harness.pairing import Pairing, Sources
from pollbench.harness.parcel import Parcel
from pollbench.harness.twin import Twin
from pollbench.plugin import Urn
from pollbench.progress import tracked
from pollbench.seeds import stream

Job = Callable[[], Iterator[Row]]


@dataclass(frozen=True)
class ElectionJob:
    """Entries on a real case."""

    contest: Contest
    case: Case
    pairing: Pairing

    @property
    def names(self) -> tuple[str, ...]:
        return self.contest.benchmark, self.case.name, self.pairing.source, self.pairing.covariates

    def __call__(self) -> Iterator[Row]:
        return self.contest.rows(self.case, [self.pairing])


@dataclass(frozen=True)
class UrnJob:
    """Every entry on some replicates of an urn."""

    contest: Contest
    urn: Parcel[Urn]
    sources: Sources
    replicates: range

    def __call__(self) -> Iterator[Row]:
        if isinstance(urn := self.urn.content, Unanswered):
            raise RuntimeError(urn.reason)
        for replicate in self.replicates:
            rng = stream(self.contest.seed, "urn", urn.label, replicate)
            waves = urn.waves(rng)
            for case in waves:
                name = f"{replicate} {case.name}" if len(waves) > 1 else str(replicate)
                case = replace(case, name=name)
                yield from self.contest.rows(case, self.contest.pairings(case, self.sources))


@dataclass(frozen=True)
class TwinJob:
    """Entries on some replicates of the twin they share. Each row ends with its replicate."""

    real: ElectionJob
    twin: Twin
    replicates: range

    def __call__(self) -> Iterator[Row]:
        contest, case, pairing = self.real.contest, self.twin.case, self.real.pairing
        for replicate in self.replicates:
            task = self.twin.draw(stream(contest.seed, "twin", *self.real.names, replicate))
            for row in contest.rows(case, [replace(pairing, task=task)], replicate):
                yield (*row, replicate)


def execute(
    jobs: Sequence[Job], workers: int, description: str, progress: bool
) -> list[list[Row] | Unanswered]:
    """Each job's rows, in the order of the jobs."""
    pool = Parallel(
        workers if len(jobs) > 1 else 1, return_as="generator", batch_size=1, max_nbytes=None
    )
    return list(tracked(pool(map(delayed(_work), jobs)), len(jobs), description, progress))


def _work(job: Job) -> list[Row] | Unanswered:
    # One BLAS thread keeps the last digits the same for any number of workers, and standard
    # output is for results, whatever a plugin prints.
    with threadpool_limits(1), redirect_stdout(sys.stderr):
        return attempt(lambda: list(job()))
