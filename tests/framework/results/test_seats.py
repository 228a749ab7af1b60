import json
from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import pollbench as pb
from pollbench.harness import rows as harness_rows
from support import benchmark_of, entry, estimator_of, rng, run
from support_areas import saying, seat_case, urn_of

A, B, TIE = (0.6, 0.4), (0.4, 0.6), (0.5, 0.5)


def results_of(said, truth, seats, **more):
    return run(benchmark_of(seat_case(truth, seats=seats, **more)), estimators=saying(said))


def test_winners_take_their_areas_seats_and_the_nation_takes_none():
    results = results_of([A, B, A, A], [A, A, B, A], [3, 10, 29, 1000], nation="A3")
    table = pb.seat_totals(results)
    assert table[["seats", "truth", "total"]].values.tolist() == [[32, 13, 42], [10, 29, 42]]
    assert table[["mean", "lower", "upper", "most_probability"]].isna().all(axis=None)
    assert results.estimates["win_probability"].isna().all()
    called = results.leaderboard.set_index("level")["called"]
    assert called.tolist() == pytest.approx([1 / 3, np.nan], nan_ok=True)


def test_independent_draws_give_the_binomial():
    # Every combination once, with each area won in two of three.
    draws = np.array(list(product([A, A, B], repeat=6))).swapaxes(0, 1)
    results = results_of(draws, [A] * 6, [1] * 6)
    row, exact = pb.seat_totals(results).iloc[0], stats.binom(6, 2 / 3)
    assert results.estimates["win_probability"].tolist() == pytest.approx([2 / 3, 1 / 3] * 6)
    assert (row["seats"], row["mean"], row["draws"]) == pytest.approx((6, 4, 729))
    assert (row["lower"], row["upper"]) == exact.interval(0.95)
    assert row["majority_probability"] == pytest.approx(exact.sf(3))
    assert row["most_probability"] == pytest.approx(exact.sf(3) + exact.pmf(3) / 2)
    assert json.loads(row["distribution"]) == pytest.approx(
        {str(k): exact.pmf(k) for k in range(7)}
    )


def test_joint_draws_stay_in_step_when_their_numbers_differ():
    table = pb.seat_totals(results_of([[A, B, B], [A, B, B, A, A]], [A, A], [3, 4]))
    assert json.loads(table["distribution"][0]) == pytest.approx({"0": 2 / 3, "7": 1 / 3})
    assert table["draws"].tolist() == [3, 3]


def test_the_most_seats_need_not_be_a_majority():
    draws = [[row, row] for row in np.eye(3)]
    table = pb.seat_totals(results_of(draws, np.eye(3), [4, 3, 2]))
    assert table["most_probability"].tolist() == [1, 0, 0]
    assert table["majority_probability"].tolist() == [0, 0, 0]


def test_a_tie_is_split_and_favours_no_option():
    results = results_of([[TIE, TIE], [B, B]], [A, TIE], [3, 4])
    table = pb.seat_totals(results)
    assert table[["seats", "mean", "truth"]].values.tolist() == [[1.5, 1.5, 5], [5.5, 5.5, 2]]
    assert results.estimates["win_probability"].tolist() == [0.5, 0.5, 0, 1]
    assert results.leaderboard["called"].item() == 0.75


def test_an_area_without_draws_leaves_the_total_without_an_interval():
    table = pb.seat_totals(results_of([[A, A, B], A], [A, A], [3, 4]))
    assert table["seats"].tolist() == [7, 0]
    assert table["lower"].isna().all()


def test_a_partial_total_is_not_a_total():
    table = pb.seat_totals(results_of([[A, A], None, [B, B]], [A] * 3, [3, 4, 5]))
    assert table[["seats", "mean", "lower", "most_probability"]].isna().all(axis=None)
    assert table[["at_least", "unanswered", "truth"]].values.tolist() == [[3, 4, 12], [5, 4, 0]]


def test_the_default_is_the_best_entry_that_says_the_most():
    case = seat_case([A, A], seats=[1, 1], sizes=[100, 0])
    ranked = [saying([A, None], "part"), saying([TIE, A], "whole"), saying([[B, B]] * 2, "drawn")]
    for count, expected in enumerate(["part", "whole", "drawn"], 1):
        results = run(benchmark_of(case), estimators=ranked[:count])
        assert pb.leaderboard(results, rank_by="mae")["estimator"][0] == "part"
        assert set(pb.seat_totals(results)["estimator"]) == {expected}


def test_an_urns_mean_total_needs_a_total_in_every_replicate():
    urn = urn_of(lambda rng: seat_case([A, A], seats=[1, 2], sizes=rng.integers(1, 99, 2)))
    fickle = saying(lambda task: [A, A if task.poll.n > 75 else None], "fickle")
    results = run(urn, estimators=[fickle, saying([A, B])], replicates=8)
    assert 0 < results.seats.query("estimator == 'fickle'")["seats"].count() < 16
    table = pb.seat_totals(results, estimators="all")
    assert table["seats"].tolist() == pytest.approx([1, 2, np.nan, np.nan], nan_ok=True)
    assert table["replicates"].tolist() == [8] * 4


@pytest.mark.parametrize("draws", [[0.5, 0.5], [[0.5] * 3] * 2, [[np.nan, 1]] * 2, [A], "x"])
def test_draws_that_make_no_sense_cost_only_their_entry(draws):
    bad = estimator_of("bad", lambda t, _: pb.Estimate.from_answer(pb.Answer(A, draws=draws), t))
    results = run(benchmark_of(seat_case([A], seats=[1])), estimators=[bad, "unweighted"])
    assert results.leaderboard["failed"].tolist() == [0, 1]


def test_called_ranks_the_most_winners_first_and_only_where_there_are_seats():
    case = seat_case([A, A, B], seats=[1, 1, 50])
    bare = replace(case, task=replace(case.task, seats={}))
    estimators = [saying([(0.49, 0.51), (0.49, 0.51), B], "near"), saying([(1, 0)] * 3, "far")]
    results = run([benchmark_of(case), benchmark_of(bare, name="bare")], estimators=estimators)
    assert results.leaderboard["estimator"][0] == "near"
    board = pb.leaderboard(results, rank_by="called")
    assert board["estimator"][:2].tolist() == ["far", "near"]
    assert board["called"][:2].tolist() == pytest.approx([2 / 3, 1 / 3])
    assert entry(board, "far", benchmark="bare")["rank"] is pd.NA
    with pytest.raises(pb.InputError, match="no seats"):
        pb.seat_totals(results, benchmarks="bare")


def test_twins_count_no_seats_and_fit_no_slopes(monkeypatch):
    calls = []
    for name in ("seat_rows", "swing_rows"):
        monkeypatch.setattr(harness_rows, name, lambda *_: calls.append(1) or [])
    case = seat_case([A] * 3, rng().dirichlet([1, 1], 3), seats=[1] * 3)
    results = run(benchmark_of(case), estimators="unweighted", twins=True, replicates=3)
    assert (len(results.twins), len(calls)) == (3, 2)
