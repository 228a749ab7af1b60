"""A question's table as a tab book has it: banners across, and answers down."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from string import ascii_uppercase
from typing import Any

import pandas as pd

from pollbench.display.grid import MISSING, Cell, Column, Grid, figure, percent, whole_number, words
from pollbench.display.tables.headlines import in_detail
from pollbench.display.tables.shares import mean_digits
from pollbench.user_data.adjust.adjustment import Adjustment, Banner, Headline
from pollbench.user_data.adjust.crosstabs import MEAN
from pollbench.user_data.adjust.group_figures import MOST_TESTED
from pollbench.user_data.adjust.suppression import FEWEST
from pollbench.user_data.disclosure import base_of
from pollbench.user_data.findings import THIN
from pollbench.user_data.tables.question import is_net

KEY = {
    "Bases": "The unweighted base is the number of people in a column's figures. The effective "
    "base is the size of a simple random sample that would be as precise.",
    "Letters": "A letter under a figure names a column of the same banner that the figure exceeds, "
    "by a two-sided test at 5% that allows for the weighting. No allowance is made for the number "
    "of tests, so about one in twenty pairs that do not differ will have a letter.",
    "Thin bases": f"A column marked * has an effective base under {THIN}, and is not tested.",
    "Nets and means": "A net is the share who gave any of its answers. Means have 95% intervals.",
}
_FOOTNOTE = (
    "Letters: higher than those columns of the same banner, at 5%. "
    f"* An effective base under {THIN}: not tested. - Under {FEWEST} people: not shown."
)
_LETTERS = [*ascii_uppercase, *(f"A{letter}" for letter in ascii_uppercase)]
_MEAN_ROWS = {"estimate": "Mean", "lower": "95% interval, from", "upper": "95% interval, to"}
# A banner's name and one of its groups. Both are empty for everybody.
Place = tuple[str, str]
Row = Mapping[Any, Any]


@dataclass
class _Group:
    """A column's rows of `shares` by option and of any `mean`, and whom each figure exceeds."""

    shares: dict[str, Row] = field(default_factory=dict)
    mean: Row | None = None
    exceeds: dict[str, set[str]] = field(default_factory=dict)

    @property
    def base(self) -> Row | None:
        return next(iter(self.shares.values()), self.mean)

    @property
    def n(self) -> int:
        return int(self.base["n"]) if self.base else 0


def banner_tables(whole: Adjustment, public: Adjustment) -> Iterator[tuple[str, list[Grid]]]:
    """Each question, with a table for each of a few areas, or else for the whole of many."""
    areas = list(pd.concat([whole.estimates["area"], whole.means["area"]]).unique())
    shown = in_detail(areas) or areas
    labels = {name: h.weighted_by or h.estimator for name, h in whole.headlines.items()}
    estimates = whole.estimates[
        whole.estimates["estimator"] == whole.estimates["question"].map(labels)
    ]
    significant = whole.differences[whole.differences["significant"].astype(bool)]
    tables = [table[table["area"].isin(shown)] for table in (estimates, whole.means, significant)]
    places = [table.groupby(["question", "area"]).indices for table in tables]
    for name, headline in whole.headlines.items():
        title, grids = whole.about.questions[name] or name, []
        for area in shown:
            rows = [
                _rows(table, at.get((name, area), []))
                for table, at in zip(tables, places, strict=True)
            ]
            groups = _groups(*rows)
            # The answers of so few would be theirs, even with no figure beside them.
            if max((group.n for group in groups.values()), default=0) < FEWEST:
                continue
            is_part = bool(areas[1:]) and area != "all"
            base = whole.about.remarks[name] if is_part else base_of(public, name)
            notes = [base, *_notes(whole, headline), _FOOTNOTE]
            heading = f"{title}: {area}" if is_part else title
            grids.append(Grid(heading, _columns(whole, groups), notes, keys=1))
        note = f"No figure is shown, as none rests on {FEWEST} or more people."
        yield name, grids or [Grid(title, [words("", [Cell(note)])])]


