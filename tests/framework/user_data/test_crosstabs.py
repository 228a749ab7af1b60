"""Several questions and groups from one set of weights, with leads, designs and turnout."""

import io
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import pollbench as pb
from pollbench_plugins.estimators import Raking
from support import cli, people, rng
from support_adjust import CELLS, TARGETS, raked, refused, share

CASES = Path(__file__).parents[2] / "cases"


@pytest.fixture(scope="module")
def poll():
    draw, frame = rng(1), people(600).drop(columns="area")
    return frame.assign(
        vote=frame["vote"].mask(draw.random(600) < 0.1, "dk"),
        issue=draw.choice(["yes", "no", "dk", None], 600, p=[0.5, 0.3, 0.1, 0.1]),
        town=draw.choice(["10", "9", "tiny", None], 600, p=[0.5, 0.4, 0.05, 0.05]),
        likely=draw.random(600).round(1),
    )


def tabs(poll, population=TARGETS, **options):
    usual = {"by": "town", "leave_out": "dk"}
    return pb.adjust(poll, ["vote", "issue"], population, **usual | options)


def cell(found, question, group, option, estimator="raking"):
    rows = found.estimates.set_index(["question", "group", "option", "estimator"])
    return rows.loc[question, group, option, estimator]


@pytest.mark.parametrize("turnout", [None, "likely"])
def test_every_cell_is_a_mean_under_the_same_weights(poll, turnout):
    found = tabs(poll, turnout=turnout)
    weights = found.weights["raking"] * (poll[turnout] if turnout else 1)
    assert found.weights["raking"].equals(raked(poll).weights["raking"])
    rows = found.estimates.query("estimator == 'raking'")
    assert len(rows) == 2 * 4 * 2
    for row in rows.itertuples():
        base = poll[row.question].notna() & (poll[row.question] != "dk")
        base &= (poll["town"] == row.group) | (row.group == "")
        chosen = poll[row.question][base] == row.option
        assert row.estimate == pytest.approx(np.average(chosen, weights=weights[base]))
        assert row.n == (weights[base] > 0).sum()
        kish = weights[base].sum() ** 2 / (weights[base] ** 2).sum()
        assert (row.effective_n, row.thin) == (pytest.approx(kish), kish < 100)
    assert list(rows["group"].unique()) == ["", "9", "10", "tiny"]
    assert f"{poll['town'].isna().sum()} missing town" in " ".join(found.notes)


def test_a_group_is_what_among_gives(poll):
    group = raked(poll, among="town == tiny", leave_out="dk").estimates.query("option == 'a'")
    figures = ["estimate", "lower", "upper", "se", "n"]
    ours = cell(tabs(poll), "vote", "tiny", "a")[figures]
    assert ours.tolist() == pytest.approx(group[figures].iloc[1].tolist())


def test_among_holds_for_every_question(poll):
    found = tabs(poll, among="likely > 0.5", by=())
    base = (poll["likely"] > 0.5) & poll["issue"].isin(["yes", "no"])
    expected = np.average(poll["issue"][base] == "yes", weights=found.weights["raking"][base])
    assert cell(found, "issue", "", "yes")["estimate"] == pytest.approx(expected)
    assert found.lead == "total-error:of=raking"


def test_every_headline_has_total_error_and_no_group_has(poll):
    cells = tabs(poll, CELLS).estimates.groupby(["question", "group"], sort=False)
    assert cells["estimator"].first().tolist() == ["total-error:of=raking", *["raking"] * 3] * 2
    assert cells["interval"].agg(lambda kinds: "total error" in set(kinds)).sum() == 2


def test_a_model_borrows_weights_for_groups(poll):
    found = tabs(poll, CELLS, estimators=["mrp:draws=100", "unweighted"])
    assert (found.lead, found.weighted_by) == ("total-error:of=mrp:draws=100", "raking")


def test_published_weights_serve_those_who_skipped_the_first_question(poll):
    poll = poll.assign(final=rng(2).uniform(0.5, 2, len(poll)))
    found = tabs(poll, estimators="pollster", published_weight="final", turnout="likely")
    base, weights = poll["issue"].isin(["yes", "no"]), poll["final"] * poll["likely"]
    expected = np.average(poll["issue"][base] == "yes", weights=weights[base])
    assert cell(found, "issue", "", "yes", "pollster")["estimate"] == pytest.approx(expected)


