"""`adjust`: the inputs on which weighting tools go wrong, then its populations and options."""

import io
import json

import numpy as np
import pandas as pd
import pytest

import pollbench as pb
from pollbench_benchmarks.elections.common.siena_files import WAVES
from pollbench_benchmarks.elections.gb_2019_yougov import PANEL
from support import cli, estimator_of, people, rng
from support_adjust import AGE, CELLS, TARGETS, margins, raked, refused, share

AZ02 = next(file for file in WAVES.values() if "az02-1" in file.path)


@pytest.fixture
def poll():
    return people().drop(columns="area")


def test_those_who_lack_a_covariate_keep_a_weight(poll):
    holed = poll.copy()
    holed.loc[:2, "age"] = [None, "NA", " "]
    found = raked(holed, CELLS, estimators=["raking", "poststratification"])
    assert (found.weights["raking"].notna().all(), len(found.left_out)) == (True, 0)
    assert found.margins["after"].tolist() == pytest.approx(found.margins["target"].tolist())
    assert "Missing age: 3: rows 1, 2, 3. Weighted by raking" in found.notes[0]
    assert "All 3 left out by poststratification" in found.notes[0]

    dropped = raked(holed, estimators="raking:missing=drop")
    assert dropped.left_out.to_numpy().tolist() == [[n, "missing age", False] for n in (1, 2, 3)]
    assert share(dropped, "raking:missing=drop") == pytest.approx(share(raked(poll[3:])))


def test_those_who_were_not_asked_need_no_published_weight(poll):
    poll = poll.assign(w=rng().uniform(0.5, 2, len(poll)))
    poll.loc[:49, ["vote", "w"]] = None
    found = raked(poll, published_weight="w", estimators="pollster")
    assert share(found, "pollster") == pytest.approx(
        np.average(poll["vote"][50:] == "a", weights=poll["w"][50:])
    )


@pytest.mark.parametrize("answer", [pb.NOT_VOTING, pb.UNDECIDED])
def test_any_answer_can_be_an_option(poll, answer):
    poll.loc[:39, "vote"] = "c"
    poll.loc[40:79, "vote"] = None
    renamed = poll.replace({"vote": {"c": answer}})
    found = raked(renamed, CELLS, estimators=["raking", "mrp"]).estimates
    found = found[found["option"] == answer].set_index("estimator")["estimate"]
    wanted = np.average(
        poll["vote"].dropna() == "c", weights=raked(poll).weights["raking"][poll["vote"].notna()]
    )
    assert found["raking"] == pytest.approx(wanted)
    assert found["mrp"] == pytest.approx(wanted, abs=0.01)


@pytest.mark.parametrize(
    ("said", "lead"),
    [
        ({"diagnostics": {"tau": 0.3}}, "total-error:of=mine"),
        ({"interval": "total error"}, "mine"),
    ],
)
def test_an_answer_says_what_its_interval_holds(poll, said, lead):
    mine = estimator_of(
        "mine", lambda task, _: pb.Estimate.from_shares([0.5, 0.5], task, se=[0.01] * 2, **said)
    )
    found = raked(
        poll,
        CELLS,
        estimators=[mine, "ema:of=mubp:draws=200", "mubp:draws=200", "mubp:phi=0,draws=200"],
    )
    held = found.estimates.groupby("estimator", sort=False)["interval"].first()
    assert found.lead == lead
    assert held["mine"] == said.get("interval", "sampling only")
    assert list(held[-3:]) == [*["sampling and selection"] * 2, "sampling only"]
    assert (found.estimates["se"][0] > 0.02) == (lead != "mine")


@pytest.mark.parametrize("argument", ["base_weight", "published_weight"])
def test_bad_weights_name_the_rows(poll, argument):
    for bad, said in ((np.nan, "nothing"), (-1, "'-1'")):
        weights = np.where(poll.index.isin([1, 6]), bad, 1)
        refused(
            rf"'w' has {said} in row 2 \(also row 7\)", poll.assign(w=weights), **{argument: "w"}
        )
    refused(r"'w' is 0 in every row \(rows 1, 2", poll.assign(w=0), **{argument: "w"})


def test_a_small_category_is_matched_as_given(poll):
    poll.loc[0, "sex"] = "x"
    found = raked(poll, margins(sex={"f": 0.5, "m": 0.499, "x": 0.001}))
    assert found.weights.at[0, "raking"] == pytest.approx(0.4)


def test_base_weights_keep_their_ratios_within_a_cell(poll):
    poll["w"] = rng().uniform(0.5, 3, len(poll))
    factors = raked(poll, base_weight="w").weights["raking"] / poll["w"]
    assert factors.groupby([poll["sex"], poll["age"]]).std().max() < 1e-12


def test_bounds_and_margins_both_hold_or_it_is_an_error(poll):
    free = raked(poll).weights["raking"].max()
    found = raked(poll, max_weight=free - 0.1, estimators="total-error:of=raking")
    assert found.weights[found.lead].max() == pytest.approx(free - 0.1)
    assert found.margins["after"].tolist() == pytest.approx(found.margins["target"].tolist())
    refused("no weights with max_weight=1.1 can meet", poll, max_weight=1.1, estimators=())


def test_a_parameter_that_the_estimator_lacks(poll):
    refused("Unknown parameter of raking: 'phi'", poll, estimators="raking:phi=1")
    refused("unweighted takes no max_weight", poll, estimators="unweighted", max_weight=3)
    refused("mrp .* joint distribution", poll, estimators="mrp")


