"""What each covariate adds, from covariate sets that differ by that one alone."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import pandas as pd

from pollbench.results.experiments.scopes import Scope, scopes
from pollbench.results.results import Results, opened
from pollbench.results.summary import ENTRY, Entry

_COLUMNS = ["benchmark", "level", *ENTRY, "hindsight", "variable", "figure", "gain", "lower"]
_COLUMNS += ["upper", "elections", "areas"]


def gains(results: Results | str | Path) -> pd.DataFrame:
    """A row for each entry, `variable` and figure: how much worse the entry is without it.

    - `results`: a run's `Results`, or the path of its folder.

    The `gain` is on the areas answered both with and without, and has a 95% interval.
    """
    results, rows = opened(results), []
    for scope in scopes(results):
        sets = results.info.get("covariate_sets", {}).get(scope.name, {}) if scope.level else {}
        for entry, variable, smaller in _pairs(scope, sets):
            key = scope.name, scope.level, *entry, scope.has_hindsight(entry), variable
            rows += [
                (*key, *(gap[name] for name in ("figure", "gap", *_COLUMNS[-4:])))
                for gap in scope.gaps(smaller, entry)
            ]
    return pd.DataFrame(rows, columns=_COLUMNS)


def _pairs(scope: Scope, sets: Mapping[str, Sequence[str]]) -> Iterator[tuple[Entry, str, Entry]]:
    """Each entry, a variable of its set, and the same entry without that variable."""
    names = {frozenset(variables): name for name, variables in sets.items()}
    for entry in scope.entries:
        estimator, source, covariates = entry
        for variable in sets.get(covariates, ()):
            rest = names.get(frozenset(sets[covariates]) - {variable}, "")
            # A source that exists to add a variable gives way to the one that it is made from.
            choices = [(estimator, given, rest) for given in (source, source.partition("=")[2])]
            if smaller := next((other for other in choices if other in scope.entries), None):
                yield entry, variable, smaller
