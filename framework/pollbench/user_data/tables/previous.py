"""A table of earlier results, as a task's history."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from itertools import product
from typing import Any, cast

import pandas as pd

from pollbench.core.election import PAST_VOTE, Election
from pollbench.core.errors import InputError
from pollbench.core.poll import NOT_VOTING
from pollbench.user_data.files.sheet import Sheet, listing
from pollbench.user_data.spelling import key
from pollbench.user_data.tables.matching import is_like
from pollbench.user_data.tables.past_vote import could_be_party
from pollbench.user_data.tables.places import Places, require_areas, spelt_as
from pollbench.user_data.tables.populations.targets import WHOLE_AREA
from pollbench.user_data.tables.populations.totals import like_total
from pollbench.user_data.tables.recodes import Recodes, merge_recode, toml_text
from pollbench.user_data.tables.results import read_results
from pollbench.user_data.tables.whole_result import (
    MOST_PERCENT,
    by_elections,
    cannot_add_up,
    comparable_votes,
    with_phases_joined,
)

# If parties that are no longer options won more than this, the result says little of the options.
_MOST_GONE = 0.25
_LARGE = 0.1


@dataclass(frozen=True)
class Previous:
    """Each earlier election's `votes` by area and party, and what the last says of the areas.

    The parties are those that are an option of some question, or are `recalled`.
    """

    name: str
    votes: Mapping[date, pd.DataFrame]
    recalled: Collection[str]
    sizes: Mapping[str, float]
    seats: dict[str, float]
    notes: Sequence[str]

    def history(self, options: Sequence[str]) -> list[Election]:
        """The elections, oldest first. They have a result only if it is one for these `options`."""
        elections = (self._election(day, options) for day in sorted(self.votes))
        return [election for election in elections if election.result or election.electorate]

    def totals(self) -> dict[str, float]:
        """Each area's votes at the last election. Shares are refused, since they give no total."""
        totals = self.votes[max(self.votes)].sum(axis=1)
        if totals.max() <= MOST_PERCENT:
            raise cannot_add_up(self.name)
        return dict(zip(totals.index, totals.tolist(), strict=True))

    def notes_on(self, options: Sequence[str]) -> Iterator[str]:
        """How far the last result falls short of being one for these `options`."""
        last = self._election(max(self.votes), options)
        if not last.result:
            gone = [party for party in last.parties if party not in options]
            cause = "it has no column for two of the options"
            if gone:
                columns = listing("column", map(repr, gone))
                cause = f"much of the vote was in {columns}, and no option has that name"
            yield (
                f"{self.name} serves past vote alone, since {cause}. To use it as the last result "
                "too, give each party one name in both questions, by merge in the recodes"
            )
        elif new := [option for option in options if option not in last.parties]:
            yield f"{self.name} has no column for the {listing('option', new)}: taken as new"

    def _election(self, day: date, options: Sequence[str]) -> Election:
        votes, spelt = self.votes[day], {key(option): option for option in options}
        recalled = [party for party in votes if party in self.recalled]
        electorate = cast(Any, votes[recalled].to_dict("index")) if recalled else {}
        votes = votes[[party for party in votes if key(party) in spelt or party in recalled]]
        votes = votes.drop(columns=NOT_VOTING, errors="ignore")
        standing = [party for party in votes if key(party) in spelt]
        result = {}
        if standing[1:] and votes[standing].sum().sum() >= (1 - _MOST_GONE) * votes.sum().sum():
            shares = votes.div(votes.sum(axis=1), axis=0).dropna()
            result = dict(zip(shares.index, shares.to_numpy().tolist(), strict=True))
        parties = [spelt.get(key(party), str(party)) for party in votes]
        return Election(day, result, electorate=electorate, parties=parties)


def read_previous(
    sheet: Sheet,
    parties: Mapping[str, Sequence[str]],
    recalled: Collection[str],
    places: Places,
    before: date,
    recodes: Recodes,
    area: str | None = None,
) -> Previous:
    """The votes of some `parties` in the areas, or in the whole if there is only one.

    `area` is the poll's name for its column of areas. A lone area is the nation, or the sum of
    those that were `summed`, unless it has a row of its own.
    """
    areas, sizes, nation = places.parts, places.sizes, places.nation or WHOLE_AREA
    table, votes = read_results(sheet, parties, recodes, sheet.find("area", area or "area"))
    wanted, voted = places.summed or areas, votes.sum(axis=1) > 0
    table = table.assign(area=spelt_as(table["area"], wanted))
    table, notes = _general_elections(sheet, table, votes[voted], before, set(wanted) - {nation})
    last = table[table["election"] == table["election"].max()].set_index("area")
    if areas[1:] or (len(last) > 1 and wanted[0] != nation):
        require_areas(sheet.name, last.index, wanted)
        table = table[table["area"].isin(wanted)]
        others = [a for a in last.index if a not in (*wanted, nation) and not like_total(a)]
        if others and areas[1:]:
            notes.append(f"{sheet.name}: not used: {listing('area', others)}")
        sizes = sizes or (_amounts(last, "size", areas) if areas[1:] else {})
    elif len(last) > 1 and not any(a == areas[0] or like_total(a) for a in last.index):
        notes.append(f"{sheet.name}: added up: {listing('area', last.index)}")
    latest = table[table["election"] == table["election"].max()]
    if len(unopposed := latest["area"][~voted[latest.index]]):
        if len(unopposed) == len(latest):
            raise InputError(f"{sheet.name} has no votes in the {listing('area', unopposed)}")
        notes.append(f"{sheet.name}: no votes, so no last result: {listing('area', unopposed)}")
    table = table[voted[table.index]]
    gaps = votes.loc[table.index].isna().sum()
    if empty := [f"{party} ({n:,})" for party, n in gaps.items() if n]:
        notes.append(f"{sheet.name}: empty cells are taken as no candidate: {', '.join(empty)}")
    by_day = {}
    for held, rows in table.groupby("election"):
        counts = comparable_votes(sheet.name, rows, votes.loc[rows.index], areas, sizes)
        if areas[1:] and sizes:
            counts.loc[nation] = counts.sum()
        by_day[cast(date, held)] = counts
    _require_recallers(sheet.name, counts, recalled)
    return Previous(sheet.name, by_day, recalled, sizes, _amounts(last, "seats", areas), notes)


