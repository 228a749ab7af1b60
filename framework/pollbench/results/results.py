"""The results of a run, in memory and as a folder."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property, wraps
from pathlib import Path
from typing import Any, Self, TypeVar
from weakref import WeakKeyDictionary

import pandas as pd

from pollbench.core.errors import InputError
from pollbench.results.parameters import with_parameters
from pollbench.results.ranking import COLUMNS, rank
from pollbench.results.record import read_record, write_record
from pollbench.results.schemas import TABLES
from pollbench.results.storage import read_table, write_table
from pollbench.results.summary import ENTRY

T = TypeVar("T")
# A parameter's column has one name in every table, so it avoids the names of them all.
_TAKEN = frozenset([*TABLES["estimates"], *COLUMNS, "league", "elections", "gaps", "version"])


@dataclass(frozen=True, eq=False)
class Results:
    """The results of a run. docs/results.md explains the tables and their columns.

    - `estimates`: a row for each entry, case, area and option.
    - `twins`: a row for each entry and replicate of its twin urn.
    - `seats`, `swing`: a row for each entry, case and option that has seats, or a swing slope.
    - `areas`: each area's label and traits. `polls`: the polls that the report draws as series.
    - `leagues`: the leagues that each case enters, and the source that it declares for them.
    - `standings`: in a run of a league, the shipped scores of the estimators that it did not run.
    - `info`: what `run.json` holds, such as the seed, parameters and versions.
    """

    estimates: pd.DataFrame
    twins: pd.DataFrame
    seats: pd.DataFrame
    swing: pd.DataFrame
    areas: pd.DataFrame
    polls: pd.DataFrame
    leagues: pd.DataFrame
    standings: pd.DataFrame
    info: Mapping[str, Any]

    def __post_init__(self) -> None:
        object.__setattr__(self, "estimates", self.with_parameters(self.estimates))

    def with_parameters(self, table: pd.DataFrame) -> pd.DataFrame:
        """A `table` of these results' entries, with a column for each parameter that was swept."""
        return with_parameters(table, self.info, _TAKEN)

    @cached_property
    def leaderboard(self) -> pd.DataFrame:
        """The leaderboard, ranked by error on real elections and by interval score in urns."""
        return self.ranked(self.estimates, self.twins, None)

    def ranked(
        self, estimates: pd.DataFrame, twins: pd.DataFrame, rank_by: str | None
    ) -> pd.DataFrame:
        """The leaderboard of some of its `estimates` and `twins`, by any `rank_by`."""
        board = self.with_parameters(rank(estimates, twins, rank_by))
        # A caption needs these, and they outlast a choice of rows.
        board.attrs = {"rank_by": rank_by, "days_before": self.info.get("days_before", [])}
        return board

    @property
    def failures(self) -> list[str]:
        """A line for each benchmark, and each entry, whose plugin crashed."""
        lines = [f"{name}: {error}" for name, error in self.info["failed_benchmarks"].items()]
        estimates = self.estimates[self.estimates["status"] == "failed"]
        for rows, where in ((estimates, ""), (self.twins[self.twins["failed"] > 0], "twin of ")):
            firsts = rows.drop_duplicates(["benchmark", "estimator", "source"])
            for row in firsts.itertuples():
                source = "" if row.source == "none" else f" with {row.source}"
                lines.append(f"{row.estimator}{source} on {where}{row.benchmark}: {row.reason}")
        return lines

    def save(self, folder: str | Path) -> None:
        """Write the results to `folder`, which must be new, empty or a results folder.

        Earlier results there move to a subfolder, unless these hold every row of them.
        """
        # Its lock is slow to import, and most commands that load this module save nothing.
        from pollbench.results.folder import claimed

        with claimed(Path(folder)) as destination:
            destination.publish(self.write)

    def write(self, folder: Path) -> None:
        """Write the files into `folder`, which must be empty. `save` is the safe way to call it."""
        for name in (*TABLES, "leaderboard"):
            write_table(getattr(self, name), folder / f"{name}.csv")
        rows = {f"{name}.csv": len(getattr(self, name)) for name in TABLES}
        write_record(folder / "run.json", self.info, rows)

    @classmethod
    def load(cls, folder: str | Path) -> Self:
        """Read the results in `folder`, which this or an earlier pollbench wrote."""
        path = Path(folder) / "run.json"
        if not path.is_file():
            raise InputError(f"{folder} is not a results folder: it has no run.json")
        info = read_record(path)
        rows, version = info.pop("rows"), info["format_version"]
        tables = {
            name: read_table(path.with_name(f"{name}.csv"), schema, rows[f"{name}.csv"], version)
            for name, schema in TABLES.items()
        }
        twice = tables["estimates"].duplicated(["benchmark", "case", "area", "option", *ENTRY])
        if twice.any():
            raise InputError(
                f"{path.with_name('estimates.csv')}: row {twice.argmax() + 2} is for the same "
                "entry, case, area and option as an earlier row"
            )
        return cls(**tables, info=info)


def kept(summarise: Callable[[Results], T]) -> Callable[[Results], T]:
    """Work out a summary once for each `Results`, as its folder, page and printout share it."""
    summaries: WeakKeyDictionary[Results, T] = WeakKeyDictionary()

    @wraps(summarise)
    def once(results: Results) -> T:
        if results not in summaries:
            summaries[results] = summarise(results)
        return summaries[results]

    return once


def opened(results: Results | str | Path) -> Results:
    """The results themselves, or those in a folder."""
    if not isinstance(results, Results | str | Path):
        raise InputError(f"Give a run's Results or their folder, not a {type(results).__name__}")
    return results if isinstance(results, Results) else Results.load(results)
