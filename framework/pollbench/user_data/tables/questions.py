"""A poll's questions: their options, each interview's answer, and why any is in no share."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pollbench.core.errors import InputError
from pollbench.core.poll import ABSTAINING, NOT_VOTING, UNDECIDED
from pollbench.core.table import Ints, Variable
from pollbench.user_data.files.limits import require_within
from pollbench.user_data.files.sheet import Sheet, each
from pollbench.user_data.settings.polls import QuestionSettings
from pollbench.user_data.spelling import BLANKS, heading, is_number, key
from pollbench.user_data.tables.filters import level_named
from pollbench.user_data.tables.ordering import in_order
from pollbench.user_data.tables.recodes import Recodes, merge_recode

# The codes of an interview that is in no share.
NO_VOTE, NO_CHOICE = -1, -2


@dataclass(frozen=True)
class Question:
    """Each interview's place among the `options`, or else its entry among the `reasons`.

    One that is in no share has the code `NO_VOTE` or, as an undecided voter, `NO_CHOICE`. The
    others have an empty reason.
    """

    name: str
    options: tuple[str, ...]
    codes: Ints
    reasons: NDArray[np.object_]

    def take(self, rows: NDArray[np.bool_]) -> Self:
        return replace(self, codes=self.codes[rows], reasons=self.reasons[rows])

    def without(self, rows: NDArray[np.bool_], reason: str) -> Self:
        """The question with these rows in no share, for this reason before any other."""
        reasons = self.reasons.copy()
        reasons[rows] = reason
        return replace(self, codes=np.where(rows, NO_VOTE, self.codes), reasons=reasons)

    def as_vote(self) -> tuple[Variable, Ints]:
        """A poll's column `vote`. To estimators, a non-voter is weighted and in no share."""
        outside = {
            NO_CHOICE: f"({UNDECIDED})" if UNDECIDED in self.options else UNDECIDED,
            NO_VOTE: ABSTAINING[NOT_VOTING in self.options],
        }
        levels, codes = list(self.options), self.codes.copy()
        for code, level in sorted(outside.items(), key=lambda item: item[1], reverse=True):
            if (rows := self.codes == code).any():
                codes[rows] = len(levels)
                levels.append(level)
        return Variable("vote", tuple(levels)), codes


def read_questions(sheet: Sheet, settings: QuestionSettings, recodes: Recodes) -> list[Question]:
    """Each question, with those of the named answers that it has.

    Options restrict one of several questions only if it has two of them.
    """
    columns = [sheet.column(name) for name in settings.questions]
    options = _by_question(sheet, columns, settings.options, recodes)
    unwanted = _by_question(sheet, columns, settings.leave_out, recodes)
    questions = []
    for column in columns:
        chosen = options[column]
        if columns[1:] and len(chosen) == 1 and _has(sheet, column, chosen[0], recodes):
            chosen = []
        is_vote = bool(settings.vote) and column == columns[0]
        questions.append(_question(sheet, column, chosen, unwanted[column], recodes, is_vote))
    return questions


def read_ballot(
    sheet: Sheet,
    settings: QuestionSettings,
    recodes: Recodes,
    options: Sequence[str],
    undecided: bool,
) -> Question:
    """A vote between an election's `options`, which stand even if nobody named them.

    If some are `undecided`, they are those with any other answer that is not left out.
    """
    column = sheet.column(*settings.questions)
    sheet = sheet.as_answers(column, [*options, *settings.leave_out])
    labels = sheet.codes(column)
    spelt = {key(labels.get(key(option), option)): option for option in options}
    said = recodes.levels(column, sheet, column)
    answers = pd.Categorical(each(lambda answer: spelt.get(key(answer), answer), said))
    abstentions = [_answer(sheet, column, answers, given) for given in settings.leave_out]
    if both := [answer for answer in abstentions if answer in options]:
        raise InputError(f"{sheet.name}: {both[0]!r} is an option, so it cannot be in not_voting")
    given = _by_frequency(answers, options)
    _require_options(sheet, column, options, given, least_named=2)
    question = _coded(column, tuple(options), answers)
    if not undecided:
        return question
    voters = [a for a in given if a not in abstentions and heading(a) != heading(NOT_VOTING)]
    outside = question.codes < 0
    unsure = outside & answers.isin(voters)
    taken_as = np.where(unsure, f", taken as {UNDECIDED}", f", taken as {NOT_VOTING}")
    reasons = np.where(outside, question.reasons + taken_as, "")
    codes = np.where(unsure, NO_CHOICE, question.codes)
    return replace(question, codes=codes, reasons=reasons)


