"""Orders carried out on a Dask cluster, where each task watches a worker as a local thread does."""

import pickle
from collections.abc import Iterable
from threading import Event
from typing import Any

from loky import cpu_count

from pollbench.errors import InputError
from pollbench.harness.code import Code
from pollbench.harness.crews import Crew, Terms
from pollbench.harness.order import Order, Report
from pollbench.harness.pool import perform

_CONNECT_SECONDS = 20
_matched: set[tuple[str, str]] = set()


class Cluster(Crew):
    """The Dask scheduler at an address."""

    def __init__(self, address: str, terms: Terms, packages: Iterable[str]) -> None:
        try:
            import distributed
        except ImportError:
            raise InputError(
                "A scheduler needs the extra pollbench[dask]: pip install distributed"
            ) from None
        self._dask: Any = distributed
        self._address, self._terms, self._packages = address, terms, list(packages)
        try:
            self._client = self._dask.Client(
                address, timeout=_CONNECT_SECONDS, set_as_default=False
            )
        except (OSError, ValueError) as error:
            raise InputError(f"Cannot reach a Dask scheduler at {address}: {error}") from None

    def size(self) -> int:
        # Asked each time, since workers come and go. With none, an order waits for the first.
        try:
            return max(sum(self._client.nthreads().values()), 1)
        except Exception as error:
            raise self._lost(error) from error

    def submit(self, order: Order, fresh: bool) -> Any:
        # As bytes, so that no plugin's code is ever loaded in the scheduler or a Dask worker.
        given = pickle.dumps(order), self._terms, self._packages, fresh
        try:
            return self._client.submit(_perform, *given, pure=False)
        except Exception as error:
            raise self._lost(error) from error

    def finished(self, futures: Iterable[Any]) -> Iterable[Any]:
        futures = list(futures)
        try:
            with self._client.as_current():
                self._dask.wait(futures, 1, "FIRST_COMPLETED")
        except TimeoutError:
            pass
        except Exception as error:
            raise self._lost(error) from error
        return [future for future in futures if future.done()]

    def report(self, future: Any) -> Report | None:
        try:
            return super().report(future)
        except self._dask.KilledWorker:
            return None
        except InputError:
            raise
        except Exception as error:
            raise self._lost(error) from error

    def close(self) -> None:
        self._client.close()

    def _lost(self, error: Exception) -> InputError:
        cause = str(error).partition("\n")[0] or type(error).__name__
        return InputError(f"The Dask cluster at {self._address} cannot go on: {cause}")


def _perform(order: bytes, terms: Terms, packages: list[str], fresh: bool) -> Report:
    # Work is kept under the hash of the run's own code, so no other code may do it.
    code = Code()
    for name in packages:
        if (name, terms.code[name]) not in _matched:
            if code.installed(name) != terms.code[name]:
                raise InputError(
                    f"A Dask worker lacks {name}, or has another version of it or of a library "
                    "that it imports: install the same ones on every machine"
                )
            _matched.add((name, terms.code[name]))
    return perform(order, terms.limits(cpu_count()), terms.code, fresh, Event())
