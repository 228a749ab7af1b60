"""Many toplines: their average, its trend, the house effects, and whether a move is noise."""

from collections import Counter
from dataclasses import dataclass, replace
from datetime import date
from typing import Any

import pandas as pd

from pollbench.core.answer import answered_areas
from pollbench.core.errors import InputError, checked_date
from pollbench.core.poll import Poll
from pollbench.core.task import Task
from pollbench.plugin.base import Estimator, wrapped_in
from pollbench.user_data import defaults, findings
from pollbench.user_data.files.reading import Tabular, read
from pollbench.user_data.findings import Finding
from pollbench.user_data.latest_move import latest_move
from pollbench.user_data.line_up import LineUp, SideBySide
from pollbench.user_data.settings.commands import AverageSettings
from pollbench.user_data.settings.model import takes, validated
from pollbench.user_data.settings.polls import TaskSettings
from pollbench.user_data.tables.filters import rows_meeting
from pollbench.user_data.tables.places import Places
from pollbench.user_data.tables.populations.targets import WHOLE_AREA
from pollbench.user_data.tables.recodes import Recodes
from pollbench.user_data.tables.toplines.columns import ROLES, with_blanks
from pollbench.user_data.tables.toplines.fieldwork import read_dated_rows
from pollbench.user_data.tables.toplines.figures import OPTION, Wanted
from pollbench.user_data.tables.toplines.polls import (
    TOPLINES_HEADER,
    Releases,
    Toplines,
    read_toplines,
)
from pollbench.user_data.task.building import build_task
from pollbench.user_data.track_record import TrackRecords

# Each date of the trend is a fit to the polls so far, so a file of very many polls gets fewer.
_MOST_DATES, _FEWEST_DATES, _POLLS_FITTED = 120, 60, 120_000
_BLEND = (
    "Recent and larger polls count for more, each pollster's lean is taken out, and the figures "
    "are adjusted as far as that has helped at earlier elections."
)
# The trend says nothing of an area that has had no poll for more days than this.
LONGEST_GAP = 60


@dataclass(frozen=True, eq=False)
class Averages:
    """What `average` found on `as_of`. Shares are fractions; `lead` names the estimator to quote.

    - `estimates`, `contrasts`, `winners`, `not_applicable`, `diagnostics`, `track_record` and
      `contenders`: as in `Adjustment`, with no columns for questions, groups and bases.
    - `trend`: date, area, option, estimator, estimate, lower, upper, se, interval.
    - `house_effects`: pollster, option, effect, polls, estimator.
    - `latest_move`: area, option, earlier, later (dates), earlier_pollster, later_pollster, change,
      margin, and whether it is `noise`. Where it can, it compares each pollster with itself.
    - `polls`: row, area, pollster, start, end, n (who named an option), option, share, se.
    - `left_out`: row, reason.
    - `title`, `where`: those settings. `method`: how the average was made, in plain words.
    """

    lead: str
    as_of: date
    estimates: pd.DataFrame
    not_applicable: pd.DataFrame
    trend: pd.DataFrame
    house_effects: pd.DataFrame
    latest_move: pd.DataFrame
    polls: pd.DataFrame
    left_out: pd.DataFrame
    diagnostics: pd.DataFrame
    notes: tuple[str, ...]
    contrasts: pd.DataFrame
    winners: pd.DataFrame
    track_record: str
    contenders: tuple[str, ...]
    title: str | None
    where: str | None
    method: str


