"""Dates and ranges of dates, from one cell and from a sheet's columns."""

import re
from contextlib import suppress
from dataclasses import replace
from datetime import date
from functools import partial

import pandas as pd

from pollbench.core.errors import InputError
from pollbench.user_data.files.header import sheet_from_frame
from pollbench.user_data.files.sheet import Sheet, each
from pollbench.user_data.spelling import TO_ASCII, label

Period = tuple[date, date]
FOOTNOTE = re.compile(r" ?\[\w{1,3}\]")
_NAMES = "january february march april may june july august september october november december"
_MONTHS = {
    name[:letters]: number
    for number, name in enumerate(_NAMES.split(), 1)
    for letters in (3, 4, len(name))
}
_WEEKDAY = r"\b(?:mon|tues?|wed(?:nes)?|thu(?:rs?)?|fri|sat(?:ur)?|sun)(?:day)?\b\.?,?"
_TIME = (
    r"(?:(?<=\d)t|,? (?:at )?|(?<=\d{4}):)\d\d?(?:(?::\d\d){1,2}(?:\.\d+)?|(?= ?[ap]m))"
    r"(?: ?[ap]\.?m\.?)?(?: ?(?:z|utc|gmt|[a-z]{0,2}[sde]t)\b)?(?: ?[+-]\d\d:?\d\d\b(?!-))?"
)
_IGNORED = re.compile(rf"{FOOTNOTE.pattern}|{_WEEKDAY}|{_TIME}|\b(?:of|the|from)\b")
_RANGE_SEPARATOR = re.compile(r"-+|~|&|\b(?:to|and|until|through|thru)\b|/(?=\d{4}-)")
_D, _M = r"(?P<day>\d\d?)(?:st|nd|rd|th)?", r"(?P<month>[a-z]{3,9})\.?"
_Y, _SHORT_Y = r"(?P<year>\d{4})", r"(?P<year>\d\d)"
# A date, or one end of a range. Two digits are a year only where they cannot be a day.
_FORMS = [
    re.compile(form)
    for form in (
        rf"{_Y}(?P<mark>[/.-]?)(?P<month>\d\d)(?P=mark)(?P<day>\d\d)(?:t\d+z?)?",
        rf"{_Y}(?P<mark>[/. -]) ?(?P<month>\d\d?|[a-z]+)(?P=mark) ?{_D}\.?",
        r"(?P<a>\d\d?)(?P<mark>[/.]) ?(?P<b>\d\d?)(?:(?P=mark) ?(?P<year>\d{4}|\d\d))?\.?",
        rf"(?P<a>\d\d?)- ?(?P<b>\d\d?)- ?{_Y}",  # 20-11-03 may start with the year.
        rf"{_D}[/., -]*{_M}(?:[/, -]*{_Y})?",
        rf"{_D}(?P<mark>[/. -]?){_M}(?:(?P=mark)|,? ?'){_SHORT_Y}",
        rf"{_M}[/ -]*{_D}(?:[/., -]+{_Y})?",
        rf"{_M} {_D},? '{_SHORT_Y}",
        rf"{_D}\.?(?:[/, ]+{_Y})?",
    )
]
_LONGEST_TEXT = 100
# A longer range that seems to cross the new year has its ends the wrong way round.
_LONGEST_CROSSING = 183


def dates(sheet: Sheet, *columns: str) -> list[pd.Series]:
    """Each column's dates. That of a range is its last day."""
    return [spans["end"] for spans in periods(sheet, *columns)]


