"""The leagues: who enters, how an election is counted, and what the table says."""

import io
from dataclasses import replace
from datetime import date

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import pollbench as pb
from pollbench.display.page.parts import BOLD
from pollbench.display.tables.leagues import league_tables
from pollbench.display.terminal.printing import print_results
from pollbench.display.verdict import league_verdict
from pollbench.results.leagues import league_table
from pollbench.results.schemas import TABLES
from support import (
    AGE,
    DAY,
    SEX,
    benchmark_of,
    case_of,
    census,
    cli,
    entry,
    estimator_of,
    people,
    poll_of,
    rng,
    run,
    source_of,
    task_of,
    topline,
)

PAST = pb.Variable(pb.PAST_VOTE, ("a", "b"))


def day(year):
    return DAY.replace(year=year)


def entering(*cases, leagues=("toplines",), name="made-up"):
    benchmark = benchmark_of(*cases, name=name)
    type(benchmark).leagues = leagues
    return benchmark


def polled(year, share, areas=1, name=None):
    """An even election whose polls all say `share`."""
    names = [f"{year}-{i}" for i in range(areas)]
    task = task_of(*(topline(share, area=area) for area in names), areas=names)
    return case_of(task, dict.fromkeys(names, 0.5), name or str(year), day(year))


def says(name, share, se=0.02, quits=(), sourced=False):
    def estimate(task, rng):
        if task.area.startswith(quits):
            raise pb.NotApplicable("too hard")
        first = share(task) if callable(share) else share
        return pb.Estimate.from_shares([first, 1 - first], task, se=se and [se, se])

    return estimator_of(name, estimate, sourced)


def survey(year, past_vote=True, weights=None, **more):
    """One national poll of two areas, with a frame that has hindsight and one that has none."""
    frame = pd.concat([people(300, year + i, area) for i, area in enumerate("XY")])
    frame[pb.PAST_VOTE] = rng(year).choice(PAST.levels, len(frame))
    if weights:
        frame["weight"] = frame["vote"].map(weights)
    poll = poll_of(frame, (SEX, AGE, PAST), area="N")
    task = task_of(poll, areas=["X", "Y", "N"], nation="N", sizes={"X": 1, "Y": 1})
    cells = census("XY").merge(pd.DataFrame({pb.PAST_VOTE: PAST.levels}), how="cross")
    sets = {"plain": ["sex", "age"], "sex": ["sex"]}
    sets |= {"recalled": ["sex", pb.PAST_VOTE]} if past_vote else {}
    populations = {
        "exit": pb.Cells(cells, election=day(year)),
        "fair": pb.Cells(cells, election=None),
    }
    more = {"covariate_sets": sets, "populations": populations, **more}
    return case_of(task, dict.fromkeys("XYN", 0.5), str(year), day(year), **more)


# It is off by 1 point with past vote, by 2 with age, and by 3 with sex alone.
BY_SET = says(
    "by-set",
    lambda task: {pb.PAST_VOTE: 0.51, "age": 0.52, "sex": 0.53}[task.covariates[-1].name],
    sourced=True,
)
SHARES = [0.51, 0.56, 0.6, 0.47, 0.55]
FIVE = entering(*(polled(2021 + i, s, 30 if i == 0 else 1) for i, s in enumerate(SHARES)))


def test_each_election_counts_once_whatever_its_areas_and_benchmarks():
    twice = entering(polled(2022, 0.58, name="one"), polled(2022, 0.6, name="two"), name="again")
    row = entry(pb.overall(run([FIVE, twice], estimators="unweighted")), "unweighted")
    errors = [0.01, np.mean([0.06, 0.08, 0.1]), 0.1, 0.03, 0.05]
    assert (row["elections"], row["mae"]) == (5, pytest.approx(np.mean(errors)))
    expected = stats.ttest_1samp(errors, 0).confidence_interval()
    assert [row["mae_lower"], row["mae_upper"]] == pytest.approx([*expected])
    assert (row["relative_score"], row["pbr"]) == pytest.approx((1, 0))


