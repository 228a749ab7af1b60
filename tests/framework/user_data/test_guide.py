"""The guide's Python, data and limits are the product's. `test_docs.py` runs its commands."""

import doctest
import re
import runpy
import shutil
from pathlib import Path

import pytest

from pollbench.user_data.files.limits import LIMITS

ROOT = Path(__file__).parents[3]
EXAMPLE = ROOT / "examples" / "archive"
GUIDE = [ROOT / "docs" / f"{name}.md" for name in ("own-polls", "averages", "experiments")]


def blocks(language):
    text = "".join(page.read_text("utf-8") for page in GUIDE)
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.S | re.M)


@pytest.fixture(autouse=True)
def in_the_example(tmp_path, monkeypatch, no_downloads):
    monkeypatch.chdir(shutil.copytree(EXAMPLE, tmp_path / "archive"))


def test_the_python():
    (block,) = blocks("pycon")
    example = doctest.DocTestParser().get_doctest(block, {}, "guide", None, 0)
    assert not doctest.DocTestRunner().run(example).failed


def test_the_data_are_what_the_script_writes(tmp_path):
    runpy.run_path("generate.py")["main"](tmp_path)
    written = {path.name: path.read_text() for path in tmp_path.glob("*.csv")}
    assert written == {path.name: path.read_text() for path in EXAMPLE.glob("*.csv")}


def test_the_limits_are_stated():
    page = (ROOT / "docs" / "files.md").read_text("utf-8")
    assert all(f"| {limit:,} |" in page for limit in LIMITS.values())
