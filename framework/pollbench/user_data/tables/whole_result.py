"""Telling a whole result from its parts: subtotals among the rows, by-elections among the dates."""

import re
from collections.abc import Mapping, Sequence
from datetime import date
from typing import cast

import numpy as np
import pandas as pd

from pollbench.core.errors import InputError
from pollbench.core.table import Floats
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
_SUBTOTAL = re.compile(r"\b((sub)?total[est]?|totaal|(ins)?gesamt|summe)\b")
# The search for subtotals with ordinary names is quadratic in the rows.
_MOST_SEARCHED = 4000
# Among more rows than this, a sum that is only nearly right is likely to be chance.
_FEW_ROWS, _NEARLY = 20, 0.002
# An election of less than the first part of the country is a by-election, and one of more than the
# second is general, as where a seat's poll is put off.
_BY_ELECTION, _GENERAL = 0.5, 0.9
# Under new boundaries, an election with this share of the last one's votes is surely general.
_LOW_TURNOUT = 0.75
# Even a row that is called the whole is a by-election's with less than this share.
_FAR_FEWER = 0.25
_MOST_PHASED_DAYS = 60
# More by-elections than this are seldom held on one day.
_SEVERAL_AREAS = 5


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
    return _is_whole(area) or bool(_SUBTOTAL.search(key(area)))


def _adding_up_to_whole(name: str, votes: pd.DataFrame) -> pd.DataFrame:
    """The rows that count each vote once: the whole's own, or else those that are no totals."""
    totals = votes[list(map(_is_total, votes.index))]
    parts = votes.drop(totals.index)
    unnamed = _unnamed_subtotals(parts) if len(parts) <= _MOST_SEARCHED else {}
    areas = parts.drop(list(unnamed))
    # The whole may also cover areas that have no row.
    sums = totals.sum(axis=1)
    enough = len(sums) and sums.max() >= (1 - CENSUS_NOISE) * areas.sum().sum()
    if enough and _is_whole(str(sums.idxmax())):
        return votes.loc[[sums.idxmax()]]
    running = _running_sums(areas)
    runs = {str(area): _runs(running, row, CENSUS_NOISE) for area, row in totals.iterrows()}
    if odd := [repr(area) for area, its_runs in runs.items() if not its_runs]:
        raise InputError(
            f"{name}: the {listing('total', odd)} cannot be matched to the rows, so nothing shows "
            "what the whole is. Keep the areas' rows alone, or the whole's"
        )
    is_checked = any(range(len(areas)) in its_runs for its_runs in runs.values())
    for area, covered in unnamed.items():
        if not (is_checked or len(covered) == len(parts) - 1):
            raise InputError(
                f"{name}: {area!r} is the sum of the {listing('area', covered)}. Remove its row"
            )
    return areas


def _unnamed_subtotals(parts: pd.DataFrame) -> dict[str, pd.Index]:
    """Each row that is the sum of a run of others, and their names."""
    subtotals, running = {}, _running_sums(parts)
    for place, (area, row) in enumerate(parts.iterrows()):
        for run in _runs(running, row, _NEARLY if len(parts) <= _FEW_ROWS else 0):
            if len(run) > 1 and place not in run:
                subtotals[str(area)] = parts.index[run]
    return subtotals


def _running_sums(parts: pd.DataFrame) -> Floats:
    """Each party's votes above each row, and then in all the rows."""
    return np.vstack([np.zeros(parts.shape[1]), parts.cumsum()])


def _runs(running: Floats, total: pd.Series, tolerance: float) -> list[range]:
    """The runs of rows that add up to this one, to within a fraction of its votes."""
    wanted = total.to_numpy()
    sums, slack = running.sum(axis=1), max(0.5, tolerance * wanted.sum())
    ends = np.searchsorted(sums, sums + wanted.sum() - slack).clip(max=len(running) - 1)
    starts = np.flatnonzero((np.abs(running[ends] - running - wanted) < slack).all(axis=1))
    return [range(start, ends[start]) for start in starts]


def with_phases_joined(table: pd.DataFrame) -> pd.DataFrame:
    """The rows, with one date for an election in which different areas voted on different days."""
    # Two rows may as well be a nation's and a by-election's.
    if len(table) < 3:
        return table
    dated, last, areas = {}, date.max, set[str]()
    for day in sorted(set(table["election"]), reverse=True):
        that_day = set(table["area"][table["election"] == day])
        if (
            (last - day).days > _MOST_PHASED_DAYS
            or areas & that_day
            or any(map(_is_whole, that_day | areas))
        ):
            last, areas = day, set()
        dated[day] = last
        areas |= that_day
    return table.assign(election=table["election"].map(dated))


def by_elections(name: str, table: pd.DataFrame, votes: pd.DataFrame) -> list[date]:
    """The dates on which only a small part of the last general election's country voted.

    `table` has each row's `election` and `area`. A last one that may be a part is refused.
    """
    totals = votes.sum(axis=1).set_axis(pd.Index(table["area"]))
    elections = {
        cast(date, day): totals.iloc[rows]
        for day, rows in table.groupby("election").indices.items()
    }
    general, *later = sorted(elections)
    dates, doubtful = [], None
    for day in later:
        part = _part_of(elections[general], elections[day])
        if part < _BY_ELECTION:
            dates.append(day)
        elif part >= _GENERAL:
            general, doubtful = day, None
        else:
            doubtful = day
    if doubtful:
        areas = listing("area", elections[doubtful].index)
        raise InputError(
            f"{name}: the election of {doubtful} has only the {areas}, which may be a part of "
            f"those of {general}. Keep the one that is the last result, or call the whole 'Total'"
        )
    return dates


def _without_totals(areas: pd.Series) -> pd.Series:
    """The rows that are no totals, if there are any."""
    parts = areas[[not _is_total(area) for area in areas.index]]
    return parts if len(parts) else areas.nlargest(1)


def _part_of(general: pd.Series, later: pd.Series) -> float:
    """How much of a `general` election a `later` one covers, or NaN if nothing shows it.

    Each has its areas' votes, or the sums of their shares.
    """
    counted = min(later.max(), general.max()) > MOST_PERCENT
    old, new = _without_totals(general), _without_totals(later)
    ratio = max(later.max(), new.sum()) / max(general.max(), old.sum())
    if any(map(_is_whole, later.index)):
        return 0 if counted and ratio < _FAR_FEWER else 1
    if new.index.isin(old.index).all():
        return float(old[new.index].sum() / old.sum())
    # With one row each, nothing tells a renamed whole from another part.
    if counted and (len(old) + len(new) > 2 or ratio < _BY_ELECTION * _LOW_TURNOUT):
        return float(ratio / _LOW_TURNOUT)
    if old.index.isin(new.index).all():
        return 1
    if len(new) == 1 or (len(old) == 1 and len(new) < _SEVERAL_AREAS):
        return np.nan
    return len(new) / len(old) / _LOW_TURNOUT
