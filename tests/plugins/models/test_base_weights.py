from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm

import pollbench as pb
from pollbench_plugins.estimators import Bart, Mrp
from support import answer, census, people, poll_of, rng, task_of

CASE = Path(__file__).parents[2] / "cases" / "design-weights"


def test_adjust_gives_mrp_the_base_weights():
    found = pb.adjust(
        CASE / "poll.csv", "vote", CASE / "cells.csv", base_weight="bw", estimators="mrp"
    )
    # Half of the poll names Red, at twice the weight. Raking gives 64.9%.
    red = found.estimates.query("option == 'Red' and estimator == 'mrp'")["estimate"].item()
    assert red == pytest.approx(0.649, abs=0.005)


@pytest.mark.parametrize(
    "model", [Mrp(formula="1", draws=8000), Bart(trees=10)], ids=["mrp", "bart"]
)
@pytest.mark.parametrize("heavier", [1, 5, 0.2])
def test_the_se_is_the_sandwichs_whether_or_not_weights_follow_the_vote(model, heavier):
    if model.name == "bart":
        pytest.importorskip("stochtree")
    draw = rng(1)
    chose = draw.random(6000) < 0.2
    weights = draw.lognormal(0, 0.6, 6000) * np.where(chose, heavier, 1)
    frame = people(6000).assign(vote=np.where(chose, "a", "b"), base_weight=weights)
    cells = frame.groupby(["area", "sex", "age"])["base_weight"].sum().reset_index(name="count")
    expected = sm.WLS(1.0 * chose, np.ones(6000), weights).fit(cov_type="HC0")
    found = answer(model, task_of(poll_of(frame), population=cells))
    assert found.shares[0] == pytest.approx(expected.params[0], abs=0.002)
    assert found.se[0] == pytest.approx(expected.bse[0], rel=0.04 if model.name == "mrp" else 0.15)


def test_weights_that_are_constant_in_each_area_of_each_poll_change_nothing():
    frame = pd.concat([people(seed=1), people(seed=2, area="Y")])

    def draws(*designs):
        polls = [
            poll_of(frame.assign(base_weight=frame["area"].map(d)) if d else frame, area="N")
            for d in designs
        ]
        task = task_of(*polls, population=census("XY"), areas=["X", "Y"])
        return answer(Mrp(draws=200), task).draws.tolist()

    assert draws({"X": 0.1, "Y": 7.3}, {"X": 3, "Y": 1}) == draws(None, None)


def test_a_poll_keeps_its_weights_beside_one_that_has_none():
    frame = people(2000).assign(vote=["a", "b"] * 1000)
    weighted = frame.assign(base_weight=[3.0, 1.0] * 1000)
    task = task_of(poll_of(frame), poll_of(weighted), population=census())
    # Kish's n of the second poll is 1,600.
    expected = (2000 * 0.5 + 1600 * 0.75) / 3600
    assert answer(Mrp(formula="1"), task).shares[0] == pytest.approx(expected, abs=0.002)


def test_turnout_is_weighted_too():
    votes = ["a", "b", pb.NOT_VOTING, "b"] * 1000
    frame = people(4000).assign(
        sex=["f", "m", "m", "m"] * 1000, vote=votes, base_weight=[1, 1, 6.0, 1] * 1000
    )
    poll = pb.Poll.from_frame(
        frame, "ab", ["sex"], area="X", end=task_of().date, outside=[pb.NOT_VOTING]
    )
    cells = pd.DataFrame({"area": "X", "sex": ["f", "m"], "count": 1})
    # Every woman votes for a, and a quarter of the men for b.
    assert answer(Mrp(), task_of(poll, population=cells)).shares[0] == pytest.approx(0.8, abs=0.005)


def test_one_respondent_with_a_weight_is_too_few():
    frame = people().assign(base_weight=[1.0] + [0.0] * 399)
    assert (
        "with a base weight" in answer(Mrp(), task_of(poll_of(frame), population=census())).reason
    )