def _general_elections(
    sheet: Sheet, table: pd.DataFrame, votes: pd.DataFrame, before: date, areas: set[str]
) -> tuple[pd.DataFrame, list[str]]:
    """The rows of the elections `before` a day that cover the whole, or else all these `areas`.

    `votes` has the rows with any. The notes name the other elections.
    """
    notes = []
    if sheet.find("election", "date"):
        if not (earlier := table["election"] < before).any():
            raise InputError(f"{sheet.name} has no election before {before}")
        table = with_phases_joined(table[earlier])
        if not earlier.all():
            notes.append(f"{sheet.name}: elections from {before} on are not used")
    if (voted := table[table.index.isin(votes.index)]).empty:
        raise InputError(f"{sheet.name} has no votes for any of {', '.join(votes.columns)}")
    kept = set(voted["election"])
    for day in by_elections(sheet.name, voted, votes.loc[voted.index]):
        if not (areas and areas <= set(table["area"][table["election"] == day])):
            notes.append(f"{sheet.name}: not used, as only a part voted: the election of {day}")
            kept.remove(day)
    return table[table["election"].isin(kept)], notes


def known_parties(
    sheet: Sheet,
    columns: Mapping[str, Sequence[str]],
    options: Sequence[str],
    recalled: Collection[str],
) -> tuple[dict[str, Sequence[str]], list[str]]:
    """Those of the `columns` that are `options` now or are `recalled`, and a note on the rest."""
    known = set(map(key, [*options, *recalled]))
    parties = {party: columns[party] for party in columns if key(party) in known}
    if len(parties.keys() - {NOT_VOTING}) < 2:
        wanted = listing("option", options)
        raise InputError(f"{sheet.name} needs a column for each of two or more of the {wanted}")
    unused = [column for party in columns if party not in parties for column in columns[party]]
    _require_one_name(sheet, parties, unused)
    rest = next((party for party in recalled if key(party) in ("other", "others")), None)
    small = [c for c in unused if could_be_party(c) and sheet.numbers(c, strict=False).any()]
    if rest and small:
        raise InputError(
            f"{sheet.name}: nobody recalls the {listing('column', map(repr, small))}, whose voters "
            f"may be among those who recall {rest!r}. In the recodes of past vote, either merge "
            f"them into {rest!r} or list them as missing"
        )
    note = f"{sheet.name}: not used, as no option or recalled vote has that name"
    return parties, [f"{note}: {listing('column', map(repr, unused))}"] if unused else []


def _require_one_name(
    sheet: Sheet, parties: Mapping[str, Sequence[str]], unused: Sequence[str]
) -> None:
    """Refuse to pass over a party's votes in the areas where it goes by a longer name."""
    for name, party in product(unused, parties):
        if is_like(name, party):
            voted = sheet.numbers(name, strict=False) > 0
            standing = [sheet.numbers(column, strict=False) > 0 for column in parties[party]]
            if voted.any() and not any((voted & rows).any() for rows in standing):
                raise InputError(
                    f"{sheet.name}: {name!r} has votes only where {party!r} has none. If they are "
                    f"one party, add to the recodes: {merge_recode(PAST_VOTE, party, [name])}. "
                    f"If not: missing = [{toml_text(name)}]"
                )


def _require_recallers(name: str, votes: pd.DataFrame, recalled: Collection[str]) -> None:
    """Refuse a large party that nobody recalls: its voters must have been taken for non-voters."""
    shares = votes.sum() / votes.sum().sum()
    for party, share in shares.items():
        if NOT_VOTING in recalled and party not in recalled and share > _LARGE:
            raise InputError(
                f"{name}: {party!r} won {share:.0%} of the vote, but no past vote has that name. "
                "Give it to its voters' answer, by merge in the recodes of past vote"
            )


def _amounts(rows: pd.DataFrame, column: str, areas: Sequence[str]) -> dict[str, float]:
    """A column's number for each area, if each has a row with one."""
    if len(areas) == len(rows) == 1:
        rows = rows.set_axis(list(areas))
    if column not in rows or (amounts := rows[column].reindex(list(areas))).hasnans:
        return {}
    return dict(zip(areas, amounts.astype(float).tolist(), strict=True))
