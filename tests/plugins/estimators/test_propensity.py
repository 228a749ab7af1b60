"""`ipw` and `doubly-robust`, against the paper's equations solved another way."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy.optimize import root
from scipy.special import expit

import pollbench as pb
from pollbench_plugins.estimators import DoublyRobust, Ipw, Raking
from pollbench_plugins.weighting.logit import fit_logit
from support import AGE, SEX, answer, census, people, poll_of, rng, task_of

BOTH = pytest.mark.parametrize("estimator", [Ipw(), DoublyRobust()], ids=lambda e: e.name)
Z = pb.Variable("z")
POLL = people(300).assign(
    base_weight=rng(1).uniform(0.5, 2, 300), turnout=rng(2).uniform(0, 1, 300)
)
POLL["z"] = rng(3).normal(0.8 * (POLL["vote"] == "a"))
SURVEY = people(200, 4).drop(columns="vote")
SURVEY = SURVEY.assign(z=rng(5).normal(size=200), weight=rng(6).uniform(1, 3, 200))


def terms(frame):
    columns = [frame["sex"] == "m", frame["age"] == "35-59", frame["age"] == "60+", frame["z"]]
    return np.column_stack([np.ones(len(frame)), *columns]).astype(float)


X, REFERENCE = terms(POLL), terms(SURVEY)
VOTES = np.column_stack([POLL["turnout"] * (POLL["vote"] == option) for option in "ab"])


def logit_solving(x, weights, totals, offset=0):
    def gap(theta):
        return (weights * expit(x @ theta + offset)) @ x - totals

    return root(gap, np.zeros(x.shape[1]), tol=1e-13).x


def papers_share(modelled, base, d):
    """Chen, Li and Wu's estimate, where the population is a billion times the poll."""
    base, d, offset = base / base.sum(), d / d.sum(), -np.log(1e9)
    weights = base / expit(X @ logit_solving(REFERENCE, 1e9 * d, base @ X, offset) + offset)
    totals = []
    for y in VOTES.T:
        beta = logit_solving(X, base, (base * (300 * y + base @ y) / 301) @ X)
        fitted, predicted = (modelled * expit(x @ beta) for x in (X, REFERENCE))
        totals.append(d @ predicted + np.average(y - fitted, weights=weights))
    return totals[0] / sum(totals)


def variance_by_differences(share, weights):
    nudged = weights * (1 + 1e-4 * np.eye(len(weights)))
    influence = (np.array(list(map(share, nudged))) - share(weights)) / 1e-4
    return len(weights) * influence.var(ddof=1)


@BOTH
def test_the_estimate_and_both_parts_of_its_se_are_the_papers(estimator):
    task = task_of(poll_of(POLL, [SEX, AGE, Z]), population=pb.Records(SURVEY, election=None))
    whole = answer(estimator, task)
    own = answer(type(estimator)(population_error=False), task)
    modelled, base, d = estimator != Ipw(), POLL["base_weight"].values, SURVEY["weight"].values
    assert whole.shares[0] == pytest.approx(papers_share(modelled, base, d), abs=1e-6)
    of_poll = variance_by_differences(lambda w: papers_share(modelled, w, d), base)
    of_source = variance_by_differences(lambda w: papers_share(modelled, base, w), d)
    assert own.se[0] == pytest.approx(np.sqrt(of_poll), rel=1e-3)
    assert np.sqrt(whole.se[0] ** 2 - own.se[0] ** 2) == pytest.approx(np.sqrt(of_source), rel=1e-3)
    assert (own.source_se, whole.source_se[0]) == (None, pytest.approx(of_source**0.5, rel=1e-3))


@BOTH
@pytest.mark.parametrize("scale", [1e-6, 1e6])
def test_with_one_covariate_it_is_poststratification_on_any_scale(estimator, scale):
    poll, cells = poll_of(people(), [AGE]), census()
    found = answer(estimator, task_of(poll, population=cells.assign(count=cells["count"] * scale)))
    expected = answer(Raking(), task_of(poll, population=cells))
    assert [*found.shares, *found.se] == pytest.approx([*expected.shares, *expected.se])


