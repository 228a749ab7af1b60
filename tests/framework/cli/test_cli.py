import inspect
import io
import json
import os
import re
from pathlib import Path
from types import SimpleNamespace

import pytest
import typer
from typer.testing import CliRunner

import pollbench
from pollbench.cli import app
from support import benchmark_of, cli, run
from support_areas import saying, seat_case, shares

CRASHER = """
from pollbench import *
class Crasher(Estimator):
    name = "[red]<script>"
    def estimate(self, task, rng):
        print("chatter")
        raise RuntimeError("[/oops]\\x1b[2J")
@hookimpl
def pollbench_estimators(): return [Crasher()]
"""
FORMAT_1 = Path(__file__).parents[1] / "format-1"
LONG = "[red]" + "a-very-long-name-" * 4
QUICK = ("run", "urn-fair", "--replicates", 3, "--jobs", 1)


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_each_run_gets_its_own_folder_and_leaderboard_prints_it_again(tmp_path):
    first, second = (cli(*QUICK, "-e", "mean", "-e", "ema") for _ in range(2))
    assert (first.exit_code, second.exit_code) == (0, 0)
    assert sorted(path.name for path in (tmp_path / "results").iterdir()) == ["run-1", "run-2"]
    assert "Estimating" in first.stderr
    assert first.stdout.startswith("On urn-fair, mean leads by score")
    assert "\nurn-fair: 3 estimates\n" in first.stdout
    assert cli("leaderboard", "results/run-1").stdout == first.stdout == second.stdout


@pytest.fixture(scope="module")
def quick_run(tmp_path_factory):
    cli(*QUICK, "--out", folder := tmp_path_factory.mktemp("quick"))
    return folder


@pytest.mark.parametrize(
    "column", ["mae", "pbr", "coverage", "urn_coverage", "width", "bias", "answered"]
)
def test_any_figure_can_rank(quick_run, column):
    result = cli("leaderboard", quick_run, "--rank-by", column)
    assert result.exit_code == 0
    assert f"Ranked by {column};" in result.stdout


def test_a_crash_writes_every_result_and_then_exits_1(tmp_path):
    (tmp_path / "crasher.py").write_text(CRASHER)
    result = cli(*QUICK, "--plugin", "crasher.py", "-e", "mean", "-e", "*script*", "--out", "out")
    assert result.exit_code == 1
    assert "Failed: [red]<script>: RuntimeError: [/oops]" in result.stdout
    assert "\x1b" not in result.stdout + result.stderr
    assert "chatter" not in result.stdout
    assert (tmp_path / "out" / "leaderboard.csv").read_text().count("\nurn-fair") == 2


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["run", "urn-far"], "Did you mean 'urn-fair'?"),
        (["run", "urn-fair", "-e", "raking:bounds=3"], "Unknown parameter of raking: 'bounds'"),
        (["run", "urn-fair", "-s", "census"], "Unknown source 'census'"),
        (["run", "urn-fair", "--replicates", 0], "replicates must be"),
        (["run", "urn-fair", "--plugin", "absent.py"], "absent.py"),
        (["run", "urn-fair", "-e", "mubp:phi=0,phi=1"], "'phi' is given twice"),
        (["run", "urn-fair", "-e", "ema:of=(mubp:phi=0, phi=1)"], "'phi' is given twice"),
        (["run", "--seed=1", "urn-fair", "--seed", 1], "--seed is given more than once"),
        (["run", "--twins", "--no-twins"], "--twins or --no-twins is given more than once"),
        (["leaderboard", "nowhere"], "nowhere is not a results folder"),
        (["seats", "nowhere"], "nowhere is not a results folder"),
        (["swing", FORMAT_1, "-b", "urn-mar"], "needs a previous result"),
        (["seats", FORMAT_1, "-e", "rakin"], "Did you mean 'raking'?"),
        (["validate", FORMAT_1, "-e", "unweighted", "-s", "census"], "No entry"),
    ],
)
def test_bad_input_exits_2_with_one_message(arguments, message):
    result = cli(*arguments)
    assert (result.exit_code, result.stdout) == (2, "")
    assert message in result.stderr
    assert len(result.stderr.splitlines()) == 1


def test_every_option_but_a_list_is_refused_a_second_time():
    refused = set()
    for name, command in typer.main.get_command(app).commands.items():
        for option in command.params:
            if option.param_type_name == "option" and not option.multiple:
                first, last = option.opts[0], option.opts[-1]
                twice = [first, last] if option.is_flag else [f"{first}=1", last, "2"]
                result = cli(name, *twice)
                assert (result.exit_code, result.stdout) == (2, "")
                assert re.fullmatch(f"Error: {first} .*more than once.*\n", result.stderr)
                refused.add(f"{name} {first}")
    assert {"adjust --among", "adjust --previous", "run --in-process"} <= refused


@pytest.mark.parametrize(
    "name", ["run", "seats", "swing", "validate", "adjust", "average", "check"]
)
def test_every_option_is_a_keyword_of_the_commands_function(name):
    function = getattr(pollbench, {"seats": "seat_totals", "swing": "swing_slopes"}.get(name, name))
    options = {option.name for option in typer.main.get_command(app).commands[name].params}
    withheld = {"folder", "name", "report", "tab_book", "output", "table"}
    assert options - withheld <= set(inspect.signature(function).parameters)


