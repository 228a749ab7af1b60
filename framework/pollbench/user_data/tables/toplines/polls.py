"""A user's table of toplines, as polls that count each piece of fieldwork once."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date

import numpy as np
import pandas as pd

from pollbench.core.errors import InputError
from pollbench.core.fieldwork import house_of, latest_first, overlapped
from pollbench.core.poll import Poll
from pollbench.user_data.files.sheet import Sheet, list_rows, listing
from pollbench.user_data.tables.populations.targets import WHOLE_AREA
from pollbench.user_data.tables.toplines import fieldwork, share_rules
from pollbench.user_data.tables.toplines.columns import ROLES
from pollbench.user_data.tables.toplines.fieldwork import DatedRows, ElectionOf
from pollbench.user_data.tables.toplines.figures import Figures, read_figures

TOPLINES_HEADER = ROLES["n"]
# A cached poll is rebuilt only if one of its filled-in shares has moved by more than this.
_TOLERANCE = 1e-7


class Releases:
    """The best version of every poll. Which of them count depends on the date."""

    def __init__(self, polls: pd.DataFrame, shares: pd.DataFrame) -> None:
        self.polls = latest_first(polls)
        self.shares = shares
        # Polls are cached, since each date of a trend asks for much the same ones.
        self._made: dict[int, Poll] = {}
        self._made_from = np.full(shares.shape, np.inf)

    def counted(self, day: date = date.max) -> pd.DataFrame:
        """Those that had ended by this day, less those that a later one of them overlaps."""
        ended = self.polls[self.polls["end"] <= day]
        return ended[~overlapped(ended)].sort_index()

    def as_of(self, day: date = date.max) -> tuple[dict[int, Poll], dict[str, list[str]]]:
        """The polls that count on this day, by row, and the options that each area never lists."""
        polls = self.counted(day)
        shares = share_rules.fill_gaps(polls, self.shares.loc[polls.index])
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
    sheet: Sheet,
    options: Sequence[str] = (),
    area: str = WHOLE_AREA,
    *,
    columns: Mapping[str, str] | None = None,
    election_of: ElectionOf = lambda area, end: None,
) -> Toplines:
    """A sheet's polls of these options or, if none is named, of every likely one.

    `area` is that of polls that name none. `columns` names the column of any role. Where the file
    covers several elections, `election_of` says which a poll is of, and no rule then spans two.
    """
    return toplines_from_rows(
        fieldwork.read_dated_rows(sheet, columns or {}), options, (), area, election_of
    )


def toplines_from_rows(
    rows: DatedRows,
    options: Sequence[str],
    withdrawn: Sequence[str],
    area: str = WHOLE_AREA,
    election_of: ElectionOf = lambda area, end: None,
) -> Toplines:
    """`read_toplines` for rows whose dates have been read. Those `withdrawn` are not options."""
    name, work = rows.sheet.name, fieldwork.read_fieldwork(rows, area, election_of)
    figures = read_figures(rows, work, options, withdrawn)
    polls = work.loc[figures.options.index]
    whole = share_rules.denominators(figures.options, polls["n"])
    shares = figures.options.div(whole, axis=0)
    others = figures.others["figure"] / whole[figures.others.index].to_numpy()
    outside = others.where(others <= 1).groupby(level=0).agg(["sum", "max"])
    outside = outside.reindex(polls.index).fillna(0)
    polls = polls.assign(outside=outside["sum"])

    lacking = share_rules.other_match_ups(polls, shares, outside["max"])
    _require_match_up(rows, figures, lacking, named=bool(options))
    polls, shares = polls.drop(lacking.index), shares.drop(lacking.index)
    share_rules.require_sums(name, shares, whole)
    repeats = fieldwork.repeats(polls, shares)
    releases = Releases(polls.drop(repeats.index), shares)
    counted = releases.counted()
    notes = [*rows.notes, figures.note]
    if not options:
        share_rules.require_one_match_up(name, polls, shares)
        unlisted = shares.columns[shares.loc[counted.index].isna().all()]
        if len(unlisted) and len(unlisted) + 2 <= shares.shape[1]:
            names = ", ".join(unlisted)
            notes.append(f"{name}: no poll that counts lists {names}, so it is no option")
            shares = shares.drop(columns=unlisted)
            releases = Releases(releases.polls, shares)
        share_rules.require_standing(name, counted, shares.loc[counted.index])
    shares = shares.loc[counted.index]

    overlaps = releases.polls.index.difference(counted.index)
    reasons = [
        "another match-up, without " + lacking,
        repeats,
        pd.Series("overlaps a later release by its pollster", overlaps, dtype=object),
    ]
    left_out = figures.poll_of.map(pd.concat(reasons)).astype(object)
    left_out[figures.copies] = "entered twice"
    notes += _notes(name, counted, shares)
    found, absent = releases.as_of()
    return Toplines(found, tuple(shares.columns), absent, left_out.dropna(), notes, releases)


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
    found: list[set[int]] = [set() for _ in tables]
    for place, row in again.index[again]:
        found[place].add(row)
    return found


def _require_match_up(rows: DatedRows, figures: Figures, lacking: pd.Series, named: bool) -> None:
    """Refuse polls of another match-up, unless the user has said which match-up is meant."""
    sheet, others = rows.sheet, figures.others
    if len(lacking) == len(figures.options):
        every = ", ".join(lacking.unique())
        cause = f"each poll lacks one of {every}, so they are of different match-ups"
        raise InputError(f"{sheet.name}: {cause}. Name the options of one with --option")
    of_withdrawn = others.index[others["withdrawn"] & others["figure"].notna()]
    if named or (lacking := lacking[~lacking.index.isin(of_withdrawn)]).empty:
        return
    option = lacking.iloc[0]
    lacks = lacking.index[lacking == option]
    advice = (
        "though it is a main option in other polls. If those are of another match-up, name the "
        "options of one with --option"
    )
    if "answer" in rows.roles:
        raise InputError(
            f"{sheet.name}: {option!r} is not in the poll of {listing('row', lacks)}, {advice}"
        )
    raise sheet.error(option, sheet.cells.index.to_series().isin(lacks), advice)


def _notes(name: str, polls: pd.DataFrame, shares: pd.DataFrame) -> Iterator[str]:
    if not polls["pollster"].any():
        yield f"{name} names no pollster, so there are no house effects"
    for option, gaps in share_rules.gaps(polls, shares).items():
        if gaps.any():
            yield f"{name}: {option} is filled in from the nearest polls in {list_rows(gaps)}"
    if (alike := fieldwork.same_figures(polls, shares)).any():
        yield f"{name}: counted, though the same as another pollster's poll: {list_rows(alike)}"
    yield from share_rules.outlier_notes(name, polls, shares)