def _notes(adjustment: Adjustment, headline: Headline) -> Iterator[str]:
    if headline.wave:
        yield f"The total and the groups are of the wave {headline.wave}."
    if headline.weighted_by not in (None, headline.estimator):
        yield "These figures are weighted alone. The headline is adjusted further, and may differ."
    banners = adjustment.about.banners
    if large := [name for name, banner in banners.items() if len(banner.levels) > MOST_TESTED]:
        yield f"Not tested, having over {MOST_TESTED} columns: {', '.join(large)}."


def _rows(table: pd.DataFrame, places: Any) -> list[Row]:
    columns = {name: column.tolist() for name, column in table.take(places).items()}
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def _groups(estimates: list[Row], means: list[Row], differences: list[Row]) -> dict[Place, _Group]:
    groups = dict[Place, _Group]()
    for row in estimates:
        groups.setdefault((row["by"], row["group"]), _Group()).shares[row["option"]] = row
    for row in means:
        groups.setdefault((row["by"], row["group"]), _Group()).mean = row
    for row in differences:
        pair = row["first"], row["second"]
        higher, lower = pair if row["estimate"] > 0 else reversed(pair)
        groups[row["by"], higher].exceeds.setdefault(row["option"], set()).add(lower)
    return groups


def _columns(adjustment: Adjustment, groups: Mapping[Place, _Group]) -> list[Column]:
    options = list(dict.fromkeys(option for group in groups.values() for option in group.shares))
    means = [group.mean for group in groups.values() if group.mean]
    lines = _Lines(options, bool(means), mean_digits(mean["estimate"] for mean in means))
    names = [Cell(name, style="base") for name in ("", "Unweighted base", "Effective base")]
    names += [Cell(name, style="best" if is_net(name) else "") for name in options]
    if means:
        names += [Cell("Mean", style="best"), *map(Cell, list(_MEAN_ROWS.values())[1:])]
        names += [Cell("Unweighted base of the mean", style="base")] if options else []
    columns = [words("", names)]
    banners = {"": Banner("", ("",)), **adjustment.about.banners}
    wordings = [banner.wording for banner in banners.values()]
    for name, banner in banners.items():
        tested = bool(name) and len(banner.levels) <= MOST_TESTED
        letters = dict(zip(banner.levels, _LETTERS, strict=False)) if tested else {}
        # Neighbours with one heading would be taken for one banner.
        heading = banner.wording if wordings.count(banner.wording) == 1 else ""
        for level in banner.levels:
            cells, beneath = lines.of(groups.get((name, level), _Group()), level, letters)
            columns.append(Column(level or "Total", cells, banner=heading or name))
            columns.append(words("", beneath, minor=True))
    return columns


@dataclass(frozen=True)
class _Lines:
    """What a table has below its headings: the letter, the bases, the `options`, and any mean."""

    options: list[str]
    has_mean: bool
    digits: int

    def of(
        self, group: _Group, level: str, letters: Mapping[str, str]
    ) -> tuple[list[Cell], list[Cell]]:
        """A column's cells, and the letters beneath each."""

        def exceeded(option: str) -> Cell:
            lower = group.exceeds.get(option, ())
            text = " ".join(letter for name, letter in letters.items() if name in lower)
            return Cell(text) if letters else MISSING

        base, n = group.base, group.n
        mark = " *" if base and base["thin"] and n >= FEWEST else ""
        effective = MISSING
        if base and n >= FEWEST:
            effective = whole_number(n if pd.isna(base["effective_n"]) else base["effective_n"])
        top = [Cell((letters.get(level, "") + mark).strip()), whole_number(n), effective]
        cells = [replace(cell, style="base") for cell in top]
        cells += [_shown(group.shares.get(option), "estimate", percent) for option in self.options]
        beneath = [MISSING, MISSING, MISSING, *map(exceeded, self.options)]
        if self.has_mean:
            cells += [
                _shown(group.mean, name, partial(figure, digits=self.digits)) for name in _MEAN_ROWS
            ]
            beneath += [exceeded(MEAN), MISSING, MISSING]
        if self.has_mean and self.options:
            cells.append(replace(whole_number(group.mean["n"] if group.mean else 0), style="base"))
            beneath.append(MISSING)
        return cells, beneath


def _shown(row: Row | None, name: str, cell: Callable[..., Cell]) -> Cell:
    """A figure, unless it rests on too few people."""
    if row is None or row["n"] < FEWEST:
        return MISSING
    return cell(row[name], style="low" if row["thin"] else "")
