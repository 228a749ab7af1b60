"""Leaderboards and lists for a terminal, in 100 columns."""

import shutil
import textwrap
from collections.abc import Iterator, Mapping
from typing import Any

import pandas as pd
from rich.console import Console, RenderableType
from rich.table import Table
from rich.text import Text

WIDTH = 100
Entry = Mapping[Any, Any]
_HEADINGS = {
    "mae": "MAE",
    "pbr": "PBR%",
    "pseudo_rmse": "pRMSE",
    "coverage": "cov%",
    "urn_coverage": "urn%",
    "urn_coverage_mcse": "±",
    "debiased_coverage": "debiased%",
    "empirical_sd": "SD",
    "mean_se": "se",
}
_PERCENTS = {"pbr", "coverage", "urn_coverage", "debiased_coverage"}
_REAL = ["mae", "pbr", "pseudo_rmse", "coverage", "urn_coverage", "width", "score"]
_URN = [
    "bias",
    "empirical_sd",
    "mean_se",
    "pbr",
    "pseudo_rmse",
    "coverage",
    "urn_coverage_mcse",
    "score",
]
_LEGEND = (
    "Ranked by {rank_by}; = marks entries that cannot be told from the leader. Errors are in "
    "points. score: interval score, lower is better. MAE: mean absolute error. PBR: bias removed. "
    "pRMSE: pseudo-RMSE. cov: coverage of 95% intervals, ± its Monte Carlo error. urn: the same "
    "in the entry's twin urn, where selection is ignorable."
)


def _width() -> int:
    return min(shutil.get_terminal_size((WIDTH, 24)).columns, WIDTH)


def _print(parts: Iterator[RenderableType]) -> None:
    console = Console(width=_width())
    for part in parts:
        console.print(part)


def printable(text: str) -> str:
    """Users' text on one line, with no control codes."""
    return "".join(character if character.isprintable() else " " for character in text)


def _text(text: str, style: str = "") -> Text:
    return Text(printable(text), style)


def _note(line: str) -> Text:
    plain = printable(line)
    return Text(
        textwrap.fill(plain, _width(), subsequent_indent="  ", break_on_hyphens=False), "dim"
    )


def print_leaderboard(board: pd.DataFrame, rank_by: str) -> None:
    """Print a table for each benchmark and level."""

    def parts() -> Iterator[RenderableType]:
        for _, rows in board.groupby(["benchmark", "level"], sort=False):
            yield from _benchmark(rows.to_dict("records"), rank_by)
            yield ""
        yield _note(_LEGEND.format(rank_by=rank_by))

    _print(parts())


def _benchmark(entries: list[Any], rank_by: str) -> Iterator[RenderableType]:
    first = entries[0]
    count = (
        f"{first['areas']:,} {'estimate' if first['urn'] else 'area'}{'s' * (first['areas'] != 1)}"
    )
    yield _text(
        f"{first['benchmark']}: {'nation' if first['level'] == 'nation' else count}", "bold"
    )
    figures = list(_URN if first["urn"] else _REAL)
    if rank_by not in figures and rank_by not in ("answered", "failed"):
        figures[figures.index("pseudo_rmse")] = rank_by
    ranked = [e for e in entries if not pd.isna(e["rank"])]
    unranked = [e for e in entries if pd.isna(e["rank"])]
    sections = {
        "": [e for e in ranked if not e["hindsight"]],
        "Hindsight:": [e for e in ranked if e["hindsight"]],
        "Not ranked:": [e for e in unranked if e["answered"]],
    }
    if any(sections.values()):
        yield _table(sections, figures)
    if sections["Hindsight:"]:
        yield _note("Hindsight: the source draws on this election, so it is ranked apart.")
    for line in _reasons(unranked):
        yield _note(line)


def _table(sections: Mapping[str, list[Entry]], figures: list[str]) -> Table:
    shown = [entry for entries in sections.values() for entry in entries]
    names = ["estimator"]
    names += ["source", "covariates"] if any(e["source"] != "none" for e in shown) else []
    table = Table(box=None, padding=(0, 1, 0, 0), pad_edge=False, header_style="underline")
    table.add_column("#", no_wrap=True)
    for name in names:
        table.add_column(name, overflow="fold")
    for name in figures:
        table.add_column(_HEADINGS.get(name, name), justify="right", no_wrap=True)
    for heading, entries in sections.items():
        if heading and entries:
            table.add_row("", Text(heading, "italic"))
        contested = sum(entry["tied"] for entry in entries) > 1
        for entry in entries:
            place: str = "" if pd.isna(entry["rank"]) else str(entry["rank"])
            table.add_row(
                place + "=" * bool(entry["tied"] and contested),
                *(_text("-" if entry[name] == "none" else entry[name]) for name in names),
                *(_figure(name, entry[name]) for name in figures),
            )
    return table


def _figure(name: str, value: float) -> str:
    digits = 0 if name in _PERCENTS else 1 if name.endswith("mcse") else 2
    return "-" if pd.isna(value) else f"{100 * value:z.{digits}f}"


def _reasons(unranked: list[Entry]) -> Iterator[str]:
    """A line for each reason, naming the entries that share it."""
    groups: dict[tuple[str, str], dict[str, dict[str, None]]] = {}
    for entry in unranked:
        status = "Failed" if entry["failed"] else "Skipped"
        if entry["answered"]:
            status = f"Answered {entry['answered']} of {entry['areas']}"
        pairing = "" if entry["source"] == "none" else f"{entry['source']}/{entry['covariates']}"
        pairing += " (hindsight)" if entry["hindsight"] else ""
        group = groups.setdefault((status, entry["reason"]), {})
        group.setdefault(pairing, {})[entry["estimator"]] = None
    for (status, reason), pairings in groups.items():
        together: dict[str, list[str]] = {}
        for pairing, estimators in pairings.items():
            together.setdefault(", ".join(estimators), []).append(pairing)
        who = "; ".join(f"{e} with {', '.join(p)}" if any(p) else e for e, p in together.items())
        yield f"{status}: {who}: {reason}"


def print_plugins(plugins: pd.DataFrame) -> None:
    """Print a table for each kind of plugin."""

    def parts() -> Iterator[RenderableType]:
        for kind, rows in plugins.groupby("kind", sort=False):
            yield Text(f"{kind}s".capitalize(), "bold")
            table = Table(box=None, show_header=False)
            table.add_column(overflow="fold", min_width=19)
            table.add_column(overflow="fold")
            for row in rows.to_dict("records"):
                description = _text(row["description"])
                if row["status"] != "ready":
                    description.append(f" [{row['status']}]", "yellow")
                if row["parameters"]:
                    description.append("\n").append(_text(row["parameters"], "dim"))
                table.add_row(_text(row["name"]), description)
            yield table

    _print(parts())
