"""A chain's chances, added up over the cells of a frame."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import scipy
from numpy.random import Generator

from pollbench.core.answer import Answer
from pollbench.core.parts.bootstrap import redrawn, replicates_for
from pollbench.core.parts.cells import SQUARES
from pollbench.core.parts.chain import Chain, chunks
from pollbench.core.table import Floats, Ints, Table

# So many cells give an area's SD to about a hundredth, which is less than the draws' own noise.
_ENOUGH_CELLS, _ENOUGH_IN_AN_AREA = 100_000, 2000


@dataclass(frozen=True)
class Votes:
    """The part of an area's people who vote for each option, shaped (draw, option).

    Where the frame is a survey, `factors` is what redrawing its records multiplies each draw by.
    """

    draws: Floats
    factors: Floats | None = None

    @classmethod
    def pooled(cls, parts: Sequence["Votes"]) -> "Votes":
        """The draws of all the `parts`, such as those of several Markov chains."""
        factors = [part.factors for part in parts if part.factors is not None]
        return cls(np.vstack([p.draws for p in parts]), np.vstack(factors) if factors else None)

    @property
    def redrawn(self) -> Floats:
        """The draws, with the sampling error of the frame."""
        return self.draws if self.factors is None else self.draws * self.factors

    def answer(self, diagnostics: Mapping[str, float | str]) -> Answer:
        """The shares of these votes, with the given `diagnostics`."""
        shares = _shares(self.redrawn)
        answer = Answer.from_draws(shares, diagnostics)
        if self.factors is None or answer.se is None:
            return answer
        moved = (shares - _shares(self.draws)).std(axis=0)
        return replace(answer, source_se=np.minimum(moved, answer.se))


def _shares(votes: Floats) -> Floats:
    return np.asarray(votes / votes.sum(axis=1, keepdims=True))


def area_draws(
    chain: Chain, frame: Table, options: int, draws: int, rng: Generator
) -> dict[str, Votes]:
    """Each area's votes."""
    codes, place = np.unique(frame["area"], return_inverse=True)
    shares = frame["count"] / np.bincount(place, frame["count"])[place]
    most = max(_ENOUGH_CELLS // len(codes), _ENOUGH_IN_AN_AREA)
    if np.bincount(place).max() > most and (centre := chain.centre()):
        means = centre.means(frame, options, 1)
        picked = _sampled(place, shares, means, most, rng)
        totals, _ = _added_up(chain, frame, place, picked, options, draws)
        # The sample gives only how far each draw is from the centre, which has every cell.
        for votes, column in zip(totals, means.T, strict=True):
            whole, part = (np.bincount(place, w * column) for w in (shares, picked))
            votes *= np.divide(whole, part, out=np.ones(len(part)), where=part > 0)[:, None]
    else:
        totals, means = _added_up(chain, frame, place, shares, options, draws)
    totals = totals.transpose(1, 2, 0)
    names = [frame.variables["area"].levels[code] for code in codes]
    if SQUARES.name not in frame:
        return dict(zip(names, map(Votes, totals), strict=True))
    replicates = min(replicates_for(means.size), draws)
    by_area = np.split(np.argsort(place, kind="stable"), np.cumsum(np.bincount(place))[:-1])
    found = {}
    for name, votes, rows in zip(names, totals, by_area, strict=True):
        factors = _factors(frame.take(rows), means[rows], replicates, rng)
        # In turn, but each area in its own order, so that the nation's sum has more replicates.
        found[name] = Votes(votes, factors[rng.permutation(draws) % replicates])
    return found


def _added_up(
    chain: Chain, frame: Table, place: Ints, shares: Floats, options: int, draws: int
) -> tuple[Floats, Floats]:
    """Votes shaped (option, area, draw) and, for a frame that is a survey, each cell's means."""
    totals, means = np.zeros((options, place.max() + 1, draws)), np.zeros((len(frame), options))
    used = np.flatnonzero(shares)
    for rows in (used[part] for part in chunks(len(used), draws)):
        areas, at = np.unique(place[rows], return_inverse=True)
        entries = shares[rows].astype(np.float32), at, np.arange(len(rows) + 1)
        weights = scipy.sparse.csc_array(entries, shape=(len(areas), len(rows)))
        for answer, chances in chain.chances(frame.take(rows)):
            if answer < options:
                totals[answer, areas] += np.asarray(weights @ chances)
                if SQUARES.name in frame:
                    means[rows, answer] = chances.mean(axis=1)
    return totals, means


def _sampled(place: Ints, shares: Floats, means: Floats, most: int, rng: Generator) -> Floats:
    """The cells' shares of their areas, estimated from at `most` so many cells in each.

    A cell is drawn by its part of each option's votes, so a small party's few cells are not missed.
    """
    votes = (shares * column for column in means.T)
    parts = sum((v / np.bincount(place, v).clip(1e-300)[place] for v in votes), shares)
    expected = most * parts / np.bincount(place, parts)[place]
    # Shuffled, since an even stride through a regular frame would keep meeting the same levels.
    order, picks = np.argsort(place + rng.random(len(place)) / 2), np.empty(len(place))
    picks[order] = np.diff(np.floor(np.cumsum(expected[order]) + rng.random()), prepend=0)
    return np.where(np.bincount(place)[place] > most, shares * picks / expected, shares)


def _factors(cells: Table, chances: Floats, replicates: int, rng: Generator) -> Floats:
    """Each option's votes in each replicate of an area's records, over their mean.

    It takes the cells' mean `chances`, which costs next to nothing beside redoing every draw.
    """
    counts = redrawn(cells["count"], cells[SQUARES.name], replicates, rng)
    votes = _shares(counts) @ chances
    mean = votes.mean(axis=0)
    return np.asarray(np.divide(votes, mean, out=np.ones_like(votes), where=mean > 0))
