"""Telling a whole result from its parts: subtotals among the rows, by-elections among the dates."""

import re
from collections.abc import Mapping, Sequence
from datetime import date
from typing import cast

import numpy as np
import pandas as pd

from pollbench.core.errors import InputError
from pollbench.user_data.files.sheet import listing
from pollbench.user_data.spelling import key
from pollbench.user_data.tables.populations.totals import CENSUS_NOISE, like_total

# Amounts that add up to more than this are votes, and not percents.
MOST_PERCENT = 150
# The words of a total that covers everything, as `North Total` and `All Saints` do not.
_OF_THE_WHOLE = frozenset(
    {"total", "totals", "grand", "all", "overall", "sum", "everyone", "gesamt", "insgesamt"}
    | {"totaal", "totale", "totalt", "ensemble", "national", "nation", "nationwide", "country"}
    | {"votes", "vote", "areas", "seats", "regions", "states", "districts", "constituencies"}
)
# The search for subtotals with ordinary names is quadratic in the rows.
_MOST_SEARCHED = 4000
# An election of less than the first part of the country is a by-election, and one of more than the
# second is general, as where a seat's poll is put off.
_BY_ELECTION, _GENERAL = 0.5, 0.9
_FAR_FEWER = 0.4
_MOST_PHASED_DAYS = 60


def comparable_votes(
    name: str,
    rows: pd.DataFrame,
    votes: pd.DataFrame,
    areas: Sequence[str],
    sizes: Mapping[str, float],
) -> pd.DataFrame:
    """One election's votes in each of the areas, on a scale on which the areas can be added up.

    A lone area that has no row of its own is the whole.
    """
    votes = votes.fillna(0).set_axis(rows["area"])
    totals = votes.sum(axis=1)
    amounts = rows.set_index("area").get("size", pd.Series(sizes, dtype=float))
    if not (counted := bool(totals.max() > MOST_PERCENT)):
        votes = votes.mul(amounts.reindex(votes.index).fillna(1) / totals, axis=0)
    if areas[1:] or areas[0] in votes.index:
        return votes[votes.index.isin(areas)].copy()
    wholes = list(filter(_is_whole, votes.index))
    if len(votes) == 1 or (len(wholes) == 1 and not counted):
        whole = votes.loc[wholes or votes.index]
    elif counted or "size" in rows:
        whole = _adding_up_to_whole(name, votes)
    else:
        raise cannot_add_up(name)
    return whole.sum().to_frame(areas[0]).T


def cannot_add_up(name: str) -> InputError:
    return InputError(
        f"{name} has shares in several areas, which cannot be added up. Give votes, a column "
        "'size', or for a poll with no areas the whole's row alone"
    )


def _is_whole(area: str) -> bool:
    return like_total(area) and set(re.findall(r"\w+", key(area))) <= _OF_THE_WHOLE


def _is_total(area: str) -> bool:
    return _is_whole(area) or (like_total(area) and "total" in key(area))


def _adding_up_to_whole(name: str, votes: pd.DataFrame) -> pd.DataFrame:
    """The rows that count each vote once: the whole's own, or else those that are no totals."""
    totals = votes[list(map(_is_total, votes.index))]
    parts = votes.drop(totals.index)
    unnamed = _unnamed_subtotals(parts) if len(parts) <= _MOST_SEARCHED else {}
    least = (1 - CENSUS_NOISE) * parts.drop(list(unnamed)).sum().sum()
    # The whole may also cover areas that have no row.
    if len(totals) and (sums := totals.sum(axis=1)).max() >= least:
        largest = str(sums.idxmax())
        if _is_whole(largest) or sums[largest] <= (1 + 2 * CENSUS_NOISE) * least:
            return votes.loc[[largest]]
    if unnamed:
        area, covered = next(iter(unnamed.items()))
        if len(covered) == len(parts) - 1:
            return votes.loc[[area]]
        raise InputError(
            f"{name}: {area!r} is the sum of the {listing('area', covered)}. Remove its row"
        )
    if odd := [repr(a) for a, row in totals.iterrows() if not _runs(parts, row, CENSUS_NOISE)]:
        raise InputError(
            f"{name}: the {listing('total', odd)} cannot be matched to the rows, so nothing shows "
            "what the whole is. Keep the areas' rows alone, or the whole's"
        )
    return parts