def test_the_baseline_is_the_unweighted_poll_even_if_that_did_not_run():
    scores = run(FIVE, estimators="unweighted").estimates.groupby("case")["score"].mean()
    row = entry(pb.overall(run(FIVE, estimators=says("near", 0.52))), "near")
    score = (0.02 / 2 + 0.025 * 2 * pb.Z95 * 0.02) / 1.5
    assert row["relative_score"] == pytest.approx(score / scores.mean())
    assert row["pbr"] == pytest.approx(1 - 0.02 / 0.05)
    assert row["pseudo_rmse"] == pytest.approx(np.hypot(0.02, 0.02))
    assert (row["beat_pollster"], row["pollster_elections"]) == (4, 5)
    # Five elections that all cover are five trials, however many areas they have.
    assert row["coverage_lower"] == pytest.approx(5 / (5 + pb.Z95**2))


def test_a_gap_takes_the_unweighted_polls_score_and_too_many_cost_the_rank():
    one, two = says("one", 0.5, quits=("2023",)), says("two", 0.5, quits=("2022", "2023"))
    table = pb.overall(run(FIVE, estimators=[two, one, "unweighted"]))
    assert table["estimator"].tolist() == ["one", "unweighted", "two"]
    assert table["rank"].tolist() == table["error_rank"].tolist() == [1, 2, pd.NA]
    assert table["gaps"].tolist() == [1, 0, 2]
    assert table["answered"].tolist() == pytest.approx([0.8, 1, 0.6])
    assert table["mae"].tolist() == pytest.approx([0.1 / 5, 0.05, 0.16 / 5])
    assert entry(table, "one")["coverage"] == 1


def test_ties_are_paired_by_election_and_a_bare_estimate_is_ranked_by_error():
    def shrunk(by):
        return lambda task: 0.5 + by * (task.poll.shares()[0] - 0.5)

    rivals = [says("best", shrunk(0.1)), says("steady", shrunk(0.2)), says("erratic", 0.5091)]
    results = run(FIVE, estimators=[*rivals, says("bare", 0.5, se=None)])
    table = pb.overall(results, rank_by="score")
    assert table["estimator"].tolist() == ["best", "erratic", "steady", "bare"]
    assert table["tied"].tolist() == [True, True, False, False]
    assert (table["rank"].tolist(), table["error_rank"].tolist()) == (
        [1, 2, 3, pd.NA],
        [2, 3, 4, 1],
    )
    assert np.isnan(entry(table, "bare")["relative_score"])
    assert pb.overall(results)[["estimator", "rank"]].values.tolist()[0] == ["bare", 1]
    answer = league_verdict(pb.overall(results)).replace(BOLD, "")
    assert "bare has the least error" in answer
    assert "It gives no interval." in answer


def test_rows_use_the_declared_source_and_fall_back_on_demographics():
    benchmark = entering(survey(2021), survey(2022, False), leagues=("surveys", "small-areas"))
    table = pb.overall(run(benchmark, estimators=BY_SET))
    assert table["league"].tolist() == ["surveys"] * 2 + ["small-areas"] * 2
    assert table["covariates"].tolist() == ["past-vote", "demographics"] * 2
    assert table["mae"].tolist() == pytest.approx([0.015, 0.02] * 2)
    assert table["areas"].tolist() == [2, 2, 4, 4]
    assert table["past_vote_gain"][0] == pytest.approx(0.005)

    declared = entering(survey(2021, league_sources={"sex": "fair"}), leagues=("surveys",))
    table = pb.overall(run(declared, estimators=BY_SET))
    assert table[["covariates", "mae"]].values.tolist() == [["demographics", pytest.approx(0.03)]]


