"""The last result is the whole: never a subtotal, and never a by-election."""

from pathlib import Path

import pandas as pd
import pytest

import pollbench as pb
from pollbench.user_data.archive.benchmark import load_archive
from support_adjust import margins, raked, refused, share

CASES = Path(__file__).parents[3] / "cases"
POLL = pd.DataFrame({"vote": ["a", "b"] * 10, "sex": "f"})
ANYBODY = margins(sex={"f": 1})
# These add up to 4,000 and 6,000.
AREAS = [("N1", 1500, 700), ("N2", 1000, 800), ("S1", 800, 2600), ("S2", 700, 1900)]
NORTH, SOUTH = ("North Total", 2500, 1500), ("South Total", 1500, 4500)


def result(*rows, **columns):
    return pd.DataFrame(list(rows), columns=["area", "a", "b"]).assign(**columns)


def last(previous):
    found = raked(POLL, ANYBODY, previous=previous, estimators="last-result")
    return share(found, "last-result")


@pytest.mark.parametrize("name", ["previous-subtotals", "previous-long"])
def test_past_vote_meets_the_whole(name):
    poll, targets, previous = (CASES / name / f"{f}.csv" for f in ("poll", "margins", "previous"))
    found = raked(poll, targets, previous=previous, past_vote="past")
    assert round(100 * share(found, option="Red"), 1) == 38.3


@pytest.mark.parametrize(
    "rows",
    [
        [*AREAS[:2], NORTH, *AREAS[2:], SOUTH],
        [*AREAS[:2], NORTH, *AREAS[2:]],
        [*AREAS[:2], ("Total", *NORTH[1:]), *AREAS[2:]],
        [NORTH, SOUTH, *AREAS, ("Grand Total", 4000, 6000)],
        [("All Saints", 1500, 700), *AREAS[1:]],
        [("Britain", 4000, 6000), *AREAS],
        [*AREAS[:2], ("North", *NORTH[1:]), *AREAS[2:], ("UK total", 4000, 6000)],
        [*AREAS[:2], ("Subtotal", *NORTH[1:]), *AREAS[2:], ("Subtotal", *SOUTH[1:])],
        [*AREAS[:3], ("Total", 4000, 6000)],
        [("N1", 68, 32), ("S1", 24, 76), ("All areas", 40, 60)],
    ],
)
def test_each_vote_counts_once(rows):
    assert last(result(*rows)) == pytest.approx(0.4)


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([NORTH, SOUTH], "totals 'North Total', 'South Total' cannot be matched"),
        ([*AREAS[2:], SOUTH, NORTH], "total 'North Total' cannot be matched"),
        ([*AREAS, ("North", 2501, 1502)], "'North' is the sum of the areas N1, N2"),
        ([*AREAS, ("North Total", 2700, 1500)], "total 'North Total' cannot be matched"),
        ([("N1", 68, 32), ("North Total", 62, 38), ("S1", 24, 76)], "cannot be added up"),
    ],
)
def test_a_total_of_unknown_parts_is_refused(rows, message):
    refused(message, POLL, ANYBODY, previous=result(*rows))


@pytest.mark.parametrize(
    ("general", "later"),
    [
        (AREAS, [("N1", 900, 100)]),
        (AREAS, [("N1", 900, 100), ("N2", 900, 100)]),
        (AREAS, [("Newtown", 900, 100)]),
        ([("UK", 4000, 6000)], [("N1", 900, 100)]),
    ],
)
def test_a_by_election_is_not_the_last_result(general, later):
    both = pd.concat(
        [result(*general, election="2019-12-12"), result(*later, election="2021-05-06")]
    )
    found = raked(POLL, ANYBODY, previous=both, estimators="last-result")
    assert share(found, "last-result") == pytest.approx(0.4)
    assert any("only a part voted: the election of 2021-05-06" in note for note in found.notes)


def test_a_by_election_is_its_own_areas_last_result_and_no_others():
    both = pd.concat(
        [result(*AREAS, election="2019-12-12"), result(("N1", 900, 100), election="2021-05-06")]
    )
    targets = pd.concat([ANYBODY.assign(area=area) for area in ("N1", "N2")])
    for area, right in (("N1", 0.9), ("N2", 10 / 18)):
        options = {"estimators": "last-result", "population_where": f"area == {area}"}
        found = raked(POLL, targets, previous=both, **options)
        assert share(found, "last-result") == pytest.approx(right)


def test_new_boundaries_make_no_by_election_and_half_a_country_is_refused():
    first = result(*AREAS, election="2019-12-12")
    redrawn = result(("X", 2000, 1000), ("Y", 2800, 2200), election="2024-07-04")
    assert last(pd.concat([first, redrawn])) == pytest.approx(0.6)
    half = pd.concat([first, result(*AREAS[2:], election="2024-07-04")])
    refused("2024-07-04 has only the areas S1, S2", POLL, ANYBODY, previous=half)


