"""Keeps programs running between tasks. Each one's keeper ends it when this process ends."""

import os
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from threading import Lock

from pollbench.plugin.external.reading import ANSWERS
from pollbench.plugin.external.running import Outcome, Program

# An idle program holds memory, so the one that has waited longest gives way.
_MOST_IDLE = 4
# By the identity that `serve` is given, with the environment that each was started in.
_idle: dict[object, tuple[Program, dict[str, str]]] = {}
_lock = Lock()

if sys.platform != "win32":
    # A fork that shared a program would take its parent's answers.
    os.register_at_fork(after_in_child=_idle.clear)


def serve(
    identity: object, command: Callable[[], Sequence[str]], folder: Path, limit: float, home: Path
) -> Outcome:
    """Give the task in `folder` to the idle program with this `identity`, or else to a new one."""
    if program := _take(identity):
        outcome = _give(identity, program, folder, limit)
        if not outcome.problem or outcome.timed_out:
            return outcome
        # An earlier task may have left it dying, so only a new program's crash is this task's.
        (folder / ANSWERS).unlink(missing_ok=True)
    return _give(identity, Program(command(), home), folder, limit)


def _take(identity: object) -> Program | None:
    with _lock:
        program, environment = _idle.pop(identity, (None, None))
    if program and environment != dict(os.environ):
        program.stop()
        return None
    return program


def _give(identity: object, program: Program, folder: Path, limit: float) -> Outcome:
    """Only a program that finishes its task is kept."""
    try:
        outcome = program.serve(folder, limit)
    except BaseException:
        program.stop()
        raise
    if not (outcome.problem or (folder / ANSWERS).exists()):
        # It may be out of step, having said twice that it finished an earlier task.
        outcome = outcome._replace(problem=f"wrote no {ANSWERS}")
    if outcome.problem:
        program.stop()
    else:
        _keep(identity, program)
    return outcome


def _keep(identity: object, program: Program) -> None:
    with _lock:
        # Another thread may have started one of its own.
        leaving = [_idle.pop(identity)] if identity in _idle else []
        _idle[identity] = program, dict(os.environ)
        if len(_idle) > _MOST_IDLE:
            leaving.append(_idle.pop(next(iter(_idle))))
    for other, _ in leaving:
        other.stop()
