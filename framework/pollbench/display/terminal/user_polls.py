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
    "those figures too, with their intervals and the other estimators'."
)
Parts = Iterator[Grid | str]


def print_poll(found: Adjustment | Averages, table: str | None, rows: pd.DataFrame) -> None:
    """Print the summary or, if a `table` is named, all its `rows`."""
    if table:
        show_wide(tables.whole_table(table, rows))
        return
    parts = _adjustment(found) if isinstance(found, Adjustment) else _average(found)
    for place, part in enumerate(parts):
        if not isinstance(part, Grid):
            show(paragraph(part, ""))
            continue
        for grid in cut_to_fit(part):
            if place or not grid.title:
                show("")
            show(*render(grid))
    show("")


def _adjustment(found: Adjustment) -> Parts:
    """Each question's answer, then how far to trust them, and last the workings."""
    many = len(found.headlines) > QUESTIONS_IN_FULL
    in_full = [h for name, h in found.headlines.items() if name == found.vote or not many]
    for headline in in_full:
        yield from _question(found, headline)
        if not many:
            yield from _groups(found, headline)
    if many:
        yield headlines.in_brief(found, [name for name in found.headlines if name != found.vote])
        yield _THE_REST
    yield ""
    yield poll_answer.kind_assumed(found)
    yield from poll_answer.track_records(found)
    for headline in [] if many else in_full:
        areas = in_detail(headlines.quoted_areas(found, headline.question))
        yield from tables.other_shares(found, areas, headline)
        if len(found.headlines) == 1:
            yield from tables.sensitivities(found, areas, headline.question)
    if len(found.headlines) > 1 and found.sensitivity:
        yield "--table sensitivity has each question's sensitivity table."
    areas = in_detail(headlines.quoted_areas(found))
    yield from tables.margins(found, areas, _MARGIN_ROWS)
    yield from tables.weights(found)


def _question(found: Adjustment, headline: Headline) -> Parts:
    every = headlines.quoted_areas(found, headline.question)
    areas, is_vote = in_detail(every), headline.question == found.vote
    rows = whole_sample(found.estimates, headline.question)
    yield from headlines.headline_shares(found, headline, areas or every[:1])
    for area in every[:1]:
        if is_vote:
            yield from poll_answer.lead(found, headline.with_total_error, area)
        yield from poll_answer.base(found, headline, area)
    if excluded := poll_answer.excluded(found, headline.question):
        yield f"Of {found.about.interviews:,} interviews, the shares exclude {excluded}."
    if headline.forecast:
        title = f"Forecast of {found.vote}, by {headline.forecast}"
        yield from by_area(title, rows, headline.forecast, areas or every[:1])
        yield from poll_answer.lead(found, headline.forecast, every[0])
    if is_vote:
        yield from races.seats(found)
        yield from poll_answer.seats(found)
        yield from _winners(found)
    if areas != every:
        title = f"{poll_answer.subject(found, headline)} in each area, by {headline.estimator}"
        yield from _if_short(by_area(title, rows, headline.with_total_error, every), every)


def _groups(found: Adjustment, headline: Headline) -> Parts:
    every = headlines.quoted_areas(found, headline.question)
    areas = in_detail(every) or every[:AREAS_IN_FULL]
    yield from crosstabs.waves(found, headline, areas, _MOST_WAVES)
    yield from crosstabs.changes(found, headline, areas, _MOST_WAVES)
    yield from crosstabs.crosstab(found, headline, areas)
    yield from crosstabs.means(found, headline.question, areas)


def _average(found: Averages) -> Parts:
    every = headlines.most_polled(found)
    areas, many = in_detail(every), len(every) > _FEW_AREAS
    title = f"{found.lead} as of {found.as_of}"
    yield from by_area(title, found.estimates, found.lead, every[:1] if many else every)
    for area in every[:1]:
        yield from poll_answer.lead(found, found.lead, area)
    yield polls_of(found)
    yield " ".join(poll_answer.track_records(found))
    yield from _winners(found)
    if many:
        yield from _if_short(by_area(title, found.estimates, found.lead, every), every)
    yield from tables.other_shares(found, areas)
    yield from tables.trend(found, areas)
    yield from tables.house_effects(found)
    yield from tables.latest_move(found)


def _winners(found: Adjustment | Averages) -> Parts:
    yield from races.winners(found, _FEW_AREAS)
    if len(found.winners) > _FEW_AREAS:
        yield f"--table winners has all {len(found.winners):,} areas."


def _if_short(grids: Iterable[Grid], areas: list[str]) -> Parts:
    for grid in grids:
        if len(grid) * len(grid.columns) <= _MOST_CELLS:
            yield grid
        else:
            yield f"--table estimates has all {len(areas):,} areas."
