"""Checking a plugin against its laws: as a table, as pytest tests, or on one example."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any, TypeVar, cast

import pandas as pd

from pollbench.core.arguments import listed
from pollbench.core.errors import InputError, require_known
from pollbench.core.progress import bar
from pollbench.plugin import registry
from pollbench.plugin.base import Benchmark, Estimator, Plugin, Source, within
from pollbench.plugin.external import ExternalEstimator
from pollbench.plugin.registry import Files
from pollbench.plugin.spec import parse
from pollbench.plugin.surroundings import as_in_a_worker
from pollbench.testing import benchmark_laws, bias, coverage, estimator_laws, source_laws
from pollbench.testing.claims import CLAIMS
from pollbench.testing.estimator_under_test import EstimatorUnderTest
from pollbench.testing.law import CheckSettings, Law, Verdict, Violation

F = TypeVar("F", bound=Callable[..., object])
EXAMPLES, REPLICATES = 30, 200
SOUND = ("passed", "not applicable")
# Some examples are meant to be refused. Above this part of them, a pass says much less.
_MANY_REFUSED = 0.25


def check(
    plugin: str | Estimator | Source | Benchmark,
    *,
    plugins: Files = (),
    laws: str | Iterable[str] = (),
    examples: int = EXAMPLES,
    replicates: int = REPLICATES,
    seed: int = 0,
    progress: bool = False,
) -> pd.DataFrame:
    """Check a plugin against its laws, and give a row for each.

    - `plugin`: an estimator, a source or a benchmark, as an object or a name with parameters.
    - `plugins`: files of more plugins.
    - `laws`: the laws to check, claimed or not. By default, all that the plugin must keep.
    - `examples`: each law goes on until the plugin has answered this many.
    - `replicates`: draws of the urn, from 10 to 100,000, for the laws of coverage and removes-bias.
    - `seed`: the same one gives the same examples. `progress`: whether to show a bar.

    The columns are `law`, `ok`, `status`, how many `examples` kept it and how many were `refused`,
    the `reason` for any other status than passed, and `code` that reproduces a failure.
    """
    checker, settings = Checker(plugin, plugins), CheckSettings(examples, replicates, seed)
    names = [checker.law(name).name for name in listed("laws", laws)] or checker.names
    rows = []
    with bar("Checking", len(names), 0, progress) as advance:
        for name in names:
            verdict = checker.verdict(name, settings)
            row = {"law": name, "ok": verdict.status in SOUND} | vars(verdict)
            rows.append(row | {"code": checker.code(name, verdict)})
            advance(1)
    return pd.DataFrame(rows).drop(columns="example")


def summary(table: pd.DataFrame) -> str:
    """What a table from `check` comes to, in words that follow the plugin's name."""
    broken = int((~table["ok"]).sum())
    outcome = f"fails {broken} of" if broken else "passes all"
    words = f"{outcome} {len(table)} laws"
    passed = table.assign(tried=table["examples"] + table["refused"])[table["status"] == "passed"]
    doubtful = passed[passed["refused"] > _MANY_REFUSED * passed["tried"]]
    if doubtful.empty:
        return words
    # The laws share their examples, so a total would count each refusal many times.
    most = doubtful.nlargest(1, "refused").iloc[0]
    count = f"{most['refused']} of the {most['tried']} examples for {most['law']}"
    return f"{words}, {'and' if broken else 'but'} refused {count}"


def reproduce(
    plugin: str | Estimator | Source | Benchmark, law: str, example: Any, *, plugins: Files = ()
) -> None:
    """Try one law on one example, and raise `AssertionError` if it is broken.

    - `plugin`: an estimator, a source or a benchmark, as an object or a name with parameters.
    - `law`: the law's name. `example`: as a failure prints it; for an estimator, a `Sketch`.
    - `plugins`: files of more plugins.
    """
    checker = Checker(plugin, plugins)
    with as_in_a_worker():
        checker.law(law).test(checker.subject, example)


def laws(
    *plugins: str | Estimator | Source | Benchmark,
    expected_failures: Mapping[str, str] | None = None,
    examples: int = EXAMPLES,
    replicates: int = REPLICATES,
    seed: int = 0,
) -> Callable[[F], F]:
    """A decorator that runs a pytest test, which takes `law`, once for each law of each plugin.

    - `plugins`: estimators, sources or benchmarks, as objects or names with parameters.
    - `expected_failures`: the reason that a law is broken, by its name. Such a test fails if the
      law holds after all.
    - `examples`: each law goes on until the plugin has answered this many.
    - `replicates`: draws of the urn, from 10 to 100,000, for the laws of coverage and removes-bias.
    - `seed`: the same one gives the same examples.
    """
    import pytest

    settings, expected = CheckSettings(examples, replicates, seed), expected_failures or {}
    bound = [BoundLaw(name, c, settings) for c in map(Checker, plugins) for name in c.names]
    require_known("law", {law.name for law in bound}, *expected)
    xfail = partial(pytest.mark.xfail, raises=Violation, strict=True)
    marks = {name: xfail(reason=reason) for name, reason in expected.items()}
    cases = [pytest.param(law, id=repr(law), marks=marks.get(law.name, ())) for law in bound]
    return cast(Callable[[F], F], pytest.mark.parametrize("law", cases))