def test_a_source_with_hindsight_cannot_enter_even_if_declared():
    cases = [
        survey(2021, league_sources={"sex": "exit"}),
        survey(2022, league_sources={"sex": "fair"}),
    ]
    row = entry(
        pb.overall(run(entering(*cases, leagues=("surveys",)), estimators=BY_SET)), "by-set"
    )
    assert (row["elections"], row["gaps"], row["rank"]) == (2, 1, pd.NA)


def test_a_poll_from_after_the_vote_and_a_series_stay_out(caplog):
    case = survey(2021)
    late = replace(case, name="late", election=date(2020, 11, 1))
    series = replace(case, task=replace(case.task, polls=[*case.task.polls] * 2))
    results = run(entering(late, series, leagues=("surveys",)), estimators="unweighted")
    assert pb.overall(results).empty
    assert results.leaderboard["rank"].notna().all()
    assert "No case of made-up enters surveys" in caplog.text


def test_the_pollsters_weights_are_a_yardstick_even_if_they_did_not_run():
    cases = [survey(2021, weights={"a": 2, "b": 1}), survey(2022, weights={"a": 1, "b": 9})]
    benchmark = entering(*cases, survey(2023), leagues=("surveys",))
    results = run(benchmark, estimators="pollster")
    pollster = entry(pb.overall(results), "pollster")
    published = pb.election_scores(results).query("answered > 0")["mae"]
    row = entry(pb.overall(run(benchmark, estimators=says("far", 0.75))), "far")
    assert row["pollster_gap"] == pytest.approx(0.25 - published.mean())
    assert (row["beat_pollster"], row["pollster_elections"]) == (1, 2)
    assert (pollster["pollster_gap"], pollster["beat_pollster"]) == (pytest.approx(0), 0)


def by_hand(league, errors, pollster, unanswered=()):
    """Scores in which each estimator has an error for each case, such as `2001a` of 2001."""
    rows = [
        {"election": case[:4], "case": case, "estimator": estimator, "pollster_mae": published}
        | {"mae": error, "answered": 1 if (estimator, case) in unanswered else 2}
        for estimator, by_case in errors.items()
        for (case, published), error in zip(pollster.items(), by_case, strict=True)
    ]
    usual = dict.fromkeys(TABLES["standings"], 0.2) | {"areas": 2, "intervals": 2, "covered": 2}
    usual |= {"league": league, "benchmark": "made-up", "covariates": "none"}
    return pd.DataFrame([usual | row for row in rows])


PUBLISHED = {"2001a": 0.02, "2001b": np.nan, "2002": 0.03, "2003": np.nan, "2004": 0.01}
ERRORS = {"new": [0.01, 0.09, 0.01, 0.01, 0.02], "last-result": [0.03, 0.05, 0.04, 0.05, 0.2]}


def test_only_cases_with_published_weights_count_against_the_pollsters():
    row = entry(league_table(by_hand("surveys", ERRORS, PUBLISHED)), "new")
    gaps = [-0.01, -0.02, 0.01]
    expected = [np.mean(gaps), *stats.ttest_1samp(gaps, 0).confidence_interval()]
    assert row.filter(like="pollster_gap").tolist() == pytest.approx(expected)
    assert (row["beat_pollster"], row["pollster_elections"], row["elections"]) == (2, 3, 4)


def test_small_areas_are_set_against_the_last_result_where_that_answered():
    table = league_table(by_hand("small-areas", ERRORS, PUBLISHED, [("last-result", "2004")]))
    row, gaps = entry(table, "new"), [0.01, -0.03, -0.04]
    expected = [np.mean(gaps), *stats.ttest_1samp(gaps, 0).confidence_interval()]
    assert row.filter(like="last_result_gap").tolist() == pytest.approx(expected)
    assert (row["beat_last_result"], row["last_result_elections"]) == (2, 3)
    assert table.filter(like="pollster").isna().all(axis=None)
    assert (
        "that of the last result, ± its 95% margin, over 3" in next(league_tables(table)).notes[0]
    )


