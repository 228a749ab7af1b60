"""The rule that counts each piece of fieldwork once."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Sequence
from datetime import date

from pollbench.core.errors import InputError
from pollbench.core.poll import Poll
from pollbench.lazy import pd


def count_once(polls: Iterable[Poll], ranks: Sequence[float] | None = None) -> list[Poll]:
    """The polls, in their order, less each that shares a day with a later one that is kept.

    - `polls`: those of one election. A poll is compared only with its pollster's in the same area,
      and one that names no pollster only with its exact copies.
    - `ranks`: a number for each poll, which chooses among versions that end on the same day. The
      lowest is kept, so likely voters might have 0 and registered voters 1. In a tie, or with no
      ranks, the largest poll is kept.
    """
    polls = list(polls)
    if ranks is not None and len(ranks) != len(polls):
        raise InputError(f"There are {len(ranks)} ranks for {len(polls)} polls")
    codes: dict[Hashable, int] = {}
    rows = pd.DataFrame(
        {
            "series": [codes.setdefault((p.area, house_of(p)), len(codes)) for p in polls],
            "base": 0 if ranks is None else list(ranks),
            **{name: [getattr(poll, name) for poll in polls] for name in ("start", "end", "n")},
        }
    )
    again = overlapped(latest_first(rows)).sort_index()
    return [poll for poll, repeat in zip(polls, again, strict=True) if not repeat]


def house_of(poll: Poll) -> Hashable:
    """Its pollster. Only the same figures link polls that name none."""
    return poll.pollster or (poll.start, poll.end, *poll.counts())


def latest_first(polls: pd.DataFrame) -> pd.DataFrame:
    """Sorted as `overlapped` needs: by series, then the latest and best release first."""
    keys = ["series", "end", "base", "n"]
    return polls.sort_values(keys, ascending=[True, False, True, False], kind="stable")


def overlapped(polls: pd.DataFrame) -> pd.Series[bool]:
    """Whether each release shares a day with a later one of its series that is kept."""
    found, current, earliest = [], None, date.max
    for series, start, end in polls[["series", "start", "end"]].to_numpy().tolist():
        found.append(series == current and end >= earliest)
        if not found[-1]:
            current, earliest = series, start
    return pd.Series(found, polls.index, dtype=bool)
