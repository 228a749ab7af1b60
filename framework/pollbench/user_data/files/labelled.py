"""Files whose columns hold codes, with value labels and user-missing codes."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from pollbench.user_data.files.limits import require_size
from pollbench.user_data.files.sheet import UNREADABLE, Sheet
from pollbench.user_data.spelling import NA_MARKS, key, label, with_code

CodeRange = tuple[Any, Any]
# One of pyreadstat's functions, bound to a file.
Reader = Callable[..., Any]
# The tagged missing values of Stata, which haven also has.
TAGGED_MISSING = (".a", ".z")


def read_spss(path: Path, encoding: str | None) -> Sheet:
    from pyreadstat import read_sav

    sheet, about = _load(partial(read_sav, path, encoding=encoding, user_missing=True), path)
    missing = {
        name: [(span["lo"], span["hi"]) for span in spans]
        for name, spans in about.missing_ranges.items()
    }
    return with_labels(sheet, about.variable_value_labels, missing)


def read_stata(path: Path, encoding: str | None) -> Sheet:
    from pyreadstat import read_dta

    read: Reader = partial(read_dta, path, encoding=encoding)
    sheet, about = _load(read, path)
    cells, labels, missing = sheet.cells, dict(about.variable_value_labels), {}
    # With `user_missing`, pyreadstat leaves arbitrary numbers for a plain missing value that
    # follows a tagged one. So only the tags, .a to .z, are taken from that reading.
    if gaps := list(cells.columns[cells.isna().any()]):
        tagged, about = read(user_missing=True, usecols=gaps)
        tagged.index += 1
        for name, letters in about.missing_user_values.items():
            tags = tagged[name].map({letter: f".{letter}" for letter in letters})
            cells[name] = cells[name].astype(object).mask(tags.notna(), tags)
            missing[name] = [TAGGED_MISSING]
    for name, given in labels.items():
        labels[name] = {f".{c}" if isinstance(c, str) else c: text for c, text in given.items()}
    return with_labels(sheet, labels, missing)


def with_labels(
    sheet: Sheet, labels: Mapping[str, Mapping[Any, str]], missing: Mapping[str, list[CodeRange]]
) -> Sheet:
    """The sheet with each column's value labels, and the spans of its user-missing codes."""
    used = {name: list(sheet.cells[name].dropna().unique()) for name in {*labels, *missing}}
    return replace(
        sheet,
        value_labels={name: _distinct(given, used[name]) for name, given in labels.items()},
        user_missing={
            name: {code for code in used[name] if any(_within(code, *span) for span in spans)}
            for name, spans in missing.items()
        },
    )


def _distinct(given: Mapping[Any, str], used: Sequence[Any]) -> dict[Any, str]:
    """The value labels, with the code added to any that would merge two codes into one level."""
    # Stata shows a blank label as a point.
    labels = {code: label(text) for code, text in given.items() if label(text) not in ("", ".")}
    levels = {code: key(labels.get(code, code)) for code in used}
    holders = Counter(level for level in levels.values() if level not in NA_MARKS)
    for code, text in labels.items():
        itself = 1 if code in levels else 0
        if holders[key(text)] > itself:
            labels[code] = with_code(text, code)
    return labels


def _within(code: Any, low: Any, high: Any) -> bool:
    return isinstance(code, str) == isinstance(low, str) and bool(low <= code <= high)


def _load(read: Reader, path: Path) -> tuple[Sheet, Any]:
    """The sheet, and pyreadstat's account of the file."""
    about = read(metadataonly=True)[1]
    require_size(about.number_rows or 0, about.number_columns, str(path))
    parts, unreadable = _readable(read, about.column_names)
    if not parts:
        raise ValueError(next(iter(unreadable.values())))
    cells = pd.concat(parts, axis=1).reindex(columns=about.column_names, fill_value=UNREADABLE)
    cells.index += 1
    notes = tuple(f"{path}: column {name!r} cannot be read, and is not used" for name in unreadable)
    wording = about.column_names_to_labels
    return Sheet(str(path), cells, wording=wording, unreadable=unreadable, notes=notes), about


def _readable(read: Reader, names: list[str]) -> tuple[list[pd.DataFrame], dict[str, str]]:
    """The columns that can be read, and why each other cannot. One bad cell fails a whole read."""
    from pyreadstat import ReadstatError

    try:
        return [read(usecols=names)[0]], {}
    except (ReadstatError, OverflowError, ValueError) as error:
        # In a file that is cut short, every column would fail in turn.
        if isinstance(error, ReadstatError) and "encoding" not in str(error):
            raise
        if len(names) == 1:
            return [], {names[0]: str(error)}
    middle = len(names) // 2
    first, first_faults = _readable(read, names[:middle])
    second, second_faults = _readable(read, names[middle:])
    return first + second, first_faults | second_faults