def test_a_leader_whose_error_another_shares_does_not_lead_clearly():
    # The standings round a copy's figures.
    errors = {"new": ERRORS["new"], "copy": np.add(ERRORS["new"], 4e-8)}
    table = league_table(by_hand("surveys", errors, PUBLISHED))
    assert table["rank"].tolist() == [1, 1]
    assert "tied with" in league_verdict(table)


@pytest.mark.parametrize("name", ["total-error:of=raking", "past-vote-weighting:strength=0.5"])
def test_a_league_is_one_table_of_whole_names_and_a_line_for_the_unranked(
    name, capsys, monkeypatch
):
    monkeypatch.setenv("COLUMNS", "100")
    errors = {name: ERRORS["new"], "patchy": ERRORS["new"]}
    scores = by_hand(
        "surveys", errors, PUBLISHED, [("patchy", case) for case in list(PUBLISHED)[1:]]
    )
    table = league_table(scores.assign(covariates="demographics"))
    print_results(table, None)
    lines = capsys.readouterr().out.splitlines()
    rows = [line.split()[1] for line in lines if line.split()[2:3] == ["demographics"]]
    assert rows == [name]
    assert "Not ranked, with under 80% of the areas answered: patchy." in lines
    assert max(map(len, lines)) <= 100
    table.attrs = {"named": ["patchy"]}
    assert "| patchy |" in pb.export(table, "markdown")


def test_urns_enter_no_league_even_in_an_older_folder():
    results = run([FIVE, "urn-fair"], estimators="unweighted", replicates=2)
    assert set(results.leagues["league"]) == {"toplines"}
    old = {"league": "urn-toplines", "election": "urn-fair", "benchmark": "urn-fair", "case": ""}
    older = replace(
        results, leagues=pd.concat([results.leagues, results.leagues[:1].assign(**old)])
    )
    pd.testing.assert_frame_equal(pb.overall(older), pb.overall(results))


def test_a_leagues_run_prints_its_league_in_every_format(tmp_path):
    results = run(
        FIVE, league="toplines", estimators=says("near", 0.52), out=tmp_path, report=False
    )
    for output in ("csv", "markdown", "latex"):
        printed = cli("leaderboard", tmp_path, "--format", output).stdout
        assert printed == pb.export(pb.overall(results), output)
        printed = cli("leaderboard", tmp_path, "--table", "benchmarks", "--format", output).stdout
        assert printed == pb.export(results.leaderboard, output)
    assert cli("leaderboard", tmp_path).stdout.startswith("In toplines, over 5 elections")
    assert cli("leaderboard", tmp_path, "--rank-by", "answered").stdout.split()[0] == "made-up:"


def test_a_shipped_league_in_latex_keeps_each_row_whole():
    """Thirty rows and their notes run over a page, but no row is cut between its columns."""
    for league, table in pb.overall().groupby("league"):
        text = pb.export(table, "latex")
        headings = {part.splitlines()[0] for part in text.split("\\toprule\n")[1:]}
        assert len(headings) == 1, league
        assert text.count(r"\begin{tabular}") <= (1 if len(table) <= 25 else 2), league


def test_a_run_of_a_league_does_only_what_it_ranks():
    spare = source_of("spare", lambda _: pytest.fail("it was not declared"))
    benchmarks = [entering(survey(2021), leagues=("surveys",)), FIVE]
    type(benchmarks[0]).name = "with-people"
    results = run(benchmarks, league="surveys", estimators=BY_SET)
    pairings = results.estimates[["benchmark", "estimator", "source", "covariates"]]
    assert pairings.query("estimator == 'by-set'").drop_duplicates().values.tolist() == [
        ["with-people", "by-set", "fair", "plain"],
        ["with-people", "by-set", "fair", "recalled"],
    ]
    # The standings know nothing of this benchmark, so the newcomer's rivals are run.
    rivals = set(pb.overall(results)["estimator"])
    assert {"by-set", "raking", "mrp", "unweighted"} <= rivals
    assert "ema" not in rivals
    with pytest.raises(pb.InputError, match="declares its source"):
        run(benchmarks, league="surveys", sources=spare)
    with pytest.raises(pb.InputError, match="Did you mean 'surveys'"):
        run(league="survey")
    with pytest.raises(pb.InputError, match="None of those benchmarks is in the league surveys"):
        run(FIVE, league="surveys")