class Checker:
    """A plugin, with the laws of its kind. `names` are those that it must keep."""

    def __init__(self, given: str | Plugin, plugins: Files = ()) -> None:
        self._given = listed("plugin", [given], Plugin)[0]
        self._files = [str(Path(file).resolve()) for file in listed("plugins", plugins, Path)]
        installed = cache(lambda: registry.Registry(self._files))
        plugin = _find(given, installed()) if isinstance(given, str) else given
        self.plugin = registry.check(plugin, Plugin)
        self.subject: object
        every: list[Law[Any, Any]]
        if isinstance(plugin, Estimator):
            self.subject = EstimatorUnderTest(plugin)
            every = [*estimator_laws.LAWS, *CLAIMS, *bias.LAWS, *coverage.LAWS]
        elif isinstance(plugin, Source):
            self.subject = source_laws.SourceUnderTest(plugin, installed)
            every = [*source_laws.LAWS]
        else:
            self.subject = benchmark_laws.BenchmarkUnderTest(registry.check(plugin, Benchmark))
            every = [*benchmark_laws.LAWS]
        self._laws = {law.name: law for law in every}
        claims = listed("claims", plugin.claims) if isinstance(plugin, Estimator) else []
        claimed = [self.law(name) for name in claims]
        usual = [law for law in every if law not in CLAIMS and law.applies(self.subject)]
        self.names = [law.name for law in every if law in usual or law in claimed]

    def law(self, name: str) -> Law[Any, Any]:
        """A law by name, whether or not the plugin claims it."""
        require_known("law", self._laws, name)
        return self._laws[name]

    def verdict(self, name: str, settings: CheckSettings) -> Verdict:
        """Check one law. If the plugin has yet to be fetched, raise `InputError` instead."""
        for file in self.plugin.all_files:
            file.local()
        for part in within(self.plugin, ExternalEstimator):
            if part.environment:
                part.environment.command()
        with as_in_a_worker():
            return self.law(name).verdict(self.subject, settings)

    def code(self, name: str, verdict: Verdict) -> str:
        """A script that raises the failure again, or nothing if there is none."""
        if verdict.status != "failed":
            return ""
        sketch = "Sketch, " if isinstance(self.plugin, Estimator) else ""
        files = f", plugins={self._files!r}" if self._files else ""
        imports = {f"from pollbench.testing import {sketch}reproduce", *_imports(self._given)}
        call = f"reproduce({self._given!r}, {name!r}, example{files})"
        return "\n".join([*sorted(imports), "", f"example = {verdict.example!r}", call])


@dataclass(frozen=True, repr=False)
class BoundLaw:
    """One law of one plugin, which is what `laws` passes to a test."""

    name: str
    checker: Checker
    settings: CheckSettings

    def check(self) -> None:
        """Raise `AssertionError` if the law is broken, or if every example is refused."""
        __tracebackhide__ = True
        verdict = self.checker.verdict(self.name, self.settings)
        if verdict.status not in SOUND:
            code = self.checker.code(self.name, verdict)
            raise Violation(f"{self!r}: {verdict.reason}\n\n{code}".strip())

    def __repr__(self) -> str:
        return f"{self.checker.plugin.label}-{self.name}"


def _find(spec: str, installed: registry.Registry) -> Plugin:
    name = parse(spec)[0]
    kinds = [kind for kind in registry.KINDS if name in installed.all(kind)]
    if len(kinds) > 1:
        words = " and ".join(f"{registry.KINDS[kind]}s" for kind in kinds)
        raise InputError(f"{name!r} is among both the {words}: rename one")
    if not kinds:
        known = (other for kind in registry.KINDS for other in installed.all(kind))
        raise installed.not_found("plugin", name, known)
    return installed.get(kinds[0], spec)


def _imports(plugin: object) -> Iterator[str]:
    """The imports that a plugin's repr needs. A class that cannot be imported is left out."""
    for kind in map(type, within(plugin, Plugin)):
        if kind.__qualname__ == kind.__name__ and not kind.__module__.startswith("_"):
            yield f"from {kind.__module__} import {kind.__name__}"
