"""Kills a program with all its processes, and removes its temporary files.

python keeper.py PID FOLDER

Each line of its input names the folder of the program's latest task, which is beside FOLDER.
It acts on an empty line. If the input ends first, pollbench was killed, so it removes that
task's files too.

It is run as a script, and imports nothing of pollbench's so that it starts at once.
"""

import os
import shutil
import signal
import sys
from pathlib import Path


def keep(program: int, folder: Path) -> None:
    # A worker is killed with all its descendants, so this must not be one.
    if sys.platform != "win32" and os.fork():
        return
    task = ""
    for line in sys.stdin:
        task = line.strip()
        if not task:
            break
    try:
        if sys.platform == "win32":
            os.system(f"taskkill /F /T /PID {program}")
        else:
            os.killpg(program, signal.SIGKILL)
    finally:
        shutil.rmtree(folder, ignore_errors=True)
        if task:
            shutil.rmtree(folder.with_name(task), ignore_errors=True)


if __name__ == "__main__":
    keep(int(sys.argv[1]), Path(sys.argv[2]))
