"""An estimator that is a program: what it is given, what it may answer, and how it may fail."""

import fcntl
import os
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import pollbench as pb
from pollbench.plugin.registry import Registry
from support import DAY, SEX, answer, census, people, poll_of, rng, run, task_of, topline

TASK = task_of(topline(0.5), areas=("X", "NA"))
HEADER = "area,option,estimate,se,reason\n"
GOOD = "X,b,0.4,0.01,\nX,a,0.6,0.02,\n"
PLUGIN = """
from pollbench import ExternalEstimator, hookimpl

class Mine(ExternalEstimator):
    name = "mine"
    command = ("sh", "mine.sh")
    depends_on = ("share.txt",)

@hookimpl
def pollbench_estimators():
    return [Mine()]
"""
SCRIPT = """
area=$(sed -n 2p areas.csv | cut -d, -f1)
echo area,option,estimate > estimates.csv
for option in $(sed 1d options.csv); do
  echo "$area,$option,$(cat "$POLLBENCH_PLUGIN_DIR/share.txt")" >> estimates.csv
done
"""


def program(*words, **parameters):
    class Program(pb.ExternalEstimator):
        name = "program"
        command = words
        note: str = "a, b"

    return Program(**parameters)


def replying(text):
    reply = 'printf %s "$1" > estimates.csv; echo a warning >&2'
    return program("sh", "-c", reply, "sh", text).answers(TASK, rng())


def files_of(task, folder, seed=0):
    program("sh", "-c", 'cp * "$1"', "sh", folder).answers(task, rng(seed))
    return {p.stem: pd.read_csv(p, dtype=str, keep_default_na=False) for p in folder.iterdir()}


def test_it_answers_and_refuses_area_by_area():
    found = replying(f"{HEADER}{GOOD}NA,NA,NA,NA,too few\n")
    assert found["X"].shares.tolist() == [0.6, 0.4]
    assert found["X"].se.tolist() == [0.02, 0.01]
    assert found["NA"] == pb.Unanswered("skipped", "too few")


def test_a_reason_with_no_area_stands_for_every_area_without_rows():
    assert set(replying("reason\nno\n").values()) == {pb.Unanswered("skipped", "no")}
    found = replying(f"{HEADER}{GOOD},,,,no\n")
    assert (found["X"].shares[0], found["NA"].reason) == (0.6, "no")


def test_r_may_write_with_its_defaults():
    text = '\ufeff"","Area","option","estimate","se","reason"\r\n"1","X","a",6e-01,NA,NA\r\n'
    found = replying(text + '"2","X","b",0.4,NA,NA\r\n\r\n')["X"]
    assert (found.shares.tolist(), found.se) == ([0.6, 0.4], None)


def test_draws_are_summarised_and_kept():
    found = replying("area,draw,option,estimate\nX,1,a,.5\nX,2,b,.3\nX,1,b,.5\nX,2,a,.7\n")["X"]
    assert found.draws.tolist() == [[0.5, 0.5], [0.7, 0.3]]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "its columns must be"),
        ("area;option;estimate\nX;a;0,6\n", "its columns must be"),
        ("area,option,estimate,sd\n", "its columns must be"),
        ("area,option,estimate,estimate\n", "its columns must be"),
        (HEADER, "a row for each of"),
        (HEADER + "X,a,0,6,0,02,\n", "does not fit the columns"),
        (HEADER + 'X,"a,0.6', "unexpected end"),
        (HEADER + "x,a,0.6,,\n", "no area 'x'"),
        (HEADER + "X,a,1,,\n", "a row for each of"),
        (HEADER + GOOD + GOOD, "a row for each of"),
        (HEADER + "X,a,60%,,\nX,b,40%,,\n", "must hold numbers"),
        (HEADER + "X,a,60,,\nX,b,40,,\n", "sum to 1"),
        (HEADER + "X,a,NaN,,\nX,b,1,,\n", "finite"),
        (HEADER + "X,a,0.6,NA,\nX,b,0.4,0.1,\n", "se must hold numbers"),
        ("area,draw,option,estimate\nX,1,a,.5\nX,1,b,.5\n", "two or more"),
    ],
)
def test_a_malformed_answer_fails_with_its_cause_and_standard_error(text, cause):
    found = replying(text)["X"]
    assert found.status == "failed"
    assert cause in found.reason
    assert found.reason.endswith("a warning")


def test_a_fault_in_one_area_spares_the_others():
    found = replying(f"{HEADER}{GOOD}NA,a,2,,\nNA,b,2,,\n")
    assert (found["X"].shares[0], found["NA"].status) == (0.6, "failed")


@pytest.mark.parametrize(
    ("ending", "cause"), [("exit 3", "status 3"), ("kill -9 $$", "signal 9"), (":", "wrote no")]
)
def test_a_crash_fails_with_the_tail_of_standard_error(ending, cause, capfd):
    found = answer(program("sh", "-c", f"echo noise; seq 5000 >&2; {ending}"), TASK)
    assert found.status == "failed"
    assert cause in found.reason
    assert found.reason.endswith("4999 5000")
    assert len(found.reason) < 700
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize(("ending", "cause"), [("wait", "time_limit of 1 s"), (":", "wrote no")])
def test_no_child_outlives_the_program(ending, cause, tmp_path):
    script = f'exec 3> "$1"; flock 3; sleep 20 & echo begun >&2; {ending}'
    began = time.monotonic()
    found = answer(program("sh", "-c", script, "sh", tmp_path / "lock", time_limit=1), TASK)
    assert cause in found.reason
    assert found.reason.endswith("begun")
    # The child holds the lock for as long as it lives.
    with (tmp_path / "lock").open() as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
    assert time.monotonic() - began < 15