def test_twins_are_spread_over_a_leagues_elections():
    cases = [polled(2021 + i, 0.5, areas=5) for i in range(40)]
    halves = [entering(*cases[i::2], name=f"half-{i}") for i in (0, 1)]
    plain, league = (
        run(halves, estimators="mean", twins=True, **more) for more in ({}, {"league": "toplines"})
    )
    assert (plain.twins["replicate"].max(), league.twins["replicate"].max()) == (4, 2)
    row = entry(pb.overall(league), "mean")
    assert row["urn_intervals"] == 400
    assert row["urn_coverage_lower"] < 0.95 < row["urn_coverage_upper"]


def test_the_command_prints_and_stores_the_same_table(tmp_path):
    results = run(FIVE, estimators=[says("=near", 0.52), "unweighted"], out=tmp_path)
    printed = cli("leaderboard", tmp_path, "--league", "toplines", "--format", "csv").stdout
    assert printed == (tmp_path / "overall.csv").read_text()
    stored = pd.read_csv(io.StringIO(printed))
    assert stored["mae"].tolist() == pytest.approx(pb.overall(results)["mae"].tolist())
    assert stored["estimator"][0] == "'=near"
    text = cli("leaderboard", tmp_path).stdout
    assert "toplines: An average of published polls, in 5 elections" in text
    assert max(map(len, text.splitlines())) <= 100
    assert "No benchmark here" in cli("leaderboard", tmp_path, "--league", "surveys").stderr


def test_the_verdict_says_who_leads_and_how_surely():
    cases = [survey(year, weights={"a": 3, "b": 1}) for year in range(2021, 2025)]
    estimators = [BY_SET, says("wild", 0.95, sourced=True), "pollster"]
    table = pb.overall(run(entering(*cases, leagues=("surveys",)), estimators=estimators))
    assert league_verdict(table).replace(BOLD, "") == (
        "In surveys, over 4 elections, by-set with past vote has the least error, 1.00 points, "
        "clearly ahead. Its 95% intervals, 7.8 points wide, held the truth 100% of the time."
    )


def test_two_elections_give_no_test_and_no_interval():
    cases = [polled(year, share) for year, share in ((2021, 0.6), (2022, 0.601), (2023, 0.7))]
    estimators = [says("near", 0.51), "unweighted"]
    two, three = (pb.overall(run(entering(*cases[:n]), estimators=estimators)) for n in (2, 3))
    assert not two["tested"].any()
    assert two[["mae_lower", "pollster_gap_lower"]].isna().all(axis=None)
    assert three["tested"].all()


def test_extra_error_is_what_the_interval_leaves_out_with_each_election_counting_once():
    many, one = polled(2021, 0.5, areas=3), polled(2022, 0.5)
    one = replace(one, truth={"2022-0": [0.2, 0.8]})
    estimators = [says("sure", 0.5), says("wide", 0.5, se=0.4), says("bare", 0.5, se=None)]
    results = run(entering(many, one), estimators=estimators)
    by_case = [-(0.02**2), (0.3**2 - 0.02**2) / (4 * 0.2 * 0.8)]
    scores = pb.election_scores(results).query("estimator == 'sure'")
    assert scores["extra_variance"].tolist() == pytest.approx(by_case)
    for table in (pb.overall(results), results.leaderboard):
        assert entry(table, "sure")["extra_error"] == pytest.approx(np.sqrt(np.mean(by_case)))
        assert entry(table, "wide")["extra_error"] == 0
        assert np.isnan(entry(table, "bare")["extra_error"])


