"""A section for each rule of fairness in docs/scores.md."""

import gc
import types
from dataclasses import replace
from datetime import date, timedelta

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import pollbench as pb
from pollbench_benchmarks.urns.fair import Fair
from support import (
    DAY,
    benchmark_of,
    case_of,
    census,
    entry,
    estimator_of,
    people,
    poll_of,
    rng,
    run,
    source_of,
    survey_case,
    task_of,
    topline,
)
from support_areas import saying, seat_case

SECRET = 0.6180339887
FIGURES = ["estimator", "source", "covariates", "area", "option", "estimate", "lower", "upper"]
QUICK = ["unweighted", "last-result", "ema", "raking", "mubp:draws=200", "mrp:draws=200"]


def finds_secret(*roots):
    """Follow every reference from these objects, as a cheat would."""
    seen, queue = {}, list(roots)
    while queue:
        item = queue.pop()
        if id(item) in seen or isinstance(item, type | types.ModuleType | types.FunctionType):
            continue
        seen[id(item)] = item
        if isinstance(item, np.ndarray):
            if item.dtype.kind == "f" and (item == SECRET).any():
                return True
            queue.append(item.base)
        elif isinstance(item, float) and item == SECRET:
            return True
        queue += gc.get_referents(item)
    return False


def hunter(sourced):
    def hunt(task, rng):
        share = SECRET if finds_secret(task, rng) else 0.5
        return pb.Estimate.from_shares([share, 1 - share], task)

    return estimator_of(f"hunter-{sourced}", hunt, sourced)


# 1. No path to the truth


def careless_case():
    """The truth is in the frame's columns and attrs, behind a view, and in the history."""
    frame = people().assign(result=SECRET)
    frame.attrs["result"] = SECRET
    shared = np.append(np.ones(len(frame)), SECRET)
    table = poll_of(frame).respondents.assign(pb.Variable("weight"), shared[:-1])
    history = [pb.Election(DAY - timedelta(1), {"X": (SECRET, 1 - SECRET)})]
    task = task_of(pb.Poll.from_table(table, area="X", end=DAY), history=history)
    return case_of(
        task, {"X": SECRET}, election=DAY - timedelta(1), covariate_sets={"sex": ["sex"]}
    )


def test_a_plugin_that_hunts_for_the_truth_finds_nothing():
    case = careless_case()
    assert finds_secret(case.task), "the hunter must be able to find it in the unguarded task"
    found = []

    def spy(request):
        found.append(finds_secret(request))
        return pb.Cells(census(), election=None)

    hunters = [hunter(False), hunter(True)]
    results = run(benchmark_of(case), estimators=hunters, sources=source_of("spy", spy))
    assert results.estimates["estimate"].tolist() == [0.5] * 4
    assert found == [False]


def test_an_estimators_random_stream_is_not_the_urns():
    def first_number(rng):
        return np.random.default_rng(rng.bit_generator.seed_seq.entropy).random()

    class Lottery(pb.Urn):
        name = "lottery"

        def draw(self, rng):
            return case_of(task_of(topline(0.5)), {"X": first_number(rng)})

    class Replayer(pb.Estimator):
        name = "replayer"

        def estimate(self, task, rng):
            return pb.Estimate.from_shares([share := first_number(rng), 1 - share], task)

    rows = run(Lottery(), estimators=Replayer(), replicates=20).estimates
    assert len(rows) == 40
    assert not set(rows["estimate"]) & set(rows["truth"])


def test_the_result_a_later_result_and_a_later_poll_change_no_estimate():
    case = survey_case()
    past = pb.Election(date(2016, 11, 8), dict.fromkeys("XYZ", (0.4, 0.6)))
    future = pb.Election(date(2024, 11, 5), dict.fromkeys("XYZ", (0.9, 0.1)))
    late = poll_of(people(lean=3), days_before=-1)
    plain = replace(case, task=replace(case.task, history=[past]))
    task = replace(case.task, history=[past, future], polls=[*case.task.polls, late])
    changed = replace(case, task=task, truth=dict.fromkeys("XYZ", (0.1, 0.9)))
    before, after = (run(benchmark_of(c), estimators=QUICK).estimates for c in (plain, changed))
    assert (before["status"] == "ok").all()
    pd.testing.assert_frame_equal(before[FIGURES], after[FIGURES], check_exact=True)


