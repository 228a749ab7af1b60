"""The tables of head-to-heads, sweeps, gains from covariates, and scores by date."""

from collections.abc import Iterator
from functools import partial
from itertools import pairwise

import pandas as pd

from pollbench.core.leagues import counted_units
from pollbench.display.grid import (
    MISSING,
    Cell,
    Column,
    Grid,
    counts,
    figure,
    figures,
    spans,
    words,
)
from pollbench.display.tables.glossary import MEASURES
from pollbench.display.tables.shares import signed
from pollbench.display.wording import count, entry_name, with_hindsight
from pollbench.results.experiments.comparison import PAIR, Comparison
from pollbench.results.experiments.dates import by_date
from pollbench.results.experiments.gains import gains
from pollbench.results.experiments.sweeps import sweeps
from pollbench.results.results import Results

# With more pairs than this, only the first has its largest differences listed.
_FEW_PAIRS = 3
_gap = partial(signed, digits=2)


def experiment_tables(results: Results) -> Iterator[Grid]:
    """The tables of whatever a run was asked to vary."""
    yield from sweep_tables(sweeps(results))
    if results.info.get("named", {}).get("covariates"):
        yield from gain_tables(gains(results))
    if results.info.get("days_before"):
        yield from date_tables(by_date(results))


def scope_name(name: object, level: object) -> str:
    """A league or a benchmark, which may be scored in the nation as well as in its areas."""
    return f"{name}, the nation" if level == "nation" else str(name)


def comparison_tables(comparison: Comparison) -> Iterator[Grid]:
    """For each pair, its gaps under its verdict, and then where the two differ most."""
    pairs = comparison.gaps.groupby(PAIR, sort=False)
    for place, ((scope, level, first, second), rows) in enumerate(pairs):
        top = rows.iloc[0]
        held = counted_units(str(scope), top["elections"])
        held = count(top["elections"], "replicate") if top["unit"] == "replicate" else held
        extent = f"{count(top['areas'], 'area')} of {held}"
        columns = [
            words("Figure", [MEASURES[name].heading for name in rows["figure"]]),
            *_both(rows, "value"),
            Column("Gap", list(map(_gap, rows["gap"]))),
            spans(rows["lower"], rows["upper"], _gap),
            *(counts(name.capitalize(), rows[name]) for name in ("wins", "losses", "ties")),
        ]
        legend = (
            f"On the {extent} that both answered. The gap is the first less the second, in points, "
            f"and lower is better. The first's wins, and the interval, are by {top['unit']}."
        )
        notes = filter(None, [top["verdict"], top["caveat"], legend])
        yield Grid(f"{scope_name(scope, level)}: {first} against {second}", columns, list(notes))
        most = rows[PAIR].head(1).merge(comparison.largest)
        if len(most) > 1 and (not place or len(pairs) <= _FEW_PAIRS):
            names = [n for n in ("benchmark", "case", "area") if most[n].nunique() > 1]
            columns = [words(name.capitalize(), most[name]) for name in names]
            yield Grid("Where their errors differ most, points", columns + _both(most, "error"))


def election_tables(table: pd.DataFrame) -> Iterator[Grid]:
    """For each pair, the two errors in every election."""
    for (scope, level, first, second), rows in table.groupby(PAIR, sort=False):
        columns = [words("Election", rows["election"]), counts("Areas", rows["areas"])]
        columns += [*_both(rows, "error"), words("Winner", rows["winner"])]
        title = f"{scope_name(scope, level)}: {first} against {second}, by election"
        yield Grid(title, columns, ["Mean errors in points, on the areas that both answered."])


def _both(rows: pd.DataFrame, name: str) -> list[Column]:
    # The title has the entries' names, which as headings would not leave room on a page.
    sides = ("first", "second")
    return [figures(side.capitalize(), rows[f"{side}_{name}"], 2, 100, side) for side in sides]


