"""What one cell says: a label, a number or a date."""

import math
import re
import unicodedata
from datetime import date, datetime
from numbers import Real

import numpy as np
import pandas as pd
from dateutil import parser  # type: ignore[import-untyped,unused-ignore]

# What programs write for a missing value. "None" is not here: it is often an answer.
MISSING = frozenset({"na", "n/a", "#n/a", "<na>", "nan", "null", "."})
_INVISIBLE = dict.fromkeys(map(ord, "\u200b\u200e\u200f\ufeff\u00ad"))
_PLAIN = str.maketrans("‐‑‒–—−‘’“”", "------''\"\"")
_WHOLE = re.compile(r"([+-]?)0*(\d+)(?:[.,](?!000$)0+|\.000)?")
_NUMBERS = {
    mark: re.compile(
        rf"[+-]?(?:[1-9]\d{{0,2}}(?:[{group} ']\d{{3}})+|\d*)(?:[{mark}]\d*)?(?:e[+-]?\d+)?"
    )
    for mark, group in (".,", ",.")
}
_DAY_AND_MONTH = re.compile(r"(\d\d?)([/.-]) ?(\d\d?)\2 ?(\d{4}|\d\d)(?:,? \d\d?:.*)?")
_SPELT_OUT = re.compile(r"\d{4}[/.-]\d|\d{8}$|.*[a-z]{3}")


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
    """What two spellings of one label share. `1`, `1.0` and `"1"` have the same key."""
    text = unicodedata.normalize("NFKC", label(value)).translate(_PLAIN).casefold()
    if whole := _WHOLE.fullmatch(text):
        return whole[1].strip("+") + whole[2]
    return re.sub(r"(?<=\d) ?- ?(?=\d)", "-", text)


def heading(name: object) -> str:
    """The key of a column's name, in which `End date` is `end_date`."""
    return re.sub(r"[ _.]", "", key(name))


def number(value: object, mark: str) -> float:
    """A cell's number under this decimal mark, or NaN if it has none. `45%` is 0.45."""
    if isinstance(value, Real | np.bool_):
        return float(value) if math.isfinite(value) else math.nan
    text = label(value).translate(_PLAIN).lower()
    digits = text.removesuffix("%").rstrip()
    if not (_NUMBERS[mark].fullmatch(digits) and re.match(r"[^e]*\d", digits)):
        return math.nan
    found = float(re.sub(rf"[^\de+\-{mark}]", "", digits).replace(",", "."))
    found = found if math.isfinite(found) else math.nan
    return found / 100 if text.endswith("%") else found


def day(value: object, day_first: bool) -> date | None:
    """A cell's date, or None if it does not give a day, a month and a year in this order."""
    text = label(value).translate(_PLAIN).lower()
    try:
        if parts := _DAY_AND_MONTH.fullmatch(text):
            first, separator, second, year = parts.groups()
            if separator == "-" and len(year) == 2:
                return None  # 20-11-03 may start with the year.
            ordered = f"{first} {second} {year}" if day_first else f"{second} {first} {year}"
            form = "%d %m %Y" if len(year) == 4 else "%d %m %y"
            return _in_century(datetime.strptime(ordered, form).date(), text)
        if not _SPELT_OUT.match(text):
            return None
        # The parser fills in what is absent from a default, so two defaults must agree.
        defaults = (datetime(2000, 1, 1), datetime(2004, 3, 3))
        found: set[date] = {parser.parse(text, default=d, ignoretz=True).date() for d in defaults}
    except (ValueError, OverflowError):
        return None
    # 3-5 Nov is a span of days, which the parser would take for a day and a year.
    spanned = re.search(r"(?<![\d:])\d\d? ?- ?\d\d?\b", text) and not text[:4].isdigit()
    return _in_century(found.pop(), text) if len(found) == 1 and not spanned else None


def _in_century(found: date, text: str) -> date:
    """A year of two digits is at most ten years ahead, so that 64 is 1964."""
    if str(found.year) in text or found.year <= date.today().year + 10:
        return found
    return found.replace(year=found.year - 100)