def test_a_missing_program_is_skipped():
    found = answer(program("no-such-program"), TASK)
    assert found.status == "skipped"
    assert "no-such-program is missing" in found.reason


def test_it_gets_plain_words_no_input_and_a_private_folder():
    code = (
        "import os, sys; print(os.getcwd(), oct(os.stat('.').st_mode)[-3:], "
        "os.path.samestat(os.fstat(0), os.stat(os.devnull)), sys.argv[1], file=sys.stderr)"
    )
    stdin, (pipe, other_end) = os.dup(0), os.pipe()
    os.dup2(pipe, 0)
    try:
        found = answer(program(sys.executable, "-Sc", code + " " * 300, "$HOME;*"), TASK)
    finally:
        os.dup2(stdin, 0)
        for descriptor in (stdin, pipe, other_end):
            os.close(descriptor)
    folder, *rest = found.reason.split()[-4:]
    assert rest == ["700", "True", "$HOME;*"]
    assert not Path(folder).exists()


def test_a_command_is_a_tuple_of_words():
    with pytest.raises(pb.InputError, match="a word an item"):

        class Wrong(pb.ExternalEstimator):
            command = "Rscript rake.R"


def test_files_are_found_beside_the_plugin(tmp_path):
    home = tmp_path / "a folder"
    home.mkdir()
    for name, text in {"mine.py": PLUGIN, "mine.sh": SCRIPT, "share.txt": "0.5"}.items():
        (home / name).write_text(text)
    mine = Registry(home / "mine.py").get(pb.Estimator, "mine")
    assert mine.program_files == (home / "mine.sh", home / "share.txt")
    results = run("urn-fair", estimators="mine", plugins=home / "mine.py", replicates=2)
    assert set(results.estimates["estimate"]) == {0.5}


def test_the_files_hold_the_task(tmp_path):
    earlier = pb.Election(
        "2016-11-08", {"X": (0.3, 0.7)}, [topline(0.4, days_before=1500)], {"X": {"a": 9}}
    )
    task = task_of(
        topline(0.25, days_before=3),
        poll_of(people(5).assign(date=DAY)),
        population=census("XY"),
        areas=("X", "Y", "US"),
        nation="US",
        sizes={"X": 1, "Y": 3},
        predictors={"income": {"X": 1 / 3}},
        nesting={"region": {"X": "north"}},
        absent={"Y": ["b"]},
        history=[earlier],
    )
    files = files_of(task, tmp_path)
    rows = {name: frame.to_numpy().tolist() for name, frame in files.items()}
    assert rows["parameters"] == [["600", "a, b"]]
    assert rows["task"] == [["2020-11-03", files["task"]["seed"][0], "US", "False", "average"]]
    assert rows["areas"] == [["X", "1.0", ""], ["Y", "3.0", ""], ["US", "", ""]]
    assert rows["absent"] == [["Y", "b"]]
    assert rows["predictors"] == [["income", "X", repr(1 / 3)]]
    assert rows["nesting"] == [["region", "X", "north"]]
    assert rows["history"] == [["2016-11-08", "X", "a", "0.3"], ["2016-11-08", "X", "b", "0.7"]]
    assert rows["electorate"] == [["2016-11-08", "X", "a", "9.0"]]
    assert rows["polls"][0] == ["1", "", "X", "", "2020-10-31", "2020-10-31", "a", "250.0", ""]
    assert set(files["polls"]["sampling"]) == {"", "probability"}
    assert rows["polls"][-1][:2] == ["3", "2016-11-08"]
    assert rows["latest"] == rows["interviews-2"]
    assert files["latest"]["vote"].tolist() == people(5)["vote"].tolist()
    assert set(files["latest"]["date"]) == {"2020-11-03"}
    assert rows["margin-1"][:2] == [["X", "f", "51.0"], ["X", "m", "49.0"]]
    assert files["cells"]["area"].value_counts().to_dict() == {"X": 6, "Y": 6, "US": 6}
    manual = (Path(__file__).parents[3] / "docs/plugins.md").read_text("utf-8")
    for name in files:
        assert f"`{name.replace('-1', '-N').replace('-2', '-N')}.csv`" in manual


def test_a_population_gives_only_the_files_that_follow_from_it(tmp_path_factory):
    moments = {"X": (np.array([0.5, 0.5]), np.array([[0.25, -0.25], [-0.25, 0.25]]))}
    records = people(9).drop(columns="vote")
    for population, expected in [
        (None, set()),
        (pb.Moments([SEX], moments, election=None), {"margin-1", "moments"}),
        (pb.Records(records, election=None), {"margin-1", "cells", "records"}),
    ]:
        task = task_of(poll_of(people(9), [SEX]), population=population)
        files = files_of(task, tmp_path_factory.mktemp("files"))
        assert set(files) & {"margin-1", "cells", "records", "moments"} == expected


def test_the_seed_follows_the_generator_and_fits_r(tmp_path):
    seeds = [int(files_of(TASK, tmp_path, seed)["task"]["seed"][0]) for seed in (1, 2, 1)]
    assert seeds[0] == seeds[2] != seeds[1]
    assert max(seeds) < 2**31


def test_an_empty_label_is_refused():
    found = answer(program("true"), task_of(areas=("X", "")))
    assert (found.status, "a label is empty" in found.reason) == ("skipped", True)
