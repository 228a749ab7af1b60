"""The examples in the README and the manual run, and their figures are the product's.

A page's blocks run in order, in a folder that holds a copy of `examples/` and no downloaded data.

| Block | What happens to it |
|---|---|
| `python` | It runs. If its first line is `# NAME.py`, later blocks find it under that name |
| `sh` | Each line is a `pollbench` command, which runs and must exit 0 |
| `text` | Directly after an `sh` block, it is what that block's last command prints |
| `console` | Each `pollbench` command must parse. One after `$ ` runs too, and prints the rest |

Shown output must be the whole output, word for word. Only `...` stands for a part left out.
"""

import operator
import re
import runpy
import shlex
import shutil
from pathlib import Path

import pytest
import typer
from scipy.stats import ttest_1samp

import pollbench
from pollbench import Results
from pollbench.cli import app
from pollbench_benchmarks.elections.ca_ces import CaCes
from pollbench_benchmarks.elections.us_2020_abc import Us2020Abc
from pollbench_benchmarks.elections.us_anes import UsAnes
from pollbench_plugins.sources import Acs, CaCensus, UsCensus, VoteCast
from support import cli

ROOT = Path(__file__).parents[1]
README, CHANGELOG = ROOT / "README.md", ROOT / "CHANGELOG.md"
PAGES = sorted((ROOT / "docs").glob("*.md"))
FINDINGS = ROOT / "docs" / "findings.md"
# The standings and the starter suite have tests of their own, and these tests are the last command.
SET_UP = "pip install uv && uv run pollbench leaderboard\nuv run pollbench run\nuv run pytest\n"


def fenced(page):
    """Each block's language and text. A `text` block right after an `sh` one is `output`."""
    text, found, end = page.read_text("utf-8"), [], 0
    for block in re.finditer(r"^```(\w*)\n(.*?)^```", text, re.DOTALL | re.MULTILINE):
        follows_sh = found and found[-1][0] == "sh" and text[end : block.start()].isspace()
        found.append(("output" if follows_sh and block[1] == "text" else block[1], block[2]))
        end = block.end()
    return found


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


def shows(shown, printed, same=operator.eq):
    """Whether `shown` has all the words of `printed`, with `...` for any run of them left out."""
    words, ends = printed.split(), {0}
    # `ends` holds each place in `words` at which what has been read of `shown` could end.
    for word in shown.split():
        if word == "..." and ends:
            ends = set(range(min(ends) + 1, len(words) + 1))
        else:
            ends = {i + 1 for i in ends if i < len(words) and same(word, words[i])}
    return len(words) in ends


def nearly(shown, printed):
    """The same word, or a close number: another processor's rounding moves a sampler's draws."""
    if not all(re.fullmatch(r"-?\d[\d.]*", word) for word in (shown, printed)):
        return shown == printed
    return float(printed) == pytest.approx(float(shown), abs=0.3 if "." in shown else 3)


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
@pytest.mark.slow
def test_the_examples_run(page, no_downloads):
    shutil.copytree(ROOT / "examples", "examples")
    for language, block in fenced(page):
        if language == "python":
            script(block)
        elif language == "sh" and block != SET_UP:
            printed = shell(block)
        elif language == "output":
            assert shows(block, printed), printed


@pytest.mark.parametrize(
    "block",
    [block for page in PAGES for block in blocks(page, "console") if block.startswith("$ ")],
    ids=lambda block: block.split()[3],
)
def test_a_command_prints_what_is_shown_below_it(block, monkeypatch, no_downloads):
    monkeypatch.chdir(shutil.copytree(ROOT / "examples" / "archive", "archive"))
    command, *shown = lines(block)
    arguments = shlex.split(command)[1:]
    if arguments[0] == "run":
        arguments += ["--jobs", 1, "--replicates", 1]
    result = cli(*arguments)
    assert result.exit_code == (2 if "Error:" in block else 0), result.stderr
    assert shows("\n".join(shown), result.stdout + result.stderr), result.stdout + result.stderr


@pytest.mark.parametrize("same", [operator.eq, nearly])
@pytest.mark.parametrize(
    ("shown", "printed", "expected"),
    [
        ("a 1\nb 2", "a 1\nb 2", True),
        ("a 1\n...", "a 1\nb 2", True),
        ("...\nb 2\n...\nb 2", "a 1\nb 2\nb 2\nb 2", True),
        ("a 1\nb 2", "", False),
        ("a 1\nb 2", "a 1", False),
        ("a 1\n...", "a 1", False),
        ("a 1\n...\nc 3", "a 1\nb 2", False),
        ("a 1", "a 1\nb 2", False),
        ("b 2", "a 1\nb 2", False),
        ("a 1\nc 3", "a 1\nb 2\nc 3", False),
        ("b 2\n...\na 1", "a 1\nc 3\nb 2", False),
        ("a 1", "a 9", False),
    ],
)
def test_truncated_output_fails_unless_the_omission_is_marked(shown, printed, expected, same):
    assert shows(shown, printed, same) == expected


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
@pytest.mark.slow
def test_the_reproduction_of_west_and_andridge_is_what_its_commands_print():
    printed = shell(blocks(FINDINGS, "console")[0])
    assert shows(blocks(FINDINGS, "text")[0], printed, nearly), printed
    rows = Results.load("paper").estimates
    errors = (rows["estimate"] - rows["truth"]).abs().groupby([rows["estimator"], rows["area"]])
    errors = 100 * errors.mean()
    gaps = errors["pollster"] - errors["mubp:interval=paper"]
    found = [gaps.mean(), *ttest_1samp(gaps, 0).confidence_interval()]
    assert found == pytest.approx([1.1, -1.5, 3.7], abs=0.1)


@pytest.mark.real_data(*UsAnes.files, *CaCes.files, *UsCensus.files, *CaCensus.files)
@pytest.mark.slow
def test_a_new_estimator_reaches_a_latex_table_in_six_commands():
    page = ROOT / "docs" / "experiments.md"
    script(blocks(page, "python")[0])
    commands = blocks(page, "console")[0]
    assert len(lines(commands)) <= 6
    printed = shell(commands)
    assert shows(blocks(page, "text")[0], printed), printed
    errors = pollbench.overall(league="surveys").set_index(["estimator", "covariates"])["mae"]
    assert f" & {100 * errors['raking', 'demographics']:.2f} & " in printed


@pytest.mark.parametrize("page", [README, CHANGELOG, *PAGES], ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        text = (page.parent / (target or page.name)).read_text("utf-8")
        headings = re.findall(r"^#+ (.*)", text, re.MULTILINE)
        anchors = [re.sub(r"[^\w-]", "", h.lower().replace(" ", "-")) for h in headings]
        assert anchor in ["", *anchors], f"{target}#{anchor}"


def test_the_readme_lists_every_page_once():
    table = README.read_text("utf-8").partition("## Manual")[2]
    assert sorted(re.findall(r"\(docs/(.*?)\)", table)) == [page.name for page in PAGES]


def test_the_pages_that_the_code_names_exist():
    folders = ("framework", "plugins", "benchmarks", "examples", "tests")
    files = [p for name in folders for p in (ROOT / name).rglob("*") if p.suffix in (".py", ".md")]
    named = {name for p in files for name in re.findall(r"docs/([\w-]+\.md)", p.read_text("utf-8"))}
    assert named
    assert named <= {page.name for page in PAGES}
