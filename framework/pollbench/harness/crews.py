"""Where orders are carried out: in this process, or by workers on this machine."""

import atexit
import pickle
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from threading import Event, Lock, Timer
from typing import Any, NamedTuple

from threadpoolctl import threadpool_limits

from pollbench.harness.limits import DEFAULT_TIMEOUT, Limits, default_memory
from pollbench.harness.order import Order, Report, carry_out
from pollbench.harness.worker import Worker

_IDLE_SECONDS = 60


class Terms(NamedTuple):
    """The limits as given, and the hash of each package or file that the run has code from."""

    timeout: float | None
    memory: float | None
    code: Mapping[str, str]

    def limits(self, workers: int) -> Limits:
        """The limits on a machine with this many workers."""
        return Limits(self.timeout or DEFAULT_TIMEOUT, self.memory or default_memory(workers))


class Crew(ABC):
    """Takes orders, and gives a future for each."""

    @abstractmethod
    def size(self) -> int:
        """How many orders it can work on at once."""

    @abstractmethod
    def submit(self, order: Order, fresh: bool) -> Any:
        """Start an order, in a new process if `fresh`."""

    def finished(self, futures: Iterable[Any]) -> Iterable[Any]:
        """Those that are done. The wait is short, since Windows hears Ctrl-C only after it."""
        return wait(futures, 1, FIRST_COMPLETED).done

    def report(self, future: Any) -> Report | None:
        """The report of a finished future, or None if its machine was lost each time."""
        found: Report = future.result()
        return found

    @abstractmethod
    def close(self) -> None:
        """Stop whatever is running."""


class InProcess(Crew):
    """No workers and no limits, so that a debugger can follow."""

    def __init__(self) -> None:
        self._threads = threadpool_limits(1)

    def size(self) -> int:
        return 1

    def submit(self, order: Order, fresh: bool) -> Future[Report]:
        report, future = Report(), Future[Report]()
        carry_out(order, report.hear)
        future.set_result(report)
        return future

    def close(self) -> None:
        self._threads.restore_original_limits()


class Local(Crew):
    """Workers on this machine, each watched by a thread."""

    def __init__(self, workers: int, terms: Terms) -> None:
        self._workers, self._limits, self._code = workers, terms.limits(workers), terms.code
        self._threads, self._cancelled = ThreadPoolExecutor(workers), Event()

    def size(self) -> int:
        return self._workers

    def submit(self, order: Order, fresh: bool) -> Future[Report]:
        terms = self._limits, self._code, fresh, self._cancelled
        return self._threads.submit(perform, pickle.dumps(order), *terms)

    def close(self) -> None:
        self._cancelled.set()
        self._threads.shutdown(cancel_futures=True)


# Workers wait a while for the next order or run, since one takes a second or two to start.
_idle: dict[Worker, tuple[dict[str, str], Timer]] = {}
_lock = Lock()


def perform(
    order: bytes, limits: Limits, code: Mapping[str, str], fresh: bool, cancelled: Event
) -> Report:
    """Have a worker on this machine carry out a pickled order."""
    with _lock:
        worker = next(reversed(_idle), None)
        loaded, timer = _idle.pop(worker) if worker else ({}, None)
    if timer:
        timer.cancel()
    outdated = any(loaded.get(name, digest) != digest for name, digest in code.items())
    if worker and (fresh or outdated or not worker.alive):
        worker.close()
        worker, loaded = None, {}
    worker = worker or Worker()
    try:
        report = worker.perform(order, limits, cancelled)
    except BaseException:
        worker.close()
        raise
    if report.stop is None:
        timer = Timer(_IDLE_SECONDS, dismiss, [worker])
        timer.daemon = True
        with _lock:
            _idle[worker] = {**loaded, **code}, timer
        timer.start()
    return report


@atexit.register
def dismiss(only: Worker | None = None) -> None:
    """Close every idle worker, or only this one."""
    with _lock:
        leaving = {worker: _idle.pop(worker) for worker in list(_idle) if only in (None, worker)}
    for worker, (_, timer) in leaving.items():
        timer.cancel()
        worker.close()
