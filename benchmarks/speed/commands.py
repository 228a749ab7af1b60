"""The command line as a user runs it, from this code or from an earlier commit."""

import atexit
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from io import StringIO
from pathlib import Path
from tempfile import mkdtemp

import pandas as pd
import psutil  # type: ignore[import-untyped]
from measuring import ONE_THREAD

import pollbench

ROOT = Path(__file__).parents[2]


@dataclass(frozen=True)
class Command:
    """A `pollbench` program. It keeps its bytecode and numba's cache in `home`.

    `source` is the checkout that it was built from.
    """

    name: str
    program: Path
    home: Path
    packages: Path | None = None
    source: Path = ROOT

    def __call__(self, *arguments: object) -> str:
        variables = {name: value for name, value in os.environ.items() if name not in ONE_THREAD}
        variables |= {
            # An install has its bytecode, even where writing it is turned off.
            "PYTHONDONTWRITEBYTECODE": "",
            "PYTHONPYCACHEPREFIX": str(self.home / "bytecode"),
            "NUMBA_CACHE_DIR": str(self.home / "numba"),
        }
        if self.packages:
            variables["PYTHONPATH"] = str(self.packages)
        return _output(self.program, *arguments, variables=variables)

    def seconds(self, *arguments: object) -> float:
        """The elapsed time of one call."""
        start = time.perf_counter()
        self(*arguments)
        seconds = time.perf_counter() - start
        # Workers inherit the cache, so it has a trace of each module that any process imported.
        current = Path(pollbench.__file__).parent
        if self.packages and self.home.joinpath("bytecode", *current.parts[1:]).exists():
            raise RuntimeError(f"{self.name} imported the current code")
        return seconds

    def estimates(self, arguments: Sequence[object], estimator: str) -> pd.Series:
        """From a call of its own, so that the timed one prints what a user sees."""
        rows = pd.read_csv(StringIO(self(*arguments, "-e", estimator, "--format", "csv")))
        return rows[rows["estimator"] == estimator].set_index(["area", "option"])["estimate"]

    def seconds_and_peak(self, *arguments: object) -> tuple[float, int]:
        """Also the most memory that the command's processes held at once, sampled."""
        parent, peak = psutil.Process(), 0
        others = parent.children(recursive=True)
        with ThreadPoolExecutor(1) as pool:
            call = pool.submit(self.seconds, *arguments)
            while wait([call], timeout=0.05).not_done:
                with suppress(psutil.NoSuchProcess):
                    family = [p for p in parent.children(recursive=True) if p not in others]
                    peak = max(peak, sum(process.memory_info().rss for process in family))
        return call.result(), peak


@cache
def current() -> Command:
    return Command("pollbench", Path(sys.executable).with_name("pollbench"), _home())


@cache
def earlier(commit: str) -> Command | None:
    """A commit, installed apart but on our libraries. None without uv, git or that commit."""
    home = _home()
    archive, source, packages = home / "source.zip", home / "source", home / "packages"
    export = ["git", "-C", str(ROOT), "archive", f"--output={archive}", "--", commit]
    if not (shutil.which("git") and shutil.which("uv")):
        return None
    if subprocess.run(export, capture_output=True).returncode:
        return None
    shutil.unpack_archive(archive, source)
    options = ["--python", sys.executable, "--target", packages, "--no-deps"]
    _output("uv", "pip", "install", *options, source)
    return Command(commit, packages / "bin" / "pollbench", home, packages, source)


def _home() -> Path:
    folder = mkdtemp()
    atexit.register(shutil.rmtree, folder)
    return Path(folder)


def _output(*command: object, variables: dict[str, str] | None = None) -> str:
    words = list(map(str, command))
    done = subprocess.run(words, env=variables, capture_output=True, text=True)
    # `check` exits 1 for a law that fails, having done all its work. A crash prints no table.
    judged = words[1] == "check" and done.returncode == 1 and bool(done.stdout)
    if done.returncode and not judged:
        raise RuntimeError(f"{' '.join(words)} failed:\n{done.stderr}")
    return done.stdout
