"""The page of a poll, which can go to a client as it is."""

from collections.abc import Iterator
from dataclasses import replace

import pandas as pd

from pollbench.display import poll_answer
from pollbench.display.charts.bars import bars
from pollbench.display.charts.chart import Chart
from pollbench.display.charts.marks import points
from pollbench.display.page.parts import Page, Part, Section
from pollbench.display.tables import crosstabs, headlines, races
from pollbench.display.tables.shares import facts, retitled
from pollbench.display.tables.user_polls import sample_and_targets
from pollbench.user_data.adjust.adjustment import Adjustment, Headline
from pollbench.user_data.adjust.suppression import publishable
from pollbench.user_data.disclosure import base_of, of_poll, sample_of
from pollbench.user_data.findings import whole_sample
from pollbench.user_data.tables.question import is_net

_CLOSEST = 8
_TOTAL = "95% ranges with total error"
_CONVENTIONAL = "conventional 95% ranges"


def poll_page(whole: Adjustment) -> Page:
    """Any seats, then each question, then how the poll was made."""
    # Nothing below sees the figures of a small group, so no table or chart can hold them.
    public = publishable(whole)
    seats = list(_seats(public))
    sections = [Section("Seats", seats)] if seats else []
    for name, headline in public.headlines.items():
        wording = public.about.questions[name] or name
        sections.append(Section(wording, list(_question(public, headline))))
    method = [facts(of_poll(public)), *sample_and_targets(public)]
    sections.append(Section("How the poll was made", method))
    verdict = " ".join([*poll_answer.seats(public), sample_of(public)])
    return Page(public.about.title or "Poll results", [verdict], sections=sections)


def _seats(adjustment: Adjustment) -> Iterator[Part]:
    rows = adjustment.quoted_seats
    if len(rows):
        subject = "Forecast of seats" if adjustment.forecasts else "Seats"
        title = f"{subject} under {races.rule(adjustment)}"
        spec = bars(rows.assign(estimate=rows["seats"]), "Seats", "{:.0f}")
        yield Chart(title, f"Lines are {_TOTAL}.", spec)
        yield from retitled(races.seats(adjustment), "Seats and chances")
        yield from retitled(races.winners(adjustment, _CLOSEST), "The closest areas")


def _question(adjustment: Adjustment, headline: Headline) -> Iterator[Part]:
    every = headlines.quoted_areas(adjustment, headline.question)
    rows = whole_sample(adjustment.estimates, headline.question)
    if len(rows):
        yield from _headline(adjustment, headline, rows[rows["area"] == every[0]])
    yield base_of(adjustment, headline.question)
    # A tracker's earlier waves can be shown even if its latest is too small.
    areas = headlines.in_detail(list(adjustment.estimates["area"].unique())) or every
    yield from retitled(
        crosstabs.waves(adjustment, headline, areas), f"Waves: %, with {_CONVENTIONAL}"
    )
    changes = crosstabs.changes(adjustment, headline, areas)
    yield from retitled(changes, f"Changes: points, with {_CONVENTIONAL}")
    if not (headline.weighted_by == headline.estimator != headline.with_total_error):
        # The row for everybody would be a second headline, or have another kind of range.
        adjustment = replace(
            adjustment, estimates=adjustment.estimates[adjustment.estimates["by"] != ""]
        )
    groups = crosstabs.crosstab(adjustment, headline, areas)
    yield from retitled(groups, f"Groups: %, with {_CONVENTIONAL}")
    means = crosstabs.means(adjustment, headline.question, areas or every)
    yield from retitled(means, "Means, with conventional 95% ranges")
    if every[1:]:
        kind = "Forecast" if headline.forecast or headline.is_forecast else "Answers"
        grids = headlines.by_area("", rows, headline.forecast or headline.with_total_error, every)
        yield from retitled(grids, f"{kind} in each area: %, with {_TOTAL}")


def _headline(adjustment: Adjustment, headline: Headline, rows: pd.DataFrame) -> Iterator[Part]:
    """The picture of one area's answers, and of any forecast, each under its verdict."""
    area, is_vote = rows["area"].iloc[0], headline.question == adjustment.vote
    where = "" if area == "all" else f" in {area}"
    wave = f", {adjustment.about.columns['wave']} {headline.wave}" if headline.wave else ""
    for label in filter(None, [headline.with_total_error, headline.forecast]):
        shares = rows[rows["estimator"] == label]
        if shares.empty:
            continue
        kind, caption = (
            "Answers",
            list(poll_answer.lead(adjustment, label, area)) if is_vote else [],
        )
        if label == headline.forecast or headline.is_forecast:
            kind = "Forecast" if headline.forecast in (label, None) else "Projection"
            caption.append("A forecast also leans on the previous result.")
        if label == headline.with_total_error:
            caption.append(poll_answer.margins_of_error(headline, rows))
        by_size = shares.sort_values("estimate", ascending=False, kind="stable")
        by_size = by_size[~by_size["option"].map(is_net)]
        largest = by_size["option"] + by_size["estimate"].map(" {:.1%}".format)
        spec = bars(points(shares), f"%, with {_TOTAL}", "{:.1f}%")
        yield Chart(f"{kind}{where}{wave}: {', '.join(largest.head(3))}", " ".join(caption), spec)
