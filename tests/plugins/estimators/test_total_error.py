"""`total-error` and `blend`, which learn from earlier elections."""

from dataclasses import replace
from datetime import date, timedelta

import numpy as np
import pytest
from statsmodels.api import OLS

import pollbench as pb
from pollbench_benchmarks.elections.us_toplines import UsToplines
from pollbench_plugins.estimators import Blend, Ema, Mrp, Raking, TotalError, Unweighted
from pollbench_plugins.series.misses import learn
from pollbench_plugins.series.pooling import Line, pool
from pollbench_plugins.series.pulls import in_record
from pollbench_plugins.series.sums import PULLS, Sums
from support import (
    DAY,
    answer,
    benchmark_of,
    case_of,
    census,
    entry,
    people,
    poll_of,
    rng,
    run,
    task_of,
    topline,
)

AREAS = [f"{i:02}" for i in range(30)]


def election(day, draw, shared=0.02, local=0.015, n=2000):
    """Polls that miss by a shared error, an error of each area's own, and sampling."""
    truth = draw.uniform(0.45, 0.55, len(AREAS))
    polled = (
        draw.binomial(n, truth + draw.normal(0, shared) + draw.normal(0, local, len(AREAS))) / n
    )
    polls = [
        pb.Poll.topline({"a": share, "b": 1 - share}, n, area=area, end=day)
        for area, share in zip(AREAS, polled, strict=True)
    ]
    return pb.Election(day, {a: (t, 1 - t) for a, t in zip(AREAS, truth, strict=True)}, polls)


def task_after(elections, **more):
    draw = rng()
    history = [election(DAY - timedelta(300 * (i + 1)), draw, **more) for i in range(elections)]
    return task_of(*election(DAY, draw, **more).polls, areas=AREAS, history=history)


def test_tau_is_the_error_beyond_sampling_at_earlier_elections():
    task = task_after(150)
    errors, variances = np.array(
        [
            [(p.shares()[0] - past.result[p.area][0], p.se()[0] ** 2) for p in past.polls]
            for past in task.history
        ]
    ).transpose(2, 0, 1)
    found = TotalError().answers(task, rng())
    first, plain = found["00"], answer(Ema(), task, area="00")
    assert first.shares.tolist() == plain.shares.tolist()
    # A one-way analysis of variance. The shipped record counts as four more elections.
    within = errors.var(axis=1, ddof=1).mean()
    shared = np.mean(errors.mean(axis=1) ** 2) - within / len(AREAS)
    record = answer(TotalError(), replace(task, history=()), area="00").diagnostics
    for name, own in (("tau_shared", shared), ("tau", shared + within - variances.mean())):
        expected = (150 * own + 4 * record[name] ** 2) / 154
        assert first.diagnostics[name] ** 2 == pytest.approx(expected, rel=0.01)
    assert first.se[0] ** 2 == pytest.approx(
        plain.se[0] ** 2 + first.diagnostics["tau"] ** 2, rel=0.02
    )
    covariance = np.cov([answer.draws[:, 0] for answer in found.values()])
    assert covariance[0, 0] == pytest.approx(first.se[0] ** 2, rel=0.1)
    assert covariance[np.triu_indices(30, 1)].mean() == pytest.approx(shared, rel=0.1)


def on(day, shares=None):
    poll = pb.Poll.topline(shares or {"a": 0.5, "b": 0.5}, 1000, area="X", end=day)
    return pb.Task(date=day, areas=["X"], options=poll.options, polls=[poll])


def test_with_nothing_to_learn_from_it_assumes_2_points():
    found = answer(TotalError(), on(date(1950, 1, 1)))
    assert "assumed" in found.diagnostics["tau_from"]
    assert found.se[0] == pytest.approx(np.hypot(np.sqrt(0.25 / 1000), 0.02))


@pytest.mark.parametrize("estimator", [TotalError(), Blend()], ids=lambda e: e.name)
def test_an_election_teaches_nothing_until_it_is_counted(estimator):
    # The US voted on 8 November 2016, and nobody else in the record within two months of that.
    days = date(2016, 11, 8), date(2016, 12, 19), date(2016, 12, 20)
    taus = [answer(estimator, on(day)).diagnostics["tau"] for day in days]
    assert taus[0] == taus[1] != taus[2]


