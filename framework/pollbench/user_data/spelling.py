"""One cell as a label, as a key that ignores spelling, or as a number."""

import math
import re
import unicodedata
from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime
from fnmatch import fnmatchcase
from functools import lru_cache
from numbers import Real

import numpy as np
import pandas as pd

# What programs write for a missing value. "None" is not here: it is often an answer.
NA_MARKS = frozenset({"na", "n/a", "#n/a", "<na>", "nan", "null", "."})
BLANKS = NA_MARKS | {""}
# A formula that failed, such as #REF! or #DIV/0!, in any of a spreadsheet's languages.
FORMULA_ERROR = re.compile(r"#[¡¿]?[^\W\da-z][^\sa-z]*[!?]|#GETTING_DATA|#{3,}|Err:\d{3}")
# What joins the variables of a margin, as in sex*age, and likewise its levels.
CROSS = re.compile(r"[*×:]")
_INVISIBLE = dict.fromkeys(map(ord, "\u200b\u200e\u200f\ufeff\u00ad"))
TO_ASCII = str.maketrans("‐‑‒–—−‘’“”", "------''\"\"")
_WHOLE = re.compile(r"([+-]?)0*(\d+)(?:[.,](?!000$)0+|\.000)?")
_NUMBERS = {
    mark: re.compile(
        rf"[+-]?(?:[1-9]\d{{0,2}}(?:[{group} ']\d{{3}})+|\d*)(?:[{mark}]\d*)?(?:e[+-]?\d+)?"
    )
    for mark, group in (".,", ",.")
}
_RESTATED = re.compile(
    r"(?:(\d+)\. )?(?:aged? )?(\S+?)(?: years?(?: old)?)?"
    r"(?: ?\+| (?:or|and) (?:older|over|more|above))?"
)


def label(value: object) -> str:
    """A cell as text without stray spaces. It is empty if the cell is."""
    if not isinstance(value, str):
        if value is None or value is pd.NaT or value is pd.NA:
            return ""
        if isinstance(value, float | np.floating):
            return "" if math.isnan(value) else str(value).removesuffix(".0")
        if isinstance(value, datetime):
            return str(value).removesuffix(" 00:00:00")
    return " ".join(unicodedata.normalize("NFC", str(value)).translate(_INVISIBLE).split())


def key(value: object) -> str:
    """A label normalised for comparison, so that case and spacing do not count.

    `1`, `1.0` and `"1"` have the same key.
    """
    return _key(value if isinstance(value, str) else label(value))


@lru_cache(maxsize=10_000)
def _key(text: str) -> str:
    text = unicodedata.normalize("NFKC", label(text)).translate(TO_ASCII).casefold()
    if whole := _WHOLE.fullmatch(text):
        return whole[1].strip("+") + whole[2]
    return re.sub(r"(?<=\d) ?- ?(?=\d)", "-", text)


def garbled_twins(values: Iterable[object], encoding: str) -> tuple[str, str] | None:
    """Two values that are in different encodings, as `GrÃ¼ne` and `Grüne` are.

    The garbled one comes first. `encoding` is the one that the file was read in.
    """
    texts = [text for text in values if isinstance(text, str) and not text.isascii()]
    code_pages = ["cp1252", "latin-1", "cp1251"] if encoding.startswith("utf") else [encoding]
    mended = {text: _ungarbled(text, code_pages) for text in texts}
    sound = [text for text in texts if mended[text] == text and "\ufffd" not in text]
    outlines = {_outline(text): text for text in sound}
    by_key = {key(text): text for text in sound}
    for text in texts:
        if mended[text] == text and "\ufffd" not in text:
            continue
        # Where a letter takes two bytes, a short word is often valid UTF-8 by chance.
        bytewise = len(text.encode(code_pages[0], "replace")) == len(text)
        twin = by_key.get(key(mended[text])) or (bytewise and outlines.get(_outline(mended[text])))
        # Several letters are not UTF-8 by chance, so the file's other rows are in a code page.
        is_sure = bytewise and len(text) - len(mended[text]) > 2 and not encoding.startswith("utf")
        if twin or (is_sure and sound):
            return text, twin or sound[0]
    return None


def _outline(text: str) -> bytes:
    """What a code page keeps of a text: its ASCII, and a place for each other letter."""
    return text.strip().encode("ascii", "replace").lower()


def _ungarbled(text: str, code_pages: Iterable[str]) -> str:
    """What the text was, if it is UTF-8 that was read in one of these code pages."""
    for code_page in code_pages:
        with suppress(UnicodeError):
            return text.encode(code_page).decode()
    return text


def with_code(text: object, code: object) -> str:
    """A value label with its code, such as `Other (7)`, for a label that two codes share."""
    return f"{label(text)} ({label(code)})"


def restates(text: str, code: object) -> bool:
    """Whether a value label says only its code's number, as `18 years` and `90 or older` do."""
    parts = _RESTATED.fullmatch(key(text))
    return parts is not None and {key(part) for part in parts.groups() if part} == {key(code)}


def heading(name: object) -> str:
    """The key of a column's name, in which `End date` is `end_date`."""
    return key(name).replace(" ", "").replace("_", "").replace(".", "")


def is_pattern(name: str) -> bool:
    return any(mark in name for mark in "*?[")


def matches(pattern: str, name: str) -> bool:
    """Whether a name fits a glob such as `q*`, whatever its case.

    Qualtrics keeps what people typed beside an answer in a column such as `q5_4_TEXT`.
    """
    name, pattern = label(name).casefold(), label(pattern).casefold()
    return fnmatchcase(name, pattern) and (pattern.endswith("text") or not name.endswith("_text"))


def number(value: object, mark: str) -> float:
    """A cell's number under this decimal mark, or NaN if it has none. `45%` is 0.45."""
    if isinstance(value, Real | np.bool_):
        return float(value) if math.isfinite(value) else math.nan
    text = label(value).translate(TO_ASCII).lower()
    digits = text.removesuffix("%").rstrip()
    if not (_NUMBERS[mark].fullmatch(digits) and re.match(r"[^e]*\d", digits)):
        return math.nan
    amount = float(re.sub(rf"[^\de+\-{mark}]", "", digits).replace(",", "."))
    amount = amount if math.isfinite(amount) else math.nan
    return amount / 100 if text.endswith("%") else amount


def largest_number(value: object) -> float:
    """A cell's number under the decimal mark that makes it largest, or NaN if it has none."""
    return float(np.fmax(number(value, "."), number(value, ",")))


def is_number(value: object) -> bool:
    """Whether a cell is a number under either decimal mark."""
    return not all(math.isnan(number(value, mark)) for mark in ".,")
