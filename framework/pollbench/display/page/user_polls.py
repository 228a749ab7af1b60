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
from pollbench.display.tables import crosstabs, headlines, races
from pollbench.display.tables import user_polls as tables
from pollbench.display.tables.glossary import meanings
from pollbench.display.tables.methods import methods
from pollbench.display.wording import count, in_words, sentence
from pollbench.user_data.adjust.adjustment import Adjustment, Headline
from pollbench.user_data.averaging import Averages
from pollbench.user_data.findings import whole_sample

_AREAS = 12
_ROLES = {
    "sample": "Only interviews with",
    "among": "Reported among",
    "wave": "Waves",
    "base_weight": "Design weights",
    "published_weight": "Published weights",
    "turnout": "Chance of voting",
    "stratum": "Strata",
    "cluster": "Clusters",
}
_TERMS = {
    "Total error": "Sampling error, and the further misses that polls of its kind have shown.",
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
    areas = headlines.quoted_areas(found)
    parts: list[Part] = []
    if isinstance(found, Adjustment):
        title, answer = "The adjusted poll", list[str]()
        for headline in found.headlines.values():
            answer += _headline(found, headline)
            parts += _question(found, headline)
        whole = draw_charts([charts.weights], found)
        facts = dict(_disclosed(found))
    else:
        parts += [*headlines.average_shares(found, areas), *races.winners(found)]
        areas.sort(key=lambda area: -(found.polls["area"] == area).sum())
        title = f"The polls as of {_day(found.as_of)}"
        answer = [_shares(found, found.estimates, found.lead, areas, f"by {bold(found.lead)}")]
        answer += [line for area in areas[:1] for line in poll_answer.lead(found, found.lead, area)]
        answer += _move(found, areas[:1])
        whole = [*draw_charts([charts.house_effects], found), *tables.house_effects(found)]
        whole += tables.latest_move(found)
        facts = _about_polls(found, areas[:1])
    facts = {name: text for name, text in facts.items() if text}
    columns = [words("item", facts), words("detail", facts.values())]
    parts.append(Grid("About these figures", columns, shown=len(facts)))
    if records := poll_answer.track_records(found):
        parts.append(" ".join(records))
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
    parts: list[Part] = []
    for question in found.headlines:
        parts += draw_charts([charts.estimates], found, area, question=question)
    parts += [*draw_charts([charts.margins], found, area), *tables.margins(found, [area])]
    for table in found.sensitivity:
        chosen = found, area, table.estimator
        parts += draw_charts([charts.sensitivity], *chosen, question=table.question)
    return parts


def _headline(found: Adjustment, headline: Headline) -> Iterator[str]:
    """A question in a sentence. Only a vote has a lead, and any forecast."""
    rows = whole_sample(found.estimates, headline.question)
    areas = headlines.quoted_areas(found, headline.question)[:1]
    measure = f"on {bold(poll_answer.subject(found, headline))}, by {bold(headline.estimator)}"
    quoted = {headline.with_total_error: measure}
    if headline.forecast:
        quoted[headline.forecast] = f"in a forecast by {bold(headline.forecast)}"
    for label, basis in quoted.items():
        sentences = [_shares(found, rows, label, areas, basis)]
        if headline.question == found.vote and areas:
            sentences += poll_answer.lead(found, label, areas[0])
        yield " ".join(sentences)


def _question(found: Adjustment, headline: Headline) -> Iterator[Grid]:
    every = headlines.quoted_areas(found, headline.question)
    areas, is_vote = every if len(every) <= _AREAS else every[:1], headline.question == found.vote
    yield from races.seats(found) if is_vote else ()
    yield from headlines.headline_shares(found, headline, areas)
    yield from headlines.area_shares(found, headline, every) if areas != every else ()
    if is_vote:
        yield from headlines.forecast_shares(found, every)
        yield from races.winners(found)
    yield from crosstabs.waves(found, headline, areas)
    yield from crosstabs.crosstab(found, headline, areas)


def _shares(
    found: Adjustment | Averages, rows: pd.DataFrame, label: str, areas: list[str], basis: str
) -> str:
    """The largest shares in the first of the areas. `basis` says whose they are."""
    rows = rows[(rows["estimator"] == label) & rows["area"].isin(areas[:1])]
    if rows.empty:
        return f"{label} gave no estimate. The notes below say why."
    shares = []
    for row in rows.nlargest(3, "estimate").to_dict("records"):
        shares.append(f"{row['option']} has {row['estimate']:.1%}")
        if pd.notna(row["lower"]):
            shares[-1] += f" ({100 * row['lower']:.1f} to {100 * row['upper']:.1f})"
    where = f"in {areas[0]}, " if found.estimates["area"].nunique() > 1 else ""
    text = sentence(f"{where}{basis}, {in_words(shares)}")
    if rows["interval"].iloc[0] == "total error":
        text += " The ranges are 95% intervals that allow for the misses of past polls."
    return text


def _about_polls(found: Averages, areas: list[str]) -> dict[str, str]:
    houses = list(filter(None, found.polls["pollster"].unique()))
    options = in_words(list(found.estimates["option"].unique()), 50)
    return {
        "Polls": " ".join(line for a in areas for line in poll_answer.polls_behind(found, a)),
        "Pollsters": in_words(houses, 20),
        "Shares": f"Of {options} alone. They exclude the undecided and any other answer.",
    }


def _disclosed(found: Adjustment) -> Iterator[tuple[str, str]]:
    """What a published poll discloses."""
    about = found.about
    questions = [f"{name}: {text}" if text else name for name, text in about.questions.items()]
    yield "Questions" if questions[1:] else "Question", "; ".join(questions)
    days = about.fieldwork and " to ".join(dict.fromkeys(map(_day, about.fieldwork)))
    yield "Fieldwork", days or "Dates not given"
    yield "Sampling", (about.sampling or "").capitalize()
    yield "Sample", count(about.interviews, "interview")
    if about.targets:
        variables = in_words(about.variables, 50) or "The areas' sizes"
        recalled = about.previous and PAST_VOTE in about.variables
        sources = [*about.targets, "the previous result"] if recalled else about.targets
        yield "Targets", f"{variables}, from {in_words(sources, 50)}"
    yield "Previous result", about.previous or ""
    for name, headline in found.headlines.items():
        areas = headlines.quoted_areas(found, name)[:1]
        bases = [line for area in areas for line in poll_answer.base(found, headline, area)]
        excluded = poll_answer.excluded(found, name) or "nobody"
        yield f"Base of {name}", " ".join([*bases, f"The shares exclude {excluded}."])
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
    others, across = list[Grid](), list[Grid]()
    if isinstance(found, Averages):
        others += tables.other_shares(found, areas)
        left_out = found.left_out
    else:
        for headline in found.headlines.values():
            others += tables.other_shares(found, areas, headline)
            across += tables.sensitivities(found, areas, headline.question)
        # Each question's own exclusions are beside its base.
        left_out = found.left_out.drop_duplicates(["row", "reason"])
    if others:
        yield Fold("The other estimators", others)
    if across:
        yield Fold("Sensitivity", across)
    if len(left_out):
        reasons = left_out["reason"].value_counts()
        grid = Grid("", [words("Reason", reasons.index), counts("Rows", reasons)])
        yield Fold(f"{count(left_out['row'].nunique(), 'row')} left out", [grid])
    if len(found.not_applicable):
        keys = ["estimator", "status", "reason"]
        rows = found.not_applicable.value_counts(keys, sort=False).reset_index()
        columns = [words(key.capitalize(), rows[key]) for key in keys]
        grid = Grid("", [*columns, counts("Areas", rows["count"])])
        yield Fold("Estimators that gave no estimate", [grid])
