"""A command that cannot write leaves no half of a file, and never replaces an input."""

import errno
import os
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

import pollbench as pb
from support import census, cli, people, run

ADJUST = ["adjust", "poll.csv", "--outcome", "vote", "--population", "census.csv", "-e", "raking"]
RUN = ["-e", "unweighted", "--replicates", 2, "--in-process", "--no-twins", "--out", "out"]
POLLS = "date,pollster,n,a,b\n2020-10-01,A,800,48,52\n"
RESULT = "election,a,b\n2020-11-03,50,50\n"
ARCHIVE = 'format_version = 1\noptions = ["a", "b"]\nresults = "{}"\n[[toplines]]\nfile = "{}"'
FULL = OSError(errno.ENOSPC, "No space left on device")
LINUX = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's limits and /dev/full")


@pytest.fixture(autouse=True)
def inputs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    people().drop(columns="area").to_csv("poll.csv", index=False)
    census().drop(columns="area").to_csv("census.csv", index=False)
    Path("polls.csv").write_text(POLLS)
    Path("result.csv").write_text(RESULT)


def files():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def fail(monkeypatch, error, start=b""):
    """Have the disk fail once it has been given a file that starts like this."""

    def fsync(descriptor):
        drafts = Path().rglob(".pollbench-*")
        if any(draft.read_bytes().lower().startswith(start) for draft in drafts):
            raise error

    monkeypatch.setattr(os, "fsync", fsync)


@pytest.mark.parametrize(("error", "status"), [(FULL, 2), (KeyboardInterrupt(), 130)])
@pytest.mark.parametrize("start", [b"sex", b"<!doctype"], ids=["weights", "report"])
def test_a_failed_adjust_leaves_nothing_to_bar_a_rerun(monkeypatch, error, status, start):
    before, command = files(), [*ADJUST, "--write-weights", "w.csv", "--report", "page.html"]
    with monkeypatch.context() as patch:
        fail(patch, error, start)
        assert cli(*command).exit_code == status
    assert files() == before
    assert cli(*command).exit_code == 0
    assert len(pd.read_csv("w.csv")) == 400


def limited(limit, *words, **variables):
    """A command's status and notes under a `ulimit`. What it prints goes to printed.txt."""
    shell = ["sh", "-c", f'ulimit -c 0; ulimit {limit}; exec "$@" > printed.txt', "sh"]
    command = [*shell, sys.executable, "-c", "from pollbench.cli import app; app()"]
    done = subprocess.run(
        [*command, *map(str, words)], env=os.environ | variables, capture_output=True, text=True
    )
    return done.returncode, done.stderr


@LINUX
@pytest.mark.parametrize("words", ["--help", "list", "average polls.csv --format csv"])
def test_output_that_cannot_be_written_exits_2(words):
    Path("printed.txt").symlink_to("/dev/full")
    message = "Error: Cannot write the output: No space left on device\n"
    assert limited("-c 0", *words.split()) == (2, message)


@LINUX
def test_unbuffered_output_that_is_cut_short_exits_2():
    words = ["average", "polls.csv", "--format", "json"]
    ending = limited("-f 1", *words, PYTHONUNBUFFERED="1", PYTHONDONTWRITEBYTECODE="1")
    assert ending == (2, "Error: Cannot write the output: File too large\n")


@LINUX
def test_a_limit_on_virtual_memory_costs_only_the_page(tmp_path):
    status, notes = limited("-v 8000000", "run", "urn-fair", *RUN, XDG_CACHE_HOME=str(tmp_path))
    assert (status, notes.count("Error"), "ulimit -v" in notes.splitlines()[-1]) == (2, 1, True)
    assert "unweighted" in Path("printed.txt").read_text()
    assert pb.leaderboard("out")["estimator"].tolist() == ["unweighted"]


def test_text_that_cannot_be_encoded_leaves_no_weights():
    before, poll = files(), people().assign(note=pd.Series(["\udc80"] * 400, dtype=object))
    with pytest.raises(pb.InputError):
        pb.adjust(poll, "vote", census(), estimators="raking", write_weights="w.csv")
    assert files() == before


@pytest.mark.parametrize(
    "command", [["report", "out", "--out"], ["average", "polls.csv", "--report"]]
)
def test_a_failed_report_leaves_the_earlier_one(monkeypatch, command):
    run("urn-fair", estimators="unweighted", replicates=2, out="out", report=False)
    assert cli(*command, "page.html").exit_code == 0
    before = files()
    fail(monkeypatch, FULL)
    result = cli(*command, "page.html")
    assert result.exit_code == 2
    assert result.stderr.endswith("Error: Cannot write page.html: No space left on device\n")
    assert files() == before


@pytest.mark.parametrize("fault", ["disk", "drawing", "folder"])
def test_a_run_whose_report_fails_exits_2_and_keeps_its_results(monkeypatch, fault):
    run("urn-fair", estimators="mean", replicates=1, out="out", report=fault != "folder")
    if fault == "disk":
        fail(monkeypatch, FULL)
    elif fault == "drawing":
        monkeypatch.setattr("pollbench.display.page.report.render", lambda page: 1 / 0)
    else:
        Path("out/report.html").mkdir()
    result = cli("run", "urn-fair", *RUN)
    assert (result.exit_code, result.stderr.count("report.html")) == (2, 1)
    assert "unweighted" in result.stdout
    assert pb.leaderboard("out")["estimator"].tolist() == ["unweighted"]
    assert not Path("out/report.html").is_file()


@pytest.mark.parametrize(
    ("place", "named"),
    [
        ("out/polls.csv", "out/polls.csv"),
        ("out/leaderboard.csv", "out/../out/leaderboard.csv"),
        ("out/.pollbench/draft/p.csv", "out/.pollbench/draft/p.csv"),
        ("out/estimates.csv", "link.csv"),
    ],
)
def test_an_archives_file_among_the_results_is_refused(place, named):
    run("urn-fair", estimators="mean", replicates=1, out="out", report=False)
    Path(place).parent.mkdir(parents=True, exist_ok=True)
    Path(place).write_text(POLLS)
    Path("link.csv").symlink_to(place)
    Path("a.toml").write_text(ARCHIVE.format("result.csv", named))
    result = cli("run", "a.toml", *RUN)
    assert (result.exit_code, "is an input of this run" in result.stderr) == (2, True)
    assert Path(place).read_text() == POLLS


def test_a_file_that_a_wrapped_plugin_names_is_an_input():
    class Reader(pb.Estimator):
        name = "reader"
        table: str

        def estimate(self, task, rng):
            raise pb.NotApplicable

    class Wrapper(Reader):
        table: str = ""
        of: Reader

    run("urn-fair", estimators="mean", replicates=1, out="out", report=False)
    with pytest.raises(pb.InputError, match=r"areas\.csv is an input"):
        run("urn-fair", estimators=Wrapper(of=Reader(table="out/areas.csv")), out="out")


def test_inputs_under_other_names_may_stay_beside_the_results():
    run("urn-fair", estimators="mean", replicates=1, out="out", report=False)
    Path("out/results.csv").write_text(RESULT)
    Path("out/a.toml").write_text(ARCHIVE.format("results.csv", "../polls.csv"))
    assert run("out/a.toml", estimators="mean", out="out", report=False).failures == []
    assert Path("out/results.csv").read_text() == RESULT
