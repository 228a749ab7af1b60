"""An archive of the user's own as a benchmark."""

import hashlib
import shutil
from datetime import date
from pathlib import Path

import pytest

import pollbench as pb
from pollbench.user_data.archive.benchmark import load_archive
from support import cli, run

FROZEN = Path(__file__).parent / "format-1" / "archive.toml"


def test_format_1_loads(caplog):
    benchmark, toplines = load_archive(FROZEN)
    first, last = benchmark.cases()
    assert (benchmark.name, benchmark.country, benchmark.years) == (
        "frozen",
        "Utopia",
        (2016, 2020),
    )
    assert (first.name, list(first.populations)) == ("2016-05-07", ["census"])
    assert [poll.end for poll in first.task.polls] == [date(2016, 5, 2)]
    assert [poll.end for poll in toplines.cases()[0].task.polls] == [date(2016, 5, 1)]
    assert (toplines.name, toplines.leagues) == ("frozen-toplines", ("toplines",))
    assert benchmark.leagues == ("surveys", "small-areas")
    task = last.task
    assert (task.date, task.nation, task.seats) == (
        date(2020, 5, 6),
        "Utopia",
        {"North": 1, "South": 2},
    )
    assert [(past.date.year, len(past.polls)) for past in task.history] == [(2012, 0), (2016, 2)]
    assert task.covariates == (pb.Variable("age", ("18-39", "40+")),)
    assert task.polls[-1].answer_counts().tolist() == [3, 4, 1]
    assert last.truth["South"] == pytest.approx((1 / 3, 2 / 3))
    for said in ("does not meet n > 0", "before the window", "within days_before", "Unsure"):
        assert said in caplog.text


def test_format_2_loads(caplog):
    surveys, toplines = load_archive(FROZEN.parents[1] / "format-2" / "archive.toml")
    (last,), (first, second) = surveys.cases(), toplines.cases()
    (topline,), (survey,) = second.task.polls, last.task.polls
    assert (first.task.polls[0].start, topline.start) == (date(2016, 5, 1), date(2020, 4, 29))
    assert topline.shares() == pytest.approx([0.47, 0.53])
    assert dict(zip(survey.answers, survey.answer_counts(), strict=True)) == {
        "Red": 3,
        "Blue": 3,
        pb.UNDECIDED: 1,
        pb.NOT_VOTING: 1,
    }
    assert last.populations["panel"].cells()["count"].tolist() == [3, 2]
    assert "2 (overlaps a later release by its pollster): rows 4, 5" in caplog.text


def test_a_run_marks_hindsight_and_records_the_hashes():
    results = pb.run(str(FROZEN), estimators=["unweighted", "raking"], twins=False, jobs=1)
    hindsight = results.leaderboard.groupby("source")["hindsight"].any()
    assert (hindsight["exit-poll"], hindsight["census"], results.failures) == (True, False, [])
    assert results.info["data"] == {
        f"frozen/{path.name}": hashlib.sha256(path.read_bytes()).hexdigest()
        for path in FROZEN.parent.iterdir()
    }


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("format_version = 1", "format_version = 4", "format_version: 4 is not known"),
        ("window = 30", "stratified = true", "stratified: needs format_version = 3"),
        ("format_version = 1", "format_version = 3", "voters: needs undecided = true"),
        ("end = 2016", "not_voting = [1]\nend = 2016", r"polls\[2\]\.not_voting: needs format_v"),
        ("bands =", "range = [0, 99]\nbands =", r"recodes\.age\.range: needs format_version = 2"),
        ("format_version = 1", "", "format_version: this key is required"),
        ("end = 2016", "ended = 2016", r"polls\[2\]\.ended: there is no such key"),
        ("window = 30", "series = true", "series: needs format_version = 2"),
        ("window = 30", "window = -1", "window: Input should be greater"),
        ('"margins.csv"', '"margin.csv"', r"populations\[1\]\.file: There is no file"),
        ("elections = [2020", "elections = [2021", r"populations\[2\]\.elections: .* 2021-05-07"),
        ('name = "exit-poll"', 'name = "census"', r"populations\[2\]\.name: 'census' is taken"),
        ('area = "North"', 'area = "Norht"', "Did you mean 'North'"),
        ('"Blue"]', '"Blu"]', "results.csv: Unknown column 'Blu'"),
        ('outcome = "vote"', 'outcome = "seat2"', "poll.csv: Unknown column 'seat2'"),
        ('outcome = "vote"', 'outcome = "likely"', "needs two or more options"),
        ("[[toplines]]", "[[toplines]", "not valid TOML.*line 13"),
    ],
)
def test_errors_name_the_key(tmp_path, old, new, message):
    path = shutil.copytree(FROZEN.parent, tmp_path / "copy") / FROZEN.name
    path.write_text(FROZEN.read_text().replace(old, new, 1))
    with pytest.raises(pb.InputError, match=message):
        load_archive(path)


