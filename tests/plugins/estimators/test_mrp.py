from dataclasses import replace
from datetime import timedelta
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from scipy import stats
from scipy.special import expit

import pollbench as pb
from pollbench.plugin.registry import Registry
from pollbench_benchmarks.elections.us_1988_cbs import Us1988Cbs
from pollbench_plugins.estimators import Mrp
from support import AGE, DAY, OPTIONS, SEX, answer, census, people, poll_of, rng, run, task_of

SHARES = census()["count"].to_numpy() / 100
SEXES, AGES = np.indices((2, 3)).reshape(2, -1)


@pytest.mark.real_data(*Us1988Cbs.files)
def test_the_reference_model_agrees_with_rstanarm_on_the_1988_polls():
    (model,) = (spec for spec in Us1988Cbs.line_up if "formula" in spec)
    rows = run("us-1988-cbs", estimators=f"{model},draws=8000", sources="census88").estimates
    states = rows.query("option == 'Bush' and level == 'area'").set_index("area")
    reference = pd.read_csv(Path(__file__).parents[2] / "reference" / "us-1988-cbs-mrp.csv")
    states = states.loc[reference["state"]]
    assert states["estimate"].tolist() == pytest.approx(reference["mean"].tolist(), abs=0.006)
    assert states["se"].tolist() == pytest.approx(reference["sd"].tolist(), rel=0.1)


@pytest.mark.slow
def test_on_data_from_its_own_model_it_covers_95_percent():
    areas = tuple(f"{i:02}" for i in range(20))
    area, sex, age = np.indices((20, 2, 3)).reshape(3, -1)
    cells = pb.Table({pb.Variable("area", areas): area, SEX: sex, AGE: age})
    nesting = {"region": {name: str(i % 4) for i, name in enumerate(areas)}}
    covered = []
    for draw in map(rng, range(150)):
        x, counts = stats.zscore(draw.normal(size=20)) / 2, draw.gamma(2, size=120)
        logits = draw.normal(0, 2.5, 3) @ [np.ones(120), sex - 0.5, x[area]]
        for levels in (age, area % 4, area):
            logits += draw.normal(0, draw.exponential(), 20)[levels]
        odds = counts * np.exp(0.3 * age) * (area >= 2)
        asked = draw.choice(120, 1000, p=odds / odds.sum())
        votes = (draw.random(1000) > expit(logits[asked])).astype(int)
        table = cells.take(asked).assign(pb.Variable("vote", OPTIONS), votes)
        task = task_of(
            pb.Poll.from_table(table, area="N", end=DAY),
            population=pb.Cells(cells.assign(pb.Variable("count"), counts), election=None),
            areas=areas,
            predictors={"x": dict(zip(areas, x, strict=True))},
            nesting=nesting,
        )
        truths = np.bincount(area, counts * expit(logits)) / np.bincount(area, counts)
        found = Mrp(draws=1000).answers(task, draw).values()
        covered += [a.lower[0] <= t <= a.upper[0] for a, t in zip(found, truths, strict=True)]
    assert 0.93 <= np.mean(covered) <= 0.97


def test_areas_are_pooled_and_one_with_no_respondents_follows_its_predictor():
    leans = dict(zip("ABCDEFGHIJ", np.linspace(-0.8, 0.8, 10), strict=True))
    frame = pd.concat([people(300, i, area, lean) for i, (area, lean) in enumerate(leans.items())])
    areas = [*leans, "low", "high"]
    predictors = {"previous": leans | {"low": -0.8, "high": 0.8}}
    task = task_of(
        poll_of(frame, area="N"), population=census(areas), areas=areas, predictors=predictors
    )
    found = Mrp().answers(task, rng())
    sex, age = np.indices((2, 3)).reshape(2, -1)
    for area, lean in predictors["previous"].items():
        truth = stats.norm.cdf(lean + 0.7 * sex - 0.6 * age + 0.4) @ census()["count"] / 100
        assert found[area].shares[0] == pytest.approx(truth, abs=0.04)
    assert found["E"].se[0] < task.in_area("E").poll.se()[0]
    assert found["low"].se[0] > found["A"].se[0]


