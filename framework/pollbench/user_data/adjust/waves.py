"""The part of a poll that is weighted as one: each wave, or else all of it."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import date

import numpy as np
import pandas as pd

from pollbench.core.errors import InputError, Unanswered
from pollbench.core.intervals import Z95
from pollbench.core.population import Population
from pollbench.core.table import Floats
from pollbench.core.task import Task
from pollbench.user_data.adjust.inputs import RULES, Inputs
from pollbench.user_data.adjust.subgroup import Subgroup
from pollbench.user_data.findings import Finding, Row
from pollbench.user_data.line_up import LineUp, SideBySide
from pollbench.user_data.tables.filters import may_name
from pollbench.user_data.task.building import build_task
from pollbench.user_data.task.population import population_of, with_past_vote

CHANGES = ["question", "option", "earlier", "later", "estimate", "lower", "upper", "se"]


class Wave:
    """The `interviews` that are marked in `rows`. With no waves, its `name` is empty."""

    def __init__(self, inputs: Inputs, line_up: LineUp, place: int = 0) -> None:
        self._inputs, self._line_up = inputs, line_up
        self.name, self.interviews = "", inputs.interviews
        self.rows = np.ones(len(self.interviews.rows), bool)
        if inputs.waves:
            self.name, self.rows = inputs.waves.levels[place], inputs.waves.codes == place
            self.interviews = self.interviews.take(self.rows)
        self._population: Population | None = None

    @property
    def title(self) -> str:
        """What messages call it."""
        file = self.interviews.sheet.name
        return f"wave {self.name} of {file}" if self.name else file

    def respondents(self, question: int) -> int:
        """How many named one of a question's options, and have a chance of voting."""
        named = self.interviews.questions[question].codes >= 0
        return int(np.count_nonzero(named * self.interviews.table.weights("turnout")))

    def unasked(self, question: int) -> "pd.Series[str]":
        """Each row's reason to be in no share, where too few answered for there to be any."""
        reasons = pd.Series(self.interviews.questions[question].reasons, self.interviews.rows)
        return reasons.replace("", "in a wave with too few answers")

    def side_by_side(self, question: int) -> SideBySide:
        """The task of one question, ready for estimators."""
        inputs, settings = self._inputs, self._inputs.settings
        asked, places, today = self.interviews.questions[question], inputs.places, date.today()
        is_vote = bool(settings.vote) and question == 0
        if not is_vote:
            places = replace(places, absent={})
        if not self.interviews.table.weights("weight").any():
            raise InputError(f"{self.title}: column {settings.published_weight!r} is always 0")
        whole = places.nation or ("" if places.areas[1:] else places.areas[0])
        poll = self.interviews.poll(asked, whole, today)
        history = inputs.previous.history(asked.options) if inputs.previous else []
        task = build_task(today, asked.options, [poll], places, history, RULES, is_vote)
        if population := self._targets(task):
            task = task.with_population(population)
        by_area = may_name(settings.among, [settings.area] if settings.area else [])
        subgroup = Subgroup.of(task, bool(settings.among), by_area)
        if subgroup and subgroup.selected:
            # The previous result is everybody's.
            task = replace(task, history=())
        return SideBySide(self._line_up, task, subgroup.safe_answers if subgroup else None)

    def _targets(self, task: Task) -> Population | None:
        """The same for every question, so past vote is added once."""
        targets, settings = self._inputs.targets, self._inputs.settings
        if self._population or not targets:
            return self._population
        population = population_of(targets, settings.turnout, RULES)
        if settings.past_vote:
            added = with_past_vote(population, task, self._inputs.places, self._line_up.registry)
            if isinstance(added, Unanswered):
                where = f" for {self.title}" if self.name else ""
                raise InputError(
                    f"Past vote cannot be added to {targets.name}{where}: {added.reason}"
                )
            population = added
        self._population = population
        return population


def waves_of(inputs: Inputs, line_up: LineUp) -> list[Wave]:
    """Oldest first."""
    count = len(inputs.waves.levels) if inputs.waves else 1
    return [Wave(inputs, line_up, place) for place in range(count)]


def change_rows(findings: Sequence[Finding]) -> Iterator[Row]:
    """Each area's change from wave to wave, from one estimator's findings, oldest first.

    Waves are taken to be different people, so the variance of a change is the sum of theirs.
    """
    last: dict[tuple[str, ...], Finding] = {}
    for later in findings:
        series = later.area, *later.options
        earlier, last[series] = last.get(series), later
        if earlier is None:
            continue
        change = later.answer.shares - earlier.answer.shares
        se = np.hypot(_se(earlier), _se(later))
        reach = Z95 * np.hypot(*(_se(one) * one.answer.stretch for one in (earlier, later)))
        lower, upper = (change - reach).clip(min=-1), (change + reach).clip(max=1)
        for k, option in enumerate(later.options):
            names = later.question, option, earlier.group, later.group
            figures = change[k], lower[k], upper[k], se[k]
            yield dict[str, object](zip(CHANGES, (*names, *figures), strict=True), area=later.area)


def _se(finding: Finding) -> Floats:
    se = finding.answer.se
    return np.full_like(finding.answer.shares, np.nan) if se is None else se
