"""Grids as the sheets of an Excel workbook. Figures are numbers, and all else stays text."""

import io
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import groupby, pairwise
from textwrap import wrap
from typing import Any

from xlsxwriter import Workbook

from pollbench.display.grid import MISSING, Cell, Column, Grid
from pollbench.display.wording import printable

_INK, _PALE, _GREY, _RULE = "#1F3864", "#E8EDF5", "#666666", "#B4BFD1"
_STYLES: dict[str, dict[str, Any]] = {
    "title": {"bold": True, "font_size": 13, "font_color": _INK},
    "banner": {"bold": True, "font_color": "white", "bg_color": _INK},
    "heading": {"bold": True, "bg_color": _PALE, "valign": "bottom"},
    "base": {"font_color": _GREY, "bg_color": _PALE},
    "small": {"font_size": 9, "font_color": _INK, "bold": True, "valign": "top"},
    "note": {"font_size": 9, "font_color": _GREY},
    "low": {"italic": True, "font_color": _GREY},
    "missing": {"font_color": _GREY},
    "best": {"bold": True},
    "link": {"font_color": "#0563C1", "underline": 1},
    "figure": {"align": "center"},
    "edge": {"left": 1, "left_color": _RULE},
    "": {},
}
# Widths are in characters, and heights in points.
_FIGURE_WIDTH, _NAME_WIDTH, _TEXT_WIDTH, _LINE_HEIGHT = 11, 36, 80, 15
# Titles and notes wrap within about a screen, or a printed page.
_COLUMNS_IN_VIEW = 9
# At this percent of their size, so many characters fit across a sheet of A4 or Letter.
_PRINT_SCALE, _PAGE_WIDTH = 70, 175
_LONGEST_NAME, _LONGEST_TEXT, _TALLEST_ROW = 31, 32_767, 409


@dataclass(frozen=True)
class Worksheet:
    """A sheet's `name`, which `sheet_name` makes, and its tables from the top down."""

    name: str
    grids: Sequence[Grid]


def sheet_name(text: str) -> str:
    """As much of the text as Excel allows."""
    allowed = re.sub(r"[][:*?/\\']", " ", printable(text))
    # Excel counts in UTF-16.
    return allowed.encode("utf-16-le")[: 2 * _LONGEST_NAME].decode("utf-16-le", "ignore").strip()


def render(sheets: Sequence[Worksheet], title: str) -> bytes:
    """The whole file."""
    content = io.BytesIO()
    with Workbook(content, {"in_memory": True}) as book:
        book.set_properties({"title": printable(title)})
        formats = _Formats(book)
        for sheet in sheets:
            writer = _Writer(book.add_worksheet(sheet.name), formats)
            for grid in sheet.grids:
                writer.add(grid)
    return content.getvalue()


class _Formats:
    """Makes each of a workbook's formats once."""

    def __init__(self, book: Any) -> None:
        self._book, self.of = book, cache(self._made)

    def _made(self, *styles: str, number: str = "") -> Any:
        properties = {"valign": "top", "text_wrap": True, "num_format": number or "General"}
        for style in styles:
            properties |= _STYLES[style]
        return self._book.add_format(properties)


