"""The changes to categories that a user asks for. No other change is ever made."""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from difflib import get_close_matches
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from pollbench.core.election import PAST_VOTE
from pollbench.core.errors import InputError, unknown
from pollbench.user_data.files.sheet import Sheet, each
from pollbench.user_data.files.text import read_text
from pollbench.user_data.settings.model import validated
from pollbench.user_data.settings.recode import Recode
from pollbench.user_data.spelling import heading, is_pattern, key, label, matches

_NO_RECODE = Recode()


class Recodes:
    """Each variable's `Recode`. It remembers the levels it meets, to catch a misspelt recode."""

    def __init__(
        self,
        given: str | Path | Mapping[str, Any] | None,
        where: str = "recodes",
        encoding: str | None = None,
    ) -> None:
        self.notes: Sequence[str] = ()
        if isinstance(given, str | Path):
            text, where = read_text(Path(given), encoding), str(given)
            given, self.notes = text.as_toml(where), text.notes
        self._where = where
        self._given = validated(dict[str, Recode], given or {}, where)
        names = list(map(heading, self._given))
        if twice := [name for name in self._given if names.count(heading(name)) > 1]:
            raise InputError(f"{where}: {twice[0]!r} and {twice[1]!r} are one variable")
        self._by_heading = dict(zip(names, self._given.values(), strict=True))
        self._met: dict[str, dict[str, str]] = {}

    def of(self, variable: str) -> Recode:
        return self._by_heading.get(heading(variable), _NO_RECODE)

    def wording(self, variable: str, sheet: Sheet) -> str:
        """That of the recodes, or else any label that the variable has in the file."""
        return label(self.of(variable).wording or sheet.wording.get(variable))

    @property
    def sets(self) -> list[str]:
        """The names of the sets of tick boxes."""
        return [name for name, recode in self._given.items() if recode.boxes]

    def set_named(self, name: str) -> str | None:
        return next((known for known in self.sets if heading(known) == heading(name)), None)

    def boxes(self, name: str, sheet: Sheet) -> dict[str, str]:
        """The columns of a set of tick boxes, each with any label that the recodes give it."""
        columns = dict[str, str]()
        for box, text in self.of(name).boxes.items():
            by_pattern = is_pattern(box) and not sheet.find(box)
            matched = [c for c in sheet.columns if matches(box, c)] if by_pattern else []
            for column in matched or [sheet.column(box)]:
                columns[column] = label(text) or columns.get(column, "")
        return columns

    def joined(self, sheet: Sheet) -> Sheet:
        """A poll's sheet, with a column for each variable that is spread over several."""
        for name, recode in self._given.items():
            if recode.columns:
                parts = [sheet.column(column) for column in recode.columns]
                for part in parts:
                    # For the levels that it meets, which the joined column may lack.
                    self.levels(name, sheet, part)
                    sheet = self.with_missing(name, sheet, part)
                sheet = _first_answers(sheet, sheet.find(name) or name, parts)
        return sheet

    def named(self, variable: str) -> bool:
        """Whether a variable has recodes."""
        return self.of(variable) is not _NO_RECODE

    def levels(self, variable: str, sheet: Sheet, column: str) -> "pd.Series[str]":
        """A column's labels after the recodes, which may name a label by its code."""
        recode = self.of(variable)
        sheet = sheet.as_answers(column, recode.merged)
        labels, new = sheet.labels(column), self.changes(variable, sheet, column)
        met = self._met.setdefault(heading(variable), {})
        if mentioned := [*recode.mentioned, *recode.arranged]:
            met |= {code: code for code in sheet.codes(column)} | sheet.all_levels(column)
            named = (old for old in mentioned if sheet.keys_named(column, old) & met.keys())
            met |= {key(old): label(old) for old in named}
        if recode.bands:
            numbers = sheet.face_values(column, strict=False).mask(each(key, labels).isin(new))
            self._require_numbers(variable, sheet, column, numbers)
            names = np.array(recode.band_names, dtype=object)
            banded = pd.Series(names[np.searchsorted(recode.bands, numbers, "right")], labels.index)
            labels = labels.where(numbers.isna(), banded)
            met |= {key(name): name for name in names}
        return each(lambda level: new.get(key(level), level), labels) if new else labels

    def renamed(self, variable: str, names: Iterable[str]) -> dict[str, str]:
        """What each of these names of parties becomes. One that is missing becomes empty."""
        names = list(names)
        self.accept(variable, names)
        new = self.changes(variable, Sheet(self._where, pd.DataFrame()), variable)
        new = {key(party): party for party in self.of(variable).merge} | new
        return {name: new.get(key(name), name) for name in names}

    def accept(self, variable: str, levels: Iterable[object]) -> None:
        """Take these to be levels of a variable, so that its recodes may name them."""
        self._met.setdefault(heading(variable), {}).update({key(n): label(n) for n in levels})

    def numbers(self, variable: str, sheet: Sheet, column: str) -> pd.Series:
        """A numeric variable, with NaN for the values listed as missing."""
        kept = sheet.take(self.levels(variable, sheet, column) != "")
        numbers = kept.face_values(column)
        self._require_numbers(variable, kept, column, numbers)
        return numbers.reindex(sheet.cells.index)

    def variable_in(self, column: str) -> str:
        """The variable whose recodes apply to a column."""
        names = (n for n, r in self._given.items() if heading(r.column or "") == heading(column))
        return next(names, column)

    def new_levels(self, variable: str) -> dict[str, str]:
        """The levels that a variable's merges and bands make, by their keys."""
        recode = self.of(variable)
        names = [*recode.merge, *recode.band_names]
        return {key(name): name for name in names if key(name) not in map(key, recode.missing)}

    def with_missing(self, variable: str, sheet: Sheet, column: str) -> Sheet:
        """The sheet in which the values that are listed as `missing` are user-missing codes."""
        missing = self.of(variable).missing
        gone = {level for old in missing for level in sheet.keys_named(column, old)}
        if not gone:
            return sheet
        codes = sheet.cells[column][each(key, sheet.shown(column)).isin(gone)].unique()
        codes = {*sheet.user_missing.get(column, ()), *codes}
        return replace(sheet, user_missing={**sheet.user_missing, column: codes})

    def changes(self, variable: str, sheet: Sheet, column: str) -> dict[str, str]:
        """What each level becomes, by its key. One that is missing becomes empty."""
        recode = self.of(variable)
        changes: dict[str, str] = {}
        for new, olds in [("", recode.missing), *recode.merge.items()]:
            for old in olds:
                for level in sheet.keys_named(column, old):
                    if changes.setdefault(level, label(new)) != label(new):
                        raise InputError(
                            f"{self._where}: {variable}: {label(old)!r} is listed twice, by its "
                            f"code and by its label in {sheet.name}"
                        )
        return changes

    def _require_numbers(
        self, variable: str, sheet: Sheet, column: str, numbers: pd.Series
    ) -> None:
        """Refuse a code that may stand for something else than its number, as 99 for Refused."""
        if span := self.of(variable).range:
            doubtful = numbers.notna() & ~numbers.between(*span)
            cause, other = f"outside the range {span[0]:g} to {span[1]:g}", ""
        else:
            doubtful = numbers.notna() & sheet.worded(column)
            cause = "a code with a label, so it may not be a number"
            other = ". If the codes are the numbers themselves: range = [LOWEST, HIGHEST]"
        if doubtful.any():
            code = numbers[doubtful].iloc[0]
            level = toml_text(label(sheet.shown(column)[doubtful].iloc[0]))
            raise sheet.error(
                column,
                numbers == code,
                f"and {label(code)} is {cause}. If it is no answer, add to the recodes: "
                f"[{variable}] missing = [{level}]{other}",
            )

    def require_known(self, used: Iterable[str], polls: Sequence[Sheet]) -> None:
        """Refuse a recode of a variable or a level that nothing has.

        One file serves all of a survey's runs, so a table for any column of the `polls` may go
        unused. Only a variable that is `used` has had all its files read: the others may name
        levels of targets that this run lacks.
        """
        checked = {heading(name): name for name in used}
        others = [
            "area",
            PAST_VOTE,
            *self.sets,
            *(column for poll in polls for column in poll.columns),
        ]
        known = {heading(name): name for name in others} | checked
        for name, recode in self._given.items():
            if not {heading(name), heading(recode.column or "")} & known.keys():
                raise InputError(f"{self._where}: {unknown('variable', name, known.values())}")
            self.require_levels(name, heading(name) in checked)

    def require_levels(self, variable: str, read_in_full: bool = True) -> None:
        """Refuse a level that no file has. Until all are read, refuse only a likely misspelling."""
        recode, met = self.of(variable), self._met.get(heading(variable), {})
        after = met | self.new_levels(variable)
        unmet = [old for old in recode.mentioned if key(old) not in met]
        unmet += [level for level in recode.arranged if key(level) not in after]
        if not read_in_full:
            untouched = met.keys() - set(map(key, [*recode.mentioned, *recode.arranged]))
            unmet = [old for old in unmet if get_close_matches(key(old), untouched, 1, 0.8)]
        if met and unmet:
            error = unknown("level", label(unmet[0]), filter(None, met.values()))
            raise InputError(f"{self._where}: {variable}: {error}")
        changes = {key(old): new for new, olds in recode.merge.items() for old in olds}
        for level in recode.arranged:
            if key(level) in changes.keys() - self.new_levels(variable).keys():
                raise InputError(
                    f"{self._where}: {variable}: {label(level)!r} is merged into "
                    f"{changes[key(level)]!r}, so order, nets and scores must name that"
                )