def test_an_earlier_election_keeps_no_poll_taken_after_it():
    polls = [topline(0.5, days_before=days) for days in (11, 10, 9)]
    past = pb.Election(DAY - timedelta(10), {"X": (0.5, 0.5)}, polls)
    assert list(task_of(history=[past]).history[0].polls) == polls[:2]


def test_a_plugin_that_edits_its_task_harms_no_rival():
    def vandalise(task, rng):
        task.poll.respondents["vote"][:] = 0
        return pb.Estimate.from_shares([1, 0], task)

    def source(request):
        request.polls[0].respondents["vote"][:] = 0
        return pb.Cells(census("XYZ"), election=None)

    vandal = estimator_of("vandal", vandalise, sourced=True)
    sources = [source_of("rude", source), "census"]
    rows = run(
        benchmark_of(survey_case()), estimators=[vandal, "raking"], sources=sources
    ).estimates
    clean = run(benchmark_of(survey_case()), estimators="raking").estimates["estimate"].tolist()
    assert rows.query("estimator == 'raking'")["estimate"].tolist() == clean * 2


# 2. Hindsight


def test_a_source_that_draws_on_this_election_or_a_later_one_is_ranked_apart():
    elections = {
        "none-drawn": None,
        "before": date(2016, 11, 8),
        "same": DAY,
        "later": date(2024, 1, 1),
    }
    populations = {n: pb.Cells(census("XYZ"), election=e) for n, e in elections.items()}
    case = replace(survey_case(populations=populations), covariate_sets={"all": ["sex", "age"]})
    board = run(benchmark_of(case), estimators=["unweighted", "raking"]).leaderboard
    assert set(board.loc[board["hindsight"], "source"]) == {"same", "later"}
    assert board.groupby("hindsight")["rank"].apply(sorted).to_dict() == {
        False: [1, 1, 3],
        True: [1, 1],
    }


@pytest.mark.parametrize(("election", "drawn_on", "hindsight"), [(-5, -5, True), (5, 2, False)])
def test_hindsight_goes_by_the_election_and_not_the_tasks_date(election, drawn_on, hindsight):
    populations = {"census": pb.Cells(census(), election=DAY + timedelta(drawn_on))}
    case = survey_case(["X"], populations=populations, election=DAY + timedelta(election))
    board = run(benchmark_of(case), estimators="raking").leaderboard
    assert board["hindsight"].tolist() == [hindsight] * 2


# 3. Equal information


def test_an_entry_sees_its_covariate_set_and_no_more():
    def report(task, rng):
        tables = [task.poll.respondents, task.history[0].polls[0].respondents]
        tables += [task.population.cells()] if task.covariates else []
        seen = {variable.name for table in tables for variable in table.covariates}
        return pb.Estimate.from_shares(
            [0.5, 0.5], task, diagnostics={"seen": " ".join(sorted(seen))}
        )

    case = survey_case(["X"])
    past = pb.Election(DAY - timedelta(100), {}, [poll_of(people(), days_before=101)])
    case = replace(case, task=replace(case.task, history=[past]))
    spies = [estimator_of("sourced", report, True), estimator_of("bare", report)]
    rows = run(benchmark_of(case), estimators=spies).estimates
    assert dict(zip(rows["covariates"], rows["diagnostics"], strict=True)) == {
        "none": '{"seen": ""}',
        "sex": '{"seen": "sex"}',
        "all": '{"seen": "age sex"}',
    }


# 4. Quitting never pays


