"""The headline is what the poll says. Only a vote is a race, and only on request a forecast."""

from itertools import permutations
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import pollbench as pb
from support import census, cli, people, rng
from support_adjust import CELLS, TARGETS

CASES = Path(__file__).parents[2] / "cases"


def case(name, **options):
    folder = CASES / name
    files = {"population": folder / "margins.csv", "previous": folder / "previous.csv"}
    return pb.adjust(
        folder / "poll.csv", **{k: f for k, f in files.items() if f.exists()} | options
    )


def percents(found, option, estimator=None):
    """The option's first row, or an estimator's."""
    rows = found.estimates[found.estimates["option"] == option]
    rows = rows[rows["estimator"] == estimator] if estimator else rows
    return 100 * rows[["estimate", "lower", "upper", "se"]].iloc[0]


def printed(name, *options):
    result = cli("adjust", CASES / name / "poll.csv", *options)
    assert result.exit_code == 0, result.stderr
    return " ".join(result.stdout.split())


def test_a_question_whose_answers_are_parties_is_not_a_vote():
    found = case("not-a-vote", outcome="best_on_nhs")
    assert percents(found, "Lab")["estimate"] == pytest.approx(70)
    assert (found.forecast, found.vote) == (None, None)
    assert not found.estimates["estimator"].str.contains("blend").any()
    assert found.contrasts["estimate"][0] == pytest.approx(0.4)
    targets = ["--population", CASES / "not-a-vote" / "margins.csv"]
    assert "leads" not in printed("not-a-vote", "--outcome", "best_on_nhs", *targets)
    assert "Lab leads Con by 40.0" in printed("not-a-vote", "--vote", "best_on_nhs", *targets)


def test_past_vote_weights_give_the_headline_and_a_vote_gains_a_forecast():
    measured = 100 * (0.45 * 620 / 650 + 0.55 * 25 / 350)
    plain, vote = (
        case("recalled-vote", past_vote="past", **{k: "vote"}) for k in ("outcome", "vote")
    )
    assert percents(plain, "Dem")["estimate"] == pytest.approx(measured)
    forecast = percents(vote, "Dem", "blend:of=raking")
    assert forecast["lower"] < measured < forecast["estimate"]
    assert list(vote.estimates["estimator"].unique()[:3]) == [vote.lead, "raking", vote.forecast]
    # Only total error depends on the kind of question.
    sampled = (f.estimates.query("interval != 'total error'") for f in (vote, plain))
    of_vote, of_plain = (r.sort_values(["estimator", "option"], ignore_index=True) for r in sampled)
    assert of_vote.equals(of_plain)
    leaders = vote.contrasts.set_index("estimator")["first"]
    assert (leaders[vote.lead], leaders[vote.forecast]) == ("Rep", "Dem")


def test_a_rare_answer_has_a_narrow_interval():
    assert percents(case("rare-answer", outcome="vegan"), "Yes")["upper"] < 6


def test_a_poll_with_its_own_weights_needs_no_targets():
    poll = pd.read_csv(CASES / "own-weights" / "poll.csv")
    found = case("own-weights", outcome="vote", published_weight="wt", by="sex")
    rows = found.estimates.query("estimator == 'pollster' and option == 'Red'")
    groups = [poll, poll.query("sex == 'F'"), poll.query("sex == 'M'")]
    means = [np.average(group["vote"] == "Red", weights=group["wt"]) for group in groups]
    assert rows["estimate"].tolist() == pytest.approx(means)
    assert percents(found, "Red")["estimate"] == pytest.approx(53.1, abs=0.05)
    by_area = case("own-weights", vote="vote", published_weight="wt", area="sex")
    rows = by_area.estimates.query("estimator == 'pollster' and option == 'Red'")
    assert rows["estimate"].tolist() == pytest.approx(means)


def test_with_targets_too_the_published_weights_move_no_headline():
    poll = people().drop(columns="area").assign(w=rng().uniform(0.2, 3, 400))
    both, alone = (pb.adjust(poll, "vote", TARGETS, published_weight=w) for w in ("w", None))
    assert both.estimates[:4].equals(alone.estimates[:4])


