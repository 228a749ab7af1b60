"""Margins as `variable, level, share`, which must add up and agree. Only rounding is forgiven."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from pollbench.calibration import calibrate
from pollbench.errors import InputError
from pollbench.files.sheet import Sheet, each
from pollbench.files.spelling import heading, key, label
from pollbench.own.recodes import Recodes
from pollbench.table import COUNT, Table

AMOUNTS = ("count", "share", "percent", "proportion", "n")
# Names that a population's header may have. "n" is not one, as it is also an answer.
POPULATION_HEADER = ("variable", *AMOUNTS[:-1])
COUNTED = ("count", "n")
CROSS = re.compile(r"[*×:]")
_MOST_ROUNDING = 0.03
# A column of shares that sums to more than this holds counts.
_FEWEST_COUNTED = 150
_LEAST_OVERLAP_ROUNDING = 0.011


def margin_tables(
    sheet: Sheet, areas: pd.Series, recodes: Recodes, amount: str | None
) -> tuple[list[pd.DataFrame], dict[str, float], list[str]]:
    """A table of `area`, variables and `count` for each margin; any areas' sizes; and notes."""
    variable, level = sheet.column("variable"), sheet.column("level", "category")
    amount = sheet.column(amount) if amount else sheet.column("share", *AMOUNTS)
    margins, counts = sheet.labels(variable), sheet.shares([amount])[amount]
    sheet.require(variable, margins != "", "where a variable is needed")
    sheet.require(level, sheet.labels(level) != "", "where a level is needed")
    sheet.require(amount, counts >= 0, "where a number of 0 or more is needed")
    rows = pd.concat([areas, margins, sheet.labels(level)], axis=1)
    sheet.require(level, ~rows.duplicated(), "which its variable has twice")
    sizes, notes = totals(sheet, amount, counts, areas, margins)
    frames = []
    spelt: dict[str, str] = {}
    # Where margins overlap the first is followed, and a margin of fewer cells is rounded less.
    for margin in sorted(set(margins), key=lambda own: (len(CROSS.split(own)), key(own))):
        own = sheet.take(margins == margin)
        if lacking := sorted(set(areas) - set(areas[own.cells.index])):
            raise InputError(f"{sheet.name} has no margin of {margin} for {lacking[0]}")
        names = [spelt.setdefault(heading(name), label(name)) for name in CROSS.split(margin)]
        parts = _parts(own, level, margin, names)
        frame = pd.DataFrame({name: recodes.levels(name, parts, name) for name in names})
        if (dropped := (frame == "").any(axis=1)).any():
            notes.append(f"{sheet.name}: {margin} is rescaled without the levels listed as missing")
        frame = frame[~dropped].assign(area=areas, count=counts)
        frames.append(frame[["area", *names, "count"]])
    return frames, sizes, notes


def _parts(sheet: Sheet, level: str, margin: str, names: Sequence[str]) -> Sheet:
    """The levels of one margin, with a column for each of its variables."""
    levels, cross = sheet.labels(level), CROSS.search(margin)
    if not cross:
        return replace(sheet, cells=levels.to_frame(names[0]))
    crossed = each(lambda own: label(own).count(cross[0]) == len(names) - 1, levels).astype(bool)
    sheet.require(level, crossed, f"but a level of {margin} has {cross[0]!r} between its parts")
    return replace(
        sheet, cells=levels.str.split(cross[0], expand=True).set_axis(list(names), axis=1)
    )


