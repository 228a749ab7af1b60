"""The manual's estimators from parts keep the laws, and agree with independent calculations."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf

import pollbench as pb
from pollbench_plugins.estimators import Raking
from support import AGE, DAY, SEX, answer, census, people, poll_of, rng, task_of

PAGE = (Path(__file__).parents[1] / "docs/plugins.md").read_text("utf-8")
SEX_ONLY = pd.DataFrame({"area": "X", "sex": SEX.levels, "count": [1, 1]})


def example(name):
    if name == "Logit":
        pytest.importorskip("sklearn")
    (block,) = (b for b in re.findall(r"```python\n(.*?)```", PAGE, re.S) if f"class {name}(" in b)
    exec(block, found := {"__name__": "example"})
    return found[name]()


def margins():
    tables = [
        census().groupby(["area", name], as_index=False)["count"].sum() for name in ("sex", "age")
    ]
    return pb.Margins(tables, election=None)


def weighted_people(n=600):
    frame = people(n).assign(base_weight=rng(1).lognormal(sigma=0.4, size=n))
    return frame.assign(a=1.0 * (frame["vote"] == "a"))


@pytest.mark.parametrize("name", ["Greg", "Odds", "Logit"])
@pytest.mark.slow
def test_the_examples_keep_the_laws(name):
    estimator = example(name)
    type(estimator).claims = ("narrows-with-n", "absent-gets-zero", "doubts-unanimous-poll")
    # Refits are slow, and `classifier` takes the same code through every law.
    laws = ["answers-or-refuses", "absent-gets-zero"] if name == "Logit" else ()
    found = pb.check(estimator, laws=laws, examples=5, replicates=50)
    assert set(found["status"]) == {"passed"}, found.to_string()


def test_greg_from_margins_is_the_regression_estimate_with_its_sandwich_se():
    frame, cells = weighted_people(), census()
    found = answer(example("Greg"), task_of(poll_of(frame), population=margins()))
    fit = smf.wls("a ~ sex + age", frame, weights=frame["base_weight"]).fit(cov_type="HC0")
    dummies = pd.get_dummies(cells[["sex", "age"]], drop_first=True, dtype=float)
    means = np.average(dummies, axis=0, weights=cells["count"])
    expected = fit.t_test(np.append(1, means))
    assert found.shares[0] == pytest.approx(expected.effect[0], abs=1e-12)
    assert found.se[0] == pytest.approx(expected.sd.item() * np.sqrt(600 / 599))


def test_greg_takes_a_number_to_its_mean_whatever_its_unit():
    frame = weighted_people().assign(income=rng(2).normal(5e7, 1e7, 600))
    income = pb.Variable("income")
    moments = pb.Moments([income], {"X": ([5.2e7], [[1e14]])}, election=None)
    found = answer(example("Greg"), task_of(poll_of(frame, [income]), population=moments))
    assert np.average(frame["income"], weights=found.weights) == pytest.approx(5.2e7)


def test_greg_on_one_variable_has_rakings_errors_from_a_survey_and_clusters():
    frame = weighted_people().assign(design_cluster=np.arange(600) // 30)
    survey = pb.Records(people(200, seed=5).drop(columns="vote"), election=None)
    task = task_of(poll_of(frame, [AGE]), population=survey)
    found, raked = answer(example("Greg"), task), answer(Raking(), task)
    assert raked.source_se.min() > 0.005
    for name in ("shares", "se", "source_se", "lower", "weights"):
        assert getattr(found, name) == pytest.approx(getattr(raked, name))


def test_odds_are_those_of_a_logit_on_the_stacked_records():
    frame = weighted_people()
    records = people(300, seed=5).drop(columns="vote").assign(weight=rng(3).uniform(1, 3, 300))
    task = task_of(poll_of(frame), population=pb.Records(records, election=None))
    both = pd.concat([frame.assign(y=0), records.assign(y=1)], ignore_index=True)
    weights = np.concatenate([w / w.sum() for w in (frame["base_weight"], records["weight"])])
    fit = smf.glm("y ~ sex + age", both, family=sm.families.Binomial(), var_weights=weights).fit()
    odds = fit.predict(frame) / (1 - fit.predict(frame))
    expected = np.average(frame["a"], weights=frame["base_weight"] * odds)
    assert answer(example("Odds"), task).shares[0] == pytest.approx(expected)


class Glm(pb.Estimator):
    name, uses_population = "glm", True

    def estimate(self, task, rng):
        def fit(x, y, weights):
            return sm.GLM(y, x, sm.families.Binomial(), freq_weights=weights).fit().predict

        return pb.poststratify(task, fit, rng, draws=400, matrix="full-rank")


def test_a_post_stratified_logit_has_the_estimate_and_se_of_the_delta_method():
    frame, cells = weighted_people(1500).drop(columns="base_weight"), census()
    fit = smf.logit("a ~ sex + age", frame).fit(disp=False)
    chances, shares = fit.predict(cells).to_numpy(), cells["count"].to_numpy() / 100
    x = sm.add_constant(pd.get_dummies(cells[["sex", "age"]], drop_first=True, dtype=float))
    slope = (shares * chances * (1 - chances)) @ x.to_numpy()
    found = answer(Glm(), task_of(poll_of(frame), population=cells))
    assert found.shares[0] == pytest.approx(shares @ chances, abs=0.002)
    assert found.se[0] == pytest.approx(np.sqrt(slope @ fit.cov_params() @ slope), rel=0.1)


def test_an_unknown_kind_of_matrix_is_an_error():
    with pytest.raises(ValueError, match="matrix must be one of"):
        pb.poststratify(task_of(poll_of(people()), population=census()), print, rng(), matrix="x")


@pytest.mark.parametrize(("name", "slack"), [("Greg", 1e-9), ("Odds", 1e-6), ("Logit", 0.005)])
@pytest.mark.parametrize("voters", [False, True])
def test_turnout_undecideds_and_absent_options_need_no_code(name, slack, voters):
    answers = ["a", "b", "c", pb.UNDECIDED, pb.NOT_VOTING]
    counts = {"f": [1200, 400, 200, 200, 0], "m": [100, 300, 100, 100, 400]}
    rows = [(sex, vote) for sex in counts for vote in np.repeat(answers, counts[sex])]
    frame = pd.DataFrame(rows, columns=["sex", "vote"])
    frame["turnout"] = np.where(frame["sex"] == "f", 0.5, 1)
    poll = pb.Poll.from_frame(frame, answers[:3], [SEX], area="X", end=DAY, outside=answers[3:])
    population = pb.Cells(SEX_ONLY, election=None, voters=voters)
    found = answer(example(name), task_of(poll, population=population, absent={"X": ["c"]}))
    women, men = np.array([0.6, 0.2, 0]), np.array([0.1, 0.3, 0])
    votes = women + men / 0.6 if voters else 0.5 * women + men
    if name == "Logit":
        # A model gives the undecided their cell's vote, where weights leave them out.
        votes = women / 0.8 * (1 if voters else 0.5) + men / 0.4 * (1 if voters else 0.6)
    assert found.shares == pytest.approx(votes / votes.sum(), abs=slack)
    assert found.upper[2] == 0


@pytest.mark.parametrize("name", ["Greg", "Odds", "Logit"])
def test_those_who_lack_a_covariate_are_kept(name):
    frame = people(3000)
    whole = answer(example(name), task_of(poll_of(frame), population=census()))
    frame.loc[::10, "age"] = None
    found = answer(example(name), task_of(poll_of(frame), population=census()))
    assert found.diagnostics["kept_with_missing_covariate"] == 300
    assert found.shares == pytest.approx(whole.shares, abs=0.01)


@pytest.mark.parametrize("name", ["Greg", "Odds"])
def test_a_level_with_no_respondent_is_refused(name):
    task = task_of(poll_of(people().query("age != '60+'")), population=census())
    assert answer(example(name), task).reason == "no respondent has age=60+"


def test_margins_have_means_and_no_records():
    task = task_of(poll_of(people()), population=margins())
    assert task.population.means() == pytest.approx([0.51, 0.49, 0.32, 0.41, 0.27])
    assert "the source has margins" in answer(example("Odds"), task).reason


def sample_of(frame):
    return pb.Sample.of(task_of(poll_of(frame), population=census()).in_area("X"))


def test_weights_that_give_no_shares_are_refused():
    sample = sample_of(people())
    with pytest.raises(pb.NotApplicable, match="below zero"):
        sample.answer(np.where(sample.votes[:, 0], -0.1, 1))
    for weights in (np.ones(3), np.full(400, np.nan)):
        with pytest.raises(ValueError, match="400 finite numbers"):
            sample.answer(weights)


@pytest.mark.parametrize(
    ("strata", "clusters"), [(0, 0), (10, 0), (0, 40), (10, 40), (20, 40), (40, 40)]
)
def test_the_bootstrap_has_the_variance_of_the_design(strata, clusters):
    # Sorted, so that strata and clusters both matter.
    frame = weighted_people(1200).sort_values(["age", "sex"], ignore_index=True)
    for name, count in (("design_stratum", strata), ("design_cluster", clusters)):
        if count:
            frame[name] = frame.index * count // 1200
    sample = sample_of(frame.sample(frac=1, random_state=0))
    weights = sample.bootstrap(4000, rng())
    shares = weights @ sample.votes[:, 0] / weights.sum(axis=1)
    linearised = sample.answer(sample.base_weights())
    assert shares.mean() == pytest.approx(linearised.shares[0], abs=0.003)
    assert shares.std() == pytest.approx(linearised.se[0], rel=0.05)


def test_the_estimators_weights_give_adjust_its_crosstabs():
    frame = people().drop(columns="area")
    greg = example("Greg")
    found = pb.adjust(frame, "vote", census().drop(columns="area"), by="sex", estimators=greg)
    rows = found.estimates.query("estimator == 'greg' and option == 'a'").set_index("group")
    assert rows.loc[["f", "m"], "estimate"] @ [0.51, 0.49] == pytest.approx(
        rows.loc["", "estimate"]
    )
