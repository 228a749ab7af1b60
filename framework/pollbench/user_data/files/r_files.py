"""A data frame saved by R, with the value labels and user-missing codes that haven gives it.

Only the columns are taken from the tree that rdata parses, since its conversion fails on much
that may lie beside them, such as functions and a tibble's groups.
"""

from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from rdata.conversion import convert_char
from rdata.parser import RObject, parse_file

from pollbench.core.errors import InputError
from pollbench.user_data.files.header import sheet_from_frame
from pollbench.user_data.files.labelled import TAGGED_MISSING, CodeRange, with_labels
from pollbench.user_data.files.sheet import Sheet

# Dates and weekdays repeat every 400 years.
_CALENDAR_CYCLE = timedelta(days=146_097)


@dataclass(frozen=True)
class _Node:
    """One of R's objects. An attribute that is not there is a node with no values."""

    parsed: RObject | None
    encoding: str

    @property
    def kind(self) -> str:
        return self.parsed.info.type.name if self.parsed else "NILVALUE"

    def parts(self) -> list[Self]:
        """The columns of a data frame, the items of a list, or the objects of a workspace."""
        if self.parsed and self.kind == "VEC":
            return [replace(self, parsed=part) for part in self.parsed.value]
        return list(self._pairs(self.parsed).values())

    def attribute(self, name: str) -> Self:
        attributes = self._pairs(self.parsed and self.parsed.attributes)
        return attributes.get(name, replace(self, parsed=None))

    def is_a(self, name: str) -> bool:
        return name in list(self.attribute("class").values())

    def values(self) -> pd.Series:
        """A vector's values. A tagged NA is text such as `.a`, as in Stata."""
        if self.parsed and self.kind == "STR":
            texts = [convert_char(v, default_encoding=self.encoding) for v in self.parsed.value]
            return pd.Series(texts, dtype=object)
        if not self.parsed or self.kind not in ("LGL", "INT", "REAL"):
            return pd.Series([], dtype=object)
        values = pd.Series(self.parsed.value)
        if self.kind != "REAL":
            return values
        bits = np.asarray(self.parsed.value, float).view(np.int64)
        if self.is_a("integer64"):
            return pd.Series(bits, dtype="Int64").mask(bits == np.iinfo(np.int64).min)
        # haven keeps the tag in the fifth byte of the NaN.
        tags = pd.Series(bits >> 32 & 0xFF)[values.isna()]
        tags = tags[tags > 0].map(lambda letter: f".{chr(letter).lower()}")
        return values.astype(object).mask(values.isna(), tags) if len(tags) else values

    def text(self) -> str | None:
        """The first of some strings, in which a stray byte is no error."""
        strings = self.parsed.value if self.parsed and self.kind == "STR" else []
        return next((s.value.decode(self.encoding, "replace") for s in strings if s.value), None)

    def _pairs(self, pair: RObject | None) -> dict[str, Self]:
        by_name = {}
        while pair and pair.tag and pair.info.type.name == "LIST":
            symbol = pair.tag.referenced_object or pair.tag
            name = symbol.value.value.decode(errors="replace")
            by_name[name] = replace(self, parsed=pair.value[0])
            pair = pair.value[1]
        return by_name


def read_r(path: Path) -> Sheet:
    parsed = parse_file(path)
    top = _Node(parsed.object, parsed.extra.encoding or "utf_8")
    tables = [top] if top.is_a("data.frame") else [n for n in top.parts() if n.is_a("data.frame")]
    if len(tables) != 1:
        raise InputError(f"{path} must hold one data frame, and holds {len(tables)}")
    columns: list[pd.Series] = []
    labels: dict[str, dict[Any, str]] = {}
    missing: dict[str, list[CodeRange]] = {}
    wording: dict[str, str | None] = {}
    for name, column in zip(tables[0].attribute("names").values(), tables[0].parts(), strict=True):
        # A list or a matrix has no one value for each row, but `scale` leaves an n × 1 matrix.
        if column.kind == "VEC" or (column.attribute("dim").values()[1:] != 1).any():
            continue
        cells = _cells(column).rename(name)
        columns.append(cells)
        wording[name] = column.attribute("label").text()
        codes = column.attribute("labels")
        names = codes.attribute("names").values()
        if len(names):
            labels[name] = dict(zip(codes.values(), names, strict=True))
        spans = [(code, code) for code in column.attribute("na_values").values()]
        span = column.attribute("na_range").values()
        if len(span):
            spans.append((span[0], span[1]))
        if column.kind == "REAL" and cells.dtype == object:
            spans.append(TAGGED_MISSING)
        if spans:
            missing[name] = spans
    frame = pd.concat(columns, axis=1) if columns else pd.DataFrame()
    return with_labels(
        replace(sheet_from_frame(str(path), frame), wording=wording), labels, missing
    )


def _cells(column: _Node) -> pd.Series:
    values = column.values()
    if column.is_a("factor"):
        return (values - 1).map(column.attribute("levels").values())
    if column.is_a("Date"):
        return pd.Series(pd.to_datetime(pd.to_numeric(values, errors="coerce"), unit="D"))
    if column.is_a("POSIXct"):
        seconds = pd.Series(pd.to_numeric(values, errors="coerce"))
        if not (zone := column.attribute("tzone").values().get(0)):
            # R shows a time that names no zone in the computer's own.
            return pd.to_datetime(seconds.map(_local_time, na_action="ignore"))
        times = pd.to_datetime(seconds, unit="s", utc=True)
        return pd.Series(times.dt.tz_convert(zone).dt.tz_localize(None))
    return values


def _local_time(seconds: float) -> datetime:
    try:
        return datetime.fromtimestamp(seconds)
    except OSError:
        # Windows knows no local time before 1970, so its rules of today have to serve.
        return datetime.fromtimestamp(seconds + _CALENDAR_CYCLE.total_seconds()) - _CALENDAR_CYCLE
