"""Past vote on margins and on a lone nation, and the nation's cells in every area."""

from dataclasses import replace
from datetime import date
from itertools import product

import pandas as pd
import pytest

import pollbench as pb
from pollbench_plugins.estimators.raking import Raking
from pollbench_plugins.sources import NationalCells, PastVote
from support import AGE, SEX, answer, census, people, poll_of, rng, source_of, task_of

PAST = pb.Variable(pb.PAST_VOTE, ("a", "b", pb.NOT_VOTING))
EARLIER = date(2016, 11, 8)
COUNTED, VOTES_ONLY = {"a": 200, "b": 500, pb.NOT_VOTING: 300}, {"a": 200, "b": 500}


def margins(areas=("X",), **more):
    tables = pb.Cells(census(areas), election=None).margins()
    return pb.Margins(tables, **{"election": None} | more)


def cells(areas=("X",), **more):
    return pb.Cells(census(areas), **{"election": None} | more)


def balanced(area="X", sat_out=(2, 2)):
    """Ten people of each sex and age, of whom so many women and men sat out. Only `a` is loyal."""
    rows = [
        (area, sex, age, past, "a" if past == "a" else "b")
        for (sex, out), age in product(zip(SEX.levels, sat_out, strict=True), AGE.levels)
        for past in [pb.NOT_VOTING] * out + ["a"] * 3 + ["b"] * (7 - out)
    ]
    return pd.DataFrame(rows, columns=["area", "sex", "age", PAST.name, "vote"])


def with_past_vote(frame, population, electorate, **more):
    earlier = pb.Election(EARLIER, dict.fromkeys(electorate, (0.5, 0.5)), electorate=electorate)
    poll = poll_of(frame, (SEX, AGE, PAST), area=more.get("nation") or "X")
    task = task_of(poll, history=[earlier], **more)
    source = PastVote(of=source_of("known", lambda request: population))
    return task.with_population(source.population(pb.Request.of(task, "XX")))


def raked_shares(frame, task, name, area="X"):
    weights = pd.Series(answer(Raking(), task, area=area).weights, frame.index)
    return (weights.groupby(frame[name]).sum() / weights.sum()).tolist()


@pytest.mark.parametrize("nation", [None, "X"])
@pytest.mark.parametrize("known", [margins, cells])
def test_raking_one_area_meets_the_source_and_the_past_result(known, nation):
    frame = people(2000)
    frame[PAST.name] = frame["vote"].where(rng(1).random(2000) < 0.9, pb.NOT_VOTING)
    task = with_past_vote(frame, known(), {"X": COUNTED}, nation=nation)
    assert raked_shares(frame, task, "sex") == pytest.approx([0.51, 0.49])
    assert raked_shares(frame, task, "age") == pytest.approx([0.32, 0.41, 0.27])
    assert raked_shares(frame, task, PAST.name) == pytest.approx([0.2, 0.5, 0.3])
    assert task.population.election == EARLIER


@pytest.mark.parametrize("known", [margins, cells])
def test_a_nation_alone_can_have_respondents_in_areas(known):
    frame = pd.concat([balanced("north"), balanced("south")])
    task = with_past_vote(frame, known(), {"X": COUNTED}, nation="X")
    assert answer(Raking(), task).shares == pytest.approx([0.2, 0.8])


@pytest.mark.parametrize(("result", "voters"), [(VOTES_ONLY, False), (COUNTED, True)])
def test_without_a_count_of_non_voters_their_raked_share_stands(result, voters):
    task = with_past_vote(balanced(sat_out=(1, 4)), margins(voters=voters), {"X": result})
    sat_out = 0.51 * 0.1 + 0.49 * 0.4
    assert answer(Raking(), task).shares[0] == pytest.approx((1 - sat_out) * 2 / 7)
    assert task.population.voters == voters


def test_each_area_has_its_own_margin_and_an_unpolled_one_borrows_the_non_voters():
    frame = pd.concat([balanced("X", (1, 1)), balanced("Y", (3, 3))])
    electorate, places = dict.fromkeys("XYZ", VOTES_ONLY), {"areas": list("XYZN"), "nation": "N"}
    task = with_past_vote(frame, margins("XYZN"), electorate, **places)
    past = task.population.margins()[-1].to_frame().set_index([PAST.name, "area"])["count"]
    assert dict(past[pb.NOT_VOTING]) == pytest.approx({"X": 10, "Y": 30, "Z": 20})


def test_margins_keep_their_overlaps_and_gain_no_cells():
    third = pb.Variable("third", ("p", "q"))
    frame = pd.concat([balanced().assign(third=level) for level in third.levels])
    thirds = pd.DataFrame({"area": "X", "third": third.levels, "count": [30, 70]})
    known = source_of("known", lambda request: pb.Margins([census(), thirds], election=None))
    earlier = pb.Election(EARLIER, {"X": (0.5, 0.5)}, electorate={"X": COUNTED})
    task = task_of(poll_of(frame, (SEX, AGE, third, PAST)), history=[earlier])
    population = PastVote(of=known).population(pb.Request.of(task, "XX"))
    names = [[v.name for v in table.covariates] for table in population.margins()]
    assert names == [["sex", "age"], ["third"], [PAST.name]]
    with pytest.raises(pb.NotApplicable, match="joint"):
        population.cells()


def test_margins_of_an_area_with_no_electorate_are_refused():
    with pytest.raises(pb.NotApplicable, match="no electorate for Y"):
        with_past_vote(balanced(), margins("XY"), {"X": COUNTED}, areas=["X", "Y"])


@pytest.mark.parametrize("known", [margins, cells])
def test_a_nation_with_no_electorate_is_refused(known):
    with pytest.raises(pb.NotApplicable, match="no electorate for X"):
        with_past_vote(balanced(), known(), {"elsewhere": COUNTED}, nation="X")


def test_national_cells_gives_each_area_the_nation_at_its_own_size():
    nation = cells("N", election=EARLIER, voters=True)
    source = NationalCells(of=source_of("census", lambda request: nation))
    task = task_of(poll_of(people()), areas=list("XYN"), nation="N", sizes={"X": 100, "Y": 300})
    found = source.population(request := pb.Request.of(task, "XX"))
    assert (found.areas, found.election, found.voters) == (("X", "Y"), EARLIER, True)
    assert found.in_area("Y").cells()["count"] == pytest.approx(3 * nation.cells()["count"])
    with pytest.raises(pb.NotApplicable, match="sizes"):
        source.population(replace(request, sizes={}))
