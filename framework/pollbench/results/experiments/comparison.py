"""Two entries head to head, and the leading ones each against each."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import permutations, product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from pollbench.core.errors import InputError, unknown
from pollbench.core.leagues import DEMOGRAPHICS, FULL_INFORMATION, NONE
from pollbench.plugin.spec import parse
from pollbench.results.experiments.scopes import GAP, PLACE, TIE, Scope, scopes
from pollbench.results.ranking import usual_figure
from pollbench.results.results import Results, opened
from pollbench.results.summary import ENTRY, Entry

PAIR = ["scope", "level", "first", "second"]
_LARGEST, _LEADING = 5, 8
_NAMES = {"score": "interval score", "mae": "mean error", "crps": "CRPS", "brier": "Brier score"}


@dataclass(frozen=True, eq=False)
class Comparison:
    """What `compare` found. Figures are fractions, and lower is better.

    - `gaps`: a row for each `scope` (a league or a benchmark), `level`, pair of entries (`first`,
      `second`) and `figure`, with the one that decides first. It has first_value, second_value,
      their `gap` with its lower and upper ends, elections, areas, the first's wins, losses and ties
      by `unit`, a `verdict`, and a `caveat` if they did not have the same information.
    - `largest`: where their errors differ most: benchmark, case, area, first_error, second_error.
    - `elections`: a row for each pair and `election` (in an urn, replicate), with areas,
      first_error, second_error and the `winner`: `first`, `second` or `tie`.
    """

    gaps: pd.DataFrame
    largest: pd.DataFrame
    elections: pd.DataFrame


def compare(results: Results | str | Path, first: str, second: str) -> Comparison:
    """Two entries on the areas that both answered.

    - `results`: a run's `Results`, or the path of its folder.
    - `first`, `second`: estimators as in the run, or in the standings of a league's run. Each may
      go on to name a source or covariate set, as in `raking/acs/demographics`. Where that leaves
      several entries, those with the same source and covariates are compared.
    """
    results = opened(results)
    labels = {*results.estimates["estimator"], *results.standings["estimator"]}
    first, second = _in_full(first, labels), _in_full(second, labels)
    compared = list(scopes(results, [name.partition("/")[0] for name in (first, second)]))
    for name in (first, second):
        _require_entry(name, compared, results)
    rows, largest, elections = [], [], []
    for scope in compared:
        for pair in _pairs(scope, first, second):
            key = dict(zip(PAIR, (scope.name, scope.level, *map(spelt, pair)), strict=True))
            caveat = _caveat(scope, pair, results.info)
            gaps = [key | gap for gap in scope.gaps(*pair)]
            if scope.urn:
                gaps = [
                    gap | {"unit": gap["unit"].replace("election", "replicate")} for gap in gaps
                ]
            rows += [gap | {"verdict": _verdict(gap, scope), "caveat": caveat} for gap in gaps]
            largest += [key | row for row in _largest(scope, pair)]
            elections += [key | row for row in _by_election(scope, pair)]
    if not rows:
        raise InputError(
            f"There is no area that {first} and {second} both answered, as two entries"
        )
    table = pd.DataFrame(rows, columns=[*PAIR, *GAP, "verdict", "caveat"])
    return Comparison(table, pd.DataFrame(largest), pd.DataFrame(elections))


def spelt(entry: Entry) -> str:
    """An entry as `compare` takes it."""
    return "/".join(part for part in entry if part not in ("", NONE))


def _in_full(name: str, labels: Collection[str]) -> str:
    """The name, with its estimator's label if it has only some of the parameters of one."""
    given, slash, rest = name.partition("/")
    if given in labels or any(name.startswith((f"{label}/", f"{label} with ")) for label in labels):
        return name
    plugin, wanted = parse(given)
    alike = (label for label in sorted(labels) if label.partition(":")[0] == plugin)
    meant = [label for label in alike if wanted.items() <= parse(label)[1].items()]
    if len(meant) > 1:
        raise InputError(f"{given} could be any of: {'; '.join(meant)}")
    return meant[0] + slash + rest if meant else name


def _spellings(entry: Entry) -> set[str]:
    estimator, source, covariates = entry
    short = {estimator, f"{estimator}/{source}", f"{estimator}/{covariates}"}
    return {*short, spelt(entry), "/".join(entry), f"{estimator} with {source}/{covariates}"}


def _require_entry(name: str, compared: Sequence[Scope], results: Results) -> None:
    entries = [entry for scope in compared for entry in scope.entries]
    if any(name in _spellings(entry) for entry in entries):
        return
    reasons = results.estimates["reason"][results.estimates["estimator"] == name]
    if len(reasons):
        raise InputError(f"{name} answered no area that can be compared: {reasons.iloc[0]}")
    known = {spelt(entry) if "/" in name else entry[0] for entry in entries}
    raise unknown("entry in this run:", name, known | set(results.standings["estimator"]))


def _pairs(scope: Scope, first: str, second: str) -> list[tuple[Entry, Entry]]:
    """The entries that these names mean: those with equal information, if any have."""
    sides = ([e for e in scope.entries if name in _spellings(e)] for name in (first, second))
    pairs = [(a, b) for a, b in product(*sides) if a != b]
    if first == second:
        pairs = [(a, b) for a, b in pairs if a < b]
    return [(a, b) for a, b in pairs if a[1:] == b[1:]] or pairs


