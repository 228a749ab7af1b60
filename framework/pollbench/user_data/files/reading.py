"""Every format, read into a `Sheet`. Each library is imported when its format is met."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from pollbench.core.errors import InputError
from pollbench.lazy import missing_extra
from pollbench.user_data.files.delimited import read_delimited
from pollbench.user_data.files.header import sheet_from_frame
from pollbench.user_data.files.labelled import read_spss, read_stata
from pollbench.user_data.files.limits import require_size, require_within
from pollbench.user_data.files.sheet import Sheet
from pollbench.user_data.files.text import read_text
from pollbench.user_data.settings.polls import FileSettings
from pollbench.user_data.spelling import label

Tabular = str | Path | pd.DataFrame
_WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".xlsb", ".ods")


def read(
    source: object, what: str, *, header: Sequence[str] = (), settings: FileSettings | None = None
) -> Sheet:
    """Read a file, a worksheet written as `book.xlsx#Sheet`, or a DataFrame.

    `what` names a DataFrame in messages. `header` lists column names to expect, which help to tell
    the header row from a title. The `settings` settle what the file leaves open.
    """
    settings = settings or FileSettings()
    if isinstance(source, pd.DataFrame):
        sheet = sheet_from_frame(what, source)
    elif isinstance(source, str | Path):
        sheet = _file(*split_worksheet(source), header, settings.encoding)
    else:
        raise InputError(f"{what} must be a path or a DataFrame, not {type(source).__name__}")
    if sheet.cells.empty:
        raise InputError(f"{sheet.name} has no rows")
    return replace(sheet, decimal=settings.decimal, date_order=settings.date_order)


def split_worksheet(source: str | Path) -> tuple[Path, str]:
    """The file, and the worksheet that is named after a #, if any."""
    book, _, worksheet = str(source).rpartition("#")
    if book.lower().endswith(_WORKBOOKS):
        return Path(book).expanduser(), worksheet
    return Path(source).expanduser(), ""


def _file(path: Path, worksheet: str, header: Sequence[str], encoding: str | None) -> Sheet:
    if not path.exists():
        raise InputError(f"There is no file {path}")
    require_within("bytes", path.stat().st_size, str(path))
    suffix = path.suffix.lower()
    try:
        if suffix in _WORKBOOKS:
            from pollbench.user_data.files.workbook import read_workbook

            return read_workbook(path, worksheet, header)
        if suffix in (".sav", ".zsav"):
            return read_spss(path, encoding)
        if suffix == ".dta":
            return read_stata(path, encoding)
        if suffix in (".parquet", ".pq"):
            return _parquet(path)
        if suffix in (".rds", ".rda", ".rdata"):
            from pollbench.user_data.files.r_files import read_r

            return read_r(path)
        text = read_text(path, encoding)
        sheet = read_delimited(str(path), text.content, header)
        return replace(sheet, encoding=text.encoding, notes=text.notes)
    except InputError:
        raise
    except Exception as error:
        # Each library has errors of its own for a damaged file.
        raise InputError(
            f"Cannot read {path}: {label(error) or type(error).__name__}. If it opens in its own "
            "program, copy the table alone into a new file, or save it as CSV"
        ) from error


def _parquet(path: Path) -> Sheet:
    if advice := missing_extra("parquet", "pyarrow"):
        raise InputError(f"Reading {path} {advice}")
    from pyarrow import parquet  # type: ignore[import-untyped,unused-ignore]

    about = parquet.read_metadata(path)  # type: ignore[no-untyped-call,unused-ignore]
    require_size(about.num_rows, about.num_columns, str(path))
    return sheet_from_frame(str(path), pd.read_parquet(path))
