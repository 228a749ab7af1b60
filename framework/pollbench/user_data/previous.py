"""Earlier results, as a task's history, its areas' predictors, and targets for past vote."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date
from typing import Any, cast

import pandas as pd

from pollbench.core.election import PAST_VOTE, Election
from pollbench.core.errors import InputError, Unanswered, attempt
from pollbench.core.population import Population
from pollbench.core.task import Task
from pollbench.plugin.base import Request, Source, as_in_a_worker, checked_population
from pollbench.plugin.registry import Registry
from pollbench.user_data.readers.places import require_areas
from pollbench.user_data.readers.populations.targets import WHOLE_AREA
from pollbench.user_data.readers.populations.totals import like_total
from pollbench.user_data.readers.recodes import Recodes
from pollbench.user_data.readers.results import read_results
from pollbench.user_data.readers.sheet import Sheet, each, listing
from pollbench.user_data.readers.spelling import key

# If parties that are no longer options won more than this, the result says little of the options.
_MOST_GONE = 0.25
# Amounts that add up to more than this are votes, and not percents.
_MOST_PERCENT = 150


@dataclass(frozen=True)
class Previous:
    """Earlier elections, oldest first, and what the last says of the areas."""

    history: Sequence[Election]
    sizes: Mapping[str, float]
    seats: Mapping[str, float]
    notes: Sequence[str]


def read_previous(
    sheet: Sheet,
    columns: Mapping[str, Sequence[str]],
    recodes: Recodes,
    area: str | None,
    options: Sequence[str],
    recalled: Collection[str],
    areas: Sequence[str],
    sizes: Mapping[str, float],
    nation: str = WHOLE_AREA,
) -> Previous:
    """The results in these `areas`, or in the whole if there is one.

    Of the `columns` that could be parties', those are that are `options` now or are `recalled`.
    `area` is the poll's name for its column of areas, and `sizes` are the population's.
    """
    spelt = {key(option): option for option in options}
    parties = {p: c for p, c in columns.items() if key(p) in spelt or p in recalled}
    if len(parties) < 2:
        raise InputError(
            f"{sheet.name} needs a column for two or more of the {listing('option', options)}"
        )
    column, notes = sheet.find("area", area or "area"), []
    table, votes = read_results(sheet, parties, recodes, column)
    if (day := table["election"].max()) >= date.today():
        raise InputError(f"{sheet.name} has an election on {day}, which is not in the past")
    known = {key(area): area for area in areas}
    table["area"] = each(lambda name: known.get(key(name), name), table["area"])
    last = table[table["election"] == day].set_index("area")
    if len(areas) > 1:
        require_areas(sheet.name, last.index, areas)
        if others := [a for a in last.index if a not in (*areas, nation) and not like_total(a)]:
            notes.append(f"{sheet.name}: not used: {listing('area', others)}")
        sizes = sizes or _amounts(last, "size", areas)
    if unused := [c for p in columns if p not in parties for c in columns[p]]:
        reason = "as no option or recalled vote has that name"
        notes.append(f"{sheet.name}: not used, {reason}: {listing('column', map(repr, unused))}")
    history = []
    for held, rows in table.groupby("election"):
        counts = comparable_votes(sheet.name, rows, votes.loc[rows.index], areas, sizes)
        if areas[1:] and sizes:
            counts.loc[nation] = counts.sum()
        history.append(election_of(cast(date, held), counts, options, recalled))
    if not history[-1].result:
        gone = listing("column", (repr(party) for party in parties if key(party) not in spelt))
        notes.append(
            f"{sheet.name} serves past vote alone, since much of the vote was in {gone}, and no "
            "option has that name. To use it as the last result too, give each party one name in "
            "both questions, by merge in the recodes"
        )
    elif new := [option for option in options if key(option) not in map(key, parties)]:
        notes.append(f"{sheet.name} has no column for the {listing('option', new)}: taken as new")
    return Previous(history, sizes, _amounts(last, "seats", areas), notes)


def _amounts(rows: pd.DataFrame, column: str, areas: Sequence[str]) -> dict[str, float]:
    return {a: float(rows[column][a]) for a in areas} if column in rows and areas[1:] else {}


def comparable_votes(
    name: str,
    rows: pd.DataFrame,
    votes: pd.DataFrame,
    areas: Sequence[str],
    sizes: Mapping[str, float],
) -> pd.DataFrame:
    """One election's votes in each of the areas, on a scale on which the areas can be added up."""
    votes = votes.fillna(0).set_axis(rows["area"])
    totals = votes.sum(axis=1)
    amounts = rows.set_index("area").get("size", pd.Series(sizes, dtype=float))
    if not (counted := bool(totals.max() > _MOST_PERCENT)):
        votes = votes.mul(amounts.reindex(votes.index).fillna(1) / totals, axis=0)
    if areas[1:] or areas[0] in votes.index:
        return votes[votes.index.isin(areas)].copy()
    if whole := [area for area in votes.index if like_total(area)]:
        votes = votes.loc[[totals[whole].idxmax()]]
    if len(votes) > 1 and not (counted or "size" in rows):
        raise InputError(
            f"{name} has shares in several areas, which cannot be added up. Give votes, a column "
            "'size', or the whole's row alone"
        )
    return votes.sum().to_frame(areas[0]).T


def election_of(
    day: date, votes: pd.DataFrame, options: Sequence[str], recalled: Collection[str]
) -> Election:
    """An election from each area's `votes` by party. Its electorate has the `recalled` parties."""
    electorate = cast(Any, votes[[party for party in votes if party in recalled]].to_dict("index"))
    spelt = {key(option): option for option in options}
    standing = [party for party in votes if key(party) in spelt]
    result = {}
    if standing[1:] and votes[standing].sum().sum() >= (1 - _MOST_GONE) * votes.sum().sum():
        shares = votes.div(votes.sum(axis=1), axis=0)
        result = dict(zip(shares.index, shares.to_numpy().tolist(), strict=True))
    parties = [spelt.get(key(party), str(party)) for party in votes]
    return Election(day, result, electorate=electorate if recalled else {}, parties=parties)


def with_last_result(task: Task) -> Task:
    """The task with each option's last share as a predictor."""
    last = next((e for e in reversed(task.history) if e.result), None)
    if last is None or len(task.local_areas) < 2 or not last.result.keys() >= {*task.local_areas}:
        return task
    shares = pd.DataFrame({a: last.result[a] for a in task.local_areas}, list(task.options)).T
    varying = shares.loc[:, shares.nunique() > 1]
    # Shares add up to 1, so one of them says nothing more.
    kept = varying.drop(columns=varying.std().round(9).sort_index().nsmallest(1).index)
    names = kept.add_prefix("previous ").to_dict()
    return replace(task, predictors={**cast(Any, names), **task.predictors})


class _Given(Source):
    """A population that is in hand already."""

    name = "own"
    held: Any

    def population(self, request: Request) -> Population:
        return cast(Population, self.held)


def with_past_vote(
    population: Population, task: Task, registry: Registry
) -> Population | Unanswered:
    """The population with past vote, by the first source that adds it to another's."""
    sources = registry.all(Source).values()
    source = next((s for s in sources if s.wraps and PAST_VOTE in s.needs), None)
    if source is None:
        return Unanswered("skipped", "no installed source adds past vote")
    source = source.model_copy(update={str(source.wraps): _Given(held=population)})
    names = [*(variable.name for variable in population.variables), PAST_VOTE]
    with as_in_a_worker():
        return attempt(checked_population, source, Request.of(task.with_covariates(names), ""))
