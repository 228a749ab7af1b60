"""A few columns of a large R table. Any edit here makes `parsed_once` parse its files again."""

from __future__ import annotations

import gc
import warnings
from collections.abc import Sequence
from pathlib import Path

from pollbench.lazy import pd


def r_columns(path: Path, names: Sequence[str]) -> pd.DataFrame:
    """These columns of the one table in an `.rda` or `.rds` file, with codes and not labels."""
    # The parser makes millions of objects, which the collector would search again and again.
    gc.disable()
    try:
        return _converted(path, names)
    finally:
        gc.enable()


def _converted(path: Path, names: Sequence[str]) -> pd.DataFrame:
    from rdata.conversion import convert
    from rdata.parser import parse_file

    extension = path.suffix.lower()
    table = parse_file(path, extension=extension).object
    if extension != ".rds":
        table, _ = table.value
    assert table.attributes is not None
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Missing constructor")
        columns = dict(zip(convert(table.attributes)["names"], table.value, strict=True))
        return pd.DataFrame({name: convert(columns[name]) for name in names})
