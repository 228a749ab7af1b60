"""Sources and benchmarks with one bug each, and the law that must catch it."""

import itertools
import threading
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import pollbench as pb
from support import DAY, benchmark_of, case_of, source_of, survey_case, task_of, topline

CALLS = itertools.count(1)


def even(request, area=None, first=1):
    variable = request.variables[0]
    cells = pd.MultiIndex.from_product(
        [[area or request.areas[0]], *(v.levels for v in request.variables)],
        names=["area", *(v.name for v in request.variables)],
    ).to_frame(index=False)
    counts = np.where(cells[variable.name] == variable.levels[0], first, 1)
    return pb.Cells(cells.assign(count=counts), election=None)


def recodes_in_place(request):
    request.polls[0].interviews["vote"][:] = 0
    return even(request)


def keeps_a_lock(request):
    population = even(request)
    population.lock = threading.Lock()
    return population


@pytest.mark.parametrize(
    ("population", "law"),
    [
        (even, None),
        (lambda request: even(request).cells(), "answers-or-refuses"),
        (lambda request: even(request, area="Urn"), "fits-the-polls"),
        (lambda request: even(request, first=next(CALLS)), "same-population"),
        (recodes_in_place, "inputs-unchanged"),
        (keeps_a_lock, "pickles"),
    ],
)
def test_a_sources_bug_is_caught(population, law):
    source = source_of("made-up", population, country="urn", needs=("party",))
    table = pb.check(source, examples=1, laws=law or ())
    assert table["ok"].all() == (law is None)


def test_a_source_that_meets_no_benchmark_does_not_pass():
    table = pb.check(source_of("made-up", even, country="XX"))
    assert set(table["status"]) == {"refused"}


class Unseeded(pb.Urn):
    name = "unseeded"

    def draw(self, rng):
        return case_of(task_of(topline(0.5, n=next(CALLS))), {"X": 0.5})


class Stuck(pb.Urn):
    name = "stuck"

    def draw(self, rng):
        return case_of(task_of(topline(np.random.default_rng(0).uniform(0.4, 0.6))), {"X": 0.5})


def with_a_lock(case):
    return replace(case, labels={"X": threading.Lock()})


SOUND = case_of(task_of(topline(0.7)), {"X": 0.68})
MISDATED = pb.Election(DAY.replace(year=2016), {"X": (0.68, 1 - 0.68)})
LEAKY = task_of(areas=("X", "Y"), predictors={"lean": {"X": 0.6, "Y": 0.4}})
WRONG = pb.Cells(pd.DataFrame({"area": ["X"], "race": ["white"], "count": [1]}), election=None)


@pytest.mark.parametrize(
    ("benchmark", "law"),
    [
        (benchmark_of(SOUND, SOUND), "gives-cases"),
        (Unseeded(), "same-cases"),
        (benchmark_of(with_a_lock(SOUND)), "pickles"),
        (Stuck(), "replicates-differ"),
        (benchmark_of(replace(SOUND, task=task_of(history=[MISDATED]))), "hides-the-truth"),
        (benchmark_of(case_of(LEAKY, {"X": 0.6, "Y": 0.4})), "hides-the-truth"),
        (benchmark_of(case_of(SOUND.task, {"X": 0.32})), "polls-resemble-truth"),
        (benchmark_of(survey_case(populations={"census": WRONG})), "populations-fit"),
    ],
)
def test_a_benchmarks_bug_is_caught_by_its_law_alone(benchmark, law):
    table = pb.check(benchmark)
    (failure,) = table[~table["ok"]].itertuples()
    assert (failure.law, failure.status) == (law, "failed")
