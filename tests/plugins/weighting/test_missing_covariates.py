"""Raking those who lack a covariate."""

import numpy as np
import pandas as pd
import pytest

import pollbench as pb
from pollbench_plugins.estimators import Raking
from support import AGE, DAY, SEX, answer, census, people, poll_of, rng, task_of

EDU = pb.Variable("edu", ("hs", "ba"))
CELLS = pd.concat(
    [census().assign(edu="hs", count=lambda c: c["count"] + 9), census().assign(edu="ba")]
)
FRAME = pb.Cells(CELLS, election=None)


def holed(**holes):
    frame = people(600).assign(edu=rng(1).choice(EDU.levels, 600))
    for name, rows in holes.items():
        frame.loc[rows, name] = None
    return frame


def raked(frame, groups=(["sex"], ["age"], ["edu"]), **parameters):
    tables = [CELLS.groupby(["area", *names], as_index=False)["count"].sum() for names in groups]
    task = task_of(poll_of(frame, (SEX, AGE, EDU)), population=pb.Margins(tables, election=None))
    return answer(Raking(**parameters), task)


def target(names):
    return CELLS.groupby(names)["count"].sum() / CELLS["count"].sum()


def assert_met(frame, weights, groups):
    for names in groups:
        reached = frame.assign(weight=weights).groupby(names)["weight"].sum()
        assert list(reached / reached.sum()) == pytest.approx(list(target(names)), abs=1e-8)


@pytest.mark.parametrize(
    "holes",
    [
        {"edu": range(100)},
        {"age": range(60), "edu": range(60)},
        {"sex": range(30), "age": range(20, 90), "edu": range(80, 200)},
    ],
)
def test_a_blank_gets_the_mean_factor_of_those_who_answered(holes):
    frame = holed(**holes).assign(base_weight=rng(2).uniform(0.5, 2, 600))
    factors = pd.DataFrame(1.0, frame.index, ["sex", "age", "edu"])
    for name in list(factors) * 40:
        others = frame["base_weight"] * factors.drop(columns=name).prod(axis=1)
        reached = others.groupby(frame[name]).sum()
        factors[name] = frame[name].map(target(name) / reached * reached.sum()).fillna(1)
    weights = frame["base_weight"] * factors.prod(axis=1)
    found = raked(frame)
    assert found.weights == pytest.approx((weights / weights.mean()).to_numpy())
    assert_met(frame, found.weights, ["sex", "age", "edu"])
    assert found.diagnostics["kept_with_missing_covariate"] == frame.isna().any(axis=1).sum()


def test_the_standard_error_is_the_spread_of_repeated_polls():
    draw, answers = rng(3), []
    for _ in range(500):
        sex, age = draw.choice(2, 500, p=[0.6, 0.4]), draw.choice(3, 500, p=[0.2, 0.3, 0.5])
        edu, blank = draw.choice(2, 500, p=[0.4, 0.6]), draw.random(500) < 0.1 + 0.1 * age
        vote = draw.random(500) < 0.1 + 0.45 * edu + 0.35 * blank + 0.1 * sex
        columns = {pb.Variable("vote", ("a", "b")): 1 * vote, SEX: sex, AGE: age}
        table = pb.Table({**columns, EDU: np.where(blank, -1, edu)})
        poll = pb.Poll.from_table(table, area="X", end=DAY)
        answers.append(answer(Raking(), task_of(poll, population=FRAME)))
    spread = np.std([found.shares[0] for found in answers])
    # Three Monte Carlo errors.
    assert np.mean([found.se[0] for found in answers]) == pytest.approx(spread, rel=0.095)


def test_the_arithmetic_of_large_polls_agrees_with_that_of_small_ones(monkeypatch):
    frame = holed(age=range(40), edu=range(30, 90)).assign(z=rng(2).normal(size=600))
    frame.loc[80:120, "z"] = np.nan
    cells = pb.Cells(CELLS.assign(z=rng(3).normal(0, 0.3, len(CELLS))), election=None)
    task = task_of(poll_of(frame, (SEX, AGE, EDU, pb.Variable("z"))), population=cells)
    small = answer(Raking(), task)
    monkeypatch.setattr("pollbench.core.indicators._SMALL", 0)
    large = answer(Raking(), task)
    assert [*large.weights, *large.se] == pytest.approx([*small.weights, *small.se], rel=1e-8)


def test_dropping_them_is_raking_the_rest():
    frame = holed(age=range(10))
    found = raked(frame, missing="drop")
    assert found.shares == pytest.approx(raked(frame[10:]).shares)
    assert found.diagnostics["left_out_for_missing_covariate"] == 10
    assert np.isnan(found.weights).tolist() == [True] * 10 + [False] * 590


def test_bounds_hold_too():
    frame = holed(edu=range(100))
    most = raked(frame).weights.max() - 0.1
    found = raked(frame, max_weight=most)
    assert found.weights.max() == pytest.approx(most)
    assert_met(frame, found.weights, ["sex", "age", "edu"])


def test_overlapping_margins_are_met_among_those_who_answered():
    frame, groups = holed(edu=range(100)), [["sex", "age"], ["sex", "edu"]]
    assert_met(frame, raked(frame, groups).weights, groups)


def test_one_person_who_cannot_meet_an_overlap_alone_keeps_a_weight():
    frame, groups = holed(edu=[0]), [["sex", "age"], ["sex", "edu"]]
    found = raked(frame, groups)
    assert 0.5 < found.weights[0] < 2
    assert_met(frame[1:], found.weights[1:], groups)
    assert found.diagnostics["margins_met_among"] == "complete rows"


def test_blanks_do_not_hide_margins_that_conflict():
    frame = holed()
    frame["edu"] = frame["sex"].map({"f": "hs", "m": "ba"})[20:]
    assert raked(frame).reason == "no weights can meet these margins together: sex, edu"
