"""Matching a poll's columns and levels to a population's. Errors suggest only sure fixes."""

import re
from collections.abc import Iterable, Mapping, Sequence

import pandas as pd

from pollbench.core.errors import InputError
from pollbench.core.shell import quoted
from pollbench.core.table import Variable
from pollbench.user_data.files.sheet import Sheet, each, listing
from pollbench.user_data.spelling import BLANKS, key
from pollbench.user_data.tables.recodes import Recodes, merge_recode, toml_key, toml_text

_NO_ANSWER = re.compile(
    r"refus(ed|al)|(don'?t|do not) know|dk|prefer not to (say|answer)|no answer|skipped|missing"
)
_BAND = re.compile(r"(\d+)(-\d+|\+)?")


def covariate_column(
    sheet: Sheet, name: str, recodes: Recodes, source: str, every: Iterable[str] = ()
) -> str:
    """The poll's column for one of `every` variable of the population."""
    given = recodes.of(name).column
    if given or sheet.find(name):
        return sheet.column(given or name)
    column = toml_text(_misspelt(name, sheet.columns) or "...")
    shared = [
        f"-c {quoted(other)}" for other in every if sheet.find(recodes.of(other).column or other)
    ]
    otherwise = f". To adjust by only what the poll has, give {' '.join(shared)}" if shared else ""
    raise InputError(
        f"{sheet.name} has no column for {name!r}, a variable of {source}. If the poll has it "
        f"under another name, say so in the recodes: [{toml_key(name)}] column = {column}. If it "
        "is no variable but each row's weight or count, name it with --population-weight"
        + otherwise
    )


def match_levels(
    sheet: Sheet, column: str, variable: Variable, recodes: Recodes, source: str
) -> pd.Series:
    """A column in the population's spelling, matched by label or else by code."""
    if not variable.levels:
        return recodes.numbers(variable.name, sheet, column)
    labels = recodes.levels(variable.name, sheet, column)
    levels = respelt(sheet, column, labels, variable.levels)
    stray = levels.isna() & ~each(key, labels).isin(BLANKS)
    if stray.any():
        level, *others = labels[stray].unique()
        numbers = sheet.take(stray).numbers(column, strict=False)
        if numbers.nunique() > 10 and not recodes.of(variable.name).bands:
            fix = _how_to_band(variable, numbers)
        else:
            also = f"Nor has it the {listing('level', map(repr, others))}. " if others else ""
            fix = also + _how_to_match(variable, level)
        problem = f"but {source} has no {variable.name} {level!r}. {fix}"
        raise sheet.error(column, labels == level, problem)
    return levels


def respelt(sheet: Sheet, column: str, labels: pd.Series, levels: Iterable[str]) -> pd.Series:
    """The column's `labels` as these levels, by label or else by code. Any other is None."""
    spelt = {key(level): level for level in levels}
    by_code = {
        key(name): spelt[code] for code, name in sheet.codes(column).items() if code in spelt
    }
    return each(lambda name: spelt.get(key(name), by_code.get(key(name))), labels)


def is_like(name: str, party: str) -> bool:
    """Whether two names may be one party's: one is a part of the other, or misspells it."""
    short, long = sorted((_words(name), _words(party)), key=lambda parts: len("".join(parts)))
    stem = "".join(short)
    inside = len(stem) > 2 and ("".join(long).startswith(stem) or set(short) <= set(long))
    return inside or bool(_misspelt(name, [party]))


def require_no_likeness(name: str, variable: str, answer: str, parties: Iterable[str]) -> None:
    """Refuse an answer that seems to be one of these parties under another spelling."""
    for party in parties:
        if is_like(answer, party):
            raise InputError(
                f"{name} has the past vote {answer!r}, which is no column of the previous result "
                f"but is like {party!r}. If it is that party, add to the recodes: "
                f"{merge_recode(variable, party, [answer])}. If it is none: "
                f"missing = [{toml_text(answer)}]"
            )


def _how_to_band(variable: Variable, numbers: pd.Series) -> str:
    span = (
        f"The numbers run from {numbers.min():g} to {numbers.max():g}, "
        "and a code for no answer must be listed as missing"
    )
    bands = [_BAND.fullmatch(key(level)) for level in variable.levels]
    if not all(bands):
        return f"It has the {_levels(variable)}. {span}. The recodes can band them"
    starts = sorted(int(band[1]) for band in bands if band)
    recode = f"[{toml_key(variable.name)}] bands = {starts}"
    return f"To band a number, add to the recodes: {recode}. {span}"


def _how_to_match(variable: Variable, level: str) -> str:
    if close := _misspelt(level, variable.levels):
        return _how_to_merge(variable.name, level, close)
    if _NO_ANSWER.fullmatch(key(level)):
        return (
            "To count it as no answer, add to the recodes: "
            f"[{toml_key(variable.name)}] missing = [{toml_text(level)}]"
        )
    return f"It has the {_levels(variable)}"


def require_respondents(
    name: str, polled: Mapping[str, set[str]], counted: Mapping[str, set[str]], source: str
) -> None:
    """Refuse a level that has people in the population and none in the poll, or the reverse."""
    for variable, levels in counted.items():
        if levels == polled[variable]:
            continue
        level = min(levels ^ polled[variable])
        if level not in levels:
            raise InputError(f"{name} has {variable} {level!r}, but its target in {source} is 0")
        fix = "Unless it is a total of others, the recodes can merge it with a similar level"
        if close := _misspelt(level, levels & polled[variable]):
            fix = _how_to_merge(variable, level, close)
        raise InputError(
            f"{source} has a target for {variable} {level!r}, but {name} has no such "
            f"respondent. {fix}"
        )


def _how_to_merge(variable: str, level: str, into: str) -> str:
    recode = merge_recode(variable, into, [level])
    return f"If it is {into!r} misspelt, add to the recodes: {recode}"


def _misspelt(name: str, choices: Iterable[str]) -> str | None:
    """The only choice that this name evidently misspells."""
    alike = [choice for choice in choices if _are_alike(_words(name), _words(choice))]
    return alike[0] if len(alike) == 1 else None


def _words(name: str) -> list[str]:
    """Its words, numbers and signs, without the punctuation between them."""
    words = re.findall(r"[^\W\d_]+|(?:^-)?\d+(?:[.,]\d+)?|[<>=≤≥+]", key(name))
    return [word for word in words if word != "to"]


def _are_alike(first: Sequence[str], second: Sequence[str]) -> bool:
    """Whether they differ only in punctuation, or by a slip inside one word.

    A slip is a letter left out or two swapped. A changed letter is not one: Iceland is not Ireland.
    """
    if first == second or ("".join(first).isalpha() and "".join(first) == "".join(second)):
        return True
    differ = [pair for pair in zip(first, second, strict=False) if pair[0] != pair[1]]
    if len(first) != len(second) or len(differ) != 1:
        return False
    short, word = sorted(differ[0], key=len)
    dropped = {word[:i] + word[i + 1 :] for i in range(1, len(word))}
    swapped = {word[:i] + word[i + 1] + word[i] + word[i + 2 :] for i in range(1, len(word) - 1)}
    return word.isalpha() and len(short) >= 4 and short in dropped | swapped


def _levels(variable: Variable) -> str:
    return listing("level", map(repr, variable.levels))
