"""The table for choosing a method."""

from collections.abc import Sequence
from dataclasses import replace

from pollbench.core.leagues import LEAGUES, counted_units
from pollbench.display.grid import Grid, words
from pollbench.user_data.advice import RESPONDENTS, Advice


def choosing_table(advice: Sequence[Advice]) -> Grid:
    """A row for each kind of job."""
    columns = [
        replace(words("Job", [LEAGUES[one.league] for one in advice]), wrap_at=16),
        words("Evidence", [counted_units(one.league, one.elections) for one in advice], minor=True),
        words("Cannot be told from the best", map(_methods, advice)),
        words("Error removed", map(_removed, advice)),
        words("Margin", [f"±{100 * one.margin:.0f}" for one in advice]),
    ]
    note = (
        "Methods are at their best, least error first, and † is tied only with past vote. Error "
        "removed is their part of the raw poll's. The margin is in points, with total error, for "
        f"a share of 50% among {RESPONDENTS:,} respondents."
    )
    return Grid("Which method to choose", columns, [note])


def _methods(one: Advice) -> str:
    names = [f"{name}†" if name in one.need_past_vote else name for name in one.methods]
    return ", ".join([*names, "the raw poll"] if one.raw_is_tied else names)


def _removed(one: Advice) -> str:
    ends = min(one.removed, default=0), max(one.removed, default=0)
    return " to ".join(dict.fromkeys(f"{end:.0%}" for end in ends))
