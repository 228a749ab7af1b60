"""The same command resumes after Ctrl-C, kill -9 or a full disk."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

from pollbench.harness.cache.store import Cache
from support import cli

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(sys.platform == "win32", reason="uses POSIX signals"),
]
PLUGIN = """
import os, pathlib, subprocess
import pollbench as pb

class Mine(pb.AreaEstimator):
    name = "mine"
    def estimate_area(self, task, rng):
        with open("calls", "a") as log:
            log.write("x")
        if os.environ.get("STALL") and os.path.getsize("calls") == 25:
            subprocess.Popen(["sleep", "600"], start_new_session=True)
            pathlib.Path("stalled").touch()
            sum(range(10**15))  # This holds the GIL.
        return pb.Estimate.from_draws(rng.dirichlet([9, 9], 20), task)

@pb.hookimpl
def pollbench_estimators():
    return [Mine()]
"""
COMMAND = ["run", "urn-fair", "--plugin", "mine.py", "-e", "mine", "--replicates", "100"]
COMMAND += ["--jobs", "1"]


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("mine.py").write_text(PLUGIN)
    # Drawing it takes longer than these runs do.
    monkeypatch.setattr("pollbench.display.page.report.run_page", lambda _: None)
    monkeypatch.setattr("pollbench.display.page.report.render", lambda _: "<!-- no report -->")


@pytest.fixture
def process(elsewhere):
    """The command, which stalls in its 25th call."""
    # A test run in the background would otherwise pass on its deafness to Ctrl-C.
    hear = "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)"
    arguments = [sys.executable, "-c", f"{hear}; from pollbench.cli import app; app()", *COMMAND]
    with Path("errors").open("w") as errors:
        started = subprocess.Popen(arguments, stderr=errors, env=os.environ | {"STALL": "1"})
    yield started
    started.kill()
    started.wait()


def until(condition):
    for _ in range(6000):
        if condition():
            return
        time.sleep(0.05)
    pytest.fail("it never happened")


def gone(process):
    try:
        return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def resumes():
    """Check that the command ends as an unbroken one does, and give the calls that it made."""
    assert not Path("results/run-1/run.json").exists()
    Path("calls").write_text("")
    assert "Results are in results/run-1" in cli(*COMMAND).stderr
    calls = len(Path("calls").read_text())
    assert cli(*COMMAND[:-2], "--in-process", "--out", "unbroken").exit_code == 0
    for path in Path("unbroken").glob("*.csv"):
        assert path.read_bytes() == Path("results/run-1", path.name).read_bytes()
    return calls


@pytest.mark.parametrize("name", ["SIGINT", "SIGKILL"])
def test_a_stopped_run_leaves_no_process_and_resumes(process, name):
    until(lambda: Path("stalled").exists() or process.poll() is not None)
    log = Path("results/run-1/.pollbench/kept.sqlite-wal")
    until(lambda: log.exists() and log.stat().st_size > 20_000)
    second = cli(*COMMAND, "--out", "results/run-1")
    assert (second.exit_code, "Another run is using" in second.stderr) == (2, True)
    family = psutil.Process(process.pid).children(recursive=True)
    assert len(family) >= 2
    process.send_signal(getattr(signal, name))
    process.wait()
    until(lambda: all(map(gone, family)))
    if name == "SIGINT":
        errors = Path("errors").read_text()
        assert (process.returncode, "Traceback" in errors) == (130, False)
        assert errors.splitlines()[-1].startswith("Interrupted. The same command resumes")
    other = cli("run", "urn-fair", "-e", "unweighted", "--replicates", 1, "--in-process")
    assert "Results are in results/run-2" in other.stderr
    assert resumes() < 100


def test_a_full_disk_ends_with_one_line_and_the_run_resumes(monkeypatch):
    def put(cache, records, put=Cache.put):
        put(cache, records)
        connection = cache._connection()
        if connection.execute("SELECT count(*) FROM kept").fetchone()[0] > 1:
            # The file can grow no more, and SQLite fails as it does on a full disk.
            connection.execute("PRAGMA max_page_count=1")

    with monkeypatch.context() as patch:
        patch.setattr(Cache, "put", put)
        stopped = cli(*COMMAND)
    assert stopped.exit_code == 2
    assert stopped.stderr.splitlines()[-1].startswith("Error: Cannot write to results/run-1")
    assert resumes() < 100


def test_a_refused_command_leaves_no_numbered_folder():
    assert cli("run", "urn-far").exit_code == 2
    assert not list(Path("results").iterdir())
