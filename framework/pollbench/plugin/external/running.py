"""Runs a program with no shell and a time limit, and leaves none of its processes behind."""

import os
import subprocess
import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from queue import Empty, SimpleQueue
from tempfile import TemporaryFile, mkdtemp
from threading import Thread
from typing import IO, NamedTuple, cast

_KEEPER = Path(__file__).with_name("keeper.py")
_TAIL_BYTES = 600
_LONGEST_LINE = 2**16
_CHECK_SECONDS = 0.05
# In any other locale, R writes é as <U+00E9>.
_LOCALE = "en_US.UTF-8" if sys.platform == "darwin" else "C.UTF-8"
FINISHED = "pollbench: finished"


class Outcome(NamedTuple):
    """What went wrong with a task, if anything, and the end of the program's standard error."""

    problem: str
    tail: str


def run_program(command: Sequence[str], folder: Path, limit: float, home: Path) -> Outcome:
    """Run a program from start to end on the task in `folder`."""
    program = Program(command, home, folder)
    try:
        return program.wait(limit)
    finally:
        program.stop()


class Program:
    """A process that is started in one task's `folder` or, with none, is sent task after task."""

    def __init__(self, command: Sequence[str], home: Path, folder: Path | None = None) -> None:
        scratch = mkdtemp(prefix="pollbench-")
        settings = {"LC_ALL": _LOCALE, "TMPDIR": scratch, "POLLBENCH_PLUGIN_DIR": str(home)}
        pipe = subprocess.DEVNULL if folder else subprocess.PIPE
        # A file and not a pipe, which a child that outlives the program would hold open.
        self._errors = TemporaryFile(buffering=0)  # noqa: SIM115
        try:
            self._process = subprocess.Popen(
                command,
                cwd=folder or scratch,
                env=os.environ | settings,
                stdin=pipe,
                stdout=pipe,
                stderr=self._errors,
                start_new_session=True,
            )
        except OSError:
            self._errors.close()
            Path(scratch).rmdir()
            raise
        self._keeper = subprocess.Popen(
            [sys.executable, "-I", "-S", _KEEPER, str(self._process.pid), scratch],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
        self._finished: SimpleQueue[bytes] = SimpleQueue()
        if folder:
            self._entrust(folder)
        else:
            Thread(target=self._listen, daemon=True).start()

    @property
    def alive(self) -> bool:
        return self._process.poll() is None

    def wait(self, limit: float) -> Outcome:
        """Wait for the program to end."""
        try:
            status = self._process.wait(limit)
        except subprocess.TimeoutExpired:
            return self._out_of_time(limit)
        return Outcome(_ending(status) if status else "", self._tail())

    def serve(self, folder: Path, limit: float) -> Outcome:
        """Send the program a task's folder, and wait until it says that it has finished."""
        deadline = time.monotonic() + limit
        self._entrust(folder)
        # A program that has died is found out below.
        with suppress(OSError):
            os.write(cast(IO[bytes], self._process.stdin).fileno(), os.fsencode(folder) + b"\n")
        while (left := deadline - time.monotonic()) > 0:
            ended = not self.alive
            with suppress(Empty):
                line = self._finished.get(timeout=min(left, _CHECK_SECONDS))
                # A line about an earlier task would have this one's answer read half written.
                if line.endswith(os.fsencode(folder.name)):
                    return Outcome("", self._tail())
                continue
            if ended:
                ending = _ending(self._process.returncode)
                return Outcome(
                    f"{ending} before it printed {FINISHED!r} and the folder", self._tail()
                )
        return self._out_of_time(limit)

    def stop(self) -> None:
        """End the program and any process that it started, and remove their temporary files."""
        self._keeper.communicate(b"\n")
        self._process.kill()
        self._process.wait()
        if self._process.stdin:
            self._process.stdin.close()
        self._errors.close()

    def _entrust(self, folder: Path) -> None:
        """Tell the keeper of a task's folder, so that its respondents do not outlast a kill."""
        with suppress(OSError):
            os.write(cast(IO[bytes], self._keeper.stdin).fileno(), os.fsencode(folder.name) + b"\n")

    def _listen(self) -> None:
        # Libraries print too, so all else is passed over.
        with cast(IO[bytes], self._process.stdout) as output:
            while line := output.readline(_LONGEST_LINE):
                if FINISHED.encode() in line:
                    self._finished.put(line.rstrip())

    def _out_of_time(self, limit: float) -> Outcome:
        problem = f"was stopped at its time_limit of {limit:g} s"
        return Outcome(problem, self._tail())

    def _tail(self) -> str:
        """The end of its standard error, which is then emptied for the next task."""
        self._errors.seek(max(self._errors.seek(0, os.SEEK_END) - _TAIL_BYTES, 0))
        text = self._errors.read(_TAIL_BYTES).decode(errors="replace")
        self._errors.seek(0)
        self._errors.truncate()
        return " ".join(text.split())


def _ending(status: int) -> str:
    return f"exited with status {status}" if status >= 0 else f"died of signal {-status}"
