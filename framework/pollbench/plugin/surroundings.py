"""The conditions under which plugins are called in the user's own process."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from functools import lru_cache
from importlib import import_module
from typing import Any

from threadpoolctl import ThreadpoolController


@contextmanager
def as_in_a_worker() -> Iterator[None]:
    """Give plugins one BLAS thread, so that results repeat, and keep their prints off stdout."""
    # The limit reaches only what is loaded, and SciPy has a BLAS of its own. It is slow to load,
    # and the command line has limited it already.
    if os.environ.get("OPENBLAS_NUM_THREADS") != "1":
        import_module("scipy.linalg")
    with _thread_pools(len(sys.modules)).limit(limits=1), redirect_stdout(sys.stderr):
        yield


@lru_cache(1)
def _thread_pools(_modules: int) -> Any:
    """Finding them takes longer than a small fit. An import, which may add one, has it redone."""
    return ThreadpoolController()
