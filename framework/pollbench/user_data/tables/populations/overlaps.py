"""Margins that overlap, made to agree exactly where they differ by no more than rounding."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from pollbench.core.calibration import calibrate
from pollbench.core.errors import InputError
from pollbench.core.table import COUNT, Floats, Ints, Table, Variable
from pollbench.user_data.files.sheet import listing
from pollbench.user_data.tables.populations.margins import MOST_ROUNDING
from pollbench.user_data.tables.populations.totals import rounding_error

# Gaps up to these are always forgiven: less where only the poll shows the overlap, maybe by chance.
_SLACK_NAMED, _SLACK_POLLED = 0.011, 0.001


@dataclass(frozen=True)
class _Overlap:
    """Two margins' cells, in groups that hold the same people in both.

    `column` has each cell's group in both tables. `names` are the variables that make the groups,
    or none if the poll does. In `unshown` areas the poll lacks a cell, so the groups say nothing.
    """

    pair: tuple[int, int]
    column: Variable
    names: Sequence[str]
    unshown: frozenset[int]


def align_overlaps(
    name: str, margins: Sequence[Table], interviews: Table, sets: Collection[Collection[str]]
) -> tuple[list[Table], list[str]]:
    """The margins of the file `name`, each raked to any more precise one that it overlaps.

    Two margins overlap if they share a variable, or if the `interviews` show that they split people
    alike. The second is looked for only where one of the `sets` of covariates has both margins.
    """
    tables, overlaps = list(margins), list[_Overlap]()
    for i, j in combinations(range(len(margins)), 2):
        for groups, names, unshown in _groupings(margins[i], margins[j], interviews, sets):
            column = Variable(f"*{len(overlaps)}", tuple(map(str, range(groups.max() + 1))))
            tables[i] = tables[i].assign(column, groups[: len(tables[i])])
            tables[j] = tables[j].assign(column, groups[len(tables[i]) :])
            overlaps.append(_Overlap((i, j), column, names, unshown))
    if not overlaps:
        return tables, []
    titles = [" × ".join(variable.name for variable in table.covariates) for table in margins]
    by_area = [table.by_area() for table in tables]
    areas = [area for area in by_area[0] if all(area in parts for parts in by_area)]
    notes: dict[str, None] = {}
    for area in areas:
        given = [parts[area] for parts in by_area]
        shown = [overlap for overlap in overlaps if given[0]["area"][0] not in overlap.unshown]
        where = f" in {area}" if len(areas) > 1 else ""
        # Every overlap is compared, since any of them may be an error.
        differences = [_differ(name, titles, given, overlap, where) for overlap in shown]
        if not any(differences):
            continue
        coarseness = [round(_cell_rounding(table) * len(table), 9) for table in given]
        order = np.argsort(coarseness, kind="stable").tolist()
        for place, i in enumerate(order):
            earlier = [
                (j, by_area[j][area].collapse([overlap.column.name]))
                for overlap in shown
                for j in order[:place]
                if {i, j} == set(overlap.pair)
            ]
            if earlier:
                shares = calibrate(given[i], [target for _, target in earlier]).shares
                by_area[i][area] = given[i].assign(COUNT, shares * given[i]["count"].sum())
                if not np.allclose(shares, given[i]["count"] / given[i]["count"].sum(), 0, 1e-9):
                    followed = " and ".join(dict.fromkeys(titles[j] for j, _ in earlier))
                    note = f"the margins {followed} and {titles[i]} differ by rounding"
                    notes[f"{name}: {note}, and the last is moved to agree"] = None
    done = [Table.concat(list(parts.values())) for parts in by_area]
    return [t.select(given.variables) for t, given in zip(done, margins, strict=True)], list(notes)


def _groupings(
    first: Table, second: Table, interviews: Table, sets: Collection[Collection[str]]
) -> Iterator[tuple[Ints, list[str], frozenset[int]]]:
    """Both margins' cells grouped by the variables that they share, then by the respondents."""
    shared = [variable.name for variable in first.covariates if variable.name in second]
    if shared:
        both = Table.concat([first.select(shared), second.select(shared)])
        yield both.distinct(shared)[1], shared, frozenset()
    names = list(dict.fromkeys(v.name for v in (*first.covariates, *second.covariates)))
    if not any(set(names) <= set(covariates) for covariates in sets):
        return
    answers = interviews.select(names)
    answers = answers.take(answers.complete()).distinct(names)[0]
    # Each cell is a node, and a respondent links a cell of one margin to a cell of the other.
    cells, links, nodes = [], [], 0
    for table in (first, second):
        names = [variable.name for variable in table.covariates]
        distinct, place = Table.concat([table.select(names), answers.select(names)]).distinct(names)
        cells.append(nodes + place[: len(table)])
        links.append(nodes + place[len(table) :])
        nodes += len(distinct)
    groups = _components(nodes, links[0], links[1])
    if len(set(groups[links[0]])) > 1:
        both, cell = Table.concat([first, second]), np.concatenate(cells)
        lacking = (both["count"] > 0) & ~np.isin(cell, np.concatenate(links))
        yield groups[cell], [], frozenset(both["area"][lacking].tolist())


