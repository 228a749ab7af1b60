"""Which way each column ranks, what it takes to have a rank, and what counts as a tie."""

import io
import re
from dataclasses import replace
from datetime import date

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import pollbench as pb
from support import (
    DAY,
    benchmark_of,
    case_of,
    census,
    cli,
    entry,
    estimator_of,
    run,
    source_of,
    survey_case,
    task_of,
    topline,
)
from support_areas import saying, seat_case, urn_of

EVEN = [(0.5, 0.5)]


def with_se(name, se):
    """The poll's shares, with the se that `se(task)` gives or no interval for None."""

    def estimate(task, rng):
        error = se(task)
        return pb.Estimate.from_shares(task.poll.shares(), task, se=error and [error] * 2)

    return estimator_of(name, estimate)


def test_more_bias_removed_ranks_higher():
    estimators = [saying([(0.6, 0.4)], "little"), saying([(0.52, 0.48)], "most"), "unweighted"]
    results = run(benchmark_of(seat_case(EVEN)), estimators=estimators)
    board = pb.leaderboard(results, rank_by="pbr")
    assert board["estimator"].tolist() == ["most", "little", "unweighted"]


def test_coverage_ranks_by_nearness_to_95_percent():
    def missing(count):
        return with_se(str(count), lambda task: 0.01 if int(task.area[1:]) < count else 0.5)

    results = run(benchmark_of(seat_case(EVEN * 20)), estimators=map(missing, (0, 3, 1)))
    board = pb.leaderboard(results, rank_by="coverage")
    assert board["coverage"].tolist() == pytest.approx([0.95, 1, 0.85])


@pytest.mark.parametrize("urn", [False, True])
def test_a_figure_of_intervals_needs_one_in_every_area(urn):
    case = seat_case(EVEN * 2)
    shy = with_se("shy", lambda task: 0.1 if task.area == "A0" else None)
    benchmark = urn_of(lambda _: case) if urn else benchmark_of(case)
    results = run(benchmark, estimators=shy, twins=True, replicates=2)
    columns = ["pseudo_rmse", "width", "coverage", "urn_coverage"]
    for column in columns + ["mean_se", "debiased_coverage"] * urn:
        row = entry(pb.leaderboard(results, rank_by=column), "shy")
        assert row["rank"] is pd.NA
        assert row["reason"] == f"{column} needs an interval in every area"


@pytest.mark.parametrize("how", ["no interval", "no answer"])
def test_quitting_in_the_twin_earns_no_rank_by_urn_coverage(how):
    def se(task):
        if task.poll.shares()[0] > 0.5:
            return 0.1
        if how == "no answer":
            raise pb.NotApplicable("too hard")
        return None

    estimators = [with_se("quitter", se), "unweighted"]
    case = seat_case(EVEN * 3, sizes=[100, 100, 0])
    results = run(benchmark_of(case), estimators=estimators, twins=True, replicates=10)
    assert results.leaderboard["rank"].notna().all()
    board = pb.leaderboard(results, rank_by="urn_coverage")
    assert board["estimator"][board["rank"].notna()].tolist() == ["unweighted"]
    assert "of the 20 intervals that its twin asked for" in entry(board, "quitter")["reason"]


def test_a_source_that_misses_a_whole_case_has_no_rank():
    cases = [survey_case(["X"], name=str(d.year), election=d) for d in (date(2016, 11, 8), DAY)]
    late = source_of("late", lambda _: pb.Cells(census(), election=None), years=[2020])
    board = run(benchmark_of(*cases), estimators="raking", sources=[late, "census"]).leaderboard
    row = entry(board, "raking", source="late", covariates="all")
    assert (row["answered"], row["areas"], row["rank"] is pd.NA) == (1, 2, True)
    assert row["reason"] == "its source does not cover every case"


def test_a_quitters_pbr_is_against_the_areas_it_answered():
    task = task_of(topline(0.6, area="A0"), topline(0.9, area="A1"), areas=["A0", "A1"])
    benchmark = benchmark_of(case_of(task, {"A0": 0.5, "A1": 0.5}))
    board = run(benchmark, estimators=saying([(0.55, 0.45), None])).leaderboard
    assert board["pbr"].item() == pytest.approx(0.5)


