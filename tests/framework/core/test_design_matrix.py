"""A penalised method, written as an author would, on polls that miss part of the population."""

import numpy as np
import pandas as pd
import pytest

import pollbench as pb
from pollbench_plugins.estimators import DoublyRobust, Ipw, Mubp
from support import answer, census, people, poll_of, task_of

PENALTY = 0.02
NO_ELDERS = people().query("age != '60+'")


class Ridge(pb.AreaEstimator):
    """Linear calibration that stops short of the population's means."""

    name = "ridge"
    uses_population = uses_base_weights = True
    penalised: bool = True

    def estimate_area(self, task, rng):
        sample = pb.Sample.of(task, complete=False)
        base = sample.base_weights()
        design = pb.DesignMatrix(sample.interviews, base, penalised=self.penalised)
        x, means = design.x, design.means(task.population)
        tilt = np.linalg.solve((x.T * base) @ x / base.sum() + PENALTY * np.eye(len(means)), means)
        return pb.Estimate.from_answer(sample.answer(base * (1 + x @ tilt), design), task)


def ridge_prediction(frame):
    """The population's mean prediction, from a column for every level, polled or not."""
    everybody = pd.get_dummies(census()[["sex", "age"]], dtype=float)
    x = pd.get_dummies(frame[["sex", "age"]], dtype=float)
    x, y = x.reindex(columns=everybody.columns, fill_value=0), frame["vote"] == "a"
    rows = np.vstack([x - x.mean(), np.sqrt(PENALTY * len(x)) * np.eye(5)])
    slopes = np.linalg.lstsq(rows, np.append(y - y.mean(), np.zeros(5)), rcond=None)[0]
    return y.mean() + np.average((everybody - x.mean()) @ slopes, weights=census()["count"])


def populations():
    cells = census()
    margins = [cells.groupby(["area", v], as_index=False)["count"].sum() for v in ("sex", "age")]
    records = cells.loc[cells.index.repeat(cells["count"])].drop(columns="count")
    return [cells, pb.Margins(margins, election=None), pb.Records(records, election=None)]


@pytest.mark.parametrize("population", populations(), ids=["cells", "margins", "records"])
@pytest.mark.parametrize(
    "frame",
    [
        NO_ELDERS,
        people().query("(sex == 'f') == (age == '60+')"),
        people().query("sex == 'f' and age == '60+'"),
    ],
    ids=["empty level", "confounded", "one cell"],
)
def test_ridge_calibration_is_ridge_regression_on_every_level(frame, population):
    found = answer(Ridge(), task_of(poll_of(frame), population=population))
    assert found.shares[0] == pytest.approx(ridge_prediction(frame), abs=1e-12)
    assert found.lower[0] < found.shares[0] < found.upper[0]


def test_the_rows_and_moments_of_a_population_agree_with_its_means():
    task = task_of(poll_of(NO_ELDERS), population=census()).in_area("X")
    design = pb.DesignMatrix(task.poll.interviews, np.ones(len(NO_ELDERS)), penalised=True)
    cells = task.population.cells()
    rows, (mean, covariance) = design.of(cells), design.moments(task.population)
    assert design.means(task.population) == pytest.approx(mean)
    assert np.average(rows, axis=0, weights=cells["count"]) == pytest.approx(mean)
    assert np.cov(rows.T, aweights=cells["count"], ddof=0) == pytest.approx(covariance)


@pytest.mark.parametrize("estimator", [Ridge(penalised=False), Mubp(), Ipw(), DoublyRobust()])
def test_without_a_penalty_an_empty_level_is_refused(estimator):
    task = task_of(poll_of(NO_ELDERS), population=census())
    assert answer(estimator, task).reason == "no respondent has age=60+"