@pytest.mark.parametrize(
    ("answer", "key", "taken", "share"),
    [
        ("Not voting", "", "not voting", 0.5),
        ("Will stay home", 'not_voting = ["will stay home"]', "not voting", 0.5),
        ("", "", "not voting", 0.5),
        # As voters, they make the young half the sample, and each weighs 0.8 to the old's 1.2.
        ("Will stay home", "", "undecided", (0.8 * 80 + 1.2 * 120) / (0.8 * 100 + 1.2 * 400)),
    ],
)
def test_non_voters_are_not_undecided_voters(tmp_path, caplog, answer, key, taken, share):
    counts = {"young,A": 80, "young,B": 20, "old,A": 120, "old,B": 280, f"young,{answer}": 300}
    files = {
        "poll.csv": "age,vote\n" + "".join(f"{row}\n" * n for row, n in counts.items()),
        "voters.csv": "variable,level,share\nage,young,0.4\nage,old,0.6",
        "results.csv": "election,A,B\n2020-11-03,50,50",
        "archive.toml": f"""
            format_version = {2 if key else 1}
            options = ["A", "B"]
            results = "results.csv"
            populations = [{{ name = "voters", file = "voters.csv", voters = true }}]
            [[polls]]
            file = "poll.csv"
            outcome = "vote"
            end = 2020-11-01
            {key}""",
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    rows = run(str(tmp_path / "archive.toml"), estimators="raking").estimates
    assert rows["estimate"][0] == pytest.approx(share)
    assert (
        f"300 ({f'answered {answer}' if answer else 'missing vote'}, taken as {taken})"
        in caplog.text
    )


def test_each_poll_is_a_case_unless_they_are_a_series(tmp_path):
    folder = shutil.copytree(FROZEN.parents[3] / "cases" / "two-polls", tmp_path / "copy")
    path = folder / "archive.toml"
    results = run(path, estimators=["raking", "mrp"])
    assert list(results.estimates["case"].unique()) == ["2020-11-03 poll 1", "2020-11-03 poll 2"]
    assert results.leaderboard["mae"].tolist() == pytest.approx([0.06, 0.06], abs=0.002)
    assert pb.overall(results)[["league", "elections"]].values.tolist() == [["surveys", 1]] * 2

    path.write_text(path.read_text().replace("format_version=1", "format_version=2\nseries=true"))
    (series,) = load_archive(path)
    assert ([len(case.task.polls) for case in series.cases()], series.leagues) == ([2], ())


def test_bad_input_exits_2(tmp_path):
    result = cli("run", tmp_path / "absent.toml", "--out", tmp_path / "out")
    assert (result.exit_code, "absent.toml" in result.stderr) == (2, True)


@pytest.mark.parametrize(("cell", "advises_an_option"), [("-5", True), ("much --more", False)])
def test_only_an_error_that_advises_an_option_says_that_options_are_keys(
    tmp_path, cell, advises_an_option
):
    folder = shutil.copytree(FROZEN.parent, tmp_path / "archive")
    header, first, *rest = (folder / "toplines.csv").read_text("utf-8").splitlines()
    cells = first.split(",")
    cells[-1] = cell
    (folder / "toplines.csv").write_text("\n".join([header, ",".join(cells), *rest]), "utf-8")
    with pytest.raises(pb.InputError, match=cell) as raised:
        list(load_archive(folder / FROZEN.name)[1].cases())
    assert ("In an archive these are keys" in str(raised.value)) == advises_an_option
