"""How a folder that an earlier pollbench wrote is brought up to date, in memory, as it is read.

- To add a column or a table, put it in `schemas.TABLES`, and add `new_column(...)` or
  `new_table(...)` to `MIGRATIONS` with the current format. The format stays as it is.
- For any other change, add a `Migration` with the current format, and raise `FORMAT_VERSION`.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

# The number of rows that `run.json` is given for a table that is newer than the folder.
NOT_STORED = -1


class Migration(NamedTuple):
    """A change to one `file` of every folder whose format is `last_format` or earlier.

    `change` takes the file's contents and returns the new ones: a dictionary for `run.json`, and
    for a table a DataFrame of the cells' text.
    """

    last_format: int
    file: str
    change: Callable[[Any], Any]


def new_column(last_format: int, file: str, column: str, default: str = "") -> Migration:
    """Where the table lacks the column, each of its cells reads as the text `default`."""
    return Migration(last_format, file, lambda t: t.assign(**{column: t.get(column, default)}))


def new_table(last_format: int, file: str) -> Migration:
    """Where the run did not write the table, it reads as empty."""
    return Migration(
        last_format, "run.json", lambda run: run | {"rows": {file: NOT_STORED} | run["rows"]}
    )


# They are applied in this order, so add each at the end.
MIGRATIONS: list[Migration] = [
    new_column(1, "estimates.csv", "published"),
    new_table(1, "leagues.csv"),
    new_table(1, "standings.csv"),
    *(new_column(1, "estimates.csv", name) for name in ("crps", "truth_quantile", "brier")),
    new_column(1, "standings.csv", "extra_variance"),
    new_column(1, "estimates.csv", "truth_se", "0"),
]


def migrated(contents: Any, file: str, version: int) -> Any:
    """The contents of a file that was written in format `version`, in the current format."""
    for migration in MIGRATIONS:
        if migration.file == file and version <= migration.last_format:
            contents = migration.change(contents)
    return contents
