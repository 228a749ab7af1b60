import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from hypothesis import given
from hypothesis import strategies as st

import pollbench as pb
from pollbench_plugins.estimators import Raking
from support import AGE, DAY, SEX, answer, census, people, poll_of, rng, task_of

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


OUTSIDE = (pb.NOT_VOTING, pb.UNDECIDED)


def interviews(options, n=600):
    """Each answer depends on age, and so does the stated chance of voting."""
    frame, draw = people(n), rng(1)
    answers, old = np.array([*options, *OUTSIDE]), (frame["age"] == "60+").to_numpy()
    liking = draw.gumbel(size=(n, len(answers))) + np.outer(old, np.linspace(1, -1, len(answers)))
    return frame.assign(
        vote=answers[liking.argmax(axis=1)],
        turnout=draw.uniform(0.2 + 0.5 * old, 1),
        base_weight=draw.lognormal(sigma=0.3, size=n),
    )


def raked(frame, options, voters):
    poll = pb.Poll.from_frame(frame, options, [SEX, AGE], area="X", end=DAY, outside=OUTSIDE)
    cells = pb.Cells(census(), election=None, voters=voters)
    return answer(Raking(), task_of(poll, population=cells))


def by_hand(frame, base, voting, options):
    """Iterative proportional fitting, then the delta method on two calibrated totals."""
    weights = base = base.to_numpy()
    for name in ["sex", "age"] * 15:
        codes, levels = pd.factorize(frame[name])
        target = census().groupby(name)["count"].sum()[levels].to_numpy()
        weights = weights * (target / np.bincount(codes, weights))[codes]
    design = sm.add_constant(pd.get_dummies(frame[["sex", "age"]], drop_first=True, dtype=float))
    shares, errors = [], []
    for option in options:
        ys = [voting * (frame["vote"] == option), voting * frame["vote"].isin(options)]
        top, bottom = (weights @ y for y in ys)
        covariance = len(frame) * np.cov(
            [weights * sm.WLS(y, design, base).fit().resid for y in ys]
        )
        gradient = np.array([1 / bottom, -top / bottom**2])
        shares.append(top / bottom)
        errors.append(np.sqrt(gradient @ covariance @ gradient))
    return shares, errors


@pytest.mark.parametrize("options", [list("ab"), list("abc"), list("abcdefg")])
@pytest.mark.parametrize("voters", [False, True])
def test_shares_among_voters_agree_with_a_ratio_estimate_by_hand(options, voters):
    frame = interviews(options)
    found = raked(frame, options, voters)
    if voters:
        frame = frame[frame["vote"] != pb.NOT_VOTING]
        shares, se = by_hand(frame, frame["base_weight"] * frame["turnout"], 1.0, options)
    else:
        shares, se = by_hand(frame, frame["base_weight"], frame["turnout"], options)
    assert found.shares == pytest.approx(shares)
    assert found.se == pytest.approx(se)


def test_margins_that_fit_the_vote_perfectly_leave_room_for_unseen_dissent():
    frame = people().assign(vote=lambda f: np.where(f["sex"] == "f", "a", "b"))
    found = answer(Raking(), task_of(poll_of(frame), population=census()))
    rule_of_three = 3 / found.diagnostics["effective_n"]
    assert found.shares[0] == pytest.approx(0.51)
    assert found.upper[0] - 0.51 == pytest.approx(rule_of_three, rel=0.15)


def test_the_interval_covers_with_barely_more_respondents_than_categories():
    cells, covered = pb.Cells(census(), election=None), []
    for seed in range(200):
        frame = people(8, seed).assign(vote=rng(seed + 1000).choice(["a", "b"], 8))
        found = answer(Raking(), task_of(poll_of(frame), population=cells))
        if isinstance(found, pb.Answer):
            covered.append(found.lower[0] <= 0.5 <= found.upper[0])
    assert len(covered) > 80
    assert np.mean(covered) > 0.9
