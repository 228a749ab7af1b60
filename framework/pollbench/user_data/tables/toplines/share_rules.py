"""Toplines' shares: their scale, the options that a poll does not list, and likely slips."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from pollbench.core.errors import InputError
from pollbench.core.shell import quoted
from pollbench.user_data.files.sheet import listing
from pollbench.user_data.tables.toplines.columns import is_other

# Published shares are rounded, so they can add up to a little over the whole.
_ROUNDING = 1.03
# Rows that usually sum to no more than this are not counts, whatever n is.
_MOST_FOR_PERCENTS = 110
# No pollster counts a candidate this large under Other: a poll without one asked something else.
_MAJOR = 0.25
_SIZEABLE = 0.1
# An option has left the race after this many days unlisted: fewer if new pollsters omit it.
_GONE_FOR_NEW, _GONE = 14, 60
_HALF_LIFE = 7
_NEIGHBOURS = 7


def denominators(figures: pd.DataFrame, sizes: pd.Series) -> pd.Series:
    """What each poll's figures are out of: 1, 100 or its n. The whole file is on one scale."""
    sums = figures.sum(axis=1, min_count=1).dropna()
    named = sums / sizes[sums.index]
    counted = named.median() > 0.5 and named.between(0.25, _ROUNDING).all()
    if sums.median() > _MOST_FOR_PERCENTS and counted:
        return sizes
    return pd.Series(1 if sums.median() <= 2 else 100, sizes.index)


def require_sums(name: str, shares: pd.DataFrame, whole: pd.Series) -> None:
    """Refuse a poll whose shares come to more than everybody, or to next to nobody."""
    sums = shares.sum(axis=1)
    most = max(_ROUNDING, 1 + 0.005 * shares.shape[1]) + 1e-9
    if len(rows := sums.index[(sums > most) | (sums <= most / 100)]):
        listed = shares.loc[rows[0]].dropna().index
        raise InputError(
            f"{name}: {', '.join(listed) or 'the shares'} sum to {(sums * whole)[rows[0]]:g} in "
            f"{listing('row', rows)}, and are read as shares of {whole[rows[0]]:g}. "
            "Correct them or, if a column is no option, choose the options with --option"
        )


def other_match_ups(
    polls: pd.DataFrame, shares: pd.DataFrame, rival: pd.Series
) -> "pd.Series[str]":
    """For each poll that is of another match-up, an option that it lacks.

    A poll is of another match-up if it lacks a major option of its race, or if a major rival takes
    the place of one of the file's two leaders. `rival` is the share of each poll's largest
    candidate who is not an option.
    """
    usual = shares.groupby(polls["race"]).transform("mean")
    replaced = (rival > _MAJOR) & (shares.sum(axis=1) + rival <= _ROUNDING)
    leaders = shares.columns.isin(shares.sum().nlargest(2).index)
    major = (usual > _MAJOR) | np.outer(replaced, leaders)
    # One option is no contest, however small the rival.
    alone = (shares.count(axis=1) < 2) & (rival > 0)
    missed = shares.isna() & (major | alone.to_numpy()[:, None])
    return missed[missed.any(axis=1)].idxmax(axis=1).astype(object)


def require_one_match_up(name: str, polls: pd.DataFrame, shares: pd.DataFrame) -> None:
    """Refuse a poll that tries one candidate in place of another: both cannot be options."""
    poll = polls.groupby(["series", "start", "end", "base"]).ngroup()
    listed = shares.notna()
    fullest = listed.sum(axis=1).groupby(poll).max()
    if len(mixed := fullest.index[listed.groupby(poll).any().sum(axis=1) > fullest]):
        versions = listed[poll == mixed[0]]
        names = ", ".join(shares.columns[versions.any() & ~versions.all()])
        raise InputError(
            f"{name}: one poll has different match-ups of {names} in "
            f"{listing('row', versions.index)}. Name the options of one with --option"
        )
    if listed.all(axis=None):
        return
    for race in polls.groupby("race").indices.values():
        large = shares.columns[shares.iloc[race].mean() > _SIZEABLE]
        there = listed.iloc[race][large].to_numpy(int)
        if len(apart := np.argwhere(there.T @ there == 0)):
            first, second = large[apart[0]]
            raise InputError(
                f"{name}: no poll lists both {first!r} and {second!r}, so the polls are of "
                "different match-ups. Name the options of one with --option"
            )


