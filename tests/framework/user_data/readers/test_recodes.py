"""Filters and recodes."""

import numpy as np
import pandas as pd
import pytest

from support import people
from support_adjust import CELLS, TARGETS, margins, raked, refused, share


@pytest.fixture
def poll():
    return people().drop(columns="area")


def test_filters(poll):
    poll["years old"] = np.arange(len(poll)) % 50
    kept = poll[(poll["years old"] >= 10) & ((poll["sex"] == "f") | (poll["age"] != "60+"))]
    found = raked(poll, sample="`years old` >= 10 and (sex = F or age not in ('60+',))")
    assert (len(found.left_out), share(found)) == (
        400 - len(kept),
        pytest.approx(share(raked(kept))),
    )
    for text in ("print(1)", "sex.upper() == 'F'", "sex ==", "sex"):
        refused("Cannot read the filter", poll, sample=text)
    refused("Unknown value 'x'", poll, sample="sex == x")
    both = pd.concat([TARGETS.assign(year=1), margins(sex={"f": 1}).assign(year=2)])
    assert share(raked(poll, both, population_where="year < 2")) == share(raked(poll))


def test_recodes(poll):
    years = poll.assign(years=poll.pop("age").map({"18-34": 34.5, "35-59": 35, "60+": 97}))
    recode = {"column": "years", "bands": [18, 35, 60]}
    assert share(raked(years, recodes={"age": recode})) == pytest.approx(share(raked(people())))
    refused("no column for 'age'", years)
    refused("age.band: there is no such key", years, recodes={"age": {"band": [18]}})
    refused("Unknown variable 'sexx'", years, recodes={"age": recode, "sexx": {}})
    refused("Unknown level 'ff'", years, recodes={"age": recode, "sex": {"missing": ["ff"]}})


@pytest.mark.parametrize(
    ("recode", "message"),
    [
        ({"sex": {"missing": [["x"]]}}, "sex.missing: list labels or numbers"),
        ({"sex": {}, "Sex": {}}, "'sex' and 'Sex' are one variable"),
        ({"age": {"range": [0, 10]}}, "goes with bands or numeric"),
    ],
)
def test_faulty_recodes(poll, recode, message):
    refused(message, poll, recodes=recode)


def test_a_level_is_known_though_a_filter_removes_its_rows(poll):
    odd = pd.DataFrame({"sex": ["Refused", "#REF!"], "age": "60+", "vote": "a", "likely": 0})
    recodes, expected = {"sex": {"missing": "Refused"}}, share(raked(poll))
    both = pd.concat([poll.assign(likely=1), odd])
    assert share(raked(both, sample="likely == 1", recodes=recodes)) == pytest.approx(expected)
    cells = pd.concat([CELLS, odd[["sex", "age"]].assign(count=0)])
    long = pd.concat([TARGETS, margins(**{"age*sex": {"60+*Refused": 0}})])
    assert share(raked(poll, long, population_where="share > 0", recodes=recodes)) == expected
    refused("Unknown level '18-34'", poll, recodes={"sex": {"missing": "18-34"}})
    found = raked(poll, cells, population_where="count > 0", recodes=recodes)
    assert share(found) == pytest.approx(share(raked(poll, CELLS)))
    refused(
        "Unknown level 'Refsued'", both, sample="likely=1", recodes={"sex": {"missing": "Refsued"}}
    )


@pytest.mark.parametrize(
    ("among", "ages"),
    [
        ("years == '60+'", [60, 70]),
        ("years >= 60", [60, 70]),
        ("years != 30", [50, 60, 70]),
        ("years in (younger, 70)", [30, 50, 70]),
        ("years == 99", [99]),
    ],
)
def test_a_filter_sees_the_recodes(poll, among, ages):
    poll["years"] = np.resize([30, 50, 60, 70, 99], len(poll))
    recode = {"column": "years", "bands": [18, 35, 60], "missing": [99]}
    recodes = {"age": recode | {"merge": {"younger": ["18-34", "35-59"]}}}
    found = raked(poll.drop(columns="age"), recodes=recodes, among=among)
    group = poll["years"].isin(ages)
    weights = found.weights["raking"][group]
    assert share(found) == pytest.approx(np.average(poll["vote"][group] == "a", weights=weights))


def test_one_file_serves_every_run_of_a_survey(poll):
    poll = poll.assign(seat=["X", "Y"] * 200, then="a", issue=["yes", "no", "dk", "no"] * 100)
    recodes = {
        "issue": {"missing": ["dk"]},
        "area": {"column": "seat"},
        "past_vote": {"column": "then", "merge": {"Other": ["Green"]}},
        "income": {"column": "issue"},
        # Only the targets of another run have this level.
        "age": {"merge": {"18-34": ["student"]}},
    }
    only_sex = margins(sex={"f": 0.5, "m": 0.5})
    found = raked(poll, only_sex, recodes=recodes, by="age").estimates
    assert found.equals(raked(poll, only_sex, by="age").estimates)
    refused("Unknown variable 'isue'", poll, recodes={"isue": {"missing": ["dk"]}})
    refused("Unknown level 'yess'", poll, by="issue", recodes={"issue": {"missing": ["yess"]}})
