"""Every format, read into a `Sheet`. Each library is imported when its format is met."""

import csv
import io
import warnings
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any, get_args

import numpy as np
import pandas as pd

from pollbench.errors import InputError, unknown
from pollbench.files.limits import require_size, require_within
from pollbench.files.sheet import DateOrder, Decimal, Sheet
from pollbench.files.spelling import heading, key, label

Tabular = str | Path | pd.DataFrame
_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_32", "cp1252"]
_WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".xlsb", ".ods")
# The dialect and the header are found in this many rows.
_TOP = 100
_TITLE_ROWS = 10


def read(
    source: Tabular,
    what: str,
    *,
    header: Sequence[str] = (),
    decimal: Decimal | None = None,
    date_order: DateOrder | None = None,
) -> Sheet:
    """A file, `book.xlsx#Sheet`, or a DataFrame, which messages call `what`.

    `header` lists names of columns that it may have, which tell its header from a title as wide.
    """
    for name, given, kind in (("decimal", decimal, Decimal), ("date_order", date_order, DateOrder)):
        if given is not None and given not in get_args(kind):
            raise unknown(name, str(given), get_args(kind))
    if isinstance(source, pd.DataFrame):
        sheet = _framed(what, source)
    elif isinstance(source, str | Path):
        sheet = _file(*located(source), header)
    else:
        raise InputError(f"{what} must be a path or a DataFrame, not {type(source).__name__}")
    if sheet.cells.empty:
        raise InputError(f"{sheet.name} has no rows")
    return replace(sheet, decimal=decimal, date_order=date_order)


def located(source: str | Path) -> tuple[Path, str]:
    """The file, and the worksheet that is named after a #, if any."""
    book, _, worksheet = str(source).rpartition("#")
    if book.lower().endswith(_WORKBOOKS):
        return Path(book).expanduser(), worksheet
    return Path(source).expanduser(), ""


def read_text(path: Path) -> str:
    """A text file in UTF-8, UTF-16 or Windows-1252."""
    from charset_normalizer import from_bytes

    try:
        require_within("bytes", path.stat().st_size, str(path))
        found = from_bytes(path.read_bytes(), cp_isolation=_ENCODINGS, threshold=1).best()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}") from None
    if found is None or "\0" in (text := str(found)):
        raise InputError(f"{path} is not text in UTF-8, UTF-16 or Windows-1252")
    return text.removeprefix("\ufeff")


def _file(path: Path, worksheet: str, header: Sequence[str]) -> Sheet:
    readers: dict[str, Callable[[Path], Sheet]] = {
        **dict.fromkeys(_WORKBOOKS, partial(_workbook, worksheet=worksheet, header=header)),
        **dict.fromkeys((".sav", ".zsav", ".dta"), _labelled),
        **dict.fromkeys((".parquet", ".pq"), _parquet),
        **dict.fromkeys((".rds", ".rda", ".rdata"), _r),
    }
    if not path.exists():
        raise InputError(f"There is no file {path}")
    require_within("bytes", path.stat().st_size, str(path))
    try:
        return readers.get(path.suffix.lower(), partial(_delimited, header=header))(path)
    except InputError:
        raise
    except Exception as error:
        # Each library has errors of its own for a damaged file.
        raise InputError(f"Cannot read {path}: {label(error) or type(error).__name__}") from error


def _delimited(path: Path, header: Sequence[str]) -> Sheet:
    from clevercsv import Detector

    text = io.StringIO(read_text(path), newline=None).read()
    require_within("rows", text.count("\n") - 1, str(path))
    if not text.strip():
        raise InputError(f"{path} is empty")
    top = "".join(islice(filter(str.strip, io.StringIO(text)), _TOP))
    dialect = Detector().detect(top, delimiters=list(",;\t|"))
    if dialect is None:
        raise InputError(f"{path} has no columns that commas, semicolons or tabs separate")
    delimiter = dialect.delimiter or ","  # One column has none.
    rows = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    # One more, so that a stray separator further down is reported like one at the top.
    width = max(map(len, islice(filter(None, rows), _TOP))) + 1
    require_size(text.count("\n") - 1, width - 1, str(path))
    grid = pd.read_csv(
        io.StringIO(text),
        sep=delimiter,
        names=range(width),
        dtype=str,
        na_filter=False,
        skip_blank_lines=False,
        skipinitialspace=', "' in top or '; "' in top,
    )
    cells = _below_header(str(path), grid, header)
    if text.count("\n") > len(grid):
        _require_closed_quotes(str(path), cells, delimiter)
    return Sheet(str(path), cells, delimiter=delimiter)


def _require_closed_quotes(name: str, cells: pd.DataFrame, delimiter: str) -> None:
    """Refuse a cell that holds whole rows, as all those between two stray quotes are one cell."""
    between = cells.shape[1] - 1
    for column, values in cells.items():
        for row, value in values[values.str.count("\n") > 1].items():
            first, *inner, _ = lines = value.split("\n")
            whole = [line.count(delimiter) >= between for line in inner if line]
            if whole and all(whole) and value.count(delimiter) >= between * (len(whole) + 1):
                raise InputError(
                    f"{name}: column {column!r} has a quote before {first[:40]!r} in row {row} "
                    f"that takes in the next {len(lines) - 1:,} rows. Close it or remove it"
                )