def require_standing(name: str, polls: pd.DataFrame, shares: pd.DataFrame) -> None:
    """Refuse an option that the polls have dropped, since `fill_gaps` would keep it in the race."""
    polls = polls.sort_values("end", kind="stable")
    for option in shares.columns[shares.isna().any() & shares.notna().any()]:
        listed = shares[option].notna()[polls.index]
        last = max(polls["end"][listed])
        since = polls[(polls["end"] > last) & polls["race"].isin(polls["race"][listed])]
        habit = listed[polls["end"] <= last].groupby(polls["series"]).last()
        habits = since["series"].map(habit.astype(float))
        days = (max(since["end"], default=last) - last).days
        gone = (habits == 1).any() or days > (_GONE_FOR_NEW if habits.isna().any() else _GONE)
        # It is still there if Other has grown to hold it.
        rest = shares.loc[:, [n != option and is_other(n) for n in shares.columns]].sum(axis=1)
        grown = rest[since.index].mean() - rest[listed.index[listed]].mean()
        if gone and not grown > shares[option].mean() / 2:
            raise InputError(
                f"{name}: no poll after {last} lists {option!r}: {listing('row', since.index)}. "
                f"If it has left the race, give --withdrawn {quoted(option)}. If it still stands, "
                "name every option with --option"
            )


def gaps(polls: pd.DataFrame, shares: pd.DataFrame) -> pd.DataFrame:
    """Where a poll does not list an option that another poll of its race does."""
    return shares.isna() & shares.notna().groupby(polls["race"]).transform("any")


def fill_gaps(polls: pd.DataFrame, shares: pd.DataFrame) -> pd.DataFrame:
    """An option that a poll does not list gets its share in the nearest polls that do.

    That comes out of the poll's Other, then of those who named nobody, then of all its options.
    It stays NaN in a race where no poll lists it.
    """
    if not (unlisted := gaps(polls, shares).to_numpy()).any():
        return shares
    values, extra = shares.to_numpy(float, copy=True), np.zeros(shares.shape)
    days = np.array([end.toordinal() for end in polls["end"]])
    for race in polls.groupby("race").indices.values():
        if unlisted[race].any():
            extra[race] = np.where(unlisted[race], _nearby(days[race], values[race]), 0)
    added = extra.sum(axis=1)
    for other in (i for i, name in enumerate(shares) if is_other(str(name))):
        values[:, other] = (values[:, other] - added).clip(min=0)
    room = (1 - added).clip(min=0) / np.nansum(values, axis=1).clip(min=1e-9)
    values *= np.where(added > 0, room.clip(max=1), 1)[:, None]
    return pd.DataFrame(np.where(unlisted, extra, values), shares.index, shares.columns)


def _nearby(days: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Each option's mean around each poll, with weights that halve as the days between grow."""
    distinct, place = np.unique(days, return_inverse=True)
    totals = np.zeros((len(distinct), 2, values.shape[1]))
    np.add.at(totals, place, np.stack([np.nan_to_num(values), ~np.isnan(values)], axis=1))
    # The cap keeps a poll that is decades away from weighing exactly nothing.
    halvings = (abs(distinct[:, None] - distinct) / _HALF_LIFE).clip(max=900)
    sums, weights = np.tensordot(np.exp2(-halvings), totals, 1).swapaxes(0, 1)
    return np.asarray((sums / np.where(weights > 0, weights, 1))[place])


def outlier_notes(name: str, polls: pd.DataFrame, shares: pd.DataFrame) -> Iterator[str]:
    """A note of the polls that are too far from those around them for chance or a house effect."""
    ordered = shares.loc[polls.sort_values("end", kind="stable").index]
    around = ordered.groupby(polls["race"]).rolling(_NEIGHBOURS, 3, center=True).median()
    usual = around.droplevel(0).loc[shares.index]
    # On this scale a share's standard error is 1 / √n, whatever its size.
    first, second = (2 * np.arcsin(np.sqrt(table.clip(upper=1))) for table in (shares, usual))
    excess = pd.DataFrame(first - second).abs().sub(0.2 + 3 / np.sqrt(polls["n"]), axis=0)
    odd = excess[(excess > 0).any(axis=1)]
    if len(odd):
        row, *others = odd.max(axis=1).sort_values(ascending=False, kind="stable").index
        option = str(odd.loc[row].idxmax())
        there, near = (float(table[option][row]) for table in (shares, usual))
        also = f". Also suspect: {listing('row', others)}" if others else ""
        yield (
            f"{name}: row {row} is suspect, and was counted: {option} has {there:.1%} there, "
            f"and {near:.1%} in the polls around it{also}"
        )
