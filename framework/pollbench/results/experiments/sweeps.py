"""A sweep's best setting, beside the one that earlier elections would have chosen."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from pollbench.results.experiments.comparison import spelt
from pollbench.results.experiments.scopes import Scope, scopes
from pollbench.results.parameters import Sweep, sweeps_in
from pollbench.results.ranking import usual_figure
from pollbench.results.results import Results, opened
from pollbench.results.summary import ENTRY, Entry

_COLUMNS = ["scope", "level", "sweep", "figure", "settings", "elections", "areas", "best"]
_COLUMNS += ["best_value", "chosen", "chosen_value", "later_elections", "forward_value"]
_COLUMNS += ["best_later_value"]
_FIGURES = ["score", "mae", "coverage"]


def sweeps(results: Results | str | Path) -> pd.DataFrame:
    """A row for each sweep of an estimator or a source, in each league and benchmark.

    - `results`: a run's `Results`, or the path of its folder.

    Settings are judged by `figure`, on the areas that all of them answered. `best` is best over
    every election, which flatters it. `chosen` is what the elections before the last would have
    chosen, and `chosen_value` its figure over them all. `forward_value` is the figure from choosing
    that way before each of the `later_elections`, and `best_later_value` is that of `best` there.
    """
    results = opened(results)
    swept = [sweep for sweep in sweeps_in(results.info) if sweep.kind in ENTRY]
    rows = [
        {"scope": scope.name, "level": scope.level, "sweep": name} | row
        for scope in (scopes(results) if swept else ())
        for sweep in swept
        for name, entries in _families(scope, sweep).items()
        for row in _choices(scope, sweep, entries)
    ]
    return pd.DataFrame(rows, columns=_COLUMNS).astype({"later_elections": "Int64"})


def _families(scope: Scope, sweep: Sweep) -> dict[str, list[Entry]]:
    """The entries that differ only in the sweep's setting, under a name for them all.

    Those with hindsight are a family of their own, so that none is called best for that.
    """
    place, families = ENTRY.index(sweep.kind), dict[str, list[Entry]]()
    for label in sweep.settings.index:
        for entry in (entry for entry in scope.entries if entry[place] == label):
            name = spelt((*entry[:place], sweep.name, *entry[place + 1 :]))
            if scope.has_hindsight(entry):
                name += " (hindsight)"
            families.setdefault(name, []).append(entry)
    return {name: entries for name, entries in families.items() if len(entries) > 1}


def by_setting(scope: Scope, sweep: Sweep) -> pd.DataFrame:
    """Each setting's figures, on the areas that its whole family answered."""
    tables = [pd.DataFrame(columns=[*ENTRY, *_FIGURES, "hindsight"])]
    for entries in _families(scope, sweep).values():
        means = scope.weighed(scope.common(entries)).groupby(ENTRY, as_index=False)[_FIGURES].mean()
        tables.append(means.assign(hindsight=scope.has_hindsight(entries[0])))
    return pd.concat(tables[1:] or tables, ignore_index=True)


def _choices(scope: Scope, sweep: Sweep, entries: list[Entry]) -> Iterator[dict[str, Any]]:
    rows = scope.common(entries)
    if rows.empty:
        return
    errors = rows.groupby(ENTRY)["mae"].mean()
    # Error cannot choose among settings that change only the interval.
    figure = "score" if errors.max() - errors.min() < 1e-12 else usual_figure(scope.urn)
    if rows[figure].hasnans:
        figure = "mae"
    by_election = scope.weighed(rows).groupby([*ENTRY, "election"])[figure]
    wide = by_election.sum().unstack().reindex(entries)
    sums, counts = wide.to_numpy(), by_election.size().unstack().iloc[0].to_numpy()
    names = [sweep.describe(entry[ENTRY.index(sweep.kind)]) for entry in entries]
    values = sums.sum(axis=1) / counts.sum()
    best = int(values.round(10).argmin())
    choice = {"figure": figure, "settings": len(entries), "elections": len(counts)}
    choice |= {"areas": len(rows) // len(entries), "best": names[best], "best_value": values[best]}
    # A league's elections are named by their place and then their date.
    days = np.array([election[-10:] for election in wide.columns])
    later = [] if scope.urn else [i for i in np.argsort(days) if days[i] > min(days)]
    if later:
        picks = [int(sums[:, days < days[i]].sum(axis=1).round(10).argmin()) for i in later]
        choice |= {"chosen": names[picks[-1]], "chosen_value": values[picks[-1]]}
        choice["later_elections"] = len(later)
        choice["forward_value"] = sums[picks, later].sum() / counts[later].sum()
        choice["best_later_value"] = sums[best, later].sum() / counts[later].sum()
    yield choice
