"""Finds plugins through pluggy, each on its own, so that a broken one costs only itself."""

import hashlib
import operator
import sys
from collections.abc import Callable, Iterable, Mapping
from contextlib import redirect_stdout
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import partial
from importlib.metadata import entry_points
from numbers import Integral
from pathlib import Path
from types import ModuleType
from typing import Any, cast

import pluggy
from pydantic import ValidationError

from pollbench.core.arguments import MOST_REPLICATES, listed
from pollbench.core.errors import InputError, Unanswered, attempt, require_known, unknown
from pollbench.core.leagues import LEAGUES
from pollbench.plugin.base import Benchmark, Estimator, K, Plugin, Source, Urn, within
from pollbench.plugin.downloads import DataFile
from pollbench.plugin.spec import expand, parse

hookspec = pluggy.HookspecMarker("pollbench")
KINDS: dict[type[Plugin], str] = {Estimator: "estimator", Source: "source", Benchmark: "benchmark"}
FILE_MODULE = "_pollbench_file_"
Files = str | Path | Iterable[str | Path]


class Hooks:
    """The hooks that a plugin may implement. They only register."""

    @hookspec
    def pollbench_estimators(self) -> list[Estimator] | None:
        """Return this plugin's estimators."""

    @hookspec
    def pollbench_sources(self) -> list[Source] | None:
        """Return this plugin's sources."""

    @hookspec
    def pollbench_benchmarks(self) -> list[Benchmark] | None:
        """Return this plugin's benchmarks."""

    @hookspec
    def pollbench_standings(self) -> Path | None:
        """Return a CSV file of `election_scores`, to join the standings."""


@dataclass(frozen=True)
class PluginFile:
    """A file given by its path, with its text, from which a worker makes the same module.

    Pickles then refer to its classes and functions by name, as they do to an installed plugin's.
    """

    path: str
    text: bytes

    def load(self, afresh: bool = False) -> ModuleType:
        """The module, which can import the files beside it. It is run once, unless `afresh`."""
        digest = hashlib.sha256(self.path.encode(errors="replace") + self.text).hexdigest()
        name = f"{FILE_MODULE}{digest[:16]}"
        if afresh or name not in sys.modules:
            # Last, so that no file beside it hides an installed package.
            if (folder := str(Path(self.path).parent)) not in sys.path:
                sys.path.append(folder)
            module = sys.modules[name] = ModuleType(name)
            module.__file__ = self.path
            try:
                with redirect_stdout(sys.stderr):
                    exec(compile(self.text, self.path, "exec"), vars(module))
            except BaseException:
                del sys.modules[name]
                raise
        return sys.modules[name]


