"""The page of an average of polls."""

from pollbench.display import poll_answer
from pollbench.display.charts.user_polls import trend
from pollbench.display.page.parts import Page, Part, Section, draw_charts
from pollbench.display.tables import headlines, races
from pollbench.display.tables.shares import facts, retitled
from pollbench.display.tables.user_polls import house_effects, latest_move
from pollbench.user_data.averaging import Averages
from pollbench.user_data.disclosure import in_plain_words, long_date, of_average

_CHARTS = 12


def average_page(found: Averages) -> Page:
    """The trends of the most polled areas, the average in all of them, and what is behind it."""
    title = found.title or f"The polls as of {long_date(found.as_of)}"
    if found.where:
        title += f", where {in_plain_words(found.where)}"
    areas = headlines.most_polled(found)
    answer = [line for area in areas[:1] for line in poll_answer.lead(found, found.lead, area)]
    parts: list[Part] = []
    for area in areas[:_CHARTS]:
        parts += draw_charts([trend], found, area)
    shares = headlines.by_area("", found.estimates, found.lead, areas)
    parts += retitled(shares, "The average: %, with 95% ranges with total error")
    parts += retitled(races.winners(found), "Ahead in each area")
    parts += latest_move(found)
    parts += retitled(house_effects(found), "Each pollster's lean, points")
    about = Section("How the average was made", [facts(of_average(found))])
    return Page(title, answer, parts, [about])
