"""How the probit's loops are compiled."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

from numba import njit

Function = TypeVar("Function", bound=Callable[..., Any])


def compiled(**options: Any) -> Callable[[Function], Function]:
    """Compile on first use, and cache the code beside its source or else in the user's cache."""

    def decorate(function: Function) -> Function:
        try:
            return cast(Function, njit(cache=True, error_model="numpy", **options)(function))
        except RuntimeError:
            # Neither can be written, as in a read-only container, so each process compiles.
            return cast(Function, njit(error_model="numpy", **options)(function))

    return decorate