def test_a_reason_that_not_all_areas_share_says_how_many_do():
    def refuse(task, rng):
        raise pb.NotApplicable("too few" if task.area in ("A1", "A2") else f"no {task.area}")

    estimators = [estimator_of("mixed", refuse), saying([None] * 4)]
    board = run(benchmark_of(seat_case(EVEN * 4)), estimators=estimators).leaderboard
    assert entry(board, "mixed")["reason"] == "too few (in 2 of the 4 unanswered areas)"
    assert entry(board, "fixed")["reason"] == "too hard"


def test_an_urns_figure_says_so_on_a_real_election():
    results = run(benchmark_of(seat_case(EVEN)), estimators="unweighted")
    reason = pb.leaderboard(results, rank_by="bias")["reason"].item()
    assert reason == "bias is measured only in an urn"


def test_one_unit_allows_no_test_and_says_so(tmp_path):
    estimators = [saying(EVEN, se=0.01), "unweighted"]
    board = run(benchmark_of(seat_case(EVEN)), estimators=estimators, out=tmp_path).leaderboard
    assert board["rank"].tolist() == [1, 2]
    assert np.isnan(board["gap_lower"][1])
    assert (board["tied"].tolist(), board["tested"].any()) == ([True, False], False)
    printed = cli("leaderboard", tmp_path).stdout
    assert "No gap could be tested" in printed
    assert "1=" not in printed


def test_two_cases_of_one_election_are_resampled_by_area():
    errors = np.array([0.01, 0.02, 0.06, 0.03])
    said = [(0.55 + error, 0.45 - error) for error in errors]
    estimators = [saying([(0.55, 0.45)] * 4, "nearer"), saying(said)]
    cases = [seat_case(EVEN * 4, name=str(days), early=days) for days in (0, 7)]
    board = pb.leaderboard(run(benchmark_of(*cases), estimators=estimators), rank_by="mae")
    expected = stats.ttest_1samp(errors, 0).confidence_interval()
    assert entry(board, "fixed")[["gap_lower", "gap_upper"]].tolist() == pytest.approx([*expected])


def test_a_bare_estimate_ranks_by_error_and_not_by_score(tmp_path):
    estimators = [saying(EVEN * 2, "bare"), "unweighted"]
    board = run(benchmark_of(seat_case(EVEN * 2)), estimators=estimators, out=tmp_path).leaderboard
    assert board[["estimator", "rank"]].values.tolist() == [["bare", 1], ["unweighted", 2]]
    board = pb.leaderboard(tmp_path, rank_by="score")
    assert board["estimator"].tolist() == ["unweighted", "bare"]
    assert (board["rank"].tolist(), board["error_rank"].tolist()) == ([1, pd.NA], [2, 1])
    assert np.isnan(board["score"][1])
    printed = cli("leaderboard", tmp_path, "--rank-by", "score").stdout
    assert re.search(r"By error only: *\n\(1\) +bare", printed)


def test_an_option_that_does_not_stand_is_not_scored():
    case = seat_case([(0.5, 0.5, 0)] * 2, absent={"A0": ["c"], "A1": ["c"]})

    def estimate(task, rng):
        return pb.Estimate.from_shares([0.6, 0.4, 0], task, se=[0.01, 0.01, 0])

    results = run(
        benchmark_of(case), estimators=estimator_of("off", estimate), twins=True, replicates=2
    )
    row = results.leaderboard.iloc[0]
    assert (row["mae"], row["coverage"], row["urn_coverage"]) == pytest.approx((0.1, 0, 0))


