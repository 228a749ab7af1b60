"""Sweeps, covariate gains, dates, head-to-heads, calibration and tables for a paper."""

import io
import re
import shutil
import subprocess
from collections import Counter
from dataclasses import replace
from datetime import date, timedelta
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import integrate, stats

import pollbench as pb
from pollbench import charts, scores
from pollbench.display.latex import latex
from pollbench.display.paper import grids_of
from pollbench.plugin.spec import expand
from support import census, cli, people, poll_of, rng, run

YEARS = range(2001, 2007)
# The polls lean one way in the first three elections, and further the other way in the last three.
MISSES = dict(zip(YEARS, [0.02, 0.025, 0.015, -0.04, -0.05, -0.045], strict=True))
AREAS = {"X": 0.4, "Y": 0.5, "Z": 0.55}
LEANS = [-0.02, 0, 0.02]


class Leaning(pb.AreaEstimator):
    name = "leaning"
    lean: float = 0
    se: float = 0.03
    skip: str = ""

    def estimate_area(self, task, rng):
        if task.area == self.skip:
            raise pb.NotApplicable("it is too hard")
        first = task.poll.shares()[0] + self.lean
        quantiles = stats.norm.ppf((np.arange(4000) + 0.5) / 4000, first, self.se)
        draws = np.column_stack([quantiles, 1 - quantiles])
        answer = pb.Answer([first, 1 - first], se=[self.se] * 2, draws=draws)
        return pb.Estimate.from_answer(answer, task)


def miss(year, area, days=2):
    return MISSES[year] + (AREAS[area] - 0.5) / 20 + (days - 2) / 1000


class Six(pb.Benchmark):
    name = "six"
    leagues = ("toplines",)
    last: int = 2006

    def cases(self):
        for year in range(YEARS[0], self.last + 1):
            day = date(year, 6, 1)
            polls = [
                pb.Poll.topline({"a": a, "b": 1 - a}, 1000, area=area, end=day - timedelta(days))
                for area, truth in AREAS.items()
                for days in (2, 12, 42)
                if (a := truth + miss(year, area, days)) and (days < 42 or area != "Z")
            ]
            task = pb.Task(date=day, areas=list(AREAS), options="ab", polls=polls)
            truth = {area: [share, 1 - share] for area, share in AREAS.items()}
            yield pb.Case(name=str(year), election=day, task=task, truth=truth)


def errors(lean):
    """Each election's errors by area."""
    return np.array([[abs(miss(year, area) + lean) for area in AREAS] for year in YEARS])


@pytest.fixture(scope="module")
def swept():
    return run(Six(), estimators=[Leaning(lean=lean) for lean in LEANS])


@pytest.mark.parametrize(
    ("spec", "expected"),
    [
        ("mubp:phi=[0, 0.5]", ["mubp:phi=0", "mubp:phi=0.5"]),
        ("m:a=[1,2],b=[x,y]", ["m:a=1,b=x", "m:a=1,b=y", "m:a=2,b=x", "m:a=2,b=y"]),
        ("ema:of=[raking,(m:a=1,b=2)]", ["ema:of=raking", "ema:of=(m:a=1,b=2)"]),
        ("ema:of=(m:a=[1,2],b=3)", ["ema:of=(m:a=1,b=3)", "ema:of=(m:a=2,b=3)"]),
        ("ema:of=m:a=[1,2]", ["ema:of=m:a=1", "ema:of=m:a=2"]),
        ("c:model=Net(layers=[9,9])", ["c:model=Net(layers=[9,9])"]),
        ("urn-m[an]*", ["urn-m[an]*"]),
    ],
)
def test_lists_give_their_product(spec, expected):
    assert expand(spec) == expected


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("mubp:phi=[0,,1]", "empty value"),
        ("mubp:phi=[0,1", "brackets do not match"),
        ("mubp:phi=[0,2]", "less than or equal to 1"),
        (f"mubp:phi={list(range(40))},draws={list(range(40))}", "1,600 settings"),
    ],
)
def test_a_bad_sweep_is_refused(spec, message):
    with pytest.raises(pb.InputError, match=message):
        run("urn-fair", estimators=spec)


