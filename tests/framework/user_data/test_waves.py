"""Each wave is weighted alone, the latest is quoted, and each change is tested."""

import re
import tomllib
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import pollbench as pb
from support import census, cli, people
from support_adjust import TARGETS, raked, refused, share

CASE = Path(__file__).parents[2] / "cases" / "waves"


def tracker(*names):
    waves = [people(300, seed, lean=seed / 2).assign(wave=name) for seed, name in enumerate(names)]
    return pd.concat(waves, ignore_index=True).drop(columns="area")


def by_wave(found, column="estimate"):
    rows = found.estimates.query("by == 'wave' and option == 'a'")
    return dict(zip(rows["group"], rows[column], strict=True))


def test_waves_that_are_skewed_each_way_show_no_change():
    command = ["adjust", CASE / "poll.csv", "--vote", "vote", "--population", CASE / "margins.csv"]
    text = " ".join(cli(*command, "--wave", "wave").stdout.split())
    assert text.startswith("vote in wave W2, by raking")
    assert all(
        f"{wave} 50.0 (48.1-51.9) 50.0 (48.1-51.9) 1,000 960" in text for wave in ("W1", "W2")
    )
    assert "W1 to W2 Dem 0.0 (-2.7 to 2.7) noise" in text
    assert "different people" in text
    changes = cli(*command, "--wave", "wave", "--table", "changes", "--format", "csv").stdout
    assert changes.startswith("question,option,earlier,later,estimate,lower,upper,se\n")


def test_the_terminal_has_only_the_last_waves_of_a_long_tracker(tmp_path):
    tracker(*range(101, 110)).to_csv(poll := tmp_path / "poll.csv", index=False)
    TARGETS.to_csv(targets := tmp_path / "targets.csv", index=False)
    text = cli(
        "adjust", poll, "--outcome", "vote", "--population", targets, "--wave", "wave"
    ).stdout
    assert re.findall(r"^(10\d) .* 300 ", text, re.MULTILINE) == list(map(str, range(104, 110)))
    assert (len(re.findall(r"^10\d to 10\d +a ", text, re.MULTILINE)), "all 9 waves" in text) == (
        5,
        True,
    )


def test_each_wave_is_what_it_would_be_alone():
    poll = tracker("spring", "autumn", "winter").sample(frac=1, random_state=0)
    poll = poll.sort_values("wave", key=lambda names: names.map({"spring": 0, "autumn": 1}))
    found = raked(poll, wave="wave", by="sex")
    alone = {name: raked(rows, by="sex") for name, rows in poll.groupby("wave", sort=False)}
    rows = {
        name: one.estimates.query("estimator == 'raking' and option == 'a'")
        for name, one in alone.items()
    }
    shares, errors = ([r[key].iloc[0] for r in rows.values()] for key in ("estimate", "se"))
    assert by_wave(found) == pytest.approx(dict(zip(alone, shares, strict=True)))
    weights = pd.concat(one.weights["raking"] for one in alone.values())
    assert found.weights["raking"].tolist() == pytest.approx(weights.tolist())
    quoted = found.estimates.query("by != 'wave' and estimator == 'raking' and option == 'a'")
    assert quoted["estimate"].tolist() == pytest.approx(rows["winter"]["estimate"].tolist())
    assert set(quoted["wave"]) == {"winter"}

    changes = found.changes.query("option == 'a'")
    assert changes[["earlier", "later"]].values.tolist() == [
        ["spring", "autumn"],
        ["autumn", "winter"],
    ]
    assert changes["estimate"].tolist() == pytest.approx(np.diff(shares))
    assert changes["se"].tolist() == pytest.approx(np.hypot(errors[1:], errors[:-1]))
    assert (changes["upper"] - changes["estimate"]).tolist() == pytest.approx(
        1.96 * changes["se"], 1e-4
    )


@pytest.mark.parametrize(
    "names",
    [
        ["28 Dec 2023", "3 Feb 2024"],
        ["30/01/2024", "02/02/2024"],
        ["Dec 2023", "Feb 2024"],
        [9, 10],
        ["W9", "W10"],
        ["Q4 2023", "Q1 2024"],
        ["2023-12", "2024-02"],
        ["1.9", "1.11"],
    ],
)
def test_dates_and_codes_give_the_order_whatever_that_of_the_rows(names):
    assert list(by_wave(raked(tracker(*names[::-1]), wave="wave"))) == list(map(str, names))