def test_with_no_history_tau_is_the_records_miss_beyond_sampling():
    task = on(date(1998, 1, 1))
    excess = []
    for fact in (fact for fact in task.record if fact.kind == "average"):
        (shares,), (se,), (result,) = fact.shares("moving"), fact.se("moving"), fact.result
        middle = (200 * (shares + result) / 2 + 2) / 204
        excess.append(np.mean(((shares - result) ** 2 - se**2) / (4 * middle * (1 - middle))))
    expected = (sum(excess) + 0.02**2) / (len(excess) + 1)
    assert len(excess) > 30
    assert answer(TotalError(), task).diagnostics["tau"] ** 2 == pytest.approx(expected)


@pytest.mark.parametrize("kind", [TotalError, Blend])
def test_a_renamed_copy_gives_the_same_figures(kind):
    class Copy(kind):
        name = "mine"

    sizes = dict.fromkeys(AREAS, 1)
    task = replace(task_after(3), areas=[*AREAS, "N"], nation="N", sizes=sizes)
    benchmark = benchmark_of(case_of(task, dict.fromkeys(task.areas, 0.5)))
    rows = run(benchmark, estimators=[kind(), Copy()]).estimates.set_index("estimator")
    figures = rows[["estimate", "lower", "upper", "crps", "diagnostics"]]
    assert "shipped record" in figures["diagnostics"].iloc[0]
    assert (
        figures.loc["mine"]
        .reset_index(drop=True)
        .equals(figures.loc[kind.name].reset_index(drop=True))
    )


@pytest.mark.parametrize("estimator", [TotalError(), Blend()], ids=lambda e: e.name)
def test_total_error_fits_the_size_of_the_share_and_the_kind_of_evidence(estimator):
    small = answer(estimator, on(DAY, {"a": 0.5, "b": 0.47, "c": 0.03}))
    assert 0.005 < small.lower[2] < small.upper[2] < 0.055
    assert small.se[2] / small.se[0] == pytest.approx(2 * np.sqrt(0.03 * 0.97), rel=0.15)
    survey = answer(estimator, task_of(poll_of(people(1000))))
    assert "probability samples' votes" in survey.diagnostics["tau_from"]
    assert survey.diagnostics["tau"] > 1.3 * small.diagnostics["tau"]


@pytest.mark.parametrize("estimator", [TotalError(), Blend()], ids=lambda e: e.name)
def test_the_areas_add_up_to_as_much_doubt_as_the_nation_has(estimator):
    polls = [topline(0.44 + i % 2 * 0.12, 3000, area=area) for i, area in enumerate(AREAS)]
    polls.append(topline(0.5, 90_000, area="N"))
    task = task_of(*polls, areas=[*AREAS, "N"], nation="N", sizes=dict.fromkeys(AREAS, 1))
    found = estimator.answers(task, rng())
    summed = np.mean([found[area].draws[:, 0] for area in AREAS], axis=0)
    assert summed.std() == pytest.approx(found["N"].se[0], rel=0.08)
    assert found["00"].se[0] > 1.2 * found["N"].se[0]


@pytest.mark.parametrize("inner", [Unweighted(), Raking(), Mrp(draws=500)], ids=lambda e: e.name)
def test_it_widens_any_estimator_and_keeps_its_refusals(inner):
    polls = [poll_of(people(area=area), area=area) for area in "XY"]
    task = task_of(*polls, population=census("XY"), areas=["X", "Y", "Z"])
    plain, wide = inner.answers(task, rng()), TotalError(of=inner).answers(task, rng())
    assert wide["X"].lower[0] < plain["X"].lower[0] < plain["X"].upper[0] < wide["X"].upper[0]
    assert wide["X"].draws.std(axis=0) == pytest.approx(wide["X"].se, rel=0.1)
    assert wide["Z"] == plain["Z"]


def test_the_weights_are_those_of_a_ridge_regression():
    draw = rng()
    pulls = draw.normal(0, 0.03, (40, 2))
    misses = pulls @ [0.4, -0.2] + draw.normal(0, 0.01, 40)
    rows = np.column_stack([misses, pulls, np.zeros((40, len(PULLS) - 2))])
    used = np.array([[1, -1]] * 2 + [[0, 0]] * (len(PULLS) - 2))
    found = learn(on(date(1950, 1, 1)), in_record, Sums(40, products=rows.T @ rows), used)
    noise = (misses @ misses + 0.02**2) / 41
    ridge = OLS(misses, pulls).fit_regularized(alpha=noise / 0.15**2 / 40, L1_wt=0)
    assert found.weights == pytest.approx([*ridge.params, 0, 0, 0, 0])