def _workbook(path: Path, worksheet: str, header: Sequence[str]) -> Sheet:
    from python_calamine import CalamineWorkbook, SheetVisibleEnum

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
                f"Name one, as in '{path}#{tables[0].name}'"
            )
        name = f"{path}#{worksheet}" if worksheet else str(path)
        require_size(tables[0].total_height, tables[0].total_width + 1, name)
        grid = pd.DataFrame(tables[0].to_python(skip_empty_area=False), dtype=object)
    return Sheet(name, _below_header(name, grid, header))


def _labelled(path: Path) -> Sheet:
    import pyreadstat

    load: Any = pyreadstat.read_dta if path.suffix.lower() == ".dta" else pyreadstat.read_sav
    about = load(path, metadataonly=True)[1]
    require_size(about.number_rows or 0, about.number_columns, str(path))
    # User-missing codes are kept, so that the rows can be written back as they were.
    cells, about = load(path, user_missing=True)
    cells.index += 1
    missing = {name: cells[name].isin(codes) for name, codes in about.missing_user_values.items()}
    for name, spans in about.missing_ranges.items():
        inside = [cells[name].between(span["lo"], span["hi"]) for span in spans]
        missing[name] = pd.concat(inside, axis=1).any(axis=1)
    return Sheet(str(path), cells, about.variable_value_labels, missing)


def _parquet(path: Path) -> Sheet:
    from pyarrow import parquet  # type: ignore[import-untyped,unused-ignore]

    about = parquet.read_metadata(path)  # type: ignore[no-untyped-call,unused-ignore]
    require_size(about.num_rows, about.num_columns, str(path))
    return _framed(str(path), pd.read_parquet(path))


def _r(path: Path) -> Sheet:
    import rdata

    def days(values: Any, attributes: Any) -> Any:
        return pd.to_datetime(np.ma.filled(np.ma.asarray(values, float), np.nan), unit="D")

    def seconds(values: Any, attributes: Any) -> Any:
        zone = str(attributes.get("tzone", [""])[0]) or "UTC"
        return pd.to_datetime(values, unit="s", utc=True).tz_convert(zone).tz_localize(None)

    def labelled(values: Any, attributes: Any) -> Any:
        codes = attributes.get("labels")
        names = {} if codes is None else {v: k for k, v in codes.to_series().items()}
        return pd.Series(values).map(lambda code: names.get(code, code)).to_numpy()

    def table(columns: Any, attributes: Any) -> pd.DataFrame:
        # A column may be an n × 1 matrix, as `scale` and `prop.table` leave one.
        flat = {n: np.ravel(v) if np.ndim(v) > 1 else v for n, v in columns.items()}
        return pd.DataFrame(flat)

    classes: Any = {**rdata.conversion.DEFAULT_CLASS_MAP, "data.frame": table}
    classes |= {"Date": days, "POSIXct": seconds, "haven_labelled": labelled}
    with warnings.catch_warnings():
        # Classes such as a tibble's say nothing about the values.
        warnings.simplefilter("ignore")
        load = rdata.read_rds if path.suffix.lower() == ".rds" else rdata.read_rda
        found = load(path, constructor_dict=classes)
    objects = found.values() if isinstance(found, dict) else [found]
    tables = [own for own in objects if isinstance(own, pd.DataFrame)]
    if len(tables) != 1:
        raise InputError(f"{path} must hold one data frame, and holds {len(tables)}")
    return _framed(str(path), tables[0])


def _framed(name: str, frame: pd.DataFrame) -> Sheet:
    require_size(*frame.shape, name)
    named = [level for level in frame.index.names if level is not None and level not in frame]
    cells = frame.reset_index(named) if named else frame
    cells = cells.set_axis(range(1, len(cells) + 1)).set_axis(list(map(str, cells.columns)), axis=1)
    return Sheet(name, cells[cells.notna().any(axis=1)])


def _below_header(name: str, grid: pd.DataFrame, header: Sequence[str]) -> pd.DataFrame:
    """The rows under the first that is as wide as most, or better one with a name of `header`."""
    grid.index += 1
    filled = grid.apply(lambda column: column.astype(str).str.strip().fillna("") != "")
    widths = filled.sum(axis=1)
    if not widths.any():
        raise InputError(f"{name} is empty")
    rows = filled.index[widths >= min(2, widths.max())][:_TOP]
    top = filled.loc[rows].to_numpy()
    ends = top.shape[1] - top[:, ::-1].argmax(axis=1)
    usual = max(Counter(ends).items(), key=lambda pair: pair[::-1])[0]
    is_header = (ends >= usual) & (2 * top.sum(axis=1) > np.median(top.sum(axis=1)))
    named = np.zeros(len(rows), bool)
    headings = grid.loc[rows[:_TITLE_ROWS]].map(heading)
    named[:_TITLE_ROWS] = headings.isin(list(map(heading, header))).any(axis=1)
    place = (2 * named + is_header).argmax()
    row, end = rows[place], ends[place]
    below = filled[(filled.index > row) & filled.any(axis=1)]
    if (beyond := below.iloc[:, end:].any(axis=1)).any():
        raise InputError(
            f"{name}: row {beyond.idxmax()} has more cells than the header in row {row} has names. "
            "Name every column, and put quotes around a value that holds the separator"
        )
    cells: pd.DataFrame = grid.loc[below.index].iloc[:, :end]
    return cells.set_axis([label(own) for own in grid.loc[row].iloc[:end]], axis=1)
