"""How sure a figure or a gap is. Units are left out in turn, and one election's miss is moved.

A figure is a ratio of sums. Its `top` and `bottom` hold each unit's part, along their last axis.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd
import scipy

from pollbench.core.intervals import Z95, wilson
from pollbench.core.table import Floats
from pollbench.results.summary import ENTRY, Entry, by_area, ratio_parts
from pollbench.scores import scored

Loss = Callable[[Any], Any]
# The spread of two says next to nothing, and is now and then close to 0 by chance.
FEWEST_UNITS = 3
# At a share of 50%: the most by which all of an election's polls are expected to miss together,
# which is about two SDs of that miss in US races, and how well the raw polls reveal it.
_LARGEST_MISS, _DOUBT = 0.03, 0.015


def ratio(top: Floats, bottom: Floats) -> Floats:
    """The figure, or NaN where nothing counts toward it."""
    return _divided(top.sum(axis=-1), bottom.sum(axis=-1))


def left_out(top: Floats, bottom: Floats) -> Floats:
    """The figure with each unit left out in turn. NaN for a unit that does not count."""
    rest = (part.sum(axis=-1, keepdims=True) - part for part in (top, bottom))
    return np.where((top != 0) | (bottom != 0), _divided(*rest), np.nan)


def _divided(top: Floats, bottom: Floats) -> Floats:
    return np.asarray(top / np.where(np.abs(bottom) > 1e-14, bottom, np.nan))


def margin(values: Floats) -> Floats:
    """Half the 95% interval of a figure with these `left_out` values. NaN with too few."""
    known = np.isfinite(values)
    units = known.sum(axis=-1)
    mean = np.where(known, values, 0).sum(axis=-1) / units.clip(1)
    squares = np.where(known, values - mean[..., None], 0) ** 2
    variance = squares.sum(axis=-1) * (units - 1) / units.clip(1)
    half = scipy.special.stdtrit((units - 1).clip(1), 0.975) * np.sqrt(variance)
    return np.where(units >= FEWEST_UNITS, half, np.nan)


def gaps(top: Floats, bottom: Floats, loss: Loss, leader: int) -> tuple[Floats, Floats]:
    """Each row's loss less that of the row `leader`, and half the gap's 95% interval."""
    whole, parts = loss(ratio(top, bottom)), loss(left_out(top, bottom))
    return whole - whole[leader], margin(parts - parts[leader])


def share_interval(top: Floats, bottom: Floats, trials: float) -> tuple[float, float]:
    """Wilson's interval for one share, at as many of its `trials` as its units' spread is worth."""
    share, half = float(ratio(top, bottom)), float(margin(left_out(top, bottom)))
    if np.isnan(share):
        return np.nan, np.nan
    # Units that all agree say nothing of how alike their trials are, so each counts as one.
    worth = Z95**2 * share * (1 - share) / half**2 if half > 1e-12 else np.count_nonzero(bottom)
    lower, upper = wilson(np.clip(share, 0, 1), min(float(worth), trials))
    return max(float(lower), 0), min(float(upper), 1)


class Versions:
    """Scored areas as they were and, in one election, without its shared miss.

    The `unit` is the election (in an urn, the replicate) where there are several, or else the area.
    `estimates` are the rows behind the `areas`, which only one election of several areas needs.
    """

    def __init__(self, areas: pd.DataFrame, estimates: pd.DataFrame) -> None:
        self.unit = "election" if areas["election"].nunique() > 1 else "area"
        self._areas = [areas]
        if self.unit == "area" and areas["area"].nunique() > 1:
            self._areas += map(by_area, without_shared_miss(estimates))

    def parts(self, name: str, entries: Sequence[Entry]) -> Iterator[tuple[Floats, Floats]]:
        """For each version, the top and bottom of a figure, shaped (entry, unit)."""
        for areas in self._areas:
            top, bottom = ratio_parts(name, areas)
            sums = areas.assign(top=top, bottom=bottom).groupby([*ENTRY, self.unit])
            wide = sums[["top", "bottom"]].sum().unstack(fill_value=0).reindex(list(entries))
            yield wide["top"].to_numpy(float), wide["bottom"].to_numpy(float)

    def gap_intervals(
        self, name: str, entries: Sequence[Entry], loss: Loss
    ) -> tuple[Floats, Floats]:
        """The ends of each entry's gap to the first, which span those of every version."""
        by_version = np.array([gaps(*parts, loss, 0) for parts in self.parts(name, entries)])
        return (by_version[:, 0] - by_version[:, 1]).min(axis=0), by_version.sum(axis=1).max(axis=0)


def without_shared_miss(rows: pd.DataFrame) -> Iterator[pd.DataFrame]:
    """One election's estimates, scored again with the miss that its polls share taken out.

    That miss is luck, which favours whichever entry leans against it. Its size is not known, so
    there is a version for each end of its range, for each option.
    """
    facts = rows.drop_duplicates(["case", "area", "option"])
    by_option = facts.assign(miss=facts["unweighted"] - facts["truth"]).groupby("option")
    shares, seen = by_option["truth"].mean().clip(0.001, 0.999), by_option["miss"].mean().fillna(0)
    scale = 2 * np.sqrt(shares * (1 - shares))
    # With two options, the second's range is the first's.
    for option in shares.index[: 1 if len(shares) == 2 else None]:
        # What one option gains, the others lose in proportion.
        toward = (-shares / (1 - shares[option])).mask(shares.index == option, 1) * scale[option]
        for doubt in (-_DOUBT, _DOUBT):
            miss = (seen + doubt * toward).clip(-_LARGEST_MISS * scale, _LARGEST_MISS * scale)
            moved = scored(rows.assign(truth=rows["truth"] + rows["option"].map(miss)))
            moved["crps"] += _normal_crps(moved) - _normal_crps(rows)
            yield (
                _with_winners(moved) if rows[["called", "brier"]].notna().any(axis=None) else moved
            )


def _normal_crps(rows: pd.DataFrame) -> "pd.Series[float]":
    """Draws are not kept, so a normal stands in for how their score moves with the truth."""
    se = rows["se"].clip(lower=1e-12)
    z = (rows["truth"] - rows["estimate"]) / se
    density = np.exp(-(z**2) / 2) / np.sqrt(2 * np.pi)
    return pd.Series(se * (z * (2 * scipy.special.ndtr(z) - 1) + 2 * density - 1 / np.sqrt(np.pi)))


def _with_winners(rows: pd.DataFrame) -> pd.DataFrame:
    """The rows with `called` and `brier` worked out again, wherever they have them."""
    answer = rows.groupby([*ENTRY, "case", "area"], sort=False).ngroup()

    def total(values: pd.Series) -> pd.Series:
        return values.groupby(answer).transform("sum")

    ahead, won = (
        rows[n] == rows[n].groupby(answer).transform("max") for n in ("estimate", "truth")
    )
    return rows.assign(
        called=(total(ahead & won) / total(ahead)).where(rows["called"].notna()),
        brier=(total((rows["win_probability"] - won / total(won)) ** 2) / 2).where(
            rows["brier"].notna()
        ),
    )