@pytest.mark.parametrize("later", [("N1", 75, 25), ("North", 3000, 1500)])
def test_a_lone_later_row_that_may_be_a_part_is_refused(later):
    general = result(("UK", 4000, 6000), election="2019-12-12")
    both = pd.concat([general, result(later, election="2021-05-06")])
    refused("which may be a part of those of 2019-12-12", POLL, ANYBODY, previous=both)


def test_a_by_election_in_a_file_with_no_areas():
    rows = pd.DataFrame(
        {"election": ["2019-12-12", "2021-05-06"], "a": [4e6, 9e3], "b": [6e6, 1e3]}
    )
    assert last(rows) == pytest.approx(0.4)


def test_areas_that_voted_on_different_days_are_one_election():
    days = ["2024-04-19", "2024-05-07", "2024-05-07", "2024-06-01"]
    assert last(result(*AREAS, election=days)) == pytest.approx(0.4)


def test_a_long_table():
    wide = pd.concat([result(*AREAS, election="2019-12-12"), result(NORTH, election="1900-01-01")])
    long = wide.melt(["area", "election"], None, "Party", "Votes").assign(candidate="Pat")
    others = long[:2].assign(area="N1", Party="Independent", Votes=3)
    assert last(pd.concat([long, others])) == pytest.approx(0.4)
    assert last(pd.DataFrame({"party": ["a", "b"], "share": ["40%", "60%"]})) == pytest.approx(0.4)
    assert last(result(*AREAS, party="a", votes=5000)) == pytest.approx(0.4)
    years = pd.DataFrame({"year": [2016, 2016, 2020, 2020], "party": [*"abab"], "votes": 500})
    refused("'party' has 'a' in row 3.*already has a row", POLL, ANYBODY, previous=years)
    dated = result(*AREAS, year=[2019, 2019, 2019, 2021])
    refused("'year' has '2021'.*column 'election'", POLL, ANYBODY, previous=dated)


def test_a_party_under_a_longer_name_in_some_areas_is_not_lost():
    poll, name = POLL.replace("a", "Labour"), "Labour and Co-operative"
    long = result(*AREAS).melt("area", None, "party", "votes").replace("a", "Labour")
    long.loc[0, "party"] = name
    refused(f"'{name}' has votes only where 'Labour' has none", poll, ANYBODY, previous=long)
    options = {"recodes": {"past_vote": {"merge": {"Labour": name}}}, "estimators": "last-result"}
    found = raked(poll, ANYBODY, previous=long, **options)
    assert share(found, "last-result", option="Labour") == pytest.approx(0.4)


def test_an_unopposed_seat_costs_only_its_own_history():
    poll, census, previous = (
        CASES / "unopposed-seat" / f"{name}.csv" for name in ("poll", "census", "previous")
    )
    options = {"area": "seat", "previous": previous}
    estimators = ["raking", "last-result", "mrp:draws=400"]
    found = pb.adjust(poll, "vote", census, past_vote="past", estimators=estimators, **options)
    red = found.estimates.query("option == 'Red'").set_index(["estimator", "area"])
    assert len(red.loc["raking"]) == len(red.loc["mrp:draws=400"]) == 17
    assert red["estimate"]["last-result", "Seat 15"] == pytest.approx(0.56)
    assert found.not_applicable[["estimator", "area"]].to_numpy().tolist() == [
        ["last-result", "Seat 16"]
    ]
    # Its past vote has no target, and the other seats' results do not pin it down.
    plain = pb.adjust(poll, "vote", census, estimators="raking", **options).estimates
    alone = plain.query("estimator == 'raking' and area == 'Seat 16' and option == 'Red'")
    assert red.loc[("raking", "Seat 16"), ["estimate", "se"]].tolist() == pytest.approx(
        alone[["estimate", "se"]].iloc[0].tolist()
    )
    errors = red["se"]["mrp:draws=400"]
    assert errors["Seat 16"] > 1.2 * errors["Seat 15"]


def test_an_archive_scores_every_area_but_an_unopposed_one(tmp_path):
    rows = "".join(f"2020-11-03,{row}\n" for row in ("X,a,60", "X,b,40", "Y,a,Unopposed"))
    (tmp_path / "r.csv").write_text(f"election,area,party,votes\n{rows}")
    (tmp_path / "t.csv").write_text("date,area,n,a,b\n2020-11-01,X,500,55,45\n2020-11-01,Y,90,9,91")
    keys = 'format_version = 3\noptions = ["a", "b"]\nresults = "r.csv"\n'
    (tmp_path / "a.toml").write_text(f'{keys}[[toplines]]\nfile = "t.csv"\n')
    (case,) = load_archive(tmp_path / "a.toml")[0].cases()
    assert case.truth == {"X": (0.6, 0.4)}
