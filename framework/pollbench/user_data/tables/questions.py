"""A poll's questions, read from its columns."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from pollbench.core.errors import InputError
from pollbench.core.poll import NOT_VOTING, UNDECIDED
from pollbench.core.table import Floats
from pollbench.user_data.files.limits import LIMITS
from pollbench.user_data.files.sheet import Sheet, each, listing
from pollbench.user_data.settings.polls import QuestionSettings
from pollbench.user_data.spelling import BLANKS, heading, is_number, key, label
from pollbench.user_data.tables.filters import level_named
from pollbench.user_data.tables.ordering import in_order
from pollbench.user_data.tables.question import NO_CHOICE, NO_VOTE, Question, net_name
from pollbench.user_data.tables.recodes import Recodes, merge_recode, toml_key
from pollbench.user_data.tables.tick_boxes import read_boxes


class NoQuestion(InputError):
    """A column has too few or too many answers to be a question."""


def read_questions(
    sheet: Sheet,
    settings: QuestionSettings,
    recodes: Recodes,
    matched: Collection[str],
    wave: str | None,
) -> tuple[list[Question], list[str]]:
    """Each question and tick box, and notes. One that a pattern `matched` may be passed over."""
    columns = columns_of(sheet, settings.questions, recodes)
    for answer in (*settings.options, *settings.leave_out):
        if not any(_has(sheet, column, answer, recodes) for column in columns):
            level_named(sheet, columns[0], answer)
    questions, notes, refusals = list[Question](), list[str](), list[NoQuestion]()
    for name in settings.questions:
        try:
            parts, remarks = read_question(sheet, name, settings, recodes, wave)
            if name in matched and not recodes.named(name):
                _refuse_free_text(sheet, parts[0])
        except NoQuestion as refusal:
            if name not in matched:
                raise
            refusals.append(refusal)
            parts, remarks = [], [f"Not tabulated: {refusal}"]
        questions += parts
        notes += remarks
    if not questions:
        raise refusals[0]
    return questions, notes


def read_question(
    sheet: Sheet, name: str, settings: QuestionSettings, recodes: Recodes, wave: str | None
) -> tuple[list[Question], list[str]]:
    """One question, with those of the named answers that it has, or a set's boxes; and notes.

    Options restrict one of several questions only if it has two of them, and is no number.
    """
    if set_name := recodes.set_named(name):
        if name == settings.vote:
            raise InputError(f"{name!r} is a set of tick boxes, so it is no vote: use --outcome")
        waves = None
        if wave:
            waves = recodes.levels(wave, sheet, sheet.column(recodes.of(wave).column or wave))
        return read_boxes(sheet, set_name, recodes, settings.leave_out, waves)
    column = sheet.column(name)
    chosen = [answer for answer in settings.options if _has(sheet, column, answer, recodes)]
    unwanted = [answer for answer in settings.leave_out if _has(sheet, column, answer, recodes)]
    if len(settings.questions) > 1 and (len(chosen) == 1 or recodes.of(column).numeric):
        chosen = []
    sheet = sheet.as_answers(column, [*chosen, *unwanted])
    question = _question(sheet, column, chosen, unwanted, recodes, name == settings.vote)
    question = replace(question, wording=recodes.wording(column, sheet))
    scored = _scores_of_options(sheet, question, recodes)
    if not scored:
        return [question], []
    scale = ", ".join(f"{question.options[place]} = {score:g}" for place, score in scored.items())
    question = replace(question, remark=f"The mean is of these scores: {scale}.")
    unscored = [repr(name) for place, name in enumerate(question.options) if place not in scored]
    note = f"The mean of {column} leaves out the {listing('answer', unscored)}"
    return [question], [note] if unscored else []


def _refuse_free_text(sheet: Sheet, question: Question) -> None:
    counts = np.bincount(question.codes[question.codes >= 0])
    once = [question.options[place] for place in np.flatnonzero(counts == 1)]
    remarks = [answer for answer in once if not is_number(answer)]
    # In a box for comments most people may type "no", so answers are counted as well as people.
    mostly_remarks = len(remarks) > max(2, np.count_nonzero(counts) / 2)
    if question.name not in sheet.value_labels and (mostly_remarks or 2 * len(once) > counts.sum()):
        raise NoQuestion(
            f"{sheet.name}: column {question.name!r} looks like free text, as few answers recur. "
            "If it is a question, name it in full"
        )


def columns_of(sheet: Sheet, questions: Sequence[str], recodes: Recodes) -> list[str]:
    """The column of each question, or those of a set of tick boxes."""
    columns = list[str]()
    for name in questions:
        columns += recodes.boxes(name, sheet) or [sheet.column(name)]
    return columns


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
    recode = recodes.of(column)
    answers = pd.Categorical(recodes.levels(column, sheet, column))
    chosen = [_answer(sheet, column, answers, option) for option in chosen]
    unwanted = [_answer(sheet, column, answers, answer) for answer in unwanted]
    given = _by_frequency(answers, chosen)
    options = [a for a in dict.fromkeys(chosen or given) if a not in unwanted]
    if recode.numeric and len(options) > LIMITS["options"]:
        if recode.nets:
            raise InputError(
                f"{sheet.name}: column {column!r} has over {LIMITS['options']} values, so it has a "
                "mean but no shares or nets. Take the nets out of its recodes"
            )
        return _mean_alone(sheet, _coded(column, tuple(options), answers), recodes)
    if recode.order and not chosen:
        options += [a for a in _unused_points(sheet, column, given, recodes) if a not in unwanted]
    _require_options(sheet, column, options, given, least_named=1)
    by_share = is_vote and not (chosen or recode.order)
    if not (chosen or by_share):
        options = in_order(options, sheet, column, recodes, column)
    question = _coded(column, tuple(options), answers)
    nets = {}
    for net, members in recode.nets.items():
        nets[net_name(net)] = _places(members, question, sheet)
        if not nets[net_name(net)]:
            raise InputError(
                f"{sheet.name}: no answer of the net {net!r} is an option of {column!r}"
            )
    scores = _scores(sheet, question, recodes)
    return replace(question, nets=nets, scores=scores, by_share=by_share)


def _unused_points(sheet: Sheet, column: str, given: Sequence[str], recodes: Recodes) -> list[str]:
    """The answers in a question's `order` that nobody gave. They are shown, as 0%."""
    known, said = sheet.all_levels(column) | recodes.new_levels(column), set(map(key, given))
    listed = {k: name for name in recodes.of(column).order for k in sheet.keys_named(column, name)}
    if said <= listed.keys():
        # With every answer in its place, the others cannot be misspellings.
        recodes.accept(column, listed.values())
        known = {level: label(name) for level, name in listed.items()} | known
    gone = recodes.changes(column, sheet, column).keys() - recodes.new_levels(column).keys()
    return [known[level] for level in listed if level in known.keys() - said - gone]


