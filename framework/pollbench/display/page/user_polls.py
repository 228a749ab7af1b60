"""The page of an adjustment or an average."""

from collections.abc import Iterator
from datetime import date
from importlib.metadata import version

import pandas as pd

from pollbench.core.election import PAST_VOTE
from pollbench.core.errors import InputError
from pollbench.display import poll_answer
from pollbench.display.charts import user_polls as charts
from pollbench.display.grid import Grid, counts, words
from pollbench.display.page.parts import Fold, Page, Part, Section, bold, draw_charts
from pollbench.display.tables import crosstabs
from pollbench.display.tables import user_polls as tables
from pollbench.display.tables.glossary import meanings
from pollbench.display.tables.methods import methods
from pollbench.display.wording import count, in_words
from pollbench.user_data.adjust.adjustment import Adjustment
from pollbench.user_data.averaging import Averages
from pollbench.user_data.findings import headline

_AREAS = 12
_ROLES = {
    "sample": "Only interviews with",
    "among": "Reported among",
    "base_weight": "Design weights",
    "published_weight": "Published weights",
    "turnout": "Chance of voting",
    "stratum": "Strata",
    "cluster": "Clusters",
}
_TERMS = {
    "Total error": "Sampling error, and the further misses that polls have shown at elections.",
    "Effective n": "The size of a simple random sample that would be as precise.",
    "Design effect": "The number of respondents divided by the effective n.",
    "Coverage": "How often the 95% interval held the result.",
    "House effect": "How far a pollster's figures lean from the others'.",
}


def poll_page(found: Adjustment | Averages) -> Page:
    """The shares to quote, the charts of the first areas, and what was left out."""
    if not isinstance(found, Adjustment | Averages):
        raise InputError(
            f"A report is of what run, adjust or average gave, not of a {type(found).__name__}"
        )
    areas = list(headline(found.estimates)["area"].unique())
    parts: list[Part] = [*tables.lead_shares(found, areas)]
    if isinstance(found, Adjustment):
        title, answer = "The adjusted poll", _answer(found, areas[:1])
        parts[:0] = crosstabs.seats(found) if tables.has_seats(found) else ()
        parts += crosstabs.winners(found)
        parts += crosstabs.crosstabs(found, areas if len(areas) <= _AREAS else areas[:1])
        whole = draw_charts([charts.weights], found)
    else:
        areas.sort(key=lambda area: -(found.polls["area"] == area).sum())
        title = f"The polls as of {_day(found.as_of)}"
        answer = [*_answer(found, areas[:1]), *_move(found, areas[:1])]
        parts += crosstabs.winners(found)
        whole = [*draw_charts([charts.house_effects], found), *tables.house_effects(found)]
        whole += tables.latest_move(found)
    parts += [_about(found, areas[:1]), poll_answer.track_record(found)]
    named = [*found.estimates["estimator"].unique(), *found.not_applicable["estimator"].unique()]
    parts.insert(
        0, Fold("What the methods and terms mean", [*methods(named), meanings("Term", _TERMS)])
    )
    sections = []
    for place, area in enumerate(areas[:_AREAS]):
        drawn = _area_charts(found, area)
        if len(areas) == 1:
            parts += drawn
        else:
            sections.append(Section(area, drawn, open=not place))
    if len(areas) > _AREAS:
        parts.append(f"The charts are of {_AREAS} of the {len(areas):,} areas.")
    if whole and sections:
        sections.append(Section("Across the areas", whole))
    else:
        parts += whole
    notes = [*found.notes, *_details(found, areas), f"Made by pollbench {version('pollbench')}."]
    return Page(title, answer, parts, [*sections, Section("Notes", notes)])


def _area_charts(found: Adjustment | Averages, area: str) -> list[Part]:
    if isinstance(found, Averages):
        return draw_charts([charts.trend, charts.estimates], found, area)
    parts = draw_charts([charts.estimates, charts.margins], found, area)
    parts += tables.margins(found, [area])
    for table in found.sensitivity:
        parts += draw_charts([charts.sensitivity], found, area, table.estimator)
    return parts


