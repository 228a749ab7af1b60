"""Fits that do not depend on each other, side by side."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from numpy.random import Generator

T = TypeVar("T")
U = TypeVar("U")


def side_by_side(fit: Callable[[T, Generator], U], parts: Sequence[T], rng: Generator) -> list[U]:
    """Each part's fit. Each has its own stream, so the number of cores changes no digit."""
    streams = rng.spawn(len(parts))
    # A run's workers are given one thread each.
    if len(parts) < 2 or os.environ.get("OMP_NUM_THREADS") == "1":
        return list(map(fit, parts, streams))
    with ThreadPoolExecutor(os.cpu_count()) as threads:
        return list(threads.map(fit, parts, streams))