def test_names_that_restart_in_each_area_are_each_areas_own():
    design = {"outcome": "vote", "area": "country", "stratum": "stratum", "cluster": "psu"}
    found = case("restarting-clusters", **design)
    assert percents(found, "Red", "raking")["se"] == pytest.approx(3.65, abs=0.005)
    poll = pd.read_csv(CASES / "restarting-clusters" / "poll.csv", dtype=str)
    targets = CASES / "restarting-clusters" / "margins.csv"
    poll["psu"] = poll["stratum"] + "-" + poll["psu"]
    for names in (design, design | {"stratum": None}):
        unique = poll.assign(stratum=poll["country"] + poll["stratum"])
        unique["psu"] = poll["country"] + poll["psu"]
        ours, theirs = (pb.adjust(p, population=targets, **names) for p in (poll, unique))
        assert ours.estimates["se"].tolist() == pytest.approx(theirs.estimates["se"].tolist())


def test_the_recodes_can_say_that_clusters_span_the_areas():
    poll = people(600).assign(area=["X", "Y", "Z"] * 200, caller=np.arange(600) // 30)
    sizes = pd.DataFrame({"area": [*"XYZ"], "size": 1000})
    options = {"cluster": "caller", "estimators": "unweighted"}
    spanning = pb.adjust(poll, "vote", sizes, recodes={"caller": {"spans_areas": True}}, **options)
    whole = pb.adjust(poll[["vote", "caller"]], "vote", **options)
    assert percents(spanning, "a", "unweighted").equals(percents(whole, "a", "unweighted"))
    assert any("spans_areas" in note for note in pb.adjust(poll, "vote", sizes, **options).notes)


def test_under_its_own_weights_a_forecast_of_areas_leans_on_the_whole_result():
    poll = people(900).assign(area=["X", "Y", "Z"] * 300, w=1)
    last = pd.DataFrame({"area": [*"XYZ"], "a": [9000, 8000, 8500], "b": 1500})
    options = {"vote": "vote", "published_weight": "w", "previous": last}
    in_areas, whole = (pb.adjust(poll, area=area, **options) for area in ("area", None))
    ours, theirs = (percents(found, "a", found.forecast) for found in (in_areas, whole))
    assert ours["estimate"] == pytest.approx(theirs["estimate"])
    assert ours["estimate"] > percents(whole, "a")["estimate"] + 3
    with pytest.raises(pb.InputError, match=r"'Z' in row 3.*the seats would not add up"):
        pb.adjust(poll[poll["area"] != "Z"], area="area", seats="plurality", **options)


def test_split_questions_do_not_excuse_blank_published_weights():
    poll = people().assign(w=[None, 1, 1, 1, 1] * 80)
    poll = poll.assign(old=poll["vote"][:200], new=poll["vote"][200:])
    with pytest.raises(pb.InputError, match="'w' has nothing in row"):
        pb.adjust(poll, ["vote", "old", "new"], published_weight="w")


def test_a_poll_with_nothing_to_weight_by_can_be_taken_as_it_stands():
    poll = people()[["vote"]]
    found = pb.adjust(poll, "vote", estimators="unweighted")
    assert percents(found, "a")["estimate"] == pytest.approx(100 * (poll["vote"] == "a").mean())


def test_a_cluster_that_crosses_a_border_stays_whole():
    areas = [f"A{number}" for number in range(6)]
    poll = people(1200).assign(area=np.repeat(areas, 200), point=(np.arange(1200) + 10) // 20)
    sizes = pd.DataFrame({"area": areas, "size": 1000})
    found = pb.adjust(poll, "vote", sizes, cluster="point", estimators="unweighted")
    whole = pb.adjust(poll.drop(columns="area"), "vote", cluster="point", estimators="unweighted")
    assert percents(found, "a", "unweighted").equals(percents(whole, "a", "unweighted"))


def test_a_question_is_measured_alike_wherever_it_comes():
    draw = rng(3)
    poll = people().drop(columns="area")
    poll["issue"] = draw.choice(["yes", "no", "dk", None], 400)
    poll["scale"] = draw.choice([1, 2, 3], 400, p=[0.1, 0.3, 0.6])
    questions, options = ["vote", "issue", "scale"], {"by": "sex", "estimators": ["mrp:draws=100"]}

    def rows(found, question):
        return found.estimates.query("question == @question").reset_index(drop=True)

    alone = {question: pb.adjust(poll, question, CELLS, **options) for question in questions}
    for order in list(permutations(questions))[::2]:
        found = pb.adjust(poll, order, CELLS, **options)
        for question in questions:
            assert rows(found, question).equals(alone[question].estimates)
            assert found.about.excluded[question] == alone[question].about.excluded[question]


def test_both_intervals_are_printed_and_the_all_row_is_the_headline():
    options = ["--outcome", "vote", "--published-weight", "wt", "--by", "sex"]
    found = case("own-weights", outcome="vote", published_weight="wt")
    share, lower, upper, _ = percents(found, "Red", "pollster")
    _, least, most, _ = percents(found, "Red")
    text = printed("own-weights", *options)
    assert f"Red {share:.1f} {lower:.1f}-{upper:.1f} {least:.1f}-{most:.1f}" in text
    blue = "{:.1f} ({:.1f}-{:.1f})".format(*percents(found, "Blue", "pollster"))
    assert f"All {blue} {share:.1f} ({lower:.1f}-{upper:.1f})" in text
    assert ") 600 485" in text


def test_thin_areas_cost_a_vote_no_forecast():
    areas = [f"A{number}" for number in range(8)]
    poll = people(120).assign(area=areas * 15, p=rng().uniform(0.5, 1, 120))
    poll = poll[(poll["area"] != "A0") | (poll["sex"] == "f")]
    last = pd.DataFrame({"area": areas, "a": range(400, 560, 20), "b": 500})
    found = pb.adjust(poll, vote="vote", population=census(areas), previous=last, turnout="p")
    assert (found.lead, found.forecast) == ("total-error:of=mrp", "blend:of=raking")
    assert found.winners[["area", "estimator"]].values.tolist() == [
        [a, found.forecast] for a in areas
    ]
    assert any("A0" in note and "as it stands" in note for note in found.notes)


def test_nor_does_a_poll_with_no_area_to_rake_unless_its_turnout_would_be_ignored():
    areas = [f"A{number}" for number in range(40)]
    poll = people(80).assign(area=areas * 2, p=0.5)
    last = pd.DataFrame({"area": areas, "a": range(300, 700, 10), "b": 500})
    options = {"vote": "vote", "population": census(areas), "previous": last}
    found, likely = (pb.adjust(poll, turnout=turnout, **options) for turnout in (None, "p"))
    assert "raking" not in set(found.estimates["estimator"])
    assert (found.forecast, len(found.winners), likely.forecast) == ("blend:of=raking", 40, None)
    assert likely.not_applicable["reason"].str.contains("would ignore turnout").any()


def test_a_group_has_no_forecast_from_everybodys_result():
    last, poll = pd.DataFrame({"a": [1], "b": [3]}), people().drop(columns="area")
    found = pb.adjust(poll, vote="vote", population=TARGETS, previous=last, among="sex == f")
    assert found.forecast is None
    assert any(note.startswith("There is no forecast") for note in found.notes)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"population": TARGETS}, "Name a question, with --vote or --outcome"),
        ({"vote": "vote", "estimators": "mrp"}, "mrp needs --population"),
        ({"vote": "vote"}, "--population, or .* --published-weight"),
        ({"vote": "vote", "published_weight": "w", "max_weight": 2}, "needs --population"),
        ({"vote": "vote", "outcome": "Vote", "population": TARGETS}, "'vote' twice"),
        ({"outcome": "vote", "population": TARGETS, "seats": "dhondt"}, "--seats needs --vote"),
        ({"vote": "vote", "population": TARGETS, "threshold": 0}, "--threshold needs --seats"),
        ({"vote": "vote", "population": TARGETS, "seats": "dhont"}, "Did you mean 'dhondt'"),
        ({"vote": "vote", "population": TARGETS, "where": "x"}, "where: there is no such key"),
    ],
)
def test_settings_that_do_not_go_together(options, message):
    with pytest.raises(pb.InputError, match=message):
        pb.adjust(people().drop(columns="area"), **options)