class Registry:
    """Everything installed under the `pollbench` entry-point group, and in these files.

    A command that needs no `benchmarks` starts sooner if it leaves them out.
    """

    def __init__(self, files: Files = (), *, benchmarks: bool = True) -> None:
        self._kinds = [kind for kind in KINDS if benchmarks or kind is not Benchmark]
        self._plugins: dict[type[Plugin], dict[str, Plugin]] = {kind: {} for kind in KINDS}
        self.broken: dict[str, str] = {}
        self.packages: dict[str, str] = {}
        self.standings: list[Path] = []
        # Built-ins go first, so that they keep their names.
        installed = sorted(
            (point.dist.name != "pollbench", point.dist.name, point.dist.version, point)
            for point in entry_points(group="pollbench")
            if point.dist
        )
        for _, package, version, point in installed:
            self.packages[package] = version
            if error := self._add(point.load):
                self.broken[f"{package} ({point.name})"] = error
        before = self._classes()
        self.files: list[PluginFile] = []
        for path in dict.fromkeys(Path(file).resolve() for file in listed("plugins", files, Path)):
            if not path.is_file() or path.suffix != ".py":
                raise InputError(f"The plugin {path} is not a .py file")
            text = path.read_bytes()
            file = PluginFile(str(path), text)
            self.files.append(file)
            # Any data that it reads as it loads may have changed since this process last ran it.
            if error := self._add(partial(file.load, afresh=True)):
                raise InputError(f"The plugin {path} is broken. {error}")
            self.packages[path.name] = f"sha256:{hashlib.sha256(text).hexdigest()}"
        self.file_classes = self._classes() - before

    def _classes(self) -> set[type[Plugin]]:
        return {type(plugin) for by_name in self._plugins.values() for plugin in by_name.values()}

    def _add(self, load: Callable[[], object]) -> str | None:
        with redirect_stdout(sys.stderr):
            outcome = attempt(lambda: self._register(load()))
        return outcome.reason if isinstance(outcome, Unanswered) else None

    def _register(self, module: object) -> None:
        manager = pluggy.PluginManager("pollbench")
        manager.add_hookspecs(Hooks)
        manager.register(module)
        manager.check_pending()
        plugins = {kind: dict(by_name) for kind, by_name in self._plugins.items()}
        left_out = False
        for kind, word in KINDS.items():
            hook = getattr(manager.hook, f"pollbench_{word}s")
            if kind not in self._kinds:
                left_out |= bool(hook.get_hookimpls())
                continue
            for offered in hook():
                for plugin in offered:
                    name = check(plugin, kind).name
                    if name in plugins[kind]:
                        raise InputError(f"the {word} name {name!r} is taken")
                    plugins[kind][name] = plugin
        standings = list(map(Path, manager.hook.pollbench_standings()))
        if plugins == self._plugins and not standings and not left_out:
            raise InputError("it registers nothing: is its hook marked @hookimpl?")
        self._plugins = plugins
        self.standings += standings

    def all(self, kind: type[K]) -> dict[str, K]:
        """Every plugin of one kind, by name."""
        return cast(dict[str, K], self._plugins[kind])

    def get(self, kind: type[K], spec: str) -> K:
        """One plugin, with the parameters that follow its name."""
        if kind is Benchmark and is_archive(spec):
            raise InputError(f"{spec} is an archive of your own, which only `run` takes")
        name, given = parse(spec)
        if name not in self.all(kind):
            raise self.not_found(KINDS[kind], name, self.all(kind))
        return configured(self.all(kind)[name], given, spec, self._inner)

    def not_found(self, word: str, name: str, known: Iterable[str]) -> InputError:
        """The error for an unknown name, with the broken plugins, since it may be one of theirs."""
        if word == "estimator" and "@" in name:
            return InputError(
                f"{name} is somebody else's tool in the standings, and is not built in. To run it, "
                "give its file in examples/ with --plugin, and its name without the version."
            )
        broken = "".join(f" The plugin {n} is broken: {e}" for n, e in self.broken.items())
        return InputError(f"{unknown(word, name, known)}{broken}")

    def _inner(self, wanted: type[Plugin], spec: str) -> Plugin:
        return self.get(next(kind for kind in KINDS if issubclass(wanted, kind)), spec)

    def sources(self) -> dict[str, Source]:
        """Every source and its variants, by label."""
        sources = self.all(Source)
        variants = [f"{name}:{variant}" for name, s in sources.items() for variant in s.variants]
        return {s.label: s for s in sources.values()} | self.available(Source, variants)

    def in_leagues(self, leagues: Iterable[str]) -> list[str]:
        """The names of the benchmarks that enter any of these leagues."""
        wanted = set(leagues)
        return [name for name, b in self.all(Benchmark).items() if wanted.intersection(b.leagues)]

    def available(self, kind: type[K], specs: Iterable[str]) -> dict[str, K]:
        """Plugins that another plugin asks for. Any that cannot be had is listed as broken."""
        attempts = {spec: attempt(self.get, kind, spec) for spec in specs}
        self.broken |= {spec: p.reason for spec, p in attempts.items() if isinstance(p, Unanswered)}
        return {spec: p for spec, p in attempts.items() if not isinstance(p, Unanswered)}

    def choose(self, kind: type[K], wanted: Iterable[str | K]) -> dict[str, K]:
        """Plugins by the label typed: names with parameters or sweeps, globs, `all`, or objects."""
        chosen: dict[str, K] = {}
        for item in (one for i in wanted for one in (expand(i) if isinstance(i, str) else [i])):
            if not isinstance(item, str):
                by_label = {check(item, kind).label: item}
            elif matches := self._matching(kind, item):
                by_label = matches
            else:
                by_label = {item: self.get(kind, item)}
            for label, plugin in by_label.items():
                # Arrays among the parameters cannot be compared, but their labels have been.
                if attempt(operator.eq, chosen.setdefault(label, plugin), plugin) is False:
                    raise InputError(f"Two different {KINDS[kind]}s are both called {label!r}")
        return chosen

    def _matching(self, kind: type[K], pattern: str) -> dict[str, K]:
        pattern = "*" if pattern == "all" else pattern
        if pattern in self.all(kind):
            return {}
        known = cast(dict[str, K], self.sources()) if kind is Source else self.all(kind)
        return {name: plugin for name, plugin in known.items() if fnmatchcase(name, pattern)}


