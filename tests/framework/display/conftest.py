"""A run, an adjustment and an average, in which every name is markup."""

from datetime import date, timedelta

import numpy as np
import pandas as pd
import pytest

import pollbench as pb
from support import DAY, benchmark_of, census, estimator_of, people, rng, run, survey_case

OPTIONS = ("<script>alert(1)</script>", "a.b['c\"]\\", "constructor")
AREAS = [f"</script><!--{i}" for i in range(14)]
LONG = "an-estimator-with-a-name-that-no-axis-has-room-for/and=a-setting_or_two"


def seats_case():
    draw = rng()
    truth = dict(zip(AREAS, draw.dirichlet([9, 8, 4], len(AREAS)), strict=True))
    previous = {area: draw.dirichlet(200 * shares) for area, shares in truth.items()}
    polls = [
        pb.Poll.topline(
            dict(zip(OPTIONS, draw.dirichlet(300 * truth[area]), strict=True)),
            100 + 40 * place,
            area=area,
            end=DAY - timedelta(days),
            pollster="<img src=x>",
        )
        for place, area in enumerate(AREAS)
        for days in range(5 if place == 1 else 1)
    ]
    task = pb.Task(
        date=DAY,
        areas=AREAS,
        options=OPTIONS,
        polls=polls,
        seats=dict.fromkeys(AREAS, 1),
        history=[pb.Election(date(2016, 1, 1), previous)],
    )
    traits = {"<u>trait": dict(zip(AREAS, draw.normal(size=len(AREAS)), strict=True))}
    return pb.Case(name="<i>", election=DAY, task=task, truth=truth, traits=traits)


def drawing(name, shift):
    def estimate(task, rng):
        # Its own prior keeps each from being folded into another where the shift does nothing.
        draws = rng.dirichlet(task.poll.counts() + 1 + shift, 200)
        return pb.Estimate.from_draws(np.roll(draws, shift, axis=1), task)

    return estimator_of(name, estimate)


@pytest.fixture(scope="session")
def results():
    cells = census(("X", "Y", "Z"))
    populations = {"census": pb.Cells(cells, election=None), "exit": pb.Cells(cells, election=DAY)}
    benchmarks = [
        benchmark_of(seats_case(), name="<h1>seats"),
        benchmark_of(survey_case(populations=populations), name="survey"),
        "urn-fair",
    ]
    estimators = ["unweighted", "raking", drawing("<script>", 0), drawing("wrong", 1)]
    estimators += [drawing(LONG, 2), "last-result"]
    return run(benchmarks, estimators=estimators, replicates=4, twins=True)


@pytest.fixture(scope="session")
def adjustment():
    poll = people().drop(columns="area").replace({"a": OPTIONS[0]})
    estimators = ["raking", "mubp:fit=two-step"]
    return pb.adjust(poll, "vote", census().drop(columns="area"), estimators=estimators, by="age")


@pytest.fixture(scope="session")
def averages():
    shares = np.array([0.48, 0.52, 0.5, 0.47, 0.53, 0.51])
    polls = {"date": pd.date_range("2020-10-01", periods=6), "pollster": ["<img src=x>", "B"] * 3}
    polls |= {"n": 800, OPTIONS[0]: shares, "b": 1 - shares}
    return pb.average(pd.DataFrame(polls), estimators=["ema", "mean"])
