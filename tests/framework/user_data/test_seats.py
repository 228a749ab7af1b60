"""Seats in `adjust`: only on request, by three rules, draw by draw."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import pollbench as pb
from pollbench.results.allocation import Allocation
from support import cli, rng
from support_adjust import margins

CASE = Path(__file__).parents[2] / "cases" / "list-seats"
POLL, FRAME = (pd.read_csv(CASE / name) for name in ("poll.csv", "frame.csv"))


def adjusted(population=FRAME, **options):
    return pb.adjust(POLL, vote="vote", area="prov", population=population, **options)


def seats(found, column="seats"):
    return found.seats[column][:3].tolist()


@pytest.mark.parametrize(
    ("votes", "total", "rule", "threshold", "won"),
    [
        # Averages: 100, 80, 50, 40, 33.3, 30, 26.7, 25. The next is 20.
        ([100, 80, 30, 20], 8, "dhondt", 0, [4, 3, 1, 0]),
        # 100, 80, 33.3, 30, 26.7, 20, 20, 16. The next is 14.3.
        ([100, 80, 30, 20], 8, "sainte-lague", 0, [3, 3, 1, 1]),
        # The last has 8.7%, and its seat goes to the average of 14.3.
        ([100, 80, 30, 20], 8, "sainte-lague", 0.1, [4, 3, 1, 0]),
        # 53, 26.5, 24, 23, 17.7, 13.25, 12. The next is 11.5.
        ([53, 24, 23], 7, "dhondt", 0, [4, 2, 1]),
        # 53, 24, 23, 17.7, 10.6, 8, 7.67. The next is 7.57.
        ([53, 24, 23], 7, "sainte-lague", 0, [3, 2, 2]),
        # The second seat is a tie at 30, which the larger party takes.
        ([30, 60, 10], 2, "dhondt", 0, [0, 2, 0]),
        ([57, 38, 5], 20, "dhondt", 0.05, [12, 7, 1]),
        ([40, 35, 25], 3, "dhondt", 0.5, [3, 0, 0]),
        ([40, 35, 25], 3, "plurality", 0, [3, 0, 0]),
    ],
)
def test_tables_worked_by_hand(votes, total, rule, threshold, won):
    assert Allocation(rule, threshold).seats(np.divide(votes, sum(votes)), total).tolist() == won


@pytest.mark.parametrize(("rule", "step"), [("dhondt", 1), ("sainte-lague", 2)])
def test_each_draw_has_the_largest_of_its_table_of_averages(rule, step):
    draws = rng().dirichlet(np.ones(6), 200)
    for shares, won in zip(draws, Allocation(rule, 0.05).seats(draws, 13), strict=True):
        table = [
            (s / (1 + step * n), k) for k, s in enumerate(shares) if s >= 0.05 for n in range(13)
        ]
        assert won.tolist() == np.bincount([k for _, k in sorted(table)[-13:]], None, 6).tolist()


def test_areas_taken_together_each_fill_their_own_number_of_seats():
    shares = np.array([[0.53, 0.24, 0.23]] * 2)
    assert Allocation("dhondt").seats(shares, [7, 3]).tolist() == [[4, 2, 1], [2, 1, 0]]


def test_seats_come_only_on_request():
    assert adjusted().seats.empty
    assert seats(adjusted(seats="plurality")) == [30, 0, 0]
    assert seats(adjusted(seats="dhondt", threshold=30)) == [18, 12, 0]
    found = adjusted(seats="dhondt")
    assert (found.seats["estimator"][0], seats(found)) == ("total-error:of=raking", [12, 9, 9])
    assert sum(seats(found, "mean")) == pytest.approx(30)
    assert all(np.less(seats(found, "lower"), seats(found, "upper")))
    command = ["adjust", CASE / "poll.csv", "--vote", "vote", "--area", "prov"]
    command += ["--population", CASE / "frame.csv"]
    assert "Seats" not in cli(*command).stdout
    assert "empty without --seats" in cli(*command, "--table", "seats").stderr
    assert "Seats under D'Hondt" in cli(*command, "--seats", "dhondt").stdout


def test_a_party_on_the_threshold_has_seats_in_about_half_of_the_draws():
    found = adjusted(FRAME.assign(seats=100), seats="sainte-lague", threshold=27)
    # MRP's draws are narrow, so the party has about its 81 seats whenever it has any.
    party = found.seats.query("estimator == 'mrp'").iloc[2]
    assert (party["seats"], party["lower"]) == (81, 0)
    assert 0.45 * 81 < party["mean"] < 0.65 * 81


def test_they_come_from_the_forecast_where_there_is_one():
    last = pd.DataFrame({"area": [*"XYZ"], "A": 200, "B": 200, "C": 600})
    found = adjusted(FRAME.assign(seats=100), seats="sainte-lague", previous=last)
    shares = found.estimates.query("estimator == 'blend:of=raking' and area == 'X'")["estimate"]
    assert found.seats["estimator"][0] == "blend:of=raking"
    assert seats(found) == pytest.approx((300 * shares).tolist(), abs=2)
    assert seats(found)[2] > 85


def test_one_national_list():
    last = pd.DataFrame({"A": [40], "B": [33], "C": [27], "seats": [100]})
    everybody = margins(sex={"f": 1})
    found = pb.adjust(
        POLL.assign(sex="f"), vote="vote", population=everybody, previous=last, seats="dhondt"
    )
    assert seats(found) == [40, 33, 27]
    se = found.estimates.query("estimator == 'blend:of=raking'")["se"].iloc[0]
    assert seats(found, "upper")[0] == pytest.approx(40 + 196 * se, abs=1.5)


@pytest.mark.parametrize(
    "targets", [margins(sex={"f": 1}), pd.DataFrame({"sex": ["f"], "count": 9})]
)
def test_the_targets_of_one_area_may_give_its_seats(targets):
    population = targets.assign(seats=10)
    found = pb.adjust(POLL.assign(sex="f"), vote="vote", population=population, seats="dhondt")
    assert seats(found) == [4, 3, 3]


def test_an_option_has_no_votes_or_seats_where_it_does_not_stand():
    absent = pd.DataFrame({"area": ["x"], "option": ["a"]})
    found = adjusted(seats="dhondt", absent=absent, by="prov")
    # In X, B and C have 33 and 27 of 60.
    assert seats(found) == [8, 12, 10]
    rows = found.estimates.query("option == 'A' and estimator != 'unweighted'")
    assert (rows.query("area == 'X'")[["estimate", "upper"]] == 0).all(axis=None)
    assert rows["estimate"].iloc[0] == pytest.approx(800 / 2600)
    assert found.about.excluded["vote"] == {"named an option that does not stand there": 400}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"population": FRAME.drop(columns="seats")}, "needs each area's number of seats"),
        ({"population": FRAME.assign(seats=2.5)}, "has 2.5 for X.*whole number"),
        ({"population": FRAME.assign(seats=10**9)}, "whole number up to 1,000"),
        ({"threshold": 100}, "threshold: Input should be less than 100"),
        ({"absent": pd.DataFrame({"area": ["W"], "option": "A"})}, "'area' has 'W' in row 1"),
        ({"absent": pd.DataFrame({"area": ["X"], "option": "D"})}, "'option' has 'D' in row 1"),
        ({"absent": pd.DataFrame({"area": "X", "option": [*"ABC"]})}, "no option standing in X"),
    ],
)
def test_what_is_refused(options, message):
    with pytest.raises(pb.InputError, match=message):
        adjusted(seats="dhondt", **options)
