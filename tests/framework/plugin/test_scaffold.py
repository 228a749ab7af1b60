"""`pollbench new` writes a package that installs, passes its tests and enters a run."""

import os
import re
import shlex
import shutil
import site
import subprocess
import sys
import tomllib
import venv
from pathlib import Path

import pandas as pd
import pytest

import pollbench as pb
from pollbench.plugin.registry import KINDS, Registry
from support import cli

UV = os.environ.get("UV") or shutil.which("uv")


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    # Loading a plugin's file adds its folder, after which its name is taken.
    monkeypatch.setattr(sys, "path", list(sys.path))


def call(*words):
    done = subprocess.run(words, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def briefly(folder):
    """The folder, with its tests cut to a few examples for each law."""
    (tests,) = Path(folder).glob("test_*.py")
    tests.write_text(tests.read_text("utf-8").replace("())", "(), examples=5)"), "utf-8")
    return folder


def install(python, folder):
    command = [UV, "pip", "install", "--python", python, folder]
    # Building pollbench has usually left the build backend in uv's cache.
    if subprocess.run([*command, "--offline"], capture_output=True).returncode:
        call(*command)


@pytest.mark.skipif(not UV, reason="needs uv")
@pytest.mark.slow
def test_a_new_estimator_installs_passes_its_checks_and_enters_a_run(tmp_path, no_downloads):
    assert cli("new", "my-idea").exit_code == 0
    venv.create("fresh", symlinks=True)
    python = tmp_path / "fresh/bin/python"
    (packages,) = tmp_path.glob("fresh/lib/*/site-packages")
    install(python, "./my-idea")
    # With pollbench absent, nothing was fetched in its name.
    assert [p.name for p in packages.glob("*.dist-info")] == ["pollbench_my_idea-0.1.0.dist-info"]

    (packages / "outer.pth").write_text(
        f"import site; site.addsitedir({site.getsitepackages()[0]!r})"
    )
    command = (python, "-c", "from pollbench.cli import app; app()")
    assert " passed" in call(python, "-m", "pytest", "--numprocesses=0", briefly("my-idea"))
    call(*command, "check", "my-idea", "--examples=5")
    call(*command, "run", "urn-fair", "-emy-idea", "--replicates=1", "--in-process", "--out=out")
    assert pd.read_csv("out/leaderboard.csv").set_index("estimator")["rank"]["my-idea"] >= 1


@pytest.mark.parametrize("kind", ["source", "benchmark"])
@pytest.mark.slow
def test_the_other_kinds_pass_their_tests_and_their_readmes_run(kind, no_downloads):
    name = f"my-{kind}"
    assert cli("new", name, "--kind", kind).exit_code == 0
    assert pytest.main(["--numprocesses=0", "--import-mode=importlib", briefly(name)]) == 0
    readme = Path(name, "README.md").read_text("utf-8").splitlines()
    (line,) = (line for line in readme if line.startswith("pollbench run"))
    options = ["--replicates=2", "--no-twins", "--in-process", "--out=out"]
    result = cli(*shlex.split(line)[1:], "--plugin", f"{name}/pollbench_my_{kind}.py", *options)
    assert result.exit_code == 0, result.output
    board = pd.read_csv("out/leaderboard.csv")
    assert name in set(board[board["rank"].notna()][kind])


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("name", ["a-2_b", "class", "true", "estimate", "cells", "numpy"])
def test_awkward_names_give_working_plugins_that_shadow_nothing(name, kind):
    folder = pb.new(name, kind=KINDS[kind])
    project = tomllib.loads((folder / "pyproject.toml").read_text("utf-8"))["project"]
    module = project["entry-points"]["pollbench"][name]
    assert project["name"].startswith("pollbench-")
    assert {p.stem for p in folder.glob("*.py")} == {module, f"test_{module}"}
    plugin = Registry(folder / f"{module}.py").get(kind, name)
    code = (folder / f"{module}.py").read_text("utf-8")
    assert not re.search(rf"import .*\b{type(plugin).__name__}\b", code)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        *(([n], "cannot name") for n in ["", "a b", "../a", "2a", "A", "a-", "é", "a\n", "a" * 41]),
        (["all"], "is reserved"),
        (["urn", "--kind", "source"], "is reserved"),
        (["raking"], "An installed estimator"),
        (["urn-mar"], "An installed benchmark"),
        (["pollbench-urns"], "An installed entry point"),
        (["plugins"], "would shadow the installed pollbench_plugins"),
        (["mine", "--kind", "sorce"], "Did you mean 'source'?"),
    ],
)
def test_a_bad_request_writes_nothing(arguments, cause, tmp_path):
    result = cli("new", *arguments)
    assert result.exit_code == 2
    assert cause in result.stderr
    assert not list(tmp_path.iterdir())


def test_nothing_is_overwritten():
    readme = pb.new("mine") / "README.md"
    readme.write_text("edited")
    Path("file").touch()
    Path("link").symlink_to("nowhere")
    for name in ("mine", "file", "link"):
        with pytest.raises(pb.InputError, match="exists already"):
            pb.new(name)
    assert readme.read_text() == "edited"
    with pytest.raises(pb.InputError, match="Cannot write"):
        pb.new("mine", parent="absent")
