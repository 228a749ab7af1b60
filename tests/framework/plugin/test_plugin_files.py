"""A file given with `--plugin` behaves like an installed module, in workers too."""

import pytest

import pollbench as pb
from pollbench.plugin.registry import Registry
from support import benchmark_of, entry, run, survey_case

COMPILED = """
import functools

import numba
from beside_compiled import start

from pollbench import *

print("loading")

@functools.cache
def share():
    return start() + step()

@numba.njit(cache=True)
def step():
    return 0.25

class Mine(AreaEstimator):
    name = "mine"
    uses_population = True
    def estimate_area(self, task, rng):
        return Estimate.from_shares([share(), 1 - share()], task)

@hookimpl
def pollbench_estimators():
    return [Mine()]
"""
FIXED = """
from pollbench import *

class Fixed(AreaEstimator):
    name = "fixed"
    def estimate_area(self, task, rng):
        return Estimate.from_shares([SHARE, 1 - SHARE], task)

@hookimpl
def pollbench_estimators():
    return [Fixed()]
"""
OWN_KIND = """
import pandas as pd
from pollbench import *

class Own(Cells): ...

class Halves(Source):
    name = "halves"
    def population(self, request):
        rows = [(area, sex, 1) for area in request.areas for sex in "fm"]
        return Own(pd.DataFrame(rows, columns=["area", "sex", "count"]), election=None)

@hookimpl
def pollbench_sources():
    return [Halves()]
"""


def test_a_file_may_cache_compile_and_import_the_files_beside_it(tmp_path, capfd):
    (tmp_path / "beside_compiled.py").write_text("def start():\n    return 0.5\n")
    (tmp_path / "my.plugin.py").write_text(COMPILED)
    plugins = tmp_path / "my.plugin.py"
    results = run(benchmark_of(survey_case()), estimators="mine", plugins=plugins, jobs=2)
    assert not results.failures
    assert set(results.estimates["estimate"]) == {0.75, 0.25}
    assert not capfd.readouterr().out


@pytest.mark.slow
def test_workers_run_a_file_as_it_now_stands(tmp_path):
    path = tmp_path / "fixed.py"
    for share in (0.25, 0.75):
        path.write_text(FIXED.replace("SHARE", str(share)))
        rows = run("urn-fair", estimators="fixed", plugins=path, replicates=25, jobs=2).estimates
        assert set(rows["estimate"][::2]) == {share}


def test_a_files_own_kind_of_population_reaches_the_workers(tmp_path):
    (tmp_path / "own.py").write_text(OWN_KIND)
    options = {"estimators": "raking", "sources": "halves", "plugins": tmp_path / "own.py"}
    board = run(benchmark_of(survey_case()), jobs=2, **options).leaderboard
    assert entry(board, "raking", covariates="sex")["answered"] == 3


def test_a_file_that_crashes_is_named_by_line_each_time(tmp_path):
    (tmp_path / "crash.py").write_text("\n1 / 0\n")
    for _ in range(2):
        with pytest.raises(pb.InputError, match=r"division by zero \(crash\.py:2\)"):
            Registry([tmp_path / "crash.py"])


def test_one_file_needs_no_list(tmp_path, no_downloads):
    (tmp_path / "fixed.py").write_text(FIXED)
    assert "fixed" in set(pb.list_plugins(plugins=str(tmp_path / "fixed.py"))["name"])
    assert pb.fetch("urn-fair", plugins=str(tmp_path / "fixed.py")).empty