def test_a_plugin_that_changes_the_weights_is_tabulated_by_its_own(poll):
    class Trimmed(pb.AreaEstimator):
        name = "trimmed"
        uses_population = True

        def estimate_area(self, task, rng):
            answer = Raking().answers(task, rng)[task.area]
            return pb.Estimate.from_answer(replace(answer, weights=answer.weights.clip(0, 1)), task)

    found = tabs(poll, estimators=Trimmed())
    base = poll["issue"].isin(["yes", "no"]) & (poll["town"] == "9")
    expected = np.average(poll["issue"][base] == "yes", weights=found.weights["trimmed"][base])
    assert cell(found, "issue", "9", "yes", "trimmed")["estimate"] == pytest.approx(expected)


def test_a_plugin_that_moves_the_shares_and_drops_the_weights_has_no_crosstabs(poll):
    class Shifted(pb.AreaEstimator):
        name = "shifted"
        uses_population = True

        def estimate_area(self, task, rng):
            answer = Raking().answers(task, rng)[task.area]
            moved = replace(
                answer, shares=answer.shares[::-1], lower=None, upper=None, weights=None
            )
            return pb.Estimate.from_answer(moved, task)

    assert tabs(poll, estimators=Shifted()).weighted_by == "raking"


def test_turnout_may_be_a_scale_or_labels_and_must_serve_every_question(poll):
    expected = share(raked(poll, turnout="likely"))
    scale = {"ten": {"numeric": True, "range": [0, 10]}}
    found = raked(poll.assign(ten=(10 * poll["likely"]).round()), turnout="ten", recodes=scale)
    assert share(found) == pytest.approx(expected)
    words = {"said": {"merge": {str(p): [f"level {p}"] for p in poll["likely"].unique()}}}
    said = poll.assign(said="level " + poll["likely"].astype(str))
    assert share(raked(said, turnout="said", recodes=words)) == pytest.approx(expected)
    with pytest.raises(pb.InputError, match=r"'likely' has nothing in row.*issue is answered"):
        tabs(poll.assign(likely=poll["likely"].mask(poll["vote"] == "dk")), turnout="likely")


def test_a_scale_keeps_its_order(poll):
    rows = tabs(poll.assign(issue=rng().choice(11, len(poll)))).estimates
    assert list(rows.query("question == 'issue'")["option"].unique()) == list(map(str, range(11)))


def test_named_answers_apply_to_the_questions_that_have_them(poll):
    found = tabs(poll, leave_out=(), options=["a", "b"])
    options = found.estimates.groupby("question")["option"].agg(set)
    assert options.to_dict() == {"vote": {"a", "b"}, "issue": {"yes", "no", "dk"}}
    with pytest.raises(pb.InputError, match="Unknown value 'unsure'"):
        tabs(poll, leave_out=["dk", "unsure"])


def test_an_answer_called_not_voting_costs_no_other_question_its_respondents(poll):
    renamed = poll.assign(vote=poll["vote"].replace("b", "not voting"))
    assert cell(tabs(renamed), "issue", "", "yes").equals(cell(tabs(poll), "issue", "", "yes"))


def test_the_lead_of_a_simple_sample_has_its_closed_form():
    poll = pd.DataFrame({"vote": [*"a" * 400, *"b" * 350, *"c" * 150, *"d" * 100], "sex": "f"})
    everybody = pd.DataFrame({"variable": ["sex"], "level": "f", "share": 1})
    found = raked(poll, everybody)
    lead = found.contrasts.set_index("estimator").loc["raking"]
    se = np.sqrt((0.75 - 0.05**2) / 999)
    expected = [
        "a",
        "b",
        0.05,
        0.05 - pb.Z95 * se,
        0.05 + pb.Z95 * se,
        se,
        stats.norm.cdf(0.05 / se),
    ]
    assert lead.iloc[1:].tolist() == pytest.approx(expected)
    base = found.bases.iloc[0]
    assert (base["design_effect"], base["margin_of_error"]) == pytest.approx((1, 0.031), abs=1e-4)


