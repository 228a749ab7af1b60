import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import pollbench as pb
from pollbench_plugins.estimators import Raking
from support import AGE, SEX, answer, census, people, poll_of, rng, task_of

counts = st.lists(st.floats(0.01, 100), min_size=6, max_size=6)


def margins(cells, *groups):
    tables = [cells.groupby(["area", *group], as_index=False)["count"].sum() for group in groups]
    return pb.Margins(tables, election=None)


@given(counts, st.integers(0, 100))
def test_the_weights_are_those_of_iterative_proportional_fitting(counts, seed):
    frame = people(200, seed).assign(base_weight=rng(seed).lognormal(size=200))
    cells = census().assign(count=counts)
    weights = frame["base_weight"].to_numpy()
    for name in ["sex", "age"] * 60:
        target = frame[name].map(cells.groupby(name)["count"].sum())
        weights = (
            weights * (target / pd.Series(weights).groupby(frame[name]).transform("sum")).to_numpy()
        )
    found = answer(Raking(), task_of(poll_of(frame), population=cells))
    assert found.weights == pytest.approx(weights / weights.mean(), rel=1e-5)
    assert found.diagnostics["effective_n"] == pytest.approx(
        weights.sum() ** 2 / (weights**2).sum()
    )


def test_overlapping_two_way_margins_are_all_met():
    region = pb.Variable("region", ("n", "s"))
    frame = people().assign(region=rng(5).choice(region.levels, 400))
    cells = pd.concat([census().assign(region="n"), census().assign(region="s", count=range(1, 7))])
    groups = [["age", "sex"], ["sex", "region"]]
    task = task_of(poll_of(frame, [SEX, AGE, region]), population=margins(cells, *groups))
    frame["weight"] = answer(Raking(), task).weights
    for group in groups:
        expected = cells.groupby(group)["count"].sum() / cells["count"].sum()
        assert (frame.groupby(group)["weight"].sum() / 400).tolist() == pytest.approx(
            expected.tolist()
        )


def test_a_published_weight_is_not_a_base_weight():
    plain, published = (
        answer(Raking(), task_of(poll_of(frame), population=census()))
        for frame in (people(), people().assign(weight=rng().lognormal(size=400)))
    )
    assert plain.shares.tolist() == published.shares.tolist()


def test_respondents_with_a_missing_covariate_are_left_out_and_counted():
    frame = people()
    frame.loc[:9, "age"] = None
    found = answer(Raking(), task_of(poll_of(frame), population=census()))
    assert found.diagnostics["left_out_for_missing_covariate"] == 10
    assert np.isnan(found.weights).tolist() == [True] * 10 + [False] * 390


@pytest.mark.parametrize(
    ("frame", "cells", "reason"),
    [
        (people().query("age != '60+'"), census(), "no respondent has age=60+"),
        (people(), census().assign(count=[1, 1, 0] * 2), "nobody in the population has age=60+"),
        (
            people().query("(sex == 'f') == (age == '60+')"),
            census(),
            "no weights can meet these margins together: sex, age",
        ),
    ],
)
def test_margins_that_cannot_hold_are_named(frame, cells, reason):
    found = answer(Raking(), task_of(poll_of(frame), population=cells))
    assert found == pb.Unanswered("skipped", reason)