@pytest.mark.parametrize("pull", ["last", "habit"])
def test_blend_learns_from_its_history_which_way_the_polls_miss(pull):
    def past(back):
        truth = 0.5 if pull == "last" else draw.uniform(0.3, 0.7)
        miss = draw.normal(0, 0.04) if pull == "last" else draw.normal(0.04, 0.005)
        day = DAY - timedelta(100 * back)
        poll = pb.Poll.topline({"a": truth + miss, "b": 1 - truth - miss}, 9000, area="X", end=day)
        return pb.Election(day, {"X": (truth, 1 - truth)}, [poll])

    draw = rng()
    task = task_of(topline(0.54, 9000), history=[past(back) for back in range(1, 150)])
    found = answer(Blend(), task)
    assert found.shares[0] == pytest.approx(0.505, abs=0.01)
    assert found.diagnostics[f"weight_{pull}"] > 0.65
    assert answer(Blend(), replace(task, history=())).shares[0] == pytest.approx(0.54)


def test_blend_does_not_pool_a_model_twice():
    polls = [poll_of(people(area=area), area=area) for area in "XY"]
    task = task_of(*polls, population=census("XY"), areas=["X", "Y"])
    assert "use total-error:of=mrp" in answer(Blend(of=Mrp()), task).reason


def test_blend_does_not_average_away_the_error_of_a_source():
    polls = [poll_of(people(2000, seed), days_before=seed) for seed in range(6)]
    task = task_of(*polls, population=pb.Records(people(100).drop(columns="vote"), election=None))
    exact, surveyed = (answer(Blend(of=Raking(population_error=e)), task) for e in (False, True))
    source = answer(Raking(), task).source_se[0]
    assert surveyed.se[0] ** 2 - exact.se[0] ** 2 == pytest.approx(source**2, rel=0.1)


def test_a_tiny_late_poll_does_not_carry_blend():
    large = [replace(topline(0.5, 2000, 1), pollster=name) for name in "PQ"]
    assert answer(Blend(), task_of(*large, topline(0.7, 50))).shares[0] < 0.51


def test_pooling_agrees_with_the_joint_normal_of_all_the_areas():
    draw = rng()
    terms = np.column_stack([np.ones(9), draw.normal(size=9)])
    line = Line(np.full(9, 0.5), terms, np.array([0.5, 0.1]))
    direct, variances = 0.5 + draw.normal(0, 0.02, 8), draw.uniform(0.01, 0.03, 8) ** 2
    sds, weights, means, squares = np.linspace(0.001, 0.2, 800), [], [], []
    for sd in sds:
        prior = terms * line.prior_sds**2 @ terms.T + sd**2 * np.eye(9)
        seen = prior[:8, :8] + np.diag(variances)
        gain = prior[:, :8] @ np.linalg.inv(seen)
        deviance = (direct - 0.5) @ np.linalg.solve(seen, direct - 0.5) + np.linalg.slogdet(seen)[1]
        weights.append(np.exp(-deviance / 2 - sd / 0.05))
        means.append(0.5 + gain @ (direct - 0.5))
        squares.append(np.diag(prior - gain @ prior[:8]) + means[-1] ** 2)
    mean, square = (np.average(values, axis=0, weights=weights) for values in (means, squares))
    shares, local, shared, _ = pool(direct, variances, np.arange(9) < 8, line)
    assert shares == pytest.approx(mean, abs=2e-4)
    assert local + shared == pytest.approx(square - mean**2, rel=0.03)


def test_blend_pools_small_polls_toward_the_last_result_and_fills_in_the_unpolled():
    draw = rng()
    before = dict(zip(AREAS, draw.uniform(0.3, 0.7, 30), strict=True))
    polls = [topline(draw.binomial(50, before[a] + 0.04) / 50, 50, area=a) for a in AREAS[1:]]
    past = pb.Election(date(2016, 11, 8), {a: (p, 1 - p) for a, p in before.items()})
    sizes = dict(zip(AREAS, range(1, 31), strict=True))
    task = task_of(*polls, areas=[*AREAS, "N"], nation="N", sizes=sizes, history=[past])
    found = Blend().answers(task, rng())
    errors = [found[area].shares[0] - before[area] - 0.04 for area in AREAS]
    raw = [poll.shares()[0] - before[poll.area] - 0.04 for poll in polls]
    assert np.abs(errors).mean() < np.abs(raw).mean() / 2
    assert abs(errors[0]) < 0.04
    total = np.average([found[area].shares[0] for area in AREAS], weights=range(1, 31))
    assert found["N"].shares[0] == pytest.approx(total)
    assert found["N"].se[0] > found["N"].diagnostics["tau_shared"]


