"""The page of a run."""

from dataclasses import replace

import pandas as pd

from pollbench.display.charts import areas, entries, experiments, leagues, seat_counts, timeline
from pollbench.display.charts.view import View, views
from pollbench.display.grid import Grid, words
from pollbench.display.page.leagues import league_sections
from pollbench.display.page.parts import Fold, Page, Part, Section, draw_charts
from pollbench.display.page.provenance import provenance
from pollbench.display.remarks import run_problems
from pollbench.display.tables.experiments import experiment_tables, win_tables
from pollbench.display.tables.glossary import KEY, SOUND
from pollbench.display.tables.leaderboards import leaderboard, unranked_reasons
from pollbench.display.tables.leagues import worth_showing
from pollbench.display.tables.methods import explained
from pollbench.display.verdict import benchmark_verdict, verdict
from pollbench.display.wording import count, in_words
from pollbench.results.experiments.comparison import win_rates
from pollbench.results.overview import overall, scores_of
from pollbench.results.results import Results

# Up to this many areas, the forest plot shows all that a scatter would.
_FEW_AREAS = 12
_OPEN_SECTIONS = 2
_MARKS = f"▾ marks a coverage under {SOUND:.0%}, and ± a Monte Carlo error."


def run_page(results: Results) -> Page:
    """The verdict and one chart, a section for each league and benchmark, and how to repeat it."""
    benchmarks, across = views(results), overall(results)
    described, in_leagues = results.info.get("descriptions", {}), results.info.get("leagues")
    parts = draw_charts([leagues.standings], results) if in_leagues else []
    parts = parts or draw_charts([entries.overview], benchmarks)
    if problems := list(run_problems(results)):
        title = f"{count(len(problems), 'problem')} in this run"
        parts.append(Grid(title, [words("What", problems)], shown=3))
    parts += experiment_tables(results)
    parts += [chart for *_, chart in experiments.sweep_charts(results)]
    if grids := list(win_tables(win_rates(results))):
        parts.append(Fold("Head to head", grids))
    named = pd.concat([results.leaderboard["estimator"], across["estimator"]])
    parts.append(explained(named, results.leaderboard["source"], described))

    shown = across if in_leagues else worth_showing(across)
    sections = list(league_sections(shown, scores_of(results))) if len(shown) else []
    for view in benchmarks:
        description = described.get(view.name, "").replace("`", "")
        is_open = len(benchmarks) <= _OPEN_SECTIONS or (view is benchmarks[0] and not in_leagues)
        sections.append(Section(view.name, _benchmark(view), description, is_open))
    sections.append(provenance(results.info))
    return Page(_title(results), verdict(results), parts, sections)


def _title(results: Results) -> str:
    named = results.info.get("named", {}).get("estimators")
    who = in_words(named, 2) if named else count(len(results.info["estimators"]), "estimator")
    if leagues := results.info.get("leagues"):
        return f"A run of {who} in {in_words(leagues, 2)}"
    benchmarks = list(results.info["benchmarks"])
    where = benchmarks[0] if len(benchmarks) == 1 else count(len(benchmarks), "benchmark")
    return f"A run of {who} on {where}"


def _benchmark(view: View) -> list[Part]:
    """One benchmark's leading entries in a table and two charts. The rest is folded away."""
    parts: list[Part] = [benchmark_verdict(view)]
    main, more = [entries.coverage, entries.forest], [experiments.calibration, timeline.series]
    if view.urn:
        main, more = [entries.coverage], [entries.zip_plot, *more]
    main.append(experiments.dates)
    more += [seat_counts.seats, seat_counts.seat_distribution]
    if view.results.estimates["area"].nunique() > _FEW_AREAS:
        more += [areas.against_truth, areas.misses, areas.errors_by_size]
        more += [areas.errors_by_trait, seat_counts.swing]
    if view.board["answered"].any():
        grid = _leaderboard("The leading entries", view.entries)
        kept = [c for c in grid.columns if c in grid.narrow or c.heading == "Answered"]
        parts.append(replace(grid, columns=kept))
    parts += draw_charts(main, view)

    every: list[Part] = []
    for _, board in view.results.leaderboard.groupby("level"):
        if board["answered"].any():
            every.append(_leaderboard("Every entry", board))
    if reasons := list(unranked_reasons(view.board)):
        every.append(Grid("", [words("Why an entry has no rank", reasons)]))
    folds = {"Every entry": every, "More charts": draw_charts(more, view)}
    return parts + [Fold(title, inner) for title, inner in folds.items() if inner]


def _leaderboard(title: str, board: pd.DataFrame) -> Grid:
    grid = leaderboard(board)
    is_nation = board["level"].iloc[0] == "nation" and not board["urn"].iloc[0]
    scope = "the nation" if is_nation else grid.title
    return replace(grid, title=f"{title}: {scope}", notes=[KEY, _MARKS, *grid.notes])
