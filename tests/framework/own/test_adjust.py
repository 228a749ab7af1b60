"""`adjust`: the inputs on which weighting tools go wrong, then its populations and options."""

import io
import json

import numpy as np
import pandas as pd
import pyreadstat
import pytest

import pollbench as pb
from pollbench_benchmarks.elections.gb_2019_yougov import PANEL
from pollbench_benchmarks.siena_files import WAVES
from support import cli, people, rng

SEX, AGE = {"f": 0.5, "m": 0.5}, {"18-34": 0.3, "35-59": 0.4, "60+": 0.3}
AZ02 = next(file for file in WAVES.values() if "az02-1" in file.path)


def margins(**variables):
    rows = [(name, *pair) for name, own in variables.items() for pair in own.items()]
    return pd.DataFrame(rows, columns=["variable", "level", "share"])


TARGETS = margins(sex=SEX, age=AGE)
CELLS = pd.DataFrame(
    [(sex, age, 1000 * SEX[sex] * AGE[age]) for sex in SEX for age in AGE],
    columns=["sex", "age", "count"],
)


@pytest.fixture
def poll():
    return people().drop(columns="area")


def raked(poll, population=TARGETS, **options):
    return pb.adjust(poll, "vote", population, **{"estimators": "raking", **options})


def share(found, estimator="raking", area=None):
    rows = found.estimates.query("option == 'a' and estimator == @estimator")
    return (rows if area is None else rows[rows["area"] == area])["estimate"].item()


def refused(message, *args, **options):
    with pytest.raises(pb.InputError, match=message):
        raked(*args, **options)


def test_a_target_with_no_respondents(poll):
    message = (
        r"age '60\+', but the poll has no such.*closest level is.*merge = \{ .* = \[\"60\+\"\]"
    )
    refused(message, poll[poll["age"] != "60+"], estimators=())
    merge = {"age": {"merge": {"35+": ["35-59", "60+"]}}}
    found = raked(poll[poll["age"] != "60+"], recodes=merge)
    assert found.margins.set_index("level").at["35+", "after"] == pytest.approx(0.7)


def test_respondents_with_no_target(poll):
    refused(
        "age '60\\+', but its target", poll, margins(age={"18-34": 0.5, "35-59": 0.5, "60+": 0})
    )
    poll.loc[4, "age"] = "35-95"
    refused(r"column 'age' has '35-95' in row 5.*closest is '35-59'.*To merge", poll)


def test_margins_that_cannot_all_hold(poll):
    targets = margins(sex=SEX, age=AGE, twin={"f": 0.25, "m": 0.75})
    refused("these margins together: sex, twin$", poll.assign(twin=poll["sex"]), targets)
    refused(
        "to 900 for age. They cannot",
        poll,
        margins(sex={"f": 5e2, "m": 5e2}, age=dict.fromkeys(AGE, 300)),
    )


@pytest.mark.parametrize("shares", [(0.5, 0.4), (50, 40), (0.495, 0.495), (0.6, 0.6)])
def test_shares_must_add_up(poll, shares):
    refused(
        f"sums to {sum(shares):g} for sex", poll, margins(sex=dict(zip(SEX, shares, strict=True)))
    )


def test_a_slipped_decimal_point_does_not_turn_percents_into_counts(poll):
    refused("sums to 568 for sex, not 100", poll, margins(sex={"f": 520, "m": 48}, age=AGE))
    percents = margins(sex={"f": 152, "m": 48}).rename(columns={"share": "percent"})
    refused("sums to 200 for sex, not 100", poll, percents)
    assert "read as counts" in raked(poll, margins(sex={"f": 520, "m": 480}, age=AGE)).notes[0]


