"""The part of a run that a chart draws: one benchmark, and some of its entries."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TypedDict

import pandas as pd

from pollbench.core.arguments import listed
from pollbench.core.errors import InputError, require_known
from pollbench.display.charts.chart import require_rows
from pollbench.display.charts.colours import colour_of
from pollbench.display.choosing import folded, leading
from pollbench.display.wording import EntryRow, entry_name
from pollbench.results.results import Results, kept, opened
from pollbench.results.schemas import TABLES
from pollbench.results.selection import Names, matching
from pollbench.results.summary import ENTRY
from pollbench.results.validation import Validation, validate

LEADING = 8


class Filters(TypedDict, total=False):
    """Names or globs that narrow a chart. Without the first three it has the leading entries."""

    estimators: Names
    sources: Names
    covariates: Names
    cases: Names
    areas: Names
    options: Names


_COLUMNS = dict(zip(Filters.__annotations__, [*ENTRY, "case", "area", "option"], strict=True))


@dataclass(frozen=True, eq=False)
class View:
    """`results` holds one benchmark, and `chosen` the names asked for in each column."""

    name: str
    results: Results
    chosen: Mapping[str, list[str]] = field(default_factory=dict)

    @property
    def urn(self) -> bool:
        return bool(self.results.leaderboard["urn"].any())

    @cached_property
    def board(self) -> pd.DataFrame:
        """The leaderboard of the one level that its leagues score, or else of any polled areas."""
        board = self.results.leaderboard
        board = board[board["areas"] > 0] if board["areas"].any() else board
        scored = board[board["level"].isin(self.results.leagues["level"])]
        board = scored if len(scored) else board
        return board[board["level"].eq(board["level"].min())]

    @cached_property
    def distinct(self) -> pd.DataFrame:
        """The `board`, with entries that have identical figures folded into one."""
        return folded(self.board, self.results.info["estimators"])

    @cached_property
    def leaders(self) -> Sequence[EntryRow]:
        """The leader without hindsight, then the entries that cannot be told from it."""
        board = self.distinct
        return board[board["rank"].notna() & board["tied"] & ~board["hindsight"]].to_dict("records")

    @cached_property
    def entries(self) -> pd.DataFrame:
        """The entries to draw, best first, each with its `row` label and `colour`."""
        named = self.chosen.keys() & set(ENTRY)
        board = self.narrowed(self.board) if named else self.distinct
        board = board[board["answered"] > 0]
        board = board if named else leading(board, LEADING)
        require_rows(board, f"No entry that was chosen has an estimate on {self.name}")
        rows = list(map(_label, board.to_dict("records")))
        return board.assign(row=rows, colour=board["estimator"].map(colour_of))

    @property
    def hindsight_note(self) -> str:
        """The words that explain a star, if a label has one."""
        return " * marks hindsight." if self.entries["hindsight"].any() else ""

    @cached_property
    def estimates(self) -> pd.DataFrame:
        """The entries' estimates, in the order of the entries."""
        rows = self.results.estimates
        return self.of_entries(rows[(rows["status"] == "ok") & rows["stands"]])

    @cached_property
    def final(self) -> pd.DataFrame:
        """The estimates in the chosen cases, or else in each election's last."""
        rows = self.estimates
        if "case" in self.chosen:
            return rows
        dates = rows[["election", "date"]].drop_duplicates().sort_values("date")
        return rows.merge(dates.drop_duplicates("election", keep="last"))

    @cached_property
    def validation(self) -> Validation:
        """The result of `validate` for the first entry."""
        estimator, source, covariates = self.entries[ENTRY].iloc[0]
        rows = self.narrowed(self.results.estimates)
        part = replace(self.results, estimates=rows[rows["estimator"] == estimator])
        # Fill the cached property, so that the entry is not ranked again.
        vars(part)["leaderboard"] = self.entries.head(1)
        cases = self.chosen.get("case", ())
        return validate(part, sources=source, covariates=covariates, cases=cases)

    @cached_property
    def labels(self) -> dict[str, str]:
        """The areas' full names, where they have any."""
        named = self.results.areas[self.results.areas["label"] != ""].drop_duplicates("area")
        return dict(zip(named["area"], named["label"], strict=True))

    def label(self, area: str) -> str:
        """The area's full name, or else its code."""
        return self.labels.get(area, area)

    def narrowed(self, rows: pd.DataFrame) -> pd.DataFrame:
        """The rows that have the chosen names."""
        for column, names in self.chosen.items():
            rows = rows[rows[column].isin(names)] if column in rows else rows
        return rows

    def of_entries(self, rows: pd.DataFrame) -> pd.DataFrame:
        """The chosen rows of the entries, in their order, with their labels and colours."""
        return self.entries[[*ENTRY, "row", "colour"]].merge(self.narrowed(rows))

    def options(self, rows: pd.DataFrame, most: int) -> list[str]:
        """The chosen options, or the largest. Of two, the second would only mirror the first."""
        names = list(rows["option"].unique())
        if "option" in self.chosen:
            return names
        if len(names) <= 2:
            return names[:1]
        totals = self.final.groupby("option")["truth"].sum()
        return [name for name in totals.sort_values(ascending=False).index if name in names][:most]


def _label(entry: EntryRow) -> str:
    """An entry's name, marked if its figures do not compare with the others'."""
    label = entry_name(entry, "\n") + ("*" if entry["hindsight"] else "")
    if entry["answered"] < entry["areas"]:
        return f"{label} (only {entry['answered']:,} of {entry['areas']:,} areas)"
    return label


# What a chart of a run takes. The page passes a `View`, which its charts then share.
Run = Results | View | str | Path


@kept
def views(results: Results) -> list[View]:
    """A view of each benchmark, with the urns last."""
    return sorted(_views(results, results.leaderboard["benchmark"].unique()), key=lambda v: v.urn)


def _views(results: Results, names: Iterable[str]) -> Iterator[View]:
    tables = {name: getattr(results, name) for name in (*TABLES, "leaderboard")}
    for benchmark in names:
        part = copy(results)
        # Filtering the cached leaderboard too saves ranking each benchmark again.
        vars(part).update({n: t[t["benchmark"] == benchmark] for n, t in tables.items()})
        yield View(benchmark, part)


def view_of(results: Run, benchmark: str | None, filters: Filters) -> View:
    """The view that a chart's arguments ask for. A run's only benchmark need not be named."""
    if isinstance(results, View):
        return results
    results = opened(results)
    known = list(results.leaderboard["benchmark"].unique())
    if benchmark is None and len(known) != 1:
        raise InputError(f"Name one of this run's benchmarks: {', '.join(known) or 'it has none'}")
    if benchmark is not None:
        require_known("benchmark in this run:", known, benchmark)
    require_known("argument of a chart", _COLUMNS, *filters)
    view = next(_views(results, [benchmark or known[0]]))
    chosen = {}
    for argument, names in filters.items():
        column = _COLUMNS[argument]
        if patterns := listed(argument, names):
            chosen[column] = matching(column, patterns, view.results.estimates[column].unique())
    return replace(view, chosen=chosen)
