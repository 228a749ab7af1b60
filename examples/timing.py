"""Times the worked examples beside the built-ins, on two real polls.

python examples/timing.py

Each figure is the processor time of one task, with that of any program, after a first task.
"""

import os
import runpy
import time
from pathlib import Path

import numpy as np
import psutil
from threadpoolctl import threadpool_limits

import pollbench
from pollbench_plugins.estimators import Ipw, Mrp, Raking


def spent():
    """The seconds of this process, of its children that have ended, and of those that have not."""
    own = os.times()
    running = [child.cpu_times() for child in psutil.Process().children(recursive=True)]
    children = own.children_user + own.children_system + sum(t.user + t.system for t in running)
    return time.process_time() + children


def tasks_of(benchmark, **options):
    """The tasks, with their populations, that a run gives an estimator."""
    tasks = []

    class Collector(pollbench.Estimator):
        name = "collector"
        uses_population = True

        def estimate(self, task, rng):
            tasks.append(task)
            raise pollbench.NotApplicable("it only collects")

    quietly = {"twins": False, "in_process": True, "progress": False}
    pollbench.run(benchmark, estimators=Collector(), **quietly, **options)
    return tasks


def show(estimators, benchmark, **options):
    tasks, first = tasks_of(benchmark, **options), tasks_of("urn-mar", replicates=1)[0]
    for estimator in estimators:
        estimator.estimate(first, np.random.default_rng(0))
        before = spent()
        for task in tasks:
            estimator.estimate(task, np.random.default_rng(0))
        each = (spent() - before) / len(tasks)
        print(f"{benchmark:<16}{estimator.name:<14}{1000 * each:>9,.0f} ms", flush=True)


def example(path):
    return runpy.run_path(str(Path(__file__).parent / path))["pollbench_estimators"]()


if __name__ == "__main__":
    # As in a run's workers.
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
    threadpool_limits(1)
    balance, mrp = example("balance/meta_balance.py"), example("r-mrp/r_mrp.py")
    show([Raking(), Ipw(), Mrp(), *balance, *mrp], "us-2024-yougov", league="all")
    show([Mrp(), *mrp], "us-1988-cbs", league="all")
