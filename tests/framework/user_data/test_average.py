"""`average`: the figures, and the tables of toplines that it reads."""

import re
from datetime import date
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import pollbench as pb
from pollbench.user_data.latest_move import latest_move
from support import cli, rng

POLLS = pd.DataFrame(
    {
        "date": ["2020-10-01", "2020-10-08", "2020-10-15"],
        "pollster": ["A", "B", "a "],
        "n": [1000, 1000, 1000],
        "Red": [40, 44, 46],
        "Blue": [40, 36, 34],
    }
)


def red(table):
    return table[table["option"] == "Red"]


def ema(polls, **options):
    return pb.average(polls, estimators="ema", **options)


def test_shares_are_of_the_options_listed_and_blend_leads():
    found = pb.average(POLLS)
    rows = red(found.estimates).set_index("estimator")
    assert (found.lead, rows.index[0]) == ("blend",) * 2
    assert rows.at["ema", "estimate"] == pytest.approx((0.5 + 2 * 0.55 + 4 * 0.575) / 7)
    assert rows.at["unweighted", "se"] == pytest.approx(np.sqrt(0.575 * 0.425 / 800))
    assert list(rows.index) == ["blend", "unweighted", "mean", "ema", "kalman"]
    assert found.not_applicable.empty


def test_the_trend_is_the_average_as_of_each_date():
    earlier = ema(POLLS, as_of="2020-10-10")
    assert earlier.left_out.to_numpy().tolist() == [[3, "ends after 2020-10-10"]]
    trend = red(ema(POLLS).trend)["estimate"]
    assert trend.tolist()[:2] == pytest.approx([0.5, red(earlier.estimates)["estimate"].iloc[0]])


def test_the_trend_has_the_day_of_every_poll():
    days = pd.date_range("2020-01-01", periods=90, freq="2D")
    found = ema(pd.DataFrame({"date": days, "n": 900, "Red": 40 + days.day / 4, "Blue": 45}))
    assert list(red(found.trend)["date"]) == list(days)


@pytest.mark.parametrize(("last", "noise"), [(42, True), (46, False)])
def test_the_latest_move_sets_a_pollster_against_itself(last, noise):
    polls = POLLS.assign(Red=[40, 30, last], Blue=[40, 50, 80 - last])
    (move,) = red(ema(polls).latest_move).itertuples()
    share = last / 80
    assert (move.earlier.day, move.earlier_pollster) == (1, move.later_pollster)
    assert (move.change, move.noise) == (pytest.approx(share - 0.5), noise)
    assert move.margin == pytest.approx(1.96 * np.sqrt((0.25 + share * (1 - share)) / 800), 1e-4)


@pytest.mark.parametrize("pollsters", [["A", "B"], None])
def test_a_gap_between_two_pollsters_may_be_their_leans(pollsters):
    polls = POLLS.head(2).assign(pollster=pollsters, n=20_000)
    (move,) = red(ema(polls).latest_move).itertuples()
    assert (move.change, move.noise) == (pytest.approx(0.05), True)


@pytest.mark.parametrize("truth", [[0.5, 0.5], [0.35, 0.3, 0.2, 0.1, 0.05]])
def test_where_opinion_is_still_one_day_in_twenty_is_beyond_noise(truth):
    draw, options, polls = rng(), list("abcde")[: len(truth)], []
    # Each area is a campaign of its own, whose four pollsters lean by about 3 points.
    for area in range(400):
        leaning = draw.dirichlet(280 * np.array(truth), 4)
        for day, house in enumerate(draw.integers(4, size=6), 1):
            shares = dict(zip(options, draw.multinomial(1500, leaning[house]), strict=True))
            about = {"area": str(area), "end": date(2020, 1, day), "pollster": str(house)}
            polls.append(pb.Poll.topline({o: n / 1500 for o, n in shares.items()}, 1500, **about))
    areas = list(map(str, range(400)))
    task = pb.Task(date=date(2020, 2, 1), areas=areas, options=options, polls=polls)
    assert 0.02 < 1 - latest_move(task, 60).groupby("area")["noise"].all().mean() < 0.08


def test_house_effects_are_recovered():
    shares = np.tile([52.0, 48.0], 20)
    days = pd.date_range("2020-09-01", periods=40)
    polls = pd.DataFrame({"date": days, "pollster": ["High", "Low"] * 20, "n": 5000})
    found = ema(polls.assign(Red=shares, Blue=100 - shares))
    effects = red(found.house_effects).set_index("pollster")["effect"].to_dict()
    assert effects == pytest.approx({"High": 0.02, "Low": -0.02}, abs=0.002)