def test_moments_serve_mubp_and_give_the_estimate_across_phi(poll):
    poll["z"] = (poll["vote"] == "a") + rng().normal(size=len(poll))
    moments = pd.DataFrame({"variable": ["z"], "mean": [poll["z"].mean() + 0.3], "z": [1.2]})
    found = raked(poll, moments, estimators="mubp:fit=two-step")
    across = found.sensitivities.query("option == 'a'")
    assert across["value"].tolist() == [0, 0.25, 0.5, 0.75, 1]
    assert across["estimate"].is_monotonic_increasing
    assert across["biserial"].between(0.3, 0.8).all()
    assert (found.margins["target"] - found.margins["before"]).item() == pytest.approx(0.3)


def test_each_area_is_adjusted_and_counts_add_them_up():
    poll = pd.concat([people(area="X"), people(seed=1, area="Y")]).sample(frac=1, random_state=0)
    cells = pd.concat([CELLS.assign(area="X"), CELLS.assign(area="y"), CELLS.assign(area="Z")])
    found, alone = raked(poll, cells), raked(poll[poll["area"] == "Y"])
    assert share(found, area="y") == pytest.approx(share(alone))
    assert found.weights["raking"][poll["area"] == "Y"].tolist() == pytest.approx(
        alone.weights["raking"].tolist()
    )
    assert (set(found.estimates["area"]), set(found.not_applicable["area"])) == (
        {"all", "X", "y"},
        {"Z"},
    )
    refused("several areas", poll.drop(columns="area"), cells)
    thin = poll[(poll["area"] == "X") | (poll["sex"] == "m")]
    by_area = pd.concat([TARGETS.assign(area="X"), TARGETS.assign(area="Y")])
    refused("the poll in Y has no such respondent", thin, by_area)
    refused("no column 'area', so it has no targets for each area", poll, area="area")
    assert "no respondent has sex=f" in set(raked(thin, cells).not_applicable["reason"])


def test_answers_left_out_are_weighted_but_in_no_share(poll):
    poll.loc[:19, "vote"] = "Don’t know"
    found = raked(poll, leave_out="don't know")
    weights = found.weights["raking"][20:]
    assert share(found) == pytest.approx(np.average(poll["vote"][20:] == "a", weights=weights))
    assert found.left_out["weighted"].sum() == 20
    refused("Unknown value 'Dont know'. Did you mean", poll, leave_out="Dont know")


PLUGIN = """
import pollbench as pb

class Even(pb.AreaEstimator):
    name = "even"

    def estimate_area(self, task, rng):
        print("chatter")
        return pb.Estimate.from_shares([0.5, 0.5], task)

@pb.hookimpl
def pollbench_estimators():
    return [Even()]
"""


def test_the_command(poll, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    poll.replace({"vote": {"b": "=1+1"}}).to_csv("poll.csv", index=False)
    TARGETS.to_csv("targets.csv", index=False)
    (tmp_path / "even.py").write_text(PLUGIN)
    command = ["adjust", "poll.csv", "--outcome", "vote", "--population", "targets.csv"]
    named = ["--plugin", "even.py", "-e", "raking", "-e", "even"]
    result = cli(*command, *named, "--format", "csv", "--write-weights", "w.csv")
    table = pd.read_csv(io.StringIO(result.stdout))
    assert list(table)[:7] == ["area", "option", "estimator", "estimate", "lower", "upper", "se"]
    assert set(table["option"]) == set(pd.read_csv("w.csv")["vote"]) == {"a", "'=1+1"}
    first = table.groupby("estimator", sort=False).first()
    assert first.index[0] == "total-error:of=raking"
    assert first.loc[[first.index[0], "raking", "even"], "interval"].tolist() == [
        "total error",
        "sampling only",
        "none",
    ]
    assert first["se"].iloc[0] > first.at["raking", "se"]
    assert json.loads(cli(*command, "--format", "json").stdout)[0]["estimate"] == pytest.approx(
        table["estimate"][0]
    )

    again = cli(*command, "--write-weights", "w.csv")
    assert (again.exit_code, again.stdout, again.stderr.count("\n")) == (2, "", 1)
    (tmp_path / "even.py").write_text(PLUGIN.replace("[0.5, 0.5]", "1 / 0"))
    crashed = cli(*command, *named)
    assert (crashed.exit_code, "raking" in crashed.stdout, "Failed: even" in crashed.stderr) == (
        1,
        True,
        True,
    )


@pytest.mark.real_data(PANEL)
def test_a_raw_spss_file():
    found = pb.adjust(
        PANEL.local(),
        "votingintention_wave2",
        margins(profile_gender={"Male": 49, "Female": 51}, age=AGE),
        leave_out=["Don't know", 7],
        recodes={"age": {"bands": [18, 35, 60]}},
    )
    raw = found.estimates.query("estimator == 'unweighted'").set_index("option")["estimate"]
    assert raw[["Conservative", "Labour"]].tolist() == pytest.approx([0.446, 0.260], abs=5e-4)
    assert len(found.weights) - len(found.left_out) == 1734


@pytest.mark.real_data(AZ02)
def test_a_raw_siena_file():
    targets = margins(gender={"Male": 48, "Female": 52})
    found = pb.adjust(
        AZ02.local(), "response", targets, leave_out="Und", published_weight="final_weight"
    )
    rows = pd.read_csv(AZ02.local()).query("response != 'Und'")
    published = found.estimates.query("estimator == 'pollster' and option == 'Dem'")["estimate"]
    assert published.item() == pytest.approx(
        np.average(rows["response"] == "Dem", weights=rows["final_weight"])
    )