def test_parameters_become_columns_that_a_folder_keeps(tmp_path):
    estimators = ["ema:half_life=[2,9]", "total-error:of=(mean:window=[3,30])", "unweighted"]
    found = run("urn-fair:n=[100,400]", estimators=estimators, replicates=3, out=tmp_path / "out")
    for table in (found.leaderboard, found.estimates, pb.leaderboard(tmp_path / "out")):
        settings = table.drop_duplicates(["benchmark", "estimator"]).set_index("estimator")
        assert settings["half_life"]["ema:half_life=9"].tolist() == [9, 9]
        assert settings["of.window"]["total-error:of=mean:window=3"].tolist() == [3, 3]
        assert settings["half_life"]["unweighted"].isna().all()
        assert settings["benchmark_n"]["unweighted"].tolist() == [100, 400]
    assert pb.Results.load(tmp_path / "out").estimates.equals(found.estimates)
    drawn = pd.DataFrame(charts.sweep(found, "urn-fair", "n").spec["data"]["values"])
    point = drawn.query("line == 'unweighted' and step == 400 and panel == 'Interval score'")
    expected = found.leaderboard.query("estimator == 'unweighted' and benchmark_n == 400")["score"]
    assert point["value"].item() == pytest.approx(100 * expected.item(), abs=0.005)
    assert "urn-fair: urn-fair across n" in (tmp_path / "out" / "report.html").read_text("utf-8")


def test_the_best_setting_is_beside_what_earlier_elections_would_have_chosen(swept):
    by_election = np.array([errors(lean) for lean in LEANS]).mean(axis=2)
    picks = [by_election[:, :i].mean(axis=1).argmin() for i in range(1, 6)]
    row = pb.sweeps(swept).iloc[0]
    best = by_election.mean(axis=1).argmin()
    assert (row["best"], row["later_elections"]) == (f"lean={LEANS[best]}", 5)
    assert picks[0] != best
    assert row["chosen"] == f"lean={LEANS[picks[-1]]}"
    expected = (
        by_election[best].mean(),
        by_election[picks, range(1, 6)].mean(),
        by_election[best, 1:].mean(),
    )
    assert row[["best_value", "forward_value", "best_later_value"]].tolist() == pytest.approx(
        expected
    )
    assert row["forward_value"] > row["best_later_value"]


def test_a_gap_is_the_paired_test_by_election_on_the_areas_that_both_answered():
    found = run(Six(), estimators=[Leaning(lean=0.02, skip="Z"), Leaning()])
    compared = pb.compare(found, "leaning:lean=0.02,skip=Z", "leaning")
    row = compared.gaps.set_index("figure").loc["mae"]
    gaps = (errors(0.02) - errors(0))[:, :2].mean(axis=1)
    expected = [gaps.mean(), *stats.ttest_1samp(gaps, 0).confidence_interval()]
    assert row[["gap", "lower", "upper"]].tolist() == pytest.approx(expected)
    assert row[["areas", "elections", "wins", "losses"]].tolist() == [12, 6, 3, 3]
    assert "cannot be told apart" in row["verdict"]
    assert compared.gaps["figure"].tolist() == ["mae", "score", "crps", "brier"]
    assert (compared.largest["first_error"] - compared.largest["second_error"]).abs().tolist() == (
        pytest.approx([0.02] * 5)
    )


@pytest.mark.parametrize(("lean", "verdict"), [(-0.01, "cannot be told"), (-0.2, "is better than")])
def test_one_election_cannot_show_that_a_small_lean_is_right(lean, verdict):
    found = run(Six(last=2001), estimators=[Leaning(lean=lean), Leaning()])
    row = pb.compare(found, f"leaning:lean={lean}", "leaning").gaps.iloc[0]
    assert row["unit"] == "area"
    assert 3 in (row["wins"], row["losses"])
    assert verdict in row["verdict"]


def test_a_comparison_lists_every_election_and_who_won_it(tmp_path):
    run(Six(), estimators=[Leaning(lean=0.02, skip="Z"), Leaning()], out=tmp_path, report=False)
    names = "leaning:lean=0.02,skip=Z", "leaning"
    table = pb.compare(tmp_path, *names).elections
    assert table["election"].tolist() == [f"{year}-06-01" for year in YEARS]
    assert table["areas"].tolist() == [2] * 6
    for side, lean in (("first", 0.02), ("second", 0)):
        assert table[f"{side}_error"].tolist() == pytest.approx(errors(lean)[:, :2].mean(axis=1))
    assert table["winner"].tolist() == ["second"] * 3 + ["first"] * 3
    assert "2006-06-01" in cli("compare", tmp_path, *names, "--elections").stdout
    printed = cli("compare", tmp_path, *names, "--elections", "--format", "csv").stdout
    assert printed == pb.export(table, "csv")


