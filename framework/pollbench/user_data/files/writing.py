"""Tables for a spreadsheet: results, and weights beside the rows they belong to."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

import pandas as pd

from pollbench.core.errors import InputError
from pollbench.results.storage import as_text, csv_chunks, write_whole
from pollbench.user_data.files.sheet import Sheet, each
from pollbench.user_data.spelling import heading, is_number, label


def as_csv(table: pd.DataFrame, delimiter: str = ",", decimal: str = ".") -> Iterator[str]:
    """The table in parts, with an apostrophe before any text that a spreadsheet would run."""
    return csv_chunks(table, delimiter, decimal, _unless_number)


def require_new(
    path: Path, why: str = "Weights are written as text", suffixes: Sequence[str] = (".csv", ".tsv")
) -> None:
    """Refuse a place for a new file before any work is done. `why` explains the `suffixes`."""
    if os.path.lexists(path):
        raise InputError(f"{path} exists, and is never overwritten: name a new file")
    if path.suffix.lower() not in suffixes:
        raise InputError(f"{why}, so {path} must end in {' or '.join(suffixes)}")
    if not path.parent.is_dir():
        raise InputError(f"There is no folder {path.parent}")


def write_beside(sheet: Sheet, added: pd.DataFrame, path: Path) -> None:
    """Write a new file of the sheet's rows as they were, then these columns."""
    taken, names = set(map(heading, sheet.columns)), []
    for name in added.columns:
        while heading(name) in taken:
            name = f"new_{name}"
        names.append(name)
    cells = sheet.cells.assign(**{name: sheet.shown(name) for name in sheet.value_labels})
    original = [c if c.dtype == "str" else each(_text, c) for _, c in cells.items()]
    table = pd.concat([*original, added], axis=1).set_axis([*cells.columns, *names], axis=1)
    delimiter = "\t" if path.suffix.lower() == ".tsv" else ";" if sheet.delimiter == ";" else ","
    text = "".join(as_csv(table, delimiter, "," if sheet.decimal_marks == {","} else "."))
    try:
        # Excel takes UTF-8 for the local code page unless it starts with a byte-order mark.
        content = text.encode("utf-8" if text.isascii() else "utf-8-sig")
    except UnicodeEncodeError as error:
        raise InputError(f"Cannot write {path}: {text[error.start]!a} is not a character") from None
    require_new(path)
    write_whole(path, content)


def _text(value: object) -> str:
    return value if isinstance(value, str) else label(value)


def _unless_number(text: str) -> str:
    """A negative number is no formula, and marking it would turn it into text."""
    marked = as_text(text)
    return text if marked != text and is_number(text) else marked