def _components(nodes: int, starts: Ints, ends: Ints) -> Ints:
    """Each node's connected group. SciPy's own takes a tenth of a small command's time to load."""
    least = np.arange(nodes)
    while (least[starts] != least[ends]).any():
        np.minimum.at(least, starts, least[ends])
        np.minimum.at(least, ends, least[starts])
    return np.unique(least, return_inverse=True)[1]


def _differ(
    name: str, titles: Sequence[str], tables: Sequence[Table], overlap: _Overlap, where: str
) -> bool:
    """Whether one area's margins differ on an overlap. By more than rounding is an error."""
    first, second = pair = [tables[i] for i in overlap.pair]
    shares = [_shares(table, overlap.column) for table in pair]
    gaps = np.abs(shares[0] - shares[1])
    if gaps.max() < 1e-9:
        return False
    # Two shares cannot both have been rounded by the whole half unit, in opposite directions.
    slack = _group_rounding(first, overlap.column) + _group_rounding(second, overlap.column) - 2e-9
    least = _SLACK_NAMED if overlap.names else _SLACK_POLLED
    beyond = gaps > np.clip(slack, least, MOST_ROUNDING) + 1e-9
    if not beyond.any():
        return True
    group = int(np.argmax((gaps * beyond).round(9)))
    levels = [_levels(t.take(t[overlap.column.name] == group), overlap.names) for t in pair]
    one, other = (f"{100 * share[group]:.1f}%" for share in shares)
    size = f"by {100 * gaps[group]:.1f} points{where}"
    if overlap.names:
        cause = f"on {' × '.join(overlap.names)} {size}: {one} and {other} for {max(levels)}"
    else:
        cause = (
            f"{size}: {one} for {levels[0]} and {other} for {levels[1]}, "
            "which in the poll are the same respondents"
        )
    both = " and ".join(titles[i] for i in overlap.pair)
    raise InputError(f"{name}: the margins {both} cannot both hold. They differ {cause}")


def _shares(table: Table, groups: Variable) -> Floats:
    counts = np.bincount(table[groups.name], table["count"], len(groups.levels))
    return np.asarray(counts / counts.sum())


def _cell_rounding(table: Table) -> float:
    """The most that rounding has moved one cell, as a share."""
    return float(rounding_error(table["count"]) / table["count"].sum())


def _group_rounding(table: Table, groups: Variable) -> Floats:
    """The most that rounding has moved each group's share, through its cells or the others."""
    cells = np.bincount(table[groups.name], minlength=len(groups.levels))
    shares = _shares(table, groups)
    influence = cells * (1 - shares) + (len(table) - cells) * shares
    return np.asarray(_cell_rounding(table) * influence)


def _levels(cells: Table, names: Sequence[str]) -> str:
    names = names or [v.name for v in cells.covariates if not v.name.startswith("*")]
    rows = cells.distinct(names)[0].to_frame().itertuples(index=False)
    return listing("level", (repr(" × ".join(row)) for row in rows))
