"""The few sentences that open a run's page and its printout: who leads, and how surely."""

from collections import Counter
from collections.abc import Sequence

import pandas as pd

from pollbench.core.leagues import NONE
from pollbench.display.charts.view import View, views
from pollbench.display.choosing import folded
from pollbench.display.page.parts import bold
from pollbench.display.remarks import after_the_vote
from pollbench.display.tables.glossary import held
from pollbench.display.tables.leaderboards import ranked_by
from pollbench.display.tables.leagues import extent, was_run
from pollbench.display.wording import EntryRow, entry_name, in_words
from pollbench.results.overview import overall
from pollbench.results.results import Results


def verdict(results: Results) -> list[str]:
    """A sentence or two for each league of a run, or else for its real benchmarks and its urns."""
    scored = [view for view in views(results) if view.board["answered"].any()]
    if not scored:
        return [f"Nothing was scored: {_why_nothing(results)}."]
    lines = []
    table = overall(results) if results.info.get("leagues") else pd.DataFrame()
    if len(table):
        leagues = [rows for _, rows in table.groupby("league", sort=False)]
        lines = [league_verdict(rows, with_coverage=len(leagues) == 1) for rows in leagues]
        entrants = results.leaderboard.dropna(subset="rank")["estimator"].nunique()
        if len(leagues) == 1 and len(scored) > 1 and entrants > 1:
            lines.append(_wins(scored))
    else:
        for urn in (False, True):
            if alike := [view for view in scored if view.urn == urn]:
                lines.append(_wins(alike) if len(alike) > 1 else benchmark_verdict(alike[0]))
    return [*lines, *after_the_vote(results)]


def league_verdict(table: pd.DataFrame, with_coverage: bool = True) -> str:
    """The place of the best row that was run or, if none is marked as run, of the leader."""
    opening = f"In {table['league'].iloc[0]}, over {extent(table)},"
    ranked, of_run = table[table["rank"].notna()], was_run(table)
    candidates = table[of_run & table["rank"].notna()] if of_run.any() else ranked
    if candidates.empty:
        return f"{opening} nothing that was run answers enough areas for a rank."
    row = folded(candidates).to_dict("records")[0]
    name = bold(row["estimator"])
    name += "" if row["covariates"] == NONE else f" with {row['covariates'].replace('-', ' ')}"
    # Its own wrappers and other levels of information are no rivals.
    rivals = ranked[ranked["tied"] & (ranked["estimator"] != row["estimator"])]
    place = _place(row, ranked["rank"], list(rivals["estimator"].unique()), ranked_by(table))
    return f"{opening} {name} {place}.{_coverage(row) if with_coverage else ''}"


def benchmark_verdict(view: View) -> str:
    """The leader on one benchmark."""
    board = view.distinct
    has_hindsight = (board["hindsight"] & board["rank"].notna()).any()
    if not view.leaders:
        return (
            f"On {view.name}, no entry {'without hindsight ' if has_hindsight else ''}has a rank."
        )
    leader, *tied = view.leaders
    ranks = board.loc[~board["hindsight"], "rank"].dropna()
    place = _place(leader, ranks, list(map(entry_name, tied)), ranked_by(view.board))
    aside = ", leaving hindsight aside" if has_hindsight else ""
    return f"On {view.name}{aside}, {bold(entry_name(leader))} {place}.{_coverage(leader)}"


def _place(row: EntryRow, ranks: pd.Series, tied: Sequence[str], rank_by: str) -> str:
    """Where a row stands among the `ranks`, given the others that are `tied` with the leader."""
    error = f"{100 * row['mae']:.2f} points"
    if len(ranks) == 1:
        return f"is the only ranked entry, with an error of {error}"
    if row["rank"] > 1:
        words = f"is number {row['rank']} of {len(ranks)}, with an error of {error}"
        test = "tied with the leader" if row["tied"] else "clearly behind the leader"
    else:
        words = f"{'shares' if (ranks == 1).sum() > 1 else 'has'} the least error, {error}"
        if rank_by != "mae":
            words = f"leads by {rank_by}, with an error of {error}"
        test = f"tied with {in_words(list(map(bold, tied)), 1)}" if tied else "clearly ahead"
    return f"{words}, {test if row['tested'] else 'untested'}"


def _coverage(row: EntryRow) -> str:
    return (
        " It gives no interval." if pd.isna(row["coverage"]) else f" Its 95% intervals{held(row)}."
    )


def _wins(scored: Sequence[View]) -> str:
    """Who leads on the benchmarks, one by one. Those that share a first place each have it."""
    opening = f"Of this run's {len(scored)} {'urns' if scored[0].urn else 'real benchmarks'},"
    led = [view.leaders for view in scored if view.leaders]
    if not led:
        return f"{opening} none has an entry with a rank."
    firsts = Counter[str]()
    for best in led:
        firsts.update(list(dict.fromkeys(e["estimator"] for e in best if e["rank"] == 1)))
    (leader, most), *others = firsts.most_common()
    wins = [f"{bold(leader)} leads in {most}", *(f"{bold(name)} in {n}" for name, n in others)]
    words = in_words(wins)
    if others and most == 1:
        words = f"{in_words(list(map(bold, firsts)))} each lead one"
    shared = ", counting shared leads" if firsts.total() > len(led) else ""
    unsure = sum(len(best) > 1 or not best[0]["tested"] for best in led)
    doubt = f" Of those leads, {unsure} could be chance." if unsure else ""
    return f"{opening} {words}{shared}.{doubt}"


def _why_nothing(results: Results) -> str:
    """The first failure, or else the commonest reason for having no rank."""
    reasons = [*results.failures, *results.leaderboard["reason"].value_counts().index]
    return str(reasons[0]).removesuffix(".") if reasons else "the run has no entry"