def test_with_plenty_of_data_it_is_post_stratification():
    frame = people(100_000)
    frame.loc[(frame.index % 5 == 0), "vote"] = "c"
    direct = pd.crosstab([frame["sex"], frame["age"]], frame["vote"], normalize="index")
    found = answer(Mrp(), task_of(poll_of(frame, options=("a", "b", "c")), population=census()))
    assert found.shares == pytest.approx(census()["count"].to_numpy() @ direct / 100, abs=0.003)


def test_a_level_that_nobody_in_the_poll_has_widens_the_interval():
    full, gap = (
        answer(Mrp(), task_of(poll_of(frame), population=census()))
        for frame in (people(), people(800).query("age != '60+'"))
    )
    assert gap.se[0] > 1.5 * full.se[0]


def probit_share(lean=0.0, weights=SHARES):
    return stats.norm.cdf(lean + 0.7 * SEXES - 0.6 * AGES + 0.4) @ weights / weights.sum()


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ("vote ~ sex * age", "sex * age"),
        ("sex:age", "sex * age"),
        ("0 + age", "age"),
        ("sex * x + I(x^2) - sex:x", "sex + x + I(x**2)"),
        ("age / log(x)", "age + age:np.log(x)"),
    ],
)
def test_fixed_effects_agree_with_statsmodels(ours, theirs):
    frame = people(20_000).assign(x=rng(1).integers(1, 5, 20_000))
    frame.loc[(frame["x"] == 2) & (frame["sex"] == "f") & (frame["age"] == "60+"), "vote"] = "a"
    cells = pd.concat(
        [census().assign(x=x, count=lambda f, x=x: f["count"] * x**2) for x in (1, 2, 4)]
    )
    task = task_of(poll_of(frame, (SEX, AGE, "x")), population=cells)
    peer = smf.glm(
        f"y ~ {theirs}", frame.assign(y=1 * (frame["vote"] == "a")), family=sm.families.Binomial()
    )
    expected = np.average(peer.fit().predict(cells), weights=cells["count"])
    assert answer(Mrp(formula=ours), task).shares[0] == pytest.approx(expected, abs=0.001)


def test_varying_slopes_follow_each_areas_own_gap():
    gaps, parts = dict(zip("ABCDEF", np.linspace(-0.6, 0.6, 6), strict=True)), []
    for i, (area, gap) in enumerate(gaps.items()):
        part = people(4000, i, area)
        chance = 0.5 + gap * ((part["sex"] == "m") - 0.4)
        parts.append(part.assign(vote=np.where(rng(10 + i).random(4000) < chance, "a", "b")))
    men = census(gaps).query("sex == 'm'").astype({"sex": pd.CategoricalDtype(SEX.levels)})
    task = task_of(poll_of(pd.concat(parts), area="N"), population=men, areas=list(gaps))
    truths = [0.5 + 0.6 * gap for gap in gaps.values()]
    sloped, flat = (
        [a.shares[0] for a in Mrp(formula=formula).answers(task, rng()).values()]
        for formula in ("sex + (1 + sex | area)", "sex + (1 | area)")
    )
    assert sloped == pytest.approx(truths, abs=0.03)
    assert flat == pytest.approx([0.5] * 6, abs=0.03)


def nested_task(leans, unpolled=(), n=1500, **more):
    """Areas named by their region's letter, which all lean as their region does."""
    areas = [f"{region}{i}" for region in leans for i in range(4)]
    polled = [area for area in areas if area not in unpolled]
    frame = pd.concat([people(n, i, a, leans[a[0]]) for i, a in enumerate(polled)])
    return task_of(
        poll_of(frame, area="all"),
        population=census(areas),
        areas=[*areas, "all"],
        nation="all",
        nesting={"region": {area: area[0] for area in areas}},
        **{"sizes": {area: 1 + 9 * (area[0] == "N") for area in areas}} | more,
    )


