"""Opinion as a random walk in each area, seen through sampling noise and house effects.

The walk's precision is tridiagonal, so one banded solve gives what a Kalman filter would, for all
the areas and houses together. Variances are those of a share of 50%, and every option takes the
same weights, so the shares add up.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date

import numpy as np
import scipy

from pollbench import Floats
from pollbench_plugins.series.figures import Series


@dataclass(frozen=True)
class Tracked:
    """Each area's shares, each pollster's effect on them, and three parts of their variance at 50%.

    Only `noise` scatters the areas' figures. `common` is the doubt about house effects that all
    the areas share, and `unseen` the drift since an area's last poll.
    """

    shares: Floats
    houses: dict[str, Floats]
    noise: Floats
    common: float
    unseen: Floats

    @property
    def variances(self) -> Floats:
        return self.noise + self.common + self.unseen


def track(
    series: Mapping[str, Series], day: date, drift: float, house_sd: float, poll_sd: float
) -> Tracked:
    """Opinion on this day. The SDs are of a day's step, a house's effect and a poll's own error."""
    polls = [poll for polled in series.values() for poll in polled.polls]
    shares = np.vstack([polled.shares for polled in series.values()])
    sizes = np.concatenate([polled.effective_sizes() for polled in series.values()])
    precision = 1 / (0.25 / sizes + poll_sd**2)
    area = np.repeat(np.arange(len(series)), [len(polled.polls) for polled in series.values()])
    days = np.array([(poll.end - day).days for poll in polls])
    span = np.ptp(days) + 1
    _, first, state = np.unique(area * span + days, return_index=True, return_inverse=True)
    states = np.column_stack([area, days])[first]
    names = sorted({poll.pollster for poll in polls} - {""})
    codes = {name: code for code, name in enumerate(names)}
    # A poll with no pollster belongs to no house: it goes in a last place, which is cut off.
    house = np.array([codes.get(poll.pollster, len(names)) for poll in polls])
    cross = np.zeros((len(states), len(names) + 1))
    by_state, by_house = (np.zeros((size, shares.shape[1])) for size in cross.shape)
    np.add.at(cross, (state, house), precision)
    np.add.at(by_state, state, precision[:, None] * shares)
    np.add.at(by_house, house, precision[:, None] * shares)
    cross, by_house = cross[:, :-1], by_house[:-1]

    linked = states[1:, 0] == states[:-1, 0]
    links = linked / (drift**2 * np.where(linked, np.diff(states[:, 1]), 1))
    diagonal = np.bincount(state, precision) + np.append(links, 0) + np.append(0, links)
    root = scipy.linalg.cholesky_banded(np.array([np.append(0, -links), diagonal]))
    solved = scipy.linalg.cho_solve_banded((root, False), np.hstack([cross, by_state]))
    spill, raw = solved[:, : len(names)], solved[:, len(names) :]

    information = house_sd**2 * (np.diag(cross.sum(axis=0)) - cross.T @ spill)
    covariance = house_sd**2 * np.linalg.inv(np.eye(len(names)) + information)
    effects = covariance @ (by_house - cross.T @ raw)
    last = np.append(~linked, True)
    doubts, total = np.sum(spill[last] @ covariance * spill[last], axis=1), spill[last].sum(axis=0)
    pairs = max(len(series) * (len(series) - 1), 1)
    common = float(np.clip((total @ covariance @ total - doubts.sum()) / pairs, 0, doubts.min()))
    return Tracked(
        raw[last] - spill[last] @ effects,
        dict(zip(names, effects, strict=True)),
        # The last pivot of an area's factor is the precision of its last state.
        root[1, last] ** -2 + doubts - common,
        common,
        -(drift**2) * states[last, 1],
    )


def spread(shares: Floats, sizes: Floats | float) -> Floats:
    """A share's variance over that of 50%. Two more votes each way keep it above zero."""
    padded = (shares * sizes + 2) / (sizes + 4)
    return np.asarray(4 * padded * (1 - padded))
