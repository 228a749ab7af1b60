"""Order, nets, means, tick boxes and globs, and more crosstabs from the same weights."""

import pickle

import numpy as np
import pandas as pd
import pyreadstat
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

import pollbench as pb
from pollbench.user_data.adjust import group_figures
from pollbench_plugins.estimators import Raking
from support import census, people, rng
from support_adjust import CELLS, TARGETS

SCALE = ["Strongly agree", "Agree", "Disagree", "Strongly disagree"]
AGREEMENT = {
    "order": [*SCALE, "Unsure"],
    "nets": {"Agrees": SCALE[:2]},
    "scores": dict(zip(SCALE, [2, 1, -1, -2], strict=True)),
}


@pytest.fixture(scope="module")
def poll():
    draw, size = rng(1), 900
    ticks = {f"q3_{n}": draw.choice(["Yes", "No"], size, p=[n / 5, 1 - n / 5]) for n in (1, 2)}
    return people(size).assign(
        q1=draw.choice([*SCALE, "Unsure"], size),
        q2=draw.integers(11, size=size),
        **ticks,
        q4=[f"remark {n}" for n in range(size)],
        pay=draw.gamma(3, 100, size).round(2),
        region=draw.choice(["North", "South", "West"], size),
        wave=np.repeat([1, 2], size // 2),
    )


def adjusted(poll, outcome=(), recodes=None, **settings):
    settings = {"estimators": "raking", "population": TARGETS} | settings
    return pb.adjust(poll, outcome, recodes=recodes, **settings)


def shares(adjustment, estimator="raking", group=""):
    rows = adjustment.estimates.query("estimator == @estimator and group == @group")
    return rows.set_index("option")["estimate"]


@pytest.mark.parametrize(
    "levels",
    [
        ["Less than $10,000", "$10,000 - $49,999", "$50,000 - $99,999", "$100,000+", "Refused"],
        ["Under $20k", "$20-50k", "$50k-$1m", "Over $1m"],
        ["Unter 500 €", "500 bis 1.000 €", "1.000 bis 2.500 €"],
        ["Under 18", "18-24", "25-64", "65 years or more"],
        ["None", "1", "2-5", "More than 5"],
        ["Less than 6 months", "6-12 months", "1-2 years", "10+ years"],
        ["-10", "-2", "0.125", "0.5", "3", "20"],
        ["Never", "Less than a year", "1-5 years", "More than 5 years"],
        ["Under $15,000", "Between $15,000 and $49,999", "Over $50,000"],
        ["W2", "W9", "W10"],
    ],
)
def test_bands_are_in_order_of_size_as_answers_and_as_groups(poll, levels):
    answers = rng().choice(levels, len(poll))
    adjustment = adjusted(poll.assign(q=answers, band=answers), "q", by="band")
    assert list(shares(adjustment).index) == levels
    assert list(adjustment.estimates["group"].unique()) == ["", *levels]


def test_the_order_is_the_recodes_or_else_the_categoricals_or_the_codes(poll, tmp_path):
    wanted = [*SCALE, "Unsure"]
    assert list(shares(adjusted(poll, "q1", {"q1": {"order": wanted}})).index) == wanted
    categorical = poll.assign(q1=pd.Categorical(poll["q1"], wanted))
    assert list(shares(adjusted(categorical, "q1")).index) == wanted
    merge = {"q1": {"merge": {"Against": SCALE[2:]}}}
    assert list(shares(adjusted(categorical, "q1", merge)).index) == [
        *SCALE[:2],
        "Against",
        "Unsure",
    ]
    ends = {"q2": {10: "Always", 0: "Never"}}
    pyreadstat.write_sav(poll, tmp_path / "poll.sav", variable_value_labels=ends)
    labelled = adjusted(tmp_path / "poll.sav", "q2")
    assert list(shares(labelled).index) == ["Never", *"123456789", "Always"]
    assert labelled.means.empty


def test_a_point_of_the_scale_that_nobody_chose_is_shown_and_a_misspelling_refused(poll):
    order = ["Totally agree", *SCALE, "Unsure"]
    assert shares(adjusted(poll, "q1", {"q1": {"order": order}}))["Totally agree"] == 0
    for recode in (
        {"order": ["Agre"]},
        {"nets": {"A": ["Agree", "Agre"]}},
        {"scores": {"Agre": 1}},
    ):
        with pytest.raises(pb.InputError, match=r"q1.*'Agre'"):
            adjusted(poll, "q1", {"q1": recode})


def test_a_vote_is_sorted_by_its_weighted_share():
    poll = pd.DataFrame({"sex": ["f"] * 70 + ["m"] * 30, "vote": ["a"] * 55 + ["b"] * 45})
    targets = TARGETS.query("variable == 'sex'")
    adjustment = adjusted(poll, vote="vote", population=targets, by="sex")
    assert shares(adjustment).to_dict() == pytest.approx({"b": 17 / 28, "a": 11 / 28})
    assert adjustment.estimates["option"].tolist() == ["b", "a"] * 4
    assert adjustment.crosstab("vote", "sex")["option"].tolist() == ["b", "a"] * 3


def test_a_net_is_the_sum_of_its_answers_by_every_estimator(poll):
    adjustment = adjusted(poll, "q1", {"q1": AGREEMENT}, population=CELLS, estimators=(), by="sex")
    cells = adjustment.estimates.groupby(["estimator", "group"])
    assert {"mrp", "total-error:of=raking"} <= set(adjustment.estimates["estimator"])
    for _, rows in cells:
        estimates = rows.set_index("option")["estimate"]
        assert list(estimates.index) == [*SCALE, "Unsure", "Agrees (net)"]
        assert estimates["Agrees (net)"] == pytest.approx(estimates[SCALE[:2]].sum())
    net = adjustment.estimates.query("option == 'Agrees (net)' and by == ''").set_index("estimator")
    share = net.loc["unweighted", "estimate"]
    assert net.loc["unweighted", "se"] == pytest.approx(
        (share * (1 - share) / 900) ** 0.5, rel=0.01
    )
    assert net.loc["total-error:of=raking", "se"] > 2 * net.loc["raking", "se"]
    assert "Agrees (net)" not in {*adjustment.contrasts["first"], *adjustment.contrasts["second"]}


def test_a_mean_is_of_scores_or_of_numbers_and_never_of_codes(poll, tmp_path):
    recodes = {"q1": AGREEMENT, "pay": {"numeric": True}}
    adjustment = adjusted(poll, ["q1", "q2", "pay"], recodes)
    weights, means = adjustment.weights["raking"], adjustment.means.set_index("question")
    scores = poll["q1"].map(AGREEMENT["scores"]).dropna()
    assert list(means.index) == ["q1", "pay"]
    assert means.loc["q1", "estimate"] == pytest.approx(
        np.average(scores, weights=weights[scores.index])
    )
    assert means.loc["q1", "n"] == len(scores)
    assert means.loc["pay", "estimate"] == pytest.approx(np.average(poll["pay"], weights=weights))
    assert "pay" not in set(adjustment.estimates["question"])
    assert "The mean of q1 leaves out the answer 'Unsure'" in adjustment.notes
    pyreadstat.write_sav(poll, tmp_path / "p.sav", variable_value_labels={"q2": {10: "Refused"}})
    with pytest.raises(pb.InputError, match="'q2' has 'Refused'"):
        adjusted(tmp_path / "p.sav", "q2", {"q2": {"numeric": True}})


def test_a_set_of_boxes_is_one_question_with_one_base(poll):
    boxes = {"boxes": {"q3_1": "Radio", "q3_2": "TV"}, "nets": {"Either": ["Radio", "q3_2"]}}
    asked = poll.index >= 100
    partial = poll.assign(q3_1=poll["q3_1"].where(asked), q3_2=poll["q3_2"].where(asked))
    adjustment = adjusted(partial, "media", {"media": boxes}, by="region")
    ticks = poll[["q3_1", "q3_2"]].eq("Yes")
    ticks["either"] = ticks.any(axis=1)
    north = asked & (poll["region"] == "North")
    expected = np.average(ticks[north], axis=0, weights=adjustment.weights["raking"][north])
    assert shares(adjustment, group="North").to_dict() == pytest.approx(
        dict(zip(["Radio", "TV", "Either (net)"], expected, strict=True))
    )
    assert list(adjustment.headlines) == ["media"]
    assert adjustment.about.excluded == {"media": {"missing media": 100}}


def test_boxes_that_hold_their_own_words_or_doubtful_codes(poll):
    worded = poll.assign(
        q3_1=poll["q3_1"].map({"Yes": "Radio"}), q3_2=poll["q3_2"].map({"Yes": "TV"})
    )
    recodes = {"media": {"boxes": "q3_*"}}
    adjustment = adjusted(worded, "media", recodes)
    assert list(shares(adjustment).index) == ["Radio", "TV"]
    assert shares(adjustment).tolist() == pytest.approx(
        shares(adjusted(poll, "media", recodes)).tolist()
    )
    assert any("who ticked nothing" in note for note in adjustment.notes)
    coded = poll.replace({"Yes": "2", "No": "1"})
    with pytest.raises(pb.InputError, match=r"'q3_1' has '2'.*\[media\].*ticked"):
        adjusted(coded, "media", recodes)
    said = adjusted(coded, "media", {"media": {"boxes": "q3_*", "ticked": 2}})
    assert shares(said).tolist() == pytest.approx(shares(adjustment).tolist())


@pytest.mark.parametrize("no", ["No", None])
def test_those_who_were_not_asked_are_not_in_a_sets_base(poll, no):
    asked = poll["wave"] == 2
    boxes = poll[["q3_1", "q3_2"]].replace({"No": no})
    expected = shares(adjusted(poll, "m", {"m": {"boxes": "q3_*"}}, among="wave == 2")).tolist()
    marked = poll.assign(**boxes.where(asked, "Not asked"))
    for recode, settings in (({"missing": "Not asked"}, {}), ({}, {"leave_out": "Not asked"})):
        adjustment = adjusted(marked, "m", {"m": {"boxes": "q3_*", **recode}}, **settings)
        assert shares(adjustment).tolist() == pytest.approx(expected)
    tracker = adjusted(
        poll.assign(**boxes.where(asked)), "m", {"m": {"boxes": "q3_*"}}, wave="wave"
    )
    assert tracker.changes.empty
    assert set(tracker.estimates["wave"]) == {"2"}


def test_a_missing_value_in_one_box_is_never_taken_as_not_ticked(poll):
    recodes = {"m": {"boxes": "q3_*", "missing": "Not asked"}}
    expected = shares(adjusted(poll, "m", recodes, among="wave == 2"))
    partly = poll.assign(q3_2=poll["q3_2"].where(poll["wave"] == 2, "Not asked"))
    adjustment = adjusted(partly, "m", recodes)
    assert shares(adjustment).tolist() == pytest.approx(expected.tolist())
    assert adjustment.about.excluded == {"m": {"missing m": 450}}
    assert any("missing value in any box" in note for note in adjustment.notes)
    split = partly.assign(q3_1=poll["q3_1"].where(poll["wave"] == 1, "Not asked"))
    with pytest.raises(pb.InputError, match="everybody has a missing value"):
        adjusted(split, "m", recodes)


def test_a_box_with_no_tick_in_a_wave_is_refused_unless_it_is_rare(poll):
    marks = poll.replace({"No": None})
    recodes = {"m": {"boxes": "q3_*"}}
    added = marks.assign(q3_2=marks["q3_2"].where(poll["wave"] == 2))
    with pytest.raises(pb.InputError, match=r"'q3_2' has nothing .* all of that wave"):
        adjusted(added, "m", recodes, wave="wave")
    rare = marks.assign(q3_2=np.where(poll.index >= 898, "Yes", None))
    assert shares(adjusted(rare, "m", recodes, wave="wave"), group="1")["q3_2"] == 0


def test_what_was_typed_in_a_box_is_a_tick_and_never_its_name(tmp_path):
    headers = "Respondent ID,sex,Your news?,\n,Response,Radio,Other (please specify)\n"
    rows = "1,f,Radio,\n2,m,Radio,My aunt\n3,f,,The pub\n4,m,Radio,\n"
    (tmp_path / "poll.csv").write_text(headers + rows)
    targets = TARGETS.query("variable == 'sex'")
    recodes = {"m": {"boxes": ["Your news?", "Other*"]}}
    adjustment = adjusted(tmp_path / "poll.csv", "m", recodes, population=targets)
    assert shares(adjustment).to_dict() == pytest.approx(
        {"Radio": 0.75, "Other (please specify)": 0.5}
    )
    assert adjustment.about.questions == {"m": "Your news?"}
    plain = pd.DataFrame({"sex": list("fmf"), "a": ["TV", "TV", ""], "b": ["", "", "My aunt"]})
    adjustment = adjusted(plain, "m", {"m": {"boxes": ["a", "b"]}}, population=targets)
    assert list(shares(adjustment).index) == ["TV", "b"]


def test_the_ticks_that_the_recodes_name_hold_in_a_box_for_other_answers(tmp_path):
    headers = "Respondent ID,sex,Your news?,\n,Response,Radio,Other (please specify)\n"
    rows = "1,f,Ja,Nein\n2,m,Ja,Ja\n3,f,Nein,Nein\n4,m,Ja,Nein\n"
    (tmp_path / "poll.csv").write_text(headers + rows)
    targets = TARGETS.query("variable == 'sex'")
    recodes = {"m": {"boxes": ["Your news?", "Other*"], "ticked": "Ja"}}
    adjustment = adjusted(tmp_path / "poll.csv", "m", recodes, population=targets)
    assert shares(adjustment).tolist() == pytest.approx([0.75, 0.25])


def test_no_net_or_column_is_passed_over_in_silence(poll):
    with pytest.raises(pb.InputError, match="no shares or nets"):
        adjusted(poll, "pay", {"pay": {"numeric": True, "nets": {"Some": [poll["pay"][0]]}}})
    notes = adjusted(poll, "q*", {"q1": {"boxes": "q3_*"}}).notes
    assert any("the column 'q1' is not read" in note for note in notes)


@pytest.mark.parametrize("ticks", [("Radio", "TV"), ("1", "1")])
def test_a_qualtrics_export_words_its_questions_and_names_its_boxes(poll, tmp_path, ticks):
    worded = poll.assign(
        q3_1=poll["q3_1"].map({"Yes": ticks[0]}), q3_2=poll["q3_2"].map({"Yes": ticks[1]})
    )
    stem = "Your news? - Selected Choice"
    wording = {"q1": "Taxes are fair.", "q3_1": f"{stem} - Radio", "q3_2": f"{stem} - TV"}
    headers = pd.DataFrame([wording, dict.fromkeys(wording, '{"ImportId":"QID1"}')])
    pd.concat([headers, worded]).to_csv(tmp_path / "poll.csv", index=False)
    recodes = {"media": {"boxes": "q3_*"}}
    media = adjusted(tmp_path / "poll.csv", "media", recodes)
    assert list(shares(media).index) == ["Radio", "TV"]
    assert media.about.questions == {"media": "Your news?"}
    assert adjusted(tmp_path / "poll.csv", "q1").about.questions == {"q1": "Taxes are fair."}


def test_boxes_in_doubt_are_refused(poll):
    def refused(message, frame, **recode):
        with pytest.raises(pb.InputError, match=message):
            adjusted(frame, "m", {"m": {"boxes": "q3_*", **recode}}, wave="wave")

    late = poll["wave"] == 2
    refused(
        "has 'Not asked'", poll.assign(q3_1=poll["q3_1"].where(late, "Not asked")), ticked="Yes"
    )
    refused("has the tick 'Yse'", poll, ticked="Yse")
    refused("'q3_1' has nothing .* all of that wave", poll.assign(q3_1=poll["q3_1"].where(late)))
    refused("has '2'", poll.assign(q3_1=2))
    refused(
        "has '-99'", poll.assign(q3_1=np.where(late, -99, np.nan), q3_2=np.where(late, 1, np.nan))
    )


def test_a_scale_whose_codes_are_not_its_labels(poll, tmp_path):
    labels = {code: str(code - 1) for code in range(1, 12)} | {1: "0 - None", 11: "10 - A lot"}
    path = tmp_path / "poll.sav"
    pyreadstat.write_sav(poll.assign(q=poll["q2"] + 1), path, variable_value_labels={"q": labels})
    expected = adjusted(poll, "q2", {"q2": {"numeric": True}}).means["estimate"].item()
    for scores in (
        {code: code - 1 for code in labels},
        {n: code - 1 for code, n in labels.items()},
    ):
        means = adjusted(path, "q", {"q": {"scores": scores}}).means
        assert means["estimate"].item() == pytest.approx(expected)
    with pytest.raises(pb.InputError, match="is the code of"):
        adjusted(path, "q", {"q": {"scores": {9: 1, 11: 0}}})
    with pytest.raises(pb.InputError, match="codes are not its numbers"):
        adjusted(path, "q", {"q": {"numeric": True, "range": [1, 11]}})


def test_a_glob_passes_over_what_people_typed(poll):
    typed = poll.assign(q4=poll["q4"][:12], q1_TEXT=poll["vote"])
    assert list(adjusted(typed, "q[14]*").headlines) == ["q1"]
    mostly_no = poll.assign(q4=poll["q4"].where(poll.index < 5, "no"))
    assert list(adjusted(mostly_no, "q[14]").headlines) == ["q1"]
    rare_answers = poll.assign(q4=poll["q4"].where(poll.index < 2, poll["q1"]))
    assert list(adjusted(rare_answers, "q[14]").headlines) == ["q1", "q4"]


def test_another_crosstab_never_falls_back_to_an_earlier_wave(poll):
    early = adjusted(poll.assign(vote=poll["vote"].where(poll["wave"] == 1)), "vote", wave="wave")
    assert set(early.crosstab("vote")["wave"]) == {"1"}
    with pytest.raises(pb.InputError, match="wave 2, which was not weighted"):
        early.crosstab("q1")


def test_crosstabs_keep_to_one_thread_and_give_the_rest_back(poll, monkeypatch):
    def threads():
        return max(pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas")

    seen, ratios = [], group_figures.Ratios
    monkeypatch.setattr(group_figures, "Ratios", lambda *a: seen.append(threads()) or ratios(*a))
    with threadpool_limits(2):
        adjusted(poll, "q1", by="region").crosstab("vote", "region")
        assert threads() == 2
    assert seen == [1, 1]


def test_a_glob_takes_sets_whole_and_says_what_it_passes_over(poll):
    adjustment = adjusted(poll, "Q*", {"media": {"boxes": "q3_*"}})
    assert list(adjustment.headlines) == ["q1", "q2", "media"]
    assert any(note.startswith("Not tabulated") and "'q4'" in note for note in adjustment.notes)
    with pytest.raises(pb.InputError, match="'q4' has 900 options"):
        adjusted(poll, ["q*", "q4"])
    with pytest.raises(pb.InputError, match=r"no column matches 'z\*'"):
        adjusted(poll, "z*")
    assert list(adjusted(poll.rename(columns={"q1": "q?"}), "q?").headlines) == ["q?"]


@pytest.mark.parametrize("settings", [{}, {"wave": "wave"}, {"among": "sex == 'f'"}])
def test_another_crosstab_needs_no_weighting_and_is_as_if_it_had_been_asked(
    poll, monkeypatch, settings
):
    recodes = {"q1": AGREEMENT}
    asked = adjusted(poll, "q1", recodes, by="region", **settings)
    first = pickle.loads(pickle.dumps(adjusted(poll, "vote", recodes, **settings)))
    monkeypatch.setattr(Raking, "estimate", None)
    later = first.crosstab("q1", by="region").set_index(["group", "option"])
    rows = pd.concat([asked.estimates.query("estimator == 'raking'"), asked.means])
    rows = rows[rows["by"] != "wave"].set_index(["group", "option"])
    assert len(later) == len(rows) == 4 * 7
    figures = ["estimate", "lower", "upper", "se", "n", "effective_n"]
    pd.testing.assert_frame_equal(later[figures], rows.loc[later.index, figures])


def test_another_crosstab_is_checked_as_the_first_was(poll):
    likely = poll.assign(likely=np.where(poll.index < 5, np.nan, 0.5), vote=poll["vote"][5:])
    adjustment = adjusted(likely, "vote", turnout="likely")
    with pytest.raises(pb.InputError, match="a chance is needed, as q1 is answered"):
        adjustment.crosstab("q1")
    with pytest.raises(pb.InputError, match="Use --wave"):
        adjustment.crosstab("vote", "wave")
    with pytest.raises(pb.InputError, match="column 'nope'"):
        adjustment.crosstab("nope")


def test_a_notebook_shows_the_headline_as_text(poll):
    adjustment = adjusted(poll.replace({"a": "<script>"}), "vote")
    share = f"{shares(adjustment)['<script>']:.3f}"
    assert "&lt;script&gt;" in adjustment._repr_html_()
    assert share in adjustment._repr_html_()
    assert share in repr(adjustment)


@pytest.mark.parametrize("most", [2, 4])
def test_batches_of_any_size_give_the_same_tables(poll, monkeypatch, most):
    def tables():
        return adjusted(
            poll, "q1", {"q1": AGREEMENT}, population=census(), by=["region", "sex"], area="area"
        )

    at_once = tables()
    monkeypatch.setattr(group_figures, "_MOST_GROUPS", most)
    in_parts = tables()
    for name in ("estimates", "means", "contrasts", "differences"):
        assert len(getattr(at_once, name))
        pd.testing.assert_frame_equal(getattr(in_parts, name), getattr(at_once, name))


def test_of_many_questions_only_the_first_has_the_models_beside_it(poll):
    many = poll.assign(**{f"x{n}": poll["vote"] for n in range(11)})
    rows = adjusted(many, "x*", population=CELLS, estimators=()).estimates
    assert set(rows.query("estimator == 'mrp'")["question"]) == {"x0"}
    assert rows.query("estimator == 'raking'").groupby("option")["estimate"].nunique().eq(1).all()
