"""A user's file of interviews as a typed table, with every row that is left out and why."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pollbench.core.election import PAST_VOTE
from pollbench.core.errors import InputError
from pollbench.core.kinds import SamplingName
from pollbench.core.poll import Poll
from pollbench.core.table import Table, Variable
from pollbench.user_data import defaults
from pollbench.user_data.files.limits import require_within
from pollbench.user_data.files.sheet import Sheet
from pollbench.user_data.settings.polls import PollSettings, QuestionSettings, TaskSettings
from pollbench.user_data.tables.design import read_chances, read_units, read_weights
from pollbench.user_data.tables.filters import rows_meeting
from pollbench.user_data.tables.footers import require_no_footer
from pollbench.user_data.tables.matching import covariate_column, match_levels
from pollbench.user_data.tables.past_vote import Recalled
from pollbench.user_data.tables.populations.untargeted import NO_TARGET
from pollbench.user_data.tables.question import Question
from pollbench.user_data.tables.questions import columns_of, read_ballot, read_questions
from pollbench.user_data.tables.recodes import Recodes


@dataclass(frozen=True, kw_only=True)
class Codebook:
    """What a poll's columns are matched to, in the spelling of the other files.

    `variables` and `areas` are those of the `source`, and `untargeted` has the areas in which a
    variable is not read. With no `areas`, the poll's own serve. Past vote is matched to the
    `parties`, and the vote to the `options` of an election, where it is known. `matched` are the
    questions that only a pattern named, and `wave` is any column of waves.
    """

    source: str = ""
    variables: Sequence[Variable] = ()
    areas: Sequence[str] = ()
    untargeted: Mapping[str, Collection[str]] = field(default_factory=dict)
    parties: Collection[str] = ()
    options: Sequence[str] = ()
    matched: Collection[str] = ()
    wave: str | None = None


@dataclass(frozen=True)
class Interviews:
    """The sample: its rows of the `sheet`, the `table` that estimators see, and its `questions`.

    The table's `vote` is the first question. `unsampled` has the reason of each row of the file
    that is not in the sample. The `others` are not `among` those who are reported.
    """

    sheet: Sheet
    table: Table
    questions: Sequence[Question]
    unsampled: "pd.Series[str]"
    notes: Sequence[str]
    sampling: SamplingName
    others: NDArray[np.bool_]
    among: str | None

    @property
    def rows(self) -> "pd.Index[int]":
        """The row numbers that the user sees."""
        return self.sheet.cells.index

    def take(self, rows: NDArray[np.bool_]) -> Self:
        return replace(
            self,
            sheet=self.sheet.take(pd.Series(rows, self.rows)),
            table=self.table.take(rows),
            questions=[question.take(rows) for question in self.questions],
            others=self.others[rows],
        )

    def reported(self, question: Question) -> Question:
        return _reported(question, self.others, self.among)

    def poll(
        self, question: Question, area: str, end: date, start: date | None = None, house: str = ""
    ) -> Poll:
        """The poll that asked one of the questions."""
        vote, codes = question.as_vote()
        outside = vote.levels[len(question.options) :]
        table = self.table.assign(vote, codes)
        return Poll.from_table(
            table,
            area=area,
            end=end,
            start=start,
            pollster=house,
            outside=outside,
            sampling=self.sampling,
        )


def read_interviews(
    sheet: Sheet,
    settings: PollSettings,
    asked: QuestionSettings,
    codebook: Codebook,
    recodes: Recodes,
    rules: TaskSettings,
) -> Interviews:
    """Who is in the sample never depends on the questions, so neither do the weights."""
    _require_sound_questions(sheet, settings, asked, codebook, recodes)
    # In a filter, a user-missing code that is named as an answer is one.
    answered = sheet
    for column in columns_of(sheet, asked.questions, recodes):
        named = [*codebook.options, *asked.options, *asked.leave_out]
        answered = answered.as_answers(column, named)
    frame, unsampled = _sample(answered, settings, codebook, recodes)
    in_sample = sheet.cells.index.to_series().isin(frame.index)
    sample = sheet.take(in_sample)

    variables, notes = list(codebook.variables), list[str]()
    for variable in variables:
        frame[variable.name] = _covariate(sample, variable, frame.get("area"), codebook, recodes)
    if settings.past_vote:
        recalled = Recalled.read(sample, settings.past_vote, recodes, codebook.parties)
        frame[PAST_VOTE] = recalled.party
        variables.append(Variable(PAST_VOTE, tuple(sorted(set(recalled.party)))))
        notes += recalled.notes()
    areas = frame.get("area") if rules.stratified else None
    units, on_units = read_units(sample, settings, recodes, areas)

    if codebook.options:
        questions = [read_ballot(sample, asked, recodes, codebook.options, rules.undecided)]
    else:
        questions, on_questions = read_questions(
            sample, asked, recodes, codebook.matched, codebook.wave
        )
        notes += on_questions
    others = np.zeros(len(frame), bool)
    if settings.among:
        area = settings.area and sheet.column(settings.area)
        others = ~rows_meeting(answered.take(in_sample), settings.among, recodes, area).to_numpy()
    questions = [_reported(question, others, settings.among) for question in questions]
    frame = _with_final_weights(frame.join(units), sample, settings, questions, recodes)
    table = Table.from_frame(frame, variables).assign(*questions[0].as_vote())
    sampling = settings.sampling or defaults.SAMPLING
    notes += on_units
    return Interviews(sample, table, questions, unsampled, notes, sampling, others, settings.among)


def _reported(question: Question, others: NDArray[np.bool_], among: str | None) -> Question:
    return question.without(others, f"not among {among}")


def _require_sound_questions(
    sheet: Sheet,
    settings: PollSettings,
    asked: QuestionSettings,
    codebook: Codebook,
    recodes: Recodes,
) -> None:
    """Refuse totals under the rows, and a vote or an only question that is itself weighted by."""
    columns = columns_of(sheet, asked.questions, recodes)
    require_no_footer(sheet, columns)
    if columns[1:] and not asked.vote:
        return
    covariates = [recodes.of(v.name).column or v.name for v in codebook.variables]
    roles = {"past vote": [settings.past_vote], "covariate": [settings.area, *covariates]}
    for role, names in roles.items():
        if any(sheet.find(name) == columns[0] for name in filter(None, names)):
            raise InputError(f"{sheet.name}: {columns[0]!r} is the outcome, so it is no {role}")


def _sample(
    sheet: Sheet, settings: PollSettings, codebook: Codebook, recodes: Recodes
) -> tuple[pd.DataFrame, "pd.Series[str]"]:
    """Any area and base weight of each row of the sample, and the reasons of the other rows."""
    frame, reasons = pd.DataFrame(index=sheet.cells.index), []
    area = settings.area and sheet.column(settings.area)

    def leave(rows: "pd.Series[bool]", reason: str) -> tuple[Sheet, pd.DataFrame]:
        if rows.all():
            raise _nobody_left(sheet, reason)
        reasons.append(pd.Series(reason, rows.index[rows], dtype=object))
        return sheet.take(~rows), frame[~rows]

    if settings.sample:
        sampled = rows_meeting(sheet, settings.sample, recodes, area)
        sheet, frame = leave(~sampled, f"does not meet {settings.sample}")
    if area:
        frame = frame.assign(area=_areas(sheet, area, codebook, recodes))
        sheet, frame = leave(frame["area"].isna(), "missing area")
    if settings.base_weight:
        frame = frame.assign(base_weight=read_weights(sheet, sheet.column(settings.base_weight)))
        sheet, frame = leave(frame["base_weight"] == 0, "a base weight of 0")
    unsampled = pd.concat(reasons).sort_index() if reasons else pd.Series([], dtype=object)
    return frame.copy(), unsampled


def _nobody_left(sheet: Sheet, reason: str) -> InputError:
    return InputError(f"{sheet.name}: no row is left. The last were left out as: {reason}")


def _areas(sheet: Sheet, column: str, codebook: Codebook, recodes: Recodes) -> pd.Series:
    if codebook.areas:
        areas = Variable("area", tuple(codebook.areas))
        return match_levels(sheet, column, areas, recodes, codebook.source)
    names = recodes.levels("area", sheet, column)
    require_within("areas", names.nunique(), sheet.name)
    return names.where(names != "")


def _covariate(
    sample: Sheet,
    variable: Variable,
    areas: pd.Series | None,
    codebook: Codebook,
    recodes: Recodes,
) -> pd.Series:
    every = [other.name for other in codebook.variables]
    column = covariate_column(sample, variable.name, recodes, codebook.source, every)
    untargeted = codebook.untargeted.get(variable.name)
    if not untargeted or areas is None:
        return match_levels(sample, column, variable, recodes, codebook.source)
    targeted = sample.take(~areas.isin(list(untargeted)))
    levels = match_levels(targeted, column, variable, recodes, codebook.source)
    return levels.reindex(sample.cells.index, fill_value=NO_TARGET)


def _with_final_weights(
    frame: pd.DataFrame,
    sample: Sheet,
    settings: PollSettings,
    questions: Sequence[Question],
    recodes: Recodes,
) -> pd.DataFrame:
    """The frame with any turnout and published weight, which only those in a share need."""
    counted = np.array([question.codes >= 0 for question in questions])
    if not counted.any():
        raise _nobody_left(sample, min(questions[0].reasons))
    if settings.turnout:
        column = sample.column(settings.turnout)
        frame["turnout"] = read_chances(sample, column, recodes, questions)
    if settings.published_weight:
        # Pollsters often give no weight to those whom they could not weight, or did not ask one of
        # the questions. So it is enough that one question's respondents all have a weight.
        column = sample.column(settings.published_weight)
        needing = counted & frame.notna().all(axis=1).to_numpy()
        blanks = (needing & sample.blank(column).to_numpy()).sum(axis=1)
        weights = read_weights(sample, column, needing[np.argmin(blanks)])
        frame["weight"] = weights * frame.get("turnout", 1)
    return frame