def test_a_comparison_of_long_names_stays_in_one_tabular():
    pair = [Leaning(lean=lean, se=0.0125, skip="nowhere") for lean in (0.25, -0.0125)]
    compared = pb.compare(run(Six(), estimators=pair), *(one.label for one in pair))
    gaps = pb.export(compared, "latex").partition(r"\end{table}")[0]
    assert gaps.count(r"\begin{tabular}") == 1
    assert "Ties" in gaps


def test_error_decides_on_real_elections_and_score_in_urns():
    bold, timid = Leaning(lean=0.01, se=0.001), Leaning(lean=0.015, se=0.02)
    found = run([Six(last=2003), "urn-fair"], estimators=[bold, timid], replicates=3)
    gaps = pb.compare(found, bold.label, timid.label).gaps.drop_duplicates("scope")
    for table in (gaps, pb.win_rates(found)):
        figures = dict(zip(table["scope"], table["figure"], strict=True))
        assert figures == {"six:last=2003": "mae", "urn-fair": "score"}
    leaders = [
        board.drop_duplicates("benchmark")["estimator"].tolist()
        for board in (found.leaderboard, pb.leaderboard(found, rank_by="mae"))
    ]
    assert leaders == [[bold.label, timid.label], [bold.label, bold.label]]


def test_a_sweep_that_moves_only_the_interval_is_judged_by_score():
    found = run(Six(), estimators=[Leaning(se=se) for se in (0.001, 0.02, 0.3)])
    assert pb.sweeps(found).iloc[0][["figure", "best"]].tolist() == ["score", "se=0.02"]


def test_win_rates_are_by_election(swept):
    rates = pb.win_rates(swept).set_index(["first", "second"])["win_rate"]
    assert len(rates) == 6
    assert rates["leaning:lean=0.02", "leaning"] == 0.5
    close = run(Six(last=2004), estimators=[Leaning(lean=-0.02), Leaning()])
    assert sorted(pb.win_rates(close)["win_rate"]) == [0.25, 0.75]


class Survey(pb.Benchmark):
    name = "survey"

    def cases(self):
        for seed in range(4):
            day, frame = date(2021 + seed, 1, 1), people(800, seed)
            task = pb.Task(date=day, areas=["X"], options="ab", polls=[poll_of(frame)])
            later = pb.Cells(census(), election=day)
            yield pb.Case(
                name=str(seed),
                election=day,
                task=task,
                truth={"X": [0.58, 0.42]},
                covariate_sets={"little": ["sex"], "both": ["sex", "age"]},
                populations={"census": pb.Cells(census(), election=None), "exit": later},
            )


def raking_errors(*variables):
    cells = census().groupby(list(variables))["count"].sum().reset_index()
    rows = (
        pb.adjust(people(800, seed).drop(columns="area"), "vote", cells, estimators="raking")
        for seed in range(4)
    )
    return np.abs([r.estimates.query("option == 'a'")["estimate"].iloc[0] - 0.58 for r in rows])


def test_dropping_each_variable_gives_its_gain():
    found = run(Survey(), estimators="raking", sources="census", covariates="drop-one")
    assert set(found.leaderboard["covariates"]) == {"both", "without-sex", "without-age"}
    row = pb.gains(found).set_index(["variable", "figure"]).loc["age", "mae"]
    gains = raking_errors("sex") - raking_errors("sex", "age")
    expected = [gains.mean(), *stats.ttest_1samp(gains, 0).confidence_interval()]
    assert row[["gain", "lower", "upper"]].tolist() == pytest.approx(expected)


