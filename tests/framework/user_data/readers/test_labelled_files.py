"""SPSS, Stata and R files keep codes and labels apart."""

import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pyreadstat
import pytest

import pollbench as pb
from pollbench.user_data.files.reading import read
from pollbench.user_data.tables.filters import level_named, rows_meeting
from pollbench.user_data.tables.recodes import Recodes
from support_adjust import margins

CASES = Path(__file__).parents[3] / "cases"
R_FILES = CASES / "r-files"
ASKED = {"options": ["Red", "Blue", "Don't know"]}


def percents(poll, population=None, **options):
    population = poll.with_name("margins.csv") if population is None else population
    found = pb.adjust(poll, "vote", population, estimators="raking", **options).estimates
    return dict(zip(found["option"], (100 * found["estimate"]).round(1), strict=True))


@pytest.mark.parametrize(
    ("file", "options", "expected"),
    [
        ("stata-missing/poll.dta", {}, {"Yes": 55.0, "No": 45.0}),
        ("blank-labels/poll.dta", {}, {"Very high": 22.9}),
        ("blank-labels/poll.sav", {}, {"Very high": 22.9}),
        ("dont-know/poll.dta", ASKED, {"Red": 42.4, "Don't know": 14.3}),
        ("dont-know/poll.sav", ASKED, {"Red": 42.4, "Don't know": 14.3}),
        ("dont-know/poll.sav", {"options": [1, 2, 8]}, {"Don't know": 14.3}),
        ("dont-know/poll.dta", {"recodes": {"vote": {"merge": {"?": [".a"]}}}}, {"?": 14.3}),
        # R's survey gives 54.556, with those who refused weighted too.
        ("r-files/poll.rds", {}, {"Red": 54.6}),
        ("survey-export/poll.csv", {}, {"Red": 53.8}),
        (
            "filter-and-recodes/poll.csv",
            {"sample": "likely == yes", "recodes": CASES / "filter-and-recodes/recodes.toml"},
            {"Red": 50.0},
        ),
    ],
)
def test_cases(file, options, expected):
    assert expected.items() <= percents(CASES / file, **options).items()


@pytest.fixture
def coded(tmp_path):
    def save(codes, labels, missing=(), **others):
        pyreadstat.write_sav(
            pd.DataFrame({"x": codes, **others}),
            tmp_path / "t.sav",
            variable_value_labels={"x": labels},
            missing_ranges={"x": list(missing)} if missing else None,
        )
        return read(tmp_path / "t.sav", "the poll")

    return save


def levels(sheet, **recode):
    recodes = Recodes({"x": recode})
    found = list(recodes.levels("x", sheet, "x"))
    recodes.require_known(["x"], [sheet])
    return found


def rows(sheet, text):
    return list(sheet.cells.index[rows_meeting(sheet, text)])


def test_user_missing_codes_are_missing_until_they_are_named(coded):
    sheet = coded([1, 2, 8, 9, 998], {1: "A", 8: "DK", 9: "No"}, [9, {"lo": 3, "hi": 999}])
    assert levels(sheet) == levels(sheet, missing=[998]) == ["A", "2", "", "", ""]
    assert levels(sheet, merge={"B": [2, "dk", 998]}) == ["A", "B", "B", "", "B"]
    assert rows(sheet, "x == DK") == rows(sheet, "x == 8") == [3]
    assert rows(sheet, "x in (1, 998)") == [1, 5]
    assert rows(sheet, "x != DK") == [1, 2]
    assert rows(sheet, "x > 1") == [2]
    np.testing.assert_equal(list(sheet.face_values("x")), [1, 2, np.nan, np.nan, np.nan])


def test_codes_that_share_a_label_stay_apart(coded, tmp_path):
    labels = {1: "A", 2: "Other", 3: "other", 4: "A"}
    sheet = coded([1, 2, 3, 3], labels, vote=["a", "b", "a", "a"])
    assert levels(sheet) == ["A", "Other (2)", "other (3)", "other (3)"]
    assert levels(sheet, merge={"Other": ["Other"]}) == ["A", "Other", "Other", "Other"]
    assert levels(sheet, missing=[3, 4]) == ["A", "Other (2)", "", ""]
    assert (rows(sheet, "x == 2"), rows(sheet, "x == Other")) == ([2], [2, 3, 4])
    assert level_named(sheet, "x", "a") == "A"
    with pytest.raises(pb.InputError, match="'Other' is the label of several codes"):
        level_named(sheet, "x", "Other")
    with pytest.raises(pb.InputError, match="listed twice, by its code and by its label"):
        levels(sheet, missing=[1], merge={"B": ["A"]})
    assert percents(tmp_path / "t.sav", margins(x={1: 0.2, 2: 0.7, 3: 0.1}))["b"] == 70


