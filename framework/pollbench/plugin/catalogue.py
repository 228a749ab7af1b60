"""What is installed, and getting its data."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

from pollbench.core.arguments import listed
from pollbench.core.errors import Unanswered, attempt
from pollbench.core.leagues import named_leagues
from pollbench.core.progress import bar
from pollbench.lazy import pd
from pollbench.plugin.base import Benchmark, Estimator, Plugin, Source, typed, within
from pollbench.plugin.downloads import DataFile, data_folder, sha256_of
from pollbench.plugin.environment import ScriptEnvironment
from pollbench.plugin.registry import KINDS, Files, Registry


class Listing(NamedTuple):
    kind: str
    name: str
    status: str
    description: str
    parameters: str


def list_plugins(*, plugins: Files = ()) -> pd.DataFrame:
    """A row for each estimator, source and benchmark, and for each broken plugin.

    `plugins` are Python files to load as well as what is installed.
    """
    return pd.DataFrame(listings(plugins))


def listings(plugins: Files) -> list[Listing]:
    """The rows of `list_plugins`, which the command prints without importing pandas."""
    registry = Registry(plugins)
    # Plugins share files, and each is read in full to verify it.
    sound = cache(lambda file: not isinstance(attempt(file.local), Unanswered))
    rows = []
    for kind, word in KINDS.items():
        for name, plugin in registry.all(kind).items():
            ready = all(map(sound, plugin.all_files)) and _has_environments(plugin)
            status = "ready" if ready else "needs fetch"
            parameters = ", ".join(f"{key}={typed(value)}" for key, value in plugin)
            rows.append(Listing(word, name, status, plugin.summary, parameters))
    return rows + [Listing("plugin", name, "broken", e, "") for name, e in registry.broken.items()]


def _environments(plugin: Plugin) -> list[ScriptEnvironment]:
    """Those of a plugin and of any that it wraps."""
    parts = within(plugin, Estimator)
    return list(filter(None, (part.environment for part in parts)))


def _has_environments(plugin: Plugin) -> bool:
    commands = attempt(lambda: [environment.command() for environment in _environments(plugin)])
    return not isinstance(commands, Unanswered)


def fetch(
    benchmarks: str | Iterable[str] = (),
    *,
    league: str | Iterable[str] = (),
    plugins: Files = (),
    progress: bool = True,
) -> pd.DataFrame:
    """Download data, and give each file's `path`, `sha256` and whether it was `downloaded`.

    - `benchmarks`: names or globs, whose sources' files are fetched too. A source may also be
      named, or an estimator whose script needs an environment. Default: all.
    - `league`: one or more whose benchmarks to fetch.
    - `plugins`: Python files to load as well as what is installed.
    - `progress`: whether to show a progress bar.
    """
    registry = Registry(plugins)
    files: list[DataFile] = []
    names = [*listed("benchmarks", benchmarks), *registry.in_leagues(named_leagues(league))]
    estimators: list[Estimator] = []
    for name in names or ["all"]:
        if name.partition(":")[0] in registry.all(Source) and name not in registry.all(Benchmark):
            files += registry.get(Source, name).all_files
            continue
        if name.partition(":")[0] in registry.all(Estimator).keys() - registry.all(Benchmark):
            estimators.append(registry.get(Estimator, name))
            continue
        if name == "all":
            estimators += registry.all(Estimator).values()
        for benchmark in registry.choose(Benchmark, [name]).values():
            files += benchmark.files
            for source in registry.sources().values():
                if source.covers(benchmark.country, benchmark.years):
                    files += source.all_files
    files = list({file.path: file for file in files}.values())
    environments = {each.script: each for one in estimators for each in _environments(one)}
    rows = []
    with bar("Fetching", len(files) + len(environments), 0, progress) as advance:
        for file in files:
            rows.append((str(data_folder() / file.path), file.sha256, file.download()))
            advance(1)
        for script, environment in environments.items():
            rows.append((str(script), sha256_of(script), environment.make()))
            advance(1)
    return pd.DataFrame(rows, columns=["path", "sha256", "downloaded"])
