"""The sentences that open a run's page: who leads, who is tied, and whose intervals held."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import pandas as pd

from pollbench.charts.view import View, entry_name
from pollbench.reporting.parts import bold, count, in_words

# Coverage below this is a failing that a reader would notice.
SOUND = 0.9
# With fewer intervals, a true 80% often shows as 90%.
_ENOUGH = 30


def answer(views: Sequence[View], overall: pd.DataFrame) -> list[str]:
    """A paragraph on the real elections, and one on the urns."""
    paragraphs = []
    for urn in (False, True):
        own = [view for view in views if view.urn == urn and view.board["areas"].any()]
        table = overall[overall["urn"] == urn]
        if len(own) == 1:
            paragraphs.append(verdict(own[0]))
        elif own:
            paragraphs.append(_across(own, table, "urn" if urn else "real benchmark"))
    return paragraphs or ["No entry was scored, so there is nothing to rank."]


def leaders(board: pd.DataFrame) -> list[dict[Any, Any]]:
    """The leader without hindsight, then the entries that cannot be told from it."""
    return board[board["rank"].notna() & board["tied"] & ~board["hindsight"]].to_dict("records")


def verdict(view: View) -> str:
    """The answer on one benchmark."""
    board = view.board
    if not (best := leaders(board)):
        why = "without hindsight " * bool(board["rank"].notna().any())
        return f"On {view.name}, no entry {why}has a rank."
    ranked = board[board["rank"].notna() & ~board["hindsight"]]
    figure = f"with a mean error of {100 * best[0]['mae']:.1f} points"
    lead = _lead(best, len(ranked), figure)
    trust = _trust(ranked[ranked["intervals"] > 0], best[0], "intervals")
    apart = ", leaving hindsight aside" * bool((board["hindsight"] & board["rank"].notna()).any())
    return f"On {view.name}{apart}, {lead} {trust}"


def _across(views: Sequence[View], table: pd.DataFrame, kind: str) -> str:
    where = f"Across {count(len(views), kind)}"
    if not (best := leaders(table)):
        return f"{where}, no entry without hindsight has a rank in them all.{_each(views)}"
    ranked = table[table["rank"].notna() & ~table["hindsight"]]
    figure = f"at {best[0]['relative_score']:.2f} times the unweighted poll's"
    lead = _lead(best, len(ranked), figure)
    if (table["benchmarks"] < table["of"]).any():
        where += f", of the {count(len(ranked), 'entry', 'entries')} ranked in them all"
    trust = _trust(ranked[ranked["coverage"].notna()], best[0], "areas")
    return f"{where}, {lead} {trust}{_each(views)}"


def _each(views: Sequence[View]) -> str:
    """Who leads one by one, since an entry that needs a source is seldom ranked in them all."""
    firsts = Counter(e["estimator"] for view in views for e in leaders(view.board)[:1])
    wins = [f"{bold(name)} ({number})" for name, number in firsts.most_common(3)]
    return f" Taken one by one, the most are led by {in_words(wins)}." * bool(wins)


def _name(entry: dict[Any, Any]) -> str:
    return bold(entry_name(entry))


def _lead(best: list[dict[Any, Any]], rivals: int, figure: str) -> str:
    first, *tied = map(_name, best)
    if rivals == 1:
        return f"{first} is the only ranked entry, {figure}."
    if not tied:
        return f"{first} has the best interval score, {figure}, and no entry is tied with it."
    others = "no other entry can" if len(best) == rivals > 2 else f"{in_words(tied)} cannot"
    return f"{first} has the best interval score, {figure}, but {others} be told from it."


def _trust(entries: pd.DataFrame, leader: dict[Any, Any], size: str) -> str:
    """Whose 95% intervals held the truth, of the ranked entries that gave any."""
    if entries.empty:
        return "No ranked entry gives an interval."
    rivals = [e for e in entries.to_dict("records") if entry_name(e) != entry_name(leader)]
    sound = [_name(e) for e in rivals if e["coverage"] >= SOUND]
    if pd.isna(leader["coverage"]):
        words = "It gives no interval"
    else:
        only = "only " * (leader["coverage"] < SOUND)
        words = f"Its 95% intervals held the truth {only}{leader['coverage']:.0%} of the time"
    if sound:
        words += f"; those of {in_words(sound, 2)} held it at least {SOUND:.0%} of the time"
    elif rivals:
        words += f"; no other entry's held it more than {max(e['coverage'] for e in rivals):.0%}"
        words += " of the time"
    if (most := entries[size].max()) < _ENOUGH:
        words += f" (of {count(most, 'interval')} each, too few to be sure)"
    return words + "."
