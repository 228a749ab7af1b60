"""Raking meets a number's mean."""

import subprocess

import numpy as np
import pytest

import pollbench as pb
from pollbench_plugins.estimators import Raking
from support import AGE, SEX, answer, people, poll_of, rng, task_of

YEARS, INCOME = pb.Variable("years"), pb.Variable("income")
IN_R = """
suppressMessages(library(survey))
poll <- read.csv("poll.csv"); census <- read.csv("census.csv")
terms <- ~ sex + age + years + income
totals <- colMeans(model.matrix(terms, census)) * sum(poll$base_weight)
design <- svydesign(~1, weights = ~base_weight, data = poll)
raked <- calibrate(design, terms, totals, calfun = "raking", epsilon = 1e-12)
found <- svymean(~ as.numeric(vote == "a"), raked)
cat(format(c(coef(found), SE(found)), digits = 12))
"""


def with_numbers(n, seed, older):
    frame, draw = people(n, seed), rng(seed + 100)
    years = draw.normal(48 + older + 6 * (frame["vote"] == "a"), 15).round()
    return frame.assign(years=years, income=draw.lognormal(10, 0.5, n))


POLL = with_numbers(400, 0, 5).assign(base_weight=rng(5).uniform(0.5, 2, 400))
CENSUS = with_numbers(300, 1, 0).drop(columns="vote")
ALL = (SEX, AGE, YEARS, INCOME)
CELLS = pb.Cells(CENSUS.assign(count=1), election=None)


def raked(poll=POLL, population=CELLS, covariates=ALL, **parameters):
    return answer(Raking(**parameters), task_of(poll_of(poll, covariates), population=population))


def test_it_agrees_with_r_from_every_kind_of_source(r_survey, tmp_path):
    POLL.to_csv(tmp_path / "poll.csv")
    CENSUS.to_csv(tmp_path / "census.csv")
    said = subprocess.run(["Rscript", "-e", IN_R], cwd=tmp_path, capture_output=True, check=True)
    moments = pb.Moments(CELLS.variables, {"X": CELLS.moments()}, election=None)
    for population in (CELLS, moments, pb.Records(CENSUS, election=None)):
        found = raked(population=population, population_error=False)
        expected = list(map(float, said.stdout.split()))
        assert [found.shares[0], found.se[0]] == pytest.approx(expected, abs=1e-6, rel=0)


def test_a_surveys_error_in_the_mean_is_carried():
    records = pb.Records(CENSUS, election=None)
    whole, own = (raked(POLL, records, [YEARS], population_error=on) for on in (True, False))
    slope = np.polyfit(POLL["years"], POLL["vote"] == "a", 1, w=np.sqrt(own.weights))[0]
    assert whole.se[0] ** 2 - own.se[0] ** 2 == pytest.approx((slope * CENSUS["years"].sem()) ** 2)


def test_the_leverage_is_that_of_a_regression():
    table = poll_of(POLL, ALL).interviews.assign(pb.Variable("count"), np.ones(400))
    cells = CELLS.cells()
    margins = [cells.collapse([variable.name]) for variable in ALL]
    leverage = pb.calibrate(table, margins).regression(np.ones(400)).leverage()
    x = table.indicators() / table.indicators().max(axis=0)
    assert leverage == pytest.approx(np.diag(x @ np.linalg.pinv(x, 1e-10)))


def test_a_blank_gets_the_mean_factor_and_the_rest_meet_the_mean():
    poll = POLL.assign(years=POLL["years"].mask(POLL.index < 40))
    found = raked(poll, covariates=[YEARS])
    assert found.diagnostics["kept_with_missing_covariate"] == 40
    weights, base = found.weights, poll["base_weight"].to_numpy()
    mean = np.average(poll["years"][40:], weights=weights[40:])
    assert mean == pytest.approx(CENSUS["years"].mean())
    assert weights[:40] / base[:40] == pytest.approx(weights[40:].sum() / base[40:].sum())


def test_bounds_and_the_mean_both_hold():
    weights = raked(max_weight=2).weights
    assert raked().weights.max() > weights.max() == 2
    assert np.average(POLL["years"], weights=weights) == pytest.approx(CENSUS["years"].mean())


def test_a_mean_beyond_every_respondent_is_refused():
    found = raked(POLL.assign(years=POLL["years"].clip(60)))
    assert found.reason == "no weights can meet this margin: years"


def test_a_number_that_never_varies_changes_nothing():
    cells = pb.Cells(CENSUS.assign(count=rng().random(300), years=0.1), election=None)
    found = raked(POLL.assign(years=0.1), cells, [SEX, YEARS])
    assert found.shares == pytest.approx(raked(POLL, cells, [SEX]).shares)


def test_adjust_quotes_it_and_meets_each_areas_mean():
    poll = POLL.assign(area=["X", "Y"] * 200)[["area", "sex", "years", "vote"]]
    census = CENSUS.assign(area=["X", "Y", "Y"] * 100)[["area", "sex", "years"]]
    recodes = {"years": {"numeric": True}}
    found = pb.adjust(poll, "vote", census, recodes=recodes, population_weight="equal")
    assert found.lead == "total-error:of=raking"
    means = found.margins[found.margins["level"] == "mean"].set_index("area")["after"]
    expected = {"all": census["years"].mean(), **census.groupby("area")["years"].mean()}
    assert means.to_dict() == pytest.approx(expected)
