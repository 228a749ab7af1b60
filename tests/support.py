"""Small tasks and benchmarks that tests build on."""

from datetime import date, timedelta

import numpy as np
import pandas as pd
from typer.testing import CliRunner

import pollbench as pb
from pollbench.cli import app

DAY = date(2020, 11, 3)
OPTIONS = ("a", "b")
SEX = pb.Variable("sex", ("f", "m"))
AGE = pb.Variable("age", ("18-34", "35-59", "60+"))


def rng(seed=0):
    return np.random.default_rng(seed)


def topline(share, n=1000, days_before=0, area="X"):
    end = DAY - timedelta(days_before)
    return pb.Poll.topline({"a": share, "b": 1 - share}, n, area=area, end=end)


def people(n=400, seed=0, area="X", lean=0.0):
    """Respondents who are too old and too female, and whose vote depends on both."""
    draw = rng(seed)
    sex, age = draw.choice(2, n, p=[0.6, 0.4]), draw.choice(3, n, p=[0.2, 0.3, 0.5])
    vote = lean + 0.7 * sex - 0.6 * age + 0.4 + draw.normal(size=n) > 0
    return pd.DataFrame(
        {
            "area": area,
            "sex": np.array(SEX.levels)[sex],
            "age": np.array(AGE.levels)[age],
            "vote": np.where(vote, "a", "b"),
        }
    )


def census(areas=("X",)):
    cells = pd.MultiIndex.from_product(
        [list(areas), SEX.levels, AGE.levels], names=["area", "sex", "age"]
    )
    return cells.to_frame(index=False).assign(count=[15, 20, 16, 17, 21, 11] * len(areas))


def poll_of(frame, covariates=(SEX, AGE), options=OPTIONS, area="X", days_before=0):
    return pb.Poll.from_frame(
        frame, options, covariates, area=area, end=DAY - timedelta(days_before)
    )


def task_of(*polls, population=None, areas=("X",), **more):
    options = polls[0].options if polls else OPTIONS
    task = pb.Task(date=DAY, areas=areas, options=options, polls=polls, **more)
    if isinstance(population, pd.DataFrame):
        population = pb.Cells(population, election=None)
    return task if population is None else task.with_population(population)


def answer(estimator, task, seed=0, area="X"):
    return estimator.answers(task, rng(seed))[area]


def benchmark_of(*cases, name="made-up"):
    class MadeUp(pb.Benchmark):
        def cases(self):
            return cases

    MadeUp.name, MadeUp.country = name, "XX"
    return MadeUp()


def case_of(task, truth, name="2020", election=DAY, **more):
    truth = {area: (share, 1 - share) for area, share in truth.items()}
    return pb.Case(name=name, election=election, task=task, truth=truth, **more)


def survey_case(areas=("X", "Y", "Z"), truth=0.55, **more):
    """Respondents in each area, two covariate sets, and the census as the case's own source."""
    polls = [poll_of(people(seed=i, area=area), area=area) for i, area in enumerate(areas)]
    more.setdefault("populations", {"census": pb.Cells(census(areas), election=None)})
    sets = {"sex": ["sex"], "all": ["sex", "age"]}
    truths = dict.fromkeys(areas, truth)
    return case_of(task_of(*polls, areas=areas), truths, covariate_sets=sets, **more)


def estimator_of(name, function, sourced=False):
    """An estimator that calls `function(task, rng)` in each area."""

    class MadeUp(pb.AreaEstimator):
        uses_population = sourced

        def estimate_area(self, task, rng):
            return function(task, rng)

    MadeUp.name = name
    return MadeUp()


def source_of(name, function, **attributes):
    class MadeUp(pb.Source):
        def population(self, request):
            return function(request)

    for key, value in {"name": name, **attributes}.items():
        setattr(MadeUp, key, value)
    return MadeUp()


def run(*args, **options):
    """In this process, where a closure can record what it sees, unless workers are asked for."""
    usual = {"in_process": not {"jobs", "scheduler"} & set(options), "twins": False}
    return pb.run(*args, **{**usual, "progress": False, **options})


def entry(board, estimator, **where):
    """The one leaderboard row that matches."""
    for column, value in {"estimator": estimator, **where}.items():
        board = board[board[column] == value]
    assert len(board) == 1
    return board.iloc[0]


def cli(*args):
    return CliRunner(env={"COLUMNS": "200"}).invoke(
        app, [str(arg) for arg in args], catch_exceptions=False
    )
