"""Every format, read into a `Sheet`. Each library is imported when its format is met."""

import tomllib
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from pollbench.core.errors import InputError, unknown
from pollbench.core.shell import quoted
from pollbench.lazy import missing_extra
from pollbench.user_data.files.delimited import read_delimited
from pollbench.user_data.files.header import below_header, sheet_from_frame
from pollbench.user_data.files.labelled import read_spss, read_stata
from pollbench.user_data.files.limits import require_size, require_within
from pollbench.user_data.files.sheet import Sheet
from pollbench.user_data.settings.polls import FileSettings
from pollbench.user_data.spelling import key, label

Tabular = str | Path | pd.DataFrame
_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-32", "cp1252"]
_WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".xlsb", ".ods")


def read(
    source: object, what: str, *, header: Sequence[str] = (), settings: FileSettings | None = None
) -> Sheet:
    """Read a file, a worksheet written as `book.xlsx#Sheet`, or a DataFrame.

    `what` names a DataFrame in messages. `header` lists column names to expect, which help to tell
    the header row from a title. The `settings` settle ambiguous numbers and dates.
    """
    if isinstance(source, pd.DataFrame):
        sheet = sheet_from_frame(what, source)
    elif isinstance(source, str | Path):
        sheet = _file(*split_worksheet(source), header)
    else:
        raise InputError(f"{what} must be a path or a DataFrame, not {type(source).__name__}")
    if sheet.cells.empty:
        raise InputError(f"{sheet.name} has no rows")
    if settings is None:
        return sheet
    return replace(sheet, decimal=settings.decimal, date_order=settings.date_order)


def split_worksheet(source: str | Path) -> tuple[Path, str]:
    """The file, and the worksheet that is named after a #, if any."""
    book, _, worksheet = str(source).rpartition("#")
    if book.lower().endswith(_WORKBOOKS):
        return Path(book).expanduser(), worksheet
    return Path(source).expanduser(), ""


def read_text(path: Path) -> str:
    """A text file in UTF-8, UTF-16 or Windows-1252."""
    try:
        require_within("bytes", path.stat().st_size, str(path))
        data = path.read_bytes()
        text = data.decode(_encoding(data))
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}") from None
    except UnicodeError:
        text = "\0"
    if "\0" in text:
        raise InputError(f"{path} is not text in UTF-8, UTF-16 or Windows-1252")
    return text


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(read_text(path))
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path} is not valid TOML: {error}") from None


def _encoding(data: bytes) -> str:
    if data.isascii() and b"\0" not in data:
        return "utf-8"
    from chardet import detect

    found = detect(data, max_bytes=len(data) + 1, include_encodings=_ENCODINGS)
    return found["encoding"] or "utf-8"


def _file(path: Path, worksheet: str, header: Sequence[str]) -> Sheet:
    if not path.exists():
        raise InputError(f"There is no file {path}")
    require_within("bytes", path.stat().st_size, str(path))
    suffix = path.suffix.lower()
    try:
        if suffix in _WORKBOOKS:
            return _workbook(path, worksheet, header)
        if suffix in (".sav", ".zsav"):
            return read_spss(path)
        if suffix == ".dta":
            return read_stata(path)
        if suffix in (".parquet", ".pq"):
            return _parquet(path)
        if suffix in (".rds", ".rda", ".rdata"):
            from pollbench.user_data.files.r_files import read_r

            return read_r(path)
        return read_delimited(str(path), read_text(path), header)
    except InputError:
        raise
    except Exception as error:
        # Each library has errors of its own for a damaged file.
        raise InputError(f"Cannot read {path}: {label(error) or type(error).__name__}") from error


def _workbook(path: Path, worksheet: str, header: Sequence[str]) -> Sheet:
    from python_calamine import CalamineWorkbook, CellError, SheetVisibleEnum

    with CalamineWorkbook.from_path(path) as book:
        if worksheet:
            names = [name for name in book.sheet_names if key(name) == key(worksheet)]
            if not names:
                raise InputError(f"{path}: {unknown('sheet', worksheet, book.sheet_names)}")
        else:
            names = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
        sheets = [book.get_sheet_by_name(name, load_merged_cells=False) for name in names]
        tables = [s for s in sheets if s.height > 1]
        # Beside a wider table, one column is a cover page or notes.
        tables = [s for s in tables if s.width > 1] or tables
        if not tables:
            raise InputError(f"{path} has no table")
        if len(tables) > 1:
            raise InputError(
                f"{path} has the {len(tables)} sheets {', '.join(repr(s.name) for s in tables)}. "
                f"Name one, as in {quoted(f'{path}#{tables[0].name}')}"
            )
        name = f"{path}#{worksheet}" if worksheet else str(path)
        require_size(tables[0].total_height, tables[0].total_width + 1, name)
        rows = tables[0].to_python(skip_empty_area=False, preserve_errors=True)
    # An error is kept as the text that the spreadsheet shows, such as #REF!
    shown = [[c.value if isinstance(c, CellError) else c for c in row] for row in rows]
    grid = pd.DataFrame(shown, dtype=object)
    return Sheet(name, below_header(name, grid, header))


def _parquet(path: Path) -> Sheet:
    if advice := missing_extra("parquet", "pyarrow"):
        raise InputError(f"Reading {path} {advice}")
    from pyarrow import parquet  # type: ignore[import-untyped,unused-ignore]

    about = parquet.read_metadata(path)  # type: ignore[no-untyped-call,unused-ignore]
    require_size(about.num_rows, about.num_columns, str(path))
    return sheet_from_frame(str(path), pd.read_parquet(path))
