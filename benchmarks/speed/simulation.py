"""A simulated election of any size, as a task or as the files that `adjust` reads."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path

import numpy as np
from scipy.special import expit

import pollbench as pb

DAY = date(2020, 11, 2)
LEVELS = {"sex": 2, "age": 7, "education": 5, "race": 4, "past_vote": 3}
ANSWERS = ("blue", "red", "other", pb.NOT_VOTING)
SEVEN = ("blue", "red", "orange", "green", "purple", "yellow", "grey")


@dataclass
class Election:
    """A poll of `people` across `size` areas, which hears too often from the educated.

    The frame has every combination of `levels`, or at most `most_cells` of them, as microdata do.
    `nested` puts the areas in strata in states in regions. `truth` is the first answer's share of
    the first two, in each area.
    """

    size: int
    people: int
    levels: Mapping[str, int] = field(default_factory=LEVELS.copy)
    answers: Sequence[str] = ANSWERS
    nested: bool = False
    most_cells: int | None = None

    def __post_init__(self) -> None:
        rng = np.random.default_rng(0)
        shape = (self.size, *self.levels.values())
        kept = np.arange(min(math.prod(shape), self.most_cells or math.prod(shape)))
        if len(kept) < math.prod(shape):
            kept = np.sort(rng.choice(math.prod(shape), len(kept), replace=False))
        area, *codes = np.unravel_index(kept, shape)
        wider = {"stratum": 10, "state": 48, "region": 400} if self.nested else {}
        self.places = {name: np.arange(self.size) // members for name, members in wider.items()}
        self.lean, counts = rng.normal(size=self.size), rng.gamma(1, size=len(area))

        def chances(answer: str) -> pb.Floats:
            local = {"red": 0, pb.NOT_VOTING: -0.7}.get(answer, -3) + rng.normal(0, 0.15, self.size)
            local += rng.choice([-0.3, 0.3]) * self.lean
            local += sum(rng.normal(0, 0.15, self.size)[place] for place in self.places.values())
            return np.asarray(expit(local[area] + sum(rng.normal(0, 0.4, 7)[c] for c in codes)))

        # Each answer, from the last, takes its part of those who remain.
        chain = np.array([chances(answer) for answer in self.answers[:0:-1]])
        major = counts * (1 - chain[:-1]).prod(axis=0)
        self.truth = np.bincount(area, major * (1 - chain[-1])) / np.bincount(area, major)

        self.areas = _variable("area", self.size)
        columns = dict(zip(map(_variable, self.levels, self.levels.values()), codes, strict=True))
        cells = pb.Table({self.areas: area, **columns})
        odds = counts * np.exp(0.25 * cells["education"])
        asked = rng.choice(len(area), self.people, p=odds / odds.sum())
        said = [rng.random(self.people) < chance[asked] for chance in chain]
        votes = np.select(said, range(len(chain), 0, -1))
        self.interviews = cells.take(asked).assign(pb.Variable("vote", tuple(self.answers)), votes)
        self.cells = cells.assign(pb.Variable("count"), 100 * counts)

    def task(self) -> pb.Task:
        areas, outside = self.areas.levels, self.answers[2:]
        task = pb.Task(
            date=DAY,
            areas=[*areas, "nation"],
            nation="nation",
            options=self.answers[:2],
            polls=[pb.Poll.from_table(self.interviews, area="nation", end=DAY, outside=outside)],
            predictors={"lean": dict(zip(areas, self.lean, strict=True))},
            nesting={n: dict(zip(areas, map(str, p), strict=True)) for n, p in self.places.items()},
            sizes=dict.fromkeys(areas, 1),
        )
        return task.with_population(pb.Cells(self.cells, election=None))

    def write(self, folder: Path) -> list[str]:
        """Write the poll and the frame, and return the arguments that adjust one to the other."""
        poll, frame = str(folder / "poll.csv"), str(folder / "cells.csv")
        self.interviews.to_frame().to_csv(poll, index=False)
        self.cells.to_frame().to_csv(frame, index=False, float_format="%.6g")
        return ["adjust", poll, "--outcome", "vote", "--population", frame, "--area", "area"]


def seats(size: int = 650, people: int = 20_000) -> Election:
    return Election(size, people, {"sex": 2, "age": 4, "education": 4, "tenure": 5}, SEVEN)


def large(size: int = 50, people: int = 200_000, cells: int = 1_000_000) -> Election:
    more = {"income": 5, "religion": 4, "tenure": 3, "density": 3, "work": 3}
    flags = dict.fromkeys(("married", "parent", "union", "veteran"), 2)
    return Election(size, people, LEVELS | more | flags, SEVEN, most_cells=cells)


def _variable(name: str, size: int) -> pb.Variable:
    return pb.Variable(name, tuple(f"{name}-{level:0{len(str(size))}}" for level in range(size)))
