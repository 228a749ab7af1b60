"""The page of the standings, and that of a run among them."""

import re
from pathlib import Path

import pandas as pd
import pytest
from scipy.stats import ttest_1samp

import pollbench as pb
from pollbench.results.standings import shipped_scores
from pollbench_benchmarks.elections.toplines.ie import IeToplines
from support import cli, estimator_of, run
from support_browser import NEAR_EMPTY, sheets, visit, words_before_the_first_chart

pytestmark = pytest.mark.slow
LEAGUES = ["surveys", "opt-in", "questions", "small-areas", "toplines"]


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    folder = tmp_path_factory.mktemp("standings")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        assert cli("report").exit_code == 0
    return folder / "standings.html"


@pytest.fixture(scope="module")
def page(browser, path):
    page, faults = visit(browser, path)
    yield page
    assert not faults


def section_of(page, title):
    return page.locator(".section", has=page.get_by_role("heading", name=title, exact=True))


def marks(figure):
    """The data behind the dots that were drawn."""
    dots = figure.locator(".mark-symbol.role-mark path")
    return pd.DataFrame(dots.evaluate_all("dots => dots.map(dot => dot.__data__.datum)"))


def test_each_leagues_section_gives_its_version(page):
    for league, version in pb.overall().groupby("league")["version"].first().items():
        assert f"version {version}" in section_of(page, league).inner_text()


def test_it_opens_with_the_table_for_choosing_and_each_methods_error(page):
    assert page.locator("h3").all_inner_texts()[:2] == [
        "Which method to choose",
        "Error in each league",
    ]
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    drawn = marks(page.locator("figure").first).set_index(["panel", "row"])
    table = pb.overall().set_index(["league", "estimator", "covariates"])
    for place, key in {
        ("surveys, 24 elections", "pollster (baseline)"): ("surveys", "pollster", "none"),
        ("questions, 4 studies", "raking†"): ("questions", "raking", "politics"),
    }.items():
        expected = 100 * table.loc[key][["mae", "mae_lower", "mae_upper"]].astype(float)
        found = drawn.loc[place][["estimate", "lower", "upper"]]
        assert found.tolist() == pytest.approx(expected.tolist(), abs=0.006)
        raw = 100 * table.loc[key[0], "unweighted", "none"]["mae"]
        assert drawn.loc[place]["guide"] == pytest.approx(raw, abs=0.006)


@pytest.mark.parametrize("league", LEAGUES)
def test_each_league_has_every_election_its_coverage_and_its_table(page, league):
    section, rows = section_of(page, league), pb.overall(league=league).dropna(subset="rank")
    errors, coverage = map(marks, section.locator("figure").all())
    assert set(errors.groupby("row").size()) == {rows["elections"].iloc[0]}
    assert errors.groupby("row")["error"].mean().min() == pytest.approx(
        100 * rows["mae"].min(), abs=0.006
    )
    assert len(coverage) == rows["coverage"].count()
    assert section.locator(".scroll tbody tr:visible").count() == len(rows)


def test_a_reader_picks_two_methods_and_sees_the_gap_and_each_winner(page):
    box = section_of(page, "opt-in").locator(".pairs")
    box.get_by_label("First method").select_option("raking with past-vote")
    box.get_by_label("Second method").select_option("mrp with demographics")
    scores = shipped_scores().query("league == 'opt-in'")
    errors = 100 * scores.groupby(["estimator", "covariates", "election"])["mae"].mean()
    gaps = errors["raking", "past-vote"] - errors["mrp", "demographics"]
    said = box.locator("p").first.inner_text().replace("−", "-")
    expected = [gaps.mean(), *ttest_1samp(gaps, 0).confidence_interval()]
    assert list(map(float, re.findall(r"[+-][\d.]+\d", said))) == pytest.approx(expected, abs=0.006)
    for winners, won in zip(box.locator("ul").all(), (gaps < 0, gaps > 0), strict=True):
        listed = [text.partition(" by ")[0] for text in winners.locator("li").all_inner_texts()]
        assert listed == list(gaps.index[won]) != []


def test_it_prints_on_15_sheets_with_no_chart_cut_and_none_near_empty(browser, path):
    page, _ = visit(browser, path, open_all=False)
    filled = sheets(page)
    assert len(filled) <= 15
    assert min(filled) > NEAR_EMPTY
    page.set_viewport_size({"width": 717, "height": 1047})
    page.emulate_media(media="print")
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    figures = page.locator("figure").evaluate_all(
        "all => all.map(one => [one.offsetHeight, getComputedStyle(one).breakInside])"
    )
    assert len(figures) == 11
    assert all(100 < height < 1047 and rule == "avoid" for height, rule in figures)


@pytest.mark.real_data(*IeToplines.files)
def test_a_runs_own_row_is_marked_and_in_view_though_it_is_last(browser, tmp_path):
    def even(task, rng):
        return pb.Estimate.from_shares([1 / len(task.options)] * len(task.options), task)

    run("ie-toplines", league="toplines", estimators=estimator_of("mine", even), out=tmp_path)
    page, faults = visit(browser, tmp_path / "report.html", open_all=False)
    opening = words_before_the_first_chart(page)
    assert len(opening) <= 150
    assert "mine is number 11 of 11" in " ".join(opening)
    assert marks(page.locator("figure").first)["row"].iloc[-1] == "mine (run)"
    table = section_of(page, "toplines").locator(".table")
    assert "The others are from the shipped standings" in table.locator(".caption").inner_text()
    (own,) = table.locator("tbody tr", has_text="(run)").all()
    assert own.is_visible()
    assert "mine (run)" in cli("leaderboard", tmp_path).stdout
    assert not faults


def test_an_archives_page_repeats_it_by_its_file_and_draws_when_nothing_was_scored(tmp_path):
    archive = Path(__file__).parents[3] / "examples" / "archive" / "toplines.toml"
    found = pb.run(archive, estimators="raking", twins=False)
    text = pb.report(found, tmp_path / "page.html").read_text("utf-8")
    assert "pollbench run toplines.toml -e raking" in text
    assert "could not be drawn" not in text