def configured(
    plugin: K, changes: Mapping[str, object], spec: str = "", look_up: object = None
) -> K:
    """A copy with these parameters, checked. Errors quote the `spec` that the user typed."""
    require_known(f"parameter of {plugin.name}:", type(plugin).model_fields, *changes)
    registered = {key: getattr(plugin, key) for key in plugin.model_fields_set}
    try:
        return plugin.model_validate({**registered, **changes}, context=look_up)
    except ValidationError as error:
        first = error.errors()[0]
        where = f"{first['loc'][0]}: " if first["loc"] else ""
        message = first["msg"].removeprefix("Value error, ")
        raise InputError(f"In {spec or plugin.name!r}, {where}{message}") from None


def is_archive(spec: object) -> bool:
    """Whether a benchmark's name is the path of a user's archive."""
    return isinstance(spec, str) and spec.lower().endswith(".toml")


def check(plugin: Any, kind: type[K]) -> K:
    """The plugin, if it is an instance of this kind with a typable name and sound attributes."""
    if not isinstance(plugin, kind):
        raise InputError(f"{plugin!r} is not an instance of pollbench.{kind.__name__}")
    for part in within(plugin, Plugin):
        name = getattr(part, "name", None)
        if not isinstance(name, str) or name in ("", "all", "none") or set(name) & set(":,*?"):
            raise InputError(
                f"{type(part).__name__} needs a `name`, other than all or none and without : , * ?"
            )
        for owners, attribute, valid, wanted in _ATTRIBUTES:
            if not isinstance(part, owners):
                continue
            value = getattr(part, attribute)
            if not valid(value):
                raise InputError(f"{name}'s `{attribute}` must be {wanted}, not {value!r}")
        if isinstance(part, Estimator) and part.ignorable_at:
            word = f"parameter in {name}'s `ignorable_at`:"
            require_known(word, type(part).model_fields, *part.ignorable_at)
    return plugin


def _all(kind: type) -> Callable[[object], bool]:
    return lambda values: (
        isinstance(values, tuple | list | range | set | frozenset)
        and all(isinstance(value, kind) for value in values)
    )


def _are_settings(value: object) -> bool:
    return value is None or (isinstance(value, Mapping) and _all(str)(list(value)))


def _are_leagues(names: Any) -> bool:
    return _all(str)(names) and set(names) <= set(LEAGUES)


_YEARS = "years, such as (2016,) or range(2012, 2021)"
_ATTRIBUTES: list[tuple[type | tuple[type, ...], str, Callable[[Any], bool], str]] = [
    ((Estimator, Source), "variants", _all(str), "a tuple of settings, such as ('of=raking',)"),
    (Estimator, "ignorable_at", _are_settings, "None or parameters, such as {'phi': 0}"),
    ((Source, Benchmark), "files", _all(DataFile), "a tuple of DataFiles"),
    (Source, "country", lambda value: isinstance(value, str | None), "text or None"),
    (Source, "years", lambda value: value is None or _all(Integral)(value), _YEARS),
    (Source, "needs", _all(str), "a tuple of covariates' names"),
    (Benchmark, "country", lambda value: isinstance(value, str), "text"),
    (Benchmark, "years", _all(Integral), _YEARS),
    (Benchmark, "line_up", _all(str), "a tuple of estimators' names"),
    (Benchmark, "leagues", _are_leagues, f"a tuple of any of {', '.join(LEAGUES)}"),
    (
        Urn,
        "replicates",
        lambda value: isinstance(value, int) and 0 < value <= MOST_REPLICATES,
        f"from 1 to {MOST_REPLICATES:,}",
    ),
]