@pytest.mark.parametrize("wrong", ["response", "vote", "both"])
def test_either_model_may_be_wrong(wrong):
    """The poll holds each cell's expected votes, so any error is bias."""
    cells = census()
    male, old = 1 * (cells["sex"] == "m"), 1 * (cells["age"] == "60+")
    response = np.exp(male + old - 2.5 * (male & old) * (wrong != "vote"))
    chance = expit(1.5 * male + 2 * old - 0.5 - 4 * (male & old) * (wrong != "response"))
    polled, truth = cells["count"] * response, np.average(chance, weights=cells["count"])
    rows = pd.concat(
        cells.assign(vote=vote, base_weight=polled * part)
        for vote, part in (("a", chance), ("b", 1 - chance))
    )
    task = task_of(poll_of(pd.concat([rows] * 500)), population=cells)
    ipw, robust = (abs(answer(e, task).shares[0] - truth) for e in (Ipw(), DoublyRobust()))
    assert ipw < 1e-8 if wrong == "vote" else ipw > 0.005
    assert robust > 0.005 if wrong == "both" else robust < 1e-4


def test_the_weights_give_the_shares_and_treat_blanks_as_raking_does():
    frame = people().assign(base_weight=rng().uniform(0.5, 2, 400))
    frame.loc[:30, "age"] = None
    task = task_of(poll_of(frame, [AGE]), population=census())
    found = answer(Ipw(), task)
    assert found.diagnostics["kept_with_missing_covariate"] == 31
    assert found.weights == pytest.approx(answer(Raking(), task).weights)
    assert found.shares[0] == pytest.approx(np.average(frame["vote"] == "a", weights=found.weights))


def test_a_category_that_votes_one_way_keeps_the_fit_finite():
    frame = people()
    frame.loc[frame["age"] == "18-34", "vote"] = "a"
    task = task_of(poll_of(frame), population=census())
    found, raked = (answer(estimator, task) for estimator in (DoublyRobust(), Raking()))
    assert [*found.shares, *found.se] == pytest.approx([*raked.shares, *raked.se], abs=0.005)


def test_the_logit_agrees_with_statsmodels():
    rng = np.random.default_rng(0)
    x = np.column_stack([np.ones(40), rng.normal(size=(40, 4))])
    rates = expit(x @ [-3, 2, 1, 0, -1] + rng.normal(size=40))
    totals = rng.dirichlet(np.ones(40))
    theirs = sm.GLM(rates, x, sm.families.Binomial(), var_weights=totals).fit(tol=1e-12)
    assert fit_logit(x, rates, totals) == pytest.approx(theirs.params, abs=1e-7)


def test_a_logit_with_extreme_log_odds_solves_its_equations():
    x = np.column_stack([np.ones(5), [0, 0.1, 0.2, 0.3, 100]])
    rates, totals = np.array([0.99, 0.9, 0.1, 0.01, 0.001]), np.full(5, 0.2)
    logits = x @ fit_logit(x, rates, totals)
    assert logits.min() < -100
    assert totals * expit(logits) @ x == pytest.approx(totals * rates @ x, abs=1e-7)


def test_a_logit_that_stops_short_of_its_solution_is_refused(monkeypatch):
    monkeypatch.setattr("pollbench_plugins.weighting.logit._AIM", 0.01)
    task = task_of(poll_of(POLL, [SEX, AGE, Z]), population=pb.Records(SURVEY, election=None))
    assert answer(DoublyRobust(), task).reason == "the logit of the vote does not converge"


@BOTH
@pytest.mark.parametrize(
    ("frame", "reason"),
    [
        (people(39), "needs 10 respondents for each of its 4 parameters"),
        (people().query("age != '60+'"), "no respondent has age=60+"),
        (people().assign(age=None), "every respondent lacks age"),
    ],
)
def test_a_thin_area_is_refused(estimator, frame, reason):
    assert answer(estimator, task_of(poll_of(frame), population=census())).reason == reason


def test_a_poll_that_no_propensity_explains_is_refused():
    cells = census().query("(sex == 'm') == (age == '60+')")
    found = answer(Ipw(), task_of(poll_of(people()), population=cells))
    assert found.reason.startswith("no chances of responding give the poll's")


def test_adjust_runs_it_when_it_is_named():
    found = pb.adjust(people().drop(columns="area"), "vote", census(), estimators="ipw")
    expected = answer(Ipw(), task_of(poll_of(people()), population=census()))
    assert found.weights["ipw"].to_numpy() == pytest.approx(expected.weights)
