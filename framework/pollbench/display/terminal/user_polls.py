"""What `adjust` and `average` print."""

from collections.abc import Iterable, Iterator

import pandas as pd

from pollbench.display import poll_answer
from pollbench.display.grid import Grid
from pollbench.display.remarks import QUESTIONS_IN_FULL
from pollbench.display.tables import crosstabs, headlines, races
from pollbench.display.tables import user_polls as tables
from pollbench.display.tables.headlines import AREAS_IN_FULL, by_area, in_detail
from pollbench.display.terminal.rendering import cut_to_fit, paragraph, render, show, show_wide
from pollbench.user_data.adjust.adjustment import Adjustment, Headline
from pollbench.user_data.averaging import Averages
from pollbench.user_data.disclosure import polls_of
from pollbench.user_data.findings import whole_sample

# With more than this, the areas are likely to be seats, and only the closest are listed.
_FEW_AREAS = 12
_MOST_CELLS, _MARGIN_ROWS, _MOST_WAVES = 240, 30, 6
_THE_REST = (
    "--tab-book FILE.xlsx writes every question by every group and wave. --table estimates has "
    "the shares with their intervals and the other estimators', and --table means has any means."
)
Parts = Iterator[Grid | str]


def print_poll(analysis: Adjustment | Averages, table: str | None, rows: pd.DataFrame) -> None:
    """Print the summary or, if a `table` is named, all its `rows`."""
    if table:
        show_wide(tables.whole_table(table, rows))
        return
    parts = _adjustment(analysis) if isinstance(analysis, Adjustment) else _average(analysis)
    for place, part in enumerate(parts):
        if not isinstance(part, Grid):
            show(paragraph(part, ""))
            continue
        for grid in cut_to_fit(part):
            if place or not grid.title:
                show("")
            show(*render(grid))
    show("")


def _adjustment(adjustment: Adjustment) -> Parts:
    """Each question's answer, then how far to trust them, and last the workings."""
    many = len(adjustment.headlines) > QUESTIONS_IN_FULL
    in_full = [h for name, h in adjustment.headlines.items() if name == adjustment.vote or not many]
    for headline in in_full:
        yield from _question(adjustment, headline)
        if not many:
            yield from _groups(adjustment, headline)
    if many:
        yield headlines.in_brief(
            adjustment, [name for name in adjustment.headlines if name != adjustment.vote]
        )
        yield _THE_REST
    yield ""
    yield poll_answer.kind_assumed(adjustment)
    yield from poll_answer.track_records(adjustment)
    for headline in [] if many else in_full:
        areas = in_detail(headlines.quoted_areas(adjustment, headline.question))
        yield from tables.other_shares(adjustment, areas, headline)
        if len(adjustment.headlines) == 1:
            yield from tables.sensitivities(adjustment, areas, headline.question)
    if len(adjustment.headlines) > 1 and adjustment.sensitivity:
        yield "--table sensitivity has each question's sensitivity table."
    areas = in_detail(headlines.quoted_areas(adjustment))
    yield from tables.margins(adjustment, areas, _MARGIN_ROWS)
    yield from tables.weights(adjustment)


def _question(adjustment: Adjustment, headline: Headline) -> Parts:
    every = headlines.quoted_areas(adjustment, headline.question)
    areas, is_vote = in_detail(every), headline.question == adjustment.vote
    rows = whole_sample(adjustment.estimates, headline.question)
    yield from headlines.headline_shares(adjustment, headline, areas or every[:1])
    for area in every[:1]:
        if is_vote:
            yield from poll_answer.lead(adjustment, headline.with_total_error, area)
        yield from poll_answer.base(adjustment, headline, area)
    if excluded := poll_answer.excluded(adjustment, headline.question):
        yield f"Of {adjustment.about.interviews:,} interviews, the shares exclude {excluded}."
    if headline.forecast:
        title = f"Forecast of {adjustment.vote}, by {headline.forecast}"
        yield from by_area(title, rows, headline.forecast, areas or every[:1])
        yield from poll_answer.lead(adjustment, headline.forecast, every[0])
    if is_vote:
        yield from races.seats(adjustment)
        yield from poll_answer.seats(adjustment)
        yield from _winners(adjustment)
    if areas != every:
        title = f"{poll_answer.subject(adjustment, headline)} in each area, by {headline.estimator}"
        yield from _if_short(by_area(title, rows, headline.with_total_error, every), every)


def _groups(adjustment: Adjustment, headline: Headline) -> Parts:
    every = headlines.quoted_areas(adjustment, headline.question)
    areas = in_detail(every) or every[:AREAS_IN_FULL]
    yield from crosstabs.waves(adjustment, headline, areas, _MOST_WAVES)
    yield from crosstabs.changes(adjustment, headline, areas, _MOST_WAVES)
    yield from crosstabs.crosstab(adjustment, headline, areas)
    yield from crosstabs.means(adjustment, headline.question, areas)


def _average(averages: Averages) -> Parts:
    every = headlines.most_polled(averages)
    areas, many = in_detail(every), len(every) > _FEW_AREAS
    title = f"{averages.lead} as of {averages.as_of}"
    yield from by_area(title, averages.estimates, averages.lead, every[:1] if many else every)
    for area in every[:1]:
        yield from poll_answer.lead(averages, averages.lead, area)
    yield polls_of(averages)
    yield " ".join(poll_answer.track_records(averages))
    yield from _winners(averages)
    if many:
        yield from _if_short(by_area(title, averages.estimates, averages.lead, every), every)
    yield from tables.other_shares(averages, areas)
    yield from tables.trend(averages, areas)
    yield from tables.house_effects(averages)
    yield from tables.latest_move(averages)


def _winners(analysis: Adjustment | Averages) -> Parts:
    yield from races.winners(analysis, _FEW_AREAS)
    if len(analysis.winners) > _FEW_AREAS:
        yield f"--table winners has all {len(analysis.winners):,} areas."


def _if_short(grids: Iterable[Grid], areas: list[str]) -> Parts:
    for grid in grids:
        if len(grid) * len(grid.columns) <= _MOST_CELLS:
            yield grid
        else:
            yield f"--table estimates has all {len(areas):,} areas."