def test_extra_error_passes_over_gaps_and_a_truth_of_nought():
    case = polled(2021, 0.5, areas=2)
    case = replace(case, truth={"2021-0": [0.5, 0.5], "2021-1": [0, 1]})
    results = run(entering(case, polled(2022, 0.9)), estimators=says("off", 0.55, quits=("2022",)))
    for table in (pb.overall(results), results.leaderboard):
        assert entry(table, "off")["extra_error"] == pytest.approx(np.sqrt(0.05**2 - 0.02**2))


def test_an_estimator_that_the_line_up_left_out_of_a_league_has_no_row_there():
    benchmark = entering(survey(2021), survey(2022), leagues=("surveys", "small-areas"))
    results = run(benchmark, estimators=[says("near", 0.52), "unweighted"])
    results = replace(results, info={**results.info, "left_out": {"surveys": ["near"]}})
    rows = pb.election_scores(results)[["league", "estimator"]].drop_duplicates()
    assert rows.values.tolist() == [
        ["small-areas", "near"],
        ["small-areas", "unweighted"],
        ["surveys", "unweighted"],
    ]


def test_a_row_that_answers_half_or_less_is_listed_only_if_named():
    cases = [polled(2021, 0.6, areas=9), *(polled(year, 0.6) for year in (2022, 2023, 2024))]
    half, most = says("half", 0.5, quits=("2023", "2024")), says("most", 0.5, quits=("2021",))
    scores = pb.election_scores(run(entering(*cases), estimators=[half, most]))
    assert league_table(scores)["estimator"].tolist() == ["most"]
    assert league_table(scores, named=["half"])["estimator"].tolist() == ["most", "half"]


def question(name, truth, **more):
    """An opt-in sample's question, whose raw share is 50%."""
    votes = pd.DataFrame({"vote": ["a", "b"] * 200})
    poll = replace(poll_of(votes, ()), sampling="opt-in")
    return case_of(task_of(poll, is_vote=False), {"X": truth}, name, **more)


def test_in_questions_the_study_is_the_unit_though_all_share_a_date():
    many = [question(f"q{i}", 0.52) for i in range(5)]
    studies = [
        entering(*many, leagues=("questions", "opt-in", "surveys"), name="long"),
        entering(question("q", 0.6), leagues=("questions",), name="short"),
    ]
    table = pb.overall(run(studies, estimators=says("near", 0.51)))
    row = entry(table, "near")
    assert (row["league"], row["elections"]) == ("questions", 2)
    assert (row["mae"], row["unweighted_gap"]) == pytest.approx((0.05, -0.01))
    assert "With only 2 studies, the ranks are weak." in next(league_tables(table)).notes


def test_coverage_allows_for_the_truths_own_error():
    # The interval reaches 3.92 points. With the truth's margin of 2.94 that becomes 4.9.
    doubtful = {"truth_se": {"X": (0.015, 0.015)}}
    cases = [
        question("exact", 0.545),
        question("inside", 0.548, **doubtful),
        question("outside", 0.55, **doubtful),
    ]
    results = run(entering(*cases, leagues=("questions",)), estimators=says("half", 0.5))
    scores = pb.election_scores(results).set_index("case")
    assert scores["covered"].to_dict() == {"exact": 0, "inside": 1, "outside": 0}
    excess = 0.05**2 - 0.02**2 - 0.015**2
    assert scores["extra_variance"]["outside"] == pytest.approx(excess / (4 * 0.55 * 0.45))
    assert scores["width"].nunique() == 1
    with pytest.raises(pb.InputError, match="truth_se in X"):
        question("odd", 0.5, truth_se={"X": (0.01,)})
