"""Kills a program with all its processes, and removes its temporary files.

python keeper.py PID FOLDER

It acts when its input gives a byte or ends, so it also clears up after a pollbench that was killed.
It is run as a script, and imports nothing of pollbench's so that it starts at once.
"""

import os
import shutil
import signal
import sys


def keep(program: int, folder: str) -> None:
    # A worker is killed with all its descendants, so this must not be one.
    if sys.platform != "win32" and os.fork():
        return
    sys.stdin.buffer.read(1)
    try:
        if sys.platform == "win32":
            os.system(f"taskkill /F /T /PID {program}")
        else:
            os.killpg(program, signal.SIGKILL)
    finally:
        shutil.rmtree(folder, ignore_errors=True)


if __name__ == "__main__":
    keep(int(sys.argv[1]), sys.argv[2])
