"""Plugins given as files or objects are recomputed, except to resume an unfinished run."""

import sys
from pathlib import Path
from types import ModuleType

import pytest

import pollbench as pb
from pollbench.harness.cache.fingerprint import fingerprint
from support import run

pytestmark = pytest.mark.slow
# It reads its data as it loads, so a process that has loaded it holds the old value.
PLUGIN = """
import pathlib
import pollbench as pb

SHARE = float(pathlib.Path(__file__).with_name("share.txt").read_text())

class Mine(pb.AreaEstimator):
    name = "mine"
    def estimate_area(self, task, rng):
        return pb.Estimate.from_shares([SHARE, 1 - SHARE], task)

@pb.hookimpl
def pollbench_estimators():
    return [Mine()]
"""


@pytest.fixture
def shares(tmp_path, monkeypatch):
    """Runs on one folder with this share as the plugin's data, and gives the estimates."""
    monkeypatch.chdir(tmp_path)
    Path("mine.py").write_text(PLUGIN)

    def estimated(share, *estimators, **options):
        Path("share.txt").write_text(str(share))
        options = {"plugins": "mine.py", "replicates": 1, "out": "out", "report": False} | options
        return run("urn-fair", estimators=estimators, **options).estimates["estimate"][::2].tolist()

    return estimated


def unfinished(monkeypatch, call, *args, **options):
    def interrupt(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):  # noqa: PT012
        patch.setattr(pb.Results, "write", interrupt)
        call(*args, **options)


def test_new_data_reaches_a_file_and_its_wrapper_unless_the_run_resumes(shares, monkeypatch):
    both = "mine", "ema:of=mine"
    unfinished(monkeypatch, shares, 0.25, *both, jobs=1)
    assert shares(0.5, *both, jobs=1) == pytest.approx([0.25, 0.25])
    assert shares(0.75, *both, jobs=1) == pytest.approx([0.75, 0.75])


def test_another_command_resumes_nothing(shares, monkeypatch):
    unfinished(monkeypatch, shares, 0.25, "mine", "mean", jobs=1)
    assert shares(0.5, "mine", jobs=1) == [0.5]


def test_a_resumed_run_notices_an_edit_to_the_file(shares, monkeypatch):
    unfinished(monkeypatch, shares, 0.25, "mine", jobs=1)
    Path("mine.py").write_text(PLUGIN.replace("SHARE, 1 - SHARE", "1 - SHARE, SHARE"))
    assert shares(0.25, "mine", jobs=1) == [0.75]


def test_a_file_is_loaded_again_in_this_process(shares):
    assert [shares(share, "mine") for share in (0.25, 0.5)] == [[0.25], [0.5]]


def main(monkeypatch, share, **names):
    """An object of a class that is defined in a new `__main__`."""
    module = ModuleType("__main__")
    monkeypatch.setitem(sys.modules, "__main__", module)
    vars(module).update(names, pb=pb, SHARE=share)
    exec(PLUGIN[PLUGIN.index("class") :], vars(module))
    return module.Mine()


def test_a_notebooks_object_resumes_only_while_it_is_unchanged(shares, monkeypatch, capsys):
    mine = main(monkeypatch, 0.25)
    unfinished(monkeypatch, shares, 0, mine, jobs=1, plugins=())
    unfinished(monkeypatch, shares, 0, mine, jobs=1, plugins=(), progress=True)
    assert "100% reused" in capsys.readouterr().err
    assert shares(0, main(monkeypatch, 0.5), jobs=1, plugins=()) == [0.5]


def test_a_scripts_object_is_known_by_its_file(tmp_path, monkeypatch):
    script, seen = tmp_path / "script.py", []
    for text in ("1", "1", "2"):
        script.write_text(text)
        seen.append(fingerprint(main(monkeypatch, 0.5, __file__=str(script))))
    assert seen[0] == seen[1] != seen[2]
