"""The covariate sets that a user asks a run for, in place of a benchmark's own."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

from pollbench.core.case import Case
from pollbench.core.errors import InputError, unknown

DROP_ONE = "drop-one"
# Each set's variables, or None for a set that each case has its own of.
Sets = Mapping[str, Sequence[str] | None]


def sets_for(cases: Sequence[Case], wanted: Sequence[str]) -> Sets:
    """The sets of one benchmark that these names, lists such as `age+sex`, or `drop-one` mean."""
    own = {name: names for case in cases for name, names in case.covariate_sets.items()}
    known = {variable.name for case in cases for variable in case.task.covariates}
    found: dict[str, Sequence[str] | None] = {}
    for given in wanted:
        if given in own:
            found.setdefault(given, None)
        elif given == DROP_ONE and own:
            every = (pair for case in cases for pair in case.covariate_sets.items())
            name, largest = max(every, key=lambda pair: len(pair[1]))
            found[name] = largest
            found |= {f"without-{v}": [other for other in largest if other != v] for v in largest}
        elif known >= set(names := _variables(given)):
            same = (name for name, other in found.items() if set(other or ()) == set(names))
            found.setdefault(next(same, "+".join(names)), names)
    return found


def require_meaning(wanted: Sequence[str], benchmarks: Sequence[Sequence[Case]]) -> None:
    """Refuse a name that means nothing in any of the benchmarks."""
    cases = [case for found in benchmarks for case in found]
    known = {variable.name for case in cases for variable in case.task.covariates}
    known |= {name for case in cases for name in case.covariate_sets}
    for given in wanted:
        if not any(sets_for(found, [given]) for found in benchmarks):
            if not known:
                raise InputError(f"No benchmark here has covariates, so {given!r} means nothing")
            odd = next((name for name in _variables(given) if name not in known), given)
            raise unknown("covariate or set", odd, {*known, DROP_ONE})


def with_sets(case: Case, sets: Sets | None) -> Case:
    """The case with those of the `sets` that it has the variables for. None leaves its own."""
    if sets is None:
        return case
    known = {variable.name for variable in case.task.covariates}
    chosen = {n: case.covariate_sets.get(n) if v is None else v for n, v in sets.items()}
    kept = {n: names for n, names in chosen.items() if names is not None and known >= set(names)}
    return replace(case, covariate_sets=kept if known else {}, league_sources={})


def _variables(given: str) -> list[str]:
    return list(dict.fromkeys(name.strip() for name in re.split(r"[+,]", given)))