def _verdict(gap: Mapping[str, Any], scope: Scope) -> str:
    first, second, figure = gap["first"], gap["second"], _NAMES[gap["figure"]]
    unit = gap["unit"]
    if not (gap["wins"] or gap["losses"]):
        return f"{first} and {second} have the same {figure} in every {unit}."
    better, worse = (first, second) if gap["gap"] < 0 else (second, first)
    if np.isnan(gap["lower"]):
        return f"{better} has the lower {figure}, but one {unit} cannot show that it would again."
    if gap["lower"] <= 0 <= gap["upper"]:
        return f"{first} and {second} cannot be told apart by {figure}."
    where = ", in this one election" if gap["elections"] == 1 and not scope.urn else ""
    return f"{better} is better than {worse} by {figure}{where}."


def _caveat(scope: Scope, pair: tuple[Entry, Entry], info: Mapping[str, Any]) -> str:
    """How what the two were given differs."""
    said = [
        f"{spelt(entry)} has hindsight: its source draws on the election itself."
        for entry in pair
        if scope.has_hindsight(entry)
    ]
    sets = info.get("covariate_sets", {}).get(scope.name, {})
    if not scope.level:
        sets = {DEMOGRAPHICS: [DEMOGRAPHICS]} | {n: [DEMOGRAPHICS, n] for n in FULL_INFORMATION}
    # A folder of an earlier release has only the sets' names.
    given = [set(sets.get(name, [] if name == NONE else [f"the set {name}"])) for *_, name in pair]
    for entry, ours, theirs in zip(pair, given, reversed(given), strict=True):
        if more := sorted(ours - theirs):
            what = "more information" if ours > theirs else "information that the other lacks"
            said.append(f"{spelt(entry)} has {what}: {', '.join(more)}.")
    if len({source for _, source, _ in pair} - {NONE}) > 1:
        said.append("They have different sources.")
    if days := info.get("days_before"):
        said.append(f"Days before the vote: {', '.join(map(str, days))}.")
    return " ".join(said)


def _largest(scope: Scope, pair: tuple[Entry, Entry]) -> Iterator[dict[Any, Any]]:
    rows = scope.common(pair)
    if rows.empty:
        return
    errors = rows.pivot(index=PLACE, columns=ENTRY, values="mae")[list(pair)]
    errors = errors.set_axis(["first_error", "second_error"], axis=1)
    places = errors.diff(axis=1)["second_error"].abs().nlargest(_LARGEST).index
    yield from errors.loc[places].reset_index().to_dict("records")


def _by_election(scope: Scope, pair: tuple[Entry, Entry]) -> Iterator[dict[str, Any]]:
    rows = scope.common(pair)
    errors = scope.weighed(rows).groupby([*ENTRY, "election"])["mae"].mean().to_dict()
    # An urn's replicates are in order already, and would not sort as text.
    for election, count in rows.groupby("election", sort=not scope.urn)["count"].sum().items():
        ours, theirs = (errors[(*entry, election)] for entry in pair)
        winner = "first" if ours < theirs else "second"
        yield {
            "election": election,
            "areas": int(count) // 2,
            "first_error": ours,
            "second_error": theirs,
            "winner": "tie" if abs(ours - theirs) <= TIE else winner,
        }


def win_rates(results: Results | str | Path) -> pd.DataFrame:
    """How often each of the leading entries beats each other, in every league and benchmark.

    - `results`: a run's `Results`, or the path of its folder.

    A row has scope, level, first, second, figure, unit, how many `units` both answered in, and
    the share of them that the first won, where a tie is half. Hindsight is left out.
    """
    results, rows = opened(results), []
    for scope in scopes(results, set(results.standings["estimator"])):
        areas = scope.areas[~scope.areas["hindsight"]]
        with_intervals = areas.dropna(subset="score")[ENTRY].drop_duplicates()
        figure = usual_figure(scope.urn) if len(with_intervals) > 1 else "mae"
        unit = "election" if areas["election"].nunique() > 1 else "area"
        wide = areas.dropna(subset=figure).pivot(
            index=["election", *PLACE], columns=ENTRY, values=figure
        )
        # An entry that skips the hard areas must not lead for that.
        order = wide.apply(pd.Series.fillna, args=(wide.max(axis=1),)).mean()
        leading = order.sort_values(kind="stable").index[:_LEADING]
        values, units = wide[leading].to_numpy(), wide.groupby(level=unit).ngroup().to_numpy()
        for i, j in permutations(range(len(leading)), 2):
            gaps = values[:, i] - values[:, j]
            both = ~np.isnan(gaps)
            sums = np.bincount(units[both], gaps[both])[np.unique(units[both])]
            if len(sums):
                rate = (1 - np.sign(sums.round(6)).mean()) / 2
                names = scope.name, scope.level, spelt(leading[i]), spelt(leading[j])
                rows.append((*names, figure, unit, len(sums), rate))
    return pd.DataFrame(rows, columns=[*PAIR, "figure", "unit", "units", "win_rate"])
