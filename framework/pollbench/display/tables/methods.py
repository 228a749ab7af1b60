"""A line on each method and setting that a page names, from the plugins' own docstrings."""

import inspect
import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import takewhile

from pollbench.display.grid import Grid
from pollbench.display.page.parts import Fold
from pollbench.display.tables.glossary import glossary, meanings
from pollbench.plugin.base import Estimator, Plugin, Source
from pollbench.plugin.registry import Registry

_NOTATION = {
    "method:setting=value": "A method with a setting changed from its default.",
    "method:of=other": "A method applied to what another gives. So ema:of=raking would rake each "
    "poll, and then average them.",
}
_OWN_SOURCE = "A population that comes with the benchmark."
_OWN_ESTIMATOR = "An estimator that is not installed where this page was made."
_PEER = "Somebody else's tool at its defaults, in the version after the @. See docs/findings.md."


def explained(
    estimators: Iterable[str], sources: Iterable[str] = (), described: Mapping[str, str] = {}
) -> Fold:
    """The `methods` of a page, and its terms."""
    tables = [*methods(estimators, sources, described), glossary()]
    return Fold("What the methods and terms mean", tables)


def methods(
    estimators: Iterable[str], sources: Iterable[str] = (), described: Mapping[str, str] = {}
) -> Iterator[Grid]:
    """A table for each kind. `described` has the summaries of plugins that may not be installed."""
    registry = Registry()
    for kind, labels, unknown in (
        (Estimator, estimators, _OWN_ESTIMATOR),
        (Source, sources, _OWN_SOURCE),
    ):
        known: Mapping[str, Plugin] = registry.all(kind)
        lines = {}
        for name, settings in sorted(_settings(labels, known).items()):
            plugin = known.get(name)
            missing = _PEER if kind is Estimator and "@" in name else unknown
            lines[name] = described.get(name) or (plugin.summary if plugin else missing)
            for setting in sorted(settings):
                if plugin and (line := _about(plugin, setting)):
                    lines[f"{name}:{setting}"] = line
        if lines:
            yield meanings(kind.__name__, lines | _NOTATION if kind is Estimator else lines)


def _settings(labels: Iterable[str], known: Mapping[str, Plugin]) -> dict[str, set[str]]:
    """Each plugin that the labels name, at any depth, with the settings that they give it."""
    settings: dict[str, set[str]] = {}
    for label in set(labels) - {"none", ""}:
        head, *words = re.split("[:=,()]", label)
        for name in {head} | (known.keys() & words):
            fields = type(known[name]).model_fields if name in known else {}
            settings.setdefault(name, set()).update(fields.keys() & words)
    return settings


def _about(plugin: Plugin, setting: str) -> str:
    """The first sentence on a setting, in the plugin's docstring or one that it inherits."""
    for kind in takewhile(lambda kind: kind not in (Estimator, Source), type(plugin).__mro__):
        details = inspect.cleandoc(kind.__doc__ or "").partition("\n")[2]
        for line in re.split(r"(?<=\.) (?=[A-Z`])", " ".join(details.split())):
            if re.search(f"`{re.escape(setting)}[`=]", line):
                return line
    return ""
