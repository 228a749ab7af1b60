"""The API reference lists each exported name and no other, with true signatures."""

import inspect
import re
from importlib import import_module
from pathlib import Path

import pytest

PAGE = (Path(__file__).parents[1] / "docs/api.md").read_text("utf-8")
ROWS = {
    section.partition("\n")[0]: [
        found
        for cell in re.findall(r"^\| (`.*?) \|", section, re.MULTILINE)
        for found in re.findall(r"`(\w+)(\(.*?\))?`", cell)
    ]
    for section in PAGE.split("\n## ")[1:]
}
MODULES = pytest.mark.parametrize("module", ["pollbench", "pollbench.testing"])


@MODULES
def test_it_lists_every_export_once_and_nothing_else(module):
    assert sorted(name for name, _ in ROWS[module]) == sorted(import_module(module).__all__)


@MODULES
def test_its_signatures_are_the_codes(module):
    for name, shown in ROWS[module]:
        if shown:
            parameters = inspect.signature(getattr(import_module(module), name)).parameters
            bare = [p.replace(annotation=p.empty) for p in parameters.values()]
            pattern = re.escape(shown).replace(re.escape("..."), ".+")
            assert re.fullmatch(pattern, str(inspect.Signature(bare))), name
