"""The examples in the README and the manual run, and their figures are the product's."""

import re
import runpy
import shlex
from pathlib import Path

import pytest

from pollbench_benchmarks.elections.us_2020_abc import Us2020Abc
from pollbench_plugins.sources import Acs, VoteCast
from support import cli

ROOT = Path(__file__).parents[1]
README = ROOT / "README.md"
PAGES = sorted((ROOT / "docs").glob("*.md"))
# The starter suite has tests of its own, and these tests are the other command.
SET_UP = "pip install uv && uv run pollbench run\nuv run pytest\n"


def blocks(page, language):
    return re.findall(
        rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE
    )


def shell(block):
    """Run each command, and give the output of the last."""
    for line in block.replace("\\\n", "").splitlines():
        program, *arguments = shlex.split(line.removeprefix("uv run "))
        result = cli(*arguments)
        assert (program, result.exit_code) == ("pollbench", 0), result.stderr
    return result.stdout


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    "page", [p for p in [README, *PAGES] if blocks(p, "(?:python|sh)")], ids=lambda p: p.name
)
def test_the_examples_run(page, no_downloads):
    for block in blocks(page, "python"):
        script = Path(named[1] if (named := re.match(r"# (\w+\.py)", block)) else "example.py")
        script.write_text(block, "utf-8")
        if results := runpy.run_path(str(script), run_name="__main__").get("results"):
            assert not results.failures
            assert results.leaderboard["rank"].notna().any()
    for block in blocks(page, "sh") if page != README else ():
        assert re.search(r"^1=? ", shell(block), re.MULTILINE)


@pytest.mark.real_data(*Us2020Abc.files, *VoteCast.files, *Acs.files)
def test_the_readmes_leaderboard_is_what_its_commands_print():
    set_up, commands = blocks(README, "sh")
    assert set_up == SET_UP
    shown = blocks(README, "text")[0].split()
    for promised, printed in zip(shown, shell(commands).split(), strict=False):
        if re.fullmatch(r"-?[\d.]+", promised):
            # Another processor's rounding sends a sampler down another path.
            slack = 0.3 if "." in promised else 3
            assert float(printed) == pytest.approx(float(promised), abs=slack)
        else:
            assert printed == promised


@pytest.mark.parametrize("page", [README, *PAGES], ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https:)([^)#]+)#?([^)]*)\)", page.read_text("utf-8")):
        headings = re.findall(r"^#+ (.*)", (page.parent / target).read_text("utf-8"), re.MULTILINE)
        assert anchor in ["", *(h.lower().replace(" ", "-").replace(".", "") for h in headings)]
