"""The sampler's cache is never stale, and needs no right to write where it is installed."""

import errno
import os
import re
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import numba
import pytest
from numba.core.caching import IndexDataCacheFile

import pollbench_plugins

SELECTION = Path(pollbench_plugins.__file__).with_name("selection")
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


@pytest.mark.slow
def test_a_later_process_loads_the_sampler_from_the_cache() -> None:
    assert came_from_cache(SAMPLE) or came_from_cache(SAMPLE)


@pytest.mark.slow
def test_a_read_only_install_uses_the_users_cache(read_only: Path, tmp_path: Path) -> None:
    places = {"PYTHONPATH": str(read_only), "HOME": str(tmp_path), "XDG_CACHE_HOME": str(tmp_path)}
    assert [came_from_cache(PREDICT, **places) for _ in range(2)] == [False, True]


@pytest.mark.slow
def test_it_runs_with_nowhere_to_write(read_only: Path, tmp_path: Path) -> None:
    (home := tmp_path / "home").touch()
    places = {"PYTHONPATH": str(read_only), "HOME": str(home), "XDG_CACHE_HOME": str(home)}
    assert not came_from_cache(PREDICT, **places)


@pytest.fixture
def load(tmp_path, monkeypatch):
    """Loads a compiled function afresh, after setting a constant that it has from another file."""
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path / "cache"))
    shutil.copy(SELECTION / "probit_compiler.py", tmp_path)
    (tmp_path / "probit_loop.py").write_text("@compiled()\ndef loop():\n    return ANSWER")

    def with_answer(answer):
        (tmp_path / "probit.py").write_text(f"ANSWER = {answer}")
        names = {}
        for file in ("probit.py", "probit_compiler.py", "probit_loop.py"):
            names = runpy.run_path(str(tmp_path / file), names, run_name=__name__)
        return names["loop"]

    return with_answer


def test_an_edit_to_another_file_is_compiled(load):
    assert [load(1)(), load(2)(), (again := load(2))()] == [1, 2, 2]
    assert len(again.stats.cache_hits) == 1


@pytest.mark.parametrize("step", ["_load_index", "_save_index", "_save_data"])
def test_a_disk_that_fails_costs_only_time(load, monkeypatch, step):
    def fail(*args):
        raise OSError(errno.ENOSPC, "No space left on device")

    assert load(1)() == 1
    with monkeypatch.context() as patch:
        patch.setattr(IndexDataCacheFile, step, fail)
        assert load(2)() == 2
    assert load(2)() == 2


def test_compiled_code_uses_only_the_files_that_its_cache_watches():
    files = list(SELECTION.parent.rglob("*.py"))
    assert all(f.match("selection/probit*") for f in files if "@compiled" in f.read_text("utf-8"))
    source = "".join(file.read_text("utf-8") for file in SELECTION.glob("probit*.py"))
    for line in re.findall(r"^ *((?:from|import) (?:pollbench|\.).*)", source, re.MULTILINE):
        watched = line.startswith("from pollbench_plugins.selection.probit")
        assert watched or line == "from pollbench import Floats"
