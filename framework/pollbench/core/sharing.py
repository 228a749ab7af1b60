"""Work that several entries, or several replicates, would each do alike."""

import hashlib
import pickle
from collections import OrderedDict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from types import SimpleNamespace
from typing import Any, TypeVar, TypeVarTuple

T = TypeVar("T")
Arguments = TypeVarTuple("Arguments")
# Enough for a call in every area of the largest task. Each takes about 200 bytes.
_MOST_REMEMBERED = 50_000


class _Results:
    """The results of one function that are held, and when each call was last made.

    Entries go round the same areas in turn. If the oldest result always gave way, then with one
    area too many each would go just before it was wanted. So a call that has come round again
    displaces only results that nobody has wanted since it was last made.
    """

    def __init__(self) -> None:
        # Both have the least recently wanted first.
        self._held = OrderedDict[bytes, Any]()
        self._last_wanted = OrderedDict[bytes, int]()
        self._calls = 0

    def get(self, key: bytes, make: Callable[[], T], keep: int) -> T:
        result: T
        if key in self._held:
            result = self._held[key]
            self._held.move_to_end(key)
        else:
            # Room is made first, since a result may be large.
            while len(self._held) >= keep and self._oldest_gives_way_to(key):
                self._held.popitem(last=False)
            result = make()
            if len(self._held) < keep:
                self._held[key] = result
        self._remember(key)
        return result

    def _oldest_gives_way_to(self, key: bytes) -> bool:
        if key not in self._last_wanted:
            return True
        oldest = next(iter(self._held))
        return self._last_wanted.get(oldest, 0) < self._last_wanted[key]

    def _remember(self, key: bytes) -> None:
        self._calls += 1
        self._last_wanted[key] = self._calls
        self._last_wanted.move_to_end(key)
        if len(self._last_wanted) > _MOST_REMEMBERED:
            self._last_wanted.popitem(last=False)


Shelf = dict[object, _Results]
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
    results = shelf.setdefault(function, _Results())
    result = results.get(key, lambda: function(*arguments), keep)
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
