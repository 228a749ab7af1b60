"""The parameters that a run varies, as columns of its tables."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd


@dataclass(frozen=True)
class Sweep:
    """One plugin at several settings. `kind` is the column of its labels, such as `estimator`.

    `settings` has a row for each label, and a column for each parameter that differs among them.
    """

    kind: str
    name: str
    settings: pd.DataFrame

    def describe(self, label: str, parameters: Iterable[str] | None = None) -> str:
        """A setting, such as `phi=0.5`, by all its parameters or only by these."""
        names = self.settings.columns if parameters is None else parameters
        return ", ".join(f"{name}={_text(self.settings[name][label])}" for name in names)


def sweeps_in(info: Mapping[str, Any]) -> Iterator[Sweep]:
    """The plugins that a run was asked for more than once, by a list of values or one by one."""
    for kind in ("benchmark", "estimator", "source"):
        known = info.get(f"{kind}s", {})
        named = known if kind == "benchmark" else info.get("named", {}).get(f"{kind}s", ())
        plugins: dict[str, dict[str, dict[str, Any]]] = {}
        for label in (label for label in named if label in known):
            plugins.setdefault(label.partition(":")[0], {})[label] = dict(_flat(known[label]))
        for name, by_label in plugins.items():
            first, *others = rows = list(by_label.values())
            shared = (key for key in first if all(key in row for row in others))
            if varied := [key for key in shared if any(row[key] != first[key] for row in others)]:
                yield Sweep(kind, name, pd.DataFrame(rows, list(by_label))[varied])


def with_parameters(
    table: pd.DataFrame, info: Mapping[str, Any], taken: frozenset[str]
) -> pd.DataFrame:
    """The table with a column for each swept parameter. A name that is `taken` gains its kind."""
    values: dict[str, tuple[str, dict[Any, Any]]] = {}
    for sweep in sweeps_in(info):
        for name, column in sweep.settings.items():
            clash = name in taken or values.get(str(name), (sweep.kind,))[0] != sweep.kind
            heading = f"{sweep.kind}_{name}" if clash else str(name)
            values.setdefault(heading, (sweep.kind, {}))[1].update(column.items())
    added = {name: table[kind].map(by) for name, (kind, by) in values.items() if kind in table}
    return table.assign(**added) if added else table


def _flat(parameters: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Each parameter's value. A plugin among them is its name, and then its own, as `of.phi`."""
    for key, value in parameters.items():
        if isinstance(value, Mapping) and "name" in value:
            yield prefix + key, value["name"]
            yield from _flat({k: v for k, v in value.items() if k != "name"}, f"{prefix}{key}.")
        else:
            yield prefix + key, str(value) if isinstance(value, list | Mapping) else value


def _text(value: Any) -> str:
    if pd.isna(value):
        return "none"
    return f"{value:g}" if isinstance(value, float) else str(value)