def _places(answers: Sequence[object], question: Question, sheet: Sheet) -> tuple[int, ...]:
    """The places of the options that these answers name."""
    named = {level for answer in answers for level in sheet.keys_named(question.name, answer)}
    return tuple(place for place, option in enumerate(question.options) if key(option) in named)


def _scores(sheet: Sheet, question: Question, recodes: Recodes) -> Floats | None:
    """Each interview's number, if the recodes say that the question has any."""
    recode, column = recodes.of(question.name), question.name
    if recode.numeric:
        _require_codes_as_labelled(sheet, column)
        answered = sheet.only(column).take(pd.Series(question.codes >= 0, sheet.cells.index))
        return recodes.numbers(column, answered, column).reindex(sheet.cells.index).to_numpy(float)
    if not recode.scores:
        return None
    # The last is for those who are in no share.
    scores = np.full(len(question.options) + 1, np.nan)
    for place, score in _scores_of_options(sheet, question, recodes).items():
        scores[place] = score
    return scores.take(question.codes)


def _scores_of_options(sheet: Sheet, question: Question, recodes: Recodes) -> dict[int, float]:
    """By each option's place, in order."""
    scores, given = dict[int, float](), recodes.of(question.name).scores
    answers = _scored_answers(list(given), question, sheet)
    for answer, score in zip(answers, given.values(), strict=True):
        scores |= dict.fromkeys(_places([answer], question, sheet), score)
    return dict(sorted(scores.items()))


