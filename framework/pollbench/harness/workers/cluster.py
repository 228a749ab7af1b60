"""Runs jobs on a Dask cluster. Each Dask task watches one of our workers."""

import logging
import pickle
from asyncio import CancelledError
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from threading import Event
from typing import Any

from pollbench.core.errors import InputError
from pollbench.harness.cache.code import CodeHashes
from pollbench.harness.workers.executors import Executor
from pollbench.harness.workers.limits import WorkerSettings
from pollbench.harness.workers.pool import run_in_worker
from pollbench.harness.workers.protocol import JobReport, JobRequest
from pollbench.lazy import missing_extra

_CONNECT_SECONDS = 20


class DaskExecutor(Executor):
    """Uses the Dask scheduler at `address`. Every machine must have the run's own `packages`."""

    def __init__(self, address: str, settings: WorkerSettings, packages: Iterable[str]) -> None:
        if advice := missing_extra("dask", "distributed"):
            raise InputError(f"A scheduler {advice}")
        import distributed

        self._dask: Any = distributed
        self._address, self._settings, self._packages = address, settings, list(packages)
        with ExitStack() as stack:
            # Dask logs tracebacks as it loses a scheduler, and the run has a message of its own.
            for log in map(logging.getLogger, ("distributed", "distributed.client")):
                stack.callback(log.setLevel, log.level)
                log.setLevel(logging.CRITICAL + 1)
            try:
                self._client = self._dask.Client(
                    address, timeout=_CONNECT_SECONDS, set_as_default=False
                )
            except Exception as error:
                raise InputError(f"Cannot reach a Dask scheduler at {address}: {error}") from None
            self._restore_logs = stack.pop_all()

    def size(self) -> int:
        # Asked each time, since workers come and go. With none, a job waits for the first.
        with self._cluster_errors():
            return max(sum(self._client.nthreads().values()), 1)

    def submit(self, request: JobRequest, fresh: bool) -> Any:
        # As bytes, so that no plugin's code is ever loaded in the scheduler or a Dask worker.
        arguments = pickle.dumps(request), self._settings, self._packages, fresh
        with self._cluster_errors():
            return self._client.submit(_run_on_dask_worker, *arguments, pure=False)

    def finished(self, futures: Iterable[Any]) -> Iterable[Any]:
        futures = list(futures)
        with self._cluster_errors(), suppress(TimeoutError), self._client.as_current():
            self._dask.wait(futures, 1, "FIRST_COMPLETED")
        return [future for future in futures if future.done()]

    def report(self, future: Any) -> JobReport | None:
        try:
            with self._cluster_errors(), suppress(self._dask.KilledWorker):
                return super().report(future)
            return None
        finally:
            # Otherwise Dask runs the job again, unasked, if the worker that holds its report dies.
            future.release()

    def close(self) -> None:
        # Closing may fail once the scheduler has gone, and no work depends on it.
        with self._restore_logs, suppress(Exception, CancelledError):
            self._client.close()

    @contextmanager
    def _cluster_errors(self) -> Iterator[None]:
        """Turn any failure of the cluster into one message for the user."""
        try:
            yield
        except InputError:
            raise
        except (Exception, CancelledError) as error:
            cause = str(error).partition("\n")[0].rstrip(":.") or type(error).__name__
            if self._client.status != "running":
                cause = "its scheduler was lost"
            raise InputError(
                f"The Dask cluster at {self._address} cannot go on: {cause}. The same command "
                "resumes from any work that was kept"
            ) from error


def _run_on_dask_worker(
    request: bytes, settings: WorkerSettings, packages: list[str], fresh: bool
) -> JobReport:
    for name in packages:
        _require_same_code(name, settings.code_hashes[name])
    return run_in_worker(request, settings, fresh, Event())


@cache
def _require_same_code(package: str, digest: str) -> None:
    """Results are cached under the hash of the run's code, so this machine's must match it."""
    if CodeHashes().of_package(package) != digest:
        raise InputError(
            f"A Dask worker lacks {package}, or has another version of it or of a library "
            "that it imports: install the same ones on every machine"
        )
