import os
import shutil
import subprocess
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings
from threadpoolctl import threadpool_limits

import pollbench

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
def no_downloads(tmp_path, monkeypatch):
    """An empty data folder, as on a new machine."""
    monkeypatch.setenv("POLLBENCH_DATA", str(tmp_path / "data"))
    return tmp_path / "data"
