"""Processor time and peak memory. Python peers import this too, so it needs no package."""

import multiprocessing
import resource
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import TypeVar

T = TypeVar("T")
_POOLS = ("OMP_NUM", "OPENBLAS_NUM", "MKL_NUM", "VECLIB_MAXIMUM", "POLARS_MAX", "RAYON_NUM")
ONE_THREAD = {f"{pool}_THREADS": "1" for pool in _POOLS}


def timed(call: Callable[[], T], budget: float) -> tuple[float, T]:
    """The mean seconds of a warm call, repeated for `budget` seconds, and what it returns."""
    result = call()
    calls, start = 0, time.process_time()
    while not calls or time.process_time() - start < budget:
        call()
        calls += 1
    return (time.process_time() - start) / calls, result


def peak_bytes() -> int:
    """The most memory that this process has held."""
    if sys.platform == "darwin":
        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    # Linux's getrusage starts from the parent's peak.
    return 1024 * int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0])


def in_new_process(function: Callable[..., T], *arguments: object) -> T:
    """Call a function where no earlier work has raised the peak."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()