def test_a_two_way_table_in_whole_percents_follows_its_published_totals(poll):
    cells = [f"{age}*{sex}" for sex in SEX for age in AGE]
    table = {"age*sex": dict(zip(cells, [15, 20, 17, 15, 19, 13], strict=True))}
    found = raked(poll, margins(**table, sex={"f": 51, "m": 49}))
    assert found.margins.set_index("level").at["f", "after"] == pytest.approx(0.51)
    refused("differ on sex by 3.5", poll, margins(**table, sex={"f": 49, "m": 51}))


def test_cells_are_not_taken_for_a_few_records(poll):
    cells = CELLS.rename(columns={"count": "adults"})
    refused("If column 'adults' holds the amounts", poll, cells, covariates="sex")
    wanted = raked(poll, CELLS).estimates
    for found in (raked(poll, cells, population_weight="adults"), raked(poll, CELLS.assign(n=1))):
        pd.testing.assert_frame_equal(found.estimates, wanted)


def test_a_repeated_cell_and_an_unused_weight_are_noted(poll):
    notes = raked(poll.assign(weight=2), pd.concat([CELLS, CELLS[:1]])).notes
    assert "same cell: row 7" in notes[0]
    assert "not used: column 'weight'" in notes[1]


def test_rounding_is_forgiven_and_noted(poll):
    found = raked(poll, margins(age=dict.fromkeys(AGE, 33)))
    assert found.margins["after"].tolist() == pytest.approx([1 / 3] * 3)
    assert "rescaled for rounding: age" in found.notes[0]


@pytest.mark.parametrize("column", ["vote", "age"])
def test_missing_values_are_left_out_and_counted(poll, column):
    holed = poll.copy()
    holed.loc[:2, column] = [None, "NA", " "]
    found = raked(holed)
    assert found.left_out.to_numpy().tolist() == [
        [n, f"missing {column}", False] for n in (1, 2, 3)
    ]
    assert found.weights["raking"].isna().tolist() == [True] * 3 + [False] * 397
    assert share(found) == pytest.approx(share(raked(poll[3:])))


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


@pytest.mark.parametrize("slip", [0, 0.001])
def test_overlapping_margins_are_all_met(poll, slip):
    poll["edu"] = rng().choice(["hs", "ba"], len(poll))
    by_age = {f"{sex}*{age}": SEX[sex] * AGE[age] for sex in SEX for age in AGE}
    by_edu = {"f*hs": 0.3 + slip, "f*ba": 0.2, "m*hs": 0.4 - slip, "m*ba": 0.1}
    weights = raked(poll, margins(**{"sex*age": by_age, "sex*edu": by_edu})).weights["raking"]
    for other, wanted in (("age", by_age), ("edu", by_edu)):
        reached = weights.groupby(poll["sex"] + "*" + poll[other]).sum() / len(poll)
        assert reached.to_dict() == pytest.approx(wanted, abs=slip + 1e-8)
    by_edu |= {"f*hs": 0.55, "m*hs": 0.15}
    message = "sex × age and sex × edu cannot both hold.* 25.0 points"
    refused(message, poll, margins(**{"sex*age": by_age, "sex*edu": by_edu}))


def test_bounds_and_margins_both_hold_or_it_is_an_error(poll):
    free = raked(poll).weights["raking"].max()
    found = raked(poll, max_weight=free - 0.1, estimators="total-error:of=raking")
    assert found.weights[found.lead].max() == pytest.approx(free - 0.1)
    assert found.margins["after"].tolist() == pytest.approx(found.margins["target"].tolist())
    refused("no weights with max_weight=1.1 can meet", poll, max_weight=1.1, estimators=())


def test_the_form_of_the_population_changes_nothing(poll):
    forms = [
        TARGETS[::-1],
        TARGETS.assign(share=100 * TARGETS["share"], level=TARGETS["level"].str.upper()),
        TARGETS.assign(share=[f"{own:.0%}" for own in TARGETS["share"]]),
        TARGETS.assign(count=1234.5 * TARGETS["share"]).drop(columns="share"),
        CELLS.assign(count=CELLS["count"] / 7)[::-1],
        CELLS.rename(columns={"count": "weight"}),
    ]
    wanted = share(raked(poll))
    assert [share(raked(poll[::-1], form)) for form in forms] == pytest.approx([wanted] * 6)


