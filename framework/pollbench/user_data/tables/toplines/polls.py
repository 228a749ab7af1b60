"""A user's table of toplines, as polls that count each piece of fieldwork once."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property

import numpy as np
import pandas as pd

from pollbench.core.errors import InputError
from pollbench.core.fieldwork import house_of, latest_first, overlapped
from pollbench.core.poll import Poll
from pollbench.user_data.files.sheet import list_rows
from pollbench.user_data.tables.populations.targets import WHOLE_AREA
from pollbench.user_data.tables.toplines import (
    fieldwork,
    gaps,
    match_ups,
    parties,
    races,
    share_rules,
)
from pollbench.user_data.tables.toplines.columns import ROLES, is_other
from pollbench.user_data.tables.toplines.fieldwork import DatedRows, ElectionOf
from pollbench.user_data.tables.toplines.figures import Wanted, read_figures

TOPLINES_HEADER = (*ROLES["n"], "pollster", "polling firm")
# A cached poll is rebuilt only if one of its filled-in shares has moved by more than this.
_TOLERANCE = 1e-7


class Releases:
    """The best version of every poll. Which of them count depends on the date."""

    def __init__(self, polls: pd.DataFrame, shares: pd.DataFrame) -> None:
        self.polls = latest_first(polls)
        self.shares = shares.loc[self.polls.index]
        self._alike = fieldwork.republished(polls, shares)
        # Polls are cached, since each date of a trend asks for much the same ones.
        self._made: dict[int, Poll] = {}
        self._made_from = np.full(shares.shape, np.inf)

    @cached_property
    def hosts(self) -> gaps.Hosts:
        """The share that holds an unlisted option is a pollster's habit, and serves every date."""
        return gaps.find_hosts(self.polls, self.shares)

    def counted(self, day: date = date.max) -> pd.DataFrame:
        """Those that had ended by this day, less those that a later one overlaps or repeats."""
        ended = self.polls[self.polls["end"] <= day]
        return ended[~(overlapped(ended) | ended.index.isin(self._repeated(day)))].sort_index()

    def superseded(self) -> "pd.Series[str]":
        """The reason for each poll that does not count in the end."""
        rows = self.polls.index.difference(self.counted().index)
        reasons = pd.Series("overlaps a later release by its pollster", rows, object)
        twice = "entered twice, and counted at its later date"
        return reasons.mask(rows.isin(self._repeated(date.max)), twice)

    def _repeated(self, day: date) -> pd.Index:
        if self._alike.empty:
            return self._alike.index
        ended = self._alike[self._alike["end"] <= day]
        return ended.index[overlapped(ended)]

    def as_of(self, day: date = date.max) -> tuple[dict[int, Poll], dict[str, list[str]]]:
        """The polls that count on this day, by row, and the options that each area never lists."""
        polls = self.counted(day)
        shares = gaps.fill_gaps(
            polls, self.shares.loc[polls.index], self.hosts.codes.loc[polls.index]
        )
        # No more than n can have named an option.
        values = shares.fillna(0).div(shares.sum(axis=1).clip(lower=1), axis=0).to_numpy()
        options = list(shares.columns)
        places = self.shares.index.get_indexer(polls.index)
        new = abs(values - self._made_from[places]).max(axis=1) > _TOLERANCE
        self._made_from[places[new]] = values[new]
        about = polls.loc[new, ["n", "area", "start", "end", "pollster"]].itertuples()
        by_option = [dict(zip(options, row, strict=True)) for row in values[new].tolist()]
        for (row, n, area, start, end, house), named in zip(about, by_option, strict=True):
            self._made[row] = Poll.topline(
                named, n, area=area, start=start, end=end, pollster=house
            )
        unlisted = shares.isna().groupby(polls["area"]).all()
        absent = {
            str(area): list(shares.columns[lacks])
            for area, lacks in zip(unlisted.index, unlisted.to_numpy(), strict=True)
            if lacks.any()
        }
        return {row: self._made[row] for row in polls.index.tolist()}, absent


@dataclass(frozen=True)
class Toplines:
    """The polls that count by row number, and the reason for each row that is `left_out`.

    `absent` has the options that an area's polls never list.
    """

    polls: dict[int, Poll]
    options: tuple[str, ...]
    absent: dict[str, list[str]]
    left_out: "pd.Series[str]"
    notes: list[str]
    releases: Releases


