"""A user's table, whose columns are read as labels or numbers with errors that say where."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from pollbench.core.errors import InputError, unknown
from pollbench.user_data.settings.polls import DateOrder, Decimal
from pollbench.user_data.spelling import (
    BLANKS,
    CROSS,
    FORMULA_ERROR,
    NA_MARKS,
    garbled_twins,
    heading,
    key,
    label,
    number,
    restates,
    with_code,
)

_MARKS = {"point": ".", "comma": ","}
_SHOWN = 5
# Every cell of a column that cannot be read. Like a failed formula, it is an error where used.
UNREADABLE = "#UNREADABLE!"
_DIGITS, _NO_THOUSANDS = re.compile(r"[0-9.eE+;-]+"), re.compile(r"\.(?!\d{3};)")


@dataclass(frozen=True, eq=False)
class Sheet:
    """Cells as they were saved, indexed by the row numbers that the user sees.

    `value_labels` and the `user_missing` codes come from SPSS, Stata and R files. `decimal` and
    `date_order` are the user's settings, for cells that could be read in two ways. `unfiltered`
    has the cells from before any `take`, and `wording` any variable labels. `unreadable` has the
    cause for each column that could not be read, and `notes` any doubts about the reading.
    """

    name: str
    cells: pd.DataFrame
    value_labels: Mapping[str, Mapping[Any, str]] = field(default_factory=dict)
    user_missing: Mapping[str, Collection[Any]] = field(default_factory=dict)
    delimiter: str = ","
    decimal: Decimal | None = None
    date_order: DateOrder | None = None
    unfiltered: pd.DataFrame | None = None
    wording: Mapping[str, str | None] = field(default_factory=dict)
    encoding: str = "utf-8"
    unreadable: Mapping[str, str] = field(default_factory=dict)
    notes: tuple[str, ...] = ()

    @cached_property
    def columns(self) -> list[str]:
        """The columns that have a name."""
        return [name for name in self.cells.columns if heading(name)]

    @cached_property
    def _by_heading(self) -> dict[str, list[str]]:
        columns = dict[str, list[str]]()
        for column in self.columns:
            columns.setdefault(heading(column), []).append(column)
        return columns

    def find(self, *names: str) -> str | None:
        """The column that has one of these names, however it is spelt. Earlier names win."""
        for name in names:
            alike = self._by_heading.get(heading(name), [])
            columns = [column for column in alike if column == name] or alike
            if len(columns) > 1:
                raise InputError(f"{self.name} has {len(columns)} columns called {name!r}")
            if columns:
                return columns[0]
        return None

    def column(self, *names: str) -> str:
        """The same as `find`, for a column that must be there."""
        if (column := self.find(*names)) is None:
            raise InputError(f"{self.name}: {unknown('column', names[0], self.columns)}")
        return column

    def take(self, rows: "pd.Series[bool]") -> Self:
        if rows.all():
            return self
        unfiltered = self.cells if self.unfiltered is None else self.unfiltered
        return replace(self, cells=self.cells[rows], unfiltered=unfiltered)

    def only(self, column: str) -> Self:
        """One column, whose rows are quicker to `take` than those of a wide sheet."""
        return replace(self, cells=self.cells[[column]])

    def as_answers(self, column: str, values: Iterable[object]) -> Self:
        """A copy in which these values, given by label or code, are no longer user-missing."""
        if column not in self.user_missing:
            return self
        asked = {level for value in values for level in self.keys_named(column, value)}
        names = self.value_labels.get(column, {})
        rest = {c for c in self.user_missing[column] if key(names.get(c, c)) not in asked}
        return replace(self, user_missing={**self.user_missing, column: rest})

    def keys_named(self, column: str, value: object) -> set[str]:
        """The keys of the levels that a user's value names: as a label, or else as a code."""
        names, wanted = self.value_labels.get(column, {}), key(value)
        by_code = [name for code, name in names.items() if key(code) == wanted]
        by_label = [name for name in names.values() if key(name) == wanted]
        if by_label and by_code and by_label != by_code and not isinstance(value, str):
            raise InputError(
                f"{self.name}: in column {column!r}, {label(value)} is the code of {by_code[0]!r} "
                "and the label of another code. Write the label that you mean, in quotes"
            )
        if np.isnan(number(value, ".")):
            by_label += [n for code, n in names.items() if key(n) == key(with_code(value, code))]
        return set(map(key, by_label or by_code or [label(value)]))

    def all_levels(self, column: str) -> dict[str, str]:
        """Every level that the file has in this column, in any row or value label, by its key."""
        saved = self.cells if self.unfiltered is None else self.unfiltered
        if column in saved:
            codes = list(saved[column].unique())
        else:
            codes = [*self.cells[column].unique(), *_cells_beside(column, saved)]
        names = self.value_labels.get(column, {})
        levels = [*names.values(), *(names.get(code, code) for code in codes)]
        return {key(level): label(level) for level in levels}

    def error(
        self, column: str, bad: "pd.Series[bool]", problem: str, remedy: str = ""
    ) -> InputError:
        """An error that gives the first bad value, and the rows."""
        if column in self.unreadable:
            return InputError(
                f"{self.name}: column {column!r} has a cell that cannot be read: "
                f"{self.unreadable[column]}",
                remedy="Mend it, or save the file as CSV. If the text is in another encoding, "
                "name it with --encoding",
            )
        rows = self.cells.index[bad]
        value = label(self.shown(column)[rows[0]])
        others = f" (also {listing('row', rows[1:])})" if len(rows) > 1 else ""
        return InputError(
            f"{self.name}: column {column!r} has {repr(value) if value else 'nothing'} "
            f"in row {rows[0]}{others}, {problem}",
            remedy=remedy,
        )

    def require(
        self, column: str, valid: "pd.Series[bool]", problem: str, remedy: str = ""
    ) -> None:
        if not valid.all():
            raise self.error(column, ~valid, problem, remedy)

    def shown(self, column: str) -> pd.Series:
        """The cells, with value labels in place of their codes."""
        if names := self.value_labels.get(column):
            return each(lambda code: names.get(code, code), self.cells[column])
        return self.cells[column]

    def labels(self, column: str) -> "pd.Series[str]":
        """Text, with one spelling for each label: its most common. Missing cells are empty."""
        codes, distinct = pd.factorize(self.shown(column))
        if column in self.user_missing:
            codes[self.cells[column].isin(list(self.user_missing[column])).to_numpy()] = -1
        texts, counts = [*map(label, distinct), ""], Counter[str]()
        for text, count in zip(texts, np.bincount(codes[codes >= 0]).tolist(), strict=False):
            counts[text] += count
        rarest_first = sorted(+counts, key=lambda text: (counts[text], text))
        if failed := list(filter(FORMULA_ERROR.fullmatch, rarest_first)):
            bad = pd.Series(np.isin(texts, failed)[codes], self.cells.index)
            raise self.error(column, bad, "which is a spreadsheet's error")
        if twins := garbled_twins(distinct, self.encoding):
            garbled, sound = twins
            raise self.error(
                column,
                self.shown(column) == garbled,
                f"and {sound!r} in {list_rows(self.shown(column) == sound)}, which is "
                "in another encoding. Save all the rows in one",
            )
        spellings = {"": ""}
        for spelling in rarest_first:
            # A program writes the code 1 as 1.0 in a column that has gaps.
            spellings[key(spelling)] = re.sub(r"^(-?\d+)\.0$", r"\1", label(spelling))
        chosen = np.array([spellings.get(key(text), "") for text in texts], dtype=object)
        return pd.Series(chosen[codes], self.cells.index, dtype=object)

    def codes(self, column: str) -> dict[str, str]:
        """The value label of each code, by the code's key, unless that is another code's label."""
        names = self.value_labels.get(column, {})
        levels = set(map(key, names.values()))
        return {key(c): n for c, n in names.items() if key(c) not in levels or key(c) == key(n)}

    def blank(self, column: str) -> "pd.Series[bool]":
        """Whether each cell is empty, user-missing, or a mark such as NA."""
        blank = each(lambda value: key(value) in BLANKS, self.shown(column))
        return self._unless_missing(column, blank, True).astype(bool)

    def worded(self, column: str) -> "pd.Series[bool]":
        """Whether each cell is a code whose label says more than its number, as `Refused` does."""
        names = self.value_labels.get(column, {})
        codes = [c for c, n in names.items() if not restates(n, c) and key(n) not in NA_MARKS]
        return self._unless_missing(column, self.cells[column].isin(codes), False).astype(bool)

    def numbers(self, column: str, *, whole: bool = False, strict: bool = True) -> pd.Series:
        """Numbers, NaN where blank. Other text is an error or, unless `strict`, NaN too.

        A `worded` code counts as text. Set `whole` if the column should hold whole numbers: 1.024
        is then refused as ambiguous, since it may mean 1024.
        """
        values = self.face_values(column, whole=whole, strict=strict)
        if column not in self.value_labels:
            return values
        worded = self.worded(column)
        if strict:
            self.require(column, ~worded, "which is a code's label and not a number")
        return values.mask(worded)

    def face_values(self, column: str, *, whole: bool = False, strict: bool = True) -> pd.Series:
        """The same as `numbers`, but a `worded` code is taken for the number that it is."""
        cells = self.cells[column]
        if cells.dtype.kind in "iufb":
            values = cells.astype(float)
            if column in self.value_labels or column in self.user_missing:
                values = values.mask(self.blank(column))
            self.require(column, values.abs() != np.inf, "which is not a number")
            return values
        if (plain := None if self.decimal == "comma" else self._plain(column)) is not None:
            return plain
        cells = cells.astype(object).where(~self.blank(column))
        point = each(lambda value: number(value, "."), cells).astype(float)
        comma = each(lambda value: number(value, ","), cells).astype(float)
        if self.decimal:
            values = point if self.decimal == "point" else comma
        elif point.count() != comma.count():
            values = point if point.count() > comma.count() else comma
        elif (differ := point.notna() & comma.notna() & (point != comma)).any():
            values = self._settle_mark(column, differ, point, comma, whole)
        else:
            values = point
        if (other := values.isna() & (point.notna() | comma.notna())).any():
            raise self.error(column, other, "whose decimal mark is not that of the other numbers")
        if strict:
            self.require(column, values.notna() | cells.isna(), "which is not a number")
        return values

    def _plain(self, column: str) -> pd.Series | None:
        """A column of numbers as programs write them, if it can be read in only one way."""
        if column in self.value_labels or column in self.user_missing:
            return None
        cells = self.cells[column].to_numpy(object)
        with suppress(TypeError, ValueError):
            text = ";".join(cells)
            if _DIGITS.fullmatch(text) and ("." not in text or _NO_THOUSANDS.search(text + ";")):
                values = pd.Series(cells.astype(float), self.cells.index)
                return values if np.isfinite(values).all() else None
        return None

    def shares(self, columns: Sequence[str]) -> pd.DataFrame:
        """Numbers on one scale: where some have a % sign, bare ones above 1 are percents too."""
        values = pd.DataFrame({name: self.numbers(name) for name in columns})
        signs = {
            name: self.cells[name].astype(str).str.contains("%", regex=False, na=False)
            for name in columns
        }
        signed = pd.DataFrame(signs).astype(bool)
        if signed.any(axis=None) and (values.mask(signed) > 1).any(axis=None):
            return values.where(signed, values / 100)
        return values

    @cached_property
    def decimal_marks(self) -> set[str]:
        """The decimal marks that the file's unambiguous numbers use."""
        if self.decimal:
            return {_MARKS[self.decimal]}
        texts = {v for v in self.cells.head(200).to_numpy().ravel() if isinstance(v, str)}
        readable = ([mark for mark in ".," if not np.isnan(number(v, mark))] for v in texts)
        return {marks[0] for marks in readable if len(marks) == 1}

    def _settle_mark(
        self, column: str, differ: pd.Series, point: pd.Series, comma: pd.Series, whole: bool
    ) -> pd.Series:
        """Read numbers such as 1,024 as the rest of the file suggests, or refuse if in doubt."""
        marks = self.decimal_marks or ({".", ","} if self.delimiter == ";" else {"."})
        if marks == {"."} and not (whole and (point[differ] % 1).any()):
            return point
        if marks == {","} and (comma > point)[differ].all():
            return comma
        cause = "the file has decimal commas" if "," in self.decimal_marks else "nothing says which"
        raise self.error(
            column,
            differ,
            f"which could be {point[differ].iloc[0]:g} or {comma[differ].iloc[0]:g}, and {cause}",
            remedy="Remove the thousands separators, or give --decimal point or --decimal comma",
        )

    def _unless_missing(self, column: str, values: pd.Series, blank: Any) -> pd.Series:
        if column not in self.user_missing:
            return values
        return values.mask(self.cells[column].isin(list(self.user_missing[column])), blank)


