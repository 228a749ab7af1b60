"""The same work on a Dask scheduler with two worker processes, all on loopback."""

import os
import sys

import pandas as pd
import pytest

import pollbench as pb
from pollbench.harness.code import Code
from pollbench.schemas import TABLES
from support import benchmark_of, entry, estimator_of, run, survey_case


@pytest.fixture(scope="module")
def scheduler(tmp_path_factory):
    distributed = pytest.importorskip("distributed")
    import dask

    settings = {
        "distributed.scheduler.allowed-failures": 0,
        # Otherwise the cluster gives up on a killed worker that is slow to restart.
        "distributed.deploy.lost-worker-timeout": "10 minutes",
        "temporary-directory": str(tmp_path_factory.mktemp("dask")),
    }
    with (
        dask.config.set(settings),
        distributed.LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
            silence_logs=50,
        ) as cluster,
    ):
        yield cluster.scheduler_address


def killer(should_kill):
    """An estimator that kills the Dask worker it runs under, but no test process."""
    tests = os.getpid()

    def estimate(task, rng):
        if tests not in (os.getpid(), os.getppid()) and should_kill():
            os.kill(os.getppid(), 9)
            os._exit(1)
        return pb.Estimate.from_draws(rng.dirichlet([9, 9], 20), task)

    return estimator_of("killer", estimate)


def test_one_job_two_jobs_and_a_cluster_that_loses_a_worker_agree(scheduler, tmp_path):
    def once():
        try:
            (tmp_path / "killed").touch(exist_ok=False)
        except FileExistsError:
            return False
        return True

    benchmarks = [benchmark_of(survey_case(["X"])), "urn-mar"]
    options = {"estimators": ["raking", killer(once)], "replicates": 4, "twins": True}
    one, two = (run(benchmarks, jobs=jobs, **options) for jobs in (1, 2))
    assert not (tmp_path / "killed").exists()
    spread = run(benchmarks, scheduler=scheduler, **options)
    assert (tmp_path / "killed").exists()
    assert not one.failures
    for name in TABLES:
        for other in (two, spread):
            pd.testing.assert_frame_equal(
                getattr(one, name), getattr(other, name), check_exact=True
            )


def test_a_plugin_that_kills_dask_workers_costs_only_its_own_rows(scheduler):
    estimators = [killer(lambda: True), "unweighted"]
    board = run("urn-fair", estimators=estimators, replicates=1, scheduler=scheduler).leaderboard
    assert entry(board, "unweighted")["answered"] == 1
    assert "killed its Dask workers" in entry(board, "killer")["reason"]


def test_a_cluster_with_other_code_is_refused(scheduler, monkeypatch):
    monkeypatch.setattr(Code, "installed", lambda self, name: "edited")
    with pytest.raises(pb.InputError, match="lacks pollbench, or has another version"):
        run("urn-fair", estimators="unweighted", replicates=1, scheduler=scheduler)


def test_without_dask_the_error_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(pb.InputError, match=r"pollbench\[dask\]"):
        run("urn-fair", estimators="unweighted", scheduler="tcp://127.0.0.1:1")
