"""The environment of a Python script with inline dependencies (PEP 723), which uv keeps."""

import os
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

from pollbench.core.errors import InputError, MissingData

_LINES_OF_ERROR = 6


@dataclass(frozen=True)
class ScriptEnvironment:
    """That of one `script`. `fetched_by` is the command that makes it."""

    script: Path
    fetched_by: str

    def command(self) -> list[str]:
        """What runs the script with no network. Raises `MissingData` until it has been made."""
        # Left to itself, `uv run` would make one from whatever its cache happens to hold.
        if not self._is_made():
            raise MissingData(f"{self.script.name} has no environment yet: run `{self.fetched_by}`")
        return [*self._uv(), "run", "--quiet", "--offline", "--script", str(self.script)]

    def make(self) -> bool:
        """Download and install the dependencies, unless that is done. Say whether it was needed."""
        if self._is_made():
            return False
        finished = self._sync()
        if finished.returncode:
            said = " ".join(" ".join(finished.stderr.splitlines()[-_LINES_OF_ERROR:]).split())
            raise InputError(f"Could not make the environment of {self.script.name}. uv: {said}")
        return True

    def _is_made(self) -> bool:
        return self._sync("--offline", "--check").returncode == 0

    def _sync(self, *options: str) -> subprocess.CompletedProcess[str]:
        return subprocess.run(
            [*self._uv(), "sync", *options, "--script", self.script],
            cwd=self.script.parent,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
        )

    def _uv(self) -> list[str]:
        if not (program := shutil.which("uv")):
            advice = f"run `pip install uv`, and then `{self.fetched_by}`"
            raise MissingData(f"{self.script.name} needs the program uv: {advice}")
        # uv runs in other folders than ours, where a relative path would name another cache.
        cache = os.environ.get("UV_CACHE_DIR")
        options = ["--cache-dir", str(Path(cache).absolute())] if cache else []
        return [str(Path(program).absolute()), *options]
