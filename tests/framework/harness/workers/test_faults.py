"""A plugin that hangs, fills memory or kills its process costs only its own rows."""

import os
import sys
import time
from types import SimpleNamespace

import numpy as np
import pandas as pd
import psutil
import pytest
from threadpoolctl import threadpool_info

import pollbench as pb
from pollbench.harness.workers import dispatch, protocol, worker
from support import benchmark_of, census, entry, estimator_of, run, source_of, survey_case

pytestmark = pytest.mark.slow
# A lambda is sent whole, whereas a worker could not import a function from this file.
even = lambda task, _: pb.Estimate.from_shares([0.5, 0.5], task)  # noqa: E731


def test_an_entry_that_keeps_hanging_is_given_up_whichever_rows_came_first(tmp_path, monkeypatch):
    log, ticks = tmp_path / "log", [0]
    log.touch()

    def hang(task, rng):
        if (tmp_path / "answered").exists():
            with log.open("a") as file:
                print(os.getpid(), file=file)
            time.sleep(600)
        (tmp_path / "answered").touch()
        return even(task, rng)

    def clock():
        """It runs only during a hang, so that no healthy call times out on a slow machine."""
        ticks[0] += any(psutil.pid_exists(int(pid)) for pid in log.read_text().split())
        return ticks[0]

    monkeypatch.setattr(worker, "time", SimpleNamespace(monotonic=clock))
    monkeypatch.setattr(dispatch, "MAX_STOPS", 2)
    estimators = [estimator_of("hang", hang), "unweighted"]
    results = run("urn-fair", estimators=estimators, replicates=45, jobs=1, timeout=1)
    assert len(log.read_text().split()) == 2
    assert entry(results.leaderboard, "unweighted")["answered"] == 45
    reason = "given up after 2 stops on this benchmark: timed out after 1 s (see --timeout)"
    assert results.estimates.query("estimator == 'hang'")["reason"].tolist() == [reason] * 90


def test_a_crash_costs_its_own_call_and_a_kill_or_a_fork_costs_nothing(tmp_path, monkeypatch):
    options = {"replicates": 4}
    clean = run("urn-fair", estimators="unweighted", **options).estimates
    fatal = clean["unweighted"][2]

    def crash(task, rng):
        return os._exit(7) if task.poll.shares()[0] == fatal else even(task, rng)

    def unlucky(task, rng):
        if not (tmp_path / "killed").exists():
            (tmp_path / "killed").touch()
            os.kill(os.getpid(), 9)
        if hasattr(os, "fork"):
            os.waitpid(os.fork() or sys.exit(), 0)
        return even(task, rng)

    def slowly(report, message, receive=protocol.JobReport.receive):
        """As on a busy machine, the worker dies before its last messages are read."""
        time.sleep(0.15 if getattr(message, "who", ())[:2] == ("estimator", "unweighted") else 0)
        receive(report, message)

    monkeypatch.setattr(protocol.JobReport, "receive", slowly)
    estimators = [estimator_of("unlucky", unlucky), "unweighted", estimator_of("crash", crash)]
    rows = run("urn-fair", estimators=estimators, jobs=1, **options).estimates
    assert (tmp_path / "killed").exists()
    failed = rows.query("status != 'ok'")[["estimator", "case", "reason"]].values.tolist()
    assert failed == [["crash", "2", "crashed: its process exited with status 7"]] * 2
    others = rows.query("estimator == 'unweighted'").reset_index(drop=True)
    pd.testing.assert_frame_equal(others, clean, check_exact=True)


def test_a_source_that_fills_memory_loses_only_that_covariate_set(monkeypatch):
    def hog(request):
        if len(request.variables) > 1:
            request = np.ones(80_000_000)
            time.sleep(600)
        return pb.Cells(census(), election=None)

    monkeypatch.setattr(dispatch, "MAX_STOPS", 1)
    options = {"sources": [source_of("hog", hog), "census"], "jobs": 1, "memory": 0.5}
    estimator = estimator_of("even", even, sourced=True)
    board = run(benchmark_of(survey_case(["X"])), estimators=estimator, **options).leaderboard
    reason = entry(board, "even", source="hog", covariates="all")["reason"]
    assert ("given up" in reason, "more than 0.5 GB" in reason) == (True, True)
    assert board["answered"].sum() == 3


def test_a_worker_starts_no_workers_of_its_own():
    def nested(task, rng):
        pb.run("urn-fair", estimators="unweighted", replicates=1, progress=False)

    rows = run("urn-fair", estimators=estimator_of("n", nested), replicates=1, jobs=1).estimates
    assert '__name__ == "__main__"' in rows["reason"][0]


def test_a_worker_has_one_thread_and_its_pipes_to_itself(monkeypatch):
    def report(task, rng):
        import scipy.linalg  # noqa: F401

        os.write(1, b"noise" * 20_000)
        assert not sys.stdin.read()
        threads = max(pool["num_threads"] for pool in threadpool_info())
        return pb.Estimate.from_shares([1, 0], task, diagnostics={"threads": threads})

    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "2")
    rows = run("urn-fair", estimators=estimator_of("r", report), replicates=1, jobs=1).estimates
    assert set(rows["diagnostics"]) == {'{"threads": 1}'}


@pytest.mark.parametrize("benchmark", ["urn-mar", benchmark_of(survey_case())])
def test_where_a_job_is_cut_changes_nothing(benchmark, monkeypatch):
    options = {"estimators": ["unweighted", "raking"], "replicates": 2, "twins": True}
    whole = run(benchmark, **options)
    monkeypatch.setattr(protocol, "TURN_SECONDS", -1)
    cut = run(benchmark, **options)
    pd.testing.assert_frame_equal(whole.estimates, cut.estimates, check_exact=True)
    pd.testing.assert_frame_equal(whole.twins, cut.twins, check_exact=True)