def test_a_leaderboard_can_be_of_chosen_options(tmp_path):
    estimators = [
        saying([(0.5, 0.2, 0.3)], "on a", 0.01),
        saying([(0.46, 0.3, 0.24)], "on b", 0.01),
    ]
    results = run(benchmark_of(seat_case([(0.5, 0.3, 0.2)])), estimators=estimators, out=tmp_path)
    assert pb.leaderboard(results, options="a")["estimator"][0] == "on a"
    assert pb.leaderboard(results, options=["b", "c"])["mae"].tolist() == pytest.approx([0.02, 0.1])
    printed = cli("leaderboard", tmp_path, "--option", "a", "--format", "csv").stdout
    assert pd.read_csv(io.StringIO(printed))["mae"].tolist() == pytest.approx([0, 0.04])
    assert "Unknown option" in cli("leaderboard", tmp_path, "--option", "z").stderr


def noisy(rng):
    return case_of(task_of(topline(rng.uniform(0.4, 0.7), 100, days_before=9)), {"X": 0.5})


def test_repeating_a_replicates_wave_adds_no_certainty():
    def twice(rng):
        case = noisy(rng)
        return [replace(case, name="early", task=replace(case.task, date=date(2020, 11, 1))), case]

    estimators = ["unweighted", with_se("narrow", lambda _: 0.02)]
    one, two = (
        run(urn_of(draw), estimators=estimators, replicates=12).leaderboard
        for draw in (noisy, twice)
    )
    columns = ["gap_lower", "gap_upper", "empirical_sd", *one.filter(like="_mcse")]
    columns = [c for c in columns if c not in ("called_mcse", "crps_mcse", "brier_mcse")]
    assert one[columns].notna().all(axis=None)
    pd.testing.assert_frame_equal(one[columns], two[columns])


def test_a_bias_that_differs_by_wave_is_not_spread():
    def campaign(rng):
        return [seat_case(EVEN, name=str(days), early=days) for days in (0, 30)]

    learner = saying(lambda task: EVEN if task.date == DAY else [(0.7, 0.3)])
    row = run(urn_of(campaign), estimators=learner, replicates=3).leaderboard.iloc[0]
    assert (row["bias"], row["empirical_sd"]) == pytest.approx((0.1, 0))


def test_a_gap_in_an_urns_figure_has_both_monte_carlo_errors():
    estimators = ["unweighted", with_se("narrow", lambda _: 0.02)]
    results = run(urn_of(noisy), estimators=estimators, replicates=12)
    for column in ("bias", "urn_coverage"):
        board = pb.leaderboard(results, rank_by=column)
        margin = board["gap_upper"][1] - board["gap"][1]
        assert margin == pytest.approx(1.959964 * np.hypot(*board[f"{column}_mcse"]))
        assert margin > 0


def says(name, share, se=None, quits="", sourced=False):
    def estimate(task, rng):
        if task.area.startswith(quits or "\0"):
            raise pb.NotApplicable("too hard")
        first = share[task.area] if isinstance(share, dict) else share
        return pb.Estimate.from_shares([first, 1 - first], task, se=se and [se, se])

    return estimator_of(name, estimate, sourced)


def test_best_results_are_counted_area_by_area():
    case = survey_case(truth=0.5, populations={"exit": pb.Cells(census("XYZ"), election=DAY)})
    rivals = [
        says("sharp", {"X": 0.5, "Y": 0.51, "Z": 0.6}, se=0.05),
        says("sure", 0.52, se=0.001),
        says("quitter", 0.5, se=0.001, quits="Z"),
        says("wise", {"X": 0.505, "Y": 0.5, "Z": 0.5}, se=0.001, sourced=True),
    ]
    board = run(benchmark_of(case), estimators=rivals).leaderboard
    board = board[board["covariates"] != "sex"].set_index("estimator")
    assert board["best_pbr"].dropna().to_dict() == {"sharp": 2, "sure": 1, "wise": 2}
    assert board["best_pseudo_rmse"].dropna().to_dict() == {"sharp": 0, "sure": 3, "wise": 3}


def test_an_urns_means_have_their_monte_carlo_errors():
    results = run("urn-fair", estimators="unweighted", replicates=30)
    blue = results.estimates.query("option == 'blue'")
    row = results.leaderboard.iloc[0]
    assert row["score_mcse"] == pytest.approx(blue["score"].sem())
    assert row["mae_mcse"] == pytest.approx((blue["estimate"] - blue["truth"]).abs().sem())
