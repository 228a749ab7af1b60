"""What a worker is sent and what it sends back. Every executor runs jobs through `run_job`."""

import sys
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import redirect_stdout
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, NamedTuple

from pollbench.core.errors import attempt
from pollbench.core.sharing import Shelf, sharing
from pollbench.harness.workers.calls import Call, PluginCaller
from pollbench.harness.workers.jobs import Job
from pollbench.plugin.registry import PluginFile

# After this long a job hands back what it has, to be cached, and the rest is shared out afresh.
TURN_SECONDS = 2.0


class JobRequest(NamedTuple):
    """A job, the calls that it must not make, and the plugin files that it may need."""

    job: Job
    blocked: Mapping[Call, str]
    files: Sequence[PluginFile]


class EndOfTurn(NamedTuple):
    """A worker's last message on a job, with the error if the whole workload failed."""

    error: str | None


class WorkerStop(NamedTuple):
    """Why a worker died or was killed, and in which call. If `certain`, that call is to blame."""

    call: Call | None
    reason: str
    certain: bool = False


@dataclass
class JobReport:
    """The results of a job's first units, and any error or stop that kept it from the rest."""

    results: list[Any] = field(default_factory=list)
    error: str | None = None
    stop: WorkerStop | None = None

    def receive(self, message: object) -> None:
        """Take in one of the messages of `run_job`."""
        if isinstance(message, EndOfTurn):
            self.error = message.error
        elif not isinstance(message, Call):
            self.results.append(message)


@lru_cache(1)
def _shelf_of(_workload: str) -> Shelf:
    """It outlasts a turn, which may end between two entries that would share their work."""
    return {}


def run_job(request: JobRequest, send: Callable[[object], None]) -> None:
    """Work for one turn. Send each `Call` as it starts, each unit's result, then `EndOfTurn`."""
    workload, units = request.job

    def turn() -> None:
        end = time.monotonic() + TURN_SECONDS
        for result in workload.results(units, PluginCaller(request.blocked, send)):
            send(result)
            if time.monotonic() > end:
                break

    # Standard output is for results, whatever a plugin prints.
    with redirect_stdout(sys.stderr), sharing(_shelf_of(workload.id)):
        for file in request.files:
            attempt(file.load)
        error = attempt(turn)
    send(EndOfTurn(error.reason if error else None))