def test_a_label_is_not_taken_for_the_code_that_it_looks_like(coded, tmp_path):
    assert levels(coded([1, 2], {1: "2"})) == ["2 (1)", "2"]
    sheet = coded([1, 2, 3], {1: "0", 2: "1", 3: "2+"}, vote=["a", "b", "b"])
    assert levels(sheet, missing=["1"]) == ["0", "", "2+"]
    assert (rows(sheet, "x == '1'"), rows(sheet, "x == 3")) == ([2], [3])
    for ask in (lambda: rows(sheet, "x == 1"), lambda: levels(sheet, missing=[1])):
        with pytest.raises(pb.InputError, match="1 is the code of '0' and the label of another"):
            ask()
    assert percents(tmp_path / "t.sav", margins(x={0: 0.2, 1: 0.7, "2+": 0.1}))["a"] == 20


def test_a_labelled_code_is_not_banded():
    poll = CASES / "refused-age/poll.dta"
    with pytest.raises(pb.InputError, match=r'\[age\] missing = \["Refused"\]'):
        percents(poll, recodes=poll.with_name("recodes.toml"))
    frame = pd.read_stata(poll, convert_categoricals=False)
    red = (frame["vote"] == "Red").groupby(frame["age"]).mean()
    found = percents(
        poll, recodes={"age": {"bands": [18, 65], "missing": ["Refused"]}}, sample="age != 99"
    )
    assert found["Red"] == pytest.approx(70 * red[30] + 30 * red[70], abs=0.05)


@pytest.mark.parametrize("text", ["90", "90 years", "90+", "90 or older", "90. Age 90 and over"])
def test_a_label_may_restate_its_number(coded, text):
    sheet = coded([30, 90, 99], {90: text, 99: "NA"})
    assert levels(sheet, bands=[18, 65]) == ["18-64", "65+", "NA"]
    np.testing.assert_equal(list(sheet.numbers("x")), [30, 90, np.nan])


@pytest.mark.parametrize("text", ["Refused", "99. Refused", "18-24", "98"])
def test_any_other_label_is_no_number(coded, text):
    sheet = coded([30, 99], {99: text})
    assert levels(sheet, bands=[18], merge={"?": [99]}) == ["18+", "?"]
    for ask in (
        lambda: sheet.numbers("x"),
        lambda: levels(sheet, bands=[18]),
        lambda: Recodes({"x": {"numeric": True}}).numbers("x", sheet, "x"),
        lambda: rows(sheet, "x >= 18"),
    ):
        with pytest.raises(pb.InputError, match=f"'{text}' in row 2"):
            ask()
    assert rows(sheet, "x < 65") == rows(sheet, "x >= 18 and x != 99") == [1]
    assert rows(sheet, "x >= 18 or x == 99") == [1, 2]


def test_a_range_says_which_labelled_codes_are_numbers(coded):
    sheet = coded([0, 4, 10, 99], {0: "Left", 10: "Right", 99: "DK"})
    recode = {"numeric": True, "range": [0, 10]}
    with pytest.raises(pb.InputError, match=r"'DK' in row 4, and 99 is outside the range 0 to 10"):
        Recodes({"x": recode}).numbers("x", sheet, "x")
    found = Recodes({"x": recode | {"missing": ["DK"]}}).numbers("x", sheet, "x")
    np.testing.assert_equal(list(found), [0, 4, 10, np.nan])


@pytest.mark.parametrize("file", ["grouped.rds", "addna.rds", "havenchr.rds", "withfn.RData"])
def test_r_data_frames(file):
    sheet = read(R_FILES / file, "the poll")
    assert list(sheet.labels("vote")) == ["A", "B", "", "A"]
    np.testing.assert_equal(list(sheet.numbers("i")), [1, np.nan, 3, 4])
    last = {"addna.rds": ["a", "", "b", "a"], "havenchr.rds": ["Yes", "No", "", "Yes"]}
    assert list(sheet.labels(sheet.columns[-1])) == last.get(file, ["1", "", "3", "4"])


def test_r_columns():
    sheet = read(R_FILES / "columns.rds", "the poll")
    assert {name: list(sheet.labels(name)) for name in sheet.columns} == {
        "day": ["2020-11-03", "", "2020-11-04", "2020-11-05"],
        "tagged": ["Red", "2", "", ""],
        "span": ["Red", "", "", ""],
        "whole": ["Red", "", "", "2"],
        "text": ["Red", "", "", "b"],
        "zoned": ["2020-11-03"] * 4,
        "scaled": ["0.5", "1", "1.5", "2"],
    }
    asked = [rows(sheet, f'{name} == "Don\'t know"') for name in sheet.user_missing]
    assert asked == [[3], [2], [2], [2]]


@pytest.mark.skipif(sys.platform == "win32", reason="its zone cannot be changed")
def test_an_r_time_with_no_zone_is_in_the_computers(request):
    request.addfinalizer(time.tzset)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TZ", "AEST-10AEDT,M10.1.0,M4.1.0")
        time.tzset()
        assert read(R_FILES / "posixlocal.rds", "the poll").labels("q")[1] == "2020-11-03"
