"""Several answers as a chain of binary stages: turnout, each third party, then the two leaders."""

import copy
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from operator import attrgetter
from typing import Literal, Self

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from pollbench.core.parts.base_weights import worth
from pollbench.core.table import Floats, Table

_CHUNK = 1_000_000
StageKind = Literal["turnout", "third_party", "leaders"]
Chances = NDArray[np.float32]
# A fitted stage: each cell's chance of success in each draw, shaped (cell, draw).
Model = Callable[[Table], Chances]


@dataclass(frozen=True)
class Stage:
    """A binary choice, and how those who faced it chose: `successes` of `trials` in each cell.

    The counts allow for turnout, base weights and clusters, so they need not be whole.
    """

    kind: StageKind
    cells: Table
    successes: Floats
    trials: Floats


@dataclass(frozen=True)
class Tally:
    """A poll by cell: `votes` shaped (cell, answer), and of its `people`, how many are `voters`.

    `standing` is shaped (area, answer), with a last row for interviews of no known area.
    `people` is None where turnout is not to be modelled. Where the interviews have unequal
    weights, `squares` is the same tally under their squares.
    """

    cells: Table
    votes: Floats
    standing: NDArray[np.bool_]
    voters: Floats
    people: Floats | None
    squares: "Tally | None" = None

    def take(self, rows: NDArray[np.bool_]) -> "Tally":
        people = None if self.people is None else self.people[rows]
        squares = None if self.squares is None else self.squares.take(rows)
        return Tally(
            self.cells.take(rows),
            self.votes[rows],
            self.standing,
            self.voters[rows],
            people,
            squares,
        )


class Chain:
    """The stages of a tally, each fitted by `fit`. The smallest answer leaves the chain first.

    `rng` breaks ties, which would otherwise favour an answer for its place in the list.
    """

    def __init__(
        self, tally: Tally, fit: Callable[[Stage], Model], rng: Generator | None = None
    ) -> None:
        def fitted(kind: StageKind, count: Callable[[Tally], Floats]) -> Model:
            counts = count(tally)
            if tally.squares is not None:
                counts *= worth(counts.sum(axis=1), count(tally.squares).sum(axis=1))
            successes, trials = counts[0], counts.sum(axis=0)
            # With nobody to learn from, one empty cell leaves the model at its prior.
            rows = np.flatnonzero(trials) if trials.any() else np.zeros(1, dtype=np.intp)
            return fit(Stage(kind, tally.cells.take(rows), successes[rows], trials[rows]))

        self._turnout = None
        if tally.people is not None and (tally.voters < tally.people).any():
            self._turnout = fitted("turnout", _turning_out)
        totals = tally.votes.sum(axis=0)
        order = np.argsort(totals, kind="stable")
        # A tie for the lead needs no breaking, since the last stage treats both alike.
        if rng is not None and (np.diff(totals[order])[:-1] == 0).any():
            order = np.lexsort((rng.random(len(totals)), totals))
        contested = tally.standing[np.unique(tally.cells["area"])].any(axis=0)
        # An answer that nobody could give cannot be one of the leaders.
        self._order = order = np.concatenate([order[~contested[order]], order[contested[order]]])
        self._standing = tally.standing
        later = np.logical_or.accumulate(tally.standing[:, order[:0:-1]], axis=1)[:, ::-1]
        # For each stage, the areas where it is a choice: its answer stands, and a later one too.
        self._open = (tally.standing[:, order[:-1]] & later).T
        self._models = []
        for i in range(len(order) - 1):
            kind: StageKind = "leaders" if i == len(order) - 2 else "third_party"
            self._models.append(fitted(kind, partial(self._choosing, i)))

    def means(self, cells: Table, options: int, draws: int) -> Floats:
        """Each cell's mean chance of each option, over so many `draws`."""
        means = np.zeros((len(cells), options))
        for rows in chunks(len(cells), draws):
            for answer, chances in self.chances(cells.take(rows)):
                if answer < options:
                    means[rows, answer] = chances.mean(axis=1)
        return means

    def _choosing(self, i: int, tally: Tally) -> Floats:
        """Each cell's successes at stage i, and below them its failures."""
        later = tally.votes[:, self._order[i + 1 :]].sum(axis=1)
        faced = self._open[i][tally.cells["area"]]
        return np.asarray(np.array([tally.votes[:, self._order[i]], later]) * faced)

    def centre(self) -> Self | None:
        """The chain of its models' own `centre`, if all have one: a single typical draw."""
        models = [*filter(None, [self._turnout]), *self._models]
        if not all("centre" in dir(model) for model in models):
            return None
        chain, centre = copy.copy(self), attrgetter("centre")
        chain._turnout = self._turnout and centre(self._turnout)
        chain._models = list(map(centre, self._models))
        return chain

    def chances(self, cells: Table) -> Iterator[tuple[int, Chances]]:
        """Each answer, with the chance that a member of each cell votes and gives it.

        An answer's chances are overwritten when the next is asked for.
        """
        remaining = self._turnout(cells) if self._turnout else np.ones((1, 1), dtype=np.float32)
        # Where nobody votes the chance can round to zero, and the shares would be 0 / 0.
        remaining = remaining.clip(min=1e-7)
        for i, model in enumerate(self._models):
            chosen, settled = model(cells), ~self._open[i][cells["area"]]
            chosen[settled] = self._standing[cells["area"][settled], self._order[i], None]
            if self._turnout or i:
                chosen *= remaining
            yield self._order[i], chosen
            remaining = np.subtract(remaining, chosen, out=chosen)
        yield self._order[-1], remaining


def _turning_out(tally: Tally) -> Floats:
    assert tally.people is not None
    return np.array([tally.voters, tally.people - tally.voters])


def chunks(cells: int, draws: int) -> Sequence[NDArray[np.intp]]:
    """Runs of rows whose draws fit the processor's cache, so that a frame is never held whole."""
    # A cell's terms take room too, which counts where there is only one draw.
    return np.array_split(np.arange(cells), 1 + cells * (draws + 16) // _CHUNK)
