import tracemalloc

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


def test_a_level_that_only_the_population_lists_is_named():
    poll = poll_of(people().query("age != '60+'"), ["sex", "age"])
    found = answer(Raking(), task_of(poll, population=margins(census(), ["sex"], ["age"])))
    assert found.reason == "no respondent has age=60+"


def test_a_level_that_only_the_poll_lists_is_named():
    with pytest.raises(pb.NotApplicable, match="the poll's sex level 'x' is not among"):
        task_of(poll_of(people().replace({"sex": {"m": "x"}}), ["sex"]), population=census())


def test_overlapping_margins_that_disagree_are_named_without_the_others():
    frame = people().assign(region=rng(5).choice(["n", "s"], 400), pet=["cat", "dog"] * 200)
    by_region = {"sex": list("ffmm"), "region": list("nsns"), "count": [25, 25, 25, 25]}
    tables = [{"pet": ["cat", "dog"], "count": [1, 2]}, census(), by_region]
    population = pb.Margins([pd.DataFrame(t).assign(area="X") for t in tables], election=None)
    task = task_of(poll_of(frame, [SEX, AGE, "region", "pet"]), population=population)
    assert answer(Raking(), task).reason == (
        "no weights can meet these margins together: sex × age, sex × region"
    )


def test_margins_that_only_negative_weights_could_meet_are_named():
    """Every man polled is old, and the population has more men than old people."""
    frame = people().query("sex == 'f' or age == '60+'")
    found = answer(Raking(), task_of(poll_of(frame), population=census()))
    assert found.reason == "no weights can meet these margins together: sex, age"


@pytest.mark.parametrize("share", [1e-7, 0.002, 0.4])
def test_a_category_of_one_respondent_is_matched_as_given(share):
    frame = people().assign(kind=["rare"] + ["common"] * 399)
    kinds = pd.DataFrame({"area": "X", "kind": ["rare", "common"], "count": [share, 1 - share]})
    population = pb.Margins([census()[["area", "age", "count"]], kinds], election=None)
    frame.loc[0, "age"] = "35-59"
    found = answer(Raking(), task_of(poll_of(frame, [AGE, "kind"]), population=population))
    assert found.weights[0] / 400 == pytest.approx(share, rel=1e-4)


@pytest.mark.parametrize("bounds", [{}, {"max_weight": 1.8}])
def test_fractional_counts_and_another_order_give_the_same_result(bounds):
    cells = census()[::-1].assign(count=lambda f: f["count"] / 700)
    cells["age"] = pd.Categorical(cells["age"], ["35-59", "60+", "18-34"])
    backwards = [pb.Variable(v.name, v.levels[::-1]) for v in (AGE, SEX)]
    first = answer(Raking(**bounds), task_of(poll_of(people()), population=census()))
    second = answer(Raking(**bounds), task_of(poll_of(people(), backwards), population=cells))
    assert second.weights == pytest.approx(first.weights)
    assert second.se == pytest.approx(first.se)


def test_a_margin_of_thousands_of_levels_takes_little_memory():
    frame = people(40_000).assign(place=(np.arange(40_000) % 2000).astype(str))
    places = frame[:2000][["area", "place"]].assign(count=rng().uniform(1, 3, 2000))
    task = task_of(
        poll_of(frame, [SEX, AGE, "place"]),
        population=pb.Margins([census(), places], election=None),
    )
    tracemalloc.start()
    weights = answer(Raking(), task).weights
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * 2000**2, "less than one matrix of levels by levels"
    reached = weights.reshape(-1, 2000).sum(axis=0) / 40_000
    assert reached == pytest.approx(places["count"].to_numpy() / places["count"].sum())


@pytest.mark.parametrize("small", [0, 10**6], ids=["as codes", "as a matrix"])
def test_the_regression_and_its_leverage_agree_with_statsmodels(small, monkeypatch):
    monkeypatch.setattr("pollbench.core.indicators._SMALL", small)
    frame = people(80).assign(region=rng(5).choice(list("nsew"), 80), count=1.0)
    table, names = pb.Table.from_frame(frame), ["sex", "region", "age"]
    weights, y = rng(1).lognormal(size=80), rng(2).normal(size=80)
    raked = pb.calibrate(table, [table.collapse([name]) for name in names])
    regression = raked.regression(weights)
    fitted, leverage = regression.fitted((weights * y)[:, None]), regression.leverage()
    design = sm.add_constant(pd.get_dummies(frame[names], drop_first=True, dtype=float))
    root = np.sqrt(weights)
    expected = sm.OLS(y * root, design.mul(root, axis=0)).fit()
    assert fitted[:, 0] * root == pytest.approx(expected.fittedvalues.to_numpy())
    assert leverage * weights == pytest.approx(expected.get_influence().hat_matrix_diag)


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