def periods(sheet: Sheet, *columns: str) -> list[pd.DataFrame]:
    """Each column's `start` and `end`. All columns are read in one order of day and month."""
    readings = {
        order: [
            each(partial(period, day_first=order == "day-first"), sheet.cells[name])
            for name in columns
        ]
        for order in ([sheet.date_order] if sheet.date_order else ["day-first", "month-first"])
    }
    read = {order: sum(days.count() for days in by_column) for order, by_column in readings.items()}
    best, *tied = (order for order in read if read[order] == max(read.values()))
    worst = min(read, key=lambda order: read[order])
    for i, (name, days) in enumerate(zip(columns, readings[best], strict=True)):
        odd = days.isna() & readings[worst][i].notna()
        if odd.any():
            raise sheet.error(name, odd, f"but other dates are {best}")
        sheet.require(
            name,
            days.notna(),
            "which is not a date with its year, such as 2020-11-03 or 1-3 Nov 2020",
        )
        if tied:
            sheet.require(
                name,
                days == readings[tied[0]][i],
                "which could be day-first or month-first",
                remedy="Say which with --date-order, or write dates as 2020-11-03",
            )
    return [pd.DataFrame(list(days), days.index, ["start", "end"]) for days in readings[best]]


def interview_days(sheet: Sheet, given: str | None) -> pd.DataFrame | None:
    """The `start` and `end` of each row that has a date in this column, or in any `date`."""
    if not (column := sheet.find(given or "date")):
        return None
    try:
        (days,) = periods(sheet.take(~sheet.blank(column)), column)
    except InputError:
        # A column that nobody named must not stop the work.
        if given:
            raise
        return None
    return days if len(days) else None


def fieldwork_days(sheet: Sheet, given: str | None) -> tuple[date, date] | None:
    """The first and last day: of a column of dates, or as written. By default, of any `date`."""
    if given and not sheet.find(given):
        rows = sheet_from_frame("--fieldwork", pd.DataFrame({"dates": [given]}))
        sheet, given = replace(rows, date_order=sheet.date_order), "dates"
    days = interview_days(sheet, given)
    return None if days is None else (min(days["start"]), max(days["end"]))


def day(value: object, day_first: bool) -> date | None:
    """A cell's date, or None if it does not give one day, its month and its year."""
    span = period(value, day_first)
    return span[0] if span and span[0] == span[1] else None


def period(value: object, day_first: bool) -> Period | None:
    """A cell's first and last day, or None unless it can be read in exactly one way."""
    text = label(value)
    if len(text) > _LONGEST_TEXT:
        return None
    text = " ".join(_IGNORED.sub(" ", text.translate(TO_ASCII).lower()).split())
    if single := _range(text, text, day_first):
        return single
    cuts = _RANGE_SEPARATOR.finditer(text)
    readings = {_range(text[: cut.start()], text[cut.end() :], day_first) for cut in cuts} - {None}
    return readings.pop() if len(readings) == 1 else None


def _range(first: str, last: str, day_first: bool) -> Period | None:
    """A range from its two ends. Either may omit the month, and the first may omit the year."""
    with suppress(KeyError, ValueError):
        a, b = _parts(first, day_first), _parts(last, day_first)
        end = date(b["year"], (a | b)["month"], b["day"])
        start = date(**(b | a))
        if start <= end:
            return start, end
        if "year" not in a and "month" in a:
            start = start.replace(year=end.year - 1)
            return (start, end) if (end - start).days <= _LONGEST_CROSSING else None
    return None


def _parts(text: str, day_first: bool) -> dict[str, int]:
    """Those of `day`, `month` and `year` that the text gives. `ValueError` if it is no date."""
    match = next(filter(None, (form.fullmatch(text.strip()) for form in _FORMS)), None)
    if match is None:
        raise ValueError(text)
    given = match.groupdict()
    if "a" in given:
        a, b = given["a"], given["b"]
        given["day"], given["month"] = (a, b) if day_first else (b, a)
    parts = {
        name: _MONTHS.get(word) or int(word)
        for name, word in given.items()
        if word and name in ("year", "month", "day")
    }
    if len(given.get("year") or "") == 2:
        # At most ten years ahead, so that 64 is 1964.
        parts["year"] += 2000 if 2000 + parts["year"] <= date.today().year + 10 else 1900
    return parts
