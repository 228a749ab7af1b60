import re
import shlex
from pathlib import Path

import pandas as pd
import pytest

import pollbench as pb
from pollbench.display.grid import Grid
from pollbench.display.page import report as writing
from pollbench.display.page.parts import BOLD, Fold, draw_charts
from pollbench.display.page.provenance import command
from pollbench.display.page.rendering import split_groups, stack_columns
from pollbench.display.page.runs import run_page
from pollbench.display.tables.glossary import MEASURES, glossary
from pollbench.display.tables.methods import methods
from pollbench.plugin.registry import Registry
from pollbench.plugin.spec import parse
from support import (
    benchmark_of,
    case_of,
    census,
    cli,
    estimator_of,
    people,
    poll_of,
    run,
    task_of,
    topline,
)


@pytest.fixture(scope="module")
def page(results):
    return run_page(results)


def tables(parts):
    for part in parts:
        if isinstance(part, Fold):
            yield from tables(part.parts)
        elif isinstance(part, Grid):
            yield from split_groups(part)


def charts(parts):
    for part in parts:
        if isinstance(part, Fold):
            yield from charts(part.parts)
        elif hasattr(part, "spec"):
            yield part


def table(page, section, title):
    """Each heading that the page shows, with its cells and their small print."""
    parts = next(found.parts for found in page.sections if found.title == section)
    grid = next(grid for grid in tables(parts) if grid.title == title)
    return {column.heading: (column.cells, small) for column, small in stack_columns(grid)}


def saying(name, offsets, half):
    def estimate(task, rng):
        share = 0.5 + offsets[int(task.area) % len(offsets)]
        shares = pd.Series([share, 1 - share]).to_numpy()
        return pb.Estimate.from_answer(pb.Answer(shares, shares - half, shares + half), task)

    return estimator_of(name, estimate)


def answer_of(*estimators, areas=40):
    areas = [str(i) for i in range(areas)]
    task = task_of(*(topline(0.6, area=area) for area in areas), areas=areas)
    results = run(benchmark_of(case_of(task, dict.fromkeys(areas, 0.5))), estimators=estimators)
    return " ".join(run_page(results).answer).replace(BOLD, "")


def test_the_answer_names_the_leader_its_ties_and_how_its_intervals_held():
    near, next_ = saying("near", [0, 0.02], 0.03), saying("next", [0.021, 0], 0.03)
    assert answer_of(near, next_, saying("bold", [0.1], 0.01)) == (
        "On made-up, near has the least error, 1.00 points, tied with next. Its 95% intervals, "
        "6.0 points wide, held the truth 100% of the time."
    )


def test_the_answer_says_when_the_interval_cannot_be_trusted():
    answer = answer_of(saying("narrow", [0, 0.02], 0.01), "unweighted")
    assert "clearly ahead" in answer
    assert "only 50% of the time" in answer


def test_a_leader_with_no_interval_is_said_to_have_none():
    bare = estimator_of("bare", lambda task, rng: pb.Estimate.from_shares([0.5, 0.5], task))
    assert answer_of(bare, saying("far", [0.1], 0.12)).endswith("It gives no interval.")


def test_a_lead_that_is_shared_counts_for_each_and_could_be_chance():
    task = task_of(topline(0.6, area="0"), areas=["0"])
    benchmarks = [benchmark_of(case_of(task, {"0": 0.5}), name=name) for name in ("one", "two")]
    estimators = [saying("narrow", [0.01], 0.02), saying("wide", [0.01], 0.1), "unweighted"]
    assert run_page(run(benchmarks, estimators=estimators)).answer[0].replace(BOLD, "") == (
        "Of this run's 2 real benchmarks, narrow leads in 2 and wide in 2, counting shared leads. "
        "Of those leads, 2 could be chance."
    )


def test_a_coverage_that_prints_as_sound_is_called_sound():
    answer = answer_of(saying("near", [0] * 26 + [0.05] * 3, 0.01), areas=29)
    assert "held the truth 90% of the time" in answer


def test_if_nothing_was_scored_that_comes_first_with_the_reason():
    assert answer_of("last-result") == "Nothing was scored: the area has no previous result."
    (failed,) = run_page(run(benchmark_of())).answer
    assert re.match("Nothing was scored: made-up: .*one or more Case objects", failed)


def test_real_benchmarks_and_urns_are_answered_apart(page):
    real, urn = page.answer
    assert real.startswith("Of this run's 2 real benchmarks")
    assert urn.startswith("On urn-fair")


def test_no_coverage_is_shown_as_certain(page):
    cells, small_print = table(page, "urn-fair", "The leading entries: 4 estimates")["Coverage %"]
    pairs = zip(cells, small_print, strict=True)
    assert {small for cell, small in pairs if cell.text == "100"} == {"of 4"}


