"""The few leading entries of every benchmark, in one table."""

from collections.abc import Sequence

import pandas as pd

from pollbench.display.charts.view import View
from pollbench.display.choosing import leading
from pollbench.display.grid import Cell, Grid, RowGroup, words
from pollbench.display.tables.entries import measure_column, rank_column
from pollbench.display.tables.glossary import ROUGH, is_rough
from pollbench.display.wording import count, entry_name, in_words
from pollbench.results.selection import KEY
from pollbench.results.summary import ENTRY

_ROWS = 5
LEGEND = (
    "These are each benchmark's best estimators, by MAE or in an urn by score, and the unweighted "
    "poll. = marks a tie with the leader, and +N more entries with the same figures. In points: "
    "MAE, the mean error; pRMSE, that and the se combined; extra, the error that the 95% interval "
    "leaves out; its width; and score, a penalty for width and misses. PBR%: bias removed. cov%: "
    "how often the interval held; urn%: the same in simulation."
)
_FIGURES = [
    "mae",
    "pbr",
    "pseudo_rmse",
    "coverage",
    "urn_coverage",
    "extra_error",
    "width",
    "score",
]


def brief(views: Sequence[View]) -> Grid:
    """A group of rows for each benchmark that has a ranked entry without hindsight."""
    groups, ranks, shown = [], list[Cell](), []
    for view in views:
        ranked = view.distinct[view.distinct["rank"].notna() & ~view.distinct["hindsight"]]
        if (rows := leading(ranked, _ROWS)).empty:
            continue
        extent = count(view.board["areas"].iloc[0], "estimate" if view.urn else "area")
        extent = "nation" if view.board["level"].iloc[0] == "nation" and not view.urn else extent
        caveat = "" if rows["tested"].all() else ", untested"
        groups.append(RowGroup(len(ranks), f"{view.name} ({extent}{caveat})", ""))
        # A tie is marked even if it is with an entry that has no row here.
        marks = dict(zip(ranked.index, rank_column(ranked).cells, strict=True))
        ranks += [marks[row] for row in rows.index]
        # A source and covariates need naming only where there is a choice of them.
        if len(ranked.loc[ranked["source"] != "none", ENTRY[1:]].drop_duplicates()) < 2:
            rows = rows.assign(source="none")
        shown += rows.to_dict("records")
    names = [entry_name(e, " ") + (f" +{len(e['alike'])}" if e["alike"] else "") for e in shown]
    columns = [words("#", ranks), words("Entry", names, "entry")]
    columns += [measure_column(name, shown) for name in _FIGURES]
    rough = [ROUGH] * any(map(is_rough, shown))
    return Grid("", columns, rough, groups, narrow=columns)


def unranked(board: pd.DataFrame) -> str:
    """A sentence on the entries of a whole run that do not compare with those in `brief`."""
    board = board.sort_values("answered").drop_duplicates(KEY, keep="last")
    answered, ranked = board["answered"] > 0, board["rank"].notna()
    kinds = {
        "with hindsight": ranked & board["hindsight"],
        "with gaps or no interval": answered & ~ranked,
        "that failed": ~answered & (board["failed"] > 0),
        "that were skipped": ~answered & (board["failed"] == 0),
    }
    counts = [f"{rows.sum():,} {kind}" for kind, rows in kinds.items() if rows.any()]
    return f"Entries not ranked here: {in_words(counts)}." if counts else ""
