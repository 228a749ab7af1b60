"""What is known of each area as a whole: its predictors, the wider place it is in, its seats."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace

import pandas as pd

from pollbench.core.errors import InputError, unknown
from pollbench.core.table import RESERVED
from pollbench.user_data.files.sheet import Sheet, each
from pollbench.user_data.spelling import heading, key
from pollbench.user_data.tables.recodes import Recodes


@dataclass(frozen=True)
class Places:
    """The areas and what is known of them, as in a `Task`.

    `names` has the columns that were passed over, and `summed` any areas that were chosen and then
    added up to make the only one.
    """

    areas: tuple[str, ...] = ()
    nation: str | None = None
    sizes: Mapping[str, float] = field(default_factory=dict)
    absent: Mapping[str, Collection[str]] = field(default_factory=dict)
    predictors: dict[str, dict[str, float]] = field(default_factory=dict)
    nesting: dict[str, dict[str, str]] = field(default_factory=dict)
    seats: dict[str, float] = field(default_factory=dict)
    names: tuple[str, ...] = ()
    summed: tuple[str, ...] = ()

    @property
    def parts(self) -> tuple[str, ...]:
        """Every area but the nation, unless that is the only one."""
        return tuple(area for area in self.areas if area != self.nation) or self.areas

    def __or__(self, other: "Places") -> "Places":
        """These areas, with what another file's columns say of them."""
        ours, theirs = ({**places.predictors, **places.nesting} for places in (self, other))
        if twice := [name for name in ours if ours[name] != theirs.get(name, ours[name])]:
            raise InputError(f"Two files differ on the areas' {twice[0]!r}. Keep one")
        return replace(
            self,
            predictors=self.predictors | other.predictors,
            nesting=self.nesting | other.nesting,
            seats=self.seats or other.seats,
            names=self.names + other.names,
            summed=self.summed or other.summed,
        )


def spelt_as(names: pd.Series, areas: Collection[str]) -> pd.Series:
    """The names, with any of these `areas` in their own spelling."""
    spelt = {key(area): area for area in areas}
    return each(lambda name: spelt.get(key(name), name), names)


def require_areas(name: str, named: Collection[str], areas: Collection[str]) -> None:
    """Refuse a file that has no row for one of the `areas`."""
    if lacking := sorted(set(areas) - set(named)):
        rest = sorted(set(named) - set(areas))
        like = str(unknown("area", lacking[0], rest)).partition("Did you mean ")[2]
        hint = f". Is it {like} If so, merge them in the recodes, under [area]" if like else ""
        others = f", or for {len(lacking) - 1:,} more" if lacking[1:] else ""
        raise InputError(f"{name} has no row for the area {lacking[0]!r}{others}{hint}")


def read_places(sheet: Sheet, areas: pd.Series, columns: Sequence[str]) -> Places:
    """Columns with one value for each of the rows' `areas`: numbers, or names of wider places."""
    sheet = sheet.take(first := ~areas.duplicated())
    areas, described = areas[first], Places()
    for column in columns:
        if column in RESERVED or heading(column) == "period":
            raise InputError(f"{sheet.name}: a predictor cannot be called {column!r}")
        if sheet.numbers(column, strict=False).count() > (~sheet.blank(column)).sum() / 2:
            numbers = sheet.numbers(column)
            sheet.require(column, numbers.notna(), "where a number is needed")
            if heading(column) != "seats":
                described.predictors[column] = dict(zip(areas, numbers, strict=True))
                continue
            sheet.require(column, numbers > 0, "where a number above 0 is needed")
            described.seats.update(zip(areas, numbers, strict=True))
        elif 1 < (levels := sheet.labels(column)).nunique() < len(levels):
            sheet.require(column, levels != "", "where the name of a wider place is needed")
            described.nesting[column] = dict(zip(areas, levels, strict=True))
        else:
            described = replace(described, names=(*described.names, column))
    return described


def read_predictors(sheet: Sheet, column: str, recodes: Recodes, areas: Collection[str]) -> Places:
    """A table with a row for each area in `column`. Rows for other areas are passed over."""
    places = spelt_as(recodes.levels("area", sheet, column), areas)
    sheet.require(column, places != "", "where an area is needed")
    sheet.require(column, ~places.duplicated(), "which already has a row")
    require_areas(sheet.name, set(places), areas)
    kept = places.isin(list(areas))
    described = read_places(
        sheet.take(kept), places[kept], [c for c in sheet.columns if c != column]
    )
    if not (described.predictors or described.nesting or described.seats):
        raise InputError(f"{sheet.name} has no column of numbers beside {column!r}")
    return described