def read_toplines(
    rows: DatedRows,
    wanted: Wanted,
    sample_size: int | None = None,
    area: str = WHOLE_AREA,
    election_of: ElectionOf = lambda area, end: None,
    *,
    lenient: bool = False,
) -> Toplines:
    """The rows' polls. `area` is that of any that name none, and `sample_size` likewise their n.

    Where the file covers several elections, `election_of` says which a poll is of, and no rule then
    spans two. If `lenient`, figures that only suggest a fault get a note and not an error.
    """
    name = rows.sheet.name
    sizes, on_sizes = fieldwork.read_sizes(rows, sample_size)
    work = fieldwork.read_fieldwork(rows, sizes, area, election_of)
    races.require_one_race(rows, work["race"])
    figures = read_figures(rows, work, wanted)
    polls = work.loc[figures.options.index]
    whole = share_rules.denominators(figures.options, polls["n"])
    shares, others = (table.div(whole, axis=0) for table in (figures.options, figures.others))
    others = others.where(others <= 1)
    polls = polls.assign(outside=others.sum(axis=1))

    lacking = match_ups.other_match_ups(polls, shares, others.max(axis=1).fillna(0))
    if not wanted.options:
        lacking = lacking.drop(match_ups.out_of_its_time(polls, shares, lacking))
    match_ups.require_one(rows, figures, polls, shares, lacking, named=bool(wanted.options))
    polls, shares = polls.drop(lacking.index), shares.drop(lacking.index)
    share_rules.require_sums(name, shares, whole)
    doubts = list(races.mixed_questions(rows, figures.poll_of, polls, shares))
    repeats = fieldwork.repeats(polls, shares)
    releases = Releases(polls.drop(repeats.index), shares)
    notes = [*rows.notes, *figures.notes, *on_sizes]
    if not (wanted.options or doubts):
        releases, on_options = _with_current_options(name, releases)
        notes += on_options
    counted = releases.counted()
    merger = parties.find_merger(
        counted, releases.shares, others.drop(columns=figures.withdrawn, errors="ignore")
    )
    if merger and merger.members[1:]:
        doubts.append(InputError(merger.problem, remedy=merger.remedy))
    doubts += releases.hosts.doubts(releases.shares, named=bool(wanted.options))
    doubts = [InputError(f"{name}: {doubt.problem}", remedy=doubt.remedy) for doubt in doubts]
    if doubts and not lenient:
        raise doubts[0]

    reasons = pd.concat(["another match-up, without " + lacking, repeats, releases.superseded()])
    left_out = figures.poll_of.map(reasons).astype(object)
    left_out[figures.copies] = "entered twice"
    notes += [*map(str, doubts), *_notes(name, counted, releases)]
    polls_in_force, absent = releases.as_of()
    options = tuple(releases.shares.columns)
    return Toplines(polls_in_force, options, absent, left_out.dropna(), notes, releases)


def _with_current_options(name: str, releases: Releases) -> tuple[Releases, list[str]]:
    """The releases with only the options that recent polls list, and notes on the rest."""
    counted, shares, notes = releases.counted(), releases.shares, []
    unlisted = shares.columns[shares.loc[counted.index].isna().all()]
    if len(unlisted) and len(unlisted) + 2 <= shares.shape[1]:
        notes.append(f"{name}: no poll that counts lists {', '.join(unlisted)}, so it is no option")
        shares = shares.drop(columns=unlisted)
    former = parties.former_parties(counted, shares)
    since = f"as no poll of the last {parties.CURRENT_DAYS} days lists them: {', '.join(former)}"
    if not all(map(is_other, former)):
        notes.append(f"{name}: counted as Other, {since}")
        shares = parties.counted_as_other(shares, former)
    elif former:
        notes.append(f"{name}: in no share, {since}")
        shares = shares.drop(columns=former)
    parties.require_standing(name, counted, shares)
    return Releases(releases.polls, shares), notes


def repeats_across_tables(tables: Sequence[Toplines], election_of: ElectionOf) -> list[set[int]]:
    """Each table's rows that a poll of another table repeats, or overlaps and comes after."""
    if len(tables) < 2:
        return [set() for _ in tables]
    polls = pd.concat([t.releases.counted() for t in tables], keys=range(len(tables)))
    codes: dict[object, int] = {}
    series = []
    for table in tables:
        for poll in table.polls.values():
            race = poll.area, election_of(poll.area, poll.end)
            series.append(codes.setdefault((race, house_of(poll)), len(codes)))
    again = overlapped(latest_first(polls.assign(series=series)))
    repeats: list[set[int]] = [set() for _ in tables]
    for place, row in again.index[again]:
        repeats[place].add(row)
    return repeats


def _notes(name: str, polls: pd.DataFrame, releases: Releases) -> Iterator[str]:
    shares = releases.shares.loc[polls.index]
    if not polls["pollster"].any():
        yield f"{name} names no pollster, so there are no house effects"
    yield from (f"{name}: {note}" for note in gaps.gap_notes(polls, shares, releases.hosts.codes))
    if (alike := fieldwork.same_figures(polls, shares)).any():
        yield f"{name}: counted, though the same as another pollster's poll: {list_rows(alike)}"
    yield from share_rules.outlier_notes(name, polls, shares)
