"""What each command prints, and in what order."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import replace
from functools import partial

import pandas as pd
from rich.text import Text

from pollbench.display.charts.view import View, views
from pollbench.display.choosing import folded, leading
from pollbench.display.grid import Grid, counts, words
from pollbench.display.page.parts import BOLD
from pollbench.display.remarks import after_the_vote
from pollbench.display.tables import areas, leagues
from pollbench.display.tables.advice import choosing_table
from pollbench.display.tables.experiments import comparison_tables, experiment_tables, scope_name
from pollbench.display.tables.leaderboards import leaderboards, legend, ranked_by, unranked_reasons
from pollbench.display.terminal.rendering import cut_to_fit, paragraph, plain, render, show
from pollbench.display.verdict import league_verdict, verdict
from pollbench.display.wording import entry_name
from pollbench.results.experiments.comparison import PAIR, Comparison
from pollbench.results.leagues import RANKED_BY
from pollbench.results.overview import overall
from pollbench.results.results import Results
from pollbench.results.selection import KEY
from pollbench.results.validation import Validation
from pollbench.user_data.advice import advice

# The columns that a run of several benchmarks has no room for.
_DETAILS = "±", "SD", "se", "call%"


def print_run(results: Results) -> bool:
    """Print a run's verdict and its tables, and say whether any entry was left out of those.

    One league or benchmark, or entries that were asked for by name, have their tables in full.
    """
    named, asked = results.info.get("named", {}), results.info.get("leagues")
    chosen = named.get("estimators") or named.get("sources")
    if not asked and (chosen or len(results.info["benchmarks"]) < 2):
        board = folded(results.leaderboard, results.info["estimators"])
        print_results(board, results)
        return len(board) < len(results.leaderboard)
    show(*map(_prose, verdict(results)))
    if asked:
        _print_leagues(overall(results), in_brief=len(asked) > 1)
    elif views(results):
        show("")
        _print_boards(pd.concat(map(_leading_entries, views(results))), _DETAILS)
    print_grids(experiment_tables(results))
    return not asked or len(asked) > 1


def _leading_entries(view: View) -> pd.DataFrame:
    """The best few that compare with each other, and the raw poll."""
    ranked = view.distinct[view.distinct["rank"].notna() & ~view.distinct["hindsight"]]
    return leading(ranked, 3 if view.urn else 4).drop(columns="alike")


def print_standings(standings: pd.DataFrame) -> None:
    """Print the table for choosing, which goes by error, and each league's leading rows."""
    if ranked_by(standings) == "mae":
        print_grids([choosing_table(advice(standings))], first=True)
    _print_leagues(standings, in_brief=True)
    if standings["estimator"].str.contains("@").any():
        show(
            _prose("A name with @ is somebody else's tool, in that version: see docs/findings.md.")
        )


def print_results(table: pd.DataFrame, results: Results | None) -> None:
    """Print leagues or leaderboards, and then what else these `results` have to show."""
    if "league" in table:
        show(*(_prose(league_verdict(rows)) for _, rows in table.groupby("league", sort=False)))
        _print_leagues(table)
    else:
        rank_by = table.attrs.get("rank_by")
        # The verdict is of the usual ranking, and ends with any caution.
        if results and (lines := list(after_the_vote(results) if rank_by else verdict(results))):
            show(*map(_prose, lines), "")
        _print_boards(table)
        if results and (rank_by or "mae") in RANKED_BY:
            _print_leagues(leagues.worth_showing(overall(results, rank_by=rank_by or "mae")))
    if results:
        print_grids(experiment_tables(results))


def _print_boards(board: pd.DataFrame, without: Collection[str] = ()) -> None:
    """Print the leaderboard of each benchmark and level."""
    grids = []
    for whole, rows in leaderboards(board):
        grid = replace(whole, narrow=[c for c in whole.narrow if c.short not in without])
        grids.append(grid)
        print_grids([grid], first=True)
        show(*map(paragraph, unranked_reasons(rows)), "")
    show(paragraph(legend(grids, board)))


def _print_leagues(table: pd.DataFrame, in_brief: bool = False) -> None:
    if grids := list(leagues.leading_rows(table) if in_brief else leagues.league_tables(table)):
        print_grids(grids)
        marks = [leagues.SHIPPED] if in_brief and leagues.was_run(table).any() else []
        show("", paragraph(" ".join([*marks, leagues.league_legend(grids, table)])))


def _prose(line: str) -> Text:
    return paragraph(line.replace(BOLD, ""), "")


def print_grids(grids: Iterable[Grid], first: bool = False) -> None:
    """Print tables with a blank line before each, unless it is the `first` thing printed."""
    for place, grid in enumerate(part for whole in grids for part in cut_to_fit(whole)):
        if place or not first:
            show("")
        show(*render(grid))


def print_comparison(comparison: Comparison) -> None:
    """Print the verdicts, and then the tables."""
    pairs = comparison.gaps.drop_duplicates(PAIR)
    for row in pairs.to_dict("records"):
        where = scope_name(row["scope"], row["level"])
        show(paragraph(f"{where}: {row['verdict']} {row['caveat']}", ""))
    print_grids(replace(grid, notes=grid.notes[-1:]) for grid in comparison_tables(comparison))


def print_seats(seats: pd.DataFrame) -> None:
    """Print a table for each entry of `seat_totals`."""
    _print_entries(seats, areas.seats_tables, areas.SEATS_LEGEND)


def print_swing(swing: pd.DataFrame) -> None:
    """Print a table for each entry of `swing_slopes`."""
    _print_entries(swing, areas.swing_tables, areas.SWING_LEGEND)


def print_validation(validation: Validation) -> None:
    """Print the tables of each entry of `validate`."""
    tables = partial(areas.validation_tables, validation)
    _print_entries(validation.regression, tables, areas.VALIDATION_LEGEND)


def _print_entries(
    rows: pd.DataFrame, tables: Callable[[pd.DataFrame], Iterable[Grid]], key: str
) -> None:
    """Print each entry's name and the `tables` of its rows, then the `key` to them."""
    for (benchmark, *_), entry_rows in rows.groupby(KEY, sort=False):
        show(plain(f"{benchmark}: {entry_name(entry_rows.iloc[0].to_dict())}", "bold"))
        for grid in tables(entry_rows):
            show(*render(grid, "italic"), "")
    show(paragraph(key))


def print_laws(laws: pd.DataFrame) -> None:
    """Print the table of `check`."""
    names = [words(name, laws[name]) for name in ("law", "status")]
    show(*render(Grid("", names + [counts(name, laws[name]) for name in ("examples", "refused")])))
