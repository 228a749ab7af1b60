"""The speed command runs, and its peers agree with us. Nothing here asserts a time."""

import os
import runpy
import sys
from pathlib import Path
from unittest.mock import patch

import pytest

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


def test_the_command_runs_and_the_answers_agree(capsys: pytest.CaptureFixture[str]) -> None:
    assert speed("raking") == 0
    if os.environ.get("POLLBENCH_REQUIRE_DATA"):
        assert "speed against survey" in capsys.readouterr().out


def test_a_missing_peer_is_reported_and_one_that_disagrees_fails(
    tmp_path: Path, capsys: pytest.CaptureFixture[str]
) -> None:
    assert speed("mubp", PATH=str(tmp_path)) == 0
    assert "not installed" in capsys.readouterr().out
    answer = '{"name": "MCMCpack 0", "seconds": 1, "biserial": 0.1}'
    (tmp_path / "Rscript").write_text(f"#!/bin/sh\necho '{answer}'\n")
    (tmp_path / "Rscript").chmod(0o755)
    assert speed("mubp", PATH=str(tmp_path)) == 1
    assert "DISAGREE" in capsys.readouterr().out
