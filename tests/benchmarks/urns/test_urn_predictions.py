"""The urns of a proxy, of houses, of stale sources and of real people show what theory predicts."""

from functools import cache

import numpy as np
import pytest

from pollbench_benchmarks.urns.houses import Houses
from pollbench_benchmarks.urns.people import People
from pollbench_benchmarks.urns.proxy import Proxy
from pollbench_benchmarks.urns.proxy_grid import grid
from pollbench_benchmarks.urns.stale import Stale
from support import entry, rng, run

EXTREMES = {0: "b_z=0.5,b_u=0", 1: "b_z=0,b_u=0.5"}


def unbiased(row, expected=0.0):
    return abs(row["bias"] - expected) < 3 * row["bias_mcse"]


def nominal(row):
    """Within three Monte Carlo errors of 95%. The areas of one replicate may be correlated."""
    error = max(row["urn_coverage_mcse"], np.sqrt(0.95 * 0.05 / row["intervals"]))
    return abs(row["coverage"] - 0.95) < 3 * error


def too_narrow(row):
    return row["coverage"] + 3 * row["urn_coverage_mcse"] < 0.95


@cache
def at_extreme(phi):
    plain = f"mubp:phi={phi},fit=two-step"
    estimators = ["unweighted", plain, f"{plain},population_size=10000"]
    urn = f"urn-proxy:correlation=0.8,{EXTREMES[phi]}"
    results = run(urn, estimators=estimators, replicates=150)
    blue = results.estimates.query("estimator == @plain and option == 'blue'")
    held = blue["truth"].between(blue["band_lower"], blue["band_upper"])
    return *(entry(results.leaderboard, estimator) for estimator in estimators), held


@pytest.mark.parametrize("phi", EXTREMES)
@pytest.mark.slow
def test_at_each_extreme_its_own_phi_is_unbiased_and_the_band_covers_half(phi):
    unweighted, mubp, _, held = at_extreme(phi)
    assert unweighted["bias"] > 0.1
    assert unbiased(mubp)
    assert held.mean() == pytest.approx(0.5, abs=3 * held.sem())


@pytest.mark.parametrize("phi", EXTREMES)
@pytest.mark.slow
def test_it_is_unbiased_when_told_the_population_size(phi):
    assert unbiased(at_extreme(phi)[2])


@pytest.mark.slow
def test_between_the_extremes_the_band_covers():
    row = grid([0.5], [(0.25, 0.25)], replicates=10, jobs=1).iloc[0]
    assert row["phi=1", "mean"] < 0 < row["phi=0", "mean"] < row["unweighted", "mean"]
    assert row["band", "mean"] >= 0.9


def test_the_proxys_line_up_follows_the_population():
    assert all(e.endswith(",population_size=900") for e in Proxy(population_size=900).line_up)
    assert not any("population_size" in e for e in Proxy(replacement=True).line_up)


def test_houses_keep_their_biases_and_share_each_miss():
    urn = Houses(n=1_000_000, areas=2, polls=10, pollsters=2, elections=60)
    errors = np.full((60, 2), np.nan)
    for row, election in zip(errors, urn.draw(rng()).task.history, strict=True):
        for poll in election.polls:
            (blue, red), truth = poll.counts(), election.result[poll.area]
            error, house = np.log(blue / red * truth[1] / truth[0]), int(poll.pollster[-1]) - 1
            assert np.isnan(row[house]) or error == pytest.approx(row[house], abs=0.02)
            row[house] = error
    assert np.diff(errors).std() < 0.005
    assert errors[:, 0].std(ddof=1) == pytest.approx(0.1, abs=3 * 0.1 / np.sqrt(2 * 59))


@pytest.mark.slow
def test_only_total_error_survives_a_shared_miss():
    averages = ["unweighted", "mean", "ema", "kalman"]
    board = run("urn-houses", estimators=[*averages, "total-error"], replicates=50).leaderboard
    assert all(too_narrow(entry(board, estimator)) for estimator in averages)
    assert nominal(entry(board, "total-error"))


@pytest.mark.slow
def test_a_source_taken_as_exact_fails():
    exact = "raking:population_error=false"
    board = run("urn-stale", estimators=["raking", exact]).leaderboard
    assert too_narrow(entry(board, exact, source="survey"))
    assert unbiased(entry(board, exact, source="survey"))
    assert nominal(entry(board, "raking", source="survey"))
    # A tenth of blue's 32.5% are counted as red's, whose share for blue is 66 points lower.
    assert unbiased(entry(board, "raking", source="stale"), -0.1 * 0.325 * 0.66)
    assert too_narrow(entry(board, "raking", source="stale"))


@pytest.mark.slow
def test_polls_that_share_a_survey_cannot_average_its_error_away():
    carried = ["ema:of=raking", "kalman:of=raking", "mrp:draws=400"]
    exact = "ema:of=raking:population_error=false"
    urn = "urn-stale:polls=10,survey_size=300,strength=0"
    board = run(urn, estimators=[*carried, exact], sources="survey", replicates=80).leaderboard
    assert too_narrow(entry(board, exact))
    for row in (entry(board, estimator) for estimator in carried):
        assert nominal(row)
        assert row["mean_se"] == pytest.approx(
            row["empirical_sd"], abs=3 * row["empirical_sd_mcse"]
        )


@pytest.mark.parametrize("urn", ["n=20000", "n=20000,unanimous=true", "unanimous=true"])
@pytest.mark.slow
def test_a_lumpy_proxy_does_not_bias_phi_0(urn):
    mubp = "mubp:phi=0,draws=1000"
    row = entry(run(f"urn-mar:{urn}", estimators=mubp, replicates=200).leaderboard, mubp)
    assert unbiased(row)
    assert nominal(row)


@pytest.mark.slow
def test_mrp_undoes_a_design_that_its_covariates_cannot():
    mrp = "mrp:draws=400"
    board = run("urn-mar:oversample=3", estimators=["unweighted", mrp], replicates=150).leaderboard
    assert entry(board, "unweighted")["bias"] < -0.1
    assert unbiased(entry(board, mrp))
    assert nominal(entry(board, mrp))


def test_a_source_is_stale_only_in_party():
    now, then = (Stale(switched=s).draw(rng()).populations["stale"].margins() for s in (0, 0.1))
    changes = [new["count"] - old["count"] for new, old in zip(now, then, strict=True)]
    assert np.concatenate(changes) == pytest.approx([0, 0, 0, 0, 0, 0.0325, 0, -0.0325])


@pytest.mark.slow
def test_among_real_people_raking_undoes_ignorable_selection(no_downloads):
    case = People().draw(rng())
    assert case.populations["urn"].cells()["count"].sum() == 44_932
    assert case.truth["urn"][0] == pytest.approx(18_755 / 44_932)
    board = run("urn-people", estimators=["unweighted", "raking"]).leaderboard
    assert too_narrow(entry(board, "unweighted"))
    assert unbiased(entry(board, "raking"))
    assert nominal(entry(board, "raking"))
