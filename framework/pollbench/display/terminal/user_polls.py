"""What `adjust` and `average` print."""

from collections.abc import Iterable, Iterator

import pandas as pd

from pollbench.display import poll_answer
from pollbench.display.grid import Grid
from pollbench.display.tables import crosstabs, headlines, races
from pollbench.display.tables import user_polls as tables
from pollbench.display.terminal.rendering import cut_to_fit, paragraph, render, show, show_wide
from pollbench.user_data.adjust.adjustment import Adjustment, Headline
from pollbench.user_data.averaging import Averages

# With more areas than this, only the whole has its details.
_AREAS_IN_FULL = 4
# With more than this, the areas are likely to be seats, and only the closest are listed.
_FEW_AREAS = 12
_MOST_CELLS, _MARGIN_ROWS, _MOST_WAVES = 240, 30, 6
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
    for headline in found.headlines.values():
        yield from _question(found, headline)
    yield ""
    yield poll_answer.kind_assumed(found)
    yield from poll_answer.track_records(found)
    for headline in found.headlines.values():
        areas = _in_detail(headlines.quoted_areas(found, headline.question))
        yield from tables.other_shares(found, areas, headline)
        if len(found.headlines) == 1:
            yield from tables.sensitivities(found, areas, headline.question)
    if len(found.headlines) > 1 and found.sensitivity:
        yield "--report has each question's sensitivity table."
    areas = _in_detail(headlines.quoted_areas(found))
    yield from tables.margins(found, areas, _MARGIN_ROWS)
    yield from tables.weights(found)


def _question(found: Adjustment, headline: Headline) -> Parts:
    every = headlines.quoted_areas(found, headline.question)
    areas, is_vote = _in_detail(every), headline.question == found.vote
    yield from headlines.headline_shares(found, headline, areas or every[:1])
    for area in every[:1]:
        if is_vote:
            yield from poll_answer.lead(found, headline.with_total_error, area)
        yield from poll_answer.base(found, headline, area)
    if excluded := poll_answer.excluded(found, headline.question):
        yield f"Of {found.about.interviews:,} interviews, the shares exclude {excluded}."
    if headline.forecast:
        yield from headlines.forecast_shares(found, areas or every[:1])
        yield from poll_answer.lead(found, headline.forecast, every[0])
    if is_vote:
        yield from races.seats(found)
        yield from races.winners(found, _FEW_AREAS)
    if areas != every:
        yield from _if_short(headlines.area_shares(found, headline, every), every)
    yield from crosstabs.waves(found, headline, areas or every[:_AREAS_IN_FULL], _MOST_WAVES)
    yield from crosstabs.crosstab(found, headline, areas or every[:_AREAS_IN_FULL])


def _average(found: Averages) -> Parts:
    every = headlines.quoted_areas(found)
    areas, many = _in_detail(every), len(every) > _FEW_AREAS
    yield from headlines.average_shares(found, every[:1] if many else every)
    for area in every[:1]:
        yield from poll_answer.lead(found, found.lead, area)
        yield from poll_answer.polls_behind(found, area)
        yield " ".join(poll_answer.track_records(found))
    yield from races.winners(found, _FEW_AREAS)
    if many:
        yield from _if_short(headlines.average_shares(found, every), every)
    yield from tables.other_shares(found, areas)
    yield from tables.trend(found, areas)
    yield from tables.house_effects(found)
    yield from tables.latest_move(found)


def _in_detail(areas: list[str]) -> list[str]:
    """Every area or, of many, only the whole."""
    return areas if len(areas) <= _AREAS_IN_FULL else [area for area in areas[:1] if area == "all"]


def _if_short(grids: Iterable[Grid], areas: list[str]) -> Parts:
    for grid in grids:
        if len(grid) * len(grid.columns) <= _MOST_CELLS:
            yield grid
        else:
            yield f"--table estimates and --report have all {len(areas):,} areas."