@pytest.mark.parametrize(
    "model", [Mrp(), Mrp(apart="region"), Mrp(formula="sex + age + (1|region/area)")]
)
def test_an_unpolled_area_follows_its_region_and_the_nation_adds_up_by_size(model):
    task = nested_task({"N": -0.7, "S": 0.7, "W": 0.0}, unpolled=["N3", "S3"])
    found = model.answers(task, rng())
    assert found["N3"].shares[0] == pytest.approx(probit_share(-0.7), abs=0.03)
    assert found["S3"].shares[0] == pytest.approx(probit_share(0.7), abs=0.03)
    total = sum(size * found[area].draws for area, size in task.sizes.items()) / 48
    assert found["all"].draws == pytest.approx(total)
    assert model.answers(task, rng())["all"].shares.tolist() == found["all"].shares.tolist()


def test_regions_fitted_apart_share_nothing():
    first, second = (
        Mrp(apart="region").answers(nested_task({"N": -0.7, "S": lean}), rng()) for lean in (0, 1)
    )
    assert first["N0"].shares.tolist() == second["N0"].shares.tolist()
    empty = nested_task({"N": 0, "S": 0}, unpolled=["S0", "S1", "S2", "S3"])
    found = Mrp(apart="region").answers(empty, rng())
    assert isinstance(found["N0"], pb.Answer)
    assert found["S0"].reason == "S has too few respondents to be fitted apart"
    assert found["all"].reason.endswith(f"and S0 has no estimate: {found['S0'].reason}")


def test_the_nation_is_never_taken_for_an_unpolled_area():
    task = nested_task({"N": -0.7, "S": 0.7}, sizes={})
    assert "no sizes" in Mrp().answers(task, rng())["all"].reason
    national = task.with_population(pb.Cells(census(["all"]), election=None))
    found = Mrp().answers(national, rng())
    assert found["all"].shares[0] == pytest.approx(
        (probit_share(-0.7) + probit_share(0.7)) / 2, abs=0.012
    )
    assert found["all"].se[0] < 0.01
    assert "no population" in found["N0"].reason


def test_a_party_gets_nothing_where_it_does_not_stand_and_loses_nothing_by_it():
    frame = pd.concat([people(4000, i, area) for i, area in enumerate("XYZ")], ignore_index=True)
    frame.loc[(frame["area"] == "Z") & (frame.index % 5 < 2), "vote"] = "c"
    frame.loc[0, "vote"] = "c"
    absent = {"X": ["c"], "Y": ["c"], "unpolled": ["a"], "unopposed": ["a", "c"]}
    areas = [*absent, "Z"]
    poll = poll_of(frame, options=("a", "b", "c"), area="N")
    task = task_of(poll, population=census(areas), areas=areas, absent=absent)
    found = Mrp().answers(task, rng())
    assert found["X"].upper[2] == found["unpolled"].upper[0] == 0
    assert found["unopposed"].shares.tolist() == [0, 1, 0]
    assert found["X"].shares[0] == pytest.approx(probit_share(), abs=0.02)
    assert found["Z"].shares[2] == pytest.approx(0.4, abs=0.02)
    assert found["Z"].diagnostics["named_absent_option"] == 1


