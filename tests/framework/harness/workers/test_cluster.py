"""The same work on a Dask scheduler with two worker processes, all on loopback."""

import os
import re
import subprocess
import sys
from contextlib import suppress

import pandas as pd
import pytest

import pollbench as pb
from pollbench.harness.cache.code import CodeHashes
from pollbench.results.schemas import TABLES
from support import benchmark_of, census, cli, estimator_of, run, source_of, survey_case
from support_areas import urn_of

pytestmark = pytest.mark.slow
KILLED = "crashed: it killed its Dask workers"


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
    monkeypatch.setattr(CodeHashes, "of_package", lambda self, name: "edited")
    with pytest.raises(pb.InputError, match="lacks pollbench, or has another version"):
        run("urn-fair", estimators="unweighted", replicates=1, scheduler=scheduler)


ENDS_THE_SCHEDULER = """
import os, pollbench as pb

class Mine(pb.AreaEstimator):
    name = "mine"
    def estimate_area(self, task, rng):
        with open("calls", "a") as log:
            log.write("x")
        if os.path.getsize("calls") == 25:
            os.kill(int(os.environ["SCHEDULER"]), 9)
        return pb.Estimate.from_shares([0.5, 0.5], task)

@pb.hookimpl
def pollbench_estimators():
    return [Mine()]
"""
SERVES = """
import os, sys, distributed
os.environ["SCHEDULER"] = str(os.getpid())
cluster = distributed.LocalCluster(
    n_workers=1, threads_per_worker=1, processes=False, protocol="tcp", host="127.0.0.1",
    dashboard_address=None, worker_dashboard_address="127.0.0.1:0", local_directory=".",
    scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
)
print(cluster.scheduler_address, flush=True)
sys.stdin.read()
"""


def test_a_lost_scheduler_gives_one_message_and_the_run_resumes(tmp_path, monkeypatch):
    pytest.importorskip("distributed")
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mine.py").write_text(ENDS_THE_SCHEDULER)
    words = ["run", "urn-fair", "--plugin", "mine.py", "-e", "mine", "--replicates", "40"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", SERVES], **pipes) as server:
        command = [sys.executable, "-c", "from pollbench.cli import app; app()", *words]
        command += ["--scheduler", server.stdout.readline().strip()]
        lost = subprocess.run(command, capture_output=True, text=True, check=False)
    (message,) = (line for line in lost.stderr.splitlines() if not re.search(r"\d%", line))
    assert (lost.returncode, message.startswith("Error: The Dask cluster")) == (2, True)
    resumed = cli(*words, "--jobs", 1)
    assert (resumed.exit_code, "50% reused" in resumed.stderr) == (0, True)


@pytest.fixture
def kill_dask_worker(tmp_path):
    """Called in a plugin, it kills the Dask worker that it runs under, and logs that one's id."""
    tests, log = os.getpid(), tmp_path / "killed"

    def kill():
        assert tests not in (os.getpid(), os.getppid())
        with log.open("a") as file:
            print(os.getppid(), file=file)
        os.kill(os.getppid(), 9)
        os._exit(1)

    return kill


def test_an_estimator_that_kills_dask_workers_costs_only_its_own_rows(
    scheduler, kill_dask_worker, tmp_path
):
    clean = run("urn-fair", estimators="unweighted", replicates=22).estimates
    last_poll = clean["unweighted"].iloc[-2]

    def killer(task, rng):
        if task.poll.shares()[0] == last_poll:
            kill_dask_worker()
        return pb.Estimate.from_shares([0.5, 0.5], task)

    estimators = [estimator_of("killer", killer), "unweighted"]
    results = run("urn-fair", estimators=estimators, replicates=22, scheduler=scheduler)
    assert len(set((tmp_path / "killed").read_text().split())) == 2, "in company, then alone"
    assert results.estimates.query("estimator == 'killer'")["reason"].tolist() == [KILLED] * 44
    assert [KILLED in failure for failure in results.failures] == [True]
    others = results.estimates.query("estimator == 'unweighted'").reset_index(drop=True)
    pd.testing.assert_frame_equal(others, clean, check_exact=True)


def test_a_source_that_kills_dask_workers_in_an_urn_costs_only_its_own_rows(
    scheduler, kill_dask_worker, tmp_path
):
    cells, case = pb.Cells(census(), election=None), survey_case(["X"])

    def killer(request):
        """It answers for the urn's example, which has two covariate sets, and for no replicate."""
        with (tmp_path / "calls").open("a") as log:
            log.write("x")
        return cells if (tmp_path / "calls").stat().st_size <= 2 else kill_dask_worker()

    options = {"sources": [source_of("killer", killer), "census"], "replicates": 1}
    results = run(urn_of(lambda _: case), estimators="raking", scheduler=scheduler, **options)
    assert not results.info["failed_benchmarks"]
    reasons = results.estimates.groupby("source")["reason"].agg(set).to_dict()
    assert reasons == {"killer": {KILLED}, "census": {""}}
    # A fourth would be the finished pairing, run again because a dead worker had held its report.
    kills = (tmp_path / "killed").read_text().split()
    assert len(kills) == 3, "in company, alone, and with the estimator blocked"


def test_without_dask_the_error_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(pb.InputError, match=r"\.\[dask\]"):
        run("urn-fair", estimators="unweighted", scheduler="tcp://127.0.0.1:1")
