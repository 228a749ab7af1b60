"""Toplines' shares: their scale, their sums, and likely slips."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from pollbench.core.errors import InputError
from pollbench.user_data.files.sheet import listing

# Published shares are rounded, so they can add up to a little over the whole.
ROUNDING = 1.03
# Rows that usually sum to no more than this are not counts, whatever n is.
_MOST_FOR_PERCENTS = 110
_NEIGHBOURS = 7


def denominators(figures: pd.DataFrame, sizes: pd.Series) -> pd.Series:
    """What each poll's figures are out of: 1, 100 or its n. The whole file is on one scale."""
    sums = figures.sum(axis=1, min_count=1).dropna()
    named = sums / sizes[sums.index]
    counted = named.median() > 0.5 and named.between(0.25, ROUNDING).all()
    if sums.median() > _MOST_FOR_PERCENTS and counted:
        return sizes
    return pd.Series(1 if sums.median() <= 2 else 100, sizes.index)


def require_sums(name: str, shares: pd.DataFrame, whole: pd.Series) -> None:
    """Refuse a poll whose shares come to more than everybody, or to next to nobody."""
    sums = shares.sum(axis=1)
    most = max(ROUNDING, 1 + 0.005 * shares.shape[1]) + 1e-9
    if len(rows := sums.index[(sums > most) | (sums <= most / 100)]):
        listed = shares.loc[rows[0]].dropna().index
        raise InputError(
            f"{name}: {', '.join(listed) or 'the shares'} sum to {(sums * whole)[rows[0]]:g} in "
            f"{listing('row', rows)}, and are read as shares of {whole[rows[0]]:g}",
            remedy="Correct them or, if a column is no option, choose the options with --option",
        )


def outlier_notes(name: str, polls: pd.DataFrame, shares: pd.DataFrame) -> Iterator[str]:
    """A note of the polls that are too far from those around them for chance or a house effect."""
    ordered = shares.loc[polls.sort_values("end", kind="stable").index]
    around = ordered.groupby(polls["race"]).rolling(_NEIGHBOURS, 3, center=True).median()
    usual = around.droplevel(0).loc[shares.index]
    # On this scale a share's standard error is 1 / √n, whatever its size.
    first, second = (2 * np.arcsin(np.sqrt(table.clip(upper=1))) for table in (shares, usual))
    excess = pd.DataFrame(first - second).abs().sub(0.2 + 3 / np.sqrt(polls["n"]), axis=0)
    odd = excess[(excess > 0).any(axis=1)]
    if len(odd):
        row, *others = odd.max(axis=1).sort_values(ascending=False, kind="stable").index
        option = str(odd.loc[row].idxmax())
        there, near = (float(table[option][row]) for table in (shares, usual))
        also = f". Also suspect: {listing('row', others)}" if others else ""
        yield (
            f"{name}: row {row} is suspect, and was counted: {option} has {there:.1%} there, "
            f"and {near:.1%} in the polls around it{also}"
        )
