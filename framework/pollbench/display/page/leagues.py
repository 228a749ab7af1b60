"""The page of the standings, and a league's section on any page."""

from collections.abc import Iterator
from dataclasses import replace

import pandas as pd
from scipy.special import stdtrit

from pollbench.core.leagues import LEAGUES, NONE
from pollbench.display.charts import leagues as charts
from pollbench.display.charts.colours import colour_of
from pollbench.display.page.parts import Page, Pairs, Part, Section, draw_charts
from pollbench.display.tables.advice import choosing_table
from pollbench.display.tables.leagues import LEGEND, league_tables, version_of, was_run
from pollbench.display.tables.methods import explained
from pollbench.display.verdict import league_verdict
from pollbench.results.leagues import errors_by_election
from pollbench.results.overview import overall
from pollbench.results.standings import shipped_scores
from pollbench.results.uncertainty import FEWEST_UNITS
from pollbench.user_data.advice import advice


def standings_page() -> Page:
    """The table for choosing, one chart, and a section for each league."""
    table = overall()
    parts: list[Part] = [choosing_table(advice(table)), *draw_charts([charts.standings])]
    sections = list(league_sections(table, shipped_scores()))
    parts.append(explained(table["estimator"]))
    return Page("Which way of adjusting a poll should I trust?", [], parts, sections)


def league_sections(table: pd.DataFrame, scores: pd.DataFrame) -> Iterator[Section]:
    """For each league of a `table`, which rests on these `scores` by election."""
    for league, rows in table.groupby("league", sort=False):
        errors = errors_by_election(scores[scores["league"] == league], rows)
        (grid,) = league_tables(rows)
        parts: list[Part] = [league_verdict(rows)]
        parts += draw_charts([charts.by_election], rows, errors)
        parts += draw_charts([charts.coverage_against_width], rows)
        parts.append(replace(grid, title="Every row", notes=[LEGEND, *grid.notes]))
        ranked = rows[rows["rank"].notna()]
        if len(ranked) > 1:
            parts.append(_pairs(ranked, errors))
        yield Section(str(league), parts, f"{LEAGUES[str(league)]} ({version_of(rows)})")


def _pairs(ranked: pd.DataFrame, errors: pd.DataFrame) -> Pairs:
    """It starts with the best row that was run, or else the leader, against the last."""
    by_row = errors.pivot(index=["estimator", "covariates"], columns="election", values="error")
    keys = list(zip(ranked["estimator"], ranked["covariates"], strict=True))
    first = int(was_run(ranked).argmax())
    units = by_row.shape[1]
    return Pairs(
        names=[name if level == NONE else f"{name} with {level}" for name, level in keys],
        colours=[colour_of(name) for name, _ in keys],
        elections=list(by_row.columns),
        errors=(100 * by_row.loc[keys]).round(4).to_numpy().tolist(),
        t=float(stdtrit(units - 1, 0.975)) if units >= FEWEST_UNITS else None,
        chosen=(first, 0 if first else len(keys) - 1),
    )
