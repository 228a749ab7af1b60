"""Running a peer in a process of its own. It reads CSV files from a folder and prints JSON."""

import json
import shutil
import subprocess
from pathlib import Path
from typing import Any

import pandas as pd

from pollbench import Table

HERE = Path(__file__).parent
# svy never shares our environment, so that its pins cannot move our versions.
_SVY = ("uv", "run", "--quiet", "--isolated", "--no-project", "--with", "svy", "python")


def write(table: Table, path: Path) -> None:
    """Levels go as their codes, which spares the peers any work on text."""
    pd.DataFrame({name: table[name] for name in table.variables}).to_csv(path, index=False)


def ask(peer: str, folder: Path, budget: float) -> dict[str, Any] | None:
    """The peer's `name` with its version, `seconds` and answer, or None if it is not installed."""
    if peer == "svy":
        probe, command = [*_SVY, "-c", ""], [*_SVY, str(HERE / "peer_svy.py")]
    else:
        probe = ["Rscript", "-e", f'find.package(c("jsonlite", "{peer}"))']
        command = ["Rscript", str(HERE / "peers.R"), peer]
    if not shutil.which(probe[0]) or subprocess.run(probe, capture_output=True).returncode:
        return None
    done = subprocess.run([*command, str(folder), str(budget)], capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(f"{peer} failed:\n{done.stderr}")
    return dict(json.loads(done.stdout.splitlines()[-1]))
