"""How the probit's loops are compiled and cached."""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core.caching import FunctionCache

Function = TypeVar("Function", bound=Callable[..., Any])

# Compiled code holds the functions and constants that it uses, and those must be in these files.
_SOURCES = b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("probit*.py")))
_VERSION = hashlib.sha256(_SOURCES + numba.__version__.encode()).hexdigest()[:12]


class _Cache(FunctionCache):
    """numba's cache, except that a disk which is full or refuses us costs only time."""

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        with suppress(OSError):
            return super().load_overload(sig, target_context)  # type: ignore[no-untyped-call]

    def save_overload(self, sig: Any, data: Any) -> None:
        with suppress(OSError):
            super().save_overload(sig, data)  # type: ignore[no-untyped-call]


def compiled(**options: Any) -> Callable[[Function], Function]:
    """Compile on first use, and cache the code beside its source or else in the user's cache."""

    def decorate(function: Function) -> Function:
        # numba checks only the function's own file, and after half a save its new index points to
        # the old code. It names its files after the function, so each version gets its own.
        function.__qualname__ += f"_{_VERSION}"
        dispatcher: Any = numba.njit(error_model="numpy", **options)(function)
        # Where neither place can be written, as in a read-only container, each process compiles.
        with suppress(RuntimeError):
            dispatcher._cache = _Cache(function)  # type: ignore[no-untyped-call]
        return cast(Function, dispatcher)

    return decorate