@pytest.mark.parametrize(("error", "status"), [(pb.NotApplicable, "skipped"), (KeyError, "failed")])
def test_a_plugin_that_quits_on_hard_areas_has_no_rank(error, status):
    def quit_if_small(task, rng):
        if task.poll.n < 100:
            raise error("too few")
        return pb.Estimate.from_shares(task.poll.shares(), task, se=task.poll.se())

    task = task_of(topline(0.51), topline(0.9, 10, area="Y"), areas=["X", "Y"])
    estimators = [estimator_of("quitter", quit_if_small), "unweighted"]
    results = run(benchmark_of(case_of(task, {"X": 0.5, "Y": 0.5})), estimators=estimators)
    for column in ("score", "mae", "pseudo_rmse", "coverage"):
        board = pb.leaderboard(results, rank_by=column)
        assert board["estimator"].tolist() == ["unweighted", "quitter"]
        assert board["rank"].tolist() == [1, pd.NA]
    quitter = entry(board, "quitter")
    assert quitter["score"] < entry(board, "unweighted")["score"]
    assert (quitter["answered"], quitter["areas"], quitter["mae"]) == pytest.approx((1, 2, 0.01))
    assert "too few" in quitter["reason"]
    assert status in set(results.estimates["status"])


def test_ranks_use_only_the_areas_that_were_polled():
    history = [pb.Election(date(2016, 11, 8), {"X": (0.52, 0.48), "Y": (0.9, 0.1)})]
    task = task_of(topline(0.6), areas=["X", "Y"], history=history)
    results = run(
        benchmark_of(case_of(task, {"X": 0.5, "Y": 0.5})), estimators=["last-result", "unweighted"]
    )
    found = entry(results.leaderboard, "last-result")
    assert (found["error_rank"], found["mae"]) == (1, pytest.approx(0.02))


def test_withholding_intervals_on_hard_areas_earns_no_rank_by_them():
    def shy(task, rng):
        return pb.Estimate.from_shares(
            task.poll.shares(), task, se=task.poll.se() if task.area == "X" else None
        )

    task = task_of(topline(0.5), topline(0.9, area="Y"), areas=["X", "Y"])
    results = run(
        benchmark_of(case_of(task, {"X": 0.5, "Y": 0.5})), estimators=estimator_of("shy", shy)
    )
    assert pb.leaderboard(results, rank_by="mae")["rank"].tolist() == [1]
    for column in ("score", "coverage"):
        assert pb.leaderboard(results, rank_by=column)["rank"].isna().all()


# 5. Overconfidence does not pay


def test_a_zero_width_interval_wins_on_pseudo_rmse_and_loses_the_default_rank():
    certain = estimator_of(
        "certain", lambda t, _: pb.Estimate.from_shares(t.poll.shares(), t, se=[0, 0])
    )
    results = run(Fair(), estimators=[certain, "unweighted"], replicates=100)
    assert pb.leaderboard(results, rank_by="pseudo_rmse")["estimator"][0] == "certain"
    assert results.leaderboard["estimator"].tolist() == ["unweighted", "certain"]
    assert results.leaderboard["tied"].tolist() == [True, False]


# 6. A rank carries its uncertainty


def off_by(name, errors):
    def estimate(task, rng):
        return pb.Estimate.from_shares([0.5 + errors[task.area], 0.5 - errors[task.area]], task)

    return estimator_of(name, estimate)


def by_error(benchmark, estimators):
    return pb.leaderboard(run(benchmark, estimators=estimators), rank_by="mae")


def even_case(areas, election=DAY):
    task = task_of(*(topline(0.6, area=area) for area in areas), areas=areas)
    return case_of(task, dict.fromkeys(areas, 0.5), str(election.year), election)


def test_ties_come_from_paired_differences():
    areas = list("ABCDEFGH")
    base = rng().uniform(0.07, 0.2, 8)
    errors = {"best": base, "steady": base + rng(1).uniform(0.001, 0.002, 8)}
    errors["erratic"] = base + np.tile([0.04, -0.03], 4)
    estimators = [off_by(name, dict(zip(areas, e, strict=True))) for name, e in errors.items()]
    board = by_error(benchmark_of(even_case(areas)), estimators)
    assert board["estimator"].tolist() == ["best", "steady", "erratic"]
    assert board["tied"].tolist() == [True, False, True]
    for name in ("steady", "erratic"):
        expected = stats.ttest_rel(errors[name], base).confidence_interval()
        assert entry(board, name)[["gap_lower", "gap_upper"]].tolist() == pytest.approx(expected)


