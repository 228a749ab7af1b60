"""The examples in the README and the manual run, and their figures are the product's.

A page's blocks run in order, in a folder that holds a copy of `examples/` and no downloaded data.

| Block | What happens to it |
|---|---|
| `python` | It runs. If its first line is `# NAME.py`, later blocks find it under that name |
| `sh` | Each line is a `pollbench` command, which runs and must exit 0 |
| `console` | Nothing runs, but each `pollbench` command must parse. `$ ` may start a line |
"""

import re
import runpy
import shlex
import shutil
from pathlib import Path

import pytest
import typer

from pollbench.cli import app
from pollbench_benchmarks.elections.us_2020_abc import Us2020Abc
from pollbench_plugins.sources import Acs, VoteCast
from support import cli

ROOT = Path(__file__).parents[1]
README = ROOT / "README.md"
PAGES = sorted((ROOT / "docs").glob("*.md"))
# The starter suite has tests of its own, and these tests are the other command.
SET_UP = "pip install uv && uv run pollbench run\nuv run pytest\n"


def fenced(page):
    return re.findall(r"^```(\w*)\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE)


def blocks(page, *languages):
    return [block for language, block in fenced(page) if language in languages]


def pages_with(*languages):
    pages = [page for page in [README, *PAGES] if blocks(page, *languages)]
    return pytest.mark.parametrize("page", pages, ids=lambda page: page.name)


def lines(block):
    joined = block.replace("\\\n", "").splitlines()
    return [line.removeprefix("$ ").removeprefix("uv run ") for line in joined]


def shell(block):
    """Run each command, and give the output of the last."""
    for program, *arguments in filter(None, (shlex.split(line, True) for line in lines(block))):
        assert program == "pollbench", f"{program} belongs in a console block"
        result = cli(*arguments)
        assert result.exit_code == 0, result.output
        if arguments[0] == "run":
            assert re.search(r"^ *1=? ", result.stdout, re.MULTILINE), "no entry has a rank"
    return result.stdout


def script(block):
    path = Path(named[1] if (named := re.match(r"# (\w+\.py)", block)) else "example.py")
    path.write_text(block, "utf-8")
    if results := runpy.run_path(str(path), run_name="__main__").get("results"):
        assert not results.failures
        assert results.leaderboard["rank"].notna().any()


def parse(line):
    """Read a command's options as the program does, up to any pipe or redirection."""
    _, name, *arguments = shlex.split(re.split(r" [|>]", line)[0], comments=True)
    if "--help" not in (name, *arguments):
        typer.main.get_command(app).commands[name].make_context(name, arguments)


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pages_with("python", "sh")
def test_the_examples_run(page, no_downloads):
    shutil.copytree(ROOT / "examples", "examples")
    for language, block in fenced(page):
        if language == "python":
            script(block)
        elif language == "sh" and page != README:
            shell(block)


@pages_with("console", "sh")
def test_the_commands_parse(page):
    for block in blocks(page, "console", "sh"):
        for line in lines(block):
            if line.startswith("pollbench "):
                parse(line)


@pytest.mark.parametrize("line", ["pollbench ran", "pollbench run --sead 1", "pollbench new"])
def test_a_stale_command_does_not_parse(line):
    with pytest.raises(Exception, match=r"ran|sead|(?i:name)"):
        parse(line)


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
        assert anchor in [
            "",
            *(re.sub(r"[^\w-]", "", h.lower().replace(" ", "-")) for h in headings),
        ]
