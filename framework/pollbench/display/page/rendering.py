"""A page as one HTML file, which holds its own scripts and can load nothing."""

import base64
import hashlib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cache
from importlib.metadata import version
from importlib.resources import files

import jinja2
import platformdirs

from pollbench.core.errors import InputError
from pollbench.display.charts.converter import convert
from pollbench.display.grid import MISSING, Cell, Column, Grid
from pollbench.display.page.parts import BOLD, Page
from pollbench.display.wording import sentence
from pollbench.results.storage import write_whole

SIGNATURE = '<meta name="generator" content="pollbench">'
_SHOWN_IN_GROUP = 3


def render(page: Page) -> str:
    """The whole file."""
    scripts = [_vega(), _asset("page.js")]
    hashes = (base64.b64encode(hashlib.sha256(s.encode()).digest()).decode() for s in scripts)
    allowed = " ".join(f"'sha256-{digest}'" for digest in hashes)
    # Vega styles its elements inline. It needs no `unsafe-eval`, as page.js has it interpret.
    policy = (
        f"default-src 'none'; script-src {allowed}; style-src 'unsafe-inline'; img-src data:; "
        "base-uri 'none'; form-action 'none'"
    )
    style = _asset("page.css")
    return _template().render(
        page=page, scripts=scripts, style=style, policy=policy, signature=SIGNATURE
    )


def split_groups(grid: Grid) -> Iterator[Grid]:
    """A grid for the first rows and one for each group, so that sorting never mixes them."""
    parts = [grid]
    parts += [Grid(g.title, [], [sentence(g.reason)], shown=_SHOWN_IN_GROUP) for g in grid.groups]
    starts = [0, *(group.start for group in grid.groups)]
    for part, start, end in zip(parts, starts, [*starts[1:], None], strict=True):
        yield replace(part, columns=[replace(c, cells=c.cells[start:end]) for c in grid.columns])


def stack_columns(grid: Grid) -> list[tuple[Column, list[str]]]:
    """Each column that is not empty, with each row's small print from the minor ones after it."""
    stacks: list[list[Column]] = []
    for column in grid.columns:
        if column.minor:
            stacks[-1].append(column)
        else:
            stacks.append([column])
    shown = []
    for column, *minor in stacks:
        if set(column.cells) - {MISSING, Cell("")}:
            rows = ([c.cells[row] for c in minor] for row in range(len(grid)))
            shown.append((column, ["/".join(c.text for c in row if c != MISSING) for row in rows]))
    return shown


def naming(columns: list[tuple[Column, list[str]]]) -> int:
    """How many of the first columns name a row: those before its figures, or else one."""
    return next((place for place, (c, _) in enumerate(columns) if c.numeric), 1) or 1


def _asset(name: str) -> str:
    return files("pollbench.display.page").joinpath(name).read_text("utf-8")


@cache
def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    environment.filters["kind"] = lambda part: type(part).__name__
    environment.globals.update(BOLD=BOLD, naming=naming)
    environment.globals.update(split_groups=split_groups, stack_columns=stack_columns)
    return environment.from_string(_asset("page.html"))


@cache
def _vega() -> str:
    """Vega, Vega-Lite and Vega-Embed, from the copies inside vl-convert.

    Bundling them takes longer than all the rest of a report, so the user's cache keeps the result.
    """
    folder = platformdirs.user_cache_path("pollbench-parsed")
    path = folder / f"vega-{version('vl-convert-python')}.js"
    with suppress(OSError, ValueError):
        return path.read_bytes().decode()
    (bundle,) = convert([(".js", {})])
    # A cache that cannot be written costs only time.
    with suppress(OSError, InputError):
        folder.mkdir(parents=True, exist_ok=True)
        write_whole(path, bundle)
    return bundle.decode()