def _answer(found: Adjustment | Averages, areas: list[str]) -> list[str]:
    rows = headline(found.estimates)
    rows = rows[(rows["estimator"] == found.lead) & rows["area"].isin(areas)].sort_values(
        "estimate", ascending=False
    )
    if rows.empty:
        return [f"{found.lead} gave no estimate. The notes below say why."]
    shares = []
    for row in rows.head(3).to_dict("records"):
        shares.append(f"{row['option']} has {row['estimate']:.1%}")
        if pd.notna(row["lower"]):
            shares[-1] += f" ({100 * row['lower']:.1f} to {100 * row['upper']:.1f})"
    where = f"In {areas[0]}, by" if found.estimates["area"].nunique() > 1 else "By"
    if isinstance(found, Adjustment) and found.among:
        where = f"Among {bold(found.among)}, {where[0].lower()}{where[1:]}"
    ranges = {
        "total error": " The ranges are 95% intervals that allow for the misses of past polls.",
        "sampling only": " The ranges are 95% intervals for sampling error alone.",
    }
    meaning = ranges.get(rows["interval"].iloc[0], "")
    return [
        f"{where} {bold(found.lead)}, {in_words(shares)}.{meaning}",
        " ".join([*poll_answer.lead(found, areas[0]), *poll_answer.shift(found, areas[0])]),
    ]


def _about(found: Adjustment | Averages, areas: list[str]) -> Grid:
    """What a published poll discloses."""
    sample = " ".join(line for area in areas for line in poll_answer.precision(found, area))
    if isinstance(found, Averages):
        houses = list(filter(None, found.polls["pollster"].unique()))
        options = in_words(list(found.estimates["option"].unique()), 50)
        facts = {"Polls": sample, "Pollsters": in_words(houses, 20)}
        facts["Shares"] = f"Of {options} alone. They exclude the undecided and any other answer."
    else:
        facts = dict(_disclosed(found, sample))
    facts = {name: text for name, text in facts.items() if text}
    columns = [words("item", facts), words("detail", facts.values())]
    return Grid("About these figures", columns, shown=len(facts))


def _disclosed(found: Adjustment, sample: str) -> Iterator[tuple[str, str]]:
    about = found.about
    questions = [f"{name}: {text}" if text else name for name, text in about.questions.items()]
    yield "Questions" if questions[1:] else "Question", "; ".join(questions)
    days = about.fieldwork and " to ".join(dict.fromkeys(map(_day, about.fieldwork)))
    yield "Fieldwork", days or "Dates not given"
    yield "Sample", f"{count(about.interviews, 'interview')}. {sample}"
    variables = in_words(about.variables, 50) or "The areas' sizes"
    recalled = about.previous and PAST_VOTE in about.variables
    sources = [*about.targets, "the previous result"] if recalled else about.targets
    yield "Targets", f"{variables}, from {in_words(sources, 50)}"
    yield "Previous result", about.previous or ""
    yield "The shares exclude", crosstabs.excluded(found, next(iter(about.questions))) or "Nobody"
    for role, given in about.columns.items():
        yield _ROLES[role], given


def _day(day: date) -> str:
    return f"{day.day} {day:%B %Y}"


def _move(found: Averages, areas: list[str]) -> Iterator[str]:
    """Whether the largest change between the last two days of polls means anything."""
    moves = found.latest_move[found.latest_move["area"].isin(areas)].to_dict("records")
    if moves:
        move = max(moves, key=lambda m: (not m["noise"], round(m["change"] ** 2, 12)))
        first, last = (
            f"{move[f'{side}_pollster'] or 'the poll'} on {_day(move[side])}"
            for side in ("earlier", "later")
        )
        yield (
            f"From {first} to {last}, {move['option']} moved by "
            f"{100 * move['change']:+z.1f} points. That is "
            f"{'within' if move['noise'] else 'beyond'} "
            f"the {100 * move['margin']:.1f} that sampling alone can give."
        )


def _details(found: Adjustment | Averages, areas: list[str]) -> Iterator[Part]:
    """Further estimates, and counts of what was left out. No respondent's row is on the page."""
    if grids := list(tables.other_shares(found, areas)):
        yield Fold("The other estimators", grids)
    if isinstance(found, Adjustment) and (grids := list(tables.sensitivities(found, areas))):
        yield Fold("Sensitivity", grids)
    if len(found.left_out):
        reasons = found.left_out["reason"].value_counts()
        grid = Grid("", [words("Reason", reasons.index), counts("Rows", reasons)])
        yield Fold(f"{count(len(found.left_out), 'row')} left out", [grid])
    if len(found.not_applicable):
        keys = ["estimator", "status", "reason"]
        rows = found.not_applicable.value_counts(keys, sort=False).reset_index()
        columns = [words(key.capitalize(), rows[key]) for key in keys]
        grid = Grid("", [*columns, counts("Areas", rows["count"])])
        yield Fold("Estimators that gave no estimate", [grid])