def totals(
    sheet: Sheet, amount: str, counts: pd.Series, areas: pd.Series, margins: pd.Series
) -> tuple[dict[str, float], list[str]]:
    """Check that each margin adds up. Give the areas' sizes if they are counted, and any note."""
    sizes: dict[str, tuple[str, float]] = {}
    rounded: dict[str, None] = {}
    for (area, margin), own in counts.groupby([areas, margins]):
        total, place = own.sum(), "" if areas.nunique() == 1 else f" in {area}"
        start = f"{sheet.name}: column {amount!r} sums to {total:,.10g} for {margin}{place}"
        if _are_counts(amount, own.to_numpy()):
            first, size = sizes.setdefault(str(area), (str(margin), total))
            if abs(total - size) > max(0.005 * size, min(len(own) / 2, _MOST_ROUNDING * size)):
                raise InputError(f"{start}, but to {size:,.10g} for {first}. They cannot both hold")
            continue
        whole = 1 if total < 10 else 100
        if abs(total / whole - 1) > _rounding(own.to_numpy() / whole):
            fix = " If these count people, call the column 'count'" if total > 100 else ""
            raise InputError(f"{start}, not {whole}. Is a level missing or mistyped?{fix}")
        if abs(total / whole - 1) > 1e-6:
            rounded[str(margin)] = None
    notes = [f"{sheet.name}: rescaled for rounding: {', '.join(rounded)}"] if rounded else []
    if sizes and heading(amount) not in COUNTED:
        notes.append(f"{sheet.name}: column {amount!r} is read as counts where it sums to over 100")
    counted = len(sizes) == areas.nunique()
    return {area: size for area, (_, size) in sizes.items() if counted}, notes


def _are_counts(column: str, amounts: np.ndarray) -> bool:
    """Whether a margin counts people. Percents with one decimal point slipped do not."""
    total = amounts.sum()
    if heading(column) in COUNTED:
        return bool(total > 1.5)
    if heading(column) in ("percent", "proportion") or total <= _FEWEST_COUNTED:
        return False
    mended = total - amounts + amounts / [[10], [100]]
    return len(amounts) == 1 or not np.isclose(mended, 100, 0, 1).any()


def _half_unit(shares: np.ndarray) -> float:
    """The most that rounding to the digits that they show has moved any of these shares."""
    digits = next((d for d in range(2, 7) if np.allclose(shares, shares.round(d), 0, 1e-12)), 7)
    return 0.5 * 10.0**-digits


def _rounding(shares: np.ndarray) -> float:
    """How far from 1 these shares could sum, if each was rounded to the digits that they show."""
    return float(np.clip(len(shares) * _half_unit(shares), 0.001, _MOST_ROUNDING)) + 1e-9


def reconciled(name: str, tables: Sequence[Table]) -> tuple[list[Table], list[str]]:
    """Overlapping margins that agree exactly, if they differ by no more than rounding."""
    done: list[Table] = []
    notes: dict[str, None] = {}
    for table in tables:
        shared = [[v.name for v in own.covariates if v.name in table] for own in done]
        earlier = [
            (given.by_area(), own.by_area(), names)
            for given, own, names in zip(tables, done, shared, strict=False)
            if names
        ]
        parts = table.by_area() if earlier else {}
        for area, part in parts.items():
            targets = [by_area[area].collapse(names) for _, by_area, names in earlier]
            for (given, _, names), target in zip(earlier, targets, strict=True):
                own = given[area]
                slack = _rounding_of_sums(own, names) + _rounding_of_sums(part, names)
                most = np.clip(slack, _LEAST_OVERLAP_ROUNDING, _MOST_ROUNDING) + 1e-9
                pair = f"the margins {_name(own)} and {_name(table)}"
                if (gap := _gap(part, target, names)) > most:
                    raise InputError(
                        f"{name}: {pair} cannot both hold. They differ on {' × '.join(names)} by "
                        f"{100 * gap:.1f} points{f' in {area}' if len(parts) > 1 else ''}"
                    )
                if gap > 1e-9:
                    notes[f"{name}: {pair} differ by rounding, and the first is followed"] = None
            parts[area] = part.assign(COUNT, calibrate(part, targets).shares)
        done.append(Table.concat(list(parts.values())) if parts else table)
    return done, list(notes)


def _rounding_of_sums(table: Table, names: Sequence[str]) -> float:
    """How far rounding could move a margin's share of one level of these variables."""
    amounts = table["count"]
    cells = np.bincount(table.distinct(names)[1]).max()
    if amounts.sum() > _FEWEST_COUNTED:
        return 0
    return float(cells * _half_unit(amounts / (1 if amounts.sum() < 10 else 100)))


def _gap(first: Table, second: Table, names: Sequence[str]) -> float:
    place = Table.concat([first.select(names), second.select(names)]).distinct(names)[1]
    signed = [sign * t["count"] / t["count"].sum() for sign, t in ((1, first), (-1, second))]
    return float(np.abs(np.bincount(place, np.concatenate(signed))).max())


def _name(table: Table) -> str:
    return " × ".join(variable.name for variable in table.covariates)
