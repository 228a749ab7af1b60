"""The kind of sample and question decides total error and the track record, and no share."""

import shutil
from pathlib import Path

import pytest

import pollbench as pb
from pollbench.user_data.archive.benchmark import load_archive
from support import cli, people
from support_adjust import TARGETS

EXAMPLE = Path(__file__).parents[3] / "examples" / "archive"
POLL = people(2000).drop(columns="area").assign(other=lambda poll: poll["vote"])


def adjusted(poll=POLL, **settings):
    return pb.adjust(poll, population=TARGETS, estimators="raking", **settings)


def widths(found):
    rows = found.estimates.query("estimator == 'total-error:of=raking' and option == 'a'")
    return (rows["upper"] - rows["lower"]).tolist()


def test_the_default_is_opt_in_and_each_question_has_its_own_kind():
    default, opt_in, probability = (
        adjusted(vote="vote", outcome="other", sampling=sampling)
        for sampling in (None, "opt-in", "probability")
    )
    assert default.estimates.equals(opt_in.estimates)
    assert (default.about.sampling, opt_in.about.sampling) == (None, "opt-in")
    assert default.estimates["estimate"].equals(probability.estimates["estimate"])
    (vote, other), (drawn_vote, drawn_other) = widths(default), widths(probability)
    assert drawn_other == drawn_vote < vote < other
    assert any("no evidence" in note and "other" in note for note in probability.notes)
    assert probability.headlines["other"].track_record == ""


@pytest.mark.parametrize(
    ("options", "line"),
    [
        (["--vote", "vote"], "an opt-in sample. If it is not one, give --sampling probability."),
        (["--outcome", "vote"], "an opt-in sample and no vote. If not, give --sampling"),
        (["--vote", "vote", "--sampling", "probability"], "a probability sample. If it is not"),
    ],
)
def test_one_line_says_what_was_assumed(options, line, tmp_path):
    POLL.assign(w=1).to_csv(tmp_path / "poll.csv", index=False)
    printed = cli("adjust", tmp_path / "poll.csv", "--published-weight", "w", *options).stdout
    (said,) = (text for text in printed.splitlines() if "--sampling" in text)
    assert said.startswith(f"Total error assumes {line}")


def test_an_unknown_sampling_is_refused():
    with pytest.raises(pb.InputError, match=r"sampling 'optin'.*opt-in"):
        adjusted(vote="vote", sampling="optin")


def test_a_thin_poll_has_no_track_record():
    assert "typical miss" in adjusted(POLL[:400], outcome="vote").track_record
    assert adjusted(POLL[:80], outcome="vote").track_record == ""
    # An effective 110 or so has a sampling error above the typical miss of probability samples.
    assert adjusted(POLL[:160], vote="vote", sampling="probability").track_record == ""


def test_an_archives_polls_enter_the_league_of_their_sampling(tmp_path):
    shutil.copytree(EXAMPLE, tmp_path, dirs_exist_ok=True)
    path = tmp_path / "surveys.toml"
    assert load_archive(path)[0].leagues == ("surveys", "small-areas")
    path.write_text(path.read_text().replace('sampling = "probability"\n', "", 1))
    (benchmark,) = load_archive(path)
    assert benchmark.leagues == ("surveys", "opt-in", "small-areas")
    assert [case.task.kind for case in benchmark.cases()] == ["opt-in-vote", "probability-vote"]
