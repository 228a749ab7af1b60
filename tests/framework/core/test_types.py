from copy import copy
from datetime import date, timedelta

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import pollbench as pb
from support import AGE, DAY, SEX, census, people, poll_of, rng, task_of, topline


@pytest.mark.parametrize(
    ("column", "value", "message"),
    [
        ("vote", "c", "'vote' has 'c' in row 3"),
        ("vote", None, "'vote' must be filled in, but row 3"),
        ("sex", "F", "'sex' has 'F' in row 3, which is not one of f, m"),
        ("area", None, "'area' must be filled in, but row 3"),
        ("weight", -1.0, "'weight' must be 0 or more, but row 3 has -1"),
        ("weight", np.nan, "'weight' must be 0 or more, but row 3"),
    ],
)
def test_a_bad_respondent_is_named_and_never_dropped(column, value, message):
    frame = people(5).assign(weight=1.0)
    frame.loc[2, column] = value
    with pytest.raises(pb.InputError, match=message):
        poll_of(frame)


def test_a_poll_keeps_only_the_columns_it_was_told_of():
    poll = poll_of(people(5).assign(result=0.5), covariates=[SEX])
    assert list(poll.respondents.to_frame()) == ["area", "vote", "sex"]
    assert poll.respondents.to_frame()["sex"].tolist() == people(5)["sex"].tolist()


def test_a_topline_counts_only_those_who_named_an_option():
    poll = pb.Poll.topline({"a": 0.48, "b": 0.32}, 1000, area="X", end=DAY)
    assert poll.n == pytest.approx(800)
    assert poll.shares() == pytest.approx([0.6, 0.4])
    with pytest.raises(pb.InputError, match="fractions"):
        pb.Poll.topline({"a": 48, "b": 32}, 1000, area="X", end=DAY)


def test_the_latest_poll_pools_those_of_its_day():
    task = task_of(topline(0.9, days_before=1), topline(0.5, 100), topline(0.6, 300))
    assert task.in_area("X").poll.counts() == pytest.approx([230, 170])


def test_pooling_puts_each_polls_weights_on_one_scale():
    polls = [poll_of(people(3).assign(weight=scale)) for scale in (1.0, 1000.0)]
    assert pb.Poll.pool(polls).respondents["weight"].tolist() == [1] * 6


def test_a_national_poll_serves_the_nation_and_each_area():
    frame = pd.concat([people(30, area="X"), people(20, area="Y")])
    task = task_of(poll_of(frame, area="N"), areas=["X", "Y", "N"], nation="N")
    assert [task.in_area(area).poll.n for area in task.areas] == [30, 20, 50]


@given(st.lists(st.tuples(st.integers(-1, 1), st.integers(-1, 2)), min_size=1))
def test_collapsing_counts_as_pandas_does(rows):
    sex, age = np.array(rows).T
    cells = pb.Table({SEX: sex, AGE: age}).collapse(["sex", "age"])
    found = dict(zip(zip(cells["sex"], cells["age"], strict=True), cells["count"], strict=True))
    assert found == pd.DataFrame(rows).value_counts().to_dict()


def test_records_give_cells_margins_and_moments():
    frame = people(200).drop(columns="vote").assign(weight=rng().uniform(0.5, 2, 200))
    records = pb.Records(frame, election=None)
    dummies = pd.get_dummies(frame[["sex", "age"]]).to_numpy(float)
    mean, covariance = records.moments()
    assert mean == pytest.approx(np.average(dummies, axis=0, weights=frame["weight"]))
    assert covariance == pytest.approx(np.cov(dummies.T, aweights=frame["weight"], ddof=0))
    assert records.cells()["count"] == pytest.approx(frame.groupby(["sex", "age"])["weight"].sum())
    assert records.margins()[1]["count"] == pytest.approx(frame.groupby("age")["weight"].sum())


def test_margins_give_neither_cells_nor_moments_and_moments_give_no_cells():
    cells = pb.Cells(census(), election=None)
    margins = pb.Margins(cells.margins(), election=None)
    moments = pb.Moments(cells.variables, {"X": cells.moments()}, election=None)
    for call in (margins.cells, margins.moments, moments.cells):
        with pytest.raises(pb.NotApplicable, match="joint distribution"):
            call()
    assert moments.margins()[0]["count"] == pytest.approx([0.51, 0.49])


@pytest.mark.parametrize(
    ("frame", "message"),
    [
        (census().drop(columns="area"), "'area'"),
        (census().drop(columns="count"), "'count'"),
        (census().assign(count=-1), "'count' must be 0 or more, but row 1"),
        (census().assign(count="many"), "'count' has 'many' in row 1"),
        (census().replace({"m": None}), "'sex' must be filled in, but row 4"),
    ],
)
def test_bad_cells_are_refused(frame, message):
    with pytest.raises(pb.InputError, match=message):
        pb.Cells(frame, election=None)