def merge_recode(variable: str, new: str, olds: Iterable[str]) -> str:
    """The recode that merges some levels, as a message gives it."""
    listed = ", ".join(map(toml_text, olds))
    return f"[{toml_key(variable)}] merge = {{ {toml_text(new)} = [{listed}] }}"


def toml_key(name: str) -> str:
    """A name as the heading of a TOML table."""
    return name if re.fullmatch(r"[\w-]+", name, re.ASCII) else toml_text(name)


def toml_text(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def _first_answers(sheet: Sheet, name: str, parts: list[str]) -> Sheet:
    """The sheet with a column of each row's first answer, in the codes of the first part."""
    first = parts[0]
    cells, blank = sheet.cells[first].astype(object), sheet.blank(first)
    labels, missing = dict(sheet.value_labels.get(first, {})), sheet.user_missing.get(first, ())
    for part in parts[1:]:
        theirs, codes = sheet.value_labels.get(part, {}), {key(n): c for c, n in labels.items()}
        filled, new = blank & ~sheet.blank(part), {}
        for code in sheet.cells[part][filled].unique():
            # The same code may stand for another answer here, so the label decides.
            text = theirs.get(code)
            if text and key(text) not in codes:
                codes[key(text)] = text if code in labels or code in missing else code
                labels[codes[key(text)]] = text
            new[code] = codes[key(text)] if text else code
        cells, blank = cells.mask(filled, sheet.cells[part].map(new)), blank & ~filled
    return replace(
        sheet,
        cells=pd.concat(
            [sheet.cells.drop(columns=name, errors="ignore"), cells.rename(name)], axis=1
        ),
        value_labels={**sheet.value_labels, name: labels},
        user_missing={**sheet.user_missing, name: missing},
        wording={**sheet.wording, name: sheet.wording.get(first)},
    )
