"""A plugin that hangs, fills memory or kills its process costs only its own rows."""

import os
import time

import numpy as np
import pandas as pd
import pytest
from threadpoolctl import threadpool_info

import pollbench as pb
from pollbench.harness import dispatch, order
from pollbench.harness.crews import dismiss
from support import benchmark_of, census, entry, estimator_of, run, source_of, survey_case

# A lambda is sent whole, whereas a worker could not import a function from this file.
even = lambda task, _: pb.Estimate.from_shares([0.5, 0.5], task)  # noqa: E731


def test_a_hang_on_every_replicate_costs_the_timeout_only_a_few_times(tmp_path, monkeypatch):
    def hang(task, rng):
        with (tmp_path / "log").open("a") as log:
            log.write("x")
        time.sleep(600)

    monkeypatch.setattr(dispatch, "STRIKES", 2)
    estimators = [estimator_of("hang", hang), "unweighted"]
    results = run("urn-fair", estimators=estimators, replicates=45, jobs=1, timeout=1)
    assert (tmp_path / "log").read_text() == "xx"
    assert entry(results.leaderboard, "unweighted")["answered"] == 45
    reasons = results.estimates.query("estimator == 'hang'")["reason"]
    assert reasons.str.contains("timed out after 1 s").sum() == 90
    assert reasons.str.startswith("not tried").sum() == 86


def test_a_crash_in_one_replicate_costs_that_replicate_alone():
    options = {"replicates": 4}
    clean = run("urn-fair", estimators="unweighted", **options).estimates
    fatal = clean["unweighted"][2]

    def crash(task, rng):
        return os._exit(7) if task.poll.shares()[0] == fatal else even(task, rng)

    estimators = [estimator_of("crash", crash), "unweighted"]
    rows = run("urn-fair", estimators=estimators, jobs=1, **options).estimates
    failed = rows.query("status != 'ok'")[["estimator", "case", "reason"]].values.tolist()
    assert failed == [["crash", "2", "crashed: its process exited with status 7"]] * 2
    others = rows.query("estimator == 'unweighted'").reset_index(drop=True)
    pd.testing.assert_frame_equal(others, clean, check_exact=True)


def test_a_source_that_fills_memory_costs_only_its_own_rows():
    def hog(request):
        if len(request.variables) > 1:
            request = np.ones(80_000_000)
            time.sleep(600)
        return pb.Cells(census(), election=None)

    # A worker that earlier runs have filled would be over so small a limit already.
    dismiss()
    options = {"sources": [source_of("hog", hog), "census"], "jobs": 1, "memory": 0.5}
    estimator = estimator_of("even", even, sourced=True)
    board = run(benchmark_of(survey_case(["X"])), estimators=estimator, **options).leaderboard
    assert "more than 0.5 GB" in entry(board, "even", source="hog", covariates="all")["reason"]
    assert board["answered"].sum() == 3


def test_a_worker_that_is_killed_once_costs_nothing(tmp_path):
    def unlucky(task, rng):
        if not (tmp_path / "killed").exists():
            (tmp_path / "killed").touch()
            os.kill(os.getpid(), 9)
        return even(task, rng)

    results = run("urn-fair", estimators=estimator_of("unlucky", unlucky), replicates=2, jobs=1)
    assert (tmp_path / "killed").exists()
    assert not results.failures


def test_a_worker_has_one_thread_and_its_pipes_to_itself(monkeypatch):
    def report(task, rng):
        import scipy.linalg  # noqa: F401

        os.write(1, b"noise")
        threads = max(pool["num_threads"] for pool in threadpool_info())
        return pb.Estimate.from_shares([1, 0], task, diagnostics={"threads": threads})

    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "2")
    rows = run("urn-fair", estimators=estimator_of("r", report), replicates=1, jobs=1).estimates
    assert set(rows["diagnostics"]) == {'{"threads": 1}'}


@pytest.mark.parametrize("benchmark", ["urn-mar", benchmark_of(survey_case())])
def test_where_a_job_is_cut_changes_nothing(benchmark, monkeypatch):
    options = {"estimators": ["unweighted", "raking"], "replicates": 2, "twins": True}
    whole = run(benchmark, **options)
    monkeypatch.setattr(order, "TURN_SECONDS", -1)
    cut = run(benchmark, **options)
    pd.testing.assert_frame_equal(whole.estimates, cut.estimates, check_exact=True)
    pd.testing.assert_frame_equal(whole.twins, cut.twins, check_exact=True)
