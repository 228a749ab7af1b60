"""The same work on a Dask scheduler with two worker processes, all on loopback."""

import os
import sys
from contextlib import suppress

import pandas as pd
import pytest

import pollbench as pb
from pollbench.harness.code import Code
from pollbench.harness.crews import InProcess
from pollbench.schemas import TABLES
from support import benchmark_of, entry, estimator_of, run, survey_case


@pytest.fixture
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


def test_one_job_two_jobs_and_a_cluster_that_loses_a_worker_agree(scheduler, tmp_path, monkeypatch):
    tests = os.getpid()

    def killer(task, rng):
        """Kills the first Dask worker that it runs under, and no test process."""
        if tests not in (os.getpid(), os.getppid()):
            with suppress(FileExistsError):
                (tmp_path / "killed").touch(exist_ok=False)
                os.kill(os.getppid(), 9)
                os._exit(1)
        return pb.Estimate.from_draws(rng.dirichlet([9, 9], 20), task)

    benchmarks = [benchmark_of(survey_case(["X"])), "urn-mar"]
    estimators = ["raking", estimator_of("killer", killer)]
    options = {"estimators": estimators, "replicates": 4, "twins": True}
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

    # In this test, so that parallel test processes do not each start a cluster.
    monkeypatch.setattr(Code, "installed", lambda self, name: "edited")
    with pytest.raises(pb.InputError, match="lacks pollbench, or has another version"):
        run("urn-fair", estimators="unweighted", replicates=1, scheduler=scheduler)


def test_a_plugin_that_kills_dask_workers_costs_only_its_own_rows(monkeypatch):
    calls, deaths = [], []

    def estimate(task, rng):
        calls.append(task)
        if len(calls) > 20:
            deaths.append(task)
        return pb.Estimate.from_shares([0.5, 0.5], task)

    def report(crew, future):
        """None, as from a cluster, for an order whose machine was lost."""
        return deaths.clear() if deaths else future.result()

    monkeypatch.setattr(InProcess, "report", report)
    estimators = [estimator_of("killer", estimate), "unweighted"]
    results = run("urn-fair", estimators=estimators, replicates=22)
    assert entry(results.leaderboard, "unweighted")["answered"] == 22
    reasons = results.estimates.query("estimator == 'killer'")["reason"]
    assert reasons.tolist() == ["crashed: it killed its Dask workers"] * 44


def test_without_dask_the_error_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(pb.InputError, match=r"pollbench\[dask\]"):
        run("urn-fair", estimators="unweighted", scheduler="tcp://127.0.0.1:1")