def test_a_parameter_that_the_estimator_lacks(poll):
    refused("Unknown parameter of raking: 'phi'", poll, estimators="raking:phi=1")
    refused("unweighted takes no max_weight", poll, estimators="unweighted", max_weight=3)
    refused("mrp .* joint distribution", poll, estimators="mrp")


def test_none_and_na_are_categories_where_the_population_has_them(poll):
    renamed = poll.assign(sex=poll["sex"].map({"f": "None", "m": "NA"}))
    found = raked(renamed, margins(sex={"None": 0.5, "NA": 0.5}, age=AGE))
    assert share(found) == pytest.approx(share(raked(poll)))


def test_levels_match_by_number_label_or_code(poll, tmp_path):
    coded = poll.assign(sex=poll["sex"].map({"f": 1.0, "m": 2.0}))
    pyreadstat.write_sav(coded, tmp_path / "p.sav", variable_value_labels={"sex": {1: "F", 2: "M"}})
    by_code = margins(sex={"1": 0.5, 2: 0.5}, age=AGE)
    pairs = [(coded, by_code), (tmp_path / "p.sav", by_code), (tmp_path / "p.sav", TARGETS)]
    assert [share(raked(*pair)) for pair in pairs] == pytest.approx([share(raked(poll))] * 3)


def test_moments_serve_mubp_and_give_the_estimate_across_phi(poll):
    poll["z"] = (poll["vote"] == "a") + rng().normal(size=len(poll))
    moments = pd.DataFrame({"variable": ["z"], "mean": [poll["z"].mean() + 0.3], "z": [1.2]})
    found = raked(poll, moments, estimators="mubp:fit=two-step")
    across = found.phi.query("option == 'a'")
    assert across["phi"].tolist() == [0, 0.25, 0.5, 0.75, 1]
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
    refused("the poll in Y has no such respondent", thin, area="area")
    assert "no respondent has sex=f" in set(raked(thin, cells).not_applicable["reason"])


def test_answers_left_out_are_weighted_but_in_no_share(poll):
    poll.loc[:19, "vote"] = "Don’t know"
    found = raked(poll, leave_out="don't know")
    weights = found.weights["raking"][20:]
    assert share(found) == pytest.approx(np.average(poll["vote"][20:] == "a", weights=weights))
    assert found.left_out["weighted"].sum() == 20
    refused("Unknown value 'Dont know'. Did you mean", poll, leave_out="Dont know")


def test_filters(poll):
    poll["years old"] = np.arange(len(poll)) % 50
    kept = poll[(poll["years old"] >= 10) & ((poll["sex"] == "f") | (poll["age"] != "60+"))]
    found = raked(poll, where="`years old` >= 10 and (sex = F or age not in ('60+',))")
    assert (len(found.left_out), share(found)) == (
        400 - len(kept),
        pytest.approx(share(raked(kept))),
    )
    for text in ("print(1)", "sex.upper() == 'F'", "sex ==", "sex"):
        refused("Cannot read the filter", poll, where=text)
    refused("Unknown value 'x'", poll, where="sex == x")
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
    result = cli(*command, "--plugin", "even.py", "--format", "csv", "--write-weights", "w.csv")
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
    assert "the source has margins" in " ".join(result.stderr.split())
    assert json.loads(cli(*command, "--format", "json").stdout)[0]["estimate"] == pytest.approx(
        table["estimate"][0]
    )

    again = cli(*command, "--write-weights", "w.csv")
    assert (again.exit_code, again.stdout, again.stderr.count("\n")) == (2, "", 1)
    (tmp_path / "even.py").write_text(PLUGIN.replace("[0.5, 0.5]", "1 / 0"))
    crashed = cli(*command, "--plugin", "even.py")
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
