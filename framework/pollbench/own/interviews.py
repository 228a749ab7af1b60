"""A user's file of interviews as a poll, with every row that is left out and why."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from difflib import get_close_matches

import pandas as pd

from pollbench.errors import InputError
from pollbench.files.limits import require_within
from pollbench.files.sheet import Sheet, each, listing
from pollbench.files.spelling import MISSING, key
from pollbench.own.filters import named, passing
from pollbench.own.recodes import Recodes
from pollbench.poll import NOT_VOTING, UNDECIDED, Poll
from pollbench.table import Variable


@dataclass(frozen=True, kw_only=True)
class Layout:
    """Which of a file's columns say what, and which rows and answers count.

    A poll `in_archive` meets several sets of covariates, so it keeps the rows that lack one. It
    has the archive's options, in their spelling, even if nobody named one.
    """

    outcome: str
    options: Sequence[str] = ()
    leave_out: Sequence[str] = ()
    where: str | None = None
    area: str | None = None
    base_weight: str | None = None
    published_weight: str | None = None
    in_archive: bool = False


@dataclass(frozen=True)
class Interviews:
    """The rows that are kept, by row number, in the columns that `Poll.from_frame` reads.

    `left_out` has the `row` and `reason` of every other, and of each answer that is no option.
    Those are `weighted` with the rest, since the population holds such people too.
    """

    frame: pd.DataFrame
    options: tuple[str, ...]
    variables: Sequence[Variable]
    left_out: pd.DataFrame

    def poll(self, area: str, end: date, start: date | None = None, pollster: str = "") -> Poll:
        answers = set(self.frame["vote"])
        return Poll.from_frame(
            self.frame,
            self.options,
            self.variables,
            area=area,
            end=end,
            start=start,
            pollster=pollster,
            outside=[
                answer for answer in (UNDECIDED, NOT_VOTING) if answer in answers - {*self.options}
            ],
        )


def read_interviews(
    sheet: Sheet,
    layout: Layout,
    recodes: Recodes,
    variables: Sequence[Variable],
    source: str,
    areas: Sequence[str] = (),
) -> Interviews:
    """Interviews in the levels of `variables` and in `areas`, which come from the file `source`."""
    reasons = pd.Series("", sheet.cells.index, dtype=object)

    def leave(rows: "pd.Series[bool]", reason: str) -> Sheet:
        reasons.loc[rows.index[rows & (reasons[rows.index] == "")]] = reason
        if not (reasons == "").any():
            raise InputError(f"{sheet.name}: no row is left. The last were left out as: {reason}")
        return sheet.take(reasons == "")

    outcome = sheet.column(layout.outcome)
    if layout.where:
        leave(~passing(sheet, layout.where), f"does not meet {layout.where}")
    votes = recodes.levels(outcome, sheet, outcome)
    if layout.in_archive:
        chosen, codes = list(layout.options), sheet.codes(outcome)
        spelt = {key(codes.get(key(own), own)): own for own in chosen}
        votes = each(lambda own: spelt.get(key(own), own), votes)
    else:
        chosen = [_answer(sheet, outcome, votes, own) for own in layout.options]
    unwanted = [_answer(sheet, outcome, votes, own) for own in layout.leave_out]
    unanswered = (votes == "") | each(key, votes).isin(MISSING)
    kept = leave(unanswered & ~votes.isin(chosen), f"missing {outcome}")

    columns = {"vote": votes}
    placed = [(Variable("area", tuple(areas)), layout.area)] if layout.area else []
    for variable, column in [
        *placed,
        *((v, covariate(sheet, v.name, recodes, source)) for v in variables),
    ]:
        if sheet.column(column) == outcome:
            raise InputError(f"{sheet.name}: {outcome!r} is the outcome, so it is no covariate")
        columns[variable.name] = _matched(kept, sheet.column(column), variable, recodes, source)
    for name, values in list(columns.items())[1:]:
        if name == "area" or not layout.in_archive:
            kept = leave(values.isna(), f"missing {name}")
    for name, weight in (("base_weight", layout.base_weight), ("weight", layout.published_weight)):
        if weight:
            columns[name] = _weights(kept, sheet.column(weight))
    if layout.base_weight:
        kept = leave(columns["base_weight"] == 0, "a base weight of 0")

    frame = pd.DataFrame(columns).loc[kept.cells.index]
    found = frame["vote"].value_counts().sort_index().sort_values(ascending=False, kind="stable")
    options = tuple(dict.fromkeys(own for own in chosen or found.index if own not in unwanted))
    require_within("options", len(options), f"{sheet.name}: column {outcome!r}")
    outside = ~frame["vote"].isin(options)
    if len(options) < 2 or found.index.isin(options).sum() < (2 if layout.in_archive else 1):
        raise InputError(
            f"{sheet.name}: column {outcome!r} needs two or more options. The options are "
            f"{list(options)}, and the rows that are kept have {list(found.index[:10])}"
        )
    reasons.update("answered " + frame["vote"][outside])
    frame["vote"] = frame["vote"].mask(outside, NOT_VOTING if UNDECIDED in options else UNDECIDED)
    reasons = reasons[reasons != ""]
    left_out = pd.DataFrame(
        {"row": reasons.index, "reason": list(reasons), "weighted": reasons.index.isin(frame.index)}
    )
    return Interviews(frame, options, variables, left_out)


def covariate(sheet: Sheet, name: str, recodes: Recodes, source: str) -> str:
    """The poll's column for one of the population's variables."""
    given = recodes.of(name).column
    if given or sheet.find(name):
        return sheet.column(given or name)
    close = _closest(name, sheet.columns)
    raise InputError(
        f"{sheet.name} has no column for {name!r}, a variable of {source}. "
        f"The closest is {close!r}. "
        f"Name it in the recodes ([{name}] column = {_toml(close)}), or choose the covariates "
        "with --covariate"
    )


def _answer(sheet: Sheet, outcome: str, votes: pd.Series, given: object) -> str:
    recoded = {key(own): own for own in votes.unique()}
    return str(recoded.get(key(given)) or named(sheet, outcome, given))


def _weights(sheet: Sheet, column: str) -> pd.Series:
    weights = sheet.numbers(column)
    sheet.require(column, weights >= 0, "where a weight of 0 or more is needed")
    if not weights.any():
        rows = listing("row", weights.index)
        raise InputError(f"{sheet.name}: column {column!r} is 0 in every row ({rows})")
    return weights


def _matched(
    sheet: Sheet, column: str, variable: Variable, recodes: Recodes, source: str
) -> pd.Series:
    """A column in the population's spelling, matched by label or else by code."""
    if not variable.levels:
        return recodes.numbers(variable.name, sheet, column)
    labels = recodes.levels(variable.name, sheet, column)
    spelt = {key(level): level for level in variable.levels}
    by_code = {key(own): spelt[code] for code, own in sheet.codes(column).items() if code in spelt}
    levels = each(lambda own: spelt.get(key(own), by_code.get(key(own))), labels)
    stray = levels.isna() & ~each(key, labels).isin({"", *MISSING})
    if stray.any():
        level, *others = labels[stray].unique()
        close = _closest(level, sorted(set(variable.levels) - set(levels)) or variable.levels)
        also = f" Nor has it the {listing('level', map(repr, others))}." if others else ""
        fix = f"The closest is {close!r}.{also} {how_to_merge(variable.name, level, close)}"
        if sheet.take(stray).numbers(column, strict=False).nunique() > 10:
            fix = (
                f"To band a number, add to the recodes: [{variable.name}] bands = [18, 30, 45, 65]"
            )
        raise sheet.error(
            column,
            labels == level,
            f"but {source} has no {variable.name} {level!r}. {fix}. "
            f"To leave those rows out: missing = [{_toml(level)}]",
        )
    return levels


def require_respondents(
    name: str, polled: Mapping[str, set[str]], counted: Mapping[str, set[str]], source: str
) -> None:
    """Refuse a level that has people in the population and none in the poll, or the reverse."""
    for variable, levels in counted.items():
        both = sorted(levels & polled[variable]) or sorted(levels | polled[variable])
        for level in sorted(levels ^ polled[variable]):
            close = _closest(level, both)
            problem = (
                f"{source} has a target for {variable} {level!r}, but {name} has no such respondent"
                if level in levels
                else f"{name} has {variable} {level!r}, but its target in {source} is 0"
            )
            fix = how_to_merge(variable, level, close)
            raise InputError(f"{problem}. The closest level is {close!r}. {fix}")


def how_to_merge(variable: str, level: str, into: str) -> str:
    return (
        f"To merge them, add to the recodes: [{variable}] "
        f"merge = {{ {_toml(into)} = [{_toml(level)}] }}"
    )


def _closest(name: str, choices: Sequence[str]) -> str:
    spelt = {key(choice): choice for choice in choices}
    return spelt[get_close_matches(key(name), spelt, n=1, cutoff=0)[0]]


def _toml(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)
