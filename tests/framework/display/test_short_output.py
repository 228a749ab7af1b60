"""What is folded or left out to keep a run short to read, and what never is."""

from dataclasses import replace
from datetime import timedelta

import pandas as pd
import pytest

import pollbench as pb
from pollbench import charts
from pollbench.display.choosing import folded
from pollbench.display.terminal.printing import print_results, print_run
from support import DAY, benchmark_of, census, cli, estimator_of, run, survey_case


def copying(name, by=0.0):
    def estimate(task, rng):
        shares = task.poll.shares()
        lower, upper = pb.wilson(shares, task.poll.effective_n)
        return pb.Estimate.from_answer(pb.Answer(shares, lower - by, upper, task.poll.se()), task)

    return estimator_of(name, estimate)


def printed(results, capsys):
    capsys.readouterr()
    print_run(results)
    return " ".join(capsys.readouterr().out.split())


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    cells = census(("X", "Y", "Z"))
    populations = {"census": pb.Cells(cells, election=None), "exit": pb.Cells(cells, election=DAY)}
    late = replace(survey_case(), election=DAY - timedelta(5))
    benchmarks = [benchmark_of(survey_case(populations=populations), name="survey")]
    benchmarks.append(benchmark_of(late, name="late"))
    estimators = [copying("a-copy"), copying("nearly", 1e-5), "unweighted", "ema:of=raking"]
    estimators += ["raking", estimator_of("crash", lambda task, rng: 1 / 0), "pollster"]
    out = tmp_path_factory.mktemp("run")
    run(benchmarks, estimators=estimators, covariates="all", out=out, report=False)
    return out


@pytest.fixture(scope="module")
def found(folder):
    return pb.Results.load(folder)


def test_entries_are_folded_by_their_figures_and_hindsight_stays_apart(found):
    rows = folded(found.leaderboard.query("benchmark == 'survey'"))
    assert {(row.estimator, row.source): row.alike for row in rows.itertuples()} == {
        ("unweighted", "none"): ("a-copy",),
        ("nearly", "none"): (),
        ("raking", "census"): ("ema:of=raking",),
        ("raking", "exit"): ("ema:of=raking",),
        ("crash", "none"): (),
        ("pollster", "none"): (),
    }


def test_an_average_of_several_polls_is_not_folded():
    found = run("urn-fair", estimators=["unweighted", "ema:of=unweighted"], replicates=2)
    assert folded(found.leaderboard)["alike"].tolist() == [(), ()]


def test_charts_fold_unless_entries_are_named_and_files_keep_every_row(folder):
    def rows(**chosen):
        values = charts.coverage(folder, "late", **chosen).spec["data"]["values"]
        return {row["row"].partition("\n")[0] for row in values}

    assert rows() == {"unweighted", "nearly", "raking"}
    assert rows(estimators="all") == rows() | {"a-copy", "ema:of=raking"}
    assert pd.read_csv(folder / "leaderboard.csv")["estimator"].nunique() == 7
    assert "a-copy" in cli("leaderboard", folder).stdout.partition("Hindsight")[0]


def test_entries_that_were_named_are_all_accounted_for(found, capsys):
    text = printed(found, capsys)
    assert text.count("ema:of=raking") == text.count("Same figures as raking: ema:of=raking.") == 2
    assert "Same figures as unweighted: a-copy." in text
    for words in ("Hindsight:", "Failed: crash", "Skipped: pollster", "late was polled after"):
        assert words in text


def test_a_line_up_prints_only_the_entries_that_compare(found, capsys):
    named = {"estimators": [], "sources": []}
    text = printed(replace(found, info=found.info | {"named": named}), capsys)
    assert text.count(" raking census ") == 2
    assert not any(name in text for name in ("exit", "crash", "ema:of=raking"))
    assert "Caution: late was polled after the vote." in text


def test_a_narrow_terminal_gets_a_league_in_parts_and_no_broken_name(capsys, monkeypatch):
    headings = {}
    for width in ("100", "80"):
        monkeypatch.setenv("COLUMNS", width)
        print_results(pb.overall(league="surveys"), None)
        lines = capsys.readouterr().out.splitlines()
        headings[width] = [line.split()[3:] for line in lines if line.startswith("#")]
    first, second = headings["80"]
    assert headings["100"] == [first + second]
    assert sum(line.split()[1:3] == ["raking", "demographics"] for line in lines) == 2
    assert max(map(len, lines)) <= 80
