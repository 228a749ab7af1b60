"""Finished work is reused, unless anything that it depends on has changed."""

import sqlite3
import sys
import threading
import tracemalloc
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest

import pollbench as pb
from pollbench.harness import code
from pollbench.harness.fingerprint import fingerprint
from pollbench.harness.jobs import Piece
from pollbench.harness.ledger import Block, Ledger
from pollbench.registry import Registry
from pollbench.schemas import TABLES
from support import benchmark_of, census, estimator_of, run, source_of, survey_case

PLUGIN = """
import pollbench as pb
from beside_reuse import SHARE

class Mine(pb.AreaEstimator):
    name = "mine"
    def estimate_area(self, task, rng):
        return pb.Estimate.from_shares([SHARE, 1 - SHARE], task)

@pb.hookimpl
def pollbench_estimators():
    return [Mine()]
"""


@pytest.fixture
def calls(tmp_path, monkeypatch):
    """Runs in a worker on one folder, and gives the calls that its estimators logged."""
    log = tmp_path / "log"
    monkeypatch.setenv("CALLS", str(log))

    def logged(benchmark, *estimators, **options):
        log.write_text("")
        logged.results = run(
            benchmark, estimators=estimators, jobs=1, out=tmp_path / "out", report=False, **options
        )
        return log.read_text().split()

    return logged


def logger(name, sourced=False, size=9):
    def estimate(task, rng):
        import os

        with Path(os.environ["CALLS"]).open("a") as log:
            print(name, file=log)
        if name in os.environ.get("BROKEN", ""):
            raise OSError("not now")
        return pb.Estimate.from_draws(rng.dirichlet([size, size], 20), task)

    return estimator_of(name, estimate, sourced)


def test_another_estimator_computes_only_its_rows_and_twins(calls):
    benchmarks, options = [benchmark_of(survey_case(["X"])), "urn-fair"], {"replicates": 3}
    assert calls(benchmarks, logger("old"), twins=True, **options) == ["old"] * 7
    both = logger("new"), logger("old")
    assert calls(benchmarks, *both, twins=True, **options) == ["new"] * 7
    unbroken = run(benchmarks, estimators=both, twins=True, **options)
    for name in TABLES:
        found = getattr(calls.results, name)
        pd.testing.assert_frame_equal(found, getattr(unbroken, name), check_exact=True)


def test_more_replicates_compute_only_the_new_ones_and_the_work_is_one_file(calls, tmp_path):
    counts = [len(calls("urn-fair", logger("a"), replicates=n)) for n in (3, 25, 2, 25)]
    assert counts == [3, 22, 0, 0]
    assert {p.name for p in (tmp_path / "out" / ".pollbench").iterdir()} <= {"kept.sqlite", "lock"}


def test_a_change_recomputes_what_it_touches(calls):
    case = survey_case(["X"])
    pair = logger("bare"), logger("sourced", True)
    everything = ["bare", "sourced", "sourced"]
    assert calls(benchmark_of(case), *pair) == everything
    assert calls(benchmark_of(survey_case(["X"])), *pair) == []
    case = replace(case, populations={"census": pb.Cells(census().assign(count=1), election=None)})
    assert calls(benchmark_of(case), *pair) == ["sourced"] * 2
    case = replace(case, truth={"X": (0.1, 0.9)})
    assert calls(benchmark_of(case), *pair) == everything
    assert calls(benchmark_of(case), *pair, seed=1) == everything
    assert calls(benchmark_of(case), logger("bare", size=5), pair[1], seed=1) == ["bare"]


def test_a_source_that_reads_other_data_is_noticed_on_an_urn(calls, monkeypatch):
    def population(request):
        import os

        first = request.variables[0]
        frame = pd.DataFrame({"area": request.areas[0], first.name: first.levels, "count": 1})
        return pb.Cells(frame.assign(count=frame.index + int(os.environ["COUNT"])), election=None)

    class Own(pb.Urn):
        name = "own"

        def draw(self, rng):
            return case

    case = replace(survey_case(["X"]), covariate_sets={"sex": ["sex"]})
    options = {"sources": source_of("mine", population), "replicates": 2}
    for count, expected in (("1", 2), ("1", 0), ("2", 2)):
        monkeypatch.setenv("COUNT", count)
        assert len(calls(Own(), logger("a", True), **options)) == expected


def test_a_failure_is_never_reused(calls, monkeypatch):
    monkeypatch.setenv("BROKEN", "flaky")
    calls("urn-fair", logger("flaky"), logger("sound"), replicates=2)
    assert calls.results.failures
    monkeypatch.delenv("BROKEN")
    assert calls("urn-fair", logger("flaky"), logger("sound"), replicates=2) == ["flaky"] * 2
    assert not calls.results.failures