def test_a_value_that_is_spelt_like_an_option_is_no_repeat():
    result = cli("leaderboard", FORMAT_1, "--rank-by", "--rank-by")
    assert "more than once" not in result.stderr


def test_redirected_output_is_utf_8_and_a_narrow_console_does_not_crash(monkeypatch):
    Path("polls.csv").write_text("date,pollster,n,Łukasz,Zoë\n2020-10-01,A,800,48,52\n", "utf-8")
    command = ["average", "polls.csv", "-e", "mean", "--format"]
    runner = CliRunner(charset="cp1252")
    csv, records, table = (runner.invoke(app, [*command, f]) for f in ("csv", "json", "table"))
    assert (csv.exit_code, records.exit_code, table.exit_code) == (0, 0, 0)
    assert ",Łukasz,".encode() in csv.stdout_bytes
    assert b"\r" not in csv.stdout_bytes
    assert {row["option"] for row in json.loads(records.stdout_bytes)} == {"Łukasz", "Zoë"}
    assert "Łukasz".encode() in table.stdout_bytes

    console = io.TextIOWrapper(io.BytesIO(), "cp1252")
    console.isatty = lambda: True
    monkeypatch.setattr("sys.stdout", console)
    assert typer.main.get_command(app).main([*command, "table"], standalone_mode=False) == 0
    assert b"?ukasz" in console.buffer.getvalue()


def test_on_windows_a_glob_is_not_taken_for_file_names(monkeypatch, capsys):
    Path("urn-fair.txt").touch()
    monkeypatch.setattr("typer.core.os", SimpleNamespace(**vars(os) | {"name": "nt"}))
    monkeypatch.setattr("sys.argv", ["pollbench", "fetch", "urn-fa*"])
    typer.main.get_command(app).main(standalone_mode=False)
    assert capsys.readouterr().err.endswith("There is nothing to download.\n")


@pytest.mark.parametrize(("more", "status"), [([], 2), (["-e", "unweighted"], 0)])
def test_a_run_in_which_every_entry_is_skipped_exits_2(more, status):
    result = cli("run", "urn-fair", "--replicates", 2, "--in-process", "-e", "last-result", *more)
    reason = "Error: Every entry was skipped: the area has no previous result\n"
    assert (result.exit_code, result.stderr.endswith(reason)) == (status, status == 2)


@pytest.mark.parametrize("command", [["run", "no-such-urn"], ["check", "ema", "--law", "none"]])
def test_too_many_replicates_are_refused_before_anything_else(command):
    result = cli(*command, "--replicates", 100_001)
    assert result.exit_code == 2
    assert result.stderr == "Error: replicates must be 100,000 or less, not 100,001\n"


@pytest.fixture(scope="module")
def seats(tmp_path_factory):
    folder = tmp_path_factory.mktemp("run")
    case = seat_case(shares(6), shares(6, 1), seats=[1] * 5, nation="A5", labels={"A0": "[/]\x1b"})
    drawn = saying([(truth + shares(50, 2)) / 2 for truth in shares(6)], LONG)
    estimators = [drawn, saying([None, *shares(5)], "partial"), "unweighted"]
    run(benchmark_of(case), estimators=estimators, twins=True, replicates=20, out=folder)
    return folder


def test_a_long_label_moves_to_a_note_and_its_row_keeps_one_line(seats):
    text = cli("leaderboard", seats).stdout
    assert re.search(r"^1=? +\[red\]a-very-\[1\] .* 100$", text, re.MULTILINE)
    assert f"[red]a-very-[1] is {LONG}" in text
    assert text.count("width call%") == 1


def test_urn_coverage_from_few_intervals_is_marked(seats):
    areas, nation = cli("leaderboard", seats).stdout.split("made-up: nation")
    assert "~" not in areas
    assert re.search(r"unweighted .* ~\d", nation)


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("seats", "left 1 of 5 seats unanswered"),
        ("swing", "4 of 5"),
        ("validate", "Largest misses"),
    ],
)
def test_each_view_shows_the_leader_or_the_entries_asked_for(seats, command, expected):
    leader, everyone = cli(command, seats), cli(command, seats, "-e", "all")
    assert leader.stdout.count("made-up: ") == 1
    assert "-e all" in leader.stderr
    assert everyone.stdout.startswith(f"made-up: {LONG}")
    assert everyone.stdout.count("made-up: ") == 3
    assert expected in everyone.stdout
    assert "\x1b" not in everyone.stdout


@pytest.mark.slow
def test_run_names_the_commands_that_apply():
    assert cli(*QUICK, "-e", "mean").stderr.count("pollbench ") == 1, "only the standings"
    notes = cli("run", "urn-areas", "-e", "unweighted", *QUICK[2:], "--out", "my run").stderr
    for command in ("seats", "swing", "validate"):
        assert f'pollbench {command} "my run"' in notes
        assert re.search("over 3 (replicates|elections)", cli(command, "my run").stdout)


def test_list_shows_parameters_and_what_needs_fetching(no_downloads):
    text = " ".join(cli("list").stdout.split())
    assert "half_life=7" in text
    assert "state polls. [needs fetch]" in text
