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


def average_page(averages: Averages) -> Page:
    """The trends of the most polled areas, the average in all of them, and what is behind it."""
    title = averages.title or f"The polls as of {long_date(averages.as_of)}"
    if averages.where:
        title += f", where {in_plain_words(averages.where)}"
    areas = headlines.most_polled(averages)
    answer = [
        line for area in areas[:1] for line in poll_answer.lead(averages, averages.lead, area)
    ]
    parts: list[Part] = []
    for area in areas[:_CHARTS]:
        parts += draw_charts([trend], averages, area)
    shares = headlines.by_area("", averages.estimates, averages.lead, areas)
    parts += retitled(shares, "The average: %, with 95% ranges with total error")
    parts += retitled(races.winners(averages), "Ahead in each area")
    parts += latest_move(averages)
    parts += retitled(house_effects(averages), "Each pollster's lean, points")
    about = Section("How the average was made", [facts(of_average(averages))])
    return Page(title, answer, parts, [about])
