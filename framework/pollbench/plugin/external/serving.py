"""Keeps programs running between tasks. Each one's keeper ends it when this process ends."""

import os
import sys
from collections.abc import Callable
from pathlib import Path
from threading import Lock

from pollbench.core.estimate import Estimate
from pollbench.plugin.external.reading import ANSWERS
from pollbench.plugin.external.running import Outcome, Program

# From how a program ended its task: the estimate, or else what went wrong.
Judge = Callable[[Outcome], Estimate | str]
# An idle program holds memory, so the one that has waited longest gives way.
_MOST_IDLE = 16
# By the identity that `serve` is given, with the environment that each was started in.
_idle: dict[object, tuple[Program, dict[str, str]]] = {}
_lock = Lock()

if sys.platform != "win32":
    # A fork that shared a program would take its parent's answers.
    os.register_at_fork(after_in_child=_idle.clear)


def serve(
    identity: object, start: Callable[[], Program], folder: Path, limit: float, judge: Judge
) -> Estimate | str:
    """Give the task in `folder` to the idle program with this `identity`, or else to a new one."""
    if program := _take(identity):
        answer = _give(identity, program, folder, limit, judge)
        if isinstance(answer, Estimate):
            return answer
        # An earlier task may have spoilt it, so only a new program's fault is this one's.
        (folder / ANSWERS).unlink(missing_ok=True)
    return _give(identity, start(), folder, limit, judge)


def _take(identity: object) -> Program | None:
    with _lock:
        program, environment = _idle.pop(identity, (None, None))
    if program and environment != dict(os.environ):
        program.stop()
        return None
    return program


def _give(
    identity: object, program: Program, folder: Path, limit: float, judge: Judge
) -> Estimate | str:
    """Only a program that answers its task is kept."""
    try:
        answer = judge(program.serve(folder, limit))
    except BaseException:
        program.stop()
        raise
    if isinstance(answer, Estimate):
        _keep(identity, program)
    else:
        program.stop()
    return answer


def _keep(identity: object, program: Program) -> None:
    with _lock:
        # Another thread may have started one of its own.
        leaving = [_idle.pop(identity)] if identity in _idle else []
        _idle[identity] = program, dict(os.environ)
        if len(_idle) > _MOST_IDLE:
            leaving.append(_idle.pop(next(iter(_idle))))
    for other, _ in leaving:
        other.stop()
