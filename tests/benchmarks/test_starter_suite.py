"""What a new user's first `pollbench run` shows: the check figures, and the urns' predictions."""

import re
from pathlib import Path

import numpy as np
import pytest

import pollbench as pb
from pollbench.display.terminal.printing import print_run
from support import cli, entry
from support_browser import NEAR_EMPTY, sheets, visit, words_before_the_first_chart

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def first_run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("starter")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("POLLBENCH_DATA", str(folder / "data"))
        return cli("run", "--out", folder / "out"), folder / "out"


@pytest.fixture(scope="module")
def results(first_run):
    return pb.Results.load(first_run[1])


@pytest.fixture(scope="module")
def board(results):
    return pb.leaderboard(results)


@pytest.fixture(scope="module")
def row(board):
    return lambda benchmark, estimator, **where: entry(
        board, estimator, benchmark=benchmark, **where
    )


def nominal(row):
    """Within three Monte Carlo errors of 95%."""
    return abs(row["coverage"] - 0.95) < 3 * np.sqrt(0.95 * 0.05 / row["intervals"])


def test_it_runs_offline_and_fits_100_columns(first_run, board):
    result, _ = first_run
    assert result.exit_code == 0
    assert max(map(len, result.stdout.splitlines())) <= 100
    assert set(board["benchmark"]) == {
        *["us-2016-recall", "us-2016-toplines", "urn-fair", "urn-drift", "urn-mar", "urn-mnar"]
    }


@pytest.mark.parametrize("columns", [80, 100])
def test_it_prints_70_lines_at_most(first_run, results, columns, capsys, monkeypatch):
    result, folder = first_run
    monkeypatch.setenv("COLUMNS", str(columns))
    print_run(results)
    printed = capsys.readouterr().out
    assert printed.split()[:40] == result.stdout.split()[:40]
    lines = (printed + result.stderr.replace(str(folder), "results/run-1")).splitlines()
    # A progress bar is drawn to the terminal's width.
    assert sum(1 if "━" in line else -(-len(line) // columns) or 1 for line in lines) <= 70


def test_it_gives_the_answer_first_and_keeps_its_warnings(first_run):
    result, folder = first_run
    text = " ".join(result.stdout.split())
    assert text.startswith("Of this run's 2 real benchmarks")
    assert "us-2016-recall was polled after the vote" in text
    assert "ema:of=raking" not in text
    assert f"For every entry: pollbench leaderboard {folder}" in result.stderr
    assert "ema:of=raking" in cli("leaderboard", folder).stdout


def test_its_page_opens_with_a_chart_and_prints_on_15_sheets(first_run, browser):
    page, faults = visit(browser, first_run[1] / "report.html", open_all=False)
    assert len(words_before_the_first_chart(page)) <= 150
    filled = sheets(page)
    assert len(filled) <= 15
    assert min(filled) > NEAR_EMPTY
    assert not faults


def test_the_check_figures_of_2016(row):
    raking = row("us-2016-recall", "raking", source="state-education", covariates="education")
    fortnight = row("us-2016-toplines", "mean:window=14", level="area")
    maes = [row("us-2016-recall", "unweighted")["mae"], raking["mae"], fortnight["mae"]]
    assert [round(100 * mae, 2) for mae in maes] == [6.56, 5.37, 2.89]
    assert (raking["answered"], fortnight["answered"]) == (50, 51)
    assert row("us-2016-toplines", "ema", level="nation")["answered"] == 1


def test_every_real_entry_with_an_interval_has_all_three_scores(board):
    board = board.query("not urn and intervals > 0")
    assert len(board) >= 15
    assert board[["pbr", "pseudo_rmse", "urn_coverage"]].notna().all(axis=None)
    assert (board.query("level == 'area'")["urn_intervals"] >= 400).all()


def test_in_the_fair_urn_every_interval_covers(row):
    for estimator in ("unweighted", "unweighted:interval=wald", "mean", "ema"):
        assert nominal(row("urn-fair", estimator))
    assert row("urn-fair", "unweighted:interval=hoeffding")["coverage"] > 0.98
    mean = row("urn-fair", "mean")
    exact = np.sqrt(0.5196 * 0.4804 / 31_000)
    assert mean["mean_se"] == pytest.approx(exact, rel=0.01)
    assert mean["empirical_sd"] == pytest.approx(exact, abs=3 * mean["empirical_sd_mcse"])
    assert mean["bias_mcse"] == pytest.approx(exact / 20, rel=0.15)
    assert mean["empirical_sd_mcse"] == pytest.approx(exact / np.sqrt(2 * 399), rel=0.25)


def test_in_the_drifting_urn_the_mean_lags_by_2_points_and_ema_by_less(row):
    ages = np.arange(31)
    lag = np.average(ages, weights=0.5 ** (ages / 7)) * 0.04 / 30
    for estimator, expected in (("mean", -0.02), ("ema", -lag), ("unweighted", 0)):
        found = row("urn-drift", estimator)
        assert found["bias"] == pytest.approx(expected, abs=3 * found["bias_mcse"])
        assert found["debiased_coverage"] == pytest.approx(0.95, abs=0.033)


def test_under_ignorable_selection_the_adjustments_cover(row):
    assert row("urn-mar", "unweighted")["coverage"] < 0.1
    for estimator in ("raking", "mrp", "mubp:phi=0"):
        assert nominal(row("urn-mar", estimator))
    assert row("urn-mar", "mubp:phi=0,interval=paper")["coverage"] < 0.88


def test_under_selection_on_the_vote_only_phi_1_comes_close(row):
    assert row("urn-mnar", "raking")["coverage"] < 0.1
    assert abs(row("urn-mnar", "mubp:phi=1")["bias"]) < 0.005


def test_the_manual_reports_these_urns(row):
    page = (Path(__file__).parents[2] / "docs" / "urns.md").read_text("utf-8")
    figures = re.findall(r"^\| `(urn-\w+)` \| `(.+?)` \| (\S+) \| (\d+) \|", page, re.MULTILINE)
    assert len(figures) > 10
    for urn, estimator, bias, coverage in figures:
        assert 100 * row(urn, estimator)["bias"] == pytest.approx(float(bias), abs=0.08)
        assert 100 * row(urn, estimator)["coverage"] == pytest.approx(int(coverage), abs=1.5)
