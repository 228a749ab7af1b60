"""Many toplines: their average, its trend, the house effects, and whether a move is noise."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from datetime import date
from itertools import chain

import numpy as np
import pandas as pd

from pollbench.core.answer import answered_areas
from pollbench.core.arguments import listed, whole_number
from pollbench.core.errors import InputError, checked_date
from pollbench.core.intervals import Z95
from pollbench.core.poll import Poll
from pollbench.core.task import Task
from pollbench.plugin.registry import Files
from pollbench.user_data import findings as tables
from pollbench.user_data.files.reading import Tabular, read
from pollbench.user_data.files.sheet import DateOrder, Decimal
from pollbench.user_data.line_up import Estimators, LineUp
from pollbench.user_data.tables.filters import rows_meeting
from pollbench.user_data.tables.populations.targets import WHOLE_AREA
from pollbench.user_data.tables.toplines.fieldwork import read_dated_rows
from pollbench.user_data.tables.toplines.polls import TOPLINES_HEADER, Releases, toplines_from_rows

_TREND_DATES = 60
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
      margin, and whether it is `noise`.
    - `polls`: row, area, pollster, start, end, n (who named an option), option, share, se.
    - `left_out`: row, reason.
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


def average(
    polls: Tabular,
    *,
    as_of: date | str | None = None,
    window: int = 365,
    estimators: Estimators = (),
    options: str | Iterable[str] = (),
    withdrawn: str | Iterable[str] = (),
    columns: Mapping[str, str] | None = None,
    where: str | None = None,
    decimal: Decimal | None = None,
    date_order: DateOrder | None = None,
    plugins: Files = (),
    seed: int = 0,
) -> Averages:
    """Average toplines, counting each piece of fieldwork once. Bad input raises `InputError`.

    - `polls`: a path or a DataFrame with `date`, `n`, any `pollster` and `area`, and either a
      column for each option or a row for each `answer` and its `share`.
    - `as_of`: the date of the average. By default it is the last poll's.
    - `window`: polls that end more than this many days before that date are left out.
    - `estimators`: those to run, of which the first leads. By default, the usual line-up.
    - `options`: the columns or answers that shares are of. By default, all that could be one.
    - `withdrawn`: those that have left the race. Every poll's shares are of the rest.
    - `columns`: the column of a role, where it has an unusual name: `{"n": "Respondents"}`.
    - `where`: a filter of the rows.
    - `decimal`, `date_order`: how to read 1,024 and 03/04/2020, where the file leaves it open.
    - `plugins`: files of more estimators. `seed`: the same one gives the same results.
    """
    line_up = LineUp(estimators, plugins, seed)
    window, columns = whole_number("window", window, 0), columns or {}
    if not isinstance(columns, Mapping):
        raise InputError(f"columns must map roles to names, as {{'n': 'size'}} does: {columns!r}")
    header = [*TOPLINES_HEADER, *columns.values()]
    sheet = read(polls, "the polls", header=header, decimal=decimal, date_order=date_order)
    rows = read_dated_rows(sheet.take(rows_meeting(sheet, where)) if where else sheet, columns)
    day, untimely = _period(sheet.name, rows.days["end"], as_of, window)
    found = toplines_from_rows(
        rows.take(untimely.isna()), listed("options", options), listed("withdrawn", withdrawn)
    )
    unmet = pd.Series(f"does not meet {where}", sheet.cells.index.difference(rows.days.index))
    left_out = pd.concat([unmet, untimely.dropna(), found.left_out]).sort_index()
    areas = sorted({poll.area for poll in found.polls.values()}, key=lambda a: (a != WHOLE_AREA, a))
    task = Task(
        date=day,
        areas=areas,
        options=found.options,
        polls=list(found.polls.values()),
        absent=found.absent,
    )
    first = _run(line_up, task, sheet.name)
    lead = line_up.lead_with(first, task)
    findings = line_up.findings(task)
    return Averages(
        lead=lead,
        as_of=day,
        estimates=tables.estimates(findings),
        contrasts=tables.contrasts(findings),
        winners=tables.area_winners(task, lead, line_up.answers[lead]),
        track_record=line_up.track_record(task),
        contenders=line_up.contenders(),
        not_applicable=line_up.not_applicable(),
        trend=_trend(line_up, first, task, found.releases),
        house_effects=_house_effects(line_up, task),
        latest_move=_latest_move(task),
        polls=_polls(found.polls),
        left_out=left_out.rename_axis("row").reset_index(name="reason"),
        diagnostics=line_up.diagnostics(),
        notes=(*found.notes, *_staleness(line_up, task), *line_up.notes()),
    )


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


def _staleness(line_up: LineUp, task: Task) -> list[str]:
    """Total error is learnt from polls of a race's last three weeks."""
    if (days := (task.date - task.polls[-1].end).days) <= 21:
        return []
    names = " and ".join(name for name, e in line_up.installed.items() if e.allows_for_drift)
    return [f"The latest poll is {days} days old. {names} allow for drift since then."]


