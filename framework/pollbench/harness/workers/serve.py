"""A worker process: it reads job requests from standard input and writes messages back."""

import os
import pickle
import sys
from contextlib import suppress
from pathlib import Path
from threading import Event

from pollbench.core.process import start_quickly

# Set in a worker, and in no other process.
in_worker = Event()


def serve() -> None:
    """Run jobs until the input ends."""
    # The pipes move aside first, so that nothing a plugin prints or reads can touch them.
    requests, messages = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    with suppress(OSError):
        # If Linux runs out of memory, it should kill a worker and not the run.
        Path("/proc/self/oom_score_adj").write_text("1000")

    start_quickly()
    from pollbench.harness.workers.protocol import run_job

    in_worker.set()
    worker = os.getpid()

    def send(message: object) -> None:
        # A plugin's fork that returns or raises would send every later result a second time.
        if os.getpid() != worker:
            os._exit(0)
        messages.write(pickle.dumps(message))
        messages.flush()

    with suppress(EOFError, BrokenPipeError):
        while True:
            folder, environment, sys.path[:], request = pickle.load(requests)
            # A worker outlives a run, and the next may have another folder and environment.
            os.chdir(folder)
            if environment != os.environ:
                os.environ.clear()
                os.environ.update(environment)
            run_job(pickle.loads(request), send)
