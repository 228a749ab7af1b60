"""Text whose cells are separated by commas, semicolons, tabs or bars."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import count, islice

import pandas as pd

from pollbench.core.errors import InputError
from pollbench.user_data.files.header import TOP_ROWS, below_header
from pollbench.user_data.files.limits import require_size, require_within
from pollbench.user_data.files.sheet import Sheet
from pollbench.user_data.spelling import heading

_DELIMITERS = ",;\t|"


def read_delimited(name: str, text: str, header: Sequence[str]) -> Sheet:
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    require_within("rows", text.count("\n") - 1, name)
    if not text.strip():
        raise InputError(f"{name} is empty")
    top = "".join(islice(filter(str.strip, _lines(text)), TOP_ROWS))
    delimiter = _delimiter(name, top, header)
    spaced = ', "' in top or '; "' in top
    try:
        grid = _grid(name, text, delimiter, spaced)
    except (csv.Error, pd.errors.ParserError):
        _require_closed_quotes(name, text, delimiter, spaced)
        raise
    lines = text.removesuffix("\n").count("\n") + 1
    if broken_lines := lines > len(grid):
        _require_closed_quotes(name, text, delimiter, spaced)
    sheet = below_header(name, grid, header)
    if broken_lines:
        # Prose has a space after its commas, and rows have none unless the whole file does.
        padded = 2 * top.count(f"{delimiter} ") > top.count(delimiter)
        separator = re.escape(delimiter) + ("" if padded else "(?! )")
        _require_no_rows_in_cells(name, sheet.cells, separator)
    return replace(sheet, delimiter=delimiter)


def _lines(text: str) -> Iterator[str]:
    """`io.StringIO` would first copy all of a large file, at four bytes a letter."""
    return (line[0] for line in re.finditer(r".*\n|.+", text))


def _delimiter(name: str, top: str, header: Sequence[str]) -> str:
    # With no rival to the comma, there is no need of a library that takes 0.1 s to import.
    if not any(rival in top for rival in ";\t|"):
        return ","
    fitting = [mark for mark in _DELIMITERS if _sets_apart(mark, top, header)]
    if len(fitting) == 1:
        return fitting[0]
    from clevercsv import Detector

    dialect = Detector().detect(top, delimiters=list(_DELIMITERS))
    if dialect is None:
        raise InputError(f"{name} has no columns that commas, semicolons or tabs separate")
    return dialect.delimiter or ","  # One column has none.


def _sets_apart(delimiter: str, top: str, header: Sequence[str]) -> bool:
    """Whether it makes a cell of a name in `header`, in a row as wide as the last of the `top`."""
    rows = [line.split(delimiter) for line in top.replace('"', "").splitlines()]
    names = set(map(heading, header))
    named = (row for row in rows if not names.isdisjoint(map(heading, row)))
    return len(next(named, ())) == len(rows[-1]) > 1


def _grid(name: str, text: str, delimiter: str, spaced: bool) -> pd.DataFrame:
    rows = csv.reader(_lines(text), delimiter=delimiter, skipinitialspace=True)
    # One more, so that a stray separator further down is reported like one at the top.
    width = max(map(len, islice(filter(None, rows), TOP_ROWS))) + 1
    require_size(text.count("\n") - 1, width - 1, name)
    return pd.read_csv(
        io.BytesIO(text.encode()),
        sep=delimiter,
        names=range(width),
        dtype=str,
        na_filter=False,
        skip_blank_lines=False,
        skipinitialspace=spaced,
    )


def _require_closed_quotes(name: str, text: str, delimiter: str, spaced: bool) -> None:
    """Refuse a quote that runs on past its line, and is not closed at the end of a cell."""
    # The last line is added so that a quote in the last row runs on too.
    lines = io.StringIO(text + "\n\n").readlines()
    rows = csv.reader(lines, delimiter=delimiter, skipinitialspace=spaced, strict=True)
    for row in count(1):
        start = rows.line_num
        try:
            if next(rows, None) is None:
                return
        except csv.Error:
            if rows.line_num > start + 1:
                raise InputError(
                    f"{name}: row {row} has a quote that is not closed, and would take in the rows "
                    f"below it: {lines[start].strip()[:80]!r}. Close it or remove it"
                ) from None


def _require_no_rows_in_cells(name: str, cells: pd.DataFrame, separator: str) -> None:
    """Refuse a cell that holds whole rows, which happens between two stray quotes."""
    between = cells.shape[1] - 1
    for column, values in cells.items():
        for row, value in values[values.str.contains("\n", regex=False, na=False)].items():
            first, *inner, last = value.split("\n")
            lines = [first + last, *filter(None, inner)]
            if all(len(re.findall(separator, line)) >= between for line in lines):
                raise InputError(
                    f"{name}: column {column!r} has a quote before {first[:40]!r} in row {row} "
                    f"that takes in the next {len(inner) + 1:,} row{'s' if inner else ''}. "
                    "Close it or remove it"
                )
