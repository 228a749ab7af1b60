"""The page of a run."""

from collections.abc import Iterator
from dataclasses import replace

import pandas as pd

from pollbench.display.charts import areas, entries, experiments, seat_counts, timeline
from pollbench.display.charts.colours import Colours
from pollbench.display.charts.view import LEADING, View, views
from pollbench.display.grid import Grid, words
from pollbench.display.page.answer import answer, standings_for, verdict
from pollbench.display.page.parts import Fold, Page, Part, Section, draw_charts
from pollbench.display.page.provenance import provenance
from pollbench.display.remarks import run_problems
from pollbench.display.tables.comparisons import by_area, by_benchmark, by_source
from pollbench.display.tables.experiments import experiment_tables, win_tables
from pollbench.display.tables.glossary import KEY, MEASURES, SOUND, glossary
from pollbench.display.tables.leaderboards import leaderboard, ranked_by, same_figures
from pollbench.display.tables.leagues import LEGEND, league_tables, worth_showing
from pollbench.display.tables.methods import methods
from pollbench.display.wording import count
from pollbench.results.experiments.comparison import win_rates
from pollbench.results.overview import overall
from pollbench.results.results import Results

# Up to this many areas, the forest plot shows all that a scatter would.
_FEW_AREAS = 12
_OPEN_SECTIONS = 2
_MARKS = f"▾ marks a coverage under {SOUND:.0%}, and ± a Monte Carlo error."


def run_page(results: Results) -> Page:
    """The answer, the leagues, a section for each benchmark, and how to repeat the run."""
    benchmarks = views(results)
    across = overall(results)
    standings = standings_for(results)
    anchors = [f"benchmark-{place}" for place in range(1, len(benchmarks) + 1)]
    named = pd.concat([table["estimator"] for table in (results.leaderboard, across, standings)])
    described = results.info.get("descriptions", {})
    terms = [*methods(named, results.leaderboard["source"], described), glossary()]
    parts: list[Part] = [Fold("What the methods and terms mean", terms)]
    if problems := list(run_problems(results)):
        title = f"{count(len(problems), 'problem')} in this run"
        parts.append(Fold(title, [Grid("", [words("What", problems)])]))
    colours = benchmarks[0].colours if benchmarks else Colours([])
    if len(standings):
        parts.append(Fold("The standings", [*league_tables(standings, colours), LEGEND]))
    if grids := list(league_tables(worth_showing(across), colours)):
        parts += [*grids[:-1], replace(grids[-1], notes=[*grids[-1].notes, LEGEND])]
    if len(benchmarks) > 1:
        parts.append(by_benchmark(benchmarks, anchors))
    parts += experiment_tables(results)
    parts += [chart for *_, chart in experiments.sweep_charts(results)]
    if grids := list(win_tables(win_rates(results))):
        parts.append(Fold("Head to head", grids))
    sections = []
    for view, anchor in zip(benchmarks, anchors, strict=True):
        # The only urn, or the only real benchmark, already has its verdict at the top.
        alone = sum(other.urn == view.urn for other in benchmarks) == 1
        contents = _benchmark(view) if alone else [verdict(view), *_benchmark(view)]
        description = described.get(view.name, "").replace("`", "")
        is_open = len(benchmarks) <= _OPEN_SECTIONS or view is benchmarks[0]
        sections.append(Section(view.name, contents, description, anchor, is_open))
    sections.append(provenance(results.info))
    question = "Which way of adjusting a poll should I trust?"
    return Page(question, answer(results), parts, sections)


def _benchmark(view: View) -> list[Part]:
    """One benchmark's tables, and the charts that suit it."""
    parts: list[Part] = [*_leaderboard(view, view.board)]
    if nation := list(_leaderboard(view, view.results.leaderboard.drop(view.board.index))):
        parts.append(Fold("The nation", nation))
    parts.append(Fold("Every estimator with every source", [*by_source(view)]))
    if not view.urn and (grids := list(by_area(view))):
        parts.append(Fold("Bias removed and pseudo-RMSE, area by area", grids))
    if (answered := int((view.distinct["answered"] > 0).sum())) > LEADING:
        parts.append(
            f"The charts draw on {LEADING} of {answered} distinct entries, taking each estimator's "
            "best first."
        )
    if answered and (alike := list(same_figures(view.entries))):
        parts.append(" ".join(["Entries with identical figures are drawn once.", *alike]))
    charts = [entries.forest, entries.coverage]
    if view.urn:
        charts = [entries.coverage, entries.zip_plot]
    charts += [
        experiments.calibration,
        experiments.dates,
        timeline.series,
        seat_counts.seats,
        seat_counts.seat_distribution,
    ]
    if view.results.estimates["area"].nunique() > _FEW_AREAS:
        charts += [areas.against_truth, areas.misses, areas.errors_by_size]
        charts += [areas.errors_by_trait, seat_counts.swing]
    return parts + draw_charts(charts, view)


def _leaderboard(view: View, board: pd.DataFrame) -> Iterator[Grid]:
    """The leaderboard of one level, unless no entry answered there."""
    if len(board) and len(grid := leaderboard(board, view.colours)):
        scope = "the nation" if board["level"].iloc[0] == "nation" and not view.urn else grid.title
        order = f"Ranked by {MEASURES[ranked_by(board)].heading.lower()}, where lower is better."
        notes = [order, KEY, _MARKS, *grid.notes]
        yield replace(grid, title=f"Leaderboard: {scope}", notes=notes)