def test_sets_may_be_named_or_listed_and_a_lone_variable_dropped():
    found = run(Survey(), estimators="raking", sources="census", covariates=["little", "age"])
    board = found.leaderboard.set_index("covariates")["mae"]
    assert board.to_dict() == pytest.approx(
        {"little": raking_errors("sex").mean(), "age": raking_errors("age").mean()}
    )
    with pytest.raises(
        pb.InputError, match=r"Unknown covariate or set 'agee'\. Did you mean 'age'"
    ):
        run(Survey(), estimators="raking", covariates="sex+agee")

    class Little(Survey):
        def cases(self):
            return (replace(case, covariate_sets={"little": ["sex"]}) for case in super().cases())

    alone = run(
        Little(), estimators=["raking", "unweighted"], sources="census", covariates="drop-one"
    )
    errors = alone.leaderboard.set_index("covariates")["mae"]
    assert errors.filter(like="without").item() == pytest.approx(errors["none"])


def test_a_comparison_says_who_had_hindsight_or_more_information():
    found = run(Survey(), estimators=["raking", "unweighted"])

    def caveats(first, second):
        return pb.compare(found, first, second).gaps["caveat"].unique().tolist()

    assert caveats("raking/census/both", "raking/census/little") == [
        "raking/census/both has more information: age."
    ]
    assert "raking/exit/both has hindsight" in caveats("raking/exit/both", "raking/census/both")[0]
    assert len(caveats("raking", "unweighted")) == 4
    with pytest.raises(pb.InputError, match="Did you mean 'raking'"):
        pb.compare(found, "rakng", "unweighted")


def test_an_election_is_scored_as_it_stood_on_earlier_days():
    found = run(Six(), estimators=Leaning(), days_before=[1, 7, 30])
    assert found.leagues.empty
    table = pb.by_date(found).set_index("days_before")
    for days, poll in ((1, 2), (7, 12), (30, 42)):
        # Z has no poll by the first date, so it counts on none.
        expected = np.mean([abs(miss(year, area, poll)) for year in YEARS for area in "XY"])
        assert table.loc[days, ["mae", "areas"]].tolist() == pytest.approx([expected, 12])
    assert charts.dates(found).spec["spec"]["layer"][1]["encoding"]["x"]["scale"]["domain"] == [
        *["30", "7", "1"]
    ]
    with pytest.raises(pb.InputError, match="No benchmark here has a poll"):
        run(Six(), estimators=Leaning(), days_before=90)


def test_a_rolling_sample_is_cut_at_the_date():
    day = date(2020, 11, 3)
    frame = people(300).assign(date=[day - timedelta(1 + i % 20) for i in range(300)])

    class Rolling(pb.Benchmark):
        name = "rolling"

        def cases(self):
            task = pb.Task(date=day, areas=["X"], options="ab", polls=[poll_of(frame)])
            yield pb.Case(name="it", election=day, task=task, truth={"X": [0.5, 0.5]})

    row = run(Rolling(), estimators="unweighted", days_before=7).estimates.iloc[0]
    known = frame[frame["date"] <= day - timedelta(7)]
    assert (row["n"], row["estimate"]) == (len(known), pytest.approx((known["vote"] == "a").mean()))


def test_crps_is_the_integral_and_brier_the_squared_error(swept):
    row = swept.estimates.query("estimator == 'leaning' and area == 'Z' and option == 'a'").iloc[0]
    normal = stats.norm(row["estimate"], 0.03)
    below = integrate.quad(lambda x: normal.cdf(x) ** 2, 0, row["truth"])[0]
    above = integrate.quad(lambda x: normal.sf(x) ** 2, row["truth"], 1)[0]
    assert row["crps"] == pytest.approx(below + above, abs=1e-5)
    assert row["truth_quantile"] == pytest.approx(normal.cdf(row["truth"]), abs=2e-4)
    assert row["brier"] == pytest.approx(normal.cdf(0.5) ** 2, abs=1e-5)
    assert pb.leaderboard(swept, rank_by="crps")["crps"].is_monotonic_increasing


def test_crps_does_not_reward_more_draws():
    draws = rng().normal(size=(5, 100_000))
    expected = (np.sqrt(2) - 1) / np.sqrt(np.pi)
    assert scores.crps(draws, np.zeros(100_000)).mean() == pytest.approx(expected, abs=0.003)


def test_the_calibration_curve_is_the_coverage_at_each_level(swept):
    curve = pd.DataFrame(charts.calibration(swept, estimators="leaning").spec["data"]["values"])
    expected = (errors(0) <= 0.03 * stats.norm.ppf(0.9)).mean()
    assert curve.query("step == 80")["value"].item() == pytest.approx(100 * expected, abs=0.01)


