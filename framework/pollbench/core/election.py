"""An official result, and an earlier election as a task's history holds it."""

import datetime as dt
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

from pollbench.core.errors import InputError, checked_date
from pollbench.core.poll import Poll
from pollbench.lazy import pd

Result = Mapping[str, Sequence[float]]
PAST_VOTE = "past_vote"


def checked_result(result: Result, options: Sequence[str]) -> dict[str, tuple[float, ...]]:
    """An official result as plain numbers, which keep no link to the table they came from.

    Shares are in the order of the options, unless they are labelled with them.
    """
    plain = {}
    rows: Iterable[tuple[Any, Any]]
    rows = result.iterrows() if isinstance(result, pd.DataFrame) else result.items()
    for area, given in rows:
        try:
            labelled = (
                given.items() if hasattr(given, "items") else zip(options, given, strict=True)
            )
            found = {option: float(share) for option, share in labelled}
        except (TypeError, ValueError):
            found = {}
        fits = set(found) == set(options)
        shares = plain[str(area)] = tuple(found[option] for option in options) if fits else ()
        if not (fits and min(shares) >= 0 and abs(sum(shares) - 1) < 1e-6):
            raise InputError(
                f"The result in {area} is not a share for each option, {tuple(options)}: {given}"
            )
    return plain


class _Checked(dict[str, tuple[float, ...]]):
    """A result that is known to fit these options, so that no part of a task checks it again."""

    options: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class Election:
    """An earlier election: its polls, and each area's shares in the order of the options.

    `electorate` counts each area's people by their level of `PAST_VOTE`, non-voters included.

    Where other parties stood than at the task's election, `parties` names the shares given, and
    `successors` maps a party to the later one that takes its votes, which may have a successor too.
    A task's history still has the `result` in the task's options, as `among` gives it, while the
    polls keep their own options.
    """

    date: dt.date
    result: Result
    polls: Sequence[Poll] = ()
    electorate: Mapping[str, Mapping[str, float]] = field(default_factory=dict)
    parties: Sequence[str] = ()
    successors: Mapping[str, str] = field(default_factory=dict)
    _by_party: Result | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "date", checked_date("An election's date", self.date))
        object.__setattr__(self, "electorate", plain(self.electorate, float))
        object.__setattr__(self, "polls", tuple(p for p in self.polls if p.end <= self.date))
        object.__setattr__(self, "parties", tuple(self.parties))
        object.__setattr__(self, "successors", dict(self.successors))
        if len(set(self.parties)) < len(self.parties):
            raise InputError(f"An election's parties must be distinct, not {self.parties}")
        if self.successors and not self.parties:
            raise InputError("An election with successors must name its parties")
        if self.parties and self._by_party is None:
            object.__setattr__(self, "_by_party", checked_result(self.result, self.parties))

    def among(self, options: Sequence[str]) -> Self:
        """The election with its result as shares of these `options`.

        An option that did not stand gets 0, and a party with no successor among them is left out.
        So is an area where none of them won a vote.
        """
        options, given = tuple(options), self.result
        if isinstance(given, _Checked) and given.options == options:
            return self
        if self._by_party is not None:
            result = _Checked(self._inherited(self._by_party, options))
        else:
            result = _Checked(checked_result(_labelled(given), options))
        result.options = options
        polls = [
            poll
            if self.parties and set(poll.options) != set(options)
            else poll.with_options(options)
            for poll in self.polls
        ]
        return replace(self, result=result, polls=polls)

    def _inherited(self, result: Result, options: tuple[str, ...]) -> dict[str, tuple[float, ...]]:
        heirs = [self._heir(party, options) for party in self.parties]
        found = {}
        for area, shares in result.items():
            votes = dict.fromkeys(options, 0.0)
            for heir, share in zip(heirs, shares, strict=True):
                if heir in votes:
                    votes[heir] += share
            if total := sum(votes.values()):
                found[area] = tuple(share / total for share in votes.values())
        return found

    def _heir(self, party: str, options: tuple[str, ...]) -> str:
        """The first of the `options` in the party's line of successors, or else the line's end."""
        left = dict(self.successors)
        while party not in options and party in left:
            party = left.pop(party)
        return party


def _labelled(result: Result) -> Any:
    """A result that was checked for some options, labelled so that they can change order."""
    if not isinstance(result, _Checked):
        return result
    return {a: dict(zip(result.options, shares, strict=True)) for a, shares in result.items()}


def plain(nested: Mapping[str, Mapping[str, Any]], kind: type) -> dict[str, dict[str, Any]]:
    """Nested mappings as dictionaries of text and this `kind`, with no link to a table."""
    return {str(a): {str(b): kind(v) for b, v in values.items()} for a, values in nested.items()}