@takes(AverageSettings)
def average(polls: Tabular, **settings: Any) -> Averages:
    """Average toplines, counting each piece of fieldwork once. Bad input raises `InputError`.

    A keyword whose default is `()` takes one value or several.

    - `polls`: a path or a DataFrame with `date`, `n`, any `pollster` and `area`, and either a
      column for each option or a row for each `answer` and its `share`.
    """
    given = validated(AverageSettings, settings)
    line_up = LineUp(given)
    name, day, toplines = _read(polls, given)
    counted = list(toplines.polls.values())
    areas = sorted({poll.area for poll in counted}, key=lambda area: (area != WHOLE_AREA, area))
    places = Places(areas=tuple(areas), absent=toplines.absent)
    task = build_task(day, toplines.options, counted, places, (), TaskSettings())
    side = SideBySide(line_up, task)
    _require_applicable(side, name)
    chosen = side.choose([defaults.FORECAST], defaults.AVERAGES)
    lead = side.with_total_error(chosen)
    answers = [Finding(*answered, task.options) for answered in side.in_order([lead])]
    winners = findings.winner_rows(task, lead, side.answers[lead])
    shares = findings.estimate_rows(answers)
    polled = max(sum(poll.n for poll in polls) for polls in task.polls_by_area.values())
    return Averages(
        lead=lead,
        as_of=day,
        estimates=pd.DataFrame(shares, columns=[*findings.ESTIMATES, *findings.BAND]),
        contrasts=pd.DataFrame(findings.contrast_rows(answers), columns=findings.CONTRASTS),
        winners=pd.DataFrame(winners, columns=findings.WINNERS),
        track_record=TrackRecords(line_up.registry).of(side.estimators[lead], task, polled),
        contenders=tuple(side.contenders),
        not_applicable=pd.DataFrame(side.not_applicable(), columns=findings.REFUSALS),
        trend=_trend(side, chosen, toplines.releases),
        house_effects=_house_effects(side),
        latest_move=latest_move(task, LONGEST_GAP),
        polls=_polls(toplines.polls),
        left_out=toplines.left_out.rename_axis("row").reset_index(name="reason"),
        diagnostics=pd.DataFrame(
            findings.diagnostic_rows(answers), columns=None if answers else ["area", "estimator"]
        ),
        notes=(*toplines.notes, *_staleness(task), *side.notes(), *line_up.notes()),
        title=given.title,
        where=given.where,
        method=_described(side.estimators[chosen]),
    )


def _read(polls: Tabular, settings: AverageSettings) -> tuple[str, date, Toplines]:
    """The table's name, the date of the average, and the polls in its window."""
    columns, where = settings.columns, settings.where
    header = [*TOPLINES_HEADER, *columns.values()]
    sheet = with_blanks(read(polls, "the polls", header=header, settings=settings))
    recodes = Recodes(settings.recodes, encoding=settings.encoding)
    rows = read_dated_rows(sheet.take(rows_meeting(sheet, where)) if where else sheet, columns)
    day, untimely = _period(sheet.name, rows.days["end"], settings.as_of, settings.window)
    variable = next(filter(recodes.named, (OPTION, *ROLES["answer"], "vote")), OPTION)
    wanted = Wanted(settings.options, settings.withdrawn, recodes, variable)
    toplines = read_toplines(
        rows.take(untimely.isna()).recoded(recodes), wanted, settings.sample_size
    )
    recodes.require_known([variable, "pollster", "area"], [])
    unmet = pd.Series(f"does not meet {where}", sheet.cells.index.difference(rows.days.index))
    left_out = pd.concat([unmet, untimely.dropna(), toplines.left_out]).sort_index()
    notes = [*recodes.notes, *sheet.notes, *toplines.notes]
    return sheet.name, day, replace(toplines, left_out=left_out, notes=notes)


def _period(
    name: str, ends: pd.Series, as_of: date | str | None, window: int
) -> tuple[date, pd.Series]:
    """The date of the average, and the reason to leave out each row that is not in its window."""
    # One mistyped year must not carry the window away from every other poll.
    latest = max(ends[ends <= date.today()], default=max(ends))
    day = latest if as_of is None else checked_date("as_of", as_of)
    if day < min(ends):
        raise InputError(f"{name} has no poll by {day}: the first ends on {min(ends)}")
    first = date.fromordinal(max(1, day.toordinal() - window))
    if (last := max(ends[ends <= day])) < first:
        raise InputError(
            f"{name} has no poll in the {window} days up to {day}: the last ends on {last}"
        )
    reasons = pd.Series(None, ends.index, dtype=object).mask(ends > day, f"ends after {day}")
    return day, reasons.mask(ends < first, f"ends before the --window of {window} days")