def _question(
    sheet: Sheet,
    column: str,
    chosen: Sequence[str],
    unwanted: Sequence[str],
    recodes: Recodes,
    is_vote: bool,
) -> Question:
    sheet = sheet.as_answers(column, [*chosen, *unwanted])
    answers = pd.Categorical(recodes.levels(column, sheet, column))
    chosen = [_answer(sheet, column, answers, option) for option in chosen]
    unwanted = [_answer(sheet, column, answers, answer) for answer in unwanted]
    given = _by_frequency(answers, chosen)
    options = list(dict.fromkeys(a for a in chosen or given if a not in unwanted))
    _require_options(sheet, column, options, given, least_named=1)
    is_scale = column in sheet.value_labels or recodes.named(column) or all(map(is_number, options))
    if is_scale and not (chosen or is_vote):
        options = in_order(options, sheet, column, recodes.new_levels(column))
    return _coded(column, tuple(options), answers)


def _by_frequency(answers: "pd.Categorical[Any]", chosen: Sequence[str]) -> list[str]:
    """The answers that were given, commonest first. A mark such as NA is one only if `chosen`."""
    counts = dict(zip(answers.categories, np.bincount(answers.codes).tolist(), strict=True))
    ordered = sorted(counts, key=lambda answer: (-counts[answer], answer))
    return [answer for answer in ordered if answer in chosen or key(answer) not in BLANKS]


def _coded(column: str, options: tuple[str, ...], answers: "pd.Categorical[Any]") -> Question:
    def reason(answer: str) -> str:
        if answer in options:
            return ""
        return f"missing {column}" if key(answer) in BLANKS else f"answered {answer}"

    said = list(answers.categories)
    codes = np.array([options.index(a) if a in options else NO_VOTE for a in said], np.intp)
    reasons = np.array(list(map(reason, said)), object)
    return Question(column, options, codes[answers.codes], reasons[answers.codes])


def _require_options(
    sheet: Sheet, column: str, options: Sequence[str], given: Sequence[str], least_named: int
) -> None:
    require_within("options", len(options), f"{sheet.name}: column {column!r}")
    if len(given) == 1 and options == given and sheet.blank(column).any():
        raise InputError(
            f"{sheet.name}: column {column!r} needs two or more options, and has only {given[0]!r} "
            "and blanks. If it is a tick box that everybody saw, add to the recodes: "
            + merge_recode(column, "Not ticked", sheet.labels(column)[sheet.blank(column)].unique())
        )
    if len(options) < 2 or len({*given} & {*options}) < least_named:
        raise InputError(
            f"{sheet.name}: column {column!r} needs two or more options. The options are "
            f"{list(options)}, and the rows that are kept have {list(given[:10])}"
        )


def _answer(sheet: Sheet, column: str, answers: "pd.Categorical[Any]", given: str) -> str:
    """The answer that the user means, by its new name, its label or its code."""
    recoded = {key(answer): answer for answer in answers.categories}
    return str(recoded.get(key(given)) or level_named(sheet, column, given))


def _by_question(
    sheet: Sheet, columns: Sequence[str], answers: Sequence[str], recodes: Recodes
) -> dict[str, list[str]]:
    """The answers that each question has. Any that none has goes to the first, to be an error."""
    had: dict[str, list[str]] = {column: [] for column in columns}
    for answer in answers:
        holders = [column for column in columns if _has(sheet, column, answer, recodes)]
        for column in holders or columns[:1]:
            had[column].append(answer)
    return had


def _has(sheet: Sheet, column: str, answer: str, recodes: Recodes) -> bool:
    known = sheet.all_levels(column).keys() | recodes.new_levels(column).keys()
    return bool(known & {key(answer), *sheet.keys_named(column, answer)})