def test_blend_starts_between_the_adjustments_that_apply():
    frame = people(3000).assign(weight=lambda f: np.where(f["sex"] == "m", 3, 1))
    task = task_of(poll_of(frame), population=census())
    weighted = np.average(frame["vote"] == "a", weights=frame["weight"])
    assert answer(Blend(), task).shares[0] == pytest.approx(weighted)
    found, raked = answer(Blend(of=Raking()), task), answer(Raking(), task).shares[0]
    trust = (1 + found.diagnostics["weight_adjusted"]) / 2
    assert found.shares[0] == pytest.approx(trust * raked + (1 - trust) * weighted)
    gap = task_of(poll_of(frame.query("age != '60+'")), population=census())
    assert answer(Blend(of=Raking()), gap).diagnostics["adjustments"] == 1


def test_blend_learns_larger_misses_from_a_worse_history():
    calm, wild = (task_after(20, shared=sd, local=sd) for sd in (0.005, 0.04))
    narrow, wide = (
        answer(Blend(), replace(calm, history=t.history), area="00") for t in (calm, wild)
    )
    assert wide.se[0] > 2 * narrow.se[0]


@pytest.mark.real_data(*UsToplines.files)
def test_on_the_races_from_2016_on_blends_95_percent_means_95_percent():
    board = run("us-toplines:first=2016", estimators=["blend", "total-error"]).leaderboard
    assert 0.92 <= entry(board, "blend")["coverage"] <= 0.97
    assert entry(board, "blend")["score"] <= 0.01
    assert entry(board, "total-error")["coverage"] >= 0.92


def test_one_lucky_election_hardly_narrows_the_interval():
    lucky, plain = (task_after(elections, shared=0, local=0) for elections in (1, 0))
    taus = [answer(TotalError(), t, area="00").diagnostics["tau"] for t in (lucky, plain)]
    assert taus[0] / taus[1] == pytest.approx(np.sqrt(4 / 5), rel=0.03)


def test_blends_interval_grows_as_the_polls_age():
    task = task_after(0, n=400)
    fresh, stale = (
        answer(Blend(), replace(task, date=DAY + timedelta(days)), area="00") for days in (0, 25)
    )
    assert stale.shares == pytest.approx(fresh.shares)
    assert stale.se[0] ** 2 - fresh.se[0] ** 2 == pytest.approx(25 * 0.004**2, rel=0.02)


def test_an_old_topline_does_not_cost_blend_the_published_weights():
    poll = poll_of(people(3000).assign(weight=lambda f: np.where(f["vote"] == "b", 2, 1)))
    alone, mixed = (answer(Blend(), task_of(*p)) for p in ([poll], [topline(0.42, 100, 200), poll]))
    assert mixed.shares == pytest.approx(alone.shares, abs=0.01)


def test_fresh_national_polls_move_areas_whose_own_polls_are_old():
    past = pb.Election(date(2016, 11, 8), dict.fromkeys(AREAS, (0.5, 0.5)))
    polls = [topline(0.5, 600, 60, area) for area in AREAS[:3]]
    polls += [topline(0.6, 2000, days, "N") for days in range(10)]
    sizes = dict.fromkeys(AREAS, 1)
    task = task_of(*polls, areas=[*AREAS, "N"], nation="N", sizes=sizes, history=[past])
    found = Blend().answers(task, rng())
    assert found["N"].shares[0] == pytest.approx(0.6, abs=0.015)
    assert found["29"].shares[0] == pytest.approx(0.6, abs=0.02)


def test_an_option_that_does_not_stand_gets_nothing():
    poll = pb.Poll.topline({"a": 0.6, "b": 0.2, "c": 0.2}, 100, area="X", end=DAY)
    found = answer(TotalError(), task_of(poll, absent={"X": ["c"]}))
    assert found.shares == pytest.approx([0.75, 0.25, 0])
    assert found.upper[2] == 0
