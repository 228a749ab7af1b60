"""Polls that try other candidates against each other, which cannot be averaged as one."""

import numpy as np
import pandas as pd

from pollbench.core.errors import InputError
from pollbench.user_data.files.sheet import listing
from pollbench.user_data.tables.toplines.fieldwork import DatedRows, ordinals
from pollbench.user_data.tables.toplines.figures import Figures
from pollbench.user_data.tables.toplines.gaps import TRACEABLE
from pollbench.user_data.tables.toplines.parties import MANY, find_merger, former_parties
from pollbench.user_data.tables.toplines.share_rules import ROUNDING

# No pollster counts a candidate this large under Other: a poll without one asked something else.
_MAJOR = 0.25
_SIZEABLE = 0.1
_NAME_ONE = "Name the options of one with --option"


def other_match_ups(
    polls: pd.DataFrame, shares: pd.DataFrame, rival: pd.Series
) -> "pd.Series[str]":
    """For each poll that is of another match-up, an option that it lacks.

    A poll is of another match-up if it lacks a major option of its race, or if a major rival takes
    the place of one of the file's two leaders. `rival` is the share of each poll's largest
    candidate who is not an option.
    """
    usual = shares.groupby(polls["race"]).transform("mean")
    replaced = (rival > _MAJOR) & (shares.sum(axis=1) + rival <= ROUNDING)
    leaders = shares.columns.isin(shares.sum().nlargest(2).index)
    major = (usual > _MAJOR) | np.outer(replaced, leaders)
    # One option is no contest, however small the rival.
    alone = (shares.count(axis=1) < 2) & (rival > 0)
    missed = shares.isna() & (major | alone.to_numpy()[:, None])
    return missed[missed.any(axis=1)].idxmax(axis=1).astype(object)


def out_of_its_time(polls: pd.DataFrame, shares: pd.DataFrame, lacking: pd.Series) -> pd.Index:
    """The polls of many parties that are `lacking` one that is yet to come, or is long gone."""
    days = ordinals(polls["end"])
    launches = (shares * 0).add(days, axis=0).groupby(polls["race"]).transform("min")
    launch = launches.to_numpy()[
        polls.index.get_indexer(lacking.index), shares.columns.get_indexer(pd.Index(lacking))
    ]
    untimely = (days[lacking.index] < launch) | lacking.isin(former_parties(polls, shares))
    return lacking.index[untimely & (shares.count(axis=1)[lacking.index] >= MANY)]


def require_one(
    rows: DatedRows,
    figures: Figures,
    polls: pd.DataFrame,
    shares: pd.DataFrame,
    lacking: pd.Series,
    named: bool,
) -> None:
    """Unless the options are `named`, refuse any that stand in each other's place."""
    if named:
        _require_main_options(rows, figures, lacking, named)
        return
    name, kept = rows.sheet.name, polls.index.difference(lacking.index)
    merger = find_merger(polls, shares, shares.iloc[:, :0])
    if merger and merger.members[1:]:
        raise InputError(
            f"{name}: {merger.problem}",
            remedy=f"{merger.remedy}. Or keep one period's polls, with --window",
        )
    try:
        _require_main_options(rows, figures, lacking, named)
        _require_no_stand_ins(name, polls.loc[kept], shares.loc[kept])
    except InputError as error:
        # Among many, one name in place of another may be a party that was renamed.
        if merger and (shares.count(axis=1).median() >= MANY or lacking.empty):
            raise InputError(f"{error}. {merger.problem}", remedy=merger.remedy) from None
        raise
    if merger:
        raise InputError(
            f"{name}: {merger.problem}",
            remedy=f"{merger.remedy}. If they are different, name the options with --option",
        )


def _require_main_options(
    rows: DatedRows, figures: Figures, lacking: pd.Series, named: bool
) -> None:
    """Refuse polls of another match-up, unless the user has said which match-up is meant."""
    sheet = rows.sheet
    if len(lacking) == len(figures.options):
        every = ", ".join(lacking.unique())
        cause = f"each poll lacks one of {every}, so they are of different match-ups"
        raise InputError(f"{sheet.name}: {cause}", remedy=_NAME_ONE)
    of_withdrawn = figures.others.index[
        figures.others.filter(figures.withdrawn).notna().any(axis=1)
    ]
    if named or (lacking := lacking[~lacking.index.isin(of_withdrawn)]).empty:
        return
    option = lacking.iloc[0]
    lacks = lacking.index[lacking == option]
    though = "though it is a main option in other polls"
    remedy = "If those are of another match-up, name the options of one with --option"
    if "answer" in rows.roles:
        raise InputError(
            f"{sheet.name}: {option!r} is not in the poll of {listing('row', lacks)}, {though}",
            remedy=remedy,
        )
    raise sheet.error(option, sheet.cells.index.to_series().isin(lacks), though, remedy)


def _require_no_stand_ins(name: str, polls: pd.DataFrame, shares: pd.DataFrame) -> None:
    """Refuse a poll that tries one candidate in place of another: both cannot be options."""
    poll = polls.groupby(["series", "start", "end", "base"]).ngroup()
    shares = shares.loc[:, shares.mean() > TRACEABLE]
    listed = shares.notna()
    fullest = listed.sum(axis=1).groupby(poll).max()
    if len(mixed := fullest.index[listed.groupby(poll).any().sum(axis=1) > fullest]):
        versions = listed[poll == mixed[0]]
        names = ", ".join(shares.columns[versions.any() & ~versions.all()])
        raise InputError(
            f"{name}: one poll has different match-ups of {names} in "
            f"{listing('row', versions.index)}",
            remedy=_NAME_ONE,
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
                "different match-ups",
                remedy=_NAME_ONE,
            )
