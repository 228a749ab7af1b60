"""What each command prints, and in what order."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial

import pandas as pd

from pollbench.display.charts.colours import Colours
from pollbench.display.charts.view import views
from pollbench.display.choosing import folded
from pollbench.display.grid import Grid, counts, words
from pollbench.display.league_answer import league_answers
from pollbench.display.page.answer import answer
from pollbench.display.page.parts import BOLD
from pollbench.display.remarks import after_the_vote
from pollbench.display.tables import areas, brief, leagues
from pollbench.display.tables.experiments import comparison_tables, experiment_tables, scope_name
from pollbench.display.tables.leaderboards import leaderboards, legend, ranked_by, unranked_reasons
from pollbench.display.terminal.rendering import cut_to_fit, paragraph, plain, render, show
from pollbench.display.wording import entry_name
from pollbench.results.experiments.comparison import PAIR, Comparison
from pollbench.results.leagues import RANKED_BY
from pollbench.results.overview import overall
from pollbench.results.results import Results
from pollbench.results.selection import KEY
from pollbench.results.validation import Validation

_NO_COLOURS = Colours([])


def print_run(results: Results) -> bool:
    """Print what a run found, and say whether any entry was left out to keep that short.

    One benchmark, or entries that were asked for by name, have their leaderboards in full.
    """
    if results.info.get("leagues"):
        print_results(overall(results), results)
        return False
    named = results.info.get("named", {})
    if named.get("estimators") or named.get("sources") or len(results.info["benchmarks"]) < 2:
        board = folded(results.leaderboard, results.info["estimators"])
        print_results(board, results)
        return len(board) < len(results.leaderboard)
    for line in answer(results, short=True):
        show(paragraph(line.replace(BOLD, ""), ""))
    show("", *render(brief.brief(views(results))), "")
    show(paragraph(f"{brief.LEGEND} {brief.unranked(results.leaderboard)}"))
    print_grids(experiment_tables(results))
    return True


def print_results(table: pd.DataFrame, results: Results | None) -> None:
    """Print leagues or leaderboards, and then what else these `results` have to show."""
    if "league" in table:
        _print_leagues(table)
    else:
        _print_boards(table)
        rank_by = table.attrs.get("rank_by") or "mae"
        if results and rank_by in RANKED_BY:
            _print_leagues(leagues.worth_showing(overall(results, rank_by=rank_by)))
    if results:
        print_grids(experiment_tables(results))
        show(*(paragraph(line, "") for line in after_the_vote(results)))


def _print_boards(board: pd.DataFrame) -> None:
    """Print the leaderboard of each benchmark and level."""
    grids = []
    for grid, rows in leaderboards(board):
        grids.append(grid)
        print_grids([grid], first=True)
        show(*map(paragraph, unranked_reasons(rows)), "")
    show(paragraph(legend(grids, board)))


def _print_leagues(standings: pd.DataFrame) -> None:
    """Print each league's table. A ranking by error has its answer in words too."""
    grids = list(leagues.league_tables(standings, _NO_COLOURS))
    for grid, (_, table) in zip(grids, standings.groupby("league", sort=False), strict=True):
        print_grids([grid])
        if ranked_by(standings) == "mae":
            show("", paragraph(next(league_answers(table)), ""))
    if grids:
        show("", paragraph(leagues.league_legend(grids, standings)))


def print_grids(grids: Iterable[Grid], first: bool = False) -> None:
    """Print tables with a blank line before each, unless it is the `first` thing printed."""
    for place, grid in enumerate(part for whole in grids for part in cut_to_fit(whole)):
        show(*[""] * bool(place or not first), *render(grid))


def print_comparison(found: Comparison) -> None:
    """Print the verdicts, and then the tables."""
    pairs = found.gaps.drop_duplicates(PAIR)
    for row in pairs.to_dict("records"):
        where = scope_name(row["scope"], row["level"])
        show(paragraph(f"{where}: {row['verdict']} {row['caveat']}", ""))
    print_grids(replace(grid, notes=grid.notes[-1:]) for grid in comparison_tables(found))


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
