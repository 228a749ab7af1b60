"""Sets entries' answers beside the truth, as rows of the results' tables."""

import json
import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from pollbench.core.answer import Answer, Answers, answered_areas
from pollbench.core.case import Case
from pollbench.core.errors import Unanswered
from pollbench.core.estimate import FIGURES, figures
from pollbench.core.poll import Poll
from pollbench.core.table import Floats
from pollbench.core.task import Task
from pollbench.harness.entry import EntryAnswers
from pollbench.harness.workers.jobs import UnitResult
from pollbench.results.seats import seat_rows
from pollbench.results.series import poll_rows
from pollbench.results.swing import swing_rows
from pollbench.scores import brier, called, covered, crps, truth_quantile, winners

Row = dict[str, Any]
_KEY = ["benchmark", "case", "estimator", "source", "covariates", "election", "date"]
ESTIMATE_ROW = [
    *[*_KEY, "hindsight", "notes"],
    *["area", "level", "n", "option", "stands", "truth", "truth_se"],
    *["unweighted", "unweighted_se", "published"],
    *[*FIGURES, "win_probability", "crps", "truth_quantile", "called", "brier", "diagnostics"],
]
_FACTS: WeakKeyDictionary[Case, dict[str, list[tuple[Any, ...]]]] = WeakKeyDictionary()


class Rows:
    """One unit's rows, by table. Estimates are many, so they are tuples under `ESTIMATE_ROW`."""

    def __init__(self) -> None:
        self._tables: defaultdict[str, list[Any]] = defaultdict(list)
        self._failed = False

    def result(self) -> UnitResult:
        """The rows as JSON, which is how they travel and how they are cached."""
        tables = {name: rows for name, rows in self._tables.items() if rows}
        text = json.dumps(tables, separators=(",", ":"), default=lambda number: number.item())
        return UnitResult(text, self._failed)

    def add_facts(self, benchmark: str, case: Case, polls: bool) -> None:
        """Add the labels and traits of a case's areas and, if `polls`, its polls."""
        key = {"benchmark": benchmark, "case": case.name}
        self._tables["areas"] += (key | row for row in _areas(case))
        if polls:
            self._tables["polls"] += (key | row for row in poll_rows(case.task))

    def add_case(self, case: Case, election: str, entries: Iterable[EntryAnswers]) -> None:
        """Add some entries' estimates, seat totals and swing slopes."""
        if (facts := _FACTS.get(case)) is None:
            facts = _FACTS[case] = {area: _fact_columns(case, area) for area in case.task.areas}
        for entry in entries:
            self._failed |= bool(_errors(entry.answers.values()))
            key = {**entry.key, "election": election, "date": case.task.date.isoformat()}
            head = (*(key[name] for name in _KEY), entry.pairing.hindsight, entry.pairing.notes)
            for area, answer in entry.answers.items():
                options = zip(facts[area], _answer_columns(case, area, answer), strict=True)
                self._tables["estimates"] += ((*head, *known, *said) for known, said in options)
            answers = answered_areas(entry.answers)
            self._tables["seats"] += (
                key | row for row in seat_rows(case.task, answers, case.truth)
            )
            self._tables["swing"] += (key | row for row in swing_rows(case, answers))

    def add_twin(
        self, case: Case, drawn: Task, replicate: int, entries: Iterable[EntryAnswers]
    ) -> None:
        """Add how many of each entry's intervals covered the truth in one replicate of a twin."""
        levels: dict[str, list[str]] = {}
        for area in drawn.areas:
            levels.setdefault(_level(drawn, area), []).append(area)
        for entry in entries:
            self._failed |= bool(_errors(entry.answers.values()))
            for level, areas in levels.items():
                key = {**entry.key, "level": level, "replicate": replicate}
                answers = {area: entry.answers[area] for area in areas}
                self._tables["twins"].append(key | _coverage_counts(case, drawn, answers))


def _errors(answers: Iterable[Answer | Unanswered]) -> list[str]:
    return [a.reason for a in answers if isinstance(a, Unanswered) and a.status == "failed"]


def _level(task: Task, area: str) -> str:
    return "nation" if area == task.nation else "area"


def _fact_columns(case: Case, area: str) -> list[tuple[Any, ...]]:
    """For each option, what every entry is measured against."""
    task = case.task
    if area in task.polls_by_area:
        poll = task.in_area(area).poll
        n, polled = poll.n, np.array([poll.shares(), poll.se(), _published(poll)])
    else:
        n, polled = 0.0, np.full((3, len(task.options)), np.nan)
    stands = task.standing([area])[0].tolist()
    truth_se = case.truth_se.get(area, [0.0] * len(task.options))
    values = zip(task.options, stands, case.truth[area], truth_se, *polled.tolist(), strict=True)
    return [(area, _level(task, area), n, *option) for option in values]


def _published(poll: Poll) -> Floats:
    """The shares under the pollster's own weights, which a topline has had applied."""
    if not poll.has_respondents:
        return poll.shares()
    people, options = poll.respondents, len(poll.options)
    if "weight" not in people or not people["weight"].any():
        return np.full(options, np.nan)
    return np.asarray(
        np.bincount(people["vote"], people["weight"], options) / people["weight"].sum()
    )


def _answer_columns(case: Case, area: str, answer: Answer | Unanswered) -> list[tuple[Any, ...]]:
    """For each option, what an entry said of one area."""
    task, truth = case.task, case.truth[area]
    drawn, call, loss, diagnostics = [[np.nan] * 3] * len(task.options), np.nan, np.nan, ""
    if isinstance(answer, Answer):
        if (draws := answer.draws) is not None:
            chances = winners(draws).mean(axis=0)
            scores = chances, crps(draws, truth), truth_quantile(draws, truth)
            drawn, loss = np.transpose(scores).tolist(), brier(chances, truth)
        if area in task.seats and area != task.nation:
            call = called(answer.shares, truth)
        if answer.diagnostics:
            diagnostics = json.dumps(answer.diagnostics)
    return [
        (*figures(answer, k), *scored, call, loss, diagnostics) for k, scored in enumerate(drawn)
    ]


def _areas(case: Case) -> Iterator[Row]:
    """A row for each trait of each area, or one for its label alone."""
    for area in case.task.areas:
        label: Row = {"area": area, "label": str(case.labels.get(area, ""))}
        values = ((name, float(trait.get(area, np.nan))) for name, trait in case.traits.items())
        traits = [label | {"trait": name, "value": v} for name, v in values if math.isfinite(v)]
        yield from traits or ([label] if label["label"] else [])


def _coverage_counts(case: Case, drawn: Task, answers: Answers) -> Row:
    """Count intervals in the areas that have a poll, as ranks do, and errors in every area."""
    asked = {area: answer for area, answer in answers.items() if area in drawn.polls_by_area}
    given = {
        area: (answer.lower, answer.upper, case.truth[area])
        for area, answer in asked.items()
        if isinstance(answer, Answer) and answer.lower is not None
    }
    hits = 0.0
    if given:
        held = covered(*np.array(list(given.values())).swapaxes(0, 1))
        hits = held.mean(axis=1, where=drawn.standing(list(given))).sum()
    errors = _errors(answers.values())
    counts = {"asked": len(asked), "intervals": len(given), "covered": hits, "failed": len(errors)}
    return counts | {"reason": errors[0] if errors else ""}