def each(convert: Callable[[Any], Any], column: pd.Series) -> pd.Series:
    """Map a function over a column, calling it once for each distinct value. Gives objects."""
    codes, distinct = pd.factorize(column)
    converted = np.array([*map(convert, distinct), convert(None)], dtype=object)
    return pd.Series(converted[codes], column.index, dtype=object)


def listing(noun: str, items: Iterable[object]) -> str:
    """Such as `rows 3, 4, 9, 12, 20 and 7 more`."""
    every = list(items)
    more = f" and {len(every) - _SHOWN:,} more" if len(every) > _SHOWN else ""
    return f"{noun}{'s' if len(every) > 1 else ''} {', '.join(map(str, every[:_SHOWN]))}{more}"


def list_rows(chosen: "pd.Series[bool]") -> str:
    """The `listing` of the rows where a mask is true."""
    return listing("row", chosen.index[chosen])


def _cells_beside(variable: str, cells: pd.DataFrame) -> list[str]:
    """The cells of the rows that name a variable, in a long table such as one of margins."""

    def names_it(cell: object) -> bool:
        return heading(variable) in map(heading, CROSS.split(label(cell)))

    texts = cells.select_dtypes(exclude="number")
    rows = texts.apply(lambda column: each(names_it, column)).astype(bool).any(axis=1)
    beside = map(label, set(cells[rows].to_numpy().ravel()))
    return [part for text in beside for part in [text, *CROSS.split(text)]]