def test_each_benchmark_has_only_the_charts_that_suit_it(page):
    seats, survey, urn = ([chart.title for chart in charts(one.parts)] for one in page.sections[:3])
    assert len(seats) == 11
    assert survey == [
        "Can the intervals be trusted?",
        "Estimates against the result",
        "Coverage at every level",
    ]
    assert urn[:2] == ["Can the intervals be trusted?", "Zip plots"]


def test_an_estimator_keeps_one_colour_everywhere(page, results):
    seen = {name: set() for name in results.info["estimators"]}
    for parts in (page.parts, *(section.parts for section in page.sections)):
        cells = [cell for grid in tables(parts) for c in grid.columns for cell in c.cells]
        named = [(cell.text, cell.colour) for cell in cells if cell.colour]
        for chart in charts(parts):
            marks = (mark for mark in chart.spec["data"]["values"] if mark.get("colour"))
            named += [(mark.get("row") or mark.get("line") or "", mark["colour"]) for mark in marks]
        for label, colour in named:
            seen.get(re.split(r"[\s*]", label)[0], set()).add(colour)
    assert [len(colours) for colours in seen.values()] == [1] * 6
    assert len(set.union(*seen.values())) == 6
    standings = pb.charts.standings().spec["data"]["values"]
    assert {mark["colour"] for mark in standings if mark["row"] == "raking"} == seen["raking"]


def test_an_entry_that_answered_fewer_areas_is_marked_in_the_charts():
    def easy_ones(task, rng):
        if int(task.area) > 2:
            raise pb.NotApplicable("too hard")
        return pb.Estimate.from_shares([0.5, 0.5], task, se=[0.02, 0.02])

    areas = list("01234")
    task = task_of(*(topline(0.6, area=area) for area in areas), areas=areas)
    benchmark = benchmark_of(case_of(task, dict.fromkeys(areas, 0.5)))
    page = run_page(run(benchmark, estimators=[estimator_of("picky", easy_ones), "unweighted"]))
    drawn = [*charts(page.parts), *charts(page.sections[0].parts)]
    assert len(drawn) == 3
    for chart in drawn:
        rows = {mark["row"] for mark in chart.spec["data"]["values"]}
        assert rows == {"unweighted", "picky (only 3 of 5 areas)"}


def test_who_leads_is_counted_at_the_level_that_the_league_scores():
    def right_in(name, places):
        def estimate(task, rng):
            share = 0.5 if task.area in places else 0.6
            return pb.Estimate.from_shares([share, 1 - share], task)

        return estimator_of(name, estimate)

    poll = poll_of(pd.concat([people(area=area) for area in "XY"]), area="N")
    task = task_of(poll, areas=["X", "Y", "N"], nation="N", sizes={"X": 1, "Y": 1})
    benchmarks = [benchmark_of(case_of(task, dict.fromkeys("XYN", 0.5)), name=n) for n in "pq"]
    for benchmark in benchmarks:
        type(benchmark).leagues = ("surveys", "small-areas")
    estimators = [right_in("whole", "N"), right_in("local", "XY")]
    for league, leader in (("surveys", "whole"), ("small-areas", "local")):
        page = run_page(run(benchmarks, league=league, estimators=estimators))
        assert f"{leader} leads in 2." in page.answer[1].replace(BOLD, "")


def test_hindsight_is_ranked_apart(page):
    def pairings(title):
        return set(table(page, "survey", title)["Entry"][1])

    assert pairings("Hindsight") <= {"exit/sex", "exit/all"}
    assert pairings("Every entry: 3 areas") == {"", "census/sex", "census/all"}


def test_every_entry_with_no_rank_has_a_reason(page):
    (reasons, _), *_ = table(page, "<h1>seats", "").values()
    assert [cell.text for cell in reasons] == ["Skipped: raking: the benchmark has no covariates"]


@pytest.mark.slow
def test_the_folded_charts_are_saved_as_pdfs_too(tmp_path):
    results = run("urn-fair", estimators="unweighted", replicates=3)
    pb.report(results, tmp_path / "page.html", pdf=tmp_path / "charts")
    assert any("zip-plots" in path.name for path in (tmp_path / "charts").iterdir())


def test_a_chart_that_fails_costs_only_itself():
    def broken():
        raise KeyError("x")

    assert draw_charts([broken, lambda: "next"]) == [
        "The chart broken could not be drawn: KeyError('x')",
        "next",
    ]


