"""How areas nest and add up, and what a case checks of them."""

from datetime import date

import numpy as np
import pandas as pd
import pytest

import pollbench as pb
from pollbench.core.election import checked_result
from support import DAY, OPTIONS, case_of, census, people, poll_of, task_of, topline

SIZES = {"X": 3, "Y": 1}
# Y has ten times the count of X, and Z is not part of the nation.
CENSUS = census("XYZ").assign(count=[1, 1, 1, 1, 1, 5, 50, 10, 10, 10, 10, 10, 9, 9, 9, 9, 9, 9])


def national(population=None, **more):
    more = {"areas": ["X", "N", "Y"], "nation": "N", "sizes": SIZES, **more}
    return task_of(poll_of(people(30)), population=population, **more)


def population(kind):
    known = {"election": "2016-11-08", "voters": True}
    cells = pb.Cells(CENSUS, **known)
    if kind is pb.Records:
        return pb.Records(CENSUS.rename(columns={"count": "weight"}), **known)
    if kind is pb.Margins:
        return pb.Margins(cells.margins(), **known)
    moments = {area: cells.in_area(area).moments() for area in cells.areas}
    return pb.Moments(cells.variables, moments, **known) if kind is pb.Moments else cells


def test_an_areas_task_holds_only_its_own_facts():
    task = national(
        nesting={"region": {"X": "north", "Y": "south"}}, absent={"Y": ["b"]}, seats=SIZES
    )
    part = task.in_area("Y")
    assert part.nesting == {"region": {"Y": "south"}}
    assert (part.absent, part.sizes, part.seats) == ({"Y": ("b",)}, {"Y": 1}, {"Y": 1})
    assert not task.in_area("N").nesting
    assert task.standing(["Y", "X"]).tolist() == [[True, False], [True, True]]
    assert task.standing([]).shape == (0, 2)


def test_areas_add_up_by_their_sizes():
    shares = np.array([[0.6, 0.4], [0.2, 0.8]])
    assert national().local_areas == ("X", "Y")
    assert national().add_up(shares) == pytest.approx([0.5, 0.5])
    assert national().add_up(np.array([shares, shares[::-1]]))[1] == pytest.approx([0.3, 0.7])
    with pytest.raises(pb.NotApplicable, match="no sizes"):
        national(sizes={}).add_up(shares)


@pytest.mark.parametrize(
    ("interval", "se"), [("sampling only", 10**0.5 / 100), ("total error", 0.04)]
)
def test_only_sampling_errors_cancel_in_the_nation(interval, se):
    local = {
        area: pb.Answer([share, 1 - share], se=[0.04, 0.04], interval=interval)
        for area, share in (("X", 0.6), ("Y", 0.2))
    }
    nation = pb.add_up_areas(national(), local)
    assert (*nation.shares, *nation.se) == pytest.approx((0.5, 0.5, se, se))
    assert nation.interval == interval


def test_joint_draws_add_up_one_by_one():
    steps = np.array([[0.1, -0.1], [-0.1, 0.1]])
    local = {"X": pb.Answer.from_draws(0.5 + steps), "Y": pb.Answer.from_draws(0.5 - 3 * steps)}
    assert pb.add_up_areas(national(), local, joint=True).se == pytest.approx([0, 0])
    assert pb.add_up_areas(national(), local).se[0] == pytest.approx(0.15)


def test_a_nation_needs_every_area_and_their_sizes():
    local = {"X": pb.Answer([0.6, 0.4]), "Y": pb.Unanswered("skipped", "too thin")}
    assert pb.add_up_areas(national(), local).reason.endswith("Y has no estimate: too thin")
    whole = local | {"Y": local["X"]}
    assert "no sizes" in pb.add_up_areas(national(sizes={}), whole).reason


@pytest.mark.parametrize("kind", [pb.Cells, pb.Records, pb.Margins, pb.Moments])
def test_a_nation_is_its_areas_in_proportion_to_their_sizes(kind):
    nation = national(population(kind)).in_area("N").population
    assert (type(nation), nation.areas, nation.voters) == (kind, ("N",), True)
    assert nation.election == date(2016, 11, 8)
    sex = nation.margins()[0]["count"]
    assert sex / sex.sum() == pytest.approx([0.4, 0.6])
    if kind is not pb.Margins:
        whole = pb.Cells(census("N").assign(count=[8, 4, 4, 4, 4, 16]), election=None)
        for found, expected in zip(nation.moments(), whole.moments(), strict=True):
            assert found == pytest.approx(expected)
    with pytest.raises(pb.NotApplicable, match="for N or for Q"):
        population(kind).added_up({"X": 1, "Q": 1}, "N")


def test_a_sources_own_nation_is_used_as_it_is():
    nation = national(pd.concat([CENSUS, census("N")])).population_of("N")
    assert nation.cells()["count"].tolist() == census()["count"].tolist()
    with pytest.raises(pb.NotApplicable, match="no population for N"):
        national(CENSUS, sizes={}).population_of("N")


@pytest.mark.parametrize(
    "result",
    [
        {"X": [0.7, 0.3]},
        {"X": {"b": 0.3, "a": 0.7}},
        {"X": pd.Series({"b": 0.3, "a": 0.7})},
        pd.DataFrame({"b": [0.3], "a": [0.7]}, index=["X"]),
    ],
)
def test_a_result_is_read_by_its_labels(result):
    assert checked_result(result, OPTIONS) == {"X": (0.7, 0.3)}
    earlier = pb.Election("2016-11-08", result)
    assert task_of(topline(0.5), history=[earlier]).history[0].result == {"X": (0.7, 0.3)}


@pytest.mark.parametrize(
    "shares", [[70, 30], [1.0], [0.7, 0.3, 0], [np.nan, 1], [1.1, -0.1], {"a": 0.7, "c": 0.3}]
)
def test_a_bad_result_is_refused(shares):
    with pytest.raises(pb.InputError, match="The result in X is not a share for each option"):
        checked_result({"X": shares}, OPTIONS)


def test_dates_may_be_text_or_timestamps():
    task = pb.Task(date="2020-11-03", areas=["X"], options=OPTIONS, polls=[topline(0.5)])
    assert task.date == case_of(task, {"X": 0.5}, election=pd.Timestamp(DAY)).election == DAY
    with pytest.raises(pb.InputError, match="election must be a date such as"):
        case_of(task, {"X": 0.5}, election=2020)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"nation": "US"}, "The nation, 'US', must be among"),
        ({"areas": ["N", "Y"]}, "No poll is of any of the task's areas"),
        ({"sizes": {"X": 1}}, "sizes has nothing for Y"),
        ({"seats": {"X": 1}}, "seats has nothing for Y"),
        ({"nesting": {"region": {"Y": "south"}}}, "region has nothing for X"),
        ({"sizes": {"X": 1, "Y": np.nan}}, "sizes must be above 0, but Y has nan"),
        ({"seats": {"X": 0, "Y": 1}}, "seats must be above 0, but X has 0"),
        ({"absent": {"X": ["c"]}}, "absent in X must be some of the options"),
        ({"absent": {"X": OPTIONS}}, "absent in X must be some of the options"),
        ({"areas": ["X", "Y", "N", "Q"], "sizes": {}}, "no result for Q"),
    ],
)
def test_a_case_checks_its_areas(given, message):
    with pytest.raises(pb.InputError, match=message):
        case_of(national(**given), dict.fromkeys("XYN", 0.5))
