"""Targets as pollsters hold them: several together, a source by name, or differing by area."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import pollbench as pb
from support import census, people, rng, source_of
from support_adjust import AGE, CELLS, SEX, TARGETS, margins, raked, refused, share

CASES = Path(__file__).parents[2] / "cases"
PARTY = margins(party={"x": 0.3, "y": 0.7})


@pytest.fixture(scope="module")
def poll():
    return people(600).drop(columns="area").assign(party=rng().choice(["x", "y"], 600))


def test_two_files_and_two_questions():
    poll, *files = (CASES / "two-targets" / f"{name}.csv" for name in ("poll", "age", "past"))
    rows = pb.adjust(poll, ["vote", "q1"], files, estimators="raking").estimates
    shares = rows.query("estimator == 'raking'").set_index("option")["estimate"]
    assert shares[["Red", "Yes"]].tolist() == pytest.approx([0.533, 0.6], abs=5e-4)


def test_cells_and_a_margin_are_met_together(poll):
    found = raked(poll, [CELLS, PARTY])
    assert share(found) == pytest.approx(share(raked(poll, pd.concat([TARGETS, PARTY]))))
    assert found.margins["after"].to_numpy() == pytest.approx(found.margins["target"].to_numpy())
    chosen = raked(poll, [CELLS, PARTY], covariates=["sex", "party"])
    assert share(chosen) == pytest.approx(share(raked(poll, [margins(sex=SEX), PARTY])))


def test_files_that_disagree_or_go_unused_are_refused(poll):
    refused("cannot both hold", poll, [CELLS, margins(Sex={"F": 0.6, "M": 0.4})])
    refused("population 2 has none of the covariates", poll, [CELLS, PARTY], covariates="sex")
    by_area = [census(["X", "Y"]), PARTY]
    refused("population 2 has no column 'area'", poll.assign(area="X"), by_area, area="area")


def test_each_area_is_weighted_by_the_variables_that_it_has():
    poll, targets = (CASES / "targets-by-area" / name for name in ("poll.csv", "margins.csv"))
    found = pb.adjust(poll, "vote", targets, area="country", estimators="raking")
    rows = found.estimates.query("estimator == 'raking' and option == 'Red'")
    shares = dict(zip(rows["area"], rows["estimate"], strict=True))
    assert shares == pytest.approx({"FR": 0.513, "NA": 0.438, "DE": 0.553}, abs=5e-4)
    assert any("no target for edu in area NA" in note for note in found.notes)


def test_an_area_may_have_its_own_file(poll):
    areas = poll.assign(area=["X", "Y"] * 300)
    found = raked(areas, [TARGETS.assign(area="X"), margins(age=AGE).assign(area="Y")])
    assert share(found, area="X") == pytest.approx(share(raked(poll[::2])))
    assert share(found, area="Y") == pytest.approx(share(raked(poll[1::2], margins(age=AGE))))


def test_a_source_is_read_as_its_file_would_be(poll):
    frame = census(["X", "Y"]).assign(count=range(10, 22))
    years = []

    def cells(request):
        years.append(request.date.year)
        return pb.Cells(frame, election=None)

    source = source_of("made-up", cells, years=(2012, 2016), caveats=("It is made up",))
    summed = frame.groupby(["sex", "age"])["count"].sum().reset_index()
    found = raked(poll, source)
    assert share(found) == pytest.approx(share(raked(poll, summed)))
    assert {"made-up: It is made up", "made-up: its 2 areas are added up"} <= set(found.notes)
    one = raked(poll, source, population_where="area == Y", fieldwork="2014-05-01")
    assert share(one) == pytest.approx(share(raked(poll, frame[6:].drop(columns="area"))))
    areas = poll.assign(state=["X", "Y"] * 300)
    assert raked(areas, source, area="state").estimates.equals(
        raked(areas, frame, area="state").estimates
    )
    assert years == [2016, 2012, 2016]


def test_one_area_of_a_source_joins_a_file(poll):
    frame = census(["X", "Y"]).assign(count=range(10, 22))
    source = source_of("made-up", lambda _: pb.Cells(frame, election=None))
    found = raked(poll, [source, PARTY], population_where="area == Y")
    assert share(found) == pytest.approx(
        share(raked(poll, [frame[6:].drop(columns="area"), PARTY]))
    )
    refused("has its own amounts, and no 'wt'", poll, source, population_weight="wt")


def test_a_sources_whole_numbers_stay_numbers(poll):
    records = pd.DataFrame({"area": "X", "years": [20.0, 30.0, 70.0]})
    source = source_of("made-up", lambda _: pb.Records(records, election=None))
    found = raked(poll.assign(years=np.arange(600) % 60 + 18), source)
    assert found.margins[["level", "after"]].values.tolist() == [["mean", pytest.approx(40)]]


def test_a_source_of_voters_still_weights_the_whole_sample(poll):
    voters = source_of("voters", lambda _: pb.Cells(census(), election=None, voters=True))
    ours, theirs = (raked(poll, p, among="party == x") for p in (voters, census()))
    assert share(ours) == pytest.approx(share(theirs))
    refused("describes voters.*--base-weight", poll.assign(p=0.5), voters, turnout="p")


def test_a_source_by_name(poll, no_downloads):
    refused("pollbench fetch acs", poll, "acs")
    refused("There is no file acss. Unknown source 'acss'. Did you mean 'acs'", poll, "acss")
    graduates = poll.assign(education=["degree", "no-degree"] * 300)
    refused("The source past-vote:of=acs gives no targets", graduates, "past-vote")
