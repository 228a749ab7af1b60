"""The sampler is compiled once, and needs no right to write where it is installed."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import pollbench_plugins

pytestmark = pytest.mark.slow
SAMPLE = """
import numpy as np
from pollbench_plugins.selection.probit import Probit
from pollbench_plugins.selection.probit_sampler import _chain as function, sample_probit
sample_probit(Probit(np.ones((2, 1)), np.array([1.0, -1]), np.ones(2)), 10, np.random.default_rng())
"""
# The smallest compiled function stands in for the sampler, which takes seconds to compile.
PREDICT = """
import numpy as np
import pollbench_plugins.selection.probit_sampler
from pollbench_plugins.selection.probit_leap import predict as function
function(np.ones(2), np.ones((2, 1)), eta := np.empty(1))
assert eta == 2
"""


def came_from_cache(script: str, **variables: str) -> bool:
    script += "print(len(function.stats.cache_hits))"
    environment = {k: v for k, v in os.environ.items() if k != "NUMBA_CACHE_DIR"} | variables
    done = subprocess.run([sys.executable, "-c", script], env=environment, capture_output=True)
    assert done.returncode == 0, done.stderr.decode()
    return bool(int(done.stdout))


@pytest.fixture
def read_only(tmp_path: Path) -> Path:
    """A copy of the package. Files stand where folders would go, since root ignores permissions."""
    source, site = Path(pollbench_plugins.__file__).parent, tmp_path / "site"
    shutil.copytree(source, site / source.name, ignore=shutil.ignore_patterns("__pycache__"))
    (site / source.name / "__pycache__").touch()
    return site


def test_a_later_process_loads_the_sampler_from_the_cache() -> None:
    assert came_from_cache(SAMPLE) or came_from_cache(SAMPLE)


def test_a_read_only_install_uses_the_users_cache(read_only: Path, tmp_path: Path) -> None:
    places = {"PYTHONPATH": str(read_only), "HOME": str(tmp_path), "XDG_CACHE_HOME": str(tmp_path)}
    assert [came_from_cache(PREDICT, **places) for _ in range(2)] == [False, True]


def test_it_runs_with_nowhere_to_write(read_only: Path, tmp_path: Path) -> None:
    (home := tmp_path / "home").touch()
    places = {"PYTHONPATH": str(read_only), "HOME": str(home), "XDG_CACHE_HOME": str(home)}
    assert not came_from_cache(PREDICT, **places)