class _Writer:
    """Writes tables one under another. The first sets the widths, and what stays in view."""

    def __init__(self, sheet: Any, formats: _Formats) -> None:
        self._sheet, self._format, self._row = sheet, formats.of, 0
        self._widths: list[int] = []
        self._heights: dict[int, int] = {}
        sheet.hide_gridlines(2)
        sheet.set_landscape()
        sheet.set_print_scale(_PRINT_SCALE)
        sheet.set_margins(0.4, 0.4)
        sheet.set_footer("&L&A&R&P")

    def add(self, grid: Grid) -> None:
        columns = [column for column in grid.columns if not column.minor]
        is_first = not self._widths
        if is_first:
            self._lay_out(columns, grid.keys)
        self._across(grid.title, "title")
        edges = self._banners(columns)
        looks = [
            ("figure" if column.numeric else "", "edge" if place in edges else "")
            for place, column in enumerate(columns)
        ]
        self._line([Cell(column.heading, style="heading") for column in columns], looks)
        if is_first and grid.keys:
            self._sheet.freeze_panes(self._row, grid.keys)
            self._sheet.repeat_rows(1, self._row - 1)
            self._sheet.repeat_columns(0, grid.keys - 1)
            self._sheet.set_v_pagebreaks(self._page_breaks(edges, grid.keys))
        beneath = _small_print(grid.columns)
        for row in range(len(grid)):
            self._line([column.cells[row] for column in columns], looks)
            small = [minor.cells[row] if minor else MISSING for minor in beneath]
            if any(cell is not MISSING for cell in small):
                texts = ("" if cell is MISSING else cell.text for cell in small)
                self._line([Cell(text, style="small") for text in texts], looks)
        self._row += 1
        for note in grid.notes:
            self._across(note, "note")
        self._row += 1

    def _lay_out(self, columns: Sequence[Column], keys: int) -> None:
        for place, column in enumerate(columns):
            longest_word = max(map(len, column.heading.split()), default=0)
            width = max(_FIGURE_WIDTH, min(longest_word + 2, 2 * _FIGURE_WIDTH))
            longest = max((len(cell.text) for cell in column.cells), default=0)
            width = max(width, longest + 2)
            if not column.numeric:
                longest = max(longest, len(column.heading))
                width = min(longest + 2, _NAME_WIDTH if place < max(keys, 1) else _TEXT_WIDTH)
            self._widths.append(width)
            self._sheet.set_column(place, place, width)

    def _page_breaks(self, edges: set[int], keys: int) -> list[int]:
        """The columns that start a printed page. No banner is cut that would fit on one."""
        room, breaks, start = _PAGE_WIDTH - sum(self._widths[:keys]), [], keys
        for edge, end in pairwise([*sorted(edges), len(self._widths)]):
            if edge > start + 1 and sum(self._widths[start:end]) > room:
                breaks.append(edge)
                start = edge
        return breaks

    def _banners(self, columns: Sequence[Column]) -> set[int]:
        """Write any row of banners, and give the place at which each starts."""
        if not any(column.banner for column in columns):
            return set()
        starts, place = set(), 0
        for banner, under in groupby(columns, lambda column: column.banner):
            span = len(list(under))
            self._text(place, span, banner, self._format("banner", "figure", "edge"))
            starts.add(place)
            place += span
        self._row += 1
        return starts - {0}

    def _line(self, cells: Sequence[Cell], looks: Sequence[tuple[str, str]]) -> None:
        for place, (cell, look) in enumerate(zip(cells, looks, strict=True)):
            style = self._format(cell.style, *look, number=cell.number_format)
            if cell.number_format and cell.value is not None:
                self._sheet.write_number(self._row, place, cell.value, style)
                continue
            if cell.link:
                self._sheet.write_url(self._row, place, f"internal:'{cell.link}'!A1")
            self._text(place, 1, cell.text, style)
        self._row += 1

    def _across(self, text: str, style: str) -> None:
        if text:
            span = min(len(self._widths), _COLUMNS_IN_VIEW)
            self._text(0, span, text, self._format(style), 1.3 if style == "title" else 0.9)
            self._row += 1

    def _text(self, place: int, span: int, text: str, style: Any, size: float = 1) -> None:
        """Text across so many columns. Excel fits no row to merged cells, so that is done here."""
        row, text = self._row, printable(text)[: _LONGEST_TEXT - 1]
        if span > 1:
            self._sheet.merge_range(row, place, row, place + span - 1, "", style)
        if not text:
            self._sheet.write_blank(row, place, None, style)
            return
        if text.startswith("<r>") and text.endswith("</r>"):
            # XlsxWriter would take this for its own markup, and write it unescaped.
            text += " "
        self._sheet.write_string(row, place, text, style)
        room = max(int(sum(self._widths[place : place + span]) / size), _FIGURE_WIDTH)
        lines = len(wrap(text, room)) if len(text) > room else 1
        height = min(round(lines * size * _LINE_HEIGHT), _TALLEST_ROW)
        if height > self._heights.get(row, _LINE_HEIGHT):
            self._heights[row] = height
            self._sheet.set_row(row, height)


def _small_print(columns: Sequence[Column]) -> list[Column | None]:
    """For each column that is not minor, any minor one after it."""
    following = [*columns[1:], None]
    pairs = zip(columns, following, strict=True)
    return [after if after and after.minor else None for one, after in pairs if not one.minor]