def test_several_elections_are_resampled_whole():
    first, second, third = ([f"{letter}{i}" for i in range(30)] for letter in "ABC")
    good = off_by("good", dict.fromkeys(first + second + third, 0.04))
    worse = off_by("worse", dict.fromkeys(first + third, 0.05) | dict.fromkeys(second, 0.08))
    one = benchmark_of(even_case(first + second + third))
    earlier = even_case(first, date(2016, 11, 8)), even_case(third, date(2012, 11, 6))
    three = benchmark_of(*earlier, even_case(second))
    assert by_error(one, [good, worse])["tied"].tolist() == [True, False]
    assert by_error(three, [good, worse])["tied"].tolist() == [True, True]


@pytest.mark.parametrize("options", [2, 3])
@pytest.mark.parametrize("miss", [-0.025, 0, 0.025])
@pytest.mark.parametrize("column", ["score", "mae", "pbr"])
def test_one_election_tells_a_lean_of_ten_points_and_not_a_lean_of_one(miss, options, column):
    toward = np.array([1, -1, 0])[:options]
    truth = np.tile([0.5, 0.5] if options == 2 else [0.5, 0.35, 0.15], (80, 1))
    polled = truth + rng().normal(miss, 0.02, (80, 1)) * toward
    case = seat_case(truth)
    polls = [
        pb.Poll.topline(dict(zip(case.task.options, shares, strict=True)), 900, area=a, end=DAY)
        for a, shares in zip(case.task.areas, polled, strict=True)
    ]
    leans = {"left": 0.01, "right": -0.01, "far left": 0.1, "far right": -0.1}
    estimators = [saying(polled + by * toward, name, se=0.015) for name, by in leans.items()]
    results = run(
        benchmark_of(replace(case, task=replace(case.task, polls=polls))), estimators=estimators
    )
    tied = pb.leaderboard(results, rank_by=column).set_index("estimator")["tied"]
    assert tied[list(leans)].tolist() == [True, True, False, False]


def test_coverage_in_one_election_allows_for_its_shared_miss():
    errors = rng().normal(0.025, 0.01, 200)
    areas = [f"A{i}" for i in range(200)]
    polls = [topline(0.5 + error, 2500, area=a) for a, error in zip(areas, errors, strict=True)]
    case = case_of(task_of(*polls, areas=areas), dict.fromkeys(areas, 0.5))
    row = run(benchmark_of(case), estimators="unweighted").leaderboard.iloc[0]
    # The intervals are right but for that miss, so they would cover 95% without it.
    assert row["coverage"] < 0.35
    assert row["coverage_upper"] > 0.9


# 7. Seeds come from names


def test_results_depend_on_neither_order_nor_jobs_nor_company():
    def rows(benchmarks, estimators, **options):
        results = run(benchmarks, estimators=estimators, replicates=25, **options)
        mubp = results.estimates.query("benchmark == 'urn-mar' and estimator == 'mubp:draws=200'")
        return mubp.reset_index(drop=True)

    alone = rows("urn-mar", "mubp:draws=200")
    assert alone["estimate"].nunique() == 50
    crowded = rows(["urn-mnar", "urn-mar"], ["mrp:draws=100", "mubp:draws=200", "raking"], jobs=2)
    pd.testing.assert_frame_equal(alone, crowded, check_exact=True)
    assert not set(rows("urn-mar", "mubp:draws=200", seed=1)["estimate"]) & set(alone["estimate"])


def test_every_estimator_sees_the_same_draws_of_an_urn():
    rows = run("urn-fair", estimators=["unweighted", "mean:window=0"], replicates=10).estimates
    first, second = (part["estimate"].tolist() for _, part in rows.groupby("estimator"))
    assert first == pytest.approx(second)
    assert len(set(first)) > 10


def test_an_areas_stream_does_not_depend_on_the_other_areas():
    noise = estimator_of("noise", lambda t, rng: pb.Estimate.from_shares(rng.dirichlet([1, 1]), t))
    few, many = (
        noise.estimate(task_of(areas=areas), rng()).answers for areas in (["Y"], ["X", "Y"])
    )
    assert few["Y"].shares[0] == many["Y"].shares[0] != many["X"].shares[0]