def banded(ours, theirs, kind="cells"):
    variable = pb.Variable("v", ours)
    poll = poll_of(pd.DataFrame({"v": ours, "vote": "a"}), [variable])
    counts = pd.DataFrame({"area": "X", "v": theirs, "count": range(1, len(theirs) + 1)})
    population = pb.Cells(counts, election=date(2016, 11, 8))
    if kind == "moments":
        moments = {"X": population.moments()}
        population = pb.Moments(population.variables, moments, election=population.election)
    return task_of(poll, population=population)


@pytest.mark.parametrize("kind", ["cells", "moments"])
def test_both_sides_move_to_the_finest_shared_banding(kind):
    ours = ("18-24", "25-29", "30-39", "40-49", "50-64", "65+")
    task = banded(ours, ("18-29", "30-39", "40-49", "50-59", "60-69", "70+"), kind)
    assert task.notes == ["v banded as 18-29, 30-39, 40-49, 50+"]
    assert task.polls[0].respondents["v"].tolist() == [0, 0, 1, 2, 3, 3]
    assert task.population.moments()[0] == pytest.approx(np.array([1, 2, 3, 15]) / 21)
    assert task.population.in_area("X").election == date(2016, 11, 8)


def test_unions_of_categories_are_banded_too():
    task = banded(("a|b", "c", "d"), ("a", "b", "c|d"))
    assert task.covariates[0].levels == ("a|b", "c|d")
    assert task.population.cells()["count"].tolist() == [3, 3]


def test_identical_labels_are_never_merged():
    assert not banded(("0-10", "10-20"), ("10-20", "0-10")).notes


@pytest.mark.parametrize(
    ("ours", "theirs", "message"),
    [
        (("male", "female"), ("Male", "Female"), "level 'male' is not among the source's"),
        (("18-39", "40+"), ("18-49", "50+"), "share no boundary"),
    ],
)
def test_levels_that_cannot_be_matched_are_refused(ours, theirs, message):
    with pytest.raises(pb.NotApplicable, match=message):
        banded(ours, theirs)


def test_records_left_out_are_counted_only_for_the_covariates_in_use():
    frame = people(50).drop(columns="vote")
    frame.loc[:2, "age"] = None
    records = pb.Records(frame, election=None)
    task = task_of(poll_of(people()))
    assert task.with_population(records).notes[0].startswith("3 of the source's 50 records")
    assert (
        task.with_covariates(["sex"]).with_population(records).population.cells()["count"].sum()
        == 50
    )


def test_a_task_refuses_polls_of_other_options():
    other = pb.Poll.topline({"b": 0.5, "c": 0.5}, 10, area="X", end=DAY - timedelta(1))
    with pytest.raises(pb.InputError, match="options"):
        task_of(topline(0.5), other)


@pytest.mark.parametrize("name", ["shares", "lower", "se", "band", "draws", "covariance"])
def test_a_copy_of_an_answer_has_its_own_figures_and_checks_any_that_were_edited(name):
    even = [[0.5, 0.5], [0.5, 0.5]]
    answer = pb.Answer([0.5, 0.5], se=[0.1, 0.1], band=even, draws=even, covariance=np.eye(2))
    before = copy(answer)
    getattr(answer, name)[0] = np.nan
    assert np.isfinite(getattr(before, name)).all()
    with pytest.raises(ValueError, match=f"{name} must be"):
        copy(answer)


def test_weights_add_up_to_kishs_n_in_each_group():
    weights, groups = np.array([1.0, 3, 7, 7, 0]), np.array([0, 0, 1, 1, 2])
    # The first group is worth 4² / 10 people.
    assert pb.Sampling.scaled_to_kish(weights, groups).tolist() == [0.4, 1.2, 1, 1, 0]


def test_an_estimate_honours_pandas_labels_and_fills_in_its_interval():
    task = task_of(topline(0.5))
    estimate = pb.Estimate.from_shares(pd.Series({"b": 0.3, "a": 0.7}), task, se=[0.1, 0.1])
    row = estimate.to_frame().iloc[0]
    assert (row["option"], row["estimate"]) == ("a", 0.7)
    assert (row["lower"], row["upper"]) == pytest.approx((0.504, 0.896), abs=1e-4)
    answer = pb.Answer([0.5, 0.5], lower=[0.402, 0.402], upper=[0.598, 0.598])
    assert answer.se == pytest.approx([0.05, 0.05])
