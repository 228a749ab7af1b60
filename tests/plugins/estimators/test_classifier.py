"""`classifier` post-stratifies whatever scikit-learn model it is given."""

import sys

import numpy as np
import pandas as pd
import pytest

import pollbench as pb
from pollbench.plugin.registry import Registry
from pollbench_plugins.estimators import Classifier, Poststratification
from support import AGE, DAY, SEX, answer, census, people, poll_of, rng, task_of

neighbors = pytest.importorskip("sklearn.neighbors")
REGISTRY = Registry()
TREE = "classifier:model=sklearn.tree.DecisionTreeClassifier(max_depth=9,criterion='gini'),draws="


def named(label):
    return REGISTRY.get(pb.Estimator, label)


@pytest.mark.parametrize("voters", [False, True])
def test_a_full_tree_is_poststratification(voters):
    frame = people(1500)
    frame["base_weight"] = np.where(frame["vote"] == "a", 30, 10)
    frame.loc[:400, "vote"] = np.where(
        frame["sex"][:401] == "m", pb.NOT_VOTING, frame["vote"][:401]
    )
    poll = pb.Poll.from_frame(frame, "ab", [SEX, AGE], area="X", end=DAY, outside=[pb.NOT_VOTING])
    task = task_of(poll, population=pb.Cells(census(), election=None, voters=voters))
    found, expected = answer(named(TREE + "200"), task), answer(Poststratification(), task)
    # Three Monte Carlo errors of 200 draws.
    assert found.shares == pytest.approx(expected.shares, abs=3 * expected.se[0] / np.sqrt(200))
    assert found.se == pytest.approx(expected.se, rel=3 / np.sqrt(400))


def test_an_object_that_takes_no_weights_is_fitted_to_rows():
    task = task_of(poll_of(people(1500)), population=census())
    model = neighbors.RadiusNeighborsClassifier(0.5)
    found, expected = (
        answer(Classifier(model=model, draws=25), task),
        answer(Poststratification(), task),
    )
    assert found.shares == pytest.approx(expected.shares, abs=3 * expected.se[0] / np.sqrt(25))
    assert not hasattr(model, "classes_")


def test_a_predictor_carries_an_area_with_no_poll_and_the_draws_are_joint():
    leans = {"V": -1, "W": -0.5, "X": 0, "Y": 0.5, "Z": 1}
    frame = pd.concat(people(300, i, area, leans[area]) for i, area in enumerate("VWXY"))
    sizes = dict.fromkeys(leans, 1)
    more = {"areas": [*leans, "N"], "nation": "N", "sizes": sizes, "predictors": {"lean": leans}}
    task = task_of(poll_of(frame, area="N"), population=census(leans), **more)
    found = Classifier(draws=25).answers(task, rng())
    assert (np.diff([found[area].shares[0] for area in leans]) > 0.05).all()
    assert found["N"].draws == pytest.approx(np.mean([found[a].draws for a in leans], axis=0))


def test_those_who_lack_a_covariate_are_kept():
    frame = people().assign(z=rng().normal(size=400))
    frame.loc[:99, ["age", "z"]] = None
    cells = census().assign(z=0.0)

    def share(vote):
        poll = poll_of(
            frame.assign(vote=frame["vote"].mask(frame.index < 50, vote)), [SEX, AGE, "z"]
        )
        found = answer(
            named("classifier:model=sklearn.dummy.DummyClassifier,draws=25"),
            task_of(poll, population=cells),
        )
        assert found.diagnostics["kept_with_missing_covariate"] == 100
        return found.shares[0]

    assert share("a") - share("b") == pytest.approx(50 / 400, abs=0.02)


@pytest.mark.parametrize(
    ("model", "message"),
    [
        ("sklearn.linear_model.Ridge", "not a scikit-learn classifier"),
        ("sklearn.svm.LinearSVC", "with predict_proba"),
        ("builtins.dict", "not a scikit-learn classifier"),
        ("sklearn.tree.Oak", "no attribute 'Oak'"),
        ("sklearn.tree.DecisionTreeClassifier(height=3)", "height"),
        ("sklearn.tree.DecisionTreeClassifier(criterion=gini)", "with text in quotes"),
    ],
)
def test_a_bad_model_is_refused_at_once(model, message):
    with pytest.raises(pb.InputError, match=message):
        named(f"classifier:model={model}")


def test_without_scikit_learn_it_says_how_to_get_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "sklearn", None)
    found = answer(named(TREE + "25"), task_of(poll_of(people()), population=census()))
    assert (found.status, ".[sklearn]" in found.reason) == ("skipped", True)
