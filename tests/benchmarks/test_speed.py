"""The speed command runs, and its peers agree with us. Nothing here asserts a time."""

import os
import re
import runpy
import shutil
import subprocess
import sys
from importlib import import_module
from pathlib import Path
from unittest.mock import patch

import pytest

import pollbench
from pollbench_benchmarks.elections.us_2020_abc import Us2020Abc
from pollbench_plugins.sources import VoteCast

FOLDER = Path(__file__).parents[2] / "benchmarks" / "speed"
pytestmark = pytest.mark.real_data(*Us2020Abc.files, *VoteCast.files)


def speed(*rows: str, **variables: str) -> int:
    with (
        # Offline, svy runs only where uv has it already.
        patch.dict(os.environ, UV_OFFLINE="1", **variables),
        patch.object(sys, "path", [str(FOLDER), *sys.path]),
        patch.object(sys, "argv", ["run.py", "--tiny", *rows]),
    ):
        return int(runpy.run_path(str(FOLDER / "run.py"))["main"]())


@pytest.fixture
def survey() -> None:
    probe = ["Rscript", "-e", "library(survey); library(jsonlite)"]
    if not shutil.which("Rscript") or subprocess.run(probe, capture_output=True).returncode:
        stop = pytest.fail if os.environ.get("POLLBENCH_REQUIRE_DATA") else pytest.skip
        stop("needs R with the packages survey and jsonlite")


@pytest.mark.usefixtures("survey")
@pytest.mark.slow
def test_raking_agrees_with_rs_survey_package(capsys: pytest.CaptureFixture[str]) -> None:
    assert speed("raking") == 0
    beside_survey = capsys.readouterr().out.partition("speed against calibrate")[2]
    gaps = re.findall(r"gap in (the share|its se) +(\S+) .* agree$", beside_survey, re.MULTILINE)
    assert [what for what, gap in gaps if float(gap) <= 1e-6] == ["the share", "its se"]


@pytest.mark.usefixtures("survey")
@pytest.mark.slow
def test_a_crosstab_agrees_with_svyby(capsys: pytest.CaptureFixture[str]) -> None:
    assert speed("crosstab") == 0
    assert capsys.readouterr().out.endswith("4 of 4 answers agree.\n")


@pytest.mark.slow
def test_a_clone_without_the_release_still_times_itself(capsys: pytest.CaptureFixture[str]) -> None:
    assert speed("list", "--release", "no-such-commit") == 0
    printed = capsys.readouterr().out
    assert re.search(r"pollbench +[\d.]+ m?s\n +no-such-commit +not installed", printed)


def test_a_release_that_runs_the_current_code_is_refused(
    tmp_path: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    monkeypatch.syspath_prepend(FOLDER)
    commands = import_module("commands")
    packages = Path(pollbench.__file__).parents[1]
    release = commands.Command("old", Path(sys.executable), tmp_path, packages)
    release.seconds("-c", "")
    with pytest.raises(RuntimeError, match="old imported the current code"):
        release.seconds("-c", "import pollbench")


def test_with_no_peer_no_agreement_is_claimed(
    tmp_path: Path, capsys: pytest.CaptureFixture[str]
) -> None:
    assert speed("mubp", PATH=str(tmp_path)) == 0
    printed = capsys.readouterr().out
    assert "not installed" in printed
    assert "agree" not in printed
    assert printed.endswith("No answers were compared.\n")


def test_a_peer_that_disagrees_fails(tmp_path: Path, capsys: pytest.CaptureFixture[str]) -> None:
    answer = '{"name": "MCMCpack 0", "seconds": 1, "biserial": 0.1}'
    (tmp_path / "Rscript").write_text(f"#!/bin/sh\necho '{answer}'\n")
    (tmp_path / "Rscript").chmod(0o755)
    assert speed("mubp", PATH=str(tmp_path)) == 1
    printed = capsys.readouterr().out
    assert "DISAGREE" in printed
    assert printed.endswith("0 of 1 answers agree.\n")
