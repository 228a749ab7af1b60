"""One question, measured. Every question goes through the same steps, whatever its place."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, islice

import numpy as np
import pandas as pd

from pollbench.core.errors import InputError
from pollbench.plugin.base import Estimator
from pollbench.results.allocation import Allocation
from pollbench.user_data.adjust import omissions
from pollbench.user_data.adjust.adjustment import Headline
from pollbench.user_data.adjust.choosing import Chooser
from pollbench.user_data.adjust.counting import Count
from pollbench.user_data.adjust.crosstabs import crosstab
from pollbench.user_data.adjust.inputs import Inputs
from pollbench.user_data.adjust.race import seat_totals
from pollbench.user_data.adjust.sensitivity import SensitivityTable, sensitivity_tables
from pollbench.user_data.adjust.waves import Wave, change_rows, waves_of
from pollbench.user_data.adjust.weight_book import WeightBook
from pollbench.user_data.files.sheet import listing
from pollbench.user_data.findings import (
    BAND,
    CELL,
    CONTRASTS,
    ESTIMATES,
    Finding,
    Row,
    contrast_rows,
    diagnostic_rows,
    estimate_rows,
    winner_rows,
)
from pollbench.user_data.line_up import LineUp, SideBySide

_ESTIMATES = [*ESTIMATES, *BAND, *CELL, "n", "effective_n", "thin"]
_CELLS_AT_ONCE = 500


@dataclass
class Measured:
    """One question's headline, its `estimates` and `contrasts`, and its rows of other `tables`.

    `left_out` has the reason of each interview that is not in its wave's shares, by row number.
    `excluded` counts those that are not in the headline, by reason.
    """

    headline: Headline
    estimates: pd.DataFrame
    contrasts: pd.DataFrame
    left_out: "pd.Series[str]"
    excluded: Mapping[str, int]
    contenders: Sequence[str]
    sensitivity: Sequence[SensitivityTable]
    notes: list[str]
    tables: dict[str, list[Row]] = field(default_factory=dict)


@dataclass
class _Reading:
    """One wave's answers for its whole sample, and who is left out of them."""

    wave: str
    findings: list[Finding]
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
        return [self._measure(question, waves) for question, waves in self._asked.items()]

    def _measure(self, question: int, waves: Sequence[Wave]) -> Measured:
        """A question's headline is that of the last of its `waves`."""
        wave = waves[-1]
        side, name = wave.side_by_side(question), wave.interviews.questions[question].name
        headline = self._chooser.headline(side, wave, name)
        count = Count(side)
        latest = self._reading(question, wave, side, count, headline)
        earlier = [self._earlier(question, one, headline, side.estimators) for one in waves[:-1]]
        readings = [*earlier, latest]
        by_wave = list(self._by_wave(readings, headline))
        compared = [finding for finding in by_wave if finding.estimator == headline.in_each_wave]
        cells = self._groups(side, count, wave, headline)
        estimates, contrasts = _tabulated([*latest.findings, *by_wave], cells, headline.forecast)

        excluded = dict(Counter(latest.left_out.tolist()).most_common())
        if others := int(np.count_nonzero(~wave.rows)):
            excluded["in another wave"] = others
        unasked = {one.name: one.unasked(question) for one in self._waves if one not in waves}
        measured = Measured(
            headline,
            estimates,
            contrasts,
            left_out=pd.concat([*(reading.left_out for reading in readings), *unasked.values()]),
            excluded=excluded,
            # Before the refusals are listed, since these fits can add to them.
            sensitivity=sensitivity_tables(side, name),
            contenders=side.contenders,
            notes=omissions.on_question(self._inputs, wave, side, headline),
        )
        measured.tables = {
            "changes": list(change_rows(compared)),
            "diagnostics": diagnostic_rows(latest.findings),
            "not_applicable": [*side.not_applicable(), *(r for w in earlier for r in w.refusals)],
        }
        if unasked:
            measured.notes.append(f"Fewer than two are in the shares in {listing('wave', unasked)}")
        if side.task.is_vote:
            self._add_race(measured, side)
        return measured

    def _reading(
        self, question: int, wave: Wave, side: SideBySide, count: Count, headline: Headline
    ) -> _Reading:
        self.weights.add(wave, side, count, headline.unwidened(side.estimators))
        first = [headline.with_total_error, headline.estimator, headline.forecast]
        findings = []
        for area, label, answer in side.in_order([n for n in first if n and n in side.answers]):
            n = int(count.counted(label, area).sum())
            findings.append(Finding(area, label, answer, side.task.options, headline.question, n=n))
        reasons = count.reasons(headline.estimator, wave.interviews.questions[question])
        left_out = pd.Series(reasons, wave.interviews.rows, dtype=object)[reasons != ""]
        return _Reading(wave.name, findings, left_out)

    def _earlier(
        self, question: int, wave: Wave, headline: Headline, estimators: Mapping[str, Estimator]
    ) -> _Reading:
        """A wave before the headline's, by the same estimator, so a change is like for like."""
        side = wave.side_by_side(question)
        side.contenders.append(headline.estimator)
        for label in self._in_every_wave(headline):
            side.run(label, estimators[label])
        self._chooser.require_answer(side, headline.estimator, wave)
        reading = self._reading(question, wave, side, Count(side), headline)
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

    def _groups(
        self, side: SideBySide, count: Count, wave: Wave, headline: Headline
    ) -> Iterator[list[Finding]]:
        if not (self._inputs.groups and headline.weighted_by):
            return iter(())
        columns = [replace(by, codes=by.codes[wave.rows]) for by in self._inputs.groups]
        return crosstab(
            side.task, headline.question, headline.unwidened(side.estimators), columns, count
        )

    def _add_race(self, measured: Measured, side: SideBySide) -> None:
        quoted = measured.headline.forecast or measured.headline.with_total_error
        measured.tables["winners"] = winner_rows(side.task, quoted, side.answers[quoted])
        if not self._settings.seats:
            return
        allocation = Allocation(self._settings.seats, (self._settings.threshold or 0) / 100)
        measured.tables["seats"] = seat_totals(side, quoted, allocation)
        if not measured.tables["seats"]:
            lacking = [a for a in side.task.local_areas if a not in side.answered(quoted)]
            measured.notes.append(
                f"There are no seats, since {quoted} has no estimate in {listing('area', lacking)}"
            )


def _tabulated(
    whole: list[Finding], cells: Iterator[list[Finding]], forecast: str | None
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The estimates and the contrasts: of the `whole` sample, and then of the crosstab's `cells`.

    They are made a few cells at a time, as findings and their rows take many times a table's room.
    """
    estimates, contrasts, findings = [], [], whole
    while True:
        estimates.append(pd.DataFrame(estimate_rows(findings), columns=_ESTIMATES))
        leads = contrast_rows(findings, apart=forecast)
        contrasts.append(pd.DataFrame(leads, columns=[*CONTRASTS, *CELL]))
        findings = list(chain.from_iterable(islice(cells, _CELLS_AT_ONCE)))
        if not findings:
            return stacked(estimates), stacked(contrasts)


def stacked(tables: Sequence[pd.DataFrame]) -> pd.DataFrame:
    """The tables as one. An empty one has no types, so they are inferred again."""
    return pd.concat(tables, ignore_index=True).infer_objects()
