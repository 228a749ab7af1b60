"""Where a run's entries can be set against each other: in a league, or on one benchmark."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from pollbench.results.election_scores import declared_in, election_scores, entering
from pollbench.results.leagues import DIGITS
from pollbench.results.ranking import usual_figure
from pollbench.results.results import Results, kept
from pollbench.results.summary import ENTRY, OF_DRAWS, Entry, by_area
from pollbench.results.uncertainty import Versions, ratio

FIGURES = ["mae", "score", *OF_DRAWS]
PLACE = ["benchmark", "case", "area"]
GAP = ["figure", "first_value", "second_value", "gap", "lower", "upper", "elections", "areas"]
GAP += ["unit", "wins", "losses", "ties"]
TIE = 10**-DIGITS


@dataclass(frozen=True, eq=False)
class Scope:
    """A league, or one `level` of a benchmark, with a row of `areas` for each answer.

    A league has no level, no `estimates`, and entries with a level of information and no source.
    A row of the standings is a whole case, which has no area and the `count` of them all.
    """

    name: str
    level: str
    areas: pd.DataFrame
    estimates: pd.DataFrame
    urn: bool = False

    @cached_property
    def _by_entry(self) -> dict[Any, pd.DataFrame]:
        return dict(list(self.areas.groupby(ENTRY, sort=False)))

    @property
    def entries(self) -> list[Entry]:
        return list(self._by_entry)

    def has_hindsight(self, entry: Entry) -> bool:
        return bool(self._by_entry[entry]["hindsight"].any())

    def common(self, entries: Sequence[Entry]) -> pd.DataFrame:
        """These entries' rows, in the areas that all of them answered."""
        rows = pd.concat([self._by_entry[entry] for entry in entries], ignore_index=True)
        return rows[rows.groupby(PLACE)["mae"].transform("size") == len(entries)]

    def weighed(self, rows: pd.DataFrame) -> pd.DataFrame:
        """The rows that are averaged. In a league, cases count once and then elections do."""
        if self.level:
            return rows
        figures = [*FIGURES, "coverage"]
        cases = rows.groupby([*ENTRY, "election", "benchmark", "case"])[figures].mean()
        return cases.groupby([*ENTRY, "election"]).mean().reset_index().assign(area="")

    def gaps(self, first: Entry, second: Entry) -> Iterator[dict[str, Any]]:
        """`GAP`, as first less second, for each figure that both have wherever both answered.

        The figure that ranks comes first.
        """
        rows, estimates = self.common([first, second]), self.estimates
        if rows.empty:
            return
        if self.level and rows["election"].nunique() == 1:
            estimates = rows[[*ENTRY, "case", "area"]].merge(estimates)
        versions = Versions(self.weighed(rows), estimates)
        counts = rows["election"].nunique(), int(rows["count"].sum()) // 2, versions.unit
        in_order = sorted(FIGURES, key=lambda name: name != usual_figure(self.urn))
        for figure in (name for name in in_order if not rows[name].hasnans):
            top, bottom = next(versions.parts(figure, [second, first]))
            theirs, ours = ratio(top, bottom)
            ends = (end[1] for end in versions.gap_intervals(figure, [second, first], np.positive))
            by_unit = top[1] / bottom[1] - top[0] / bottom[0]
            record = (by_unit < -TIE).sum(), (by_unit > TIE).sum(), (abs(by_unit) <= TIE).sum()
            values = figure, ours, theirs, ours - theirs, *ends, *counts, *record
            yield dict(zip(GAP, values, strict=True))


def scopes(results: Results, shipped: Collection[str] = ()) -> Iterator[Scope]:
    """The leagues that add something, then the benchmarks unless the run was of leagues.

    `shipped` names estimators to take from the standings, in a league where they did not run.
    """
    leagues, only = [], bool(results.info.get("leagues"))
    answered = (results.estimates["stands"] & (results.estimates["status"] == "ok")).any()
    for name, declared in declared_in(results).groupby("league", sort=False):
        # A league of one benchmark would repeat that benchmark's scope.
        adds = only or declared["benchmark"].nunique() > 1
        if adds and declared["election"].nunique() > 1 and answered:
            areas = _from_standings(results, str(name), shipped)
            if areas is None:
                areas = entering(_from_boards(_boards(results), declared), results)
            leagues.append(Scope(str(name), "", areas.assign(source=""), results.estimates[:0]))
    yield from leagues
    yield from () if only and leagues else _boards(results)


@kept
def _boards(results: Results) -> list[Scope]:
    rows = results.estimates
    rows = rows[rows["stands"] & (rows["status"] == "ok")]
    boards = []
    for (name, level), part in rows.groupby(["benchmark", "level"], sort=False):
        marks = part.groupby([*ENTRY, "case"], as_index=False)["hindsight"].any()
        areas = by_area(part).merge(marks).assign(benchmark=str(name), level=str(level), count=1)
        boards.append(Scope(str(name), str(level), areas, part, bool(part["urn"].iloc[0])))
    return boards


def _from_boards(boards: Sequence[Scope], declared: pd.DataFrame) -> pd.DataFrame:
    areas = pd.concat([board.areas for board in boards]).drop(columns="election")
    entered = declared.merge(areas[~areas["hindsight"] & areas["unweighted_mae"].notna()])
    return entered.assign(covariates=entered["information"])


def _from_standings(results: Results, league: str, wanted: Collection[str]) -> pd.DataFrame | None:
    """The cases that each row answered in full, if any of the `wanted` has only shipped scores."""
    standings = results.standings[results.standings["league"] == league]
    if not standings["estimator"].isin(list(wanted)).any():
        return None
    rows = pd.concat([election_scores(results), standings], ignore_index=True)
    rows = rows[(rows["league"] == league) & (rows["answered"] == rows["areas"])]
    return rows.assign(
        area="",
        count=rows["areas"],
        hindsight=False,
        score=rows["score"].where(rows["intervals"] == rows["areas"]),
        coverage=rows["covered"] / rows["intervals"],
        **dict.fromkeys(OF_DRAWS, np.nan),
    )
