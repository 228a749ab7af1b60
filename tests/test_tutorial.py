"""The tutorial shows a real file, and what its commands print. `test_docs.py` runs them all."""

import re
import shlex
from pathlib import Path

import pytest

from support import cli

ROOT = Path(__file__).parents[1]
PAGE = (ROOT / "docs/plugins.md").read_text("utf-8").split("\n## ")[1]
CODE = (ROOT / "examples/tutorial/wary.py").read_text("utf-8")
LEADERBOARD, FAILURE = re.findall(r"```text\n(.*?)```", PAGE, re.DOTALL)


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch, no_downloads):
    monkeypatch.chdir(tmp_path)


def test_the_page_shows_the_finished_plugin_of_twenty_lines_at_most():
    assert f"```python\n{CODE}```" in PAGE
    assert len(CODE.splitlines()) <= 20


def test_the_leaderboard_is_what_the_command_prints():
    Path("wary.py").write_text(CODE, "utf-8")
    command = re.search(r"```sh\npollbench (run .*?)```", PAGE, re.DOTALL)[1].replace("\\\n", "")
    printed = cli(*shlex.split(command), "--in-process").stdout
    assert LEADERBOARD.replace("...\n", "") in printed


def test_the_suggested_bug_is_caught_as_shown():
    Path("wary.py").write_text(CODE.replace("task.poll.end", "task.polls[-1].end"), "utf-8")
    result = cli("check", "wary", "--plugin=wary.py", "--law", FAILURE.partition(":")[0])
    assert result.exit_code == 1
    assert FAILURE in result.stdout


def test_the_plugin_fits_the_place_of_the_packages_placeholder():
    cli("new", "wary")
    assert Path(re.search(r"^cp wary.py (.*)", PAGE, re.MULTILINE)[1]).is_file()
    assert "import Wary\n" in Path("wary/test_pollbench_wary.py").read_text("utf-8")
