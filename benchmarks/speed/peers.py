"""Running a peer in a process of its own. It reads CSV files from a folder and prints JSON."""

import json
import shutil
import subprocess
from collections.abc import Generator
from pathlib import Path
from typing import Any

import pandas as pd
from figures import Figure, at_least, duration, missing

from pollbench import Table

HERE = Path(__file__).parent
# Each has an environment of its own, so that its pins cannot move our versions.
_PYTHON = {"svy": "svy", "pymc": "pymc,nutpie"}
_R = {"calibrate": "survey", "svyby": "survey", "MCMCprobit": "MCMCpack", "glmmTMB": "glmmTMB"}


def write(table: Table, path: Path) -> None:
    """Levels go as their codes, which spares the peers any work on text."""
    pd.DataFrame({name: table[name] for name in table.variables}).to_csv(path, index=False)


def beside(
    peer: str, seconds: float, target: float | None, folder: Path, budget: float
) -> Generator[Figure, None, dict[str, Any] | None]:
    """Yield the peer's time and its ratio to our `seconds`, and return what the peer said."""
    if theirs := _ask(peer, folder, budget):
        yield duration(theirs["name"], theirs["seconds"])
        yield at_least(f"speed against {peer}", theirs["seconds"] / seconds, target)
    else:
        yield missing(peer)
    return theirs


def has_r_package(package: str) -> bool:
    return _succeeds("Rscript", "-e", f'library(jsonlite); find.package("{package}")')


def _succeeds(program: str, *arguments: str) -> bool:
    if not shutil.which(program):
        return False
    return subprocess.run([program, *arguments], capture_output=True).returncode == 0


def _ask(peer: str, folder: Path, budget: float) -> dict[str, Any] | None:
    """The peer's `name` with its version, `seconds` and answer, or None if it is not installed."""
    if peer in _PYTHON:
        python = ["uv", "run", "-q", "--isolated", "--no-project", "-w", _PYTHON[peer], "python"]
        installed = _succeeds(*python, "-c", "")
        command = [*python, str(HERE / f"peer_{peer}.py")]
    else:
        installed = has_r_package(_R[peer])
        command = ["Rscript", str(HERE / "peers.R"), _R[peer], peer]
    if not installed:
        return None
    done = subprocess.run([*command, str(folder), str(budget)], capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(f"{peer} failed:\n{done.stderr}")
    return dict(json.loads(done.stdout.splitlines()[-1]))
