import sys

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.special import ndtr

import pollbench as pb
from pollbench_plugins.estimators.bart import Bart, seed_error
from pollbench_plugins.estimators.mrp import Mrp
from pollbench_plugins.models import trees
from support import (
    AGE,
    DAY,
    SEX,
    answer,
    benchmark_of,
    census,
    people,
    poll_of,
    rng,
    run,
    survey_case,
    task_of,
)

QUICK = Bart(trees=20, burn_in=30, draws=50, thin=1, max_chains=4)


@pytest.fixture
def stochtree():
    return pytest.importorskip("stochtree")


needs_stochtree = pytest.mark.usefixtures("stochtree")


def national(frame, **more):
    return task_of(poll_of(frame, **more), population=census())


def test_without_stochtree_every_row_says_how_to_install_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "stochtree", None)
    rows = run(benchmark_of(survey_case()), estimators=Bart()).estimates
    rows = rows[rows["estimator"] == "bart"]
    assert set(rows["status"]) == {"skipped"}
    assert rows["reason"].str.contains(r"pip install ..\[bart\].*--extra bart").all()


@pytest.mark.slow
def test_it_agrees_with_stochtrees_own_probit_on_the_rows(stochtree):
    frame = people(300)

    def features(rows):
        return pd.DataFrame({v.name: pd.Categorical(rows[v.name], v.levels) for v in (SEX, AGE)})

    model = stochtree.BARTModel()
    model.sample(
        features(frame),
        (frame["vote"] == "a").to_numpy(float),
        num_gfr=0,
        num_burnin=200,
        num_mcmc=3000,
        general_params={
            "outcome_model": stochtree.OutcomeModel(outcome="binary", link="probit"),
            "sample_sigma2_global": False,
            "random_seed": 1,
        },
        mean_forest_params={"num_trees": 20},
    )
    theirs = model.predict(features(census()), terms="y_hat", scale="probability")

    area = pb.Variable("area", ("X",))
    cells, place = pb.Table.from_frame(frame, [area, SEX, AGE]).distinct(["area", "sex", "age"])
    counts = np.bincount(place, frame["vote"] == "a"), np.bincount(place).astype(float)
    sizes = {"trees": 20, "burn_in": 200, "draws": 3000, "thin": 1}
    ours = trees.fit_trees(
        ["sex", "age"], pb.Stage("leaders", cells, *counts), cells, rng(), **sizes
    )
    assert ours(cells).mean(axis=1) == pytest.approx(theirs.mean(axis=1), abs=0.012)
    assert ours(cells).std(axis=1) == pytest.approx(theirs.std(axis=1), rel=0.1)


@pytest.mark.parametrize(("successes", "failures"), [(1, 1), (1, 30), (0.4, 0.9), (12.5, 40)])
def test_the_latents_lead_to_the_posterior_of_whole_and_fractional_counts(successes, failures):
    draw, trials, probits = rng(), successes + failures, np.zeros(4000)
    counts = np.full((2, len(probits)), [[successes], [failures]], dtype=float)
    for _ in range(60):
        latent = probits + trees.latent_errors(probits, *counts, draw)
        probits = draw.normal(latent * trials / (trials + 1), (trials + 1) ** -0.5)
    grid = np.linspace(-6, 6, 2001)
    weights = stats.norm.pdf(grid) * ndtr(grid) ** successes * ndtr(-grid) ** failures
    mean = np.average(grid, weights=weights)
    sd = np.sqrt(np.average((grid - mean) ** 2, weights=weights))
    assert probits.mean() == pytest.approx(mean, abs=0.06 * sd)
    assert probits.std() == pytest.approx(sd, rel=0.05)


@needs_stochtree
def test_it_recovers_an_interaction_that_mrp_misses():
    frame = people(6000)
    chance = np.where((frame["sex"] == "m") == (frame["age"] == "60+"), 0.2, 0.8)
    frame["vote"] = np.where(rng(1).random(len(frame)) < chance, "a", "b")
    young_men = census().assign(count=[1, 1, 1, 95, 1, 1])
    task = task_of(poll_of(frame), population=young_men)
    truth = np.array([0.2, 0.2, 0.8, 0.8, 0.8, 0.2]) @ young_men["count"] / 100
    assert answer(Bart(), task).shares[0] == pytest.approx(truth, abs=0.04)
    assert abs(answer(Mrp(), task).shares[0] - truth) > 0.15


def many_areas(seed, polled=50, unpolled=10):
    """Areas that follow a predictor only in part, and their true shares."""
    areas = [f"A{i}" for i in range(polled + unpolled)]
    previous, change = rng(seed).normal(0, 0.3, (2, len(areas)))
    leans = previous + change
    frame = pd.concat([people(40, [seed, i], areas[i], leans[i]) for i in range(polled)])
    task = task_of(
        poll_of(frame, area="N"),
        population=census(areas),
        areas=areas,
        predictors={"previous": dict(zip(areas, previous, strict=True))},
    )
    sex, age = np.indices((2, 3)).reshape(2, -1)
    chances = ndtr(leans[:, None] + 0.7 * sex - 0.6 * age + 0.4)
    return task, chances @ census()["count"].to_numpy() / 100


@needs_stochtree
@pytest.mark.slow
def test_intervals_cover_polled_and_unpolled_areas():
    covered, widths = [], []
    for seed in range(8):
        task, truth = many_areas(seed)
        found = QUICK.answers(task, rng(seed)).values()
        lower, upper = np.array([(answer.lower[0], answer.upper[0]) for answer in found]).T
        covered.append((lower <= truth) & (truth <= upper))
        widths.append(upper - lower)
    covered, widths = np.array(covered), np.array(widths)
    assert 0.91 < covered[:, :50].mean() < 0.98
    assert covered[:, 50:].mean() > 0.87
    assert widths[:, 50:].mean() > 1.4 * widths[:, :50].mean()


