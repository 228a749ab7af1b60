import os
import shutil
import subprocess
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings
from threadpoolctl import threadpool_limits

import pollbench
from pollbench.core.process import start_quickly
from pollbench.harness.workers.limits import usable_cores
from pollbench.plugin.registry import Registry
from pollbench_benchmarks import peers

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=40,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")
# As in a run. On small matrices, more threads only wait for each other.
threadpool_limits(1)
start_quickly()
# The tests start many processes, and each would compile every library again.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
SLOW = "slow: `pytest tests` runs them too"
FLAGS = [
    *["--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"],
    *["--disable-background-networking", "--disable-component-update"],
]


def pytest_xdist_auto_num_workers(config):
    """One for each core, but none for named files, which they would only slow down."""
    return min(usable_cores(), 8) if all(Path(arg).is_dir() for arg in config.args) else 0


def pytest_collection_modifyitems(config, items):
    if not (config.option.file_or_dir or config.option.markexpr):
        for item in items:
            if item.get_closest_marker("slow"):
                item.add_marker(pytest.mark.skip(reason=SLOW))


def pytest_terminal_summary(terminalreporter):
    if left := sum(SLOW in str(r.longrepr) for r in terminalreporter.stats.get("skipped", [])):
        terminalreporter.write_line(f"{left} tests were skipped as {SLOW}.")


def stop(reason):
    (pytest.fail if os.environ.get("POLLBENCH_REQUIRE_DATA") else pytest.skip)(reason)


def pytest_runtest_setup(item):
    for marker in item.iter_markers("real_data"):
        try:
            for file in marker.args:
                file.local()
        except pollbench.InputError as missing:
            stop(str(missing))


@pytest.fixture(scope="session")
def shared_reference():
    """The folder of figures that were worked out independently, beside the data folder."""
    data = os.environ.get("POLLBENCH_DATA")
    if not (data and (folder := Path(data).parent / "reference").is_dir()):
        stop("there is no folder `reference` beside POLLBENCH_DATA")
    return folder


@pytest.fixture(scope="session")
def r_survey():
    """Stops a test on a machine without R's survey package."""
    probe = ["Rscript", "-e", "find.package('survey')"]
    if not shutil.which("Rscript") or subprocess.run(probe, capture_output=True).returncode:
        stop("needs R and its survey package")


@pytest.fixture
def installed_peer():
    """Gives a worked example by name. Their tools are no dependency, so a test may lack them."""

    def get(name):
        peer = Registry(peers.PLUGINS).get(pollbench.Estimator, name)
        try:
            peer.tool_version()
            if peer.environment:
                peer.environment.command()
        except (OSError, subprocess.CalledProcessError, pollbench.InputError):
            stop(f"{name}'s tool is not installed")
        return peer

    return get


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        stop("chromium is not on PATH")
    try:
        from playwright.sync_api import sync_playwright
    except ImportError:
        stop("needs playwright: uv sync --group ci")

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=FLAGS)


@pytest.fixture
def pdflatex():
    """Stops a test on a machine without LaTeX."""
    if not shutil.which("pdflatex"):
        stop("needs pdflatex")


@pytest.fixture
def no_downloads(tmp_path, monkeypatch):
    """An empty data folder, as on a new machine."""
    monkeypatch.setenv("POLLBENCH_DATA", str(tmp_path / "data"))
    return tmp_path / "data"
