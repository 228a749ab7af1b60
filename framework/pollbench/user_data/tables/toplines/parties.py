"""Parties that come, go or merge while they are being polled."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from pollbench.core.errors import InputError
from pollbench.core.shell import quoted
from pollbench.user_data.files.sheet import listing
from pollbench.user_data.tables.recodes import merge_recode
from pollbench.user_data.tables.toplines.columns import is_other
from pollbench.user_data.tables.toplines.fieldwork import ordinals
from pollbench.user_data.tables.toplines.figures import OPTION
from pollbench.user_data.tables.toplines.gaps import CHANGEOVER_DAYS, TRACEABLE

# A party that no poll of this many last days lists is no option, unless it is named.
CURRENT_DAYS = 60
# A party replaces others only if its share is within this factor of theirs.
_ALIKE = 1.6
_LATEST_POLLS = 5
# A poll of this many options is of parties, and one of fewer may be of candidates.
MANY = 5
# Among many parties, smaller ones than this come and go with each pollster's threshold.
_NOTABLE = 0.05


@dataclass(frozen=True)
class Merger:
    """A `party` that is never listed beside its `members`, and has about their share."""

    party: str
    members: list[str]

    @property
    def problem(self) -> str:
        return f"{self.party!r} takes the place of {' and '.join(map(repr, self.members))}"

    @property
    def remedy(self) -> str:
        recode = merge_recode(OPTION, self.party, self.members)
        return f"To count them as one party throughout, give --recodes a file with: {recode}"


def find_merger(polls: pd.DataFrame, shares: pd.DataFrame, others: pd.DataFrame) -> Merger | None:
    """The merger of most members, if any. Those may be among the `others`, who are no options."""
    every = pd.concat([shares, others], axis=1)
    every = every.loc[polls.index, [not is_other(name) for name in every.columns]]
    mergers: list[Merger] = []
    for _, rows in polls.groupby("race"):
        mergers += _mergers(ordinals(rows["end"]).to_numpy(), every.loc[rows.index], shares.columns)
    return max(mergers, key=lambda merger: len(merger.members), default=None)


def _mergers(days: np.ndarray, shares: pd.DataFrame, options: pd.Index) -> Iterator[Merger]:
    """Those of one race, each judged by two successive polls. The latest parties come first."""
    order = np.argsort(days, kind="stable")
    values, names = shares.to_numpy()[order], shares.columns
    listed = ~np.isnan(values)
    sometimes = listed.any(axis=0) & ~listed.all(axis=0) & names.isin(options)
    for party in sorted(np.flatnonzero(sometimes), key=lambda party: -listed[:, party].argmax()):
        there = listed[:, party]
        change = np.flatnonzero(there[1:] != there[:-1])[-1]
        with_it, without = (change, change + 1) if there[change] else (change + 1, change)
        share = values[with_it, party]
        members = ~listed[there].any(axis=0) & (values[without] > share / 10)
        least = TRACEABLE if members.sum() > 1 else _NOTABLE
        if share > least and 1 / _ALIKE < values[without, members].sum() / share < _ALIKE:
            yield Merger(names[int(party)], list(names[members]))


def former_parties(polls: pd.DataFrame, shares: pd.DataFrame) -> list[str]:
    """The options that no race's polls have listed in its last `CURRENT_DAYS`."""
    days = ordinals(polls["end"])
    recent = days >= days.groupby(polls["race"]).transform("max") - CURRENT_DAYS
    return list(shares.columns[shares.loc[days.index[recent]].isna().all()])


def counted_as_other(shares: pd.DataFrame, former: list[str]) -> pd.DataFrame:
    """The shares with the `former` parties added to Other, which is made if there is none."""
    current = shares.drop(columns=former)
    if other := next(filter(is_other, current.columns), None):
        return current.assign(**{other: shares[[other, *former]].sum(axis=1, min_count=1)})
    # A blank would be filled in from the polls that list them.
    return current.assign(Other=shares[former].sum(axis=1))


def require_standing(name: str, polls: pd.DataFrame, shares: pd.DataFrame) -> None:
    """Refuse an option that the polls have just dropped, as filling it in would keep it going."""
    polls = polls.sort_values("end", kind="stable")
    shares = shares.loc[polls.index]
    others = shares.loc[:, list(map(is_other, shares.columns))]
    # In a table with a column for Other, a poll that leaves it blank has it in the rest.
    rest = others.sum(axis=1, min_count=1).fillna(1 - shares.sum(axis=1) if others.size else 0)
    least = _NOTABLE if shares.count(axis=1).median() >= MANY else TRACEABLE
    for option in shares.columns[shares.isna().any() & shares.notna().any()].difference(
        others.columns
    ):
        listed = shares[option].notna()
        last = max(polls["end"][listed])
        since = polls[(polls["end"] > last) & polls["race"].isin(polls["race"][listed])]
        habit = listed[polls["end"] <= last].groupby(polls["series"]).last()
        habits = since["series"].map(habit.astype(float))
        days = (max(since["end"], default=last) - last).days
        allowed = CHANGEOVER_DAYS if habits.isna().any() else CURRENT_DAYS
        gone = (habits == 1).any() or days > allowed
        lately = listed.index[listed][-_LATEST_POLLS:]
        share = shares[option][lately].mean()
        # It is still there if Other has grown to hold it.
        grown = rest[since.index].mean() - rest[lately].mean()
        if gone and share > least and not grown > share / 2:
            raise InputError(
                f"{name}: no poll after {last} lists {option!r}: {listing('row', since.index)}",
                remedy=f"If it has left the race, give --withdrawn {quoted(option)}. "
                "If it has joined another, give --recodes a file with: "
                f"{merge_recode(OPTION, 'NAME', [option])}. "
                "If it still stands, name every option with --option",
            )