def test_clusters_widen_every_estimators_interval():
    files = [CASES / "clusters" / name for name in ("poll.csv", "margins.csv")]
    found = pb.adjust(files[0], "vote", files[1], cluster="psu", estimators="raking")
    assert found.estimates["se"].iloc[2] == pytest.approx(0.0340, abs=5e-5)
    poll = pd.read_csv(files[0])
    cells = poll.groupby(["sex", "age", "edu"]).size().reset_index(name="count")
    names = ["unweighted", "raking", "ipw", "mrp", "mubp:phi=0,draws=1000", "blend"]
    plain, clustered = (
        pb.adjust(poll, "vote", cells, cluster=cluster, estimators=names)
        .estimates.groupby("estimator")["se"]
        .first()
        for cluster in (None, "psu")
    )
    # What the clusters add to the variance, from their own means.
    means = (poll["vote"] == "Red").groupby(poll["psu"]).mean()
    added = means.var() / len(means) - 0.25 / len(poll)
    gained = (clustered**2 - plain**2)[names]
    assert gained.to_numpy() == pytest.approx(added, rel=0.3)


def test_a_group_in_few_clusters_has_a_wide_interval(poll):
    poll = poll.assign(point=np.arange(len(poll)) % 40)
    poll["town"] = pd.cut(poll["point"], [-1, 0, 3, 40], labels=["one", "three", "rest"])
    found = tabs(poll, cluster="point")
    one, three = (cell(found, "vote", town, "a") for town in ("one", "three"))
    assert one["effective_n"] == 1
    assert one["upper"] - one["lower"] > 0.9
    reach = max(three["upper"] - three["estimate"], three["estimate"] - three["lower"])
    assert reach == pytest.approx(stats.t.ppf(0.975, 2) * three["se"])


@pytest.mark.parametrize("estimator", ["raking", "ipw", "mean:of=raking"])
def test_few_clusters_widen_the_interval_through_any_estimator(poll, estimator):
    poll = poll.assign(point=np.arange(len(poll)) % 4)
    found = raked(poll, CELLS, cluster="point", leave_out="dk", estimators=["raking", estimator])
    rows = found.estimates.query("option == 'a'").set_index("estimator")
    reach = (rows["upper"] - rows["lower"])[estimator] / 2
    se = rows["se"][estimator.removeprefix("mean:of=")]
    assert reach == pytest.approx(stats.t.ppf(0.975, 3) * se)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"turnout": "percent"}, "'percent' has '20' in row 1.*from 0 to 1"),
        ({"turnout": "gappy"}, "'gappy' has nothing in row 1"),
        ({"cluster": "town"}, "'town' has nothing in row"),
        ({"cluster": "percent"}, "only one cluster"),
        ({"by": "twon"}, "Did you mean 'town'"),
        ({"by": ["town", "Town"]}, "by has the column 'town' twice"),
    ],
)
def test_bad_columns_are_refused(poll, options, message):
    gappy = poll["likely"].mask(poll.index == 0)
    refused(message, poll.assign(percent=20, gappy=gappy), **options)


def test_a_question_spread_over_two_columns_is_one(poll):
    early = poll.index % 3 == 0
    split = poll.assign(will=poll["vote"].mask(early, "n/app"), did=poll["vote"].where(early))
    recodes = {"vote": {"columns": ["will", "did"], "missing": ["n/app"]}}
    assert share(raked(split.drop(columns="vote"), recodes=recodes)) == share(raked(poll))


def test_the_command_prints_the_promised_columns(poll, tmp_path):
    poll.to_csv(tmp_path / "poll.csv")
    TARGETS.to_csv(tmp_path / "targets.csv", index=False)
    command = ["adjust", tmp_path / "poll.csv", "--population", tmp_path / "targets.csv"]
    command += ["--outcome", "vote", "--leave-out", "dk"]
    leads = cli(*command, "--table", "contrasts", "--format", "csv").stdout.splitlines()
    assert leads[0] == "area,first,second,estimator,estimate,lower,upper,se,probability"
    assert ",total-error:of=raking," in leads[1]
    command += ["--outcome", "issue", "--by", "town"]
    n = (poll["vote"] != "dk").sum()
    rows = pd.read_csv(io.StringIO(cli(*command, "--format", "csv").stdout))
    assert rows.iloc[0][["estimator", "question", "n"]].tolist() == [
        "total-error:of=raking",
        "vote",
        n,
    ]
    assert rows.iloc[0][["by", "group"]].isna().all()
    printed = cli(*command).stdout
    assert printed.startswith("vote, by raking")
    assert "issue, under raking's weights" in printed
    assert printed.count("tiny *") == 2
    assert "Unknown table 'lead'" in cli(*command, "--table", "lead").stderr
