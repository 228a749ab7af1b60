"""The sentences that open a run's page: who leads, who is tied, and whose intervals held."""

from collections import Counter
from collections.abc import Sequence

import pandas as pd

from pollbench.core.leagues import LEAGUES, URN_LEAGUES
from pollbench.display.charts.view import View
from pollbench.display.league_answer import league_answers
from pollbench.display.page.parts import bold
from pollbench.display.tables.entries import leaders
from pollbench.display.tables.glossary import SOUND, sound
from pollbench.display.tables.leagues import worth_showing
from pollbench.display.wording import EntryRow, count, entry_name, in_words

# With fewer intervals, a true 80% often shows as 90%.
_ENOUGH = 30


def answer(views: Sequence[View], overall: pd.DataFrame, standings: pd.DataFrame) -> list[str]:
    """A paragraph for each league, and then for the real benchmarks and urns that none sums up.

    `standings` has the leagues for which the shipped scores speak in place of the run's.
    """
    several = worth_showing(overall[~overall["league"].isin(standings["league"])])
    leagues = pd.concat([standings, several]).sort_values("league", key=_in_order, kind="stable")
    paragraphs = list(league_answers(leagues, bold))
    if len(standings):
        names = in_words(list(standings["league"].unique()))
        paragraphs.append(f"The answers for {names} are from pollbench's own standings.")
    for urn in (False, True):
        scored = [view for view in views if view.urn == urn and view.board["areas"].any()]
        if len(scored) == 1:
            paragraphs.append(verdict(scored[0]))
        elif scored and (wins := _wins(scored, "urns" if urn else "real benchmarks")):
            paragraphs.append(wins)
    return paragraphs or ["No entry was scored, so there is nothing to rank."]


def _in_order(leagues: "pd.Series[str]") -> "pd.Series[int]":
    return leagues.map([*LEAGUES, *URN_LEAGUES].index)


def verdict(view: View) -> str:
    """The answer on one benchmark."""
    board = view.board
    if not (best := leaders(board)):
        if len(least := board[(board["error_rank"] == 1) & ~board["hindsight"]]):
            first = least.iloc[0].to_dict()
            error = f"{_name(first)} has the smallest error, {100 * first['mae']:.1f} points"
            return f"On {view.name}, no entry has a rank by score, which needs intervals. {error}."
        why = "without hindsight " if board["rank"].notna().any() else ""
        return f"On {view.name}, no entry {why}has a rank."
    ranked = board[board["rank"].notna() & ~board["hindsight"]]
    figure = f"with a mean error of {100 * best[0]['mae']:.1f} points"
    lead = _lead(best, len(ranked), figure)
    trust = _trust(ranked, best[0])
    aside = (board["hindsight"] & board["rank"].notna()).any()
    return f"On {view.name}{', leaving hindsight aside' if aside else ''}, {lead} {trust}"


def _wins(views: Sequence[View], kind: str) -> str:
    """Who leads on the benchmarks, one by one."""
    firsts = Counter(e["estimator"] for view in views for e in leaders(view.board)[:1])
    wins = [
        f"{bold(name)} {'in' if place else 'leads in'} {number}"
        for place, (name, number) in enumerate(firsts.most_common(3))
    ]
    return f"Of this run's {len(views)} {kind}, {in_words(wins)}." if wins else ""


def _name(entry: EntryRow) -> str:
    return bold(entry_name(entry))


def _lead(best: Sequence[EntryRow], rivals: int, figure: str) -> str:
    first, *tied = map(_name, best)
    if rivals == 1:
        return f"{first} is the only ranked entry, {figure}."
    if not best[0]["tested"]:
        return f"{first} has the best interval score, {figure}, but no gap could be tested."
    if not tied:
        return f"{first} has the best interval score, {figure}, and no entry is tied with it."
    others = "no other entry can" if len(best) == rivals > 2 else f"{in_words(tied)} cannot"
    return f"{first} has the best interval score, {figure}, but {others} be told from it."


def _trust(entries: pd.DataFrame, leader: EntryRow) -> str:
    """Whose 95% intervals held the truth, of the ranked entries."""
    rivals = [e for e in entries.to_dict("records") if entry_name(e) != entry_name(leader)]
    trusted = [_name(e) for e in rivals if sound(e["coverage"])]
    only = "" if sound(leader["coverage"]) else "only "
    words = f"The leader's 95% intervals held the truth {only}{leader['coverage']:.0%} of the time"
    if trusted:
        words += f"; those of {in_words(trusted, 2)} held it at least {SOUND:.0%} of the time"
    elif rivals:
        best = max(e["coverage"] for e in rivals)
        words += f"; no other ranked entry's held it more than {best:.0%} of the time"
    if (most := entries["intervals"].max()) < _ENOUGH:
        words += f". With {count(most, 'interval')} each, that is too few to be sure"
    return words + "."