@pytest.mark.parametrize(
    "polls",
    [
        POLLS.assign(Red=POLLS["Red"] / 100, Blue=POLLS["Blue"] / 100),
        POLLS.assign(Red=POLLS["Red"] * 10, Blue=POLLS["Blue"] * 10),
        POLLS.assign(Red=["40%", "44", "46 %"], n="1,000"),
        POLLS.rename(columns={"date": "End date", "n": "Sample size"}).assign(
            start=["1 Oct 2020", "2 Oct 2020", "2 Oct 2020"]
        ),
        POLLS[::-1].assign(moe=3.1, mode="phone"),
        POLLS.assign(**{"Unnamed: 0": [0, 1, 2], "MoE (%)": 3.1, "Red lead": [0, 8, 12]}),
        POLLS.set_index("date"),
        POLLS.assign(Red=["4.0e+01", "4.4E1", "4.6e1"], **{"M.o.E.": 3, "seen": "3.11.2020"}),
    ],
)
def test_other_forms_give_the_same_result(polls):
    pd.testing.assert_frame_equal(ema(polls).estimates, ema(POLLS).estimates)


def test_an_option_that_an_area_never_lists_does_not_stand_there():
    found = ema(pd.concat([POLLS.assign(area="X", Green=10), POLLS.assign(area="Y")]))
    green = found.estimates.query("option == 'Green'").groupby("area")["upper"].max()
    assert green["Y"] == 0 < green["X"]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"n": [1000, 0, 900]}, "'n' has '0' in row 2"),
        ({"n": None}, "gives no poll's n.*--sample-size"),
        ({"Red": [40, None, 46]}, "'Red' has nothing in row 2"),
        ({"Red": [40, "4o", 46]}, "'4o' in row 2, which is not a number"),
        ({"Red": [40, 0.44, 46], "Blue": [40, 0.36, 34]}, "sum to 0.8 in row 2"),
        ({"Green": [">1", "-", 5]}, "'Green' has '>1' in row 1"),
        ({"n": 200, "Green": 25}, "sum to 105"),
        ({"turnout": 70}, "Red, Blue, turnout sum to 150.*--option"),
        ({"start": "2020-10-02"}, "row 1, which is after the poll's end"),
        ({"date": ["1/10/2020", "8/10/2020", "9/10/2020"]}, "day-first or month-first"),
    ],
)
def test_faults_are_named(change, message):
    with pytest.raises(pb.InputError, match=message):
        ema(POLLS.assign(**change))


def test_counts_from_a_small_poll_or_one_with_many_undecided():
    polls = POLLS.assign(n=[100, 1000, 1000], Red=[50, 250, 460], Blue=[45, 200, 340])
    assert red(ema(polls).polls)["n"].tolist() == pytest.approx([95, 450, 800])


def test_many_rounded_shares_may_sum_to_104():
    polls = POLLS.assign(**dict.fromkeys("uvwxyz", 4))
    assert red(ema(polls).polls)["share"].iloc[0] == pytest.approx(40 / 104)


def test_a_date_in_the_future_is_noted():
    found = ema(POLLS.assign(date=["2020-10-01", "2202-10-08", "2020-10-15"]))
    assert "in the future, up to 2202-10-08: row 2" in found.notes[0]


def test_polls_of_different_places_are_not_averaged_as_one():
    polls = POLLS.assign(State=["OH", "OH", "PA"])
    with pytest.raises(pb.InputError, match="'State' has both 'OH' and 'PA'"):
        ema(polls)
    assert ema(polls, where="State == OH").left_out["row"].tolist() == [3]


def test_it_says_when_the_latest_poll_is_old():
    assert not any("days old" in note for note in ema(POLLS).notes)
    assert any("47 days old" in note for note in ema(POLLS, as_of="2020-12-01").notes)


def test_a_track_record_claims_nothing_of_another_interval_or_of_a_result_that_is_not_given():
    toplines = Path(__file__).parents[3] / "examples" / "archive" / "toplines.csv"
    ema, shrink = (
        " ".join(cli("average", toplines, "-e", name).stdout.split()) for name in ("ema", "shrink")
    )
    assert re.search(r"of ema in the league toplines, [^:]*: typical miss [\d.]+ points\.", ema)
    assert "That was with earlier results" in shrink
