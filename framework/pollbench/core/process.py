"""Settings for a process that is pollbench's own: a command or a worker, never a user's script."""

import atexit
import gc
import os


def start_quickly() -> None:
    """Save a third of a short command's time. It must come before NumPy is imported."""
    # OpenBLAS's threads spin as it loads, and estimators are held to one thread in any case.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Imports make objects that last, which the collector would search again and again, and once
    # more on the way out. So it waits for more objects than they make.
    gc.set_threshold(250_000)
    gc.callbacks.append(_collect_often)
    atexit.register(gc.freeze)


def _collect_often(*_: object) -> None:
    """After the first collection, so that a long run's garbage does not pile up."""
    gc.set_threshold(10_000)
    gc.callbacks.remove(_collect_often)
