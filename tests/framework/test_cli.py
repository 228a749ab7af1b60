import pytest

from support import cli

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
QUICK = ("run", "urn-fair", "--replicates", 3, "--jobs", 1)


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_each_run_gets_its_own_folder_and_leaderboard_prints_it_again(tmp_path):
    first, second = cli(*QUICK), cli(*QUICK)
    assert (first.exit_code, second.exit_code) == (0, 0)
    assert sorted(path.name for path in (tmp_path / "results").iterdir()) == ["run-1", "run-2"]
    assert "Estimating" in first.stderr
    assert first.stdout.startswith("urn-fair: 3 estimates")
    assert cli("leaderboard", "results/run-1").stdout == first.stdout == second.stdout


@pytest.mark.parametrize(
    "column", ["mae", "pbr", "coverage", "urn_coverage", "width", "bias", "answered"]
)
def test_any_figure_can_rank(column):
    cli(*QUICK, "--out", "out")
    result = cli("leaderboard", "out", "--rank-by", column)
    assert result.exit_code == 0
    assert f"Ranked by {column};" in result.stdout


def test_a_crash_writes_every_result_and_then_exits_1(tmp_path):
    (tmp_path / "crasher.py").write_text(CRASHER)
    result = cli(*QUICK, "--plugin", "crasher.py", "--out", "out")
    assert result.exit_code == 1
    assert "Failed: [red]<script>: RuntimeError: [/oops]" in result.stdout
    assert "\x1b" not in result.stdout + result.stderr
    assert "chatter" not in result.stdout
    assert (tmp_path / "out" / "leaderboard.csv").read_text().count("\nurn-fair") == 12


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["run", "urn-far"], "Did you mean 'urn-fair'?"),
        (["run", "urn-fair", "-e", "raking:bounds=3"], "Unknown parameter of raking: 'bounds'"),
        (["run", "urn-fair", "-s", "census"], "Unknown source 'census'"),
        (["run", "urn-fair", "--replicates", 0], "replicates must be"),
        (["run", "urn-fair", "--plugin", "absent.py"], "absent.py"),
        (["leaderboard", "nowhere"], "nowhere is not a results folder"),
    ],
)
def test_bad_input_exits_2_with_one_message(arguments, message):
    result = cli(*arguments)
    assert (result.exit_code, result.stdout) == (2, "")
    assert message in result.stderr
    assert len(result.stderr.splitlines()) == 1


def test_list_shows_parameters_and_what_needs_fetching(no_downloads):
    text = " ".join(cli("list").stdout.split())
    assert "half_life=7" in text
    assert "state polls. [needs fetch]" in text