NASTY = r"[a_b] & 5% $x$ #1 {y} ~^ \input <i>|*z*"


@pytest.fixture(scope="module")
def nasty():
    return run(Six(), estimators=[Leaning(skip=NASTY), Leaning(lean=0.02)])


def test_markdown_keeps_users_text_as_text(nasty):
    from markdown_it import MarkdownIt

    name = Leaning(skip=NASTY).label
    parse = MarkdownIt().enable("table").parse
    for table in (nasty.leaderboard, pb.overall(nasty)):
        tokens = parse(pb.export(table, "markdown"))
        cells = [t.children for t in tokens if t.type == "inline" and t.level > 2]
        assert [name] in [[part.content for part in cell] for cell in cells]
    title = parse(pb.export(pb.compare(nasty, name, "leaning:lean=0.02"), "markdown"))[1]
    assert f"six: {name} against leaning:lean=0.02" in [part.content for part in title.children]


def test_latex_keeps_users_text_as_text(nasty):
    text = pb.export(nasty.leaderboard, "latex").replace(r"\allowbreak{}", "")
    assert (
        r"{[}a\_b] \& 5\% \$x\$ \#1 \{y\} \textasciitilde{}\textasciicircum{} "
        r"\textbackslash{}input \textless{}i\textgreater{}\textbar{}{*}z{*}"
    ) in text
    rows = [line for line in text.splitlines() if line.endswith(r"\\")]
    assert [line.count(" & ") for line in rows] == [8] * 3
    assert f" & {100 * nasty.leaderboard['mae'][0]:.2f} & " in rows[1]


@pytest.fixture(scope="module")
def exported(swept, nasty):
    """Every kind of table, with the longest names, the most rows and the most columns."""
    long = Leaning(lean=0.0125, se=0.0375, skip="W" * 60)
    dated = run(Six(), estimators=[long, Leaning()], days_before=list(range(1, 12)))
    sourced = run(["urn-mar", Survey()], estimators="raking", covariates="drop-one", replicates=2)
    tables = [pb.overall(), nasty.leaderboard, sourced.leaderboard, dated.leaderboard]
    tables += [pb.sweeps(swept), pb.gains(sourced), pb.by_date(dated), pb.win_rates(dated)]
    return [*tables, pb.compare(dated, long.label, "leaning")]


@pytest.mark.parametrize("size", [10, 12])
def test_every_latex_table_fits_an_articles_page(pdflatex, exported, size, tmp_path):
    body = "\\clearpage\n".join(pb.export(table, "latex") for table in exported)
    opening = rf"\documentclass[{size}pt]{{article}}\usepackage{{booktabs}}\begin{{document}}"
    (tmp_path / "a.tex").write_text(f"{opening}\n{body}\\end{{document}}\n", "utf-8")
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "a.tex"]
    log = subprocess.run(command, cwd=tmp_path, capture_output=True, check=True).stdout
    assert re.findall(rb"Overfull.*|.*Float too large.*", log) == []


def test_a_latex_table_in_several_parts_loses_no_figure():
    (grid,) = grids_of(pb.overall(league="surveys"))
    text = latex(replace(grid, columns=grid.narrow))
    assert text.count("(continued)") == text.count(r"\begin{table}") - 1 > 0
    cells = [cell.text for column in grid.narrow for cell in column.cells]
    figures = Counter(cell for cell in cells if re.fullmatch(r"\d+\.\d\d", cell))
    assert Counter(re.findall(r"(?<=& )\d+\.\d\d(?= [&\\])", text)) == figures != Counter()


def test_the_commands_print_every_format_and_save_charts(swept, tmp_path):
    swept.save(folder := tmp_path / "out")
    pair = ["compare", folder, "leaning:lean=0.02", "leaning"]
    assert cli(*pair).stdout.startswith("six: leaning:lean=0.02 and leaning cannot be told apart")
    gaps = pd.read_csv(io.StringIO(cli(*pair, "--format", "csv").stdout))
    assert gaps["gap"][1] == pytest.approx((errors(0.02) - errors(0)).mean())
    assert r"\begin{tabular}" in cli("leaderboard", "--format", "latex").stdout
    assert (
        "| leaning | 18 | lean=0 |"
        in cli("leaderboard", folder, "--table", "sweeps", "--format", "markdown").stdout
    )
    assert (
        "has nothing for the table gains" in cli("leaderboard", folder, "--table", "gains").stderr
    )
    assert cli("report", folder, "--pdf", tmp_path / "charts").exit_code == 0
    files = sorted((tmp_path / "charts").iterdir())
    assert files[1].name == "02-six-leaning-across-lean.pdf"
    assert {file.read_bytes()[:5] for file in files} == {b"%PDF-"}
    assert "six: win rates" in (folder / "report.html").read_text("utf-8")
    assert "is not an empty folder" in cli("report", folder, "--pdf", tmp_path / "charts").stderr


