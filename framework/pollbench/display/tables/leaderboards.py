"""The leaderboard of one benchmark at one level: its areas, or the nation."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import pandas as pd

from pollbench.display.grid import MISSING, Cell, Column, Grid, RowGroup
from pollbench.display.tables.entries import entry_columns, margin_cell, measure_column, rank_column
from pollbench.display.tables.glossary import (
    BY_ERROR,
    HINDSIGHT,
    KEY,
    MEASURES,
    ROUGH,
    UNTESTED,
    gists,
    is_rough,
)
from pollbench.display.wording import EntryRow, count, days_out, pairing, with_hindsight
from pollbench.results.ranking import usual_figure

# The figures that fit in a terminal. Each `_mcse` is the Monte Carlo error of the one before it.
_NARROW_REAL = ["mae", "pbr", "pseudo_rmse", "coverage", "urn_coverage", "extra_error", "width"]
_NARROW_URN = [
    *["bias", "bias_mcse", "empirical_sd", "mean_se", "pbr", "pseudo_rmse"],
    *["coverage", "coverage_mcse", "score", "score_mcse"],
]
_PARTIAL = "if an entry left areas unanswered, its figures are of the rest and do not compare"


def ranked_by(table: pd.DataFrame) -> str:
    """The figure by which one benchmark's leaderboard, or the leagues' table, was ranked."""
    return table.attrs.get("rank_by") or usual_figure("urn" in table and bool(table["urn"].any()))


def legend(grids: Sequence[Grid], board: pd.DataFrame) -> str:
    """A paragraph on the order and the short headings of a `board`, which the `grids` show."""
    order = ", and urns by ".join(dict.fromkeys(ranked_by(r) for _, r in board.groupby("urn")))
    return " ".join([f"Ranked by {order}; {KEY}", *gists(grids)])


def leaderboards(board: pd.DataFrame) -> Iterator[tuple[Grid, pd.DataFrame]]:
    """The leaderboard of each benchmark and level, under its name, with the rows that it shows."""
    when = days_out(board.attrs.get("days_before", []))
    for (benchmark, level), rows in board.groupby(["benchmark", "level"], sort=False):
        grid = leaderboard(rows)
        extent = "nation" if level == "nation" else grid.title
        yield replace(grid, title=f"{benchmark}: {extent}{when}"), rows


def leaderboard(board: pd.DataFrame) -> Grid:
    """The ranked entries, then those with hindsight, with no interval, and with gaps.

    The title says how many areas or estimates were scored.
    """
    urn, ranked = board["urn"].iloc[0], board["rank"].notna()
    rank_by, by_error = ranked_by(board), ~ranked & _bare(board)
    rows, groups = board[ranked & ~board["hindsight"]], []
    for title, reason, chosen in (
        ("Hindsight", HINDSIGHT, ranked & board["hindsight"]),
        ("By error only", BY_ERROR, by_error),
        ("Not ranked", _PARTIAL, ~ranked & ~by_error & (board["answered"] > 0)),
    ):
        if chosen.any():
            groups.append(RowGroup(len(rows), title, reason))
            rows = pd.concat([rows, board[chosen]])
    entries = rows.to_dict("records")

    kept = list(_NARROW_URN if urn else _NARROW_REAL)
    if board["called"].notna().any():
        kept.append("called")
    if rank_by in MEASURES and rank_by not in kept:
        kept[kept.index("pseudo_rmse")] = rank_by
    names = [rank_column(rows), *entry_columns(entries)]
    figures = _figures(entries, urn, kept, rank_by)
    notes = list(_same_figures(rows))
    if "urn_coverage" in kept and any(map(is_rough, entries)):
        notes.append(ROUGH)
    if (ranked & ~board["tested"] & (board["rank"] > 1)).any():
        notes.append(UNTESTED)
    return Grid(
        count(board["areas"].iloc[0], "estimate" if urn else "area"),
        [*names, Column("Answered", list(map(_answered, entries))), *figures.values()],
        notes,
        groups,
        narrow=[*names, *(figures[name] for name in kept)],
    )


def _same_figures(entries: pd.DataFrame) -> Iterator[str]:
    """If the entries were `folded`, a sentence for each estimator that stands for others."""
    standing: dict[tuple[str, tuple[str, ...]], list[EntryRow]] = {}
    for entry in entries.to_dict("records") if "alike" in entries else ():
        standing.setdefault((entry["estimator"], entry["alike"]), []).append(entry)
    for (estimator, alike), rows in standing.items():
        if alike:
            everywhere = (entries["estimator"] == estimator).sum() == len(rows)
            name = estimator if everywhere else f"{estimator} with {', '.join(map(pairing, rows))}"
            yield f"Same figures as {name}: {', '.join(alike)}."


def _figures(
    entries: Sequence[EntryRow], urn: bool, kept: list[str], first: str
) -> dict[str, Column]:
    """Each measure's column, followed by that of any Monte Carlo error."""
    # These are shown only if they rank. In an urn, `urn_coverage` would repeat `coverage`,
    # and the bias and SD say more than `extra_error`.
    optional = ["debiased_coverage"]
    if urn:
        optional += ["urn_coverage", "extra_error"]
    columns = {}
    for name in sorted(MEASURES, key=lambda name: name != first):
        if name in kept or name not in optional:
            columns[name] = measure_column(name, entries)
            errors = [_monte_carlo_error(name, entry) for entry in entries]
            columns[f"{name}_mcse"] = Column("±", errors, "±", minor=True)
    return columns


def _monte_carlo_error(name: str, entry: EntryRow) -> Cell:
    if name != ("coverage" if entry["urn"] else "urn_coverage"):
        return margin_cell(entry.get(f"{name}_mcse")) if MEASURES[name].digits else MISSING
    cell = margin_cell(entry["urn_coverage_mcse"], 1)
    # "± 0.0" would claim certainty, so a page gives the number of intervals instead.
    return Cell(f"of {entry['urn_intervals']:,}", short=cell.short) if cell.value == 0 else cell


def _answered(entry: EntryRow) -> Cell:
    answered = Cell(f"{entry['answered']:,} of {entry['areas']:,}", entry["answered"])
    return answered if entry["answered"] < entry["areas"] else MISSING


def _bare(board: pd.DataFrame) -> "pd.Series[bool]":
    """Whether each entry answered every area, and gave no interval."""
    return board["error_rank"].notna() & (board["intervals"] == 0)


def unranked_reasons(board: pd.DataFrame) -> Iterator[str]:
    """A line for each reason for having no rank, naming the entries that share it."""
    groups: dict[tuple[str, str], dict[str, dict[str, None]]] = {}
    for entry in board[board["rank"].isna() & ~_bare(board)].to_dict("records"):
        status = "Failed" if entry["failed"] else "Skipped"
        if entry["answered"]:
            status = f"Answered {entry['answered']} of {entry['areas']}"
        group = groups.setdefault((status, entry["reason"]), {})
        group.setdefault(with_hindsight(pairing(entry), entry), {})[entry["estimator"]] = None
    for (status, reason), pairings in groups.items():
        together: dict[str, list[str]] = {}
        for source, estimators in pairings.items():
            together.setdefault(", ".join(estimators), []).append(source)
        who = "; ".join(f"{e} with {', '.join(p)}" if any(p) else e for e, p in together.items())
        yield f"{status}: {who}: {reason}"
