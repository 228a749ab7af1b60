"""Phrases that tables, charts and the page share."""

from collections.abc import Mapping, Sequence
from typing import Any

# One row of a leaderboard, or of any table with an entry's three names.
EntryRow = Mapping[Any, Any]


def pairing(entry: EntryRow) -> str:
    """The entry's source and covariate set, or nothing if it uses no source."""
    return "" if entry["source"] == "none" else f"{entry['source']}/{entry['covariates']}"


def entry_name(entry: EntryRow, between: str = " with ") -> str:
    """The estimator, then any source and covariate set."""
    return between.join(filter(None, [entry["estimator"], pairing(entry)]))


def with_hindsight(name: str, entry: EntryRow) -> str:
    """The name, marked if the entry has hindsight."""
    return f"{name} (hindsight)" if entry["hindsight"] else name


def printable(text: str) -> str:
    """Users' text on one line, with no control codes."""
    return "".join(character if character.isprintable() else " " for character in text)


def count(number: float, noun: str, plural: str = "") -> str:
    """Such as "1 area" or "1,200 areas"."""
    return f"{number:,.0f} {noun if number == 1 else plural or noun + 's'}"


def in_words(names: Sequence[str], most: int = 3) -> str:
    """A list as prose, cut short if it is long."""
    if len(names) > most + 1:
        names = [*names[:most], f"{len(names) - most} others"]
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def days_out(days: Sequence[int]) -> str:
    """The dates of a run that was scored before the vote, as words to follow a title."""
    if len(days) < 2:
        return "".join(f", {count(one, 'day')} before the vote" for one in days)
    return f", pooling {in_words(list(map(str, days)), len(days))} days before the vote"


def sentence(clause: str) -> str:
    """The clause with a capital and a full stop."""
    return f"{clause[:1].upper()}{clause[1:]}."
