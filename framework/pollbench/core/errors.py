"""The ways in which work ends without a result."""

import sys
import traceback
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from datetime import date
from difflib import get_close_matches
from pathlib import Path
from typing import Literal, ParamSpec, TypeVar

P = ParamSpec("P")
T = TypeVar("T")
# A line inside one of these tells a plugin's author less than their own line that called it.
_LIBRARIES = sys.stdlib_module_names.union(
    ["pollbench", "cloudpickle", "pluggy", "pydantic"],
    ["numba", "numpy", "pandas", "scipy", "statsmodels"],
)


class NotApplicable(Exception):
    """Raised by a plugin that cannot work on what it was given. The message is the reason."""


class InputError(ValueError):
    """Bad input. The command line prints the message alone and exits 2.

    The message is the `problem`, and then any `remedy`. That is advice in terms of the command
    line's options, which a caller that has none, such as an archive, must explain.
    """

    def __init__(self, problem: object = "", *, remedy: str = "") -> None:
        stop = "" if str(problem).endswith((".", "?")) else "."
        super().__init__(f"{problem}{stop} {remedy}" if remedy else problem)
        self.problem, self.remedy = problem, remedy


class MissingData(InputError, NotApplicable):
    """A data file is absent or corrupt. The message names the command that gets it."""


@dataclass(frozen=True)
class Unanswered:
    """Why there is no estimate: a refusal (`skipped`) or an error (`failed`)."""

    status: Literal["skipped", "failed"]
    reason: str

    def __post_init__(self) -> None:
        if self.status not in ("skipped", "failed"):
            raise ValueError(f"a status must be 'skipped' or 'failed', not {self.status!r}")
        if not isinstance(self.reason, str):
            raise TypeError(f"a reason must be text, not {type(self.reason).__name__}")


def attempt(call: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T | Unanswered:
    """Call a plugin's code, so that whatever it raises costs only this one result."""
    try:
        return call(*args, **kwargs)
    except NotApplicable as refusal:
        return Unanswered("skipped", str(refusal) or "not applicable")
    except (Exception, SystemExit) as error:
        return Unanswered("failed", f"{type(error).__name__}: {error}{_place(error)}")


def _place(error: BaseException) -> str:
    """The file and line of the innermost frame that is a plugin's own, if there is one."""
    places = [
        f" ({Path(frame.f_code.co_filename).name}:{line})"
        for frame, line in traceback.walk_tb(error.__traceback__)
        if frame.f_globals.get("__name__", "").partition(".")[0] not in _LIBRARIES
    ]
    return places[-1] if places else ""


def checked_date(what: str, value: object) -> date:
    """A plain date, from a date, a timestamp or text such as 2020-11-03."""
    if type(value) is date:
        return value
    try:
        return date.fromisoformat(str(value)[:10])
    except ValueError:
        raise InputError(f"{what} must be a date such as 2020-11-03, not {value!r}") from None


def unknown(kind: str, name: str, known: Iterable[str]) -> InputError:
    """The error for a mistyped name, with the closest match or else all the choices."""
    return InputError(f"Unknown {kind} {name!r}. {suggestion(name, known)}")


def suggestion(name: str, known: Iterable[str]) -> str:
    """A sentence with the closest match to a mistyped name, or else with all the choices."""
    choices = sorted(known)
    if close := get_close_matches(name, choices, n=1):
        return f"Did you mean {close[0]!r}?"
    return f"Choose from: {', '.join(choices)}." if choices else "There are none."


def require_known(kind: str, known: Collection[str], *names: object) -> None:
    """Raise the error for the first of the names that is not known."""
    for name in names:
        if name not in known:
            raise unknown(kind, str(name), known)