def test_turnout_and_third_parties_have_stages_and_formulas_of_their_own():
    frame, draw = people(60_000), rng(1)
    turnout = frame["age"].map({"18-34": 0.2, "35-59": 0.6, "60+": 0.9})
    frame.loc[(frame["sex"] == "m") & (draw.random(60_000) < 0.5), "vote"] = "other"
    stated = frame.assign(turnout=turnout)
    frame.loc[draw.random(60_000) > turnout, "vote"] = pb.NOT_VOTING
    voting, major = np.array([0.2, 0.6, 0.9])[AGES], 1 - 0.5 * SEXES

    def share(model, rows=frame, voters=False):
        outside = [pb.NOT_VOTING, "other"]
        poll = pb.Poll.from_frame(rows, OPTIONS, (SEX, AGE), area="X", end=DAY, outside=outside)
        cells = pb.Cells(census(), election=None, voters=voters)
        return pytest.approx(answer(model, task_of(poll, population=cells)).shares[0], abs=0.008)

    assert share(Mrp()) == probit_share(weights=SHARES * voting * major)
    assert share(Mrp(), stated) == probit_share(weights=SHARES * voting * major)
    assert share(Mrp(turnout="1")) == probit_share(weights=SHARES * major)
    assert share(Mrp(third_party="1")) == probit_share(weights=SHARES * voting)
    assert share(Mrp(), voters=True) == probit_share(weights=SHARES * major)


def test_opinion_is_predicted_at_the_tasks_date():
    leans = {28: -0.3, 21: -0.2, 14: -0.1, 7: 0.0, 0: 0.1}
    frames = {days: people(10_000, days, lean=lean) for days, lean in leans.items()}
    task = task_of(*(poll_of(f, days_before=d) for d, f in frames.items()), population=census())
    now = answer(Mrp(), task)
    assert now.shares[0] == pytest.approx(probit_share(0.1), abs=0.012)
    timeless = answer(Mrp(formula="sex + age"), task)
    assert timeless.shares[0] == pytest.approx(probit_share(-0.1), abs=0.012)
    assert answer(Mrp(), replace(task, date=DAY + timedelta(28))).se[0] > 3 * now.se[0]
    dated = pd.concat([frame.assign(date=DAY - timedelta(d)) for d, frame in frames.items()])
    one_poll = answer(Mrp(), task_of(poll_of(dated), population=census()))
    assert one_poll.shares == pytest.approx(now.shares)


def test_the_formula_that_it_reports_is_the_one_that_it_fitted():
    task = nested_task({"N": -0.7, "S": 0.7}, n=200)
    task = replace(task, predictors={"last time": {a: i for i, a in enumerate(task.areas)}})
    found = Mrp().answers(task, rng())["N0"]
    formula = found.diagnostics["formula"]
    assert formula == "sex + scale(`last time`) + (1|age) + (1|region) + (1|area)"
    assert Mrp(formula=formula).answers(task, rng())["N0"].shares == pytest.approx(found.shares)


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("sex + 1|age", "write a varying effect as"),
        ("sex +", "nothing after a"),
        ("sex age", "cannot read the formula"),
        ("0", "no terms"),
        ("(0|area)", "nothing to vary"),
        ("(1|log(age))", "a group must be"),
        ("sex:walk(period)", "by itself"),
        ("open('made-by-a-formula','w')", "cannot use open"),
    ],
)
def test_a_bad_formula_is_refused_before_the_run(formula, message):
    with pytest.raises(pb.InputError, match=message):
        Registry().get(pb.Estimator, f"mrp:formula=({formula})")


def test_a_formula_cannot_reach_a_variable_outside_the_entry():
    task = task_of(poll_of(people()), population=census())
    assert "the formula has race" in answer(Mrp(formula="(1|race)"), task).reason
    assert "takes age for a number" in answer(Mrp(formula="log(age)"), task).reason


def test_a_party_that_stands_in_no_polled_area_is_not_guessed_at():
    frame = pd.concat([people(seed=i, area=area) for i, area in enumerate("XY")])
    poll = poll_of(frame, options=("a", "b", "c"), area="N")
    task = task_of(poll, population=census("XYZ"), areas=list("XYZ"), absent={"X": "c", "Y": "c"})
    found = Mrp().answers(task, rng())
    assert found["X"].shares[2] == 0
    assert found["Z"].reason == "c stands in no area with a poll"
