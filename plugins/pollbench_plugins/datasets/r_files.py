"""Tables saved by R."""

from __future__ import annotations

import warnings
from datetime import date, timedelta
from pathlib import Path

from pollbench import DataFile
from pollbench.lazy import pd
from pollbench_plugins.datasets.parsed import parsed_once


def r_table(file: DataFile) -> pd.DataFrame:
    """The one table of an `.rda` or `.rds` file."""
    return parsed_once(file, _parse)


def _parse(path: Path) -> pd.DataFrame:
    import rdata

    with warnings.catch_warnings():
        # Classes such as readr's say nothing about the values, and a `Date` stays a number.
        warnings.filterwarnings("ignore", "Missing constructor")
        if path.suffix.lower() == ".rds":
            return pd.DataFrame(rdata.read_rds(path))
        (table,) = rdata.read_rda(path).values()
    return pd.DataFrame(table)


def r_date(days: float) -> date:
    """R counts days from 1970."""
    return date(1970, 1, 1) + timedelta(days)