def test_a_sweep_keeps_hindsight_apart():
    class Census(pb.Source):
        name = "counted"
        year: int = 2000

        def population(self, request):
            return pb.Cells(census(), election=date(self.year, 1, 1))

    sources = [Census(year=year) for year in (2000, 2001, 2030, 2031)]
    table = pb.sweeps(run(Survey(), estimators="raking", sources=sources, covariates="little"))
    assert table.set_index("sweep")["best"].to_dict() == {
        "raking/counted/little": "year=2000",
        "raking/counted/little (hindsight)": "year=2030",
    }


def test_a_sweeps_chart_is_of_the_areas_that_every_setting_answered():
    found = run(Six(), estimators=[Leaning(skip="Z", lean=0.02), Leaning()])
    points = pd.DataFrame(charts.sweep(found, parameter="lean").spec["data"]["values"])
    shown = points[points["panel"] == "Mean error, points"].set_index("step")["value"]
    expected = {lean: 100 * errors(lean)[:, :2].mean() for lean in (0, 0.02)}
    assert shown.to_dict() == pytest.approx(expected, abs=1e-3)


def test_a_caption_says_what_ranks_and_when_and_what_was_left_unanswered():
    found = run(Six(), estimators=[Leaning(), Leaning(skip="X")], days_before=7)
    text = pb.export(pb.leaderboard(found, rank_by="brier").head(2), "markdown")
    for words in ("7 days before the vote", "| Brier |", "Ranked by brier", "Answered 12 of 18"):
        assert words in text
    assert "Ranked by mae" in pb.export(pb.overall(rank_by="mae"), "latex")


def test_some_of_a_tables_rows_can_be_exported(swept):
    rates = pb.win_rates(swept).head(1)
    assert f"| {100 * rates['win_rate'].item():.0f} |" in pb.export(rates, "markdown")
    dates = pb.by_date(run(Six(), estimators=[Leaning(), Leaning(lean=0.02)], days_before=[1, 7]))
    assert pb.export(dates[1:], "markdown").count("%)") == 3
    with pytest.raises(pb.InputError, match="with all its columns"):
        pb.export(dates.drop(columns="mae"), "latex")


def test_a_setting_is_named_by_the_parameters_that_tell_it_apart():
    found = run(Six(), estimators=[Leaning(lean=lean, se=0.05) for lean in (-0.02, 0.02)])
    gap = pb.compare(found, "leaning:lean=0.02", "leaning:se=0.05,lean=-0.02").gaps["gap"][0]
    assert gap == pytest.approx((errors(0.02) - errors(-0.02)).mean())
    with pytest.raises(pb.InputError, match="could be any of"):
        pb.compare(found, "leaning", "leaning:lean=0.02")


def test_an_archives_window_moves_back_with_the_date(tmp_path):
    shutil.copytree(Path(__file__).parents[3] / "examples" / "archive", tmp_path / "a")
    text = (tmp_path / "a" / "toplines.toml").read_text()

    def estimates(settings, **more):
        path = tmp_path / "a" / "windowed.toml"
        path.write_text(f"window = 14\n{settings}\n{text}")
        rows = run(str(path), estimators=["mean", "total-error:of=mean"], **more).estimates
        return rows.set_index(["estimator", "election", "option"]).sort_index()

    moved, set_back = estimates("", days_before=30), estimates("days_before = 30")
    pd.testing.assert_series_equal(moved["estimate"], set_back["estimate"])
    # Its history has the last polls, which missed by another amount than those of a month out.
    assert not np.allclose(
        moved.loc["total-error:of=mean", "se"], set_back.loc["total-error:of=mean", "se"]
    )
