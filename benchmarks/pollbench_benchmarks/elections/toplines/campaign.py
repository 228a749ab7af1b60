"""One election's polls and result, and the rules that turn published figures into `Poll`s."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date, timedelta

from pollbench import Election, Poll
from pollbench.lazy import pd

# The customary least for a published poll. A size under `_LEAST_N` is a slip or a code.
_ASSUMED_N, _LEAST_N = 1000, 100
# A poll that would be more than this part filled in is mostly other polls' figures.
_MOST_FILLED = 0.25


@dataclass(frozen=True, eq=False)
class Campaign:
    """An election in one area, with the polls since the one before. All shares are percents.

    `result` has every party that the source knows, and `listed` names those that are scored.
    `rows` holds the polls as published, oldest first: `pollster`, `start`, `end`, `n` and a column
    for each listed party, which is NaN where the poll does not report it.
    """

    area: str
    date: date
    result: Mapping[str, float]
    listed: list[str]
    rows: pd.DataFrame

    def within(self, days: int) -> pd.Series[bool]:
        """Whether each row ended in the last so many days."""
        return self.rows["end"] >= pd.Timestamp(self.date - timedelta(days))

    def polls(self, days: int) -> list[Poll]:
        """The polls of the last so many days, each with a share for every listed party.

        A party that a poll does not report has its latest reported share, or 0 if it has none yet,
        so no poll borrows from a later day.
        """
        published = self.rows[self.listed]
        shares = published.ffill().fillna(0)
        total = shares.sum(axis=1)
        kept = self.within(days) & (published.sum(axis=1) >= (1 - _MOST_FILLED) * total)
        fractions = shares.div(total.clip(lower=100), axis=0)[kept].to_numpy().tolist()
        about = self.rows.loc[kept, ["pollster", "start", "end", "n"]].to_numpy().tolist()
        return [
            Poll.topline(
                dict(zip(self.listed, row, strict=True)),
                n if n >= _LEAST_N else _ASSUMED_N,
                area=self.area,
                # A start after the end is a slip.
                start=start.date() if start <= end else None,
                end=end.date(),
                pollster=pollster,
            )
            for row, (pollster, start, end, n) in zip(fractions, about, strict=True)
        ]

    def election(self, polls: list[Poll], successors: Mapping[str, str]) -> Election:
        """As later tasks see it, with the unlisted parties too, since they may be listed then."""
        total = sum(self.result.values())
        shares = [share / total for share in self.result.values()]
        parties = list(self.result)
        return Election(
            self.date, {self.area: shares}, polls, parties=parties, successors=successors
        )