def test_a_recode_renames_a_wave_and_does_not_move_it():
    found = raked(tracker(3, 1, 2), wave="wave", recodes={"wave": {"merge": {"Final": [3]}}})
    assert list(by_wave(found)) == ["1", "2", "Final"]


def test_names_that_give_no_order_keep_that_of_the_rows_with_a_note():
    found = raked(tracker("Q4 23", "Q1 24"), wave="wave")
    assert list(by_wave(found)) == ["Q4 23", "Q1 24"]
    assert any("first rows, from 'Q4 23' to 'Q1 24'" in note for note in found.notes)


def test_a_change_has_no_total_error_even_if_the_headline_is_named_with_it():
    poll = tracker(1, 2)
    widened = raked(poll, wave="wave", estimators="total-error:of=raking")
    assert widened.changes.equals(raked(poll, wave="wave").changes)


def test_the_interviews_dates_or_a_categorical_give_the_order():
    poll = tracker("post", "pre")
    dated = poll.assign(date=poll["wave"].map({"pre": "2024-01-05", "post": "2024-03-05"}))
    coded = poll.assign(wave=pd.Categorical(poll["wave"], ["pre", "post"]))
    for given in (dated, coded):
        assert list(by_wave(raked(given, wave="wave"))) == ["pre", "post"]


def test_a_question_is_quoted_from_the_last_wave_that_asked_it():
    poll = tracker(1, 2, 3)
    poll["issue"] = poll["vote"].where(poll["wave"] < 3)
    found = pb.adjust(poll, ["issue", "vote"], TARGETS, wave="wave")
    assert {name: h.wave for name, h in found.headlines.items()} == {"issue": "2", "vote": "3"}
    assert found.changes.groupby("question").size().to_dict() == {"issue": 2, "vote": 4}
    assert found.weights["raking"].notna().all()
    assert "Fewer than two are in the shares in wave 3 (question issue)" in found.notes
    assert found.left_out["reason"].value_counts().to_dict() == {"missing issue": 300}


def test_each_wave_meets_past_vote_and_has_its_areas():
    poll = tracker(1, 2).assign(area=["X", "Y"] * 300)
    poll["then"] = np.where(poll.index % 7 < 3 * poll["wave"] - 2, "none", poll["vote"].shift(1))
    last = pd.DataFrame({"area": ["X", "Y"], "a": [400, 600], "b": [600, 400]})
    targets = pd.concat([TARGETS.assign(area=area) for area in "XY"])
    options = {"previous": last, "past_vote": "then"}
    found = raked(poll, targets, wave="wave", **options)
    rows = found.estimates.query("by == 'wave' and option == 'a' and area == 'Y'")
    alone = [share(raked(part, targets, **options), area="Y") for _, part in poll.groupby("wave")]
    assert rows["estimate"].tolist() == pytest.approx(alone)
    assert list(found.changes["area"].unique()) == ["X", "Y"]


def test_a_wave_that_cannot_be_weighted_or_has_no_name_is_an_error():
    poll = tracker(1, 2)
    thin = poll[(poll["wave"] == 2) | (poll["sex"] == "f")]
    refused("wave 1 of the poll has no such respondent", thin, wave="wave")
    nameless = poll.assign(wave=poll["wave"].mask(poll.index == 4))
    refused("'wave' has nothing in row 5, where a wave is needed", nameless, wave="wave")


@pytest.mark.parametrize("column", ["Wave", "day", "month"])
def test_waves_are_no_ordinary_group_unless_the_recodes_say_so(column):
    poll = tracker(1, 2).rename(columns={"wave": "Wave"})
    poll["day"] = poll["Wave"].map({1: "2024-01-05", 2: "2024-03-05"})
    poll["month"] = poll["Wave"].map({1: "Jan 2024", 2: "March 2024"})
    with pytest.raises(pb.InputError, match=f"Use --wave {column}") as error:
        raked(poll, by=column)
    recodes = tomllib.loads("\n".join(re.search(r"(\[.*\]) (.*)$", str(error.value)).groups()))
    found = raked(poll, by=column, recodes=recodes)
    assert found.weights.equals(raked(poll).weights)
    assert found.estimates["group"].nunique() == 3
    for population, named in ((None, ()), (census().drop(columns="area"), "pollster")):
        options = {"published_weight": "w", "by": column, "estimators": named}
        assert pb.adjust(poll.assign(w=1), "vote", population, **options).weighted_by == "pollster"