def _staleness(task: Task) -> list[str]:
    """Total error is learnt from polls of a race's last three weeks."""
    if (days := (task.date - task.polls[-1].end).days) <= 21:
        return []
    names = f"{defaults.HOUSE_EFFECTS} and {defaults.FORECAST}"
    return [f"The latest poll is {days} days old. {names} allow for drift since then."]


def _require_applicable(side: SideBySide, name: str) -> None:
    """Refuse an estimator that was named, and has nothing to say of toplines."""
    for label, estimator in side.line_up.named.items():
        if estimator.needs_source:
            reason: str | None = "needs respondents and a population"
        else:
            side.run(label)
            reason = side.refusal(label)
        if reason:
            raise InputError(f"{label} does not apply to {name}: {reason}")


def _trend(side: SideBySide, label: str, releases: Releases) -> pd.DataFrame:
    """The estimate as it stood on earlier dates, each from the polls that had ended by then."""
    task = side.task
    rows = []
    for day in _trend_dates(task, releases):
        polls, absent = releases.as_of(day)
        then = replace(task, date=day, polls=list(polls.values()), absent={**task.absent, **absent})
        polled = {poll.area for poll in then.polls if (day - poll.end).days <= LONGEST_GAP}
        answers = answered_areas(side.ask(side.estimators[label], then))
        rows += [
            row | {"date": pd.Timestamp(day)}
            for area, answer in answers.items()
            if area in polled
            for row in Finding(area, label, answer, task.options).rows()
        ]
    return pd.DataFrame(rows, columns=["date", *findings.ESTIMATES])


def _trend_dates(task: Task, releases: Releases) -> list[date]:
    """Every day on which a poll ended or, if they are too many, the last of each few days."""
    days = sorted({task.date, *releases.polls["end"]})
    most = min(_MOST_DATES, max(_FEWEST_DATES, _POLLS_FITTED // len(task.polls)))
    if len(days) <= most:
        return days
    stretch = (days[-1] - days[0]).days // most + 1
    lasts = {(day - days[0]).days // stretch: day for day in days}
    return sorted({days[0], *lasts.values()})


def _described(estimator: Estimator) -> str:
    """An estimator's own summary, unless that is written for those who know its parameters."""
    if estimator.name == defaults.TOTAL_ERROR:
        estimator = wrapped_in(estimator) or estimator
    if estimator.name == defaults.FORECAST:
        return _BLEND
    if not estimator.summary or "`" in estimator.summary:
        return "A statistical model of the polls."
    return estimator.summary


def _house_effects(side: SideBySide) -> pd.DataFrame:
    """Those of the first estimator that has any, or else of the default. One house has none."""
    task, line_up = side.task, side.line_up
    if side.house_effects:
        label, effects = next(iter(side.house_effects.items()))
    else:
        label = defaults.HOUSE_EFFECTS
        effects = line_up.ask(line_up.get(label), task).effects.get("pollster", {})
    counts = Counter(poll.pollster for poll in task.polls)
    rows = [
        (pollster, option, effect, counts[pollster], label)
        for pollster, leans in effects.items()
        for option, effect in zip(task.options, leans, strict=True)
        if len(counts) > 1
    ]
    return pd.DataFrame(rows, columns=["pollster", "option", "effect", "polls", "estimator"])


def _polls(polls: dict[int, Poll]) -> pd.DataFrame:
    rows = [
        (row, poll.area, poll.pollster, poll.start, poll.end, poll.n, *figures)
        for row, poll in polls.items()
        for figures in zip(poll.options, poll.shares(), poll.se(), strict=True)
    ]
    columns = ["row", "area", "pollster", "start", "end", "n", "option", "share", "se"]
    return pd.DataFrame(rows, columns=columns).astype(dict.fromkeys(("start", "end"), "M8[s]"))
