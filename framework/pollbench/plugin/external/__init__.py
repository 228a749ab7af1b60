"""An estimator that is a program in any language, which reads and writes CSV files."""

import csv
import shutil
import sys
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, ClassVar

from numpy.random import Generator
from pydantic import PositiveFloat

from pollbench.core.errors import InputError, NotApplicable, Unanswered
from pollbench.core.estimate import Estimate, answers_to
from pollbench.core.nation import add_up_areas
from pollbench.core.shell import quoted
from pollbench.core.task import Task
from pollbench.plugin.base import Estimator, typed
from pollbench.plugin.environment import ScriptEnvironment
from pollbench.plugin.external.reading import ANSWERS, read_answers
from pollbench.plugin.external.running import Outcome, Program, run_program
from pollbench.plugin.external.serving import serve
from pollbench.plugin.external.writing import write_task
from pollbench.plugin.registry import FILE_MODULE


class ExternalEstimator(Estimator):
    """Runs `command` on each task, which it is given as files in a private folder.

    A word of `command` that names a file beside the plugin's own stands for that file. In place of
    a command, `script` may name a Python file there with inline dependencies, whose environment
    `fetch` makes. `depends_on` names any other files there that the program reads.
    `time_limit` is in seconds, for each task.

    The program starts afresh in each task's folder, unless it `stays_running`. Then it reads each
    folder's path as a line of its input, answers there, and prints `pollbench: finished PATH`.
    """

    command: ClassVar[Sequence[str | Path]] = ()
    script: ClassVar[str | Path | None] = None
    stays_running: ClassVar[bool] = False
    depends_on: ClassVar[Sequence[str | Path]] = ()
    _home: ClassVar[Path] = Path()
    time_limit: PositiveFloat = 600

    @classmethod
    def __pydantic_init_subclass__(cls, **kwargs: Any) -> None:
        for name in ("command", "depends_on"):
            if not isinstance(getattr(cls, name), tuple | list):
                raise InputError(f"{cls.__name__}'s `{name}` must be a tuple, a word an item")
        if cls.command and cls.script:
            raise InputError(f"{cls.__name__} needs a `command` or a `script`, and not both")
        if "command" in vars(cls) or "script" in vars(cls):
            # Settled here, since a worker has neither a notebook's `__main__` nor its folder.
            file = getattr(sys.modules.get(cls.__module__), "__file__", None)
            cls._home = Path(file).resolve().parent if file else Path.cwd()

    @property
    def program_files(self) -> tuple[Path, ...]:
        """The files of `command`, `script` and `depends_on`. The estimates may change with them."""
        named = (self._beside(word) for word in self.command)
        others = [self.script, *self.depends_on] if self.script else self.depends_on
        return (*filter(None, named), *(self._home / name for name in others))

    @property
    def environment(self) -> ScriptEnvironment | None:
        """The environment of its `script`, if it has one."""
        if not self.script:
            return None
        if not (script := self._beside(self.script)):
            raise InputError(f"{self.name}'s script {self._home / self.script} is missing")
        module = sys.modules.get(type(self).__module__)
        given_as_file = module and module.__name__.startswith(FILE_MODULE)
        plugin = ["--plugin", module.__file__] if module and given_as_file else []
        return ScriptEnvironment(script, quoted("pollbench", "fetch", self.name, *plugin))

    def _beside(self, word: str | Path) -> Path | None:
        # A word may be a whole script, which is too long for a file's name.
        with suppress(OSError):
            return self._home / word if (self._home / word).is_file() else None
        return None

    def _stratified(self, task: Task, estimate: Estimate) -> Estimate:
        """A program is not told that a task is stratified, so its areas are added up here."""
        nation = task.nation or ""
        if not (task.stratified and task.sizes and self.needs_source and nation in task.areas):
            return estimate
        answers = answers_to(task, estimate)
        return replace(estimate, answers=answers | {nation: add_up_areas(task, answers)})

    def _words(self) -> list[str]:
        """The command that starts the program. Raises `NotApplicable` if it cannot be run yet."""
        if environment := self.environment:
            return environment.command()
        program, *arguments = (str(self._beside(word) or word) for word in self.command)
        if not (installed := shutil.which(program)):
            raise NotApplicable(f"the program {self.command[0]} is missing, or is not executable")
        return [str(Path(installed).absolute()), *arguments]

    def _run(self, folder: Path, task: Task) -> Estimate | str:
        """The program's estimate, or else what went wrong."""
        judge = partial(_judged, folder, task)
        if not self.stays_running:
            return judge(run_program(self._words(), folder, self.time_limit, self._home))
        # A running program must not answer for files that have since been edited.
        edits = [(file, file.stat().st_mtime_ns) for file in self.program_files if file.exists()]
        identity = self._home, *self.command, *edits
        return serve(
            identity, lambda: Program(self._words(), self._home), folder, self.time_limit, judge
        )

    def estimate(self, task: Task, rng: Generator) -> Estimate:
        if not (program := self.script or next(iter(self.command), None)):
            raise TypeError(f"{type(self).__name__} needs a `command` or a `script`")
        parameters = {name: v if isinstance(v, str | None) else typed(v) for name, v in self}
        # R's seeds are signed 32-bit integers.
        seed = int(rng.integers(2**31 - 1))
        with TemporaryDirectory(prefix="pollbench-", ignore_cleanup_errors=True) as name:
            folder = Path(name)
            write_task(folder, task, parameters, seed)
            answer = self._run(folder, task)
        if isinstance(answer, Estimate):
            return self._stratified(task, answer)
        failure = Unanswered("failed", f"{Path(program).name} {answer}")
        return Estimate(tuple(task.options), dict.fromkeys(task.areas, failure))


def _judged(folder: Path, task: Task, outcome: Outcome) -> Estimate | str:
    said = f". Its standard error ends: {outcome.tail}" if outcome.tail else ""
    if outcome.problem:
        return outcome.problem + said
    try:
        return read_answers(folder / ANSWERS, task, said)
    except FileNotFoundError:
        return f"wrote no {ANSWERS}{said}"
    except (ValueError, csv.Error) as error:
        return f"wrote a malformed {ANSWERS}: {error}{said}"
