import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from scipy import stats
from statsmodels.stats.proportion import proportion_confint

import pollbench as pb
from pollbench.scores import covered, interval_score, pbr, pseudo_rmse
from support import benchmark_of, case_of, entry, estimator_of, run, task_of, topline

share = st.integers(0, 1000).map(lambda n: n / 1000)
ordered = st.tuples(share, share, share).map(sorted)


@given(share, share, st.floats(-2, 3))
def test_pbr_is_the_fraction_of_the_way_to_the_truth(unweighted, truth, fraction):
    assume(unweighted != truth)
    estimate = unweighted + fraction * (truth - unweighted)
    assert pbr(estimate, unweighted, truth) == pytest.approx(fraction, abs=1e-9)
    assert np.isnan(pbr(estimate, truth, truth))


@given(share, share, share)
def test_pseudo_rmse_adds_variance_to_squared_error(estimate, se, truth):
    assert pseudo_rmse(estimate, se, truth) ** 2 == pytest.approx((estimate - truth) ** 2 + se**2)


@given(ordered, share)
def test_coverage_includes_the_ends(interval, truth):
    lower, _, upper = interval
    assert covered(lower, upper, truth) == (lower <= truth <= upper)
    assert covered(lower, upper, lower) == covered(lower, upper, upper) == 1
    assert np.isnan(covered(np.nan, np.nan, truth))


@given(ordered, share)
def test_the_interval_score_is_the_mean_pinball_loss_of_three_quantiles(interval, truth):
    lower, estimate, upper = interval
    levels = (0.025, 0.5, 0.975)
    pinball = [
        ((truth < q) - level) * (q - truth) for q, level in zip(interval, levels, strict=True)
    ]
    assert interval_score(estimate, lower, upper, truth) == pytest.approx(sum(pinball) / 1.5)


@given(share, share)
def test_no_interval_scores_the_same_as_one_of_no_width(estimate, truth):
    error = pytest.approx(abs(estimate - truth))
    assert interval_score(estimate, np.nan, np.nan, truth) == error
    assert interval_score(estimate, estimate, estimate, truth) == error


@given(st.floats(0, 1.8) | st.floats(2.2, 6))
def test_the_honest_interval_has_the_best_expected_score(half_width):
    truths = stats.norm.ppf((np.arange(4000) + 0.5) / 4000)
    honest, other = (interval_score(0, -h, h, truths).mean() for h in (1.96, half_width))
    assert honest < other


@given(st.integers(1, 2000), share)
def test_wilson_agrees_with_statsmodels(n, fraction):
    count = round(n * fraction)
    expected = proportion_confint(count, n, method="wilson")
    assert pb.wilson(np.array(count / n), n) == pytest.approx(expected, abs=1e-12)


def test_many_areas_pool_errors_and_never_average_pbrs():
    task = task_of(topline(0.501), topline(0.6, area="Y"), areas=["X", "Y"])
    guesses = {"X": 0.51, "Y": 0.55}
    fixed = estimator_of(
        "fixed",
        lambda t, _: pb.Estimate.from_shares(
            [guesses[t.area], 1 - guesses[t.area]], t, se=[0.01] * 2
        ),
    )
    results = run(benchmark_of(case_of(task, {"X": 0.5, "Y": 0.5})), estimators=fixed)
    rows = results.estimates.query("option == 'a'")
    assert rows["pbr"].tolist() == pytest.approx([-9, 0.5])
    assert rows["pbr_unstable"].tolist() == [True, False]
    row = entry(results.leaderboard, "fixed")
    assert row["pbr"] == pytest.approx(1 - 0.06 / 0.101)
    assert (row["answered"], row["mae"], row["coverage"]) == pytest.approx((2, 0.03, 0.5))
    wilson = proportion_confint(1, 2, method="wilson")
    assert row["coverage_lower"] <= wilson[0] < wilson[1] <= row["coverage_upper"]