def sweep_tables(table: pd.DataFrame) -> Iterator[Grid]:
    """Each sweep's best setting, and what choosing by earlier elections would have scored."""
    for (scope, level, name), rows in table.groupby(["scope", "level", "figure"], sort=False):
        columns = [words("Sweep", rows["sweep"]), counts("Areas", rows["areas"])]
        columns.append(words("Best", rows["best"]))
        columns.append(figures("Its figure", rows["best_value"], 2, 100, "figure"))
        note = (
            "Settings are judged on the areas that all of them answered, in points and not "
            "relative to the unweighted poll. The best was picked with the results in hand, which "
            "flatters it."
        )
        if rows["chosen"].notna().any():
            columns.append(words("Chosen before the last", rows["chosen"].fillna("-"), "Chosen"))
            columns.append(figures("Its figure", rows["chosen_value"], 2, 100, "figure"))
            columns.append(figures("Forward", rows["forward_value"], 2, 100))
            columns.append(figures("Best there", rows["best_later_value"], 2, 100))
            note += (
                " Chosen is what the elections before the last would have picked. Forward is the "
                f"figure from picking that way before each of the {rows['later_elections'].max()} "
                "later elections, beside that of the best in the same ones."
            )
        title = (
            f"{scope_name(scope, level)}: sweeps by {MEASURES[str(name)].heading.lower()}, points"
        )
        yield Grid(title, columns, [note])


def gain_tables(table: pd.DataFrame) -> Iterator[Grid]:
    """What each variable takes off each entry's error and score."""
    for (benchmark, level), rows in table.groupby(["benchmark", "level"], sort=False):
        key = ["estimator", "source", "covariates", "variable"]
        shown = rows.drop_duplicates(key)
        names = [with_hindsight(entry_name(row), row) for row in shown.to_dict("records")]
        # A terminal names an entry once. A page names every row, since rows can sort.
        cells = [Cell(n, short="" if n == above else None) for above, n in pairwise(["", *names])]
        columns = [words("Entry", cells), words("Variable", shown["variable"])]
        for heading, name in (("Error", "mae"), ("Score", "score")):
            part = shown[key].merge(rows[rows["figure"] == name], how="left")
            columns.append(Column(heading, list(map(_gap, part["gain"]))))
            columns.append(spans(part["lower"], part["upper"], _gap))
        note = "How much higher each figure is without the variable, so above zero it helps."
        title = f"{scope_name(benchmark, level)}: the gain from each variable, points"
        yield Grid(title, columns, [note], shown=24)


def date_tables(table: pd.DataFrame) -> Iterator[Grid]:
    """Each entry's error and coverage, in a column for each date."""
    for (benchmark, level), rows in table.groupby(["benchmark", "level"], sort=False):
        records = rows.to_dict("records")
        rows = rows.assign(entry=[with_hindsight(entry_name(row), row) for row in records])
        cells = {
            (name, row["days_before"]): figure(
                row["mae"], 2, 100, "" if pd.isna(row["coverage"]) else f" ({row['coverage']:.0%})"
            )
            for name, row in zip(rows["entry"], records, strict=True)
        }
        entries = rows.sort_values(["days_before", "mae"]).drop_duplicates("entry")
        columns = [words("Entry", entries["entry"]), counts("Areas", entries["areas"])]
        columns += [
            Column(
                count(days, "day"), [cells.get((name, days), MISSING) for name in entries["entry"]]
            )
            for days in sorted(set(rows["days_before"]), reverse=True)
        ]
        note = "Each entry is scored on the areas that it answered on every date."
        title = (
            f"{scope_name(benchmark, level)}: mean error in points (and coverage) before the vote"
        )
        yield Grid(title, columns, [note], keys=1)


def win_tables(table: pd.DataFrame) -> Iterator[Grid]:
    """A square for each league or benchmark: how often the row's entry beats the column's."""
    for (scope, level), rows in table.groupby(["scope", "level"], sort=False):
        names = list(dict.fromkeys([*rows["first"], *rows["second"]]))
        rates = rows.set_index(["first", "second"])["win_rate"]
        columns = [words("Entry", [f"{place}. {name}" for place, name in enumerate(names, 1)])]
        columns += [
            Column(str(place), [figure(rates.get((name, rival)), 0, 100) for name in names])
            for place, rival in enumerate(names, 1)
        ]
        measure, unit = MEASURES[rows["figure"].iloc[0]].heading.lower(), rows["unit"].iloc[0]
        note = f"The share of {unit}s in which the row has a lower {measure} than the column."
        yield Grid(f"{scope_name(scope, level)}: win rates, %", columns, [note])