@pytest.mark.parametrize("damage", ["UPDATE kept SET content = x'00'", "DROP TABLE kept", None])
def test_damaged_work_is_done_again(calls, tmp_path, damage):
    calls("urn-fair", logger("a"), replicates=2)
    path = tmp_path / "out" / ".pollbench" / "kept.sqlite"
    if damage:
        with closing(sqlite3.connect(path)) as connection, connection:
            connection.execute(damage)
    else:
        path.write_text("not a database" * 99)
    assert [len(calls("urn-fair", logger("a"), replicates=2)) for _ in range(2)] == [2, 0]


def test_an_edit_beside_a_plugin_file_reaches_the_rows(tmp_path):
    options = {"plugins": tmp_path / "mine.py", "replicates": 1, "out": tmp_path / "out"}
    # With both edited, the plugin is a new module to a worker that holds the old sibling.
    for share, edit in ((0.5, ""), (0.25, ""), (0.125, "# Edited")):
        (tmp_path / "mine.py").write_text(PLUGIN + edit)
        (tmp_path / "beside_reuse.py").write_text(f"SHARE = {share}\n")
        rows = run("urn-fair", estimators="mine", jobs=1, report=False, **options).estimates
        assert rows["estimate"][0] == share


@pytest.mark.parametrize("held", ["Path({!r})", "{!r}", "dict(table={!r})"])
def test_a_file_that_a_base_class_names_is_followed_by_keys_and_workers(tmp_path, held):
    table = tmp_path / "table.csv"
    (tmp_path / "mine.py").write_text(
        "from pathlib import Path\nfrom typing import ClassVar\nimport pollbench as pb\n"
        f"class Base(pb.AreaEstimator):\n    table: ClassVar = {held.format(str(table))}\n"
        + PLUGIN.partition("SHARE")[2].replace("pb.AreaEstimator", "Base")
    )
    mine, seen = Registry(tmp_path / "mine.py").get(pb.Estimator, "mine"), []
    for text in ("1", "1", "2"):
        table.write_text(text)
        met = code.Code()
        seen.append((fingerprint(mine, met), met.hashes))
    assert seen[0] == seen[1]
    assert all(old != new for old, new in zip(*seen[1:], strict=True))


def test_an_import_is_seen_wherever_it_is_on_its_line():
    text = b"import a; import b.x as y\nif a: from c.x import y\n  import d, e\n"
    assert code._imports(text) == set("abcde")


def test_a_fingerprint_follows_a_packages_files_and_its_libraries(tmp_path, monkeypatch):
    package = tmp_path / "reuse_package"
    package.mkdir()
    (package / "__init__.py").write_text(PLUGIN.replace("from beside_reuse import SHARE", ""))
    monkeypatch.syspath_prepend(tmp_path)
    mine = __import__("reuse_package").Mine()
    ema = type(Registry().get(pb.Estimator, "ema"))
    seen = [fingerprint(ema(of=mine)), fingerprint(ema(of=mine))]
    (package / "table.csv").write_text("1")
    seen.append(fingerprint(ema(of=mine)))
    seen.append(fingerprint(ema(of=mine, half_life=3)))
    monkeypatch.setattr(code, "_version_at", lambda name, _: "99")
    seen.append(fingerprint(ema(of=mine)))
    del sys.modules["reuse_package"]
    assert all(seen)
    assert [seen.index(own) for own in seen] == [0, 0, 2, 3, 4]


def test_a_notebooks_object_is_read_whole_or_never_reused():
    def cell(body, **names):
        space = {"__name__": "__main__", "pb": pb, **names}
        head = "class N(pb.AreaEstimator):\n name = 'n'\n def estimate_area(self, task, rng):"
        exec(f"{head} return helper()\ndef helper(): return {body}", space)
        return fingerprint(space["N"]())

    assert cell("X", X=1) == cell("X", X=1) is not None
    assert len({cell("X", X=1), cell("X", X=2), cell("-X", X=1)}) == 3
    assert cell("X", X=threading.Lock()) is None


def test_a_fingerprint_follows_an_external_estimators_script(tmp_path):
    class Script(pb.ExternalEstimator):
        name = "script"
        command = (sys.executable, "script.py")

    Script._home, seen = tmp_path, set()
    for text in ("1", "1", "2"):
        (tmp_path / "script.py").write_text(text)
        seen.add(fingerprint(Script()))
    assert len(seen) == 2


def test_pieces_take_little_memory_while_a_run_lasts():
    block = Block("work", ("urn",), range(1, 2001), {("source", "estimator"): None})
    ledger = Ledger([block], None)
    tracemalloc.start()
    for job in ledger.jobs():
        ledger.add(job, [Piece(f"{want}" * 20, False) for want in job.wants])
    held = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert held < 2000 * 100