def _unnamed_subtotals(parts: pd.DataFrame) -> dict[str, pd.Index]:
    """Each row that is exactly the sum of a run of others, and their names."""
    found = {}
    for place, (area, row) in enumerate(parts.iterrows()):
        for run in _runs(parts, row, 0):
            if len(run) > 1 and place not in run:
                found[str(area)] = parts.index[run]
    return found


def _runs(parts: pd.DataFrame, total: pd.Series, tolerance: float) -> list[range]:
    """The runs of rows that add up to this one, to within a fraction of its votes."""
    wanted, values = total.to_numpy(), parts.to_numpy()
    running = np.vstack([np.zeros(len(wanted)), values.cumsum(axis=0)])
    sums, slack = running.sum(axis=1), max(0.5, tolerance * wanted.sum())
    ends = np.searchsorted(sums, sums + wanted.sum() - slack).clip(max=len(parts))
    starts = np.flatnonzero((np.abs(running[ends] - running - wanted) < slack).all(axis=1))
    return [range(start, ends[start]) for start in starts]


def with_phases_joined(table: pd.DataFrame) -> pd.DataFrame:
    """The rows, with one date for an election in which different areas voted on different days."""
    dated, last, areas = {}, date.max, set[str]()
    for day in sorted(set(table["election"]), reverse=True):
        own = set(table["area"][table["election"] == day])
        if (last - day).days > _MOST_PHASED_DAYS or areas & own or any(map(_is_whole, own | areas)):
            last, areas = day, set()
        dated[day] = last
        areas |= own
    return table.assign(election=table["election"].map(dated))


def by_elections(name: str, table: pd.DataFrame, votes: pd.DataFrame) -> list[date]:
    """The dates on which only a small part of the country voted, going by its fullest election.

    `table` has each row's `election` and `area`. A part of middling size is refused.
    """
    totals = votes.sum(axis=1).set_axis(pd.Index(table["area"]))
    elections = {
        cast(date, day): totals.iloc[rows]
        for day, rows in table.groupby("election").indices.items()
    }
    fullest = max(elections, key=lambda day: (_extent(elections[day]), day))
    found = []
    for day, areas in elections.items():
        part = _part_of(elections[fullest], areas)
        if part < _BY_ELECTION:
            found.append(day)
        elif day > fullest and not part >= _GENERAL:
            raise InputError(
                f"{name}: the election of {day} has only the {listing('area', areas.index)}, "
                f"which may be a part of those of {fullest}. Keep the one that is the last result"
            )
    return found


def _extent(areas: pd.Series) -> tuple[bool, float]:
    """How much an election covers: its votes or, if it has shares, its rows."""
    if areas.max() > MOST_PERCENT:
        return True, float(_without_totals(areas).sum())
    return False, np.inf if any(map(_is_whole, areas.index)) else len(areas)


def _without_totals(areas: pd.Series) -> pd.Series:
    """The rows that are no totals, if there are any."""
    parts = areas[[not _is_total(area) for area in areas.index]]
    return parts if len(parts) else areas.nlargest(1)


def _part_of(fullest: pd.Series, areas: pd.Series) -> float:
    """How much of the `fullest` election another covers, or NaN if nothing shows it."""
    counted = min(areas.max(), fullest.max()) > MOST_PERCENT
    has_whole = any(map(_is_whole, areas.index))
    full, parts = _without_totals(fullest), _without_totals(areas)
    if not has_whole and parts.index.isin(full.index).all():
        return float(full[parts.index].sum() / full.sum())
    if counted:
        # Boundaries and turnout change, so only far fewer votes show a part.
        return 1 if max(areas.max(), parts.sum()) > _FAR_FEWER * full.sum() else 0
    if has_whole or 1 < len(parts) >= _BY_ELECTION * len(full):
        return 1
    return 0 if len(parts) > 1 else np.nan
