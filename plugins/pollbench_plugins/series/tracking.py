"""Opinion as a random walk in each area, seen through sampling noise and house effects.

One linear system gives what a Kalman filter would, for all the areas together. Variances are those
of a share of 50%, and every option takes the same weights, so the shares add up.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date

import numpy as np

from pollbench import Floats
from pollbench_plugins.series.figures import Series
from pollbench_plugins.series.walk import Ties, walk_of
from pollbench_plugins.weighting.respondents import cell_sums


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
    housed = house < len(names)
    ties = Ties(state[housed], house[housed], precision[housed], len(names))
    by_state = cell_sums(state, precision, shares)

    linked = states[1:, 0] == states[:-1, 0]
    links = linked / (drift**2 * np.where(linked, np.diff(states[:, 1]), 1))
    diagonal = np.bincount(state, precision) + np.append(links, 0) + np.append(0, links)
    walk = walk_of(diagonal, links, len(names))
    last = np.append(~linked, True)
    raw = walk.solve(by_state)
    # Each house's weight in each area's last figure. No area's walk reaches another's.
    reach = walk.solve(1.0 * last)
    spill = np.zeros((len(series), len(names) + 1))
    np.add.at(spill, (area, house), precision * reach[state])
    spill = spill[:, :-1]
    # The doubts need only as many directions as there are areas or houses, whichever are fewer.
    directions, loadings = np.linalg.qr(spill.T)
    leans = cell_sums(house, precision, shares - raw[state], len(names) + 1)[:-1]
    solved = walk.solve_houses(ties, house_sd, np.hstack([house_sd**2 * leans, directions]))
    effects, along = np.hsplit(solved, [raw.shape[1]])
    covariance = house_sd**2 * directions.T @ along

    doubts, total = np.sum(covariance @ loadings * loadings, axis=0), loadings.sum(axis=1)
    pairs = max(len(series) * (len(series) - 1), 1)
    common = float(np.clip((total @ covariance @ total - doubts.sum()) / pairs, 0, doubts.min()))
    return Tracked(
        raw[last] - spill @ effects,
        dict(zip(names, effects, strict=True)),
        # The last pivot of an area's factor is the precision of its last state.
        walk.pivots[last] ** -2 + doubts - common,
        common,
        -(drift**2) * states[last, 1],
    )


def spread(shares: Floats, sizes: Floats | float) -> Floats:
    """A share's variance over that of 50%. Two more votes each way keep it above zero."""
    padded = (shares * sizes + 2) / (sizes + 4)
    return np.asarray(4 * padded * (1 - padded))
