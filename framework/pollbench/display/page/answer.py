"""The sentences that open a run's page or summary: who leads, and whose intervals held."""

from collections import Counter
from collections.abc import Sequence

import pandas as pd

from pollbench.core.leagues import LEAGUES
from pollbench.display.charts.view import View, views
from pollbench.display.league_answer import league_answers
from pollbench.display.page.parts import bold
from pollbench.display.remarks import after_the_vote
from pollbench.display.tables.glossary import SOUND, USELESS, held, sound
from pollbench.display.tables.leaderboards import ranked_by
from pollbench.display.tables.leagues import worth_showing
from pollbench.display.wording import EntryRow, count, entry_name, in_words
from pollbench.results.leagues import league_table
from pollbench.results.overview import overall
from pollbench.results.results import Results, kept
from pollbench.results.standings import shipped_scores

# With fewer intervals, a true 80% often shows as 90%.
_ENOUGH = 30


def answer(results: Results, short: bool = False) -> list[str]:
    """A paragraph for each league, and then for the real benchmarks and urns that none sums up.

    A `short` answer has each league's leader alone.
    """
    standings, own = standings_for(results), overall(results)
    leagues = pd.concat([standings, worth_showing(own[~own["league"].isin(standings["league"])])])
    leagues = leagues.sort_values("league", key=_in_order, kind="stable")
    paragraphs = list(league_answers(leagues, bold, short))
    if len(standings):
        names = in_words(list(standings["league"].unique()))
        whose = "Those answers" if len(leagues) == len(standings) else f"The answers for {names}"
        paragraphs.append(f"{whose} are from pollbench's own standings, and not from this run.")
    for urn in (False, True):
        scored = [view for view in views(results) if view.urn == urn and view.board["areas"].any()]
        if len(scored) == 1:
            paragraphs.append(verdict(scored[0]))
        elif scored and (wins := _wins(scored, "urns" if urn else "real benchmarks")):
            paragraphs.append(wins)
    paragraphs = paragraphs or ["No entry was scored, so there is nothing to rank."]
    return [*paragraphs, *after_the_vote(results)]


@kept
def standings_for(results: Results) -> pd.DataFrame:
    """The shipped leagues that rest on more elections than the run's, and so answer for it.

    A run with none of their benchmarks, such as that of an archive, asks another question.
    """
    scores, own = shipped_scores(), overall(results)
    if not results.leagues["benchmark"].isin(scores["benchmark"]).any():
        return own[:0]
    shipped = league_table(scores)
    in_run = shipped["league"].map(own.groupby("league")["elections"].max()).fillna(0)
    return shipped[shipped["elections"] > in_run]


def _in_order(leagues: "pd.Series[str]") -> "pd.Series[int]":
    return leagues.map(list(LEAGUES).index)


def verdict(view: View) -> str:
    """The answer on one benchmark."""
    board = view.distinct
    if not (best := view.leaders):
        if len(least := board[(board["error_rank"] == 1) & ~board["hindsight"]]):
            first = least.iloc[0].to_dict()
            error = f"{_name(first)} has the smallest error, {100 * first['mae']:.1f} points"
            return f"On {view.name}, no entry has a rank by score, which needs intervals. {error}."
        why = "without hindsight " if board["rank"].notna().any() else ""
        return f"On {view.name}, no entry {why}has a rank."
    ranked = board[board["rank"].notna() & ~board["hindsight"]]
    lead = _lead(best, len(ranked), ranked_by(view.board))
    trust = _trust(ranked, best[0])
    aside = (board["hindsight"] & board["rank"].notna()).any()
    return f"On {view.name}{', leaving hindsight aside' if aside else ''}, {lead} {trust}"


def _wins(scored: Sequence[View], kind: str) -> str:
    """Who leads on the benchmarks, one by one. Those that share a first place each have it."""
    led = [view.leaders for view in scored if view.leaders]
    if not led:
        return ""
    firsts = Counter[str]()
    for best in led:
        firsts.update(list(dict.fromkeys(e["estimator"] for e in best if e["rank"] == 1)))
    wins = [
        f"{bold(name)} {'in' if place else 'leads in'} {number}"
        for place, (name, number) in enumerate(firsts.most_common(3))
    ]
    words = in_words(wins)
    if len(firsts) > 1 and max(firsts.values()) == 1:
        words = f"{in_words(list(map(bold, firsts)))} each lead one"
    if firsts.total() > len(led):
        words += ", counting shared leads"
    unsure = sum(len(best) > 1 or not best[0]["tested"] for best in led)
    doubt = f" {count(unsure, 'lead')} could be chance." if unsure else ""
    return f"Of this run's {len(scored)} {kind}, {words}.{doubt}"


def _name(entry: EntryRow) -> str:
    return bold(entry_name(entry))


def _lead(best: Sequence[EntryRow], rivals: int, rank_by: str) -> str:
    first, *tied = map(_name, best)
    error = f"{100 * best[0]['mae']:.1f} points"
    if rivals == 1:
        return f"{first} is the only ranked entry, with a mean error of {error}."
    words = f"{first} has the smallest mean error, {error}"
    if rank_by == "score":
        words = f"{first} has the best interval score, with a mean error of {error}"
    if not best[0]["tested"]:
        return f"{words}, but no gap could be tested."
    if not tied:
        other = " with other figures" if best[0]["alike"] else ""
        return f"{words}, and no entry{other} is tied with it."
    others = "no other entry can" if len(best) == rivals > 2 else f"{in_words(tied)} cannot"
    return f"{words}, but {others} be told from it."


def _trust(entries: pd.DataFrame, leader: EntryRow) -> str:
    """Whose 95% intervals held the truth, of the ranked entries."""
    given = entries[entries["intervals"] > 0].to_dict("records")
    rivals = [e for e in given if entry_name(e) != entry_name(leader)]
    if leader["intervals"]:
        words, those, it = f"The leader's 95% intervals{held(leader)}", "those", "it"
    else:
        words, those, it = "The leader gives no interval", "the 95% intervals", "the truth"
    covering = [e for e in rivals if sound(e["coverage"])]
    if trusted := [e for e in covering if e["width"] <= USELESS]:
        names = in_words([f"{_name(e)} ({100 * e['width']:.1f} wide)" for e in trusted], 2)
        words += f"; {those} of {names} held {it} at least {SOUND:.0%} of the time"
    elif covering:
        words += f"; no other ranked entry's held {it} {SOUND:.0%} of the time"
        words += f" with a width under {100 * USELESS:.0f} points"
    elif rivals:
        best = max(e["coverage"] for e in rivals)
        words += f"; no other ranked entry's held {it} more than {best:.0%} of the time"
    if 0 < (most := entries["intervals"].max()) < _ENOUGH:
        words += f". With {count(most, 'interval')} each, that is too few to be sure"
    return words + "."
