"""One table of an Excel or OpenDocument workbook."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import pandas as pd
from python_calamine import CalamineSheet, CalamineWorkbook, CellError, SheetVisibleEnum

from pollbench.core.errors import InputError, unknown
from pollbench.core.shell import quoted
from pollbench.user_data.files.header import below_header
from pollbench.user_data.files.limits import require_size
from pollbench.user_data.files.sheet import Sheet
from pollbench.user_data.spelling import heading, key

# Given to each of their rows, these would count twice.
_AMOUNTS = ("count", "share", "percent", "proportion", "votes", "weight")


def read_workbook(path: Path, worksheet: str, header: Sequence[str]) -> Sheet:
    """The `worksheet` of this name or, if none is named, the only visible one with a table."""
    name = f"{path}#{worksheet}" if worksheet else str(path)
    # calamine knows nothing of merged cells in OpenDocument.
    has_merges = path.suffix.lower() != ".ods"
    with CalamineWorkbook.from_path(path) as book:
        names = _named(book, worksheet, path)
        sheets = [book.get_sheet_by_name(n, load_merged_cells=has_merges) for n in names]
    table = _only_table(sheets, path)
    require_size(table.total_height, table.width, name)
    every: Iterable[list[object]] = table.iter_rows(preserve_errors=True)  # type: ignore[assignment]
    # Empty rows are passed over, as one stray cell can add a million of them.
    rows = {
        number: [cell.value if isinstance(cell, CellError) else cell for cell in row]
        for number, row in enumerate(every)
        if row.count("") < len(row)
    }
    grid = pd.DataFrame(list(rows.values()), list(rows), dtype=object)
    sheet = below_header(name, grid, header)
    if has_merges:
        _fill_merged(sheet.cells, table)
    return sheet


def _named(book: CalamineWorkbook, worksheet: str, path: Path) -> list[str]:
    if not worksheet:
        return [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
    if names := [name for name in book.sheet_names if key(name) == key(worksheet)]:
        return names
    raise InputError(f"{path}: {unknown('sheet', worksheet, book.sheet_names)}")


def _only_table(sheets: Sequence[CalamineSheet], path: Path) -> CalamineSheet:
    tables = [sheet for sheet in sheets if sheet.height > 1]
    # Beside a wider table, one column is a cover page or notes.
    tables = [sheet for sheet in tables if sheet.width > 1] or tables
    if not tables:
        raise InputError(f"{path} has no table")
    if len(tables) > 1:
        raise InputError(
            f"{path} has the {len(tables)} sheets {', '.join(repr(s.name) for s in tables)}. "
            f"Name one, as in {quoted(f'{path}#{tables[0].name}')}"
        )
    return tables[0]


def _fill_merged(cells: pd.DataFrame, table: CalamineSheet) -> None:
    """Give a cell that is merged down several rows to each."""
    _, left = table.start or (0, 0)
    for (top, column), (bottom, _) in table.merged_cell_ranges:
        first, end = cells.index.searchsorted([top + 1, bottom + 2]).tolist()
        if top + 1 in cells.index and 0 <= column - left < cells.shape[1]:
            value: Any = cells.iat[first, column - left]
            if heading(cells.columns[column - left]) not in _AMOUNTS:
                cells.iloc[first:end, column - left] = value