def _scored_answers(keys: Sequence[str], question: Question, sheet: Sheet) -> Sequence[object]:
    """A key in TOML is always text, so only all of them can say whether 2 is a code or a label."""
    labels = {key(code): name for code, name in sheet.value_labels.get(question.name, {}).items()}
    if set(map(key, keys)) <= set(map(key, labels.values())):
        return keys
    as_codes = [labels.get(key(text), text) for text in keys]
    if set(map(key, question.options)) <= set(map(key, as_codes)):
        return as_codes
    # As a number, one that could be either is refused.
    return [int(text) if text.isdecimal() and text in labels else text for text in keys]


def _require_codes_as_labelled(sheet: Sheet, column: str) -> None:
    """Refuse a scale from 0 to 10 that is coded from 1 to 11."""
    for code, name in sheet.value_labels.get(column, {}).items():
        if is_number(name) and key(name) != key(code):
            raise InputError(
                f"{sheet.name}: in column {column!r}, the code {label(code)} has the label "
                f"{name!r}, so its codes are not its numbers. Give it scores in the recodes"
            )


def _mean_alone(sheet: Sheet, question: Question, recodes: Recodes) -> Question:
    """A number with too many values for shares. Estimators are asked for its halves, unseen."""
    scores = _scores(sheet, question, recodes)
    assert scores is not None
    codes = np.where(question.codes >= 0, scores > np.nanmedian(scores), NO_VOTE)
    return replace(question, options=("lower", "upper"), shown=(), codes=codes, scores=scores)


def _by_frequency(answers: "pd.Categorical[Any]", chosen: Sequence[str]) -> list[str]:
    """The answers that were given, commonest first. A mark such as NA is one only if `chosen`."""
    counts = dict(zip(answers.categories, np.bincount(answers.codes).tolist(), strict=True))
    ordered = sorted(counts, key=lambda answer: (-counts[answer], answer))
    return [answer for answer in ordered if answer in chosen or key(answer) not in BLANKS]


def _coded(column: str, options: tuple[str, ...], answers: "pd.Categorical[Any]") -> Question:
    places = {option: place for place, option in enumerate(options)}

    def reason(answer: str) -> str:
        if answer in places:
            return ""
        return f"missing {column}" if key(answer) in BLANKS else f"answered {answer}"

    said = list(answers.categories)
    codes = np.array([places.get(answer, NO_VOTE) for answer in said], np.intp)
    reasons = np.array(list(map(reason, said)), object)
    return Question(column, options, codes[answers.codes], reasons[answers.codes], options)


def _require_options(
    sheet: Sheet, column: str, options: Sequence[str], given: Sequence[str], least_named: int
) -> None:
    if len(options) > LIMITS["options"]:
        raise NoQuestion(
            f"{sheet.name}: column {column!r} has {len(options):,} options, and the limit is "
            f"{LIMITS['options']}. If it is a number, add to the recodes: "
            f"[{toml_key(column)}] numeric = true"
        )
    if len(given) == 1 and options == given and sheet.blank(column).any():
        raise NoQuestion(
            f"{sheet.name}: column {column!r} needs two or more options, and has only {given[0]!r} "
            "and blanks. If it is a tick box that everybody saw, add to the recodes: "
            + merge_recode(column, "Not ticked", sheet.labels(column)[sheet.blank(column)].unique())
        )
    if len(options) < 2 or len({*given} & {*options}) < least_named:
        raise NoQuestion(
            f"{sheet.name}: column {column!r} needs two or more options. The options are "
            f"{list(options)}, and the rows that are kept have {list(given[:10])}"
        )


def _answer(sheet: Sheet, column: str, answers: "pd.Categorical[Any]", given: str) -> str:
    """The answer that the user means, by its new name, its label or its code."""
    recoded = {key(answer): answer for answer in answers.categories}
    return str(recoded.get(key(given)) or level_named(sheet, column, given))


def _has(sheet: Sheet, column: str, answer: str, recodes: Recodes) -> bool:
    known = sheet.all_levels(column).keys() | recodes.new_levels(column).keys()
    return bool(known & {key(answer), *sheet.keys_named(column, answer)})
