"""One question, measured. Every question goes through the same steps, whatever its place."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby

import numpy as np
import pandas as pd

from pollbench.core.errors import InputError
from pollbench.plugin.base import Estimator
from pollbench.results.allocation import Allocation
from pollbench.user_data.adjust import omissions
from pollbench.user_data.adjust.adjustment import Headline
from pollbench.user_data.adjust.choosing import Chooser
from pollbench.user_data.adjust.columns import from_rows
from pollbench.user_data.adjust.counting import Count
from pollbench.user_data.adjust.crosstabs import FIGURES, Crosstab, Tables, WeightedArea
from pollbench.user_data.adjust.inputs import Inputs
from pollbench.user_data.adjust.measured import Measured, as_one, by_share
from pollbench.user_data.adjust.nets import net_of, net_under
from pollbench.user_data.adjust.race import seat_totals
from pollbench.user_data.adjust.sensitivity import sensitivity_tables
from pollbench.user_data.adjust.waves import Wave, change_rows, waves_of
from pollbench.user_data.adjust.weight_book import WeightBook
from pollbench.user_data.files.sheet import listing
from pollbench.user_data.findings import (
    CELL,
    CONTRASTS,
    Finding,
    Row,
    contrast_rows,
    diagnostic_rows,
    estimate_rows,
    winner_rows,
)
from pollbench.user_data.line_up import LineUp, SideBySide
from pollbench.user_data.tables.groups import Groups
from pollbench.user_data.tables.question import Question


@dataclass
class _Reading:
    """One wave's answers for its whole sample, and who is left out of them.

    Each answer's nets follow it among the `findings`. The `areas` are those that have weights.
    """

    wave: str
    question: Question
    findings: list[Finding]
    areas: list[WeightedArea]
    left_out: "pd.Series[str]"
    refusals: list[Row] = field(default_factory=list)


class Measurer:
    """Measures each question in turn, and keeps the `weights` that it meets on the way."""

    def __init__(self, inputs: Inputs, line_up: LineUp) -> None:
        self._inputs, self._line_up, self._settings = inputs, line_up, inputs.settings
        self._waves = waves_of(inputs, line_up)
        self.weights = WeightBook()
        questions = range(len(inputs.interviews.questions))
        asked = {q: [wave for wave in self._waves if wave.respondents(q) > 1] for q in questions}
        # The place of each question that two or more answered, and the waves in which they did.
        self._asked = {question: waves for question, waves in asked.items() if waves}
        self._chooser = Chooser(inputs, line_up, len(self._asked))

    def measure_all(self) -> list[Measured]:
        if not self._asked or (self._settings.vote and 0 not in self._asked):
            file, name = self._inputs.interviews.sheet.name, self._settings.questions[0]
            raise InputError(f"{file}: column {name!r} needs two or more respondents")
        questions = self._inputs.interviews.questions
        measured = []
        # The boxes of a set follow one another, under its name.
        for _, places in groupby(self._asked, lambda place: questions[place].name):
            measured.append(as_one([self._measure(q, self._asked[q]) for q in places]))
        return measured

    def _measure(self, question: int, waves: Sequence[Wave]) -> Measured:
        """A question's headline is that of the last of its `waves`."""
        wave = waves[-1]
        side, asked = wave.side_by_side(question), wave.interviews.questions[question]
        headline = self._chooser.headline(side, wave, asked)
        latest = self._reading(question, wave, side, headline)
        earlier = [self._earlier(question, one, headline, side.estimators) for one in waves[:-1]]
        readings = [*earlier, latest]
        by_wave = list(self._by_wave(readings, headline))
        compared = [finding for finding in by_wave if finding.estimator == headline.in_each_wave]
        tables = Tables()
        findings = [*latest.findings, *by_wave]
        tables.estimates.append(from_rows(estimate_rows(findings), FIGURES))
        if asked.shows_all:
            leads = contrast_rows(_less_nets(findings, asked), apart=headline.forecast)
            tables.contrasts.append(from_rows(leads, [*CONTRASTS, *CELL]))
        self._add_crosstabs(tables, readings, wave)

        excluded = dict(Counter(latest.left_out.tolist()).most_common())
        if others := int(np.count_nonzero(~wave.rows)):
            excluded["in another wave"] = others
        unasked = {one.name: one.unasked(question) for one in self._waves if one not in waves}
        measured = Measured(
            headline,
            asked,
            tables,
            left_out=[*(reading.left_out for reading in readings), *unasked.values()],
            excluded=excluded,
            # Before the refusals are listed, since these fits can add to them.
            sensitivity=sensitivity_tables(side, asked.name) if asked.shows_all else [],
            contenders=side.contenders,
            notes=omissions.on_question(self._inputs, wave, side, headline),
        )
        measured.rows = {
            "changes": list(change_rows(compared)),
            "diagnostics": diagnostic_rows(_less_nets(latest.findings, asked)),
            "not_applicable": [*side.not_applicable(), *(r for w in earlier for r in w.refusals)],
        }
        if unasked:
            measured.notes.append(f"Fewer than two are in the shares in {listing('wave', unasked)}")
        if side.task.is_vote:
            self._add_race(measured, side)
        return by_share(measured) if asked.by_share else measured

    def _reading(self, question: int, wave: Wave, side: SideBySide, headline: Headline) -> _Reading:
        count, asked = Count(side), wave.interviews.questions[question]
        reasons = count.reasons(headline.estimator, asked)
        excluded = reasons != ""
        left_out = pd.Series(reasons[excluded], wave.interviews.rows[excluded], dtype=object)
        asked, labels = count.as_counted(asked), headline.unwidened(side.estimators)
        self.weights.add(wave, side, count, asked, headline)
        areas = count.weighted_areas({n: count.weights(n) for n in labels if headline.weighted_by})

        first = [headline.with_total_error, headline.estimator, headline.forecast]
        findings = []
        for area, label, answer in side.in_order([n for n in first if n and n in side.answers]):
            n = int(count.counted(label, area).sum())
            finding = Finding(area, label, answer, asked.shown, headline.question, n=n)
            findings.append(finding)
            weights = count.weights(label).get(area) if answer.interval == "sampling only" else None
            for name, members in asked.nets.items():
                if weights and weights is answer.weighting:
                    net = net_under(weights, asked.codes[count.rows(area)], members)
                else:
                    net = net_of(answer, members)
                findings.append(replace(finding, answer=net, options=[name]))
        return _Reading(wave.name, asked, findings, areas, left_out)

    def _earlier(
        self, question: int, wave: Wave, headline: Headline, estimators: Mapping[str, Estimator]
    ) -> _Reading:
        """A wave before the headline's, by the same estimator, so a change is like for like."""
        side = wave.side_by_side(question)
        side.contenders.append(headline.estimator)
        for label in self._in_every_wave(headline):
            side.run(label, estimators[label])
        self._chooser.require_answer(side, headline.estimator, wave)
        reading = self._reading(question, wave, side, headline)
        for row in side.not_applicable():
            reading.refusals.append(row | {"reason": f"in wave {wave.name}, {row['reason']}"})
        return reading

    def _in_every_wave(self, headline: Headline) -> list[str]:
        weighting = [headline.weighted_by] if headline.weighted_by else []
        return [headline.estimator, headline.in_each_wave, *weighting, *self._line_up.named]

    def _by_wave(self, readings: Sequence[_Reading], headline: Headline) -> Iterator[Finding]:
        if waves := self._inputs.waves:
            labels = self._in_every_wave(headline)
            for reading in readings:
                kept = (finding for finding in reading.findings if finding.estimator in labels)
                yield from (replace(one, by=waves.name, group=reading.wave) for one in kept)

    def _add_crosstabs(self, tables: Tables, readings: Sequence[_Reading], wave: Wave) -> None:
        """The groups of the last reading, which is of this `wave`, and the tests between waves."""
        crosstab = Crosstab(readings[-1].question, tables)
        banners = [replace(by, codes=by.codes[wave.rows]) for by in self._inputs.groups]
        everybody = Groups.everybody(len(wave.interviews.rows))
        for area in readings[-1].areas:
            crosstab.add_groups(area, banners)
            crosstab.add_means(area, [everybody, *banners])
        if not self._inputs.waves:
            return
        by_area = dict[str, dict[str, tuple[Question, WeightedArea]]]()
        for reading in readings:
            for area in reading.areas:
                by_area.setdefault(area.name, {})[reading.wave] = reading.question, area
        for waves in by_area.values():
            crosstab.add_waves(self._inputs.waves.name, waves)

    def _add_race(self, measured: Measured, side: SideBySide) -> None:
        quoted = measured.headline.forecast or measured.headline.with_total_error
        measured.rows["winners"] = winner_rows(side.task, quoted, side.answers[quoted])
        if not self._settings.seats:
            return
        allocation = Allocation(self._settings.seats, (self._settings.threshold or 0) / 100)
        measured.rows["seats"] = seat_totals(side, quoted, allocation)
        if not measured.rows["seats"]:
            lacking = [a for a in side.task.local_areas if a not in side.answered(quoted)]
            measured.notes.append(
                f"There are no seats, since {quoted} has no estimate in {listing('area', lacking)}"
            )


def _less_nets(findings: Sequence[Finding], question: Question) -> list[Finding]:
    return [finding for finding in findings if finding.options == question.shown]