@pytest.mark.slow
def test_a_run_writes_a_report_whose_command_repeats_it(tmp_path):
    first, second = tmp_path / "first", tmp_path / "second"
    words = ["us-2016-recall", "-e", "unweighted:interval=wald", "-e", "raking", "--seed", 3]
    cli("run", *words, "-s", "state-education", "--no-twins", "--jobs", 1, "--out", first)
    repeat = command(pb.Results.load(first).info)
    text = (first / "report.html").read_text("utf-8")
    assert repeat in text
    assert "stevedata" in text
    assert pd.read_csv(first / "overall.csv").empty, "a poll from after the vote is in no league"
    cli(*shlex.split(repeat)[1:], "--jobs", 1, "--out", second)
    assert (first / "estimates.csv").read_bytes() == (second / "estimates.csv").read_bytes()

    (first / "report.html").unlink()
    assert cli("report", first).exit_code == 0
    assert (first / "report.html").read_text("utf-8") == text


def test_a_report_that_fails_loses_no_results(tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(writing, "render", lambda page: 1 / 0)
    run("urn-fair", estimators="unweighted", replicates=2, out=tmp_path, report=True)
    assert len(pb.leaderboard(tmp_path)) == 1
    assert "ZeroDivisionError" in caplog.text


def test_a_report_replaces_only_a_report(averages, tmp_path):
    path = pb.report(averages, tmp_path / "a.html")
    assert pb.report(averages, path) == path
    path.write_text("mine")
    refusals = {path: "is not a report", "a.csv": r"end in \.html", "no/a.html": "no folder"}
    for name, message in refusals.items():
        with pytest.raises(pb.InputError, match=message):
            pb.report(averages, tmp_path / name)
    assert path.read_text() == "mine"
    with pytest.raises(pb.InputError, match="not of a DataFrame"):
        pb.report(pd.DataFrame(), tmp_path / "b.html")
    assert cli("report", tmp_path).exit_code == 2


def test_a_folder_of_format_1_has_a_report(tmp_path):
    folder = Path(__file__).parents[1] / "format-1"
    assert "could not be drawn" not in pb.report(folder, tmp_path / "a.html").read_text("utf-8")


def test_every_built_in_data_file_has_a_credit():
    registry = Registry()
    plugins = [*registry.all(pb.Benchmark).values(), *registry.all(pb.Source).values()]
    assert all(file.credit for plugin in plugins for file in plugin.files)


def test_adjust_and_average_write_a_report(tmp_path):
    poll, population, polls, page = (tmp_path / n for n in ("a.csv", "b.csv", "c.csv", "d.html"))
    people(area="X").assign(area=["X", "Y"] * 200).to_csv(poll, index=False)
    census(("X", "Y")).to_csv(population, index=False)
    polls.write_text("date,pollster,n,a,b\n2020-10-01,A,800,48,52\n2020-10-02,B,900,51,49\n")
    adjust = ["adjust", poll, "--outcome", "vote", "--population", population, "-e", "raking"]
    for words, title in (
        (adjust, "How the poll was made"),
        (["average", polls, "-e", "ema"], "The trend"),
    ):
        assert cli(*words, "--report", page).exit_code == 0
        assert title in page.read_text("utf-8")
        assert "could not be drawn" not in page.read_text("utf-8")
        refused = cli(*words, "--report", poll)
        assert (refused.exit_code, refused.stdout) == (2, "")


def test_a_run_whose_benchmark_failed_has_a_report(tmp_path):
    run(benchmark_of(), out=tmp_path)
    assert "1 problem in this run" in (tmp_path / "report.html").read_text("utf-8")


def test_an_absurdly_wide_interval_gets_no_credit():
    vast = saying("vast", [0.15], 0.325)
    assert "65.0 points wide, held the truth 100% of the time, but are too wide" in answer_of(vast)


def test_every_figure_of_a_leaderboard_has_a_meaning():
    terms = {cell.text for cell in glossary().columns[0].cells}
    assert {measure.heading for measure in MEASURES.values()} <= terms


def test_every_method_and_setting_of_the_line_ups_has_a_line():
    registry = Registry()
    labels = {*pb.overall()["estimator"]}
    labels.update(label for b in registry.all(pb.Benchmark).values() for label in b.line_up)
    terms, lines = next(methods(labels)).columns
    found = {term.text: line.text for term, line in zip(terms.cells, lines.cells, strict=True)}
    parsed = list(map(parse, labels))
    assert not any("not installed" in found[name] for name, _ in parsed)
    settings = {f"{name}:{key}" for name, given in parsed for key in given if key != "of"}
    assert settings - set(found) == set()
    assert "φ" in found["mubp:phi"]


def test_an_estimator_from_a_file_has_its_line_in_a_later_report(tmp_path):
    plugin = Path(__file__).parents[3] / "examples" / "tutorial" / "wary.py"
    run("urn-fair", estimators="wary", plugins=plugin, replicates=2, out=tmp_path, report=False)
    summary = Registry(plugin).get(pb.Estimator, "wary").summary
    terms = next(tables(run_page(pb.Results.load(tmp_path)).parts[-1:]))
    assert terms.columns[1].cells[0].text[:20] == summary[:20] != ""
