"""Work that several entries, or several replicates, would each do alike."""

import hashlib
import pickle
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from types import SimpleNamespace
from typing import Any, TypeVar, TypeVarTuple

T = TypeVar("T")
Arguments = TypeVarTuple("Arguments")
Shelf = dict[object, dict[bytes, Any]]
_shelf: ContextVar[Shelf | None] = ContextVar("shelf", default=None)


def reused(
    function: Callable[[*Arguments], T],
    *arguments: *Arguments,
    keep: int = 64,
    copied: Callable[[T], T] | None = None,
) -> T:
    """Call a `function`, unless a run or `adjust` has lately done so with equal `arguments`.

    Its result must depend on those alone, so give it a seed and not a generator. `keep` is how many
    of its results may be held. Do not edit one, unless you say how it is to be `copied`.
    """
    if (shelf := _shelf.get()) is None or keep < 1 or (key := _digest(arguments)) is None:
        return function(*arguments)
    recent = shelf.setdefault(function, {})
    result: T = recent[key] if key in recent else function(*arguments)
    recent[key] = result
    while len(recent) > keep:
        del recent[next(iter(recent))]
    return copied(result) if copied else result


@contextmanager
def sharing(shelf: Shelf) -> Iterator[None]:
    """Let `reused` keep its results on this shelf."""
    token = _shelf.set(shelf)
    try:
        yield
    finally:
        _shelf.reset(token)


def _digest(value: object) -> bytes | None:
    digest = hashlib.sha256()
    pickler = pickle.Pickler(SimpleNamespace(write=digest.update), protocol=4)
    # With no memo, equal values give equal bytes whether or not their parts are one object.
    pickler.fast = True
    try:
        pickler.dump(value)
    except Exception:
        return None
    return digest.digest()