def _run(line_up: LineUp, task: Task, name: str) -> str:
    """Run the named estimators or else all, and give the label of the one that leads."""
    # What adds total error joins as the lead, around the average that it widens.
    usual = {name: e for name, e in line_up.installed.items() if not e.adds_total_error}
    for label, estimator in (line_up.named or usual).items():
        if estimator.needs_source:
            line_up.skip(label, "needs respondents and a population", task)
        elif line_up.named or estimator.by_default:
            line_up.run(label, estimator, task)
        else:
            line_up.skip(label, f"it is slow, so it runs only with -e {label}", task)
        if line_up.named:
            line_up.require_answer(label, name)
    if line_up.named:
        return next(iter(line_up.named))
    quotable = [label for label in line_up.quotable() if label in line_up.estimators]
    return max(quotable, key=lambda label: len(line_up.answered(label)))


def _trend(line_up: LineUp, label: str, task: Task, releases: Releases) -> pd.DataFrame:
    """The estimate as it stood on earlier dates, each from the polls that had ended by then."""
    ends = sorted({task.date, *releases.polls["end"]})
    places = np.unique(np.linspace(0, len(ends) - 1, _TREND_DATES).round().astype(int))
    rows = []
    for day in (ends[place] for place in places):
        polls, absent = releases.as_of(day)
        then = replace(task, date=day, polls=list(polls.values()), absent={**task.absent, **absent})
        polled = {poll.area for poll in then.polls if (day - poll.end).days <= LONGEST_GAP}
        answers = answered_areas(line_up.ask(line_up.estimators[label], then).answers)
        rows += [
            row | {"date": pd.Timestamp(day)}
            for area, answer in answers.items()
            if area in polled
            for row in tables.Finding(area, label, answer, task.options).rows()
        ]
    return pd.DataFrame(rows, columns=["date", *tables.ESTIMATES])


def _house_effects(line_up: LineUp, task: Task) -> pd.DataFrame:
    """Those of the first estimator that has any, or else that gives them. One house has none."""
    found = ((label, by["pollster"]) for label, by in line_up.effects.items() if "pollster" in by)
    asked = (
        (name, line_up.ask(estimator, task).effects.get("pollster", {}))
        for name, estimator in line_up.installed.items()
        if estimator.gives_house_effects
    )
    label, effects = next(chain(found, asked), ("", {}))
    counts = Counter(poll.pollster for poll in task.polls)
    rows = [
        (pollster, option, effect, counts[pollster], label)
        for pollster, leans in effects.items()
        for option, effect in zip(task.options, leans, strict=True)
        if len(counts) > 1
    ]
    return pd.DataFrame(rows, columns=["pollster", "option", "effect", "polls", "estimator"])


def _latest_move(task: Task) -> pd.DataFrame:
    """The change between each area's last two days of polls, against its margin of error."""
    rows = []
    for area in task.areas:
        polls = task.polls_by_area[area]
        days = sorted({poll.end for poll in polls})[-2:]
        if len(days) == 2:
            a, b = (Poll.pool([poll for poll in polls if poll.end == day]) for day in days)
            moves = zip(
                task.options, b.shares() - a.shares(), Z95 * np.hypot(a.se(), b.se()), strict=True
            )
            between = (*map(pd.Timestamp, days), a.pollster, b.pollster)
            rows += [
                (area, o, *between, change, most, abs(change) <= most) for o, change, most in moves
            ]
    columns = ["area", "option", "earlier", "later", "earlier_pollster", "later_pollster"]
    return pd.DataFrame(rows, columns=[*columns, "change", "margin", "noise"])


def _polls(polls: dict[int, Poll]) -> pd.DataFrame:
    rows = [
        (row, poll.area, poll.pollster, poll.start, poll.end, poll.n, *figures)
        for row, poll in polls.items()
        for figures in zip(poll.options, poll.shares(), poll.se(), strict=True)
    ]
    columns = ["row", "area", "pollster", "start", "end", "n", "option", "share", "se"]
    return pd.DataFrame(rows, columns=columns).astype(dict.fromkeys(("start", "end"), "M8[s]"))