@needs_stochtree
@pytest.mark.slow
def test_chains_are_pooled_until_the_seed_moves_the_estimate_little():
    task, _ = many_areas(0, 20, 0)
    short = Bart(trees=10, burn_in=25, draws=25, thin=1, tolerance=0.15, max_chains=30)
    runs = [list(short.answers(task, rng(seed)).values()) for seed in range(6)]
    shares, se = np.array(
        [[(answer.shares[0], answer.se[0]) for answer in found] for found in runs]
    ).T
    moved = np.sqrt(np.mean(shares.var(axis=1, ddof=1) / se.mean(axis=1) ** 2))
    assert moved == pytest.approx(0.15, abs=0.04)
    for first, *_ in runs:
        assert first.diagnostics["seed_error"] < 0.15
        assert 4 < first.diagnostics["chains"] == len(first.draws) / 25


@needs_stochtree
def test_at_the_cap_it_reports_the_error_it_reached_and_a_seed_repeats():
    strict = QUICK.model_copy(update={"tolerance": 1e-6, "max_chains": 5})
    first, again = (answer(strict, national(people())) for _ in range(2))
    assert first.diagnostics["chains"] == 5
    assert first.diagnostics["seed_error"] > 1e-6
    assert np.array_equal(first.draws, again.draws)


def test_many_settled_areas_do_not_hide_an_unsettled_nation():
    settled = np.tile([0.4, 0.6], 4)
    unsettled = settled + np.repeat([-0.1, 0.1], 4)
    draws = {f"A{i}": settled for i in range(50)} | {"N": unsettled}
    answers = {a: pb.Answer.from_draws(np.c_[x, 1 - x, 0 * x]) for a, x in draws.items()}
    assert seed_error(pb.Estimate(("a", "b", "c"), answers), 4, "N") == pytest.approx(3**-0.5)


@needs_stochtree
def test_with_plenty_of_data_it_post_stratifies_the_options_that_stand():
    frame = pd.concat([people(20_000, 0, "X"), people(20_000, 1, "Y")], ignore_index=True)
    frame.loc[(frame.index % 3 == 0) & (frame["area"] == "X") & (frame["sex"] == "f"), "vote"] = "c"
    frame.loc[(frame.index % 2 == 0) & (frame["age"] == "18-34"), "vote"] = pb.NOT_VOTING
    task = task_of(
        pb.Poll.from_frame(
            frame, [*"abcd"], (SEX, AGE), area="N", end=DAY, outside=[pb.NOT_VOTING]
        ),
        population=census("XY"),
        areas=("X", "Y", "N"),
        nation="N",
        sizes={"X": 1, "Y": 3},
        absent={"X": ["d"], "Y": ["c", "d"]},
    )
    found = QUICK.model_copy(update={"burn_in": 100}).answers(task, rng())
    for area, rows in frame.groupby("area"):
        direct = pd.crosstab([rows["sex"], rows["age"]], rows["vote"], normalize="index")
        votes = census()["count"].to_numpy() @ direct.reindex(columns=task.options, fill_value=0)
        assert found[area].shares == pytest.approx((votes / votes.sum()).to_numpy(), abs=0.01)
    assert found["Y"].upper[2:].tolist() == [0, 0]
    assert found["N"].shares == pytest.approx((found["X"].shares + 3 * found["Y"].shares) / 4)


@needs_stochtree
@pytest.mark.parametrize("covariate", [SEX, AGE])
def test_a_table_of_two_or_three_cells_is_split_whatever_their_order(covariate):
    frame, level = people(3000), covariate.levels[1]
    frame["vote"] = np.where((frame[covariate.name] == level) ^ (frame.index % 10 == 0), "a", "b")
    population = pd.DataFrame({"area": "X", covariate.name: covariate.levels})
    population["count"] = np.where(population[covariate.name] == level, 1000, 1)
    found = answer(QUICK, task_of(poll_of(frame, [covariate]), population=population))
    assert found.shares[0] == pytest.approx(0.9, abs=0.03)


@needs_stochtree
def test_a_level_that_nobody_in_the_poll_has_widens_the_interval():
    full, gap = people(3000), people(6000).query("age != '60+'")
    assert answer(QUICK, national(gap)).se[0] > 3 * answer(QUICK, national(full)).se[0]


@needs_stochtree
def test_the_estimate_is_for_the_latest_period():
    early, late = people(3000, 0, lean=-0.5), people(3000, 1, lean=0.5)
    polls = poll_of(early, days_before=21), poll_of(late)
    both = answer(QUICK, task_of(*polls, population=census()))
    assert both.shares == pytest.approx(answer(QUICK, national(late)).shares, abs=0.015)


@needs_stochtree
def test_a_unanimous_poll_of_one_cell_leaves_some_doubt():
    found = answer(QUICK, national(people(10).assign(sex="f", age="60+", vote="a")))
    assert found.lower[0] < 0.9 < found.upper[0]


@needs_stochtree
def test_a_large_frame_is_predicted_as_stochtree_predicts_a_small_one(monkeypatch):
    task, _ = many_areas(0, 10, 2)
    walked = answer(QUICK, task, area="A0")
    monkeypatch.setattr(trees, "_MANY_CELLS", 0)
    assert answer(QUICK, task, area="A0").draws == pytest.approx(walked.draws, abs=1e-5)
